// Commits' details, and the suspects of a break and of a fix, from real repositories.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { FILL, Repository } from '../support/causes.mjs';
import { addToken } from '../support/people.mjs';
import { faultLog } from '../support/source.mjs';

const OVERRUN = { 'src/fill.cu': ['i < n', 'i <= n'] };
const ranked = (range) => range.suspects.map(({ subject, touched }) => `${touched}: ${subject}`);
const suspectsOf = (repository, issue, query) => repository.server.get(`p/issues/${issue}/suspects`, query);

test('suspects are ranked by what they touched, through shifted lines and a rename', async (t) => {
  const repository = await Repository.start(t, { args: ['--log-requests'] });
  const { server } = repository;
  await server.call('PATCH', 'p', { json: { source_url: 'https://git.example.com/a/b/blob/{commit}/{file}' } });
  await repository.night();
  repository.change('Start at one', { 'src/fill.cu': ['value = 0', 'value = 1'] });
  const culprit = repository.change('Fill the last', OVERRUN, 'Grace <grace@example.com>');
  repository.change('Widen', { 'src/fill.cu': ['int block', 'long block'] });
  repository.change('Add a licence', { 'src/fill.cu': ['#include', `${'// Licence\n'.repeat(4)}#include`] });
  repository.change('Scale more', { 'src/fill.cu': ['*= 2', '*= 3'] });
  repository.git('mv', 'src/fill.cu', 'src/füll er.cu');
  repository.change('Rename');
  repository.change('Allocate less', { 'src/main.cu': ['200', '100'] });
  repository.git('mv', 'src/füll er.cu', 'fill.cu');
  repository.change('Move');
  repository.change('Write', { README: '-- a/src/fill.cu\n@@ -1 +1 @@\nchanges a b\n' });
  const issue = await repository.night({ faultIn: 'fill.cu' });

  const { break: range, fix } = await suspectsOf(repository, issue);
  assert.deepEqual(ranked(range), [
    'line: Fill the last',
    'function: Start at one',
    'function: Widen',
    'stack: Allocate less',
    'file: Move',
    'file: Rename',
    'file: Scale more',
    'file: Add a licence',
    'none: Write',
  ]);
  const { time: _, ...first } = range.suspects[0];
  assert.deepEqual(first, {
    commit: culprit,
    subject: 'Fill the last',
    author: 'Grace',
    address: 'grace@example.com',
    url: `https://git.example.com/a/b/commit/${culprit}`,
    touched: 'line',
    reason: 'Changed the faulting line, src/fill.cu:7.',
    is_merge: false,
    files: ['src/fill.cu'],
    file_count: 1,
  });
  assert.equal(range.summary, '9 commits may have brought it.');
  assert.deepEqual([range.from.subject, range.to.subject, range.is_complete, fix], ['Start', 'Write', true, null]);
  assert.equal((await suspectsOf(repository, issue, { limit: 2 })).break.suspects.length, 2);

  const posts = () => server.output.match(/POST \S+\/details/g).length;
  const before = posts();
  await repository.night({ faultIn: 'fill.cu' });
  assert.equal(posts(), before);

  repository.git('mv', 'fill.cu', 'src/fill.cu');
  repository.change('Move back', { 'src/fill.cu': ['// Licence\n', ''] });
  repository.change('Mend', {
    'src/fill.cu': ['  if (i <= n) out[i] = value;\n', '  if (i >= n) return;\n  out[i] = value;\n'],
  });
  repository.change('Start at two', { 'src/fill.cu': ['value = 1', 'value = 2'] });
  await repository.night();
  const fixed = await suspectsOf(repository, issue);
  assert.deepEqual(ranked(fixed.fix), ['line: Mend', 'function: Start at two', 'file: Move back']);
  assert.equal(fixed.fix.summary, '3 commits may have fixed it.');
  assert.equal(fixed.break.suspects[0].commit, culprit);
});

test('a merged commit is suspected, and not its merge, also where it forked before the range', async (t) => {
  const repository = await Repository.start(t);
  await repository.night();
  async function mergeOldBranch(subject, files, night) {
    repository.git('checkout', '-b', subject);
    repository.change(subject, files);
    repository.git('checkout', 'main');
    repository.change('Before', { 'src/fill.cu': ['#include', '// One\n// Two\n#include'] });
    await repository.night(night);
    repository.change('After', { 'src/fill.cu': ['#include', '// Three\n#include'] });
    repository.git('merge', '--no-ff', '--message', 'Merge', subject);
  }
  await mergeOldBranch('Break', OVERRUN);
  const issue = await repository.night({ faultIn: 'src/fill.cu' });
  const { break: range } = await suspectsOf(repository, issue);
  assert.deepEqual(ranked(range).slice(0, 2), ['line: Break', 'file: After']);
  assert.deepEqual([range.count, range.suspects[2].is_merge, range.is_complete], [3, true, true]);

  await mergeOldBranch('Mend', { 'src/fill.cu': ['i <= n', 'i < n'] }, { faultIn: 'src/fill.cu' });
  await repository.night();
  assert.deepEqual(ranked((await suspectsOf(repository, issue)).fix).slice(0, 2), ['line: Mend', 'file: After']);
});

