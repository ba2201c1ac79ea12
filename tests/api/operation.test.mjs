import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { largeLog } from '../support/logs.mjs';
import { curl, openSocket, run, uploadHead, warpwatch } from '../support/programs.mjs';
import { capture, eventually, startServer } from '../support/server.mjs';

const assertFails = ({ status, stdout, stderr }, message) => {
  assert.notEqual(status, 0);
  assert.match(stdout + stderr, message);
};

test('the command line explains itself', async () => {
  assert.match((await warpwatch('--version')).stdout, /^warpwatch \d+\.\d+\.\d+\n$/);
  assert.match((await warpwatch('--help')).stdout, /serve[\s\S]*backup/);
  assert.match((await warpwatch('serve', '--help')).stdout, /--listen.*127\.0\.0\.1:8470/);
  assertFails(await warpwatch('surf'), /no command 'surf'/);
  assertFails(await warpwatch('serve', '--max-uploads', '0'), /max-uploads must be a whole number of at least 1/);
  assertFails(await warpwatch('serve', '--proxy-user-header', 'X-User'), /needs trusted-proxy/);
});

test('a running server', async (t) => {
  const server = await startServer(t, { firstStart: true, args: ['--log-requests'] });
  await server.upload('p', largeLog(), { test: 'private-label' });

  await t.test('keeps its folder private', () => {
    const logs = readdirSync(join(server.data, 'logs')).map((name) => join('logs', name));
    for (const name of ['.', ...readdirSync(server.data), ...logs]) {
      assert.equal(statSync(join(server.data, name)).mode & 0o077, 0, name);
    }
  });

  await t.test('keeps a second server off its folder and its port', async () => {
    assertFails(await warpwatch('serve', '--data', server.data, '--listen', '127.0.0.1:0'), /another warpwatch/);
    const other = ['--data', join(server.scratch, 'other'), '--listen', `127.0.0.1:${server.port}`];
    assertFails(await warpwatch('serve', ...other), /Address already in use/);
  });

  await t.test('logs requests, but no token and no query', async () => {
    await server.request('GET', 'p/issues%0Aforged', { query: { token: server.token } });
    await eventually(() => server.output.includes('GET /api/v1/projects/p/issues\\x0aforged 404'));
    assert.match(server.output, /127\.0\.0\.1 POST \/api\/v1\/projects\/p\/reports 201/);
    assert.ok(!server.output.includes(server.token) && !server.output.includes('private-label'));
  });

  await t.test('counts for Prometheus', async () => {
    const { text } = await server.request('GET', '/metrics');
    assert.match(text, /^warpwatch_reports_total 1$/m);
    assert.match(text, /^warpwatch_requests_total\{status="201"\} 1$/m);
    assert.match(text, /^warpwatch_request_seconds_bucket\{le="\+Inf"\} [1-9]/m);
  });

  await t.test('serves the dashboard under a strict policy, and only once', async () => {
    const page = await server.request('GET', '/', { token: null });
    assert.match(page.headers.get('Content-Security-Policy'), /default-src 'self'/);
    const headers = { 'If-None-Match': page.headers.get('ETag') };
    assert.equal((await server.request('GET', '/', { headers })).status, 304);
  });

  await t.test('finishes an upload that is under way when it is told to stop', async () => {
    const log = capture('clean');
    const socket = await openSocket(server, uploadHead(server, `Content-Length: ${log.length}`));
    await eventually(async () => /uploads_in_flight 1/.test((await server.request('GET', '/metrics')).text));
    const stopped = server.stop();
    await eventually(() => server.output.includes('stopping'));
    socket.write(log);
    assert.match(await socket.received, /^HTTP\/1.1 201/);
    await stopped;
  });
});

test('settings come from a file, and flags win', async (t) => {
  const server = await startServer(t);
  const config = join(server.scratch, 'warpwatch.conf');
  await server.stop();
  writeFileSync(config, '[server]\nlisten = 127.0.0.1:1\npublic-url = https://ci.example/tools/warpwatch/\n');
  server.args = ['--config', config];
  await server.start();
  assert.ok(server.signInLink.startsWith('https://ci.example/tools/warpwatch/#/sign-in'));

  await t.test('a sub-path works whether or not the proxy strips it', async () => {
    const report = await server.upload('p', capture('clean'));
    assert.equal(report.url, `https://ci.example/tools/warpwatch/#/p/p/reports/${report.id}`);
    const prefixed = await openSocket(server, 'GET /tools/warpwatch/healthz HTTP/1.0\r\n\r\n');
    assert.match(await prefixed.received, /^HTTP\/1.1 200/);
    const bare = await openSocket(server, 'GET /tools/warpwatch HTTP/1.0\r\n\r\n');
    assert.match(await bare.received, /^HTTP\/1.1 308[\s\S]*Location: \/tools\/warpwatch\/\r/);
  });

  await t.test('a misspelt key is refused', async () => {
    writeFileSync(config, '[server]\nlisen = 127.0.0.1:1\n');
    assertFails(await warpwatch('serve', '--config', config), /warpwatch\.conf: there is no setting 'lisen'/);
  });
});

test('a trusted proxy is known in any spelling, and only its own entry names the client', async (t) => {
  const server = await startServer(t, { args: ['--log-requests', '--trusted-proxy', '::FFFF:127.0.0.1'] });
  const lines = 'X-Forwarded-For: 192.0.2.1\r\nx-forwarded-for: 192.0.2.2, ::ffff:192.0.2.3\r\n';
  await openSocket(server, `GET /healthz HTTP/1.0\r\n${lines}\r\n`);
  const [, client] = await eventually(() => server.output.match(/(\S+) GET \/healthz 200/));
  assert.equal(client, '192.0.2.3');
});

