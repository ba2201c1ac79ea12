import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { largeLog, noise } from '../support/logs.mjs';
import { capture, eventually, startServer } from '../support/server.mjs';

const filesIn = (server, folder) => readdirSync(join(server.data, folder));
const isOnDisk = (server, text) =>
  filesIn(server, '.')
    .map((name) => join(server.data, name))
    .some((path) => statSync(path).isFile() && readFileSync(path).includes(text));

test('stored reports', async (t) => {
  const server = await startServer(t);
  const status = async (path, method = 'GET') => (await server.request(method, path)).status;
  const ids = async (query) => (await server.get('p/reports', query)).reports.map((report) => report.id);
  const reports = [];
  for (const [n, name] of ['off-by-one', 'clean', 'misaligned', 'off-by-one', 'host-crash'].entries()) {
    reports.push(await server.upload('p', capture(name), { commit: `c${n}`, test: name, received_at: 1000 + n }));
  }
  const [a, clean, b, again, crash] = reports.map((report) => report.id);

  await t.test('the list pages by cursor, newest first', async () => {
    const first = await server.get('p/reports', { limit: 3 });
    const second = await server.get('p/reports', { limit: 2, cursor: first.next });
    assert.deepEqual(
      [...first.reports, ...second.reports].map((report) => report.id),
      [crash, again, b, clean, a],
    );
    assert.equal(second.next, null);
    assert.equal(await status('p/reports?limit=201'), 400);
  });

  await t.test('the list filters', async () => {
    const issue = reports[0].findings[0].issue;
    assert.deepEqual(await ids({ issue }), [again, a]);
    assert.deepEqual(await ids({ issue, limit: 1, cursor: again }), [a]);
    assert.deepEqual(await ids({ issue, commit: 'c0', limit: 1 }), [a]);
    assert.deepEqual(await ids({ test: 'clean' }), [clean]);
    assert.deepEqual(await ids({ outcome: 'inconclusive' }), [crash]);
    assert.deepEqual(await ids({ since: 1001, until: 1003 }), [b, clean]);
  });

  await t.test('a finding comes with its stacks', async () => {
    const { stacks } = await server.get(`p/reports/${a}/findings/0`);
    assert.deepEqual([stacks.device[0].function, stacks.host[0].function], ['fill', 'main']);
    assert.equal(await status(`p/reports/${a}/findings/9`), 404);
  });

  await t.test('another project sees none of it', async () => {
    await server.upload('q', capture('clean'));
    for (const rest of ['', '/log', '/lines', '/findings/0']) assert.equal(await status(`q/reports/${a}${rest}`), 404);
    assert.equal(await status(`q/reports/${a}`, 'DELETE'), 404);
  });

  await t.test('any line of a large log is found', async () => {
    const text = `${noise(30_000)}${'x'.repeat(1_200_000)}\nbad \xff byte\r\nlast`;
    const { id } = await server.upload('p', Buffer.from(text, 'latin1'));
    const lines = async (from, count) => (await server.get(`p/reports/${id}/lines`, { from, count })).lines;
    const expected = text.split('\n');
    for (let from = 1; from < 29_000; from += 997) {
      assert.deepEqual(await lines(from, 1000), expected.slice(from - 1, from + 999));
    }
    const frameEdge = text.slice(0, 255 << 10).split('\n').length;
    for (const from of [frameEdge - 1, frameEdge, frameEdge + 1]) {
      assert.deepEqual(await lines(from, 1), [expected[from - 1]]);
    }
    assert.deepEqual(await lines(30_001, 9), [`${'x'.repeat(2048)}…${'x'.repeat(2045)}`, 'bad \ufffd byte', 'last']);
    assert.deepEqual(await lines(30_004, 9), []);
    assert.equal(await status(`p/reports/${id}/lines?count=1001`), 400);
  });

  await t.test('the lines of a UTF-16 log are text', async () => {
    const text = `上\n${noise(9000)}${capture('off-by-one')}`.replaceAll('\n', '\r\n');
    const report = await server.upload('p', Buffer.from(`\ufeff${text}`, 'utf16le'));
    const from = report.findings[0].samples[0].log_line;
    const { lines } = await server.get(`p/reports/${report.id}/lines`, { from, count: 1 });
    assert.deepEqual(lines, ['========= Invalid __global__ write of size 4 bytes']);
  });
});

