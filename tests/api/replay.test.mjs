// Reproducers and their grids, as people see them.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ran, ScriptedWorker } from '../support/scripted_worker.mjs';
import { build, capture, eventually, startServer } from '../support/server.mjs';

const SOURCE = '__global__ void fill(float *, int) {}\nint main() {}\n';
const BUG = capture('off-by-one');
const CLEAN = capture('clean');

/** Uploads a capture, attaches a reproducer to its issue, and gives what a test needs to follow it. */
async function attach(server, { log = BUG, labels, name = 'min.cu', body = SOURCE, project = 'p' } = {}) {
  const { issue } = (await server.upload(project, log, labels)).findings[0];
  const reproducer = await server.call('POST', `${project}/issues/${issue}/reproducers`, { query: { name }, body });
  const path = `${project}/reproducers/${reproducer.id}`;
  return { issue, reproducer, path, grid: async () => (await server.get(path)).grid };
}

const verdicts = (grid) => grid.cells.map((cell) => `${cell.environment} ${cell.verdict} ${cell.hits}/${cell.runs}`);

function archive(server, manifest) {
  const folder = mkdtempSync(join(server.scratch, 'archive-'));
  writeFileSync(join(folder, 'min.cu'), SOURCE);
  writeFileSync(join(folder, 'reproducer.json'), JSON.stringify({ sources: ['min.cu'], ...manifest }));
  return { name: 'min.tar', body: execFileSync('tar', ['-C', folder, '-c', 'min.cu', 'reproducer.json']) };
}

test('a reproducer sent with a log runs on every toolkit, and is no CI report', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server, { toolkits: ['13.0', '12.4'], pythons: ['torch'] });
  await worker.claim();
  const form = new FormData();
  form.append('log', new Blob([BUG]), 'run.log');
  form.append('reproducer', new Blob([SOURCE]), 'min.cu');
  const report = await server.upload('p', form);
  const path = `p/reproducers/${report.reproducers[0]}`;

  const jobs = await worker.claim();
  assert.deepEqual(jobs.map((job) => `${job.toolkit} ${job.tool} ${job.runs}`).sort(), [
    '12.4 memcheck 1',
    '13.0 memcheck 1',
  ]);
  assert.equal((await server.request('GET', `/api/v1/worker/leases/${jobs[0].lease}/reproducer`)).text, SOURCE);
  assert.equal((await server.get('p/replay')).running, 2);
  for (const job of jobs) await worker.finish(job, ran(job, capture('off-by-one', `${job.toolkit}-lineinfo`)));

  const { grid } = await server.get(path);
  assert.deepEqual(verdicts(grid), ['12.4 reproduced 1/1', '13.0 reproduced 1/1']);
  assert.deepEqual([grid.confirmed, grid.first_bad, grid.first_good, grid.pending], [true, '12.4', null, 0]);
  const cell = await server.get(`${path}/cells/${grid.cells[1].id}`);
  assert.deepEqual([cell.compiler, cell.driver, cell.recorded], ['13.0.100', '580.1', false]);
  assert.deepEqual(
    cell.steps.map((step) => [step.phase, step.result, step.command]),
    [
      ['build', 'ok', 'nvcc min.cu'],
      ['canary', 'caught', ''],
      ['run', 'hit', 'compute-sanitizer --tool memcheck ./a.out'],
    ],
  );
  const log = await server.request('GET', `${path}/steps/${cell.steps[2].id}/log`);
  assert.deepEqual([log.text, log.headers.get('Content-Type')], [BUG, 'text/plain; charset=utf-8']);
  assert.equal((await server.get('p/reports')).reports.length, 1);
});

test('a reproducer sent with a log of many issues goes to those that it can be for', async (t) => {
  const server = await startServer(t);
  const log = Array.from({ length: 12 }, (_, i) => BUG.replaceAll('fill(', `step${i}(`)).join('');
  const kernelsOf = async ({ name, body }) => {
    const form = new FormData();
    form.append('log', new Blob([capture('api'), log]), 'run.log');
    form.append('reproducer', new Blob([body]), name);
    const { reproducers, findings } = await server.upload('p', form);
    const attached = await Promise.all(reproducers.map((id) => server.get(`p/reproducers/${id}`)));
    return attached.map(({ issue }) => findings.find((finding) => finding.issue === issue).kernel);
  };
  assert.deepEqual(await kernelsOf({ name: 'a.cu', body: 'void step11(); void step1();' }), ['step1', 'step11']);
  assert.equal((await kernelsOf({ name: 'b.cu', body: SOURCE })).length, 10);
  assert.deepEqual(await kernelsOf(archive(server, { expect: { kernel: 'fill' } })), ['step0']);
});

