import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { largeLog } from '../support/logs.mjs';
import { warpwatch } from '../support/programs.mjs';
import { capture, eventually, root, startServer } from '../support/server.mjs';

const binary = join(root, 'build/warpwatch');
const large = largeLog();

async function assertWhole(server, acknowledged) {
  for (const [id, log] of acknowledged) assert.equal((await server.request('GET', `p/reports/${id}/log`)).text, log);
  assert.deepEqual(readdirSync(join(server.data, 'pending')), []);
  const checked = await warpwatch('check', '--data', server.data);
  assert.equal(checked.status, 0, checked.stdout);
}

for (const [fault, status, message] of [
  ['full', 507, /No space left on device/],
  ['quota', 507, /quota exceeded/],
  ['sync', 500, /(Input\/output|I\/O) error/],
]) {
  test(`a disk fault (${fault}) is named, shows nothing half-stored, and passes by itself`, async (t) => {
    const flags = mkdtempSync(join(tmpdir(), 'warpwatch-'));
    t.after(() => rmSync(flags, { recursive: true }));
    const env = { LD_PRELOAD: join(root, 'build/failing-disk.so'), FAILING_DISK: flags };
    const server = await startServer(t, { binary, env });
    const first = await server.upload('p', large, { run: 'before' });
    const logs = [capture('misaligned'), large];

    writeFileSync(join(flags, fault), '');
    for (const body of logs) {
      const reply = await server.request('POST', 'p/reports', { body });
      assert.equal(reply.status, status);
      assert.match(reply.json.error.message, message);
    }
    assert.equal((await server.get('p/reports')).reports.length, 1);
    assert.equal((await server.get('p/issues')).issues.length, 1);

    rmSync(join(flags, fault));
    const acknowledged = new Map([[first.id, large]]);
    for (const log of logs) acknowledged.set((await server.upload('p', log)).id, log);
    await server.kill();
    await server.start();
    assert.equal((await server.get('p/reports')).reports.length, 3);
    await assertWhole(server, acknowledged);
  });
}

test('kill -9 under load loses nothing that was acknowledged', async (t) => {
  const server = await startServer(t, { binary });
  const acknowledged = new Map();
  const uploadUntilKilled = async (client) => {
    for (let n = 0; n < 5000; n++) {
      const body = `${client} ${n}\n${client.endsWith('0') ? large : capture('off-by-one')}`;
      const reply = await server.request('POST', 'p/reports', { body }).catch(() => null);
      if (!reply) return;
      assert.equal(reply.status, 201);
      assert.ok(!acknowledged.has(reply.json.id));
      acknowledged.set(reply.json.id, body);
    }
  };
  for (let life = 1; life <= 4; life++) {
    const clients = [0, 1, 2, 3, 4, 5].map((client) => uploadUntilKilled(`${life}-${client}`));
    const target = acknowledged.size + 30;
    await eventually(() => acknowledged.size >= target);
    await server.kill();
    await Promise.all(clients);
    await server.start();
  }
  await assertWhole(server, acknowledged);
});
