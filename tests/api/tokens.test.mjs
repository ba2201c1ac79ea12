import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { addMember, addToken, assertRefused, codeOf, PASSWORD } from '../support/people.mjs';
import { openSocket, run } from '../support/programs.mjs';
import { capture, startServer } from '../support/server.mjs';

const upload = (server, token, branch) =>
  server.request('POST', 'solver/reports', { token, body: capture('clean'), query: { branch } });

test('a token is shown once, shows its last use, and is refused as soon as it is revoked', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  const { secret, ...made } = await server.post('solver/tokens', { name: 'nightly', scopes: ['upload'] });
  assert.equal(made.last_used_at, null);
  assert.deepEqual((await server.get('solver/tokens')).tokens, [made]);

  assert.equal((await upload(server, secret)).json.uploader, 'token:nightly');
  assert.ok((await server.get('solver/tokens')).tokens[0].last_used_at >= made.created_at);
  assertRefused(await server.request('GET', 'solver/reports', { token: secret }), 403, /read scope/);
  assert.deepEqual((await server.request('GET', '/api/v1/projects', { token: secret })).json.projects, []);

  assertRefused(await server.request('DELETE', `/api/v1/worker-tokens/${made.id}`), 404, /no such token/);
  await server.call('DELETE', `solver/tokens/${made.id}`);
  assertRefused(await upload(server, secret), 401, /unknown or was revoked/);
  assertRefused(await server.request('GET', 'solver', { headers: { Authorization: 'Bearer ' } }), 401, /empty/);
});

test('a token goes with its project, and is no key to a new one of that name', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  const token = await addToken(server, 'solver', ['upload']);
  assert.equal((await upload(server, token)).status, 201);
  await server.call('DELETE', 'solver');
  await server.post('/api/v1/projects', { name: 'solver' });
  assert.equal((await upload(server, token)).status, 401);
});

test('scopes that would be unsafe together are refused', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  for (const [settings, message] of [
    [{ scopes: [] }, /one or more of/],
    [{ scopes: ['admin'] }, /one or more of/],
    [{ scopes: 'read' }, /one or more of/],
    [{ scopes: ['worker', 'read'] }, /stands alone/],
    [{ scopes: ['upload', 'reproduce'], untrusted: true }, /upload scope alone/],
    [{ scopes: ['read'], name: 'two\nlines' }, /one line/],
    [{ scopes: ['read'], name: 'x'.repeat(201) }, /200 bytes/],
    [{ scopes: ['read'], untrused: true }, /untrused/],
  ]) {
    assertRefused(await server.request('POST', 'solver/tokens', { json: { name: 'ci', ...settings } }), 400, message);
  }
});