test("a whole program goes to its leak's issue too, and a small one does not", async (t) => {
  const server = await startServer(t);
  const kindsOf = async (body) => {
    const form = new FormData();
    form.append('log', new Blob([BUG, capture('leak')]), 'run.log');
    form.append('reproducer', new Blob([body]), 'a.cu');
    const { reproducers } = await server.upload('p', form);
    return Promise.all(reproducers.map(async (id) => (await server.get(`p/reproducers/${id}`)).expected[0].kind));
  };
  assert.deepEqual(await kindsOf(`${SOURCE}void device_array();`), ['out-of-bounds', 'leak']);
  assert.deepEqual(await kindsOf(SOURCE), ['out-of-bounds']);
});

test('a fault that a run without a sanitizer saw is looked for under memcheck', async (t) => {
  const server = await startServer(t);
  const log = 'RuntimeError: CUDA error: an illegal memory access was encountered\n';
  const { path, grid } = await attach(server, { log, labels: { tool: 'none', exit_code: 1 } });
  const worker = new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] });
  await worker.drain((job) => ran(job, job.toolkit === '13.0' ? BUG : capture('misaligned')));
  assert.equal((await server.get(path)).tool, 'memcheck');
  assert.deepEqual(verdicts(await grid()), ['12.4 different-finding 0/1', '13.0 reproduced 1/1']);
});

test('versions that differ get more runs, and are then crossed', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server, { toolkits: ['12.10', '12.2', '13.0', '12.9'] });
  for (const [project, follows, deciding] of [
    ['a', 'build', 'toolkit'],
    ['b', 'sanitizer', 'sanitizer_toolkit'],
  ]) {
    const { grid: read } = await attach(server, { project });
    await worker.drain((job) => ran(job, job[deciding] === '12.10' ? BUG : CLEAN));
    const grid = await read();
    assert.deepEqual(verdicts(grid), [
      '12.2 not-reproduced 0/1',
      '12.9 not-reproduced 0/3',
      '12.10 reproduced 3/3',
      '13.0 not-reproduced 0/3',
    ]);
    assert.deepEqual([grid.last_good, grid.first_bad, grid.first_good], ['12.9', '12.10', '13.0']);
    assert.deepEqual(
      grid.changes.map((change) => [change.older, change.newer, change.direction, change.follows]),
      [
        ['12.9', '12.10', 'appears', follows],
        ['12.10', '13.0', 'disappears', follows],
      ],
    );
  }
});

test('toolkits that no one worker has together are not crossed until one does', async (t) => {
  const server = await startServer(t);
  const { grid } = await attach(server);
  const answer = (job) => ran(job, job.toolkit === '13.0' ? BUG : CLEAN);
  const apart = [new ScriptedWorker(server, { toolkits: ['12.4'] }), new ScriptedWorker(server)];
  for (const worker of [...apart, ...apart]) await worker.drain(answer);
  assert.deepEqual([(await grid()).pending, (await grid()).changes[0].follows], [0, 'unknown']);
  await new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] }).drain(answer);
  assert.equal((await grid()).changes[0].follows, 'build');
});

test('a grid that has never reproduced is unconfirmed, and says what differs from the report', async (t) => {
  const server = await startServer(t);
  const { grid: read } = await attach(server, { labels: { cuda: '12.3.2', gpu: 'A100' } });
  assert.match((await read()).waiting[0].reason, /No worker offers a CUDA toolkit/);
  await new ScriptedWorker(server).drain((job) => ran(job, CLEAN));
  const grid = await read();
  assert.deepEqual([grid.confirmed, grid.first_good, grid.environments], [false, null, ['12.3', '13.0']]);
  assert.match(grid.summary, /^Unconfirmed/);
  assert.deepEqual(grid.waiting, [
    { environment: '12.3', reason: 'The issue was reported on CUDA 12.3, which no worker offers.' },
  ]);
  assert.deepEqual(grid.differences, [
    'GPU: reported on A100, replayed on NVIDIA H100 80GB HBM3.',
    'CUDA: reported on 12.3, replayed on 13.0.',
  ]);
});

