import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { largeLog } from '../support/logs.mjs';
import { openSocket, uploadHead } from '../support/programs.mjs';
import { capture, eventually, root, startServer } from '../support/server.mjs';

const pending = (server) => readdirSync(join(server.data, 'pending'));
const metric = async (server, name) =>
  Number((await server.request('GET', '/metrics')).text.match(new RegExp(`^warpwatch_${name} (\\d+)`, 'm'))[1]);
const inFlight = (server) => metric(server, 'uploads_in_flight');
const peakMib = async (server) => (await metric(server, 'peak_resident_bytes')) / 2 ** 20;

test('a client that vanishes leaves nothing behind', async (t) => {
  const server = await startServer(t);
  const socket = await openSocket(server, uploadHead(server, 'Content-Length: 9999999') + largeLog());
  await eventually(() => pending(server).length === 1);
  socket.destroy();
  await eventually(async () => pending(server).length === 0 && (await inFlight(server)) === 0);
  assert.equal((await server.request('GET', 'p/reports')).status, 404);
});

test('an upload whose project is deleted meanwhile is told so', async (t) => {
  const server = await startServer(t);
  await server.upload('p', '');
  const socket = await openSocket(server, uploadHead(server, 'Content-Length: 1', 'Connection: close'));
  await eventually(async () => (await inFlight(server)) === 1);
  await server.call('DELETE', 'p');
  socket.write('x');
  assert.match(await socket.received, /^HTTP\/1.1 404[\s\S]*just been deleted/);
});

test('uploads that need much memory take turns', async (t) => {
  const server = await startServer(t, { binary: join(root, 'build/warpwatch') });
  const body = execSync('yes step | head -c 12000000 | zstd --zstd=wlog=23');
  await Promise.all(Array.from({ length: 32 }, (_, run) => server.upload('p', body, { run })));
  assert.ok((await peakMib(server)) < 64);
});

test('a project of any size is deleted in little memory', async (t) => {
  const server = await startServer(t, { binary: join(root, 'build/warpwatch') });
  const log = randomBytes(120_000).fill('x', 0, 4);
  for (let run = 0; run < 600; run++) await server.upload('p', log, { run });
  await server.call('DELETE', 'p');
  assert.ok((await peakMib(server)) < 64);
});

test('a client that trickles is dropped', async (t) => {
  const server = await startServer(t, { args: ['--idle-seconds', '2'] });
  const head = uploadHead(server, 'Content-Length: 9999999');
  const starts = ['POST / HTTP/1.1\r\nX-Slow: ', head, head + 'a fast start\n'.repeat(100_000)];
  await Promise.all(
    starts.map(async (start) => {
      const socket = await openSocket(server, start);
      const drip = setInterval(() => socket.write('x'), 100);
      t.after(() => socket.destroy());
      await eventually(() => socket.destroyed).finally(() => clearInterval(drip));
    }),
  );
  await eventually(async () => (await inFlight(server)) === 0);
});

test('a log over the limit is refused', async (t) => {
  const server = await startServer(t, { args: ['--max-log-mib', '8'] });

  await t.test('before it is sent, if its size is announced', async () => {
    const socket = await openSocket(server, uploadHead(server, 'Content-Length: 8388609', 'Expect: 100-continue'));
    assert.match(await socket.received, /^HTTP\/1.1 413[\s\S]*limit of 8 MiB/);
  });

  for (const compressor of ['gzip -1', 'zstd']) {
    await t.test(`as a bomb of ${compressor}`, async () => {
      // Its start is large enough to have been given a file by then.
      const bomb = `{ cat; head -c 100000000 /dev/zero; } | ${compressor}`;
      const body = execSync(bomb, { input: largeLog(), maxBuffer: 8 << 20 });
      const reply = await server.request('POST', 'p/reports', { body });
      assert.equal(reply.status, 413);
      assert.match(reply.json.error.message, /limit of 8 MiB/);
      await eventually(() => pending(server).length === 0);
    });
  }

  await t.test('and so is a large JSON body', async () => {
    const reply = await server.request('POST', '/api/v1/projects', { json: { name: 'x'.repeat(65536) } });
    assert.equal(reply.status, 413);
  });

  await t.test('but one at the limit is taken', async () => {
    assert.equal((await server.upload('p', Buffer.alloc(8 << 20, 'line\n'))).log_size, 8 << 20);
  });
});

test('too many uploads get 503 with Retry-After, while reads go on', async (t) => {
  const server = await startServer(t, { args: ['--max-uploads', '2'] });
  const held = await Promise.all([0, 1].map(() => openSocket(server, uploadHead(server, 'Content-Length: 9'))));
  await eventually(async () => (await inFlight(server)) === 2);
  const reply = await server.request('POST', 'p/reports', { body: capture('clean') });
  assert.deepEqual([reply.status, reply.headers.get('Retry-After')], [503, '2']);
  for (const socket of held) socket.destroy();
  await eventually(async () => (await server.request('POST', 'p/reports', { body: '' })).status === 201);
});

test('too many connections get 503 with Retry-After', async (t) => {
  const server = await startServer(t, { args: ['--max-connections', '2'] });
  const ask = async () => (await openSocket(server, 'GET /healthz HTTP/1.0\r\n\r\n')).received;
  const held = [await openSocket(server), await openSocket(server)];
  assert.match(await ask(), /^HTTP\/1.1 503[\s\S]*Retry-After: 2/);
  for (const socket of held) socket.destroy();
  await eventually(async () => /^HTTP\/1.1 200/.test(await ask()));
});
