import { NoReportsCheck } from '../../components/alerts';
import { Empty, Loaded, PageHeader, Pager, pageCursor, Tabs } from '../../components/layout';
import { useQuery } from '../../lib/query';
import { hrefWith } from '../../lib/router';
import { useProject } from '../../lib/session';
import { FilterBar, isFiltered, readFilters, readView, VIEW_NAMES, VIEWS } from './filters';
import { IssueTable } from './table';

export function IssuesPage({ query }: { query: URLSearchParams }) {
  const { project } = useProject();
  const view = readView(query);
  const filters = readFilters(query);
  const page = useQuery(
    '/projects/{project}/issues',
    { ...VIEWS[view].filters, ...filters, project, cursor: pageCursor(query) },
    { keepPrevious: true, pollWhile: ({ stale }) => stale },
  );
  const viewHref = (name: keyof typeof VIEWS) => {
    const replaced = ['status', 'triage', 'flaky', 'page', ...Object.keys(VIEWS[name].filters)];
    return hrefWith({
      ...Object.fromEntries(replaced.map((filter) => [filter, ''])),
      view: name === 'Unresolved' ? '' : name.toLowerCase(),
    });
  };

  return (
    <>
      <PageHeader
        title="Issues"
        tabs={
          <Tabs
            label="Views"
            tabs={VIEW_NAMES.map((name) => ({
              name,
              title: VIEWS[name].title,
              href: viewHref(name),
              current: name === view,
            }))}
          />
        }
      />
      <FilterBar query={query} />
      {page.data?.total === 0 && <NoReportsCheck branch={filters.branch} />}
      <div class="card">
        <Loaded query={page}>
          {({ issues, total, next, stale }) => (
            <>
              {issues.length ? (
                <IssueTable key={String(query)} issues={issues} total={total} />
              ) : (
                <Empty
                  title={
                    isFiltered(query) ? 'No issues match' : view === 'All' ? 'No issues yet' : 'No issues in this view'
                  }
                >
                  {view !== 'All' && <a href={viewHref('All')}>Look among all issues</a>}
                </Empty>
              )}
              {stale && <p class="card-foot muted">Uploads are still being worked in, so some statuses may lag.</p>}
              <Pager query={query} next={next} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
