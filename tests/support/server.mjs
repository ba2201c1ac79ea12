// A real server on loopback with a fresh data folder, and a client for it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { checkReply } from './openapi.mjs';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The programs under test are the AddressSanitizer builds, unless WARPWATCH_BUILD names another folder. */
export const build = resolve(root, process.env.WARPWATCH_BUILD ?? 'build/asan');

/** A log captured on a real GPU, such as capture('off-by-one'). */
export const capture = (name, variant = '13.0-lineinfo') =>
  readFileSync(join(root, 'tests/captures', name, `${variant}.log`), 'utf8');

/** Polls until `probe` gives something truthy, and gives that. */
export async function eventually(probe, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(50)) {
    const value = await probe();
    if (value) return value;
    assert.ok(Date.now() < deadline, `still false after ${seconds} s: ${probe}`);
  }
}

export class Server {
  /** Each is called with every reply. */
  static observers = [checkReply];

  scratch = mkdtempSync(join(tmpdir(), 'warpwatch-'));
  data = join(this.scratch, 'data');
  /** All that the server has printed. */
  output = '';

  constructor({ args = [], env = {}, binary = join(build, 'warpwatch'), wrapper = [] } = {}) {
    Object.assign(this, { args, env, binary, wrapper });
  }

  /** Starts the server; again on the same port and folder after stop() or kill(). */
  async start() {
    const listen = `127.0.0.1:${this.port ?? 0}`;
    const [program, ...args] = [...this.wrapper, this.binary, 'serve', '--data', this.data, '--listen', listen];
    this.process = spawn(program, [...args, ...this.args], { env: { ...process.env, ...this.env } });
    this.exited = once(this.process, 'close');
    const before = this.output.length;
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream.on('data', (bytes) => {
        this.output += bytes;
      });
    }
    const ready = await eventually(() => {
      assert.equal(this.process.exitCode ?? this.process.signalCode, null, `the server did not start:\n${this.output}`);
      return this.output.slice(before).match(/listening on (\S+:(\d+))\n[\s\S]*Sign in: (\S+)\n/);
    });
    [, this.url, this.port, this.signInLink] = ready;
    this.token = readFileSync(join(this.data, 'admin.token'), 'utf8').trim();
    return this;
  }

  /** Fails unless the server ends cleanly, which under AddressSanitizer also means without a leak. */
  async stop() {
    this.process.kill('SIGTERM');
    const [status] = await this.exited;
    assert.equal(status, 0, this.output);
  }

  async kill() {
    this.process.kill('SIGKILL');
    await this.exited;
  }

  /**
   * Gives {status, headers, text, json}. A query value may be a list. `token: null` sends none.
   * A path that doesn't start with / is below /api/v1/projects/.
   */
  async request(method, path, { query = {}, body, json, token = this.token, headers = {} } = {}) {
    const url = new URL(path.startsWith('/') ? path : `/api/v1/projects/${path}`, this.url);
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values].flat()) if (value !== undefined) url.searchParams.append(name, value);
    }
    const response = await fetch(url, {
      method,
      body: json === undefined ? body : JSON.stringify(json),
      redirect: 'manual',
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(json !== undefined && { 'Content-Type': 'application/json' }),
        ...headers,
      },
    });
    const text = await response.text();
    const isJson = text && /json/.test(response.headers.get('Content-Type'));
    const reply = { status: response.status, headers: response.headers, text };
    if (isJson) reply.json = JSON.parse(text);
    for (const observe of Server.observers) observe(method, url, reply);
    return reply;
  }

  /** The JSON of a request that must succeed. */
  async call(method, path, options) {
    const reply = await this.request(method, path, options);
    assert.ok(reply.status < 300, `${method} ${path}: ${reply.status} ${reply.text}`);
    return reply.json;
  }

  get(path, query) {
    return this.call('GET', path, { query });
  }

  post(path, json) {
    return this.call('POST', path, { json });
  }

  /** Waits until an upgrade is over, and the project's lists and activity have caught up with its reports. */
  caughtUp(project, seconds) {
    return eventually(async () => !(await this.get(`${project}/issues`, { limit: 1 })).stale, seconds);
  }

  upload(project, log, labels) {
    return this.call('POST', `${project}/reports`, { body: log, query: labels });
  }
}

/**
 * Starts a server that is stopped and deleted when the test `t` ends.
 * It gets an empty database that is migrated already, unless this is to be its `firstStart`.
 */
export async function startServer(t, { firstStart = false, ...options } = {}) {
  const server = new Server(options);
  if (!firstStart) cpSync(join(root, 'build/empty'), server.data, { recursive: true });
  t.after(async () => {
    try {
      if (server.process.signalCode !== 'SIGKILL') await server.stop();
    } finally {
      rmSync(server.scratch, { recursive: true, force: true });
    }
  });
  return server.start();
}
