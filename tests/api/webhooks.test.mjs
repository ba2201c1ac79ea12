import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { logOf, overrun } from '../support/faults.mjs';
import { assertRefused } from '../support/people.mjs';
import { startReceiver } from '../support/receiver.mjs';
import { capture, eventually, startServer } from '../support/server.mjs';
import { faultLog, kernel, sendSource } from '../support/source.mjs';

/** A project with one webhook. Its address has a secret in it, as Slack's do. */
async function setUp(t, settings) {
  const receiver = await startReceiver(t);
  const server = await startServer(t, { args: ['--notify-quiet-seconds', '0', '--log-requests'] });
  await server.post('/api/v1/projects', { name: 'solver' });
  const webhook = await server.post('solver/webhooks', { url: `${receiver.url}/hush-hush`, ...settings });
  return { server, receiver, webhook, path: `solver/webhooks/${webhook.id}` };
}

async function finishImport(server) {
  await server.upload('solver', capture('misaligned'), { test: 'old', commit: 'first' });
  await eventually(async () => !(await server.get('solver/webhooks')).importing);
}

const messageNumber = (receiver, number) => eventually(() => receiver.messages[number - 1]);

test('news arrives signed, and its delivery shows', async (t) => {
  const { server, receiver, webhook, path } = await setUp(t);
  await finishImport(server);
  const report = await server.upload('solver', capture('off-by-one'), { test: 'fill', commit: 'second' });
  const { headers, text, json } = await messageNumber(receiver, 1);

  const timestamp = headers['x-warpwatch-timestamp'];
  const signature = createHmac('sha256', webhook.secret).update(`${timestamp}.${text}`).digest('hex');
  assert.equal(headers['x-warpwatch-signature'], `sha256=${signature}`);
  assert.ok(Number(timestamp) >= report.received_at);
  assert.deepEqual(
    [json.project, json.counts],
    ['solver', { new: 1, regressed: 0, fixed: 0, 'replay-verdict': 0, stopped: 0, recovered: 0, assigned: 0 }],
  );
  const [{ event, branch, issue, details }] = json.news;
  assert.deepEqual([event, branch, issue.id], ['new', 'main', report.findings[0].issue]);
  assert.equal(issue.url, `${server.url}/#/p/solver/issues/${issue.id}`);
  assert.ok(details.reason);

  const delivery = await eventually(async () =>
    (await server.get(`${path}/deliveries`)).deliveries.find(({ state }) => state === 'delivered'),
  );
  assert.deepEqual([`${delivery.id}`, delivery.summary], [headers['x-warpwatch-delivery'], '1 new issue']);
  assert.deepEqual((await server.get('solver/webhooks')).webhooks[0].last_delivery, delivery);
});

test('a lane that stops checking is told, and so is its recovery', async (t) => {
  const { server, receiver } = await setUp(t, { events: ['stopped', 'recovered'] });
  const slack = await startReceiver(t);
  await server.post('solver/webhooks', { url: slack.url, format: 'slack', events: ['stopped'] });
  await server.upload('solver', capture('no-cuda'), { test: '<!channel>', commit: 'first' });
  const { news, alerts } = (await messageNumber(receiver, 1)).json;
  assert.deepEqual([news, alerts[0].event, alerts[0].kind, alerts[0].branch], [[], 'stopped', 'never-started', 'main']);
  assert.match((await messageNumber(slack, 1)).json.text, /stopped\*\n• `&lt;!channel&gt; \(memcheck\)` on `main`/);
  await server.upload('solver', capture('clean'), { test: '<!channel>', commit: 'second' });
  const [recovery] = (await messageNumber(receiver, 2)).json.alerts;
  assert.deepEqual([recovery.event, recovery.lane.test], ['recovered', '<!channel>']);
});

test('a message outlives a failing receiver and a killed server', async (t) => {
  const { server, receiver, path } = await setUp(t);
  await finishImport(server);
  receiver.answer = (response) => response.writeHead(503).end();
  await server.upload('solver', capture('null'), { commit: 'second' });
  await eventually(async () => (await server.get(`${path}/deliveries`)).deliveries[0]?.http_status === 503);
  await server.kill();
  await server.start();

  const mended = await startReceiver(t);
  await server.call('PATCH', path, { json: { url: mended.url } });
  const [first, again] = [receiver.messages[0], await messageNumber(mended, 1)];
  assert.deepEqual(
    [again.text, again.headers['x-warpwatch-delivery']],
    [first.text, first.headers['x-warpwatch-delivery']],
  );
});