test('the GPU that a log names counts as where the issue was reported', async (t) => {
  const server = await startServer(t);
  const { grid } = await attach(server, { log: `GPU 0: Tesla T4 (UUID: GPU-1)\n${BUG}` });
  await new ScriptedWorker(server).drain((job) => ran(job, CLEAN));
  assert.equal((await grid()).differences[0], 'GPU: reported on Tesla T4, replayed on NVIDIA H100 80GB HBM3.');
});

test('the issue chooses the tool, its options and the number of runs', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server);
  for (const [name, expected] of Object.entries({
    race: ['racecheck', 5, false, false],
    barrier: ['synccheck', 5, false, false],
    uninitialized: ['initcheck', 1, false, false],
    unused: ['initcheck', 1, false, true],
    leak: ['memcheck', 1, true, false],
    assert: ['memcheck', 1, false, false],
    api: ['memcheck', 1, false, false],
  })) {
    const { grid } = await attach(server, { log: capture(name) });
    const [job] = await worker.drain((job) => ran(job, capture(name, '12.4-release')));
    assert.deepEqual([job.tool, job.runs, job.check_leaks, job.check_unused], expected, name);
    assert.equal((await grid()).cells[0].verdict, 'reproduced', name);
  }
});

test('a manifest can name another tool and another finding', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server);
  const plain = await attach(server);
  const renamed = await attach(server, archive(server, { expect: { kernel: 'follow' } }));
  await worker.drain((job) => ran(job, capture('null')));
  assert.deepEqual(verdicts(await plain.grid()), ['13.0 different-finding 0/1']);
  assert.equal((await plain.grid()).cells[0].other_findings[0].kernel, 'follow');
  assert.deepEqual(verdicts(await renamed.grid()), ['13.0 reproduced 1/1']);
  assert.equal((await attach(server, archive(server, { tool: 'initcheck' }))).reproducer.tool, 'initcheck');
  await assert.rejects(attach(server, archive(server, { expect: { kind: 'overrun' } })), /400.*overrun/);
});

test('a Python reproducer runs in Python environments, which are not crossed', async (t) => {
  const server = await startServer(t);
  const { grid } = await attach(server, { name: 'train.py', body: 'import torch\n' });
  assert.deepEqual(await new ScriptedWorker(server).claim(), []);
  assert.match((await grid()).waiting[0].reason, /Python environment/);
  const worker = new ScriptedWorker(server, { pythons: ['torch-2.4', 'torch-2.10'] });
  const jobs = await worker.drain((job) => ran(job, job.toolkit === 'torch-2.4' ? BUG : CLEAN));
  assert.ok(jobs.every((job) => job.toolkit === job.sanitizer_toolkit));
  assert.deepEqual(verdicts(await grid()), ['torch-2.4 reproduced 3/3', 'torch-2.10 not-reproduced 0/3']);
});

test('a cell starts afresh if its toolkit is upgraded before its further runs', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] });
  await worker.claim();
  const { grid } = await attach(server);
  for (const job of await worker.claim()) await worker.finish(job, ran(job, job.toolkit === '13.0' ? BUG : CLEAN));
  await worker.drain((job) => ran(job, CLEAN, job.toolkit === '13.0' ? { compiler: '13.0.200' } : {}));
  const { compiler, verdict } = (await grid()).cells[1];
  assert.deepEqual([compiler, verdict], ['13.0.200', 'not-reproduced']);
});

