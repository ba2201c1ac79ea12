import type { Lane } from 'api-schema';
import { NoReportsCheck, STOPPED } from '../components/alerts';
import { BranchFilter, SearchFilter, SelectFilter } from '../components/filters';
import { Button } from '../components/form';
import { Empty, Loaded, PageHeader, Pager, pageCursor, Table } from '../components/layout';
import { LaneName, OutcomeBadge } from '../components/report-parts';
import { DatedReportRef } from '../components/report-ref';
import { Badge, type Tone } from '../components/text';
import { notify } from '../components/toast';
import { put, remove } from '../lib/api';
import { byVersion } from '../lib/format';
import { useQuery } from '../lib/query';
import { pick } from '../lib/router';
import { useProject } from '../lib/session';

/** In the order in which they need attention. */
const STATES: Lane['state'][] = ['unchecked', 'missing', 'reporting', 'replaced', 'retired'];
const TONES: Record<Lane['state'], Tone> = {
  unchecked: 'amber',
  missing: 'amber',
  reporting: 'green',
  replaced: 'neutral',
  retired: 'neutral',
};

function matches(lane: Lane, search: string, state: string | undefined) {
  const name = lane.name.toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  const states = state === STOPPED ? ['unchecked', 'missing'] : [state ?? lane.state];
  return states.includes(lane.state) && words.every((word) => name.includes(word));
}

function Retirement({ lane }: { lane: Lane }) {
  const params = { project: useProject().project, lane: lane.id };
  const restore = () => remove('/projects/{project}/lanes/{lane}/retirement', params);
  const retire = async () => {
    await put('/projects/{project}/lanes/{lane}/retirement', params);
    notify('Retired the lane. Statuses and the gate no longer wait for it.', restore);
  };
  if (lane.state === 'retired' && !lane.retired_by) return null;
  return (
    <Button look="small" onClick={lane.retired_by ? restore : retire}>
      {lane.retired_by ? 'Restore' : 'Retire'}
    </Button>
  );
}

function LaneTable({ lanes, next, query }: { lanes: Lane[]; next: string | null; query: URLSearchParams }) {
  const { may } = useProject();
  const { q = '', state } = pick(query, ['q', 'state']);
  const shown = lanes
    .filter((lane) => matches(lane, q, state))
    .sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || byVersion(a.name, b.name));
  if (!lanes.length) return <Empty title="No lanes yet">A lane appears with its first report.</Empty>;
  if (!shown.length)
    return <Empty title={next || pageCursor(query) ? 'No lanes on this page match' : 'No lanes match'} />;
  return (
    <Table label="lanes" columns={['Lane', 'State', 'Last report', 'Outcome', '']}>
      {shown.map((lane) => (
        <tr key={lane.id}>
          <td class="fill">
            <LaneName lane={lane} />
          </td>
          <td class="fill">
            <Badge tone={TONES[lane.state]}>{lane.state}</Badge>{' '}
            {lane.state !== 'reporting' && <span class="muted lane-reason">{lane.reason}</span>}
          </td>
          <td>
            <DatedReportRef at={lane.last_report} />
          </td>
          <td class="plain">
            <OutcomeBadge report={lane.last_report} />
          </td>
          <td class="actions">{may('triage') && <Retirement lane={lane} />}</td>
        </tr>
      ))}
    </Table>
  );
}

export function LanesPage({ query }: { query: URLSearchParams }) {
  const { branch } = pick(query, ['branch']);
  const page = useQuery('/projects/{project}/lanes', {
    branch,
    project: useProject().project,
    cursor: pageCursor(query),
  });
  return (
    <>
      <PageHeader title="Lanes" note="A lane is one test with one tool, config, CUDA version and GPU." />
      <search class="row">
        <SearchFilter query={query} name="q" label="Search" placeholder="Search by any label" />
        <BranchFilter query={query} />
        <SelectFilter
          query={query}
          name="state"
          label="State"
          choices={[[STOPPED, 'unchecked or missing'], ...STATES]}
        />
      </search>
      {page.data?.lanes.length === 0 && <NoReportsCheck branch={branch} />}
      <div class="card">
        <Loaded query={page}>
          {({ lanes, next }) => (
            <>
              <LaneTable lanes={lanes} next={next} query={query} />
              <Pager query={query} next={next} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