test('a deleted issue leaves the messages that wait, and their other news stays', async (t) => {
  const { server, receiver, path } = await setUp(t, { format: 'slack' });
  await finishImport(server);
  receiver.answer = (response) => response.writeHead(503).end();
  const summaries = async () => (await server.get(`${path}/deliveries`)).deliveries.map(({ summary }) => summary);
  const [secret, other] = [overrun({ kernel: 'password(int)', line: 3 }), capture('null')];
  const both = await server.upload('solver', logOf(secret) + other, { test: 'a', commit: 'second' });
  await eventually(async () => (await summaries()).length === 1);
  await server.upload('solver', other, { test: 'b', commit: 'second' });
  const alone = await server.upload('solver', capture('leak'), { test: 'c', commit: 'second' });
  await eventually(async () => (await summaries()).length === 2);
  assert.match((await messageNumber(receiver, 1)).text, /2 new issues.*password/);

  for (const { id } of [both, alone]) await server.call('DELETE', `solver/reports/${id}`);
  assert.deepEqual(await summaries(), ['1 new issue']);
  const mended = await startReceiver(t);
  await server.call('PATCH', path, { json: { url: mended.url } });
  const { text } = await messageNumber(mended, 1);
  assert.match(text, new RegExp(`1 new issue.*issues/${both.findings[1].issue}`));
  assert.doesNotMatch(text, /password/);
});

test('each webhook gets its own branches, events and format', async (t) => {
  const { server, receiver } = await setUp(t, { format: 'slack', branches: ['release/[!a-z]*'] });
  const fixes = await startReceiver(t);
  await server.post('solver/webhooks', { url: fixes.url, events: ['fixed'], branches: ['*'] });
  await finishImport(server);
  await server.upload('solver', capture('null'), { test: 'a', commit: 'second' });
  await server.upload('solver', capture('off-by-one'), { test: 'a', commit: 'r1', branch: 'release/2' });
  assert.match((await messageNumber(receiver, 1)).json.text, /1 new issue\n\n\*New\*\n• .*fill.* on `release\/2`/);
  await server.upload('solver', capture('clean'), { test: 'a', commit: 'r2', branch: 'release/2' });
  const { summary, news } = (await messageNumber(fixes, 1)).json;
  assert.equal(summary, '1 fixed issue');
  assert.match(news[0].issue.url, /\/issues\/\d+\?branch=release%2F2$/);
});

test('a muted issue stays quiet, unless it is hit outside the scope of its mute', async (t) => {
  const { server, receiver } = await setUp(t);
  await finishImport(server);
  // The uploads have no tool label: the log shows it.
  const scope = { cuda: '12.4', tool: 'memcheck' };
  await server.post('solver/mute-rules', { match: { kernel: '*' }, scope, reason: 'an old toolkit' });
  await server.upload('solver', capture('null'), { commit: 'second', cuda: '12.4' });
  const loud = await server.upload('solver', capture('off-by-one'), { commit: 'second', cuda: '13.0' });
  const { news } = (await messageNumber(receiver, 1)).json;
  assert.deepEqual(
    news.map(({ issue }) => issue.id),
    [loud.findings[0].issue],
  );
});

test('a test message says how it went, without following a redirect or showing a secret', async (t) => {
  const { server, receiver, webhook, path } = await setUp(t);
  const send = async (answer) => {
    receiver.answer = answer;
    const { state, http_status, error } = await server.post(`${path}/test`);
    return [state, http_status, error];
  };
  assert.deepEqual(await send((response) => response.writeHead(200).write('no end')), ['delivered', 200, null]);
  assert.deepEqual(await send((response) => response.writeHead(500).end('hush-hush')), [
    'failed',
    500,
    'the receiver answered with an error',
  ]);
  assert.match((await send((response) => response.writeHead(307, { Location: '/on' }).end()))[2], /not followed/);
  assert.deepEqual((await send((response) => response.destroy())).slice(0, 2), ['failed', null]);
  assert.deepEqual(
    receiver.messages.map((message) => [message.path, message.json.summary]),
    Array(4).fill(['/hush-hush', 'a test message']),
  );

  assert.equal(webhook.origin, receiver.url);
  const shown = await Promise.all(['solver/webhooks', `${path}/deliveries`, 'solver/audit'].map((p) => server.get(p)));
  assert.doesNotMatch(JSON.stringify(shown) + server.output, new RegExp(`hush-hush|${webhook.secret}`));
});

