import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { PASSWORD } from '../support/people.mjs';
import { run, warpwatch } from '../support/programs.mjs';
import { capture, root, startServer } from '../support/server.mjs';

/** `value` with only the fields that `model` has. */
function shapedLike(model, value) {
  if (typeof model !== 'object' || !model || !value) return value;
  if (Array.isArray(value)) return value.map((item, index) => shapedLike(model[index], item));
  return Object.fromEntries(Object.keys(model).map((key) => [key, shapedLike(model[key], value[key])]));
}

const schemaOf = async (server) => {
  const sql = 'SELECT sql FROM sqlite_schema ORDER BY name';
  return (await run('sqlite3', ['-readonly', join(server.data, 'warpwatch.db'), sql])).stdout;
};

const hash = (bytes) => createHash('sha256').update(bytes).digest('hex');

const fixtures = join(root, 'tests/fixtures');
for (const archive of readdirSync(fixtures).filter((name) => name.endsWith('.tar.zst'))) {
  test(`a backup of ${archive} is checked, restored and regrouped dry, and stays as it is`, async (t) => {
    const scratch = mkdtempSync(join(tmpdir(), 'warpwatch-'));
    t.after(() => rmSync(scratch, { recursive: true }));
    await run('tar', ['-xf', join(fixtures, archive), '-C', scratch]);
    const backup = join(scratch, 'backup');
    const succeed = async (...args) => {
      const { status, stdout, stderr } = await warpwatch(...args);
      assert.equal(status, 0, stdout + stderr);
      return stdout;
    };
    await succeed('backup', '--data', join(scratch, 'data'), backup);
    const contents = () => [readdirSync(backup), hash(readFileSync(join(backup, 'warpwatch.db')))];
    const before = contents();
    await succeed('check', '--data', backup);
    await succeed('restore', '--data', join(scratch, 'restored'), backup);
    assert.match(await succeed('regroup', '--dry-run', '--data', backup), /Parsed [1-9]\d* logs again/);
    assert.deepEqual(contents(), before);
  });

  test(`the data folder in ${archive} opens whole`, async (t) => {
    const server = await startServer(t);
    const freshSchema = await schemaOf(server);
    await server.stop();
    rmSync(server.data, { recursive: true });
    await run('tar', ['-xf', join(fixtures, archive), '-C', server.scratch]);
    const { token, replies } = JSON.parse(readFileSync(join(server.scratch, 'expected.json'), 'utf8'));
    await server.start();
    await server.caughtUp('p');

    assert.equal(await schemaOf(server), freshSchema, 'a migration was edited; add a new one instead');
    assert.equal((await warpwatch('check', '--data', server.data)).status, 0);
    for (const [path, expected] of Object.entries(replies)) {
      assert.deepEqual(shapedLike(expected, await server.call('GET', `p/${path}`, { token })), expected, path);
    }
    if (archive === 'schema-7.tar.zst') assert.equal((await server.get('p')).stores_source, false);
    await server.call('POST', '/api/v1/sign-in', { token: null, json: { name: 'triager', password: PASSWORD } });

    const labels = { commit: 'c4', commit_time: 4000, test: 'fill', cuda: '13.0', gpu: 'H100' };
    const { findings } = await server.upload('p', capture('off-by-one', '13.0-edited'), labels);
    assert.equal(findings[0].issue, replies['reports/1'].findings[0].issue);
    assert.equal((await server.get(`p/issues/${findings[0].issue}`)).status, 'regressed');
  });
}

test("release 0.1.0's reproducers keep their unfinished cells, and still know their lambdas", async (t) => {
  const server = await startServer(t);
  await server.stop();
  rmSync(server.data, { recursive: true });
  await run('tar', ['-xf', join(fixtures, 'schema-7.tar.zst'), '-C', server.scratch]);
  const { token } = JSON.parse(readFileSync(join(server.scratch, 'expected.json'), 'utf8'));
  const sql = `UPDATE reproducer SET expected = json_set(expected, '$[0].functor', 'scale::lambda');
    UPDATE replay_cell SET state = 'queued', wanted_runs = 2`;
  await run('sqlite3', [join(server.data, 'warpwatch.db'), sql]);
  await server.start();
  await server.caughtUp('p');

  const { expected, grid } = await server.call('GET', 'p/reproducers/1', { token });
  assert.equal(expected[0].functor, 'scale');
  assert.deepEqual([grid.cells[0].verdict, grid.cells[0].hits], ['reproduced', 1]);
  const { jobs } = await server.call('GET', 'p/replay', { token });
  assert.deepEqual(
    jobs.map((job) => [job.type, job.cell]),
    [['replay', grid.cells[0].id]],
  );
});

test("release 0.1.0's merges can be undone after a deletion, and its reports without logs are found by tool", async (t) => {
  const server = await startServer(t);
  await server.stop();
  rmSync(server.data, { recursive: true });
  await run('tar', ['-xf', join(fixtures, 'schema-7.tar.zst'), '-C', server.scratch]);
  await run('sqlite3', [join(server.data, 'warpwatch.db'), 'DELETE FROM log WHERE report_id = 5']);
  await server.start();
  await server.caughtUp('p');

  const { reports } = await server.get('p/reports', { tool: 'racecheck' });
  assert.deepEqual(
    reports.map(({ id }) => id),
    [5],
  );

  await server.call('DELETE', 'p/reports/7');
  await server.call('DELETE', 'p/decisions/1');
  assert.equal((await server.request('GET', 'p/issues/5')).status, 404);
});
