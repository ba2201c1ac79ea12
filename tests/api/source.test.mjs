// Source through the API, as a curl user sends it. ci_source.test.mjs has the CI script.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { addToken } from '../support/people.mjs';
import { startServer } from '../support/server.mjs';
import { blobOf, faultLog, frameOf, kernel, postSource, sendSource } from '../support/source.mjs';

const LINK = 'https://git.example/solver/blob/{commit}/{file}#L{line}';

async function setUp(t) {
  const server = await startServer(t);
  await server.post('/api/v1/projects', { name: 'p', source_url: LINK });
  let runs = 0;
  const upload = (log, query, token) =>
    server.call('POST', 'p/reports', { body: log, query: { run: ++runs, ...query }, token });
  return { server, upload };
}

test('a version is sent once, and shows under its frames', async (t) => {
  const { server, upload } = await setUp(t);
  const files = { 'src/fill.cu': kernel('fill'), 'src/other.cu': 'secret' };
  const first = await upload(faultLog('fill.cu'), { commit: 'c1' });
  assert.deepEqual(first.wanted_source, ['fill.cu', 'main.cu']);
  const listed = await sendSource(server, first, files, { only: [] });
  assert.deepEqual(listed.json.missing_source, [{ path: 'src/fill.cu', blob: blobOf(files['src/fill.cu']) }]);
  assert.equal((await sendSource(server, first, files, { only: ['src/fill.cu'] })).json.missing_source, undefined);

  const second = await upload(faultLog('fill.cu'), { commit: 'c2' });
  assert.equal((await sendSource(server, second, files, { only: [] })).json.missing_source, undefined);
  const issue = `p/issues/${second.findings[0].issue}`;
  const { path, url, code } = (await server.get(issue)).latest.stacks.device[0];
  assert.deepEqual([path, url], ['src/fill.cu', 'https://git.example/solver/blob/c2/src/fill.cu#L5']);
  assert.deepEqual(code, { first_line: 2, lines: kernel('fill').split('\n').slice(1, 8) });
  const { text } = await server.request('GET', issue, { query: { format: 'markdown' } });
  assert.match(text, /in src\/fill\.cu:5\n {6}2 \|\n.*\n.*\n {4}> 5 \| {3}if \(i <= n\) out\[i\] = 0;\n/);
});

test('both ends of a race show their code', async (t) => {
  const { server, upload } = await setUp(t);
  const log = [
    'COMPUTE-SANITIZER',
    'Error: Race reported between Write access at fill(float *, int)+0x50 in fill.cu:5',
    '    and Read access at fill(float *, int)+0x90 in fill.cu:4 [8 hazards]',
    '',
    'RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)',
  ];
  const report = await upload(log.map((line) => `========= ${line}\n`).join(''));
  await sendSource(server, report, { 'fill.cu': kernel('fill') });
  const { text } = await server.request('GET', `p/issues/${report.findings[0].issue}?format=markdown`);
  assert.deepEqual(text.match(/> \d \|/g), ['> 5 |', '> 4 |']);
});

