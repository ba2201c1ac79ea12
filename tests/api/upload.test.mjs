import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { largeLog } from '../support/logs.mjs';
import { curl, openSocket, uploadHead } from '../support/programs.mjs';
import { capture, startServer } from '../support/server.mjs';

const log = capture('off-by-one');
const zstd = (bytes, ...args) => execFileSync('zstd', ['-c', ...args], { input: bytes });

test('uploads', async (t) => {
  const server = await startServer(t);
  const post = (body, query, headers) => server.request('POST', 'p/reports', { body, query, headers });
  const rawLog = async (id) => (await server.request('GET', `p/reports/${id}/log`)).text;
  const file = (name, content) => {
    writeFileSync(join(server.scratch, name), content);
    return join(server.scratch, name);
  };
  const assertRefused = (reply, status, message) => {
    assert.equal(reply.status, status);
    assert.match(reply.json.error.message, message);
  };

  await t.test('a fault becomes an issue, with the API error folded under it', async () => {
    const labels = { commit: 'abc', commit_time: '2030-01-02T03:04:05+01:00', test: 't', exit_code: 1 };
    const { status, json: report } = await post(log, labels);
    assert.equal(status, 201);
    assert.equal(report.outcome, 'findings');
    assert.deepEqual(report.labels, { ...labels, branch: 'main', commit_time: 1893549845 });
    const [fault, apiError] = report.findings;
    assert.deepEqual([fault.kind, fault.kernel, fault.offset, fault.line], ['out-of-bounds', 'fill', '0xc0', 18]);
    assert.deepEqual([apiError.follow_on, apiError.issue], [true, null]);
    assert.equal((await server.get(`p/issues/${fault.issue}`)).status, 'open');
    assert.deepEqual({ ...(await server.get(`p/reports/${report.id}`)), wanted_source: ['planted.cu'] }, report);
  });

  const large = largeLog();
  const ways = {
    '--data-binary': () => ['--data-binary', `@${file('log', large)}`],
    '-T': () => ['-T', file('log', large)],
    'a pipe': () => ['-T', '-'],
    'a gzip file': () => ['-T', file('log.gz', gzipSync(large))],
    'joined gzip files': () => [
      '-T',
      file('log.gz', Buffer.concat([large.slice(0, 99), large.slice(99)].map((part) => gzipSync(part)))),
    ],
    'Content-Encoding: zstd': () => ['-H', 'Content-Encoding: zstd', '-T', file('log.zst', zstd(large, '-19'))],
    'a form': () => ['-F', `log=@${file('log', large)}`],
    'a form with a gzip file': () => ['-F', `log=@${file('log.gz', gzipSync(large))}`],
  };
  for (const [way, args] of Object.entries(ways)) {
    await t.test(`curl with ${way} stores the same log`, async () => {
      const reply = await curl(server, `p/reports?run=${encodeURIComponent(way)}`, args(), { input: large });
      assert.equal(reply.status, 201);
      assert.equal(reply.json.findings[0].samples[0].log_line, 20_002);
      assert.equal(await rawLog(reply.json.id), large);
    });
  }

  await t.test('an empty body is a report of a tool that never ran', async () => {
    for (const args of [
      ['-X', 'POST'],
      ['-F', `log=@${file('empty', '')}`],
    ]) {
      const { json: report } = await curl(server, `p/reports?run=${args[0]}`, args);
      assert.deepEqual([report.outcome, report.complete, await rawLog(report.id)], ['inconclusive', false, '']);
    }
  });

  await t.test('the same log with the same labels is a retry, however it is packed', async () => {
    const first = await post(log, { run: 'r' });
    await post(capture('clean'), { run: 'r' });
    const again = await post(gzipSync(log), { run: 'r' });
    assert.deepEqual([first.status, again.status], [201, 200]);
    assert.deepEqual(again.json, first.json);
    assert.equal((await post(log, { run: 'r', exit_code: 0 })).status, 201);
    assert.equal((await post(log, { run: 'r', file: 'rank1.log' })).status, 201);
  });

  await t.test('without a commit or a run, only a prompt repeat of the latest report is a retry', async () => {
    const statuses = [];
    const hourAgo = Math.floor(Date.now() / 1000) - 3600;
    for (const [body, received_at] of [[log, hourAgo], [log], [log], [capture('clean')], [log]]) {
      statuses.push((await post(body, { test: 'bare', received_at })).status);
    }
    assert.deepEqual(statuses, [201, 201, 200, 201, 201]);
  });

  await t.test('the reply is readable in a terminal, and suggests naming the test', async () => {
    const { text } = await post(log, { run: 'text' }, { Accept: 'text/plain' });
    assert.match(text, /fill[\s\S]*planted\.cu:18[\s\S]*\?test=NAME[\s\S]*Report: http:\S+\/#\/p\/p\/reports\/\d+\n$/);
  });

  const before = await server.get('p/reports');
  const form = { 'Content-Type': 'multipart/form-data; boundary=cut' };
  const field = (name, value) => `--cut\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;
  const tar = (magic) => `${`${'a.log'.padEnd(257, '\0')}${magic}`.padEnd(512, '\0')}${log}`;
  const refusals = [
    ['a misspelt label', [log, { comit: 'a' }], /unknown parameter 'comit'.* commit /],
    ['a bad time', [log, { commit_time: 'soon' }], /commit_time must be/],
    ['a time in the future', [log, { received_at: 99999999999 }], /in the future/],
    ['a time before 1970', [log, { received_at: '1969-12-31' }], /after the start of 1970/],
    ['an unknown tool', [log, { tool: 'lint' }], /tool must be memcheck/],
    ['a script as the job link', [log, { url: 'javascript:alert(1)' }], /url must be an http/],
    ['a label given twice', [log, { test: ['a', 'b'] }], /test is given twice/],
    ['a label of 513 bytes', [log, { test: 'x'.repeat(513) }], /longer than 512/],
    ['a command of 8,193 bytes', [log, { command: 'x'.repeat(8193) }], /longer than 8192/],
    ['a line break in a label', [log, { branch: 'a\nb' }], /line break/],
    ['a NUL in a label', [log, { branch: 'a\0b' }], /without NUL/],
    ['cut-off gzip', [gzipSync(large).subarray(0, -20)], /gzip data is cut off/],
    ['damaged gzip', [gzipSync(log).fill(7, 40, 60)], /gzip data is damaged/],
    ['cut-off zstd', [zstd(large).subarray(0, -20)], /zstd data is cut off/],
    ['zstd with a huge window', [zstd(large, '--long=27')], /--long/],
    ['a zip file', ['PK\x03\x04rest'], /zip, xz, bzip2/],
    ['a tar file', [tar('ustar\x0000')], /a tar file, not a log/],
    ["GNU's tar file in gzip", [gzipSync(tar('ustar  \0'))], /a tar file, not a log/],
    ['an unknown encoding', [log, {}, { 'Content-Encoding': 'br' }], /must be gzip or zstd/],
    ['a cut-off form', [field('log', log), {}, form], /cut off/],
    ['a label in the form', [`${field('test', 't')}--cut--\r\n`, {}, form], /labels go in the URL/],
    ['two logs in a form', [`${field('log', log)}${field('log', log)}--cut--\r\n`, {}, form], /two logs/],
    ['a form without a boundary', [log, {}, { 'Content-Type': 'multipart/form-data' }], /no boundary/],
  ];
  for (const [name, args, message] of refusals) {
    await t.test(`${name} is refused`, async () => assertRefused(await post(...args), 400, message));
  }

  await t.test('a reproducer over 16 MiB is refused', async () => {
    const body = `${field('log', log)}${field('reproducer', 'x'.repeat((16 << 20) + 1))}--cut--\r\n`;
    assertRefused(await post(body, {}, form), 413, /larger than 16 MiB/);
  });

  await t.test('a client without a token gets its 401, not a broken pipe', async () => {
    assertRefused(await server.request('POST', 'p/reports', { body: large, token: null }), 401, /token/);
  });

  await t.test('a proxy may send all of a large refused body before it reads the refusal', async () => {
    const size = 40 << 20;
    const head = uploadHead(server, `Content-Length: ${size}`, 'X-Forwarded-For: 127.0.0.1', 'Connection: close');
    const socket = await openSocket(server, head.replace(server.token, 'wrong'));
    assert.ifError(await new Promise((resolve) => socket.write(Buffer.alloc(size), resolve)));
    assert.match(await socket.received, /^HTTP\/1.1 401/);
  });

  await t.test('a body of doubtful length is refused', async () => {
    for (const second of ['Content-Length: 5', 'Transfer-Encoding: chunked']) {
      const socket = await openSocket(server, uploadHead(server, 'Content-Length: 4', second));
      assert.match(await socket.received, /^HTTP\/1.1 400/);
    }
  });

  await t.test('a wrong address says what would be right', async () => {
    assertRefused(await server.request('PUT', 'p/reports/run.log', { body: log }), 404, /curl -T/);
    assertRefused(await server.request('PATCH', 'p/reports'), 405, /takes POST, PUT, GET/);
    assert.equal((await server.request('PATCH', 'p/reports')).headers.get('Allow'), 'POST, PUT, GET, HEAD');
    assertRefused(await server.request('POST', 'a b/reports', { body: log }), 400, /project's name/);
    assertRefused(await server.request('POST', `${'p'.repeat(65)}/reports`, { body: log }), 400, /up to 64/);
    assertRefused(await server.request('GET', 'nothing/reports'), 404, /no project/);
  });

  await t.test('no refusal stored anything', async () => assert.deepEqual(await server.get('p/reports'), before));
});
