import type { Issue, ReportRef } from 'api-schema';
import { WithCommits } from '../../components/commit';
import { Form, TextArea } from '../../components/form';
import { Sparkline, StatusBadge } from '../../components/issue-list';
import { Card, Facts, Loaded } from '../../components/layout';
import { DatedReportRef, EnvironmentChanges } from '../../components/report-ref';
import { ExternalLink } from '../../components/text';
import { patch } from '../../lib/api';
import { byVersion, number, plural, sentence } from '../../lib/format';
import { useQuery } from '../../lib/query';
import { useProject } from '../../lib/session';
import { ActivityList } from '../activity';
import { usePaging } from './paging';

const MAX_VALUES_SHOWN = 6;

const reportFact = (at?: ReportRef) => at && <DatedReportRef at={at} />;

export function Status({ issue }: { issue: Issue }) {
  const { link } = useProject();
  const { triage, last_clean, first_bad, last_hit, first_clean } = issue;
  const range = last_clean?.commit && first_bad?.commit && { base: last_clean.commit, head: first_bad.commit };
  return (
    <Card title="Status" actions={range && <a href={link(['compare'], { ...range, branch: issue.branch })}>Compare</a>}>
      <div class="stack">
        <p>
          <WithCommits
            text={sentence(issue.reason)}
            shown={[last_clean, first_bad, last_hit, first_clean].map((at) => at?.commit)}
          />
        </p>
        {issue.environment_change?.length ? (
          <div class="row">
            <EnvironmentChanges changes={issue.environment_change} />
          </div>
        ) : null}
        <Sparkline hits={issue.sparkline} />
        <Facts
          facts={{
            Hits: (
              <a href={link(['reports'], { issue: issue.id, branch: issue.branch })}>{plural(issue.hits, 'report')}</a>
            ),
            'Hit rate': issue.flaky && issue.hit_rate !== undefined && `${Math.round(issue.hit_rate * 100)}% of runs`,
            'Last clean': reportFact(last_clean),
            'First bad': reportFact(first_bad),
            'Last hit': reportFact(last_hit),
            'Clean since': reportFact(first_clean),
            Assignee: triage.assignee,
            Ticket: triage.ticket && (
              <ExternalLink url={triage.ticket}>{triage.ticket.replace(/^https?:\/\//, '')}</ExternalLink>
            ),
          }}
        />
      </div>
    </Card>
  );
}

function Rest({ of }: { of: unknown[] }) {
  return of.length > MAX_VALUES_SHOWN && <span class="muted">and {number(of.length - MAX_VALUES_SHOWN)} more</span>;
}

export function SeenIn({ issue }: { issue: Issue }) {
  const { link } = useProject();
  const values = (label: keyof Issue['seen']) => {
    const seen = issue.seen[label].filter(({ value }) => value);
    const shown = seen.slice(0, MAX_VALUES_SHOWN).sort((a, b) => byVersion(a.value, b.value));
    if (!seen.length) return null;
    return (
      <>
        {shown.map(({ value, hits }) => (
          <div key={value} class="row spread no-wrap">
            <a
              class="clip"
              href={link(['reports'], { issue: issue.id, branch: issue.branch, [label]: value })}
              title={value}
            >
              {value}
            </a>
            <span class="muted">{number(hits)}</span>
          </div>
        ))}
        <Rest of={seen} />
      </>
    );
  };
  const branches = issue.branches.slice(0, MAX_VALUES_SHOWN).map(({ branch, status }) => (
    <div key={branch} class="row spread no-wrap">
      <a class="clip" href={link(['issues', issue.id], { branch })} title={branch}>
        {branch}
      </a>
      <StatusBadge status={status} />
    </div>
  ));
  return (
    <Card title="Seen in">
      <Facts
        facts={{
          CUDA: values('cuda'),
          GPU: values('gpu'),
          Test: values('test'),
          Tool: values('tool'),
          Config: values('config'),
          Branch: branches.length > 0 && (
            <>
              {branches}
              <Rest of={issue.branches} />
            </>
          ),
        }}
      />
    </Card>
  );
}

/** `openedAs` is the id in the address, which may be that of an issue that was merged into this one. */
export function Discussion({ issue, openedAs }: { issue: number; openedAs: number }) {
  const { project, may } = useProject();
  const paging = usePaging('Newer', 'Older');
  const query = useQuery('/projects/{project}/issues/{issue}/activity', {
    project,
    issue,
    cursor: paging.cursor,
    limit: 20,
  });
  return (
    <Card title="Activity" actions={paging.buttons(query)} flush>
      {may('triage') && (
        <div class="card-body">
          <Form
            action="Comment"
            draft={`comment ${issue}`}
            formerDraft={openedAs === issue ? undefined : `comment ${openedAs}`}
            onSubmit={async (values) => {
              await patch(
                '/projects/{project}/issues/{issue}',
                { project, issue },
                { comment: values.text('comment') },
              );
              values.markSent();
              paging.restart();
            }}
          >
            <TextArea label="Add a comment" name="comment" required />
          </Form>
        </div>
      )}
      <Loaded query={query}>{({ activity }) => <ActivityList activity={activity} within={issue} />}</Loaded>
    </Card>
  );
}