test("a log's path becomes the repository's, or stays unresolved", async (t) => {
  const { server, upload } = await setUp(t);
  const files = {
    'fill.cu': kernel('at_root'),
    'src/fill.cu': kernel('fill'),
    'src/solver/fill.cu': `${kernel('solve')}// fill\n`,
    'twin/a/fill.cu': kernel('twin'),
    'twin/b/fill.cu': `${kernel('twin')}\n`,
    'include/solver/fill.cuh': kernel('a'),
    'src/common/a b#é.cuh': kernel('b'),
  };

  for (const [logged, name, path] of [
    ['/workspace/src/solver/fill.cu', 'x', 'src/solver/fill.cu'],
    ['/github/workspace/include/solver/fill.cuh', 'x', 'include/solver/fill.cuh'],
    ['D:\\a\\solver\\solver\\src\\fill.cu', 'x', 'src/fill.cu'],
    ['src/kernels/../common/a b#é.cuh', 'x', 'src/common/a b#é.cuh'],
    ['../../solver/fill.cu', 'x', 'src/solver/fill.cu'],
    ['fill.cuh', 'x', 'include/solver/fill.cuh'],
    ['fill.cu', 'ns::solve<float>', 'src/solver/fill.cu'],
    ['fill.cu', 'fill', 'src/fill.cu'],
    ['fill.cu', 'twin', undefined],
    ['fill.cu', 'elsewhere', undefined],
    ['/opt/vendor/solver/fill.cuh', 'x', undefined],
  ]) {
    const report = await upload(faultLog(logged, name), { branch: 'fix/a' });
    const missing = (await sendSource(server, report, files, { only: [] })).json.missing_source ?? [];
    await sendSource(server, report, files, { only: missing.map((file) => file.path) });
    const frame = await frameOf(server, report);
    assert.equal(frame.path, path, `${name} in ${logged}`);
    const escaped = path?.split('/').map(encodeURIComponent).join('/');
    assert.equal(frame.url, path && `https://git.example/solver/blob/fix/a/${escaped}#L5`);
    assert.equal(Boolean(frame.code), Boolean(path));
  }
});

for (const stores_source of [true, false]) {
  test(`filters, mute rules and SARIF go by the path in the repository (stores_source: ${stores_source})`, async (t) => {
    const { server, upload } = await setUp(t);
    await server.call('PATCH', 'p', { json: { stores_source } });
    const rule = await server.post('p/mute-rules', { match: { file: 'third_party/*' }, reason: 'Not ours' });
    const report = await upload(faultLog('fill.cu'), { commit: 'c1', test: 'unit' });
    const issue = () => server.get(`p/issues/${report.findings[0].issue}`);
    assert.equal((await issue()).triage.muted, false);
    await sendSource(server, report, { 'third_party/fill.cu': kernel('fill') }, stores_source ? {} : { only: [] });
    const { file, path, triage } = await issue();
    assert.deepEqual([file, path, triage.muted], ['fill.cu', 'third_party/fill.cu', true]);
    assert.equal((await server.get('p/issues', { file: 'third_party/fill.cu' })).total, 1);
    await server.call('DELETE', `p/mute-rules/${rule.id}`);
    const { text } = await server.request('GET', 'p/gate', { query: { head: 'c1', format: 'sarif' } });
    assert.equal(JSON.parse(text).runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri, path);
  });
}

test('without source, only a path that the log itself shows is linked', async (t) => {
  const { server, upload } = await setUp(t);
  for (const [logged, path] of [
    ['src/kernels/../common/fill.cuh', 'src/common/fill.cuh'],
    ['/github/workspace/include/solver/fill.cuh', 'include/solver/fill.cuh'],
    ['/home/runner/work/solver/solver/src/fill.cu', 'src/fill.cu'],
    ['D:\\a\\solver\\solver\\src\\fill.cu', 'src/fill.cu'],
    ['/home/runner/work/solver/other/fill.cu', undefined],
    ['/workspace/src/solver/fill.cu', undefined],
    ['../src/fill.cu', undefined],
    ['fill.cu', undefined],
  ]) {
    assert.equal((await frameOf(server, await upload(faultLog(logged)))).path, path, logged);
  }
});

