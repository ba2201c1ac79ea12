// Calls to the REST API, typed by its description.
import type { Error as ErrorReply, paths } from 'api-schema';
import { sentence } from './format';

type Routes = { [P in keyof paths as P extends `/api/v1${infer Rest}` ? Rest : never]: paths[P] };
type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';
type OrEmpty<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type JsonOf<T> = T extends { content: { 'application/json': infer Json } } ? Json : undefined;

export type Path<M extends Method> = {
  [P in keyof Routes]: Routes[P][M] extends { responses: unknown } ? P : never;
}[keyof Routes];

/** An operation's path and query parameters, in one object. */
export type Params<M extends Method, P extends keyof Routes> = Routes[P][M] extends {
  parameters: { path?: infer InPath; query?: infer InQuery };
}
  ? OrEmpty<InPath> & OrEmpty<InQuery>
  : never;

export type Body<M extends Method, P extends keyof Routes> = Routes[P][M] extends { requestBody?: infer Request }
  ? JsonOf<Request>
  : undefined;

export type Reply<M extends Method, P extends keyof Routes> = Routes[P][M] extends { responses: infer Responses }
  ? JsonOf<Responses[keyof Responses & (200 | 201 | 202 | 204)]>
  : never;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Fires `change` after a write, and `unauthenticated` when the server no longer knows the session. */
export const apiEvents = new EventTarget();

let csrfToken = '';

export function setCsrfToken(token: string) {
  csrfToken = token;
}

/** A query string without the empty values. An array repeats its name. */
export function queryString(values: object): string {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((item) => (item === '' ? [] : [[name, String(item)]])),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : '';
}

function address(path: string, params: unknown): string {
  const rest: Record<string, unknown> = { ...(params as object) };
  const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = rest[name];
    delete rest[name];
    return encodeURIComponent(String(value));
  });
  // Relative, because the server may run under a sub-path.
  return `api/v1${filled}${queryString(rest)}`;
}

export function apiUrl<P extends Path<'get'>>(path: P, params: Params<'get', P>): string {
  return address(path, params);
}

const unreachable = () => new ApiError(0, 'The server did not answer. Check the connection and try again.');
const cancelled = () => new ApiError(0, 'Cancelled.');

/** The server objects to the request itself, so another try would fail too. */
export const isRefusal = (error: Error) =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;

/** The server is overloaded, or is still reading its reports again after an upgrade. */
export const isUnavailable = (error: Error) => error instanceof ApiError && error.status === 503;

function readReply(url: string, status: number, type: string | null, text: string): unknown {
  const body = text && type?.includes('json') ? JSON.parse(text) : undefined;
  if (status < 300) return body ?? text;
  // The event makes the page ask /me, whose own refusal must not make it ask again.
  if (status === 401 && url !== apiUrl('/me', {})) apiEvents.dispatchEvent(new Event('unauthenticated'));
  const message = (body as ErrorReply | undefined)?.error?.message ?? `the server answered ${status}`;
  throw new ApiError(status, sentence(message));
}

export async function fetchReply(url: string, init?: RequestInit): Promise<unknown> {
  const response = await fetch(url, init).catch(() => Promise.reject(unreachable()));
  return readReply(url, response.status, response.headers.get('Content-Type'), await response.text());
}

export function get<P extends Path<'get'>>(path: P, params: Params<'get', P>) {
  return fetchReply(address(path, params)) as Promise<Reply<'get', P>>;
}

function announceChange<T>(reply: T): T {
  apiEvents.dispatchEvent(new Event('change'));
  return reply;
}

function sender<M extends Method>(method: M, afterwards = announceChange) {
  return <P extends Path<M>>(path: P, params: Params<M, P>, body?: Body<M, P>) =>
    fetchReply(address(path, params), {
      method: method.toUpperCase(),
      headers: { 'X-CSRF-Token': csrfToken, ...(body ? { 'Content-Type': 'application/json' } : {}) },
      body: JSON.stringify(body),
    }).then(afterwards) as Promise<Reply<M, P>>;
}

export const post = sender('post');
export const put = sender('put');
export const patch = sender('patch');
export const remove = sender('delete');
/** A POST that changes nothing. */
export const lookUp = sender('post', (reply) => reply);

/** Posts a file or form. Unlike fetch, XMLHttpRequest tells how much has been sent. */
export async function upload<P extends Path<'post'>>(
  path: P,
  params: Params<'post', P>,
  body: Blob | FormData,
  watch: { onProgress?: (fraction: number) => void; signal?: AbortSignal } = {},
) {
  const url = address(path, params);
  const request = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    request.open('POST', url);
    request.setRequestHeader('X-CSRF-Token', csrfToken);
    request.upload.onprogress = (event) => watch.onProgress?.(event.loaded / (event.total || 1));
    request.onload = resolve;
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(cancelled());
    watch.signal?.addEventListener('abort', () => request.abort());
    if (watch.signal?.aborted) reject(cancelled());
    else request.send(body);
  });
  const reply = readReply(url, request.status, request.getResponseHeader('Content-Type'), request.responseText);
  return announceChange(reply) as Reply<'post', P>;
}
