// The morning's page: what changed, what wasn't checked, and where things stand.
import type { ComponentChildren } from 'preact';
import { branchAlert, LaneAlerts, NoReportsNotice, useStoppedLanesLink } from '../components/alerts';
import { BranchFilter, SelectFilter } from '../components/filters';
import { IssueList } from '../components/issue-list';
import { Card, Empty, Loaded, Notice, PageHeader } from '../components/layout';
import { Badge, Meta, Time, type Tone } from '../components/text';
import { Trend } from '../components/trend';
import type { Reply } from '../lib/api';
import { byVersion, capitalize, daysAgo, number, plural, words } from '../lib/format';
import { useQuery } from '../lib/query';
import { pick } from '../lib/router';
import { useProject } from '../lib/session';
import { CiCommands } from './upload';

type Overview = Reply<'get', '/projects/{project}/overview'>;

const PERIODS = [
  ['3', '3 days ago'],
  ['7', 'a week ago'],
  ['30', '30 days ago'],
] as const;
const CHANGES = ['regressed', 'new', 'fixed'] as const;
const CHANGE_TONES = { regressed: 'red', new: 'blue', fixed: 'green' } as const;
const MAX_JOBS_SHOWN = 5;

function useIssuesLink({ branch }: Overview) {
  const { link, branchParam } = useProject();
  return (filters: object) => link(['issues'], { branch: branchParam(branch), ...filters });
}

const changeFilters = (change: (typeof CHANGES)[number], since: number) =>
  change === 'new' ? { view: 'all', new_since: since } : { view: change, changed_since: since };

function Tile(props: { label: string; count: number; tone: Tone; note: ComponentChildren; href: string }) {
  return (
    <div class={`card tile ${props.count ? props.tone : ''}`}>
      <a href={props.href}>
        <span>{props.label}</span> <strong>{number(props.count)}</strong>
      </a>
      <small>{props.note}</small>
    </div>
  );
}

function OpenParts({ overview }: { overview: Overview }) {
  const issuesLink = useIssuesLink(overview);
  const part = (name: 'unassigned' | 'flaky' | 'muted', filter: object) => (
    <a href={issuesLink({ view: 'open', ...filter })}>
      {number(overview.totals[name])} {name}
    </a>
  );
  return (
    <>
      {part('unassigned', { assignee: 'none' })}, {part('flaky', { flaky: true })}, {part('muted', { triage: 'muted' })}
    </>
  );
}

function Changes({ overview, period }: { overview: Overview; period: string }) {
  const issuesLink = useIssuesLink(overview);
  const changed = CHANGES.filter((change) => overview[change].count);
  if (!changed.length) {
    return (
      <Card title="Changes" flush>
        <Empty>Nothing is new, regressed or fixed {period}.</Empty>
      </Card>
    );
  }
  return changed.map((change) => {
    const { count, issues } = overview[change];
    const more = count > issues.length && <a href={issuesLink(changeFilters(change, overview.since))}>Show all</a>;
    return (
      <Card key={change} title={capitalize(change)} count={count} actions={more} flush>
        <IssueList issues={issues} />
      </Card>
    );
  });
}

function UncheckedLanes({ overview, href }: { overview: Overview; href: string }) {
  return (
    <Card title="Not checked" note="Silence here proves nothing." actions={<a href={href}>All lanes</a>} flush>
      {overview.alert_count ? <LaneAlerts {...overview} /> : <Empty>No lane is late or broken.</Empty>}
    </Card>
  );
}

function ByCuda({ overview }: { overview: Overview }) {
  const issuesLink = useIssuesLink(overview);
  const versions = overview.by_cuda.toSorted((a, b) => byVersion(b.cuda, a.cuda));
  const width = (count: number) => ({ width: `${(100 * count) / Math.max(1, ...versions.map(({ open }) => open))}%` });
  return (
    <Card title="Open issues by CUDA version">
      {!versions.length && <Empty>No issue is open.</Empty>}
      <div class="bars">
        {versions.map(({ cuda, open, only }) => (
          <div key={cuda}>
            {cuda ? (
              <a href={issuesLink({ view: 'open', cuda_label: cuda })}>{cuda}</a>
            ) : (
              <span class="muted">no label</span>
            )}
            <span class="bar">
              <span style={width(open - only)} />
              <span class={versions.length > 1 ? 'only' : undefined} style={width(only)} />
            </span>
            <strong class="number">{number(open)}</strong>
            <small>{only > 0 && versions.length > 1 && `${number(only)} only here`}</small>
          </div>
        ))}
      </div>
    </Card>
  );
}

