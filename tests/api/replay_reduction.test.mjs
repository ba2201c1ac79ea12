// The server's side of a reduction, with a worker that answers from captured logs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ran, ScriptedWorker } from '../support/scripted_worker.mjs';
import { capture, eventually, startServer } from '../support/server.mjs';

const BUG = capture('off-by-one');
const CLEAN = capture('clean');
const SMALL = '__global__ void fill(float *, int) {}\nint main() {}';
const types = ['replay', 'reduce'];

async function setUp(t, { toolkits = ['13.0'] } = {}) {
  const server = await startServer(t);
  const { issue } = (await server.upload('p', BUG)).findings[0];
  const { id } = await server.call('POST', `p/issues/${issue}/reproducers`, {
    query: { name: 'big.cu' },
    body: `${SMALL} // big`,
  });
  const path = `p/reproducers/${id}`;
  const reduction = async () => (await server.get(path)).reduction;
  return { server, issue, path, reduction, worker: new ScriptedWorker(server, { toolkits, types }) };
}

/** Answers replays until the reduction is handed out, and gives that job. */
async function takeReduction(worker, answer = (job) => ran(job, BUG)) {
  for (;;) {
    const jobs = await worker.claim();
    assert.notEqual(jobs.length, 0);
    for (const job of jobs) {
      if (job.type === 'reduce') return job;
      await worker.finish(job, answer(job));
    }
  }
}

test('a reduction waits for the grid, keeps its difference, and its result is a reproducer', async (t) => {
  const { server, issue, path, reduction, worker } = await setUp(t, { toolkits: ['12.4', '12.8', '13.0'] });
  assert.equal((await server.post(`${path}/reduce?seconds=90`)).reduction.state, 'pending');
  assert.equal((await server.request('POST', `${path}/reduce`)).status, 409);
  const answer = (job) => ran(job, job.toolkit === '12.4' ? CLEAN : BUG);
  const job = await takeReduction(worker, answer);
  assert.deepEqual([job.toolkit, job.good_toolkit, job.seconds], ['12.8', '12.4', 90]);
  assert.deepEqual(
    (await server.get('p/replay')).jobs.map(({ type, state }) => [type, state]),
    [['reduce', 'running']],
  );

  const refusal = async (program) =>
    (await worker.sendProgress(job, 'running', { code: SMALL, ...program })).json.error.message;
  assert.match(await refusal({ log: capture('null'), goodLog: CLEAN }), /does not show the issue's fault/);
  assert.match(await refusal({ log: BUG, goodLog: BUG }), /not clean on 12.4/);
  assert.match(await refusal({ log: BUG }), /not clean on 12.4/);
  assert.equal((await worker.sendResult(job, ran(job, BUG))).status, 400);
  assert.equal((await reduction()).code, null);

  await worker.progress(job, 'running', { code: SMALL, log: BUG, goodLog: CLEAN });
  assert.deepEqual([(await reduction()).code, (await reduction()).lines], [SMALL, 2]);
  await worker.progress(job, 'minimal');
  assert.equal((await worker.sendProgress(job, 'minimal')).status, 410);
  await worker.drain(answer);
  const { state, result } = await reduction();
  const small = await server.get(`p/reproducers/${result}`);
  assert.deepEqual(
    [state, small.name, small.reduced.code, small.grid.first_bad],
    ['minimal', 'reduced.cu', SMALL, '12.8'],
  );
  assert.equal((await server.request('GET', `p/reproducers/${result}/file`)).text, SMALL);
  assert.ok((await server.request('GET', `p/issues/${issue}?format=vendor`)).text.includes(SMALL));
});

test('a worker that takes no reductions gets none, and replays go first', async (t) => {
  const { server, issue, path, reduction, worker } = await setUp(t);
  const older = new ScriptedWorker(server);
  await server.post(`${path}/reduce`);
  assert.deepEqual(
    (await older.drain((job) => ran(job, BUG))).map((job) => job.type),
    ['replay'],
  );
  assert.match((await reduction()).reason, /No worker that reduces and offers 13.0/);

  const other = await server.call('POST', `p/issues/${issue}/reproducers`, { query: { name: 'b.cu' }, body: SMALL });
  const [replay] = await worker.claim(1);
  assert.equal(replay.type, 'replay');
  await worker.finish(replay, ran(replay, BUG));
  await server.post(`p/reproducers/${other.id}/reduce`);
  assert.deepEqual(
    (await worker.claim()).map((job) => job.type),
    ['reduce'],
  );
  assert.deepEqual(await worker.claim(), []);
});

test('the best program so far is kept after a cancel, a stopped worker and a lost one', async (t) => {
  const { server, path, reduction, worker } = await setUp(t);
  const awaitLoss = async () => {
    await server.stop();
    server.args = ['--lease-seconds', '1'];
    await server.start();
    await eventually(async () => (await reduction()).finished_at);
  };
  const endings = [
    ['cancelled', () => server.post(`${path}/reduce/cancel`)],
    ['interrupted', (job) => worker.send(`leases/${job.lease}/release`)],
    ['interrupted', awaitLoss],
  ];
  for (const [index, [state, end]] of endings.entries()) {
    await server.post(`${path}/reduce`);
    const job = await takeReduction(worker);
    const code = `${SMALL} // ${index}`;
    await worker.progress(job, 'running', { code, log: BUG });
    await end(job);
    const ended = await reduction();
    assert.deepEqual([ended.state, (await server.get(`p/reproducers/${ended.result}`)).reduced.code], [state, code]);
    assert.deepEqual(await worker.heartbeat([job]), [job.lease]);
  }
  assert.equal((await server.request('POST', `${path}/reduce/cancel`)).status, 409);
});

test('a reduction that has nothing yet starts afresh on another worker', async (t) => {
  const { server, path, reduction, worker } = await setUp(t);
  await server.post(`${path}/reduce`);
  await worker.send(`leases/${(await takeReduction(worker)).lease}/release`);
  assert.equal((await reduction()).state, 'queued');
});

test('what cannot be reduced says why', async (t) => {
  const { server, issue, path, reduction, worker } = await setUp(t);
  assert.equal((await server.request('POST', `${path}/reduce?seconds=21601`)).status, 400);
  await server.post(`${path}/reduce`);
  await worker.drain((job) => ran(job, CLEAN));
  assert.match((await reduction()).reason, /No cell of its grid reproduces/);
  const attach = (name) => server.call('POST', `p/issues/${issue}/reproducers`, { query: { name }, body: 'x' });
  await assert.rejects(server.post(`p/reproducers/${(await attach('a.py')).id}/reduce`), /400.*is Python/);
  await assert.rejects(attach('a.cpp'), /400.*memcheck checks GPU code/);
});
