// Reads that show the last answer at once, and ask again after every write and whenever the tab comes back.
import { useLayoutEffect, useRef } from 'preact/hooks';
import { apiEvents, apiUrl, fetchReply, isUnavailable, type Params, type Path, type Reply } from './api';
import { useCounter } from './counter';
import { useListeners } from './listeners';

export interface Query<T> {
  data?: T;
  error?: Error;
  /** Only with `keepPrevious`: whether the data is still that of the previous parameters. */
  outdated?: boolean;
  reload(): void;
}

interface Options<T> {
  /** While this holds of the answer, the server is still working on it. */
  pollWhile?: (data: T) => boolean;
  /** Shows the answer to the previous parameters meanwhile, so that a list doesn't blink while it is filtered. */
  keepPrevious?: boolean;
  /** Asks again every minute, for a page that is left open. */
  live?: boolean;
}

const POLL_MS = 2000;
const LIVE_MS = 60000;
const MAX_ANSWERS = 100;
const answers = new Map<string, unknown>();

/** Stores a value in a map that forgets its oldest entry beyond a size. */
export function remember<K, V>(map: Map<K, V>, key: K, value: V, maxSize: number) {
  map.delete(key);
  map.set(key, value);
  if (map.size > maxSize) map.delete(map.keys().next().value as K);
}

/** The queries that have had no answer since the last write, and those who wait for them. */
const behind = new Set<object>();
const waiting: (() => void)[] = [];

function markCaughtUp(query: object) {
  behind.delete(query);
  if (!behind.size) for (const resume of waiting.splice(0)) resume();
}

/** Waits until the page shows what the last write has changed. */
export async function pageCaughtUp() {
  if (behind.size) await new Promise<void>((resume) => waiting.push(resume));
}

/** For a change of user. */
export function forgetAnswers() {
  answers.clear();
}

/** Loads an answer ahead of the page that will show it. That page asks again, and reports any failure. */
export function prefetch<P extends Path<'get'>>(path: P, params: Params<'get', P>) {
  const url = apiUrl(path, params);
  if (answers.has(url)) return;
  fetchReply(url).then(
    (data) => remember(answers, url, data, MAX_ANSWERS),
    () => {},
  );
}

/** Asks nothing while `params` is null. */
export function useQuery<P extends Path<'get'>>(
  path: P,
  params: Params<'get', P> | null,
  { pollWhile, keepPrevious, live }: Options<Reply<'get', P>> = {},
): Query<Reply<'get', P>> {
  type Data = Reply<'get', P>;
  const url = params === null ? undefined : apiUrl(path, params);
  const last = useRef<{ url?: string; data?: Data; error?: Error }>({});
  const [, redraw] = useCounter();
  const [round, reload] = useCounter();

  useListeners(
    (signal) => {
      if (!url) return;
      const reloadIfSeen = () => signal.aborted || document.hidden || reload();
      if (live) setTimeout(reloadIfSeen, LIVE_MS);
      const onWrite = () => {
        behind.add(last);
        // Whoever made the change goes first, and may leave the page of what it has deleted.
        setTimeout(reload);
      };
      apiEvents.addEventListener('change', onWrite, { signal });
      document.addEventListener('visibilitychange', reloadIfSeen, { signal });
      fetchReply(url, { signal }).then(
        (data) => {
          if (signal.aborted) return;
          remember(answers, url, data, MAX_ANSWERS);
          last.current = { url, data: data as Data };
          if (pollWhile?.(data as Data)) setTimeout(reloadIfSeen, POLL_MS);
          redraw();
          markCaughtUp(last);
        },
        (error) => {
          if (signal.aborted) return;
          // What is on the page stays through a lost connection, but not through a refusal.
          const keepsData = last.current.url === url && (error.status === 0 || error.status >= 500);
          answers.delete(url);
          last.current = { url, error, data: keepsData ? last.current.data : undefined };
          if (isUnavailable(error) || (last.current.data && pollWhile?.(last.current.data)))
            setTimeout(reloadIfSeen, POLL_MS);
          redraw();
          markCaughtUp(last);
        },
      );
    },
    [url, round],
  );
  useLayoutEffect(() => () => markCaughtUp(last), [url]);

  const isAnswered = url && last.current.url === url;
  const { data, error } = isAnswered ? last.current : { data: answers.get(url ?? '') as Data | undefined };
  if (!keepPrevious) return { data, error, reload };
  const previous = url && !data ? last.current.data : undefined;
  return { data: data ?? previous, error, outdated: !!previous, reload };
}
