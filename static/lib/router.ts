// The place in the dashboard is the URL's fragment: #/path?query.
import { useLayoutEffect, useState } from 'preact/hooks';
import { queryString } from './api';
import { useListeners } from './listeners';

export interface Place {
  path: string[];
  query: URLSearchParams;
}

function currentPlace(): Place {
  const url = new URL(`http://dashboard/${location.hash.replace(/^#\/*/, '')}`);
  // URLSearchParams decodes a damaged escape without throwing, as decodeURIComponent would.
  const decode = (segment: string) => new URLSearchParams(`s=${segment.replace(/[+&]/g, encodeURIComponent)}`).get('s');
  return { path: url.pathname.split('/').flatMap((segment) => decode(segment) || []), query: url.searchParams };
}

/**
 * Listens for `popstate`, which fires as the address changes. `hashchange` waits in a queue, and until its turn keys
 * and replies would still reach the page that has been left.
 */
export function onNavigation(listener: () => void, signal: AbortSignal) {
  addEventListener('popstate', listener, { signal });
}

export function usePlace(): Place {
  const [, setHash] = useState(location.hash);
  useListeners((signal) => {
    const update = () => setHash(location.hash);
    onNavigation(update, signal);
    update();
  }, []);
  return currentPlace();
}

export function href(path: (string | number)[], query: object = {}): string {
  return `#/${path.map((segment) => encodeURIComponent(segment)).join('/')}${queryString(query)}`;
}

/** The current address with some parameters changed, or removed where they are empty. */
export function hrefWith(changes: object): string {
  const { path, query } = currentPlace();
  return href(path, { ...Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)])), ...changes });
}

export function go(target: string) {
  location.hash = target;
}

/** Goes there without a step in the browser's history. */
export function redirect(target: string) {
  location.replace(target);
}

/** Calls `leave` with a request's reply, unless the person has gone to another page by then. */
export async function leaveAfter<T>(request: Promise<T>, leave: (reply: T) => void) {
  const page = () => currentPlace().path.join('/');
  const start = page();
  const reply = await request;
  if (page() === start) leave(reply);
}

/** The named parameters that are present and not empty. */
export function pick<Name extends string>(query: URLSearchParams, names: readonly Name[]) {
  const present = names.flatMap((name) => (query.get(name) ? [[name, query.get(name)]] : []));
  return Object.fromEntries(present) as Partial<Record<Name, string>>;
}

export function useTitle(title: string | undefined) {
  useLayoutEffect(() => {
    document.title = title ? `${title} · Warpwatch` : 'Warpwatch';
  }, [title]);
}
