// The blocks that pages are made of.
import type { ComponentChildren, FunctionComponent } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { isRefusal, isUnavailable } from '../lib/api';
import { capitalize, words } from '../lib/format';
import type { Query } from '../lib/query';
import { hrefWith, useTitle } from '../lib/router';
import { Icon } from './icon';
import { Hidden, type Tone } from './text';

interface PageHeaderProps {
  title: string;
  note?: ComponentChildren;
  tabs?: ComponentChildren;
  /** Buttons. */
  children?: ComponentChildren;
}

export function PageHeader(props: PageHeaderProps) {
  useTitle(props.title);
  return (
    <header class="page-header">
      <div>
        <h1>{props.title}</h1>
        {props.note && <div class="muted">{props.note}</div>}
      </div>
      {props.tabs}
      {props.children && <div class="row">{props.children}</div>}
    </header>
  );
}

interface CardProps {
  title: string;
  count?: number;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  /** The content runs to the edges, as a table does. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Card({ title, count, note, actions, flush, children }: CardProps) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {count !== undefined && <span class="count">{count}</span>}
        <span class="card-note">{note}</span>
        {actions && <div class="row">{actions}</div>}
      </header>
      {flush ? children : <div class="card-body">{children}</div>}
    </section>
  );
}

/** Names and values; a value that is missing takes its name with it. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value === 0 || !!value) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** Scrolls sideways where the window is too narrow, by keyboard too. */
export function Scroller({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll only what has the focus
    <section class="scroller" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

/** A column named '' holds each row's buttons. In a narrow window a row becomes a block, whose cells name their column. */
export function Table(props: { label: string; columns: string[]; children: ComponentChildren }) {
  const body = useRef<HTMLTableSectionElement>(null);
  useLayoutEffect(() => {
    for (const cell of body.current?.querySelectorAll('td') ?? []) cell.dataset.column = props.columns[cell.cellIndex];
  });
  return (
    <Scroller label={`Table of ${props.label}`}>
      <table class="records">
        <thead>
          <tr>
            {props.columns.map((column) => (
              <th key={column} scope="col">
                {column || <Hidden>Actions</Hidden>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body}>{props.children}</tbody>
      </table>
    </Scroller>
  );
}

export function Empty({ title, children }: { title?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {title && <strong>{title}</strong>}
      {children && <p>{children}</p>}
    </div>
  );
}

export function Notice({ tone = 'amber', children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === 'red' ? 'alert' : undefined}>
      {(tone === 'red' || tone === 'amber') && <Icon name="alert" />}
      <div>{children}</div>
    </div>
  );
}

/** A query asks again by itself while the server is unavailable. In an upgrade, the message tells how far it has come. */
function Unavailable({ error }: { error: Error }) {
  const [, done, total] = error.message.match(/(\d+) of (\d+)/) ?? [];
  return (
    <Notice tone="blue">
      <p role="status">{error.message.replace(/ Try again shortly\.$/, '')} This page tries again by itself.</p>
      {total && <progress value={Number(done)} max={Number(total)} aria-label="The upgrade" />}
    </Notice>
  );
}

/** Offers another try unless the server has refused the request itself. */
export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <Notice tone="red">
      {error.message}{' '}
      {!isRefusal(error) && (
        <button type="button" class="link" onClick={() => retry()}>
          Try again
        </button>
      )}
    </Notice>
  );
}

/** What answers the previous filter is dimmed and out of reach, since it isn't what the page now says it shows. */
function Answer({ outdated, children }: { outdated?: boolean; children: ComponentChildren }) {
  if (outdated === undefined) return children;
  return (
    <div class="answer" inert={outdated}>
      {children}
    </div>
  );
}

/** Shows a query's answer, or that it is loading, or why it failed. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  return (
    <>
      {query.error &&
        (isUnavailable(query.error) ? (
          <Unavailable error={query.error} />
        ) : (
          <Failure error={query.error} retry={query.reload} />
        ))}
      {query.data !== undefined && <Answer outdated={query.outdated}>{children(query.data)}</Answer>}
      {query.data === undefined && !query.error && <div class="loading" role="status" aria-label="Loading" />}
    </>
  );
}

interface Tab {
  name: string;
  href: string;
  current: boolean;
  title?: string;
}

/** One row, which scrolls sideways in a narrow window. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  const row = useRef<HTMLElement>(null);
  const current = tabs.findIndex((tab) => tab.current);
  useLayoutEffect(() => {
    const tab = row.current?.children[current] as HTMLElement | undefined;
    if (tab) row.current?.scrollTo({ left: tab.offsetLeft - row.current.clientWidth / 2 });
  }, [current]);
  return (
    <nav ref={row} class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.name} href={tab.href} title={tab.title} aria-current={tab.current ? 'page' : undefined}>
          {tab.name}
        </a>
      ))}
    </nav>
  );
}

interface TabbedProps {
  label: string;
  /** By their names in the address. The first one shows unless `tab` names another. */
  pages: Record<string, FunctionComponent<{ query: URLSearchParams }>>;
  tab?: string;
  query: URLSearchParams;
  hrefOf: (tab: string) => string;
}

/** A row of tabs, and the page of the current one. */
export function TabbedPages({ label, pages, tab, query, hrefOf }: TabbedProps) {
  const entries = Object.entries(pages);
  const [current, Page] = entries.find(([name]) => name === tab) ?? entries[0] ?? [];
  const tabs = entries.map(([name]) => ({
    name: capitalize(words(name)),
    href: hrefOf(name),
    current: name === current,
  }));
  return (
    <>
      <Tabs label={label} tabs={tabs} />
      {Page && <Page query={query} />}
    </>
  );
}

/** The URL keeps the cursor of every page passed, as `page`, which is what lets Previous work. */
export function Pager({ query, next }: { query: URLSearchParams; next: string | null }) {
  const passed = query.getAll('page');
  const toTop = () => scrollTo(0, 0);
  if (!passed.length && !next) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">Page {passed.length + 1}</span>
      {passed.length > 0 && (
        <a class="button" onClick={toTop} href={hrefWith({ page: passed.slice(0, -1) })}>
          Previous
        </a>
      )}
      {next && (
        <a class="button" onClick={toTop} href={hrefWith({ page: [...passed, next] })}>
          Next
        </a>
      )}
    </nav>
  );
}

export const pageCursor = (query: URLSearchParams) => query.getAll('page').at(-1);