test('a clone of depth 1 says what it lacks, and a deeper one makes up for it', async (t) => {
  const repository = await Repository.start(t);
  await repository.night();
  repository.change('Break', OVERRUN);
  repository.change('Between');
  repository.change('Last');
  const cwd = join(repository.home, 'shallow');
  repository.git('clone', '--depth=1', `file://${repository.folder}`, cwd);
  const issue = await repository.night({ faultIn: 'src/fill.cu', cwd });
  const { break: shallow } = await suspectsOf(repository, issue);
  assert.deepEqual(ranked(shallow), ['unknown: Last', 'unknown: null']);
  assert.match(shallow.summary, /^At least 2 commits may have brought it\. .*deeper clone/);
  assert.equal(shallow.is_complete, false);

  await repository.night({ faultIn: 'src/fill.cu' });
  assert.deepEqual(ranked((await suspectsOf(repository, issue)).break), ['line: Break', 'none: Last', 'none: Between']);
});

test('the only commit before the first hit of a flaky issue is not taken for its cause', async (t) => {
  const repository = await Repository.start(t);
  await repository.night();
  repository.change('Write the manual', { README: 'Run it.' });
  const issue = await repository.night({ faultIn: 'src/fill.cu' });
  await repository.night();
  const { break: range } = await suspectsOf(repository, issue);
  assert.match(range.summary, /It is flaky, .* may be older/);
  assert.equal(range.is_complete, false);
});

test('a commit that is too large to list says so', async (t) => {
  const repository = await Repository.start(t);
  repository.change('Grow', { 'src/fill.cu': FILL + 'a\nb\n'.repeat(501) });
  await repository.night();
  repository.change('Many places', { 'src/fill.cu': FILL.replace('i < n', 'i <= n') + 'a\nc\n'.repeat(501) });
  repository.change('Many files', Object.fromEntries(Array.from({ length: 3001 }, (_, n) => [`data/${n}`, ''])));
  const issue = await repository.night({ faultIn: 'src/fill.cu' });
  assert.deepEqual(ranked((await suspectsOf(repository, issue)).break), ['file: Many places', 'unknown: Many files']);
});

test('a changed toolkit comes first, and a pull request is compared with the default branch', async (t) => {
  const repository = await Repository.start(t);
  await repository.night({ options: ['--cuda', '12.4'] });
  repository.git('checkout', '-b', 'topic');
  repository.change('Break', OVERRUN);
  repository.change('Last');
  const issue = await repository.night({ faultIn: 'src/fill.cu', options: ['--cuda', '12.4'] });
  assert.deepEqual(ranked((await suspectsOf(repository, issue)).break), ['line: Break', 'none: Last']);

  repository.git('checkout', 'main');
  repository.git('merge', 'topic');
  await repository.night({ faultIn: 'src/fill.cu', options: ['--cuda', '13.0'] });
  const { break: range } = await suspectsOf(repository, issue);
  assert.match(range.summary, /^The CUDA version changed from 12\.4 to 13\.0\. 2 commits came too, and may have/);
  assert.deepEqual(range.environment_change, [{ label: 'cuda', from: '12.4', to: '13.0' }]);
});

test('a pull request that brings back a fixed bug has suspects, and one that only lacks the fix has none', async (t) => {
  const repository = await Repository.start(t);
  const run = { options: ['--tool', 'memcheck', '--exit-code', '0'] };
  repository.change('Break', OVERRUN);
  const issue = await repository.night({ faultIn: 'src/fill.cu' });
  repository.git('branch', 'stale');
  repository.change('Fix', { 'src/fill.cu': ['i <= n', 'i < n'] });
  await repository.night(run);
  assert.ok((await suspectsOf(repository, issue)).fix);

  repository.git('checkout', '-b', 'topic');
  repository.change('Break again', OVERRUN);
  repository.change('Last');
  assert.equal(await repository.night({ faultIn: 'src/fill.cu' }), issue);
  const { break: range } = await suspectsOf(repository, issue, { branch: 'topic' });
  assert.deepEqual(ranked(range), ['line: Break again', 'none: Last']);

  repository.git('checkout', 'stale');
  repository.change('Innocent');
  await repository.night({ faultIn: 'src/fill.cu' });
  assert.deepEqual(ranked((await suspectsOf(repository, issue, { branch: 'stale' })).break), []);
});

