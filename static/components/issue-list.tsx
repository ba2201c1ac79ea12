// An issue at a glance: its badges, its sparkline and its row in a list.
import type { IssueHead, IssueRow, ReplayBadge } from 'api-schema';
import type { ComponentChildren } from 'preact';
import { DAY, fileAndLine, now, plural, shortNumber } from '../lib/format';
import { prefetch } from '../lib/query';
import { useProject } from '../lib/session';
import { Icon } from './icon';
import { Badge, Hidden, Meta, Time, type Tone } from './text';

const STATUS_TONES: Record<IssueRow['status'], Tone> = {
  open: 'neutral',
  regressed: 'red',
  fixed: 'green',
  unchecked: 'amber',
};

export function StatusBadge({ status }: { status: IssueRow['status'] }) {
  return <Badge tone={STATUS_TONES[status]}>{status}</Badge>;
}

function ReplayState({ replay }: { replay: ReplayBadge }) {
  const span = [replay.first_bad && `from ${replay.first_bad}`, replay.first_good && `gone in ${replay.first_good}`];
  const text = {
    reproduced: 'reproduces',
    'version-dependent': `reproduces ${span.filter(Boolean).join(', ')}`,
    unconfirmed: 'replay unconfirmed',
    pending: 'replay pending',
  }[replay.state];
  return (
    <Badge
      tone={replay.reproduced ? 'violet' : 'neutral'}
      title={`Reproduced in ${replay.reproduced} of ${plural(replay.cells, 'replay')}`}
    >
      {text}
      {replay.recorded && ' (recorded)'}
    </Badge>
  );
}

/** All that sets an issue apart from a plain open one. */
export function IssueBadges({ issue }: { issue: IssueRow }) {
  const { state, priority, mutes } = issue.triage;
  const mute = mutes.find(({ applies }) => applies);
  // On a young branch, every bug that it has inherited was first hit today.
  const isOnDefaultBranch = !useProject().branchParam(issue.branch);
  const isNew = isOnDefaultBranch && issue.status === 'open' && (issue.first_seen_at ?? 0) > now() - DAY;
  return (
    <>
      {isNew && <Badge tone="blue">new</Badge>}
      {issue.status !== 'open' && <StatusBadge status={issue.status} />}
      {issue.flaky && <Badge tone="amber">flaky</Badge>}
      {state === 'resolved' && <Badge tone="green">resolved</Badge>}
      {state === 'vendor' && <Badge>vendor’s bug</Badge>}
      {mute && <Badge title={mute.reason}>{issue.triage.muted ? 'muted' : 'partly muted'}</Badge>}
      {priority !== 'normal' && (
        <span class={`priority ${priority}`}>
          <Icon name="flag" />
          {priority}
          <Hidden> priority</Hidden>
        </span>
      )}
      {issue.replay && <ReplayState replay={issue.replay} />}
    </>
  );
}

export function Sparkline({ hits }: { hits: number[] }) {
  const peak = Math.max(1, ...hits);
  const total = hits.reduce((sum, count) => sum + count, 0);
  const bar = (count: number, day: number) => `M${day * 4 + 1.5} 24v${count ? -3 - (21 * count) / peak : -1}`;
  const bars = (hit: boolean) => hits.map((count, day) => (count > 0 === hit ? bar(count, day) : '')).join('');
  return (
    <svg class="sparkline" viewBox={`0 0 ${hits.length * 4} 24`} preserveAspectRatio="none" role="img">
      <title>{`${plural(total, 'hit')} in ${hits.length} days`}</title>
      <path class="quiet" d={bars(false)} />
      <path d={bars(true)} />
    </svg>
  );
}

/** An issue's status depends on the branch, so a link carries the one that the issue was shown on. */
export function useIssueLink() {
  const { link, branchParam } = useProject();
  return ({ id, branch }: { id: number; branch?: string }) => link(['issues', id], { branch: branchParam(branch) });
}

type Named = Pick<IssueHead, 'id' | 'title'> & Partial<Pick<IssueHead, 'file' | 'line' | 'branch'>>;

/** An issue's title as a link, above a line of what else there is to say. */
export function IssueSummary({ issue, children }: { issue: Named; children?: ComponentChildren }) {
  const { project, branchParam } = useProject();
  const issueLink = useIssueLink();
  const branch = branchParam(issue.branch);
  const warmUp = () => prefetch('/projects/{project}/issues/{issue}', { project, issue: issue.id, branch });
  return (
    <div class="issue-summary">
      <a class="issue-title" href={issueLink(issue)} title={issue.title} onPointerEnter={warmUp}>
        {issue.title}
      </a>
      <Meta>
        <span>#{issue.id}</span>
        {issue.file && (
          <code class="clip" title={issue.file}>
            {fileAndLine(issue)}
          </code>
        )}
        {branch && <span class="clip">on {branch}</span>}
        {children}
      </Meta>
    </div>
  );
}

/** The compact list of the overview and of previews. */
export function IssueList({ issues, note }: { issues: IssueRow[]; note?: (issue: IssueRow) => ComponentChildren }) {
  return (
    <ul class="list">
      {issues.map((issue) => (
        <li key={issue.id} class="row spread no-wrap">
          <IssueSummary issue={issue}>
            <IssueBadges issue={issue} />
            {note?.(issue)}
          </IssueSummary>
          <span class="wide-only">
            <Sparkline hits={issue.sparkline} />
          </span>
        </li>
      ))}
    </ul>
  );
}

export function IssueCells({ issue }: { issue: IssueRow }) {
  const { assignee } = issue.triage;
  return (
    <>
      <td class="summary-column">
        <IssueSummary issue={issue}>
          <IssueBadges issue={issue} />
          {!!issue.owners?.length && (
            <span class="clip" title={`Owned by ${issue.owners.join(' ')}`}>
              {issue.owners.join(' ')}
            </span>
          )}
          {issue.comments > 0 && (
            <span class="comments">
              <Icon name="comment" />
              {issue.comments}
              <Hidden> comments</Hidden>
            </span>
          )}
        </IssueSummary>
      </td>
      <td class="wide-only">
        <Sparkline hits={issue.sparkline} />
      </td>
      <td class="number">{shortNumber(issue.hits)}</td>
      <td class="number wide-only">
        <Time at={issue.last_seen_at} />
      </td>
      <td class="number muted wide-only">
        <Time at={issue.first_seen_at} />
      </td>
      <td class="wide-only">
        <span class={assignee ? 'clip assignee' : 'faint'} title={assignee ?? undefined}>
          {assignee ?? '–'}
        </span>
      </td>
    </>
  );
}