test("an untrusted token can't upload to a protected branch", async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver', default_branch: 'trunk', protected_branches: ['release/*'] });
  const untrusted = await addToken(server, 'solver', ['upload'], { untrusted: true });
  const trusted = await addToken(server, 'solver', ['upload']);
  for (const branch of [undefined, '', 'trunk', 'release/2.1', 'release/2.1/hotfix']) {
    assertRefused(await upload(server, untrusted, branch), 403, /protected branch/);
    assert.ok((await upload(server, trusted, branch)).status < 300);
  }
  assert.equal((await upload(server, untrusted, 'pr/12')).status, 201);
});

test("a branch's glob reads as in a shell, and one that can't match is refused unless it is stored", async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver', protected_branches: ['v[!0-9]*', 'w[^0-9]', '[]x]'] });
  const untrusted = await addToken(server, 'solver', ['upload'], { untrusted: true });
  for (const [branch, status] of Object.entries({ vx: 403, v1: 201, wx: 403, w1: 201, x: 403 })) {
    assert.equal((await upload(server, untrusted, branch)).status, status, branch);
  }
  const protect = (...globs) => server.request('PATCH', 'solver', { json: { protected_branches: globs } });
  for (const glob of ['release/[0-9', 'v[', 'v[]', 'v[!]', '[a][b']) {
    assertRefused(await protect(glob), 400, /never closed/);
  }
  assertRefused(await protect('v[[:digit:]]'), 400, /range/);

  await server.stop();
  await run('sqlite3', [join(server.data, 'warpwatch.db'), "INSERT INTO protected_branch VALUES (1, 'old[')"]);
  await server.start();
  assert.deepEqual((await protect('old[', 'v*')).json.protected_branches, ['old[', 'v*']);
});

test('rights that end before the body has come are not used', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  const replyAfter = async (change, path, headers, body) => {
    const all = { ...headers, 'Content-Length': body.length, Expect: '100-continue', Connection: 'close' };
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
    const socket = await openSocket(server, `POST /api/v1/projects/solver/${path} HTTP/1.1\r\n${lines.join('')}\r\n`);
    assert.match(`${await once(socket, 'data')}`, /100 Continue/);
    await change();
    socket.write(body);
    return socket.received;
  };

  const { id, secret } = await server.post('solver/tokens', { name: 'ci', scopes: ['upload'] });
  const revoke = () => server.call('DELETE', `solver/tokens/${id}`);
  assert.match(await replyAfter(revoke, 'reports', { Authorization: `Bearer ${secret}` }, 'log'), /HTTP\/1.1 401/);

  const ada = await addMember(server, 'solver', 'ada', 'admin');
  const giveRole = (role) => () => server.call('PUT', 'solver/members/ada', { json: { role } });
  const backdated = 'reports?received_at=1700000000';
  assert.match(await replyAfter(giveRole('triager'), backdated, ada.headers, 'log'), /HTTP\/1.1 403/);
  assert.match(await replyAfter(giveRole('admin'), 'reports', ada.headers, 'log'), /HTTP\/1.1 201/);
  const disable = () => server.call('PATCH', '/api/v1/users/ada', { json: { disabled: true } });
  assert.match(await replyAfter(disable, 'invitations', ada.headers, '{"role": "admin"}'), /HTTP\/1.1 401/);

  const admin = { Authorization: `Bearer ${server.token}` };
  const token = '{"name": "late", "scopes": ["read"]}';
  assert.match(await replyAfter(() => server.call('DELETE', 'solver'), 'tokens', admin, token), /HTTP\/1.1 404/);
});

test('refused uploads do no harm to those that share their commit', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  const untrusted = await addToken(server, 'solver', ['upload'], { untrusted: true });
  const projects = Array.from({ length: 15 }, (_, n) => `new-${n}`);
  const send = (project) =>
    server.request('POST', `${project}/reports`, { body: capture('off-by-one'), query: { commit: '3f2a9c1' } });
  const replies = await Promise.all(
    projects.map((project) => Promise.all([send(project), send(project), upload(server, untrusted, 'main')])),
  );
  for (const [index, [one, other, refused]] of replies.entries()) {
    assertRefused(refused, 403, /protected branch/);
    assert.deepEqual([one.status, other.status].sort(), [200, 201]);
    const { reports } = await server.get(`${projects[index]}/reports`);
    assert.deepEqual(
      reports.map((report) => report.id),
      [one.json.id],
    );
    const stored = await server.get(`${projects[index]}/reports/${other.json.id}`);
    assert.deepEqual(one.json.findings, stored.findings);
  }
});

test("a project's settings are checked, and change only where named", async (t) => {
  const server = await startServer(t);
  const source_url = 'https://git.example.com/solver/blob/{commit}/{file}#L{line}';
  await server.post('/api/v1/projects', { name: 'solver', source_url });
  const create = (json) => server.request('POST', '/api/v1/projects', { json });
  assertRefused(await create({ name: 'solver' }), 409, /already/);
  assertRefused(await create({ name: '../x' }), 400, /letters/);
  assertRefused(await create({ name: 'half', default_branch: '' }), 400, /default_branch/);
  assert.equal((await server.request('GET', 'half')).status, 404);

  const patch = (json) => server.request('PATCH', 'solver', { json });
  for (const url of ['javascript:alert({file})', '//git.example.com/{file}', ' https://a.example/{file}', 7]) {
    assertRefused(await patch({ source_url: url }), 400, /http:\/\/ or https:\/\//);
  }
  assertRefused(await patch({ source_url: 'https://git.example.com{file}' }), 400, /fixed host/);
  assertRefused(await patch({ source_url: 'https://git.example.com/' }), 400, /needs \{file\}/);
  assertRefused(await patch({ protected_branches: Array(101).fill('a') }), 400, /at most 100/);

  const { json: changed } = await patch({ default_branch: 'trunk', protected_branches: ['v*', 'v*'] });
  assert.deepEqual(
    [changed.default_branch, changed.source_url, changed.protected_branches],
    ['trunk', source_url, ['v*']],
  );
  assert.deepEqual((await patch({ source_url: null })).json, { ...changed, source_url: null });
});

test('an error in a JSON body names its field', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  for (const [json, message] of [
    [{ name: null, scopes: ['read'] }, /^name must be a string$/],
    [{ name: 'ci', scopes: ['read'], untrusted: 1 }, /^untrusted must be true or false$/],
    [{ scopes: ['read'] }, /^name is missing$/],
    [{ nam: 'ci', scopes: ['read'] }, /^unknown field 'nam'; the fields are: name, scopes, untrusted$/],
    [{ name: 'c\0i' }, /not valid JSON: a string can't hold \\u0000 \(line 1/],
  ]) {
    assertRefused(await server.request('POST', 'solver/tokens', { json }), 400, message);
  }
});

test('who changed what is recorded, and no secret is stored or logged', async (t) => {
  const server = await startServer(t, { args: ['--log-requests'] });
  await server.post('/api/v1/projects', { name: 'solver' });
  const ada = await addMember(server, 'solver', 'ada', 'admin');
  const token = await ada.call('POST', 'solver/tokens', { name: 'nightly', scopes: ['upload'] });
  await upload(server, token.secret);
  await ada.call('DELETE', `solver/tokens/${token.id}`);
  const invitation = await ada.call('POST', 'solver/invitations', { role: 'viewer', note: 'bo' });
  const worker = await server.post('/api/v1/worker-tokens', { name: 'gpu-01' });
  const link = await server.post('/api/v1/users/ada/sign-in-link');

  const told = ({ entries }) => entries.map(({ actor, action, subject }) => `${actor} ${action} ${subject}`);
  const latest = await server.get('solver/audit', { limit: 3 });
  assert.deepEqual(told(latest), [
    'ada invitation-created bo',
    'ada token-revoked nightly',
    'ada token-created nightly',
  ]);
  assert.deepEqual(told(await server.get('solver/audit', { cursor: latest.next })), [
    'ada invitation-accepted ada',
    'admin invitation-created ',
    'admin project-created solver',
  ]);
  assert.deepEqual(told(await server.get('/api/v1/audit')), [
    'admin sign-in-link-created ada',
    'admin token-created gpu-01',
    'ada account-created ada',
  ]);

  await server.stop();
  const stored = readdirSync(server.data, { withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== 'admin.token')
    .map((entry) => readFileSync(join(server.data, entry.name), 'latin1'))
    .join();
  assert.match(stored, /\$argon2id\$v=19\$m=19456,t=2,p=1\$/);
  assert.ok(!stored.includes(codeOf(server.signInLink)));
  const cookie = ada.headers.Cookie.split('=')[1];
  const codes = [invitation.url, link.url].map(codeOf);
  for (const secret of [server.token, token.secret, worker.secret, cookie, PASSWORD, ...codes]) {
    assert.ok(!stored.includes(secret) && !server.output.includes(secret), secret);
  }
});

test('only a token with the import scope may backdate an upload', async (t) => {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'solver' });
  const backdate = async (scope) =>
    server.request('POST', 'solver/reports', {
      token: await addToken(server, 'solver', [scope]),
      body: capture('clean'),
      query: { received_at: 1000 },
    });
  assertRefused(await backdate('upload'), 403, /import scope/);
  assert.equal((await backdate('import')).json.received_at, 1000);
});
