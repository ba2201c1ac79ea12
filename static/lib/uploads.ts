// The logs that someone is uploading. They belong to the tab and not to a page, and wait out an ended session.
import type { Report } from 'api-schema';
import { ApiError, isRefusal, type Params, upload } from './api';
import { useCounter } from './counter';
import { useListeners } from './listeners';

export type UploadLabels = Omit<Params<'post', '/projects/{project}/reports'>, 'project'>;

/** Logs that are sent together are one run, so that a clean one doesn't fix what another shows. */
export interface Batch {
  labels: UploadLabels & { project: string };
  run?: string;
  /** The names of its logs that the server hasn't stored. */
  missing: Set<string>;
}

export interface Upload {
  id: number;
  project: string;
  file: File;
  /** From when Upload is pressed. A log that is cancelled or refused leaves it, since its labels may be what is wrong. */
  batch?: Batch;
  /** Until it has an answer. There is no fraction while it waits for its turn. */
  sending?: { fraction?: number; controller: AbortController };
  /** It was cancelled on its way, and the rest of it may have been out of the browser's hands. */
  cutOff?: boolean;
  report?: Report;
  error?: Error;
}

const events = new EventTarget();
let uploads: Upload[] = [];
let batches: Batch[] = [];
let lastId = 0;
let owner: string | undefined;
/** Logs and reproducers that are being sent, or wait for a new session. */
let unfinished = 0;

const announce = () => events.dispatchEvent(new Event('change'));

export function useUploads(project: string | undefined) {
  const [, redraw] = useCounter();
  useListeners((signal) => events.addEventListener('change', () => redraw(), { signal }), []);
  return uploads.filter((item) => item.project === project);
}

export function addUploads(project: string, files: File[]) {
  uploads.push(...files.map((file) => ({ id: ++lastId, project, file })));
  announce();
}

export function removeUploads(removed: Upload[]) {
  for (const { sending } of removed) sending?.controller.abort();
  uploads = uploads.filter((item) => !removed.includes(item));
  announce();
}

export function cancelUpload(item: Upload) {
  if (!item.sending) return;
  item.sending.controller.abort();
  Object.assign(item, { batch: undefined, sending: undefined, cutOff: item.sending.fraction !== undefined });
  announce();
}

/** Called whenever a session begins. What somebody else left behind is dropped, not sent under this name. */
export function resumeUploads(user: string) {
  if (user !== owner) {
    removeUploads(uploads);
    batches = [];
  }
  owner = user;
  events.dispatchEvent(new Event('resume'));
}

export const isSignedOut = (error: unknown) => error instanceof ApiError && error.status === 401;

/**
 * Sends a request again once its sender has signed in again. It fails if somebody else signs in.
 * Until it has ended, the browser asks before it closes the tab.
 */
export async function acrossSessions<T>(request: () => Promise<T>): Promise<T> {
  const sender = owner;
  unfinished++;
  try {
    return await request();
  } catch (error) {
    if (!isSignedOut(error)) throw error;
    await new Promise((resolve) => events.addEventListener('resume', resolve, { once: true }));
    if (owner !== sender) throw error;
    return await acrossSessions(request);
  } finally {
    unfinished--;
  }
}

async function send(item: Upload, batch: Batch, sending: NonNullable<Upload['sending']>) {
  const { file } = item;
  const { signal } = sending.controller;
  const params = { ...batch.labels, run: batch.run, file: file.name };
  const onProgress = (fraction: number) => {
    sending.fraction = fraction;
    announce();
  };
  onProgress(0);
  try {
    item.report = await acrossSessions(() =>
      upload('/projects/{project}/reports', params, file, { onProgress, signal }),
    );
    batch.missing.delete(file.name);
  } catch (error) {
    if (signal.aborted) return;
    item.error = error as Error;
    if (isRefusal(item.error)) item.batch = undefined;
  }
  item.sending = undefined;
  announce();
}

/** A log that is sent again with the same labels rejoins its run, even if it was removed and chosen anew. */
export function batchFor(items: Upload[], labels: Batch['labels']): Batch {
  const names = items.map(({ file }) => file.name);
  batches = batches.filter(({ run, missing }) => run && missing.size);
  let batch = batches.findLast(
    (it) => JSON.stringify(it.labels) === JSON.stringify(labels) && names.some((name) => it.missing.has(name)),
  );
  if (!batch) {
    const unique = `${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`;
    batch = { labels, run: items.length > 1 ? `browser-${unique}` : undefined, missing: new Set() };
    batches.push(batch);
  }
  for (const name of names) batch.missing.add(name);
  return batch;
}

/** Sends them one after the other. */
export async function sendUploads(items: Upload[], batch: Batch) {
  const queue = items.map((item) => {
    const sending = { controller: new AbortController() };
    Object.assign(item, { batch, sending, error: undefined, cutOff: false });
    return { item, sending };
  });
  for (const { item, sending } of queue) if (!sending.controller.signal.aborted) await send(item, batch, sending);
}

addEventListener('beforeunload', (event) => {
  if (unfinished) event.preventDefault();
});
