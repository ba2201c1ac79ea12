// Two commits or two CUDA versions, side by side.
import type { ComparedIssue, Regressions } from 'api-schema';
import { useState } from 'preact/hooks';
import { branchAlert, LaneAlerts, NoReportsNotice } from '../components/alerts';
import { WithCommits } from '../components/commit';
import { copyText } from '../components/copy';
import { BranchFilter } from '../components/filters';
import { Button, Form, type FormValues, Input, Select } from '../components/form';
import { IssueSummary } from '../components/issue-list';
import { Card, Empty, Loaded, PageHeader, Tabs } from '../components/layout';
import { EnvironmentChanges, mentions, Reason, ReportRefLink } from '../components/report-ref';
import { Badge } from '../components/text';
import { get } from '../lib/api';
import { capitalize, number, words } from '../lib/format';
import { useQuery } from '../lib/query';
import { go, hrefWith, pick } from '../lib/router';
import { useProject } from '../lib/session';

const GROUPS = {
  new: { tone: 'red', meaning: 'At head, and never before.' },
  regressed: { tone: 'red', meaning: 'At head, and fixed at base.' },
  unchecked: { tone: 'amber', meaning: 'At base; head can’t tell.' },
  fixed: { tone: 'green', meaning: 'At base, and shown gone at head.' },
  persisting: { tone: 'neutral', meaning: 'At base and at head.' },
} as const;
const GROUP_NAMES = Object.keys(GROUPS) as (keyof typeof GROUPS)[];
const REPORT_REFS = ['last_clean', 'first_bad', 'first_clean'] as const;

function ComparedRow({ issue, branch, brief }: { issue: ComparedIssue; branch: string; brief: boolean }) {
  // The issue's own reason speaks of the first lane.
  const doubts = issue.lanes.filter(({ reason }) => reason).slice(1);
  const reports = REPORT_REFS.flatMap((name) => (issue[name] ? { label: words(name), at: issue[name] } : []));
  return (
    <li>
      <IssueSummary issue={{ ...issue, branch }}>
        {issue.flaky && <Badge tone="amber">flaky</Badge>}
        {issue.muted && <Badge>muted</Badge>}
        <EnvironmentChanges changes={issue.environment_change} />
        {reports.map(
          ({ label, at }) =>
            (brief || !mentions(issue.reason, at)) && (
              <span key={label}>
                {label} <ReportRefLink at={at} />
              </span>
            ),
        )}
      </IssueSummary>
      {!brief && (
        <small class="block">
          <Reason text={issue.reason} reports={reports.map(({ at }) => at)} />
        </small>
      )}
      {doubts.map(({ lane, reason }) => (
        <small key={lane.id} class="block">
          <strong>{lane.name}</strong>: <WithCommits text={reason ?? ''} />
        </small>
      ))}
    </li>
  );
}

function Comparison({ result }: { result: Regressions }) {
  const groups = GROUP_NAMES.filter((name) => result.counts[name]);
  const isPair = result.head ?? result.head_cuda;
  const noReports = branchAlert(result);
  return (
    <>
      {noReports && <NoReportsNotice alert={noReports} />}
      {!isPair && (
        <p>
          {groups.length
            ? `What changed on ${result.branch} in the last week:`
            : `Nothing is new, regressed or fixed on ${result.branch} in the last week.`}
        </p>
      )}
      {isPair && (
        <div class="tiles">
          {GROUP_NAMES.map((name) => (
            <div key={name} class={`card tile ${result.counts[name] ? GROUPS[name].tone : ''}`}>
              <span>{capitalize(name)}</span>
              <strong>{number(result.counts[name])}</strong>
              <small>{GROUPS[name].meaning}</small>
            </div>
          ))}
        </div>
      )}
      {groups.map((name) => (
        <Card key={name} title={capitalize(name)} count={result.counts[name]} flush>
          <ul class="list">
            {result[name].map((issue) => (
              <ComparedRow
                brief={name === 'persisting'}
                key={issue.id}
                issue={issue}
                branch={issue.lanes[0]?.lane.branch ?? result.branch}
              />
            ))}
            {result.counts[name] > result[name].length && (
              <li class="muted">and {number(result.counts[name] - result[name].length)} more</li>
            )}
          </ul>
        </Card>
      ))}
      {!noReports && result.alert_count > 0 && (
        <Card title="Not checked now" note="Silence here proves nothing." count={result.alert_count} flush>
          <LaneAlerts {...result} />
        </Card>
      )}
    </>
  );
}