test("the gate's text ends with the commits that it names, and no others", async (t) => {
  const repository = await Repository.start(t);
  repository.change('Break', OVERRUN);
  await repository.night({ faultIn: 'src/fill.cu' });
  for (const subject of ['Between', 'Base', 'Head']) {
    repository.change(subject);
    await repository.night({ faultIn: 'src/fill.cu' });
  }
  const query = { head: repository.change('Last') };
  await repository.night({ faultIn: 'src/fill.cu' });
  const { text } = await repository.server.request('GET', 'p/gate', { query: { ...query, format: 'text' } });
  const [body, listed] = text.split('\nCommits').map((part) => new Set(part.match(/\b[0-9a-f]{10}\b/g)));
  assert.ok(body.size > 0);
  assert.deepEqual(listed, body);
});

test("an untrusted token neither reads commits' subjects nor changes an issue's owners", async (t) => {
  const repository = await Repository.start(t);
  const { server } = repository;
  const head = repository.change('Not public yet', { ...OVERRUN, CODEOWNERS: '/src/ @org/gpu\n/fork/ @stranger\n' });
  const issue = await repository.night({ faultIn: 'src/fill.cu' });
  const token = await addToken(server, 'p', ['upload'], { untrusted: true });
  const gate = async (token) => (await server.request('GET', 'p/gate', { query: { head }, token })).text;
  assert.match(await gate(repository.env.WARPWATCH_TOKEN), /Not public yet/);
  assert.doesNotMatch(await gate(token), /Not public yet/);

  repository.git('checkout', '-b', 'pr/1');
  repository.git('mv', 'src', 'fork');
  repository.change('Move', { 'fork/fill.cu': ['\n', '\n\n\n'] });
  assert.equal(await repository.night({ faultIn: 'fork/fill.cu', env: { WARPWATCH_TOKEN: token } }), issue);
  const owners = async () => (await server.get(`p/issues/${issue}`)).owners;
  assert.deepEqual(await owners(), ['@org/gpu']);

  repository.git('checkout', 'main');
  repository.git('merge', '--no-ff', '--no-edit', 'pr/1');
  await repository.night({ faultIn: 'fork/fill.cu' });
  assert.deepEqual(await owners(), ['@stranger']);
});

test('details are posted with curl, once, by a trusted token, and find a file that came without source', async (t) => {
  const { server } = await Repository.start(t);
  const [a, b, c] = ['a', 'b', 'c'].map((digit) => digit.repeat(40));
  const ancestry = `${c} 300 ${b}\n${b} 200 ${a}\n${a} 100\n`;
  assert.deepEqual(await server.call('POST', 'p/commits', { body: ancestry }), { commits: 3, added: 3 });
  await server.upload('p', '========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n', {
    test: 'u',
    commit: a,
  });
  const { findings } = await server.upload('p', faultLog('fill.cu'), { test: 'u', commit: c });
  const post = (body, token) => server.request('POST', 'p/commits/details', { body, token });
  const text = (subject) =>
    `commit ${b}\r\nsubject ${subject}\r\nchanges ${b} ${a}\ndiff --git gpu/fill.cu gpu/fill.cu\n@@ -5 +5 @@ void\n-a\n+b\n`;
  assert.equal((await post(text('x'), await addToken(server, 'p', ['upload'], { untrusted: true }))).status, 403);
  assert.equal((await post(text(`\x1b[2J${'é'.repeat(400)}`))).json.added, 2);
  assert.equal((await post(text('Another'))).json.added, 0);
  const [first, second] = (await server.get(`p/issues/${findings[0].issue}/suspects`)).break.suspects;
  assert.deepEqual([first.touched, first.subject, second.touched], ['line', `\\x1b[2J${'é'.repeat(293)}`, 'unknown']);

  assert.match((await post(`${a} 100\n`)).json.error.message, /^line 1: the text must start/);
  assert.match((await post(`changes ${c} ${b}\ndiff --git a a\n@@ -99999999999 +1 @@`)).json.error.message, /^line 3/);
  const { commits } = await server.get('p/commits/details', { commit: ['bbbbbbb', 'unknown'] });
  assert.deepEqual(
    commits.map(({ commit }) => commit),
    [b, 'unknown'],
  );
});
