import { Commit } from '../components/commit';
import { LinkedFilter, SelectFilter, TextFilter, useFilterValues } from '../components/filters';
import { Empty, Loaded, PageHeader, Pager, pageCursor, Table } from '../components/layout';
import { IssueLinks, LaneName, OutcomeBadge } from '../components/report-parts';
import { Time } from '../components/text';
import { bytes, byVersion } from '../lib/format';
import { useQuery } from '../lib/query';
import { pick } from '../lib/router';
import { useProject } from '../lib/session';

const FILTERS = ['branch', 'outcome', 'test', 'tool', 'config', 'cuda', 'gpu', 'commit', 'run', 'issue'] as const;

export function ReportsPage({ query }: { query: URLSearchParams }) {
  const { project, link } = useProject();
  const known = useFilterValues();
  const filters = pick(query, FILTERS);
  const isFiltered = Object.keys(filters).length > 0;
  const page = useQuery(
    '/projects/{project}/reports',
    { ...filters, issue: Number(filters.issue) || undefined, project, cursor: pageCursor(query) },
    { keepPrevious: true },
  );
  return (
    <>
      <PageHeader title="Reports" />
      <search class="row">
        <SelectFilter query={query} name="outcome" label="Outcome" choices={['findings', 'clean', 'inconclusive']} />
        <SelectFilter query={query} name="branch" label="Branch" choices={known?.branch} />
        <SelectFilter query={query} name="test" label="Test" choices={known?.test} />
        <SelectFilter query={query} name="tool" label="Tool" choices={known?.tool} />
        <SelectFilter query={query} name="config" label="Config" choices={known?.config} />
        <SelectFilter query={query} name="cuda" label="CUDA" choices={known?.cuda.toSorted(byVersion)} />
        <SelectFilter query={query} name="gpu" label="GPU" choices={known?.gpu} />
        <TextFilter query={query} name="commit" label="Commit" />
        <LinkedFilter query={query} name="run" label="Run" />
        <LinkedFilter query={query} name="issue" label="Issue" show={(id) => `#${id}`} />
        {isFiltered && <a href={link(['reports'])}>Clear</a>}
      </search>
      <div class="card">
        <Loaded query={page}>
          {({ reports, next }) => (
            <>
              {reports.length ? (
                <Table
                  label="reports"
                  columns={['Report', 'Outcome', 'Lane', 'Branch', 'Commit', 'Issues', 'Size', 'Received']}
                >
                  {reports.map((report) => (
                    <tr key={report.id}>
                      <td class="plain">
                        <a href={link(['reports', report.id])}>Report {report.id}</a>{' '}
                        {report.labels.file && (
                          <small class="clip short" title={report.labels.file}>
                            {report.labels.file}
                          </small>
                        )}
                      </td>
                      <td class="plain">
                        <OutcomeBadge report={report} />
                      </td>
                      <td class="fill">
                        <LaneName lane={report.labels} />
                      </td>
                      <td>
                        <span class="clip short" title={report.labels.branch}>
                          {report.labels.branch}
                        </span>
                      </td>
                      <td>{report.labels.commit && <Commit name={report.labels.commit} />}</td>
                      <td>{report.issues.length > 0 && <IssueLinks report={report} />}</td>
                      <td class="muted">{bytes(report.log_size)}</td>
                      <td>
                        <Time at={report.received_at} />
                      </td>
                    </tr>
                  ))}
                </Table>
              ) : (
                <Empty title={isFiltered ? 'No reports match' : 'No reports yet'}>
                  {!isFiltered && <a href={link([])}>Upload the first</a>}
                </Empty>
              )}
              <Pager query={query} next={next} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