test('a re-run adds to the runs while the set-up is the same, and starts afresh when it is not', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server);
  const { issue, path, grid } = await attach(server);
  const rerun = async (answer) => {
    await server.post(`${path}/rerun`);
    await worker.drain(answer);
    return verdicts(await grid());
  };
  await worker.drain((job) => ran(job, BUG));
  assert.deepEqual(await rerun((job) => ran(job, CLEAN)), ['13.0 reproduced 1/2']);
  const broken = (job) => ({ status: 'error', reason: 'The disk is full.', tool: job.tool, runs: [] });
  assert.deepEqual(await rerun(broken), ['13.0 reproduced 1/2']);
  assert.match((await grid()).cells[0].state_reason, /The disk is full/);
  // One hit in two runs takes seven clean ones to rule out.
  assert.deepEqual(await rerun((job) => ran(job, CLEAN, { driver: '590.2' })), ['13.0 not-reproduced 0/7']);

  const { activity } = await server.get(`p/issues/${issue}/activity`);
  const changes = activity.filter((entry) => entry.action === 'replay-verdict');
  assert.deepEqual(changes.map((entry) => entry.text).sort(), [
    'replayed min.cu on CUDA 13.0 (sm_90): not reproduced, was reproduced',
    'replayed min.cu on CUDA 13.0 (sm_90): reproduced',
  ]);
});

test('cancelling takes a job from its worker, and deleting takes everything', async (t) => {
  const server = await startServer(t);
  const worker = new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] });
  const { issue, path, grid } = await attach(server);
  const jobs = await worker.claim();
  const old = jobs.find((job) => job.toolkit === '12.4');
  await server.post(`${path}/cancel?cell=${(await grid()).cells[0].id}`);
  assert.deepEqual(await worker.heartbeat(jobs), [old.lease]);
  assert.equal((await worker.sendResult(old, ran(old, BUG))).status, 410);
  assert.deepEqual(
    (await grid()).cells.map((cell) => cell.state),
    ['cancelled', 'running'],
  );
  assert.equal((await server.request('POST', `${path}/cancel?cell=999`)).status, 404);

  await server.call('DELETE', path);
  assert.equal((await worker.heartbeat(jobs)).length, 2);
  assert.deepEqual((await server.get(`p/issues/${issue}/reproducers`)).reproducers, []);
  assert.equal((await server.request('GET', `${path}/file`)).status, 404);
});

test('a file is attached once, comes back as it was, and is refused with the cause if it is bad', async (t) => {
  const server = await startServer(t);
  const { issue, path, reproducer } = await attach(server, { name: 'größe 1.cu' });
  const send = (name, body) => server.request('POST', `p/issues/${issue}/reproducers`, { query: { name }, body });
  const again = await send('größe 1.cu', SOURCE);
  assert.deepEqual([again.status, again.json.id], [200, reproducer.id]);
  const file = await server.request('GET', `${path}/file`);
  assert.equal(file.text, SOURCE);
  assert.equal(file.headers.get('Content-Disposition'), "attachment; filename*=UTF-8''gr%C3%B6%C3%9Fe%201.cu");

  assert.match((await send(undefined, SOURCE)).json.error.message, /\?name=/);
  for (const name of ['notes.txt', 'min.tar.gz', '../min.cu']) assert.equal((await send(name, SOURCE)).status, 400);
  assert.equal((await send('big.cu', Buffer.alloc((16 << 20) + 1, ' '))).status, 413);
  for (let count = 2; count <= 20; count++) assert.equal((await send(`${count}.cu`, SOURCE)).status, 201);
  assert.match((await send('21.cu', SOURCE)).json.error.message, /20 reproducers/);

  await server.upload('other', BUG);
  for (const part of ['', '/file', '/cells/1', '/steps/1/log']) {
    assert.equal((await server.request('GET', `other/reproducers/${reproducer.id}${part}`)).status, 404);
  }
});