function useCommits(branch: string | undefined) {
  const query = useQuery('/projects/{project}/commits', { project: useProject().project, branch, limit: 200 });
  return query.data?.commits.map(({ commit, subject }) => [commit, subject ?? ''] as const) ?? [];
}

function CommitsForm({ query }: { query: URLSearchParams }) {
  const initial = pick(query, ['base', 'head', 'branch', 'head_branch']);
  const branches = useQuery('/projects/{project}/branches', { project: useProject().project, limit: 200 });
  const [headBranch, setHeadBranch] = useState(initial.head_branch);
  const bases = useCommits(initial.branch);
  const heads = useCommits(headBranch ?? initial.branch);
  const compare = (values: FormValues) =>
    go(
      hrefWith({ base: values.text('base'), head: values.optional('head') ?? heads[0]?.[0], head_branch: headBranch }),
    );
  return (
    <Form action="Compare" onSubmit={compare}>
      <Input
        label="Base"
        name="base"
        placeholder="head’s nearest ancestors"
        defaultValue={initial.base}
        suggestions={bases}
      />
      <Input label="Head" name="head" placeholder="the latest commit" defaultValue={initial.head} suggestions={heads} />
      <Select
        label="Head’s branch"
        name="head_branch"
        choices={[['', 'any'], ...(branches.data?.branches.map(({ name }) => name) ?? [])]}
        initial={initial.head_branch}
        onChange={(branch) => setHeadBranch(branch || undefined)}
      />
    </Form>
  );
}

function VersionsForm({ query, versions }: { query: URLSearchParams; versions: string[] }) {
  if (versions.length < 2)
    return (
      <Empty>
        This branch needs reports from two CUDA versions. Label uploads with <code>?cuda=12.4</code>.
      </Empty>
    );
  const field = (label: string, name: string, initial?: string) => (
    <Select label={label} name={name} choices={versions} initial={query.get(name) ?? initial} />
  );
  return (
    <Form action="Compare" onSubmit={(values) => go(hrefWith(values.filled(['base_cuda', 'head_cuda'])))}>
      {field('Base version', 'base_cuda', versions.at(-2))}
      {field('Head version', 'head_cuda', versions.at(-1))}
    </Form>
  );
}

export function ComparePage({ query }: { query: URLSearchParams }) {
  const { project, link } = useProject();
  const branch = pick(query, ['branch']);
  const byVersions = query.get('by') === 'cuda' || query.has('head_cuda');
  const versionList = useQuery('/projects/{project}/cuda-versions', byVersions ? { project, ...branch } : null);
  const versions = versionList.data?.cuda_versions.map(({ cuda }) => cuda).filter(Boolean) ?? [];
  const sides = byVersions
    ? { base_cuda: versions.at(-2), head_cuda: versions.at(-1), ...pick(query, ['base_cuda', 'head_cuda']) }
    : pick(query, ['base', 'head', 'head_branch']);
  const params = { project, ...branch, ...sides, limit: 200 };
  const isReady = !('base_cuda' in sides) || sides.base_cuda;
  const result = useQuery('/projects/{project}/regressions', isReady ? params : null);
  const copy = async () => {
    const markdown = await get('/projects/{project}/regressions', { ...params, format: 'markdown' });
    await copyText(String(markdown), 'the comparison');
  };

  return (
    <>
      <PageHeader
        title="Compare"
        tabs={
          <Tabs
            label="What to compare"
            tabs={[
              { name: 'Commits', href: link(['compare'], branch), current: !byVersions },
              { name: 'CUDA versions', href: link(['compare'], { ...branch, by: 'cuda' }), current: byVersions },
            ]}
          />
        }
      >
        <BranchFilter query={query} />
        {result.data && (
          <Button icon="copy" onClick={copy}>
            Copy as Markdown
          </Button>
        )}
      </PageHeader>
      <div key={String(query)} class="card card-body compare-form">
        {byVersions ? (
          <Loaded query={versionList}>{() => <VersionsForm query={query} versions={versions} />}</Loaded>
        ) : (
          <CommitsForm query={query} />
        )}
      </div>
      {isReady && <Loaded query={result}>{(data) => <Comparison result={data} />}</Loaded>}
    </>
  );
}