test('bad source is refused, and nothing of it is stored', async (t) => {
  const { server, upload } = await setUp(t);
  const report = await upload(faultLog('fill.cu'));
  const blob = blobOf(kernel('fill'));
  for (const [fields, status, message] of [
    [{ list: `100644 ${blob} 0\tfill.cu`, file: 'other text' }, 400, /has the blob id \w{40}, which the list/],
    [{ list: `100644 ${blob} 0\tnot_named.cu`, file: kernel('fill') }, 400, /no file that this report names/],
    [{ list: `100644 ${blob} 0\t../fill.cu` }, 400, /line 1 .* no path from the repository's root/],
    [{ list: '\nfill.cu' }, 400, /line 2 .* as `git ls-files --stage` prints/],
    [{ list: `100644 ${blob} 0\tsrc/fill.cu`, paths: 'fill.cu' }, 400, /paths lacks 'src\/fill.cu'/],
    [{ file: 'x' }, 400, /list=@-/],
    [{ list: '', files: 'x' }, 400, /fields are list, paths and file/],
    [{ list: '', file: 'x'.repeat(2 ** 20 + 1) }, 413, /larger than 1 MiB/],
  ]) {
    const body = new FormData();
    for (const [name, text] of Object.entries(fields)) body.append(name, new Blob([text]));
    const reply = await server.request('POST', `p/reports/${report.id}/source`, { body });
    assert.equal(reply.status, status);
    assert.match(reply.json.error.message, message);
  }
  assert.equal((await frameOf(server, report)).path, undefined);
});

test('what lies past the limits is left out', async (t) => {
  const { server, upload } = await setUp(t);
  const copies = (count, pathOf) => Object.fromEntries(Array.from({ length: count }, (_, i) => [pathOf(i), `${i}`]));
  const missing = async (report, files) => (await sendSource(server, report, files, { only: [] })).json.missing_source;
  const report = await upload(faultLog('fill.cu'));
  assert.equal(
    (
      await missing(
        report,
        copies(32, (i) => `${i}/fill.cu`),
      )
    ).length,
    32,
  );
  assert.equal(
    await missing(
      report,
      copies(33, (i) => `${i}/fill.cu`),
    ),
    undefined,
  );
  assert.equal(
    (
      await postSource(
        server,
        report,
        copies(20_001, (i) => `${i}/fill.cu`),
        { only: [] },
      )
    ).status,
    413,
  );

  await sendSource(server, report, { 'fill.cu': `\n\n\n\n${'x'.repeat(401)}` });
  assert.equal((await frameOf(server, report)).code.lines.at(-1), `${'x'.repeat(400)}…`);
  const withPaths = async (count) =>
    (await postSource(server, report, { 'fill.cu': 'x' }, { paths: Array(count).fill('other') })).status;
  assert.deepEqual([await withPaths(2 ** 18), await withPaths(2 ** 18 + 1)], [400, 200]);
  const large = await server.request('POST', `p/reports/${report.id}/source`, { body: Buffer.alloc(2 ** 24 + 1) });
  assert.equal(large.status, 413);

  const files = copies(501, (i) => `${i}.cu`);
  const wide = await upload(
    Object.keys(files)
      .map((file, i) => faultLog(file, `k${i}`).replace('main.cu', '0.cu'))
      .join(''),
  );
  assert.deepEqual([wide.wanted_source.length, (await missing(wide, files)).length], [500, 500]);
});

test('the tracked paths are wanted once of a commit with a new bug, and only where source is stored', async (t) => {
  const { server } = await setUp(t);
  const wantsPaths = async (commit, text, name, paths) => {
    const report = await server.upload('p', faultLog('fill.cu', name, text.split('\n').length - 4), { commit });
    const { stores_source } = await server.get('p');
    const only = stores_source ? ['fill.cu'] : [];
    return (await sendSource(server, report, { 'fill.cu': text }, { only, paths })).json.wants_paths;
  };
  assert.equal(await wantsPaths('c1', kernel('fill'), 'fill'), true);
  assert.equal(await wantsPaths('c1', kernel('fill'), 'fill', ['fill.cu']), undefined);
  assert.equal(await wantsPaths('c1', kernel('fill'), 'fill'), undefined);
  assert.equal(await wantsPaths('c2', `\n${kernel('fill')}`, 'fill'), undefined);
  await server.call('PATCH', 'p', { json: { stores_source: false } });
  assert.equal(await wantsPaths('c3', `\n\n${kernel('other')}`, 'other'), undefined);
  assert.equal((await server.get('p/issues')).total, 2);
});

test("tokens that only upload read no source, and an untrusted one can't change another report's", async (t) => {
  const { server, upload } = await setUp(t);
  const ci = await addToken(server, 'p', ['upload']);
  const fork = (await server.post('p/tokens', { name: 'fork', scopes: ['upload'], untrusted: true })).secret;
  const [ours, theirs] = ['fill', 'forged'].map((name) => ({ 'fill.cu': kernel(name) }));
  const main = await upload(faultLog('fill.cu'), { commit: 'c1', test: 'unit' }, ci);
  const pull = await upload(faultLog('fill.cu'), { commit: 'c1', test: 'unit', branch: 'pull/1' }, fork);
  const replies = [
    await postSource(server, main, theirs, { token: fork }),
    await postSource(server, pull, ours, { token: ci }),
    await postSource(server, main, ours, { token: ci }),
    await postSource(server, pull, theirs, { token: fork }),
    await postSource(server, pull, theirs, { token: fork }),
    await postSource(server, pull, ours, { token: fork }),
  ];
  assert.deepEqual(
    replies.map((reply) => reply.status),
    [404, 404, 200, 200, 200, 409],
  );
  for (const format of ['json', 'text', 'markdown', 'sarif', 'junit']) {
    replies.push(
      await server.request('GET', 'p/gate', { query: { head: 'c1', head_branch: 'pull/1', format }, token: fork }),
    );
  }
  for (const { text } of replies) assert.doesNotMatch(text, /blockIdx|i <= n/);
  assert.match((await frameOf(server, main)).code.lines.join(), /void fill/);
});

test('source goes with its last report, its project or the setting, and is backed up and checked', async (t) => {
  const { server, upload } = await setUp(t);
  // Too short to be compressed, so that it shows in the files of the data folder.
  const files = (word) => ({ 'fill.cu': `\n\n\n\n${word}` });
  const holds = (word, folder = server.data) =>
    readdirSync(folder).some((name) => name.includes('.db') && readFileSync(join(folder, name)).includes(word));
  const add = async (word) => {
    const report = await upload(faultLog('fill.cu'));
    assert.equal((await postSource(server, report, files(word))).status, 200);
    return report;
  };
  const [first, second, third] = [await add('quartz'), await add('quartz'), await add('zephyr')];
  await server.call('DELETE', `p/reports/${first.id}`);
  assert.ok((await frameOf(server, second)).code);
  await server.call('DELETE', `p/reports/${second.id}`);
  assert.deepEqual([holds('quartz'), holds('zephyr')], [false, true]);

  const copy = join(server.scratch, 'copy');
  execFileSync(server.binary, ['backup', '--data', server.data, copy], { stdio: 'pipe' });
  const check = () => spawnSync(server.binary, ['check', '--data', copy], { encoding: 'utf8' });
  assert.equal(check().status, 0);
  const database = join(copy, 'warpwatch.db');
  writeFileSync(database, readFileSync(database, 'latin1').replace('zephyr', 'Zephyr'), 'latin1');
  const { stdout, stderr } = check();
  assert.match(stdout + stderr, /the source file \w{40} of p is damaged/);

  assert.equal((await server.call('PATCH', 'p', { json: { stores_source: false } })).stores_source, false);
  assert.equal(holds('zephyr'), false);
  assert.equal((await postSource(server, third, files('zephyr'))).status, 409);
  assert.equal((await sendSource(server, third, files('zephyr'), { only: [] })).json.missing_source, undefined);
  const { path, code } = await frameOf(server, third);
  assert.deepEqual([path, code], ['fill.cu', undefined]);

  await server.call('PATCH', 'p', { json: { stores_source: true } });
  await add('jackdaw');
  assert.ok(holds('jackdaw'));
  await server.call('DELETE', 'p');
  assert.equal(holds('jackdaw'), false);
});
