// The worker's routes: who gets which job, and what a lease is worth.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { startReceiver } from '../support/receiver.mjs';
import { ran, ScriptedWorker } from '../support/scripted_worker.mjs';
import { capture, eventually, startServer } from '../support/server.mjs';

const BUG = capture('off-by-one');

/** Gives a function that reads the grid. */
async function attach(server, project) {
  const { issue } = (await server.upload(project, BUG)).findings[0];
  const options = { query: { name: `${project}.cu` }, body: 'int main() {}\n' };
  const { id } = await server.call('POST', `${project}/issues/${issue}/reproducers`, options);
  return async () => (await server.get(`${project}/reproducers/${id}`)).grid;
}

test("a silent worker's job goes to another, and its late result is refused", async (t) => {
  const server = await startServer(t, { args: ['--lease-seconds', '1'] });
  const grid = await attach(server, 'p');
  const [silent, other] = [new ScriptedWorker(server), new ScriptedWorker(server)];
  const [lost] = await silent.claim();
  await eventually(async () => (await grid()).cells[0].state === 'queued');
  await server.stop();
  server.args = [];
  await server.start();

  const [job] = await other.claim();
  assert.equal((await silent.sendResult(lost, ran(lost, capture('clean')))).status, 410);
  assert.equal((await other.sendResult(job, ran(job, BUG))).status, 204);
  assert.equal((await other.sendResult(job, ran(job, BUG))).status, 410);
  const [cell] = (await grid()).cells;
  assert.deepEqual([cell.verdict, cell.runs, cell.worker], ['reproduced', 1, other.offer.host]);
});

test('jobs and leases outlive a killed server', async (t) => {
  const server = await startServer(t);
  const grid = await attach(server, 'p');
  const worker = new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] });
  const [held] = await worker.claim(1);
  await server.kill();
  await server.start();
  assert.deepEqual(await worker.heartbeat([held]), []);
  assert.equal((await worker.sendResult(held, ran(held, BUG))).status, 204);
  assert.equal((await worker.drain((job) => ran(job, BUG))).length, 1);
  assert.equal((await grid()).pending, 0);
});

test('workers that ask at once never share a job', async (t) => {
  const server = await startServer(t);
  await attach(server, 'p');
  const toolkits = ['12.2', '12.4', '12.8', '13.0', '13.2'];
  const claims = Array.from({ length: 8 }, () => new ScriptedWorker(server, { toolkits }).claim(2));
  const jobs = (await Promise.all(claims)).flat();
  assert.deepEqual(jobs.map((job) => job.toolkit).sort(), toolkits);
});

test("a project's worker neither sees nor affects another project", async (t) => {
  const server = await startServer(t);
  const [mine, theirs] = [await attach(server, 'mine'), await attach(server, 'theirs')];
  const { secret: token } = await server.post('mine/tokens', { name: 'gpu', scopes: ['worker'] });
  const shared = new ScriptedWorker(server);
  const foreign = (await shared.claim()).find((job) => job.file_name === 'theirs.cu');
  await shared.expect(`leases/${foreign.lease}/release`);

  const own = new ScriptedWorker(server, { token, toolkits: ['13.0', '13.2'], pool: 'own' });
  assert.deepEqual(
    (await own.claim()).map((job) => `${job.file_name} ${job.toolkit}`),
    ['mine.cu 13.2'],
  );
  assert.deepEqual([(await mine()).environments, (await theirs()).environments], [['13.0', '13.2'], ['13.0']]);
  assert.equal((await server.get('theirs/replay')).workers.length, 1);
  assert.equal((await server.get('mine/replay')).workers.length, 2);
  assert.deepEqual(await server.call('GET', '/api/v1/worker/waiting?pool=own', { token }), { waiting: 0 });

  const [job] = await shared.claim();
  own.id = shared.id;
  assert.deepEqual(await own.heartbeat([job]), [job.lease]);
  assert.equal((await own.sendResult(job, ran(job, BUG))).status, 410);
  assert.equal((await own.send(`leases/${job.lease}/release`)).status, 410);
  assert.equal((await server.request('GET', `/api/v1/worker/leases/${job.lease}/reproducer`, { token })).status, 410);
  assert.equal((await theirs()).cells[0].state, 'running');
});

test('a pool learns how much it could take, also before its first offer', async (t) => {
  const server = await startServer(t);
  const waiting = async (pool) => (await server.get('/api/v1/worker/waiting', { pool })).waiting;
  assert.equal(await waiting('slurm'), 0);
  await attach(server, 'p');
  const worker = new ScriptedWorker(server, { toolkits: ['12.4', '12.8', '13.0'], pool: 'slurm' });
  await worker.claim(0);
  assert.deepEqual([await waiting('slurm'), (await server.get('p/replay')).workers], [1, []]);
  await worker.claim(1);
  await new ScriptedWorker(server, { archs: ['sm_80', 'sm_86'] }).claim(1);
  assert.equal(await waiting('slurm'), 2);
});

test('a result that is malformed, too large or for another tool is refused, and the lease stands', async (t) => {
  const server = await startServer(t);
  const grid = await attach(server, 'p');
  const worker = new ScriptedWorker(server, { recorded: true });
  const [job] = await worker.claim();
  for (const change of [
    { protocol: 2 },
    { runs: [] },
    { status: 'fine' },
    { tool: 'racecheck' },
    { gpu: 'x'.repeat(201) },
    { run_command: 'x'.repeat((512 << 10) + 1) },
  ]) {
    assert.equal((await worker.sendResult(job, ran(job, BUG, change))).status, 400);
  }
  assert.equal((await worker.sendResult(job, ran(job, 'x'.repeat(16 << 20)))).status, 413);
  assert.equal((await worker.sendResult(job, ran(job, BUG))).status, 204);
  assert.deepEqual([(await grid()).recorded, (await grid()).cells[0].recorded], [true, true]);
});

test('a project can be deleted while a worker holds its job', async (t) => {
  const server = await startServer(t);
  await attach(server, 'p');
  const worker = new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] });
  const [done, held] = await worker.claim();
  await worker.finish(done, ran(done, BUG));
  await server.call('DELETE', 'p');
  assert.equal((await worker.sendResult(held, ran(held, BUG))).status, 410);
  const rows = ['reproducer_file', 'reproducer', 'replay_cell', 'replay_step'].map((table) => `SELECT 1 FROM ${table}`);
  assert.equal(
    execFileSync('sqlite3', ['-readonly', join(server.data, 'warpwatch.db'), rows.join(' UNION ')]).length,
    0,
  );
});

test('a verdict reaches the webhooks', async (t) => {
  const receiver = await startReceiver(t);
  const server = await startServer(t, { args: ['--notify-quiet-seconds', '0'] });
  await attach(server, 'p');
  await server.post('p/webhooks', { url: receiver.url });
  await eventually(async () => !(await server.get('p/webhooks')).importing);
  await new ScriptedWorker(server).drain((job) => ran(job, BUG));
  const [{ event, details }] = (await eventually(() => receiver.messages[0])).json.news;
  assert.deepEqual(
    [event, details.environment, details.from, details.to],
    ['replay-verdict', '13.0', null, 'reproduced'],
  );
});