test('each mix of filters lists the reports that pass them all, in order', async (t) => {
  const server = await startServer(t);
  const DAY = 86_400;
  const reports = [];
  for (let n = 0; n < 36; n++) {
    const labels = {
      branch: n % 5 ? 'main' : 'next',
      test: `t${n % 2}`,
      run: `r${n >> 2}`,
      cuda: ['12.4', '12.4.1', undefined][n % 3],
      gpu: n % 7 ? 'H100' : 'A100',
      // Imported history arrives out of order.
      received_at: 10 * DAY + (((n * 11) % 36) * DAY) / 4,
    };
    const { id, outcome } = await server.upload('p', capture(n % 4 ? 'clean' : 'off-by-one'), labels);
    reports.unshift({ ...labels, id, outcome });
  }
  const labelled = [{}, { cuda: '12.4' }, { cuda: '12.4.1', gpu: 'A100' }, { gpu: 'B200' }, { outcome: 'findings' }];
  const placed = [{}, { branch: 'next' }, { test: 't0' }, { run: 'r3' }];
  const windows = [{}, { since: 14.5 * DAY }, { since: 11 * DAY, until: 12.25 * DAY }, { until: DAY }];
  for (const wanted of labelled.flatMap((labels) => placed.map((place) => ({ ...labels, ...place })))) {
    for (const window of windows) {
      const { since = 0, until = Number.POSITIVE_INFINITY } = window;
      const expected = reports
        .filter((report) => Object.entries(wanted).every(([name, value]) => report[name] === value))
        .filter((report) => report.received_at >= since && report.received_at < until);
      const listed = [];
      for (let cursor; cursor !== null; ) {
        const page = await server.get('p/reports', { ...wanted, ...window, limit: 7, cursor });
        listed.push(...page.reports);
        cursor = page.next;
      }
      const idsOf = (list) => list.map((report) => report.id);
      assert.deepEqual(idsOf(listed), idsOf(expected), JSON.stringify({ ...wanted, ...window }));
    }
  }
});

test('the filter by tool lists the reports that an issue counts under that tool', async (t) => {
  const server = await startServer(t);
  const both = await server.upload('p', capture('off-by-one') + capture('race'));
  const labelled = await server.upload('p', capture('off-by-one'), { tool: 'initcheck' });
  const plain = await server.upload('p', capture('off-by-one'), { commit: 'a' });
  const listed = async (query) => (await server.get('p/reports', query)).reports.map(({ id }) => id);
  for (const query of [{}, { branch: 'main' }, { issue: plain.findings[0].issue }]) {
    assert.deepEqual(await listed({ ...query, tool: 'memcheck' }), [plain.id, both.id]);
    assert.deepEqual(await listed({ ...query, tool: 'initcheck' }), [labelled.id]);
  }
  assert.deepEqual(await listed({ tool: 'racecheck' }), [both.id]);
});

test('deleting for good', async (t) => {
  const server = await startServer(t);
  const secretLog = largeLog().replaceAll('fill', 'hunter2kernel').replaceAll('planted', 'hunter2file');
  const { wanted_source, ...kept } = await server.upload('p', capture('misaligned'), { test: 'kept' });

  await t.test('a report leaves no trace on disk, and its id is not used again', async () => {
    const report = await server.upload('p', secretLog, { test: 'kept', command: 'KEY=hunter2 app' });
    await eventually(async () => (await server.get('p/issues', { q: 'hunter2' })).issues.length);
    assert.ok(isOnDisk(server, 'hunter2'));
    await server.call('DELETE', `p/reports/${report.id}`);
    assert.equal((await server.request('GET', `p/reports/${report.id}`)).status, 404);
    assert.equal((await server.request('GET', `p/issues/${report.findings[0].issue}`)).status, 404);
    assert.deepEqual([filesIn(server, 'logs'), filesIn(server, 'pending')], [[], []]);
    await eventually(() => !isOnDisk(server, 'hunter2'));
    assert.ok((await server.upload('p', capture('clean'))).id > report.id);
  });

  await t.test('a long reader, such as a backup, only delays that', async () => {
    const report = await server.upload('p', secretLog, { command: 'KEY=hunter2 app' });
    const reader = spawn('sqlite3', ['-readonly', join(server.data, 'warpwatch.db')]);
    reader.stdin.write('BEGIN; SELECT count(*) FROM report;\n');
    await once(reader.stdout, 'data');
    await server.call('DELETE', `p/reports/${report.id}`);
    await server.upload('p', capture('clean'), { run: 'meanwhile' });
    reader.stdin.end();
    await eventually(() => !isOnDisk(server, 'hunter2'));
  });

  await t.test('a project leaves no trace either, and others keep theirs', async () => {
    await server.upload('gone', secretLog, { test: 'hunter2test', commit: 'hunter2commit' });
    await server.call('DELETE', 'gone');
    assert.equal((await server.request('GET', 'gone/reports')).status, 404);
    assert.deepEqual(filesIn(server, 'logs'), []);
    await eventually(() => !isOnDisk(server, 'hunter2'));
    assert.deepEqual(await server.get(`p/reports/${kept.id}`), kept);
  });
});

test('retention takes old logs only when asked to, and nothing else', async (t) => {
  const server = await startServer(t);
  const received_at = Math.floor(Date.now() / 1000) - 40 * 86400;
  const { wanted_source, ...old } = await server.upload('p', largeLog(), { test: 't', commit: 'a', received_at });
  const recent = await server.upload('p', capture('clean'), { test: 't', commit: 'b' });
  const logStatus = async ({ id }) => (await server.request('GET', `p/reports/${id}/log`)).status;
  await server.caughtUp('p');
  const issue = await server.get(`p/issues/${old.findings[0].issue}`);
  assert.equal(issue.status, 'fixed');
  await server.stop();
  await server.start();
  assert.equal(await logStatus(old), 200);

  await server.stop();
  server.args = ['--keep-logs-days', '30'];
  await server.start();
  await eventually(async () => (await logStatus(old)) === 410 && filesIn(server, 'logs').length === 0);
  assert.equal(await logStatus(recent), 200);
  assert.deepEqual(await server.get(`p/reports/${old.id}`), { ...old, log_expired: true });
  assert.deepEqual(await server.get(`p/issues/${issue.id}`), issue);
});