test('a new toolkit runs the reproducers of unresolved issues only', async (t) => {
  const server = await startServer(t);
  const labels = (test, commit_time) => ({ test, tool: 'memcheck', commit: `c${commit_time}`, commit_time });
  await attach(server, { name: 'open.cu', labels: labels('a', 1) });
  const fixed = await attach(server, { name: 'fixed.cu', log: capture('null'), labels: labels('b', 1) });
  const resolved = await attach(server, { name: 'resolved.cu', log: capture('shared'), labels: labels('c', 1) });
  await new ScriptedWorker(server).drain((job) => ran(job, CLEAN));
  await server.upload('p', CLEAN, labels('b', 2));
  await server.call('PATCH', `p/issues/${resolved.issue}`, { json: { state: 'resolved' } });
  await eventually(async () => (await server.get('p/issues', { status: 'fixed' })).issues.length);

  const upgraded = new ScriptedWorker(server, { toolkits: ['13.0', '13.2'] });
  const taken = async () => (await upgraded.claim()).map((job) => `${job.file_name} ${job.toolkit}`).sort();
  assert.deepEqual(await taken(), ['open.cu 13.2']);
  await server.post(`${fixed.path}/rerun`);
  assert.deepEqual(await taken(), ['fixed.cu 13.0', 'fixed.cu 13.2']);
});

test('a patch release runs its cells again, and a new driver those that were unsupported', async (t) => {
  const server = await startServer(t);
  const { grid } = await attach(server);
  const toolkits = ['12.4', '12.8', '13.0'];
  const unsupported = { status: 'unsupported', reason: 'The driver is too old.', runs: [] };
  await new ScriptedWorker(server, { toolkits }).drain((job) => ran(job, BUG, job.toolkit === '13.0' && unsupported));

  const patched = new ScriptedWorker(server, { toolkits });
  patched.offer.toolkits[0].compiler = '12.4.131';
  const jobs = await patched.drain((job) => ran(job, BUG, { compiler: '12.4.131' }));
  assert.deepEqual([jobs.length, (await grid()).cells[0].compiler], [1, '12.4.131']);
  assert.deepEqual(await new ScriptedWorker(server, { toolkits }).claim(), []);

  const upgraded = new ScriptedWorker(server, { toolkits: ['12.8', '13.0'], driver: '590.2' });
  await upgraded.drain((job) => ran(job, BUG));
  assert.deepEqual(verdicts(await grid()), ['12.4 reproduced 1/1', '12.8 reproduced 1/1', '13.0 reproduced 1/1']);
});

test('a reproducer follows a merge, and comes back when it is undone', async (t) => {
  const server = await startServer(t);
  const kept = await attach(server, { name: 'kept.cu' });
  const moved = await attach(server, { name: 'moved.cu', log: capture('null') });
  await new ScriptedWorker(server).drain((job) => ran(job, job.file_name === 'moved.cu' ? capture('null') : CLEAN));
  const names = async (issue) => (await server.get(`p/issues/${issue}/reproducers`)).reproducers.map((r) => r.name);
  const badge = async (issue) => (await server.get('p/issues')).issues.find((row) => row.id === issue).replay.state;

  const merge = await server.post(`p/issues/${kept.issue}/merge`, { issues: [moved.issue] });
  assert.deepEqual(await names(kept.issue), ['kept.cu', 'moved.cu']);
  assert.equal((await server.get(moved.path)).issue, kept.issue);
  assert.equal(await badge(kept.issue), 'reproduced');
  await server.call('DELETE', `p/decisions/${merge.id}`);
  assert.deepEqual([await names(kept.issue), await names(moved.issue)], [['kept.cu'], ['moved.cu']]);
  assert.deepEqual([await badge(kept.issue), await badge(moved.issue)], ['unconfirmed', 'reproduced']);
});

test('warpwatch judge gives the same verdicts without a server', () => {
  const job = { tool: 'memcheck', runs: 2 };
  const judge = (input) => spawnSync(join(build, 'warpwatch'), ['judge'], { input, encoding: 'utf8' });
  const verdict = (log, expect) =>
    JSON.parse(judge(JSON.stringify({ result: { protocol: 1, ...ran(job, log) }, expect })).stdout);
  assert.deepEqual(verdict(BUG, {}), {
    verdict: 'reproduced',
    reason: 'The fault came back in 2 of 2 runs.',
    hits: 2,
    runs: 2,
  });
  assert.equal(verdict(BUG, { kernel: 'other' }).verdict, 'different-finding');
  assert.equal(verdict(CLEAN, {}).verdict, 'not-reproduced');
  const refused = judge('{');
  assert.notEqual(refused.status, 0);
  assert.match(refused.stderr, /not JSON/);
});