test('TLS', async (t) => {
  const server = await startServer(t);
  await server.stop();
  const [key, certificate] = ['key.pem', 'cert.pem'].map((name) => join(server.scratch, name));
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await run('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-keyout',
    key,
    '-out',
    certificate,
    ...subject,
  ]);
  const swapped = ['--data', server.data, '--listen', '127.0.0.1:0', '--tls-cert', key, '--tls-key', certificate];
  assertFails(await warpwatch('serve', ...swapped), /matching pair/);
  server.args = ['--tls-cert', certificate, '--tls-key', key];
  await server.start();
  const { json } = await curl(server, 'p/reports', ['--cacert', certificate, '-T', '-'], { input: largeLog() });
  assert.equal(json.url, `https://127.0.0.1:${server.port}/#/p/p/reports/${json.id}`);
});

test('backup, restore and check', async (t) => {
  const server = await startServer(t);
  const backup = join(server.scratch, 'backup');
  const logs = [largeLog(), capture('race'), ''];
  const reports = [];
  for (const log of logs) reports.push(await server.upload('p', log, { test: 't' }));

  await t.test('a backup made during uploads restores whole', async () => {
    let done = false;
    const uploads = (async () => {
      for (let run = 0; !done && run < 2000; run++) await server.upload('busy', logs[run % 2], { run });
    })();
    const made = await warpwatch('backup', '--data', server.data, backup);
    const checked = await warpwatch('check', '--data', server.data);
    done = true;
    await uploads;
    assert.match(made.stderr, /Copying log files: \d+ of \d+/);
    assert.deepEqual([made.status, checked.status], [0, 0], made.stderr + checked.stdout);

    assertFails(await warpwatch('restore', '--data', server.data, backup), /not empty/);
    const token = server.token;
    await server.stop();
    rmSync(server.data, { recursive: true });
    mkdirSync(server.data);
    assert.equal((await warpwatch('restore', '--data', server.data, backup)).status, 0);
    await server.start();
    assert.equal(server.token, token);
    for (const [n, { wanted_source, ...report }] of reports.entries()) {
      assert.deepEqual(await server.get(`p/reports/${report.id}`), report);
      assert.equal((await server.request('GET', `p/reports/${report.id}/log`)).text, logs[n]);
    }
  });

  await t.test('check names a cut-off log and a stray file, and such a backup is not restored', async () => {
    for (const name of readdirSync(join(backup, 'logs'))) truncateSync(join(backup, 'logs', name), 200_000);
    writeFileSync(join(backup, 'logs', 'stray.zst'), '');
    const checked = await warpwatch('check', '--data', backup);
    assertFails(
      checked,
      new RegExp(`log of report ${reports[0].id} is damaged[\\s\\S]*stray.zst belongs to no report`),
    );
    assertFails(await warpwatch('restore', '--data', join(server.scratch, 'new'), backup), /is damaged/);
  });

  await t.test('a log whose bytes have changed on disk is not served as whole', async () => {
    for (const name of readdirSync(join(server.data, 'logs'))) {
      const path = join(server.data, 'logs', name);
      const bytes = readFileSync(path);
      bytes[bytes.length - 20_000] ^= 1;
      writeFileSync(path, bytes);
    }
    await assert.rejects(server.request('GET', `p/reports/${reports[0].id}/log`));
  });

  await t.test('check notices a damaged database', async () => {
    await run('sqlite3', [join(backup, 'warpwatch.db'), 'DELETE FROM stacks']);
    assertFails(await warpwatch('check', '--data', backup), /table finding: a row refers to a missing stacks/);
  });
});

test('check takes a log that is deleted meanwhile for no damage, but a missing one', async (t) => {
  const server = await startServer(t);
  await server.upload('p', largeLog(), { test: 'first' });
  const file = join(server.data, 'logs', readdirSync(join(server.data, 'logs'))[0]);
  const second = await server.upload('p', largeLog(), { test: 'second' });
  // A pipe in the place of the first log holds the check up between the two.
  const bytes = readFileSync(file);
  rmSync(file);
  await run('mkfifo', [file]);
  const checked = warpwatch('check', '--data', server.data);
  const pipe = await open(file, 'w');
  await server.call('DELETE', `p/reports/${second.id}`);
  await pipe.writeFile(bytes);
  await pipe.close();
  assert.equal((await checked).stdout, `${server.data} is sound\n`);

  rmSync(file);
  assertFails(await warpwatch('check', '--data', server.data), /cannot open the log of report 1/);
  assertFails(await warpwatch('backup', '--data', server.data, join(server.scratch, 'backup')), /is missing/);
});

test("a newer version's folder is neither served nor changed", async (t) => {
  const server = await startServer(t);
  await server.stop();
  const database = join(server.data, 'warpwatch.db');
  await run('sqlite3', [database, 'PRAGMA user_version = 999']);
  const snapshot = () => [readdirSync(server.data), readFileSync(database)];
  const before = snapshot();
  assertFails(await warpwatch('serve', '--data', server.data, '--listen', '127.0.0.1:0'), /newer Warpwatch/);
  assert.deepEqual(snapshot(), before);
});