test('an https receiver gets messages only if its certificate is trusted', async (t) => {
  const server = await startServer(t, { env: { no_proxy: '*' } });
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(server.scratch, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const receiver = await startReceiver(t, { key: readFileSync(key), cert: readFileSync(cert) });
  await server.post('/api/v1/projects', { name: 'solver' });
  const send = async (url) => {
    const { id } = await server.post('solver/webhooks', { url });
    return server.post(`solver/webhooks/${id}/test`);
  };
  assert.match((await send(receiver.url)).error, /certificate/);

  await server.stop();
  server.env.SSL_CERT_FILE = cert;
  await server.start();
  assert.match((await send(receiver.url.replace('127.0.0.1', 'localhost'))).error, /certificate/);
  assert.equal((await send(receiver.url)).state, 'delivered');
  assert.equal(receiver.messages.length, 1);
});

test('a receiver that never answers does not hold up the others', async (t) => {
  const { server, receiver, path } = await setUp(t);
  const other = await startReceiver(t);
  await server.post('solver/webhooks', { url: other.url });
  await finishImport(server);
  receiver.answer = () => {};
  await server.upload('solver', capture('null'), { commit: 'second' });
  await Promise.all([messageNumber(receiver, 1), messageNumber(other, 1)]);
  assert.equal((await server.get(`${path}/deliveries`)).deliveries[0].attempts, 0, 'the first is still under way');
  assert.match(await eventually(async () => (await server.get(`${path}/deliveries`)).deliveries[0].error), /Timeout/);
});

test('a receiver that never answers does not hold up a shutdown', async (t) => {
  const { server, receiver, path } = await setUp(t);
  await finishImport(server);
  receiver.answer = () => {};
  await server.upload('solver', capture('null'), { commit: 'second' });
  await messageNumber(receiver, 1);
  await server.stop();
  await server.start();
  const [delivery] = (await server.get(`${path}/deliveries`)).deliveries;
  assert.deepEqual([delivery.state, delivery.error], ['pending', 'the server was stopped']);

  const { last_delivery } = await server.call('PATCH', path, { json: { enabled: false } });
  assert.equal(last_delivery.state, 'pending');
  receiver.answer = (response) => response.writeHead(204).end();
  await server.call('PATCH', path, { json: { enabled: true } });
  await eventually(async () => (await server.get(`${path}/deliveries`)).deliveries[0].state === 'delivered');
});

test('bad settings are refused, and webhooks are limited', async (t) => {
  const { server, receiver, path } = await setUp(t);
  const create = (json) => server.request('POST', 'solver/webhooks', { json });
  assertRefused(await create({}), 400, /url must be/);
  for (const [settings, message] of [
    [{ url: receiver.url.replace('http', 'ftp') }, /http:\/\/ or https:\/\//],
    [{ url: `${receiver.url}/${'x'.repeat(2000)}` }, /2000 bytes/],
    [{ format: 'xml' }, /json or slack/],
    [{ events: [] }, /one or more of/],
    [{ events: ['new', 7] }, /one or more of/],
    [{ branches: 'main' }, /array/],
    [{ branches: ['v[0-9'] }, /never closed/],
  ]) {
    assertRefused(await server.request('PATCH', path, { json: settings }), 400, message);
  }
  for (let count = 1; count < 20; count++) assert.equal((await create({ url: receiver.url })).status, 201);
  assertRefused(await create({ url: receiver.url }), 409, /20 webhooks/);
  await server.call('DELETE', path);
  assertRefused(await server.request('POST', `${path}/test`), 404, /no such webhook/);
});

test('a new bug is news although it passed for a known one until its source came', async (t) => {
  const { server, receiver } = await setUp(t);
  await finishImport(server);
  const announced = () => receiver.messages.flatMap(({ json }) => json.news).filter(({ event }) => event === 'new');
  const twin = kernel('fill').replace('  if (i <= n) out', '  halo[i + n] = edge(i);\n  if (i < n) out');
  for (const [index, text] of [kernel('fill'), twin].entries()) {
    const labels = { test: 'fill', commit: `c${index}`, commit_time: 1_700_000_000 + index };
    const report = await server.upload('solver', faultLog('fill.cu'), labels);
    await sendSource(server, report, { 'fill.cu': text }, { project: 'solver' });
    const { findings } = await server.get(`solver/reports/${report.id}`);
    await eventually(() => announced().length === index + 1);
    assert.equal(announced()[index].issue.id, findings[0].issue);
  }
});
