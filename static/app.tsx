// The entry point: finds out who is signed in, and picks the page for the address.
import type { Me } from 'api-schema';
import { render, type VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect } from 'preact/hooks';
import { DialogHost } from './components/dialog';
import { Empty, Loaded, Notice } from './components/layout';
import { Shell } from './components/shell';
import { ToastHost } from './components/toast';
import './css/index.css';
import { ApiError, apiEvents, setCsrfToken } from './lib/api';
import { useListeners } from './lib/listeners';
import { useQuery } from './lib/query';
import { href, type Place, redirect, usePlace } from './lib/router';
import { dropStrayClicks } from './lib/second-click';
import { MeContext, ProjectContext } from './lib/session';
import { applyTheme } from './lib/theme';
import { resumeUploads } from './lib/uploads';
import { AccountPage } from './pages/account';
import { ActivityPage } from './pages/activity';
import { ComparePage } from './pages/compare';
import { IssuePage } from './pages/issue/page';
import { IssuesPage } from './pages/issues/page';
import { LanesPage } from './pages/lanes';
import { MutesPage } from './pages/mutes';
import { OverviewPage } from './pages/overview';
import { ReportPage } from './pages/report/page';
import { ReportsPage } from './pages/reports';
import { ServerPage, WelcomePage } from './pages/server';
import { SettingsPage } from './pages/settings/page';
import { InvitePage, LinkSignInPage, SignInPage } from './pages/sign-in';
import { UploadPage } from './pages/upload';

const NOT_FOUND = <Empty title="There is no such page">Check the address, or pick a page above.</Empty>;

function projectPage([page, id]: string[], query: URLSearchParams): VNode {
  if ((page === 'issues' || page === 'reports') && id && !/^\d+$/.test(id)) return NOT_FOUND;
  switch (page) {
    case undefined:
      return <OverviewPage query={query} />;
    case 'issues':
      return id ? <IssuePage id={Number(id)} query={query} /> : <IssuesPage query={query} />;
    case 'reports':
      return id ? <ReportPage id={Number(id)} query={query} /> : <ReportsPage query={query} />;
    case 'compare':
      return <ComparePage query={query} />;
    case 'lanes':
      return <LanesPage query={query} />;
    case 'mutes':
      return <MutesPage />;
    case 'activity':
      return <ActivityPage query={query} />;
    case 'upload':
      return <UploadPage />;
    case 'settings':
      return <SettingsPage tab={id} query={query} />;
    default:
      return NOT_FOUND;
  }
}

function pageAt({ path: [area, name, ...rest], query }: Place, me: Me): VNode | null {
  if (area === 'account') return <AccountPage />;
  if (area === 'server') return <ServerPage tab={name} query={query} />;
  if (!area) return me.projects.length ? null : <WelcomePage />;
  if (area !== 'p') return NOT_FOUND;
  if (me.projects.some((project) => project.name === name)) return projectPage(rest, query);
  return <Empty title="There is no such project">If it exists, ask one of its admins for an invitation.</Empty>;
}

/** Keeps a fault in one page from blanking the whole dashboard. */
function PageBoundary({ children }: { children: VNode | null }) {
  const [error] = useErrorBoundary((fault) => console.error(fault));
  return error ? <Notice tone="red">This page could not be shown: {String(error)}</Notice> : children;
}

/** It stands before the page, whose own effects may then scroll elsewhere. */
function ScrollToTop({ page }: { page: string }) {
  useLayoutEffect(() => void scrollTo(0, 0), [page]);
  return null;
}

function SignedIn({ me, place }: { me: Me; place: Place }) {
  const named = (name: string | null | undefined) => me.projects.find((project) => project.name === name);
  const [area, name] = place.path;
  const project = (area === 'p' && named(name)) || named(localStorage.getItem('project')) || me.projects[0];
  const pageKey = place.path.join('/');

  useLayoutEffect(() => {
    if (project) localStorage.setItem('project', project.name);
    if (project && !area) redirect(href(['p', project.name]));
  }, [pageKey, project?.name]);

  return (
    <MeContext.Provider value={me}>
      <ProjectContext.Provider value={project}>
        <Shell path={place.path}>
          <ScrollToTop page={pageKey} />
          <PageBoundary key={pageKey}>{pageAt(place, me)}</PageBoundary>
        </Shell>
        <DialogHost />
        <ToastHost />
      </ProjectContext.Provider>
    </MeContext.Provider>
  );
}

function Session({ place }: { place: Place }) {
  const session = useQuery('/me', {});
  const me = session.data;
  setCsrfToken(me?.csrf_token ?? '');

  useListeners(
    (signal) => {
      if (!me) return;
      apiEvents.addEventListener('unauthenticated', () => session.reload(), { signal });
      resumeUploads(me.name);
    },
    [me],
  );

  // CI makes a project with its first upload, so the list may be older than a link to one.
  const [area, name] = place.path;
  const unknownProject = area === 'p' && me?.projects.every((project) => project.name !== name) && name;
  useLayoutEffect(() => {
    if (unknownProject) session.reload();
  }, [unknownProject]);

  const signedOut = session.error instanceof ApiError && session.error.status === 401;
  if (area === 'invite' && (me || signedOut)) return <InvitePage code={place.query.get('code') ?? ''} me={me} />;
  // The address stays as it is, so that a link into the dashboard survives signing in.
  if (signedOut) return <SignInPage />;
  return me ? <SignedIn me={me} place={place} /> : <Loaded query={session}>{() => null}</Loaded>;
}

function App() {
  const place = usePlace();
  if (place.path[0] !== 'sign-in') return <Session place={place} />;
  const code = place.query.get('code');
  return code ? <LinkSignInPage key={code} code={code} /> : <SignInPage onDone={() => redirect('#/')} />;
}

applyTheme();
dropStrayClicks();
render(<App />, document.body);
