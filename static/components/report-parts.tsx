// A report at a glance.
import type { Labels, ReportFinding, ReportRow } from 'api-schema';
import { capitalize, kindName } from '../lib/format';
import { useIssueLink } from './issue-list';
import { Badge } from './text';

const MAX_ISSUE_LINKS = 4;

export function OutcomeBadge({ report }: { report: Pick<ReportRow, 'outcome' | 'complete'> }) {
  const tone = ({ findings: 'red', clean: 'green', inconclusive: 'amber' } as const)[report.outcome];
  return (
    <>
      <Badge tone={tone}>{report.outcome}</Badge>{' '}
      {report.outcome !== 'inconclusive' && !report.complete && (
        <small title="What this log lacks may still be there.">incomplete</small>
      )}
    </>
  );
}

export function IssueLinks({ report }: { report: ReportRow }) {
  const issueLink = useIssueLink();
  const ids = report.issues;
  return (
    <span class="links">
      {ids.slice(0, MAX_ISSUE_LINKS).map((id) => (
        <a key={id} href={issueLink({ id, branch: report.labels.branch })}>
          #{id}
        </a>
      ))}
      {ids.length > MAX_ISSUE_LINKS && <span class="muted">+{ids.length - MAX_ISSUE_LINKS}</span>}
    </span>
  );
}

type LaneLabels = { [Name in 'test' | 'tool' | 'config' | 'cuda' | 'gpu']?: Labels[Name] | null };

/** All of a lane's labels but its test and branch. */
export const laneSetting = (lane: LaneLabels) =>
  [lane.tool, lane.config, lane.cuda && `CUDA ${lane.cuda}`, lane.gpu].filter(Boolean).join(' · ');

export function LaneName({ lane }: { lane: LaneLabels }) {
  return (
    <span class="lane-name">
      {lane.test ? <strong>{lane.test}</strong> : <em class="faint">unnamed test</em>}{' '}
      <span class="muted">{laneSetting(lane)}</span>
    </span>
  );
}

/** A finding without an issue has no title. Mostly it is a call that repeats an earlier error. */
export function findingName({ title, error, kind, api, kernel }: ReportFinding): string {
  return title ?? [error ?? capitalize(kindName(kind)), api ?? kernel].filter(Boolean).join(' in ');
}