function ReplayQueue() {
  const { project, link } = useProject();
  const query = useQuery(
    '/projects/{project}/replay',
    { project },
    { live: true, pollWhile: ({ running }) => running > 0 },
  );
  return (
    <Card title="Replay" flush>
      <Loaded query={query}>
        {({ queued, running, waiting, set_aside, jobs, workers }) => (
          <ul class="list">
            <li>
              {number(running)} running, {number(queued)} queued
              {waiting > 0 && `, ${number(waiting)} waiting for a worker to come online`}
              {set_aside > 0 && `, ${number(set_aside)} set aside`}
              {jobs.slice(0, MAX_JOBS_SHOWN).map((job) => (
                <Meta key={`${job.reproducer} ${job.cell}`}>
                  <a class="clip" href={link(['issues', job.issue])} title={job.title}>
                    #{job.issue} {job.name}
                  </a>
                  <span>
                    {job.type === 'reduce' && 'reduction, '}
                    {job.environment} on {job.architecture}
                  </span>
                  <span>{words(job.state)}</span>
                </Meta>
              ))}
            </li>
            {workers.map((worker) => (
              <li key={worker.name}>
                <div class="row">
                  <strong>{worker.name}</strong>
                  <Badge tone={worker.online ? 'green' : 'neutral'}>{worker.online ? 'online' : 'offline'}</Badge>
                  {worker.recorded && <Badge tone="blue">recorded</Badge>}
                </div>
                <Meta>
                  <span>{worker.gpu}</span>
                  <span>{worker.environments.join(', ')}</span>
                  <span>
                    seen <Time at={worker.last_seen_at} />
                  </span>
                </Meta>
              </li>
            ))}
            {!workers.length && (
              <li class="muted">
                No worker has connected. Run <code>warpwatch-worker</code> on a GPU host to replay reproducers.
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

/** A branch's numbers come from its own reports alone, so they don't tell what it has brought. */
function BranchNotice({ branch }: { branch: string }) {
  const { project, link, settings } = useProject();
  const head = useQuery('/projects/{project}/commits', { project, branch, limit: 1 }).data?.commits[0]?.commit;
  return (
    <Notice tone="blue">
      Here “new” means first hit on <strong>{branch}</strong>, even if {settings.default_branch} has the issue too.{' '}
      {head && <a href={link(['compare'], { head, head_branch: branch })}>Compare with {settings.default_branch}</a>}
    </Notice>
  );
}

function OverviewView({ overview, query }: { overview: Overview; query: URLSearchParams }) {
  const { link, branchParam } = useProject();
  const issuesLink = useIssuesLink(overview);
  const stoppedHref = useStoppedLanesLink(overview.branch);
  const lanesHref = link(['lanes'], pick(query, ['branch']));
  const period = `since ${PERIODS.find(([days]) => days === query.get('days'))?.[1] ?? 'yesterday'}`;
  const { totals } = overview;
  const noReports = branchAlert(overview);
  if (noReports) return <NoReportsNotice alert={noReports} />;
  return (
    <>
      {overview.stale && <Notice tone="blue">Uploads are still being worked in, so some statuses may lag.</Notice>}
      {branchParam(overview.branch) && overview.new.count > 0 && <BranchNotice branch={overview.branch} />}
      <div class="tiles">
        {CHANGES.map((change) => (
          <Tile
            key={change}
            label={capitalize(change)}
            count={overview[change].count}
            tone={CHANGE_TONES[change]}
            note={period}
            href={issuesLink(changeFilters(change, overview.since))}
          />
        ))}
        <Tile
          label="Lanes not checked"
          count={overview.alert_count}
          tone="amber"
          note={`of ${plural(overview.lane_count, 'lane')}`}
          href={stoppedHref}
        />
        <Tile
          label="Open"
          count={totals.open + totals.regressed}
          tone="neutral"
          note={<OpenParts overview={overview} />}
          href={issuesLink({ view: 'open' })}
        />
      </div>
      <div class="with-sidebar overview">
        <div class="stack">
          <Changes overview={overview} period={period} />
          <UncheckedLanes overview={overview} href={lanesHref} />
        </div>
        <div class="stack">
          <Card title="Open issues over time">
            <Trend days={overview.open_over_time} />
          </Card>
          <ByCuda overview={overview} />
          <ReplayQueue />
        </div>
      </div>
    </>
  );
}

function FirstUpload() {
  const { link, may } = useProject();
  return (
    <div class="narrow-page">
      <PageHeader title="Overview" note="This project has no reports yet." />
      <Card
        title="Upload your first log"
        actions={may('upload') && <a href={link(['upload'])}>Or drop one in the browser</a>}
      >
        <CiCommands />
      </Card>
    </div>
  );
}

export function OverviewPage({ query }: { query: URLSearchParams }) {
  const overview = useQuery(
    '/projects/{project}/overview',
    { ...pick(query, ['branch']), project: useProject().project, since: daysAgo(query.get('days')) },
    { live: true, keepPrevious: true, pollWhile: ({ stale, last_report_at }) => stale || last_report_at === null },
  );
  if (overview.data?.last_report_at === null) return <FirstUpload />;
  const note = overview.data && (
    <>
      The project’s last report came <Time at={overview.data.last_report_at} />
    </>
  );
  return (
    <>
      <PageHeader title="Overview" note={note}>
        <BranchFilter query={query} />
        <SelectFilter query={query} name="days" label="Since" unset="yesterday" choices={PERIODS} />
      </PageHeader>
      <Loaded query={overview}>{(data) => <OverviewView overview={data} query={query} />}</Loaded>
    </>
  );
}
