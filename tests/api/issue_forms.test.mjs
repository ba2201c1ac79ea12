// An issue for a tracker, for NVIDIA and for a terminal, with the command that shows it again.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Repository } from '../support/causes.mjs';
import { assertRefused } from '../support/people.mjs';
import { capture, startServer } from '../support/server.mjs';
import { faultLog } from '../support/source.mjs';

const SUBJECT = '`x` [a](http://evil.example) <img> @all \x1b[2J';
const COMMAND = 'compute-sanitizer --tool memcheck ./unit --gtest_filter=Fill.Last';

async function setUp(t) {
  const repository = await Repository.start(t);
  const { server } = repository;
  repository.install('nvidia-smi', 'echo "NVIDIA H100, 580.65.06"');
  await server.call('PATCH', 'p', { json: { source_url: 'https://git.example/r/-/blob/{commit}/{file}' } });
  const run = async (log) => {
    const started = log.replace('SANITIZER\n', '$&[ RUN      ] Fill.Last\n');
    repository.write({ unit: started.replace('========= ERROR SUMMARY', '[       OK ] Fill.Last\n$&') });
    const { stderr } = await repository.ci(
      'run --test unit --branch main -- compute-sanitizer --tool memcheck --error-exitcode=1 ./unit',
    );
    assert.doesNotMatch(stderr, /not stored/);
    return (await repository.latest()).findings[0]?.issue;
  };
  repository.change('Own', { CODEOWNERS: '* @org/gpu\n', '.gitignore': 'unit\n' });
  await run(capture('clean'));
  const commit = repository.change(SUBJECT, { 'src/fill.cu': ['i < n', 'i <= n'] }, 'Grace <grace@example.com>');
  const issue = await run(faultLog('/home/grace/solver/src/fill.cu', 'fill', 7));
  const read = async (path, Accept, query) =>
    (await server.request('GET', `p/${path}`, { headers: { Accept }, query })).text;
  return { repository, server, run, commit, issue, read };
}

test('the Markdown is enough to start from, and the form for NVIDIA keeps the project to itself', async (t) => {
  const { server, commit, issue, read } = await setUp(t);
  const markdown = await read(`issues/${issue}`, 'text/markdown');
  const shown = `[\`${commit.slice(0, 10)}\`](<https://git.example/r/-/commit/${commit}>) \`\` ${SUBJECT.replace('\x1b', '\\x1b')} \`\``;
  for (const part of [
    `- First bad commit: ${shown}\n`,
    `1 commit may have brought it.\n\n- ${shown}, by Grace. Changed the faulting line, src/fill.cu:7.`,
    '- Owners: `@org/gpu`',
    `After \`git checkout ${commit.slice(0, 10)}\`, build it with CUDA \`13.0\` and run this on \`H100\`:`,
    `\`\`\`text\n${COMMAND}\n\`\`\``,
    '>  7 |   if (i <= n) out[i] = value;',
  ]) {
    assert.ok(markdown.includes(part), `${part}\n${markdown}`);
  }
  const vendor = await read(`issues/${issue}`, '*/*', { format: 'vendor' });
  for (const text of [markdown, vendor]) assert.match(text, /- Sanitizer: `2025\.3\.1\.0`\n- Driver: `580\.65\.06`/);
  assert.ok(vendor.includes(COMMAND) && vendor.includes('fill(float *, int)+0xc0 in fill.cu:7'), vendor);
  assert.doesNotMatch(vendor, new RegExp(`http|grace|@org|src/|out\\[i\\]|evil|${commit.slice(0, 7)}`, 'i'));

  const inHome = capture('off-by-one').replace(/(Host Frame: .*\] in )\S+/g, '$1/home/Ada Lovelace/app');
  const { findings } = await server.upload('p', inHome, { test: 'home' });
  assert.match(await read(`issues/${findings[0].issue}`, 'text/markdown'), /Lovelace/);
  assert.doesNotMatch(await read(`issues/${findings[0].issue}`, '*/*', { format: 'vendor' }), /Lovelace/);

  const onWindows = capture('leak').replace(/(Host Frame: .*\] in )\S+/g, '$1C:\\Users\\ada\\a.exe');
  const inGlobal =
    '==7==ERROR: AddressSanitizer: global-buffer-overflow on address 0x55555556b930 at pc 0x55d0 bp 0x7ffc sp 0x7ffb\n' +
    'READ of size 4 at 0x55555556b930 thread T0\n    #0 0x55d0 in sum(int) secret/shop.cpp:10:9\n\n' +
    "0x55555556b930 is located 0 bytes to the right of global variable 'prices' defined in 'secret/shop.cpp:21:5' (0x55555556b920) of size 16\n";
  for (const [log, name] of [
    [onWindows, /a\.exe/],
    [inGlobal, /defined in 'shop\.cpp:21/],
  ]) {
    const [found] = (await server.upload('p', log, { test: 'folders' })).findings;
    const text = await read(`issues/${found.issue}`, '*/*', { format: 'vendor' });
    assert.match(text, name);
    assert.doesNotMatch(text, /Users|secret/);
  }

  const assertion = (await server.upload('p', capture('assert'), { test: 'assert' })).findings[0];
  assert.ok(!(await read(`issues/${assertion.issue}`, '*/*', { format: 'vendor' })).includes(assertion.message));
});

test('a ticket opens filled in, and issues are filtered by having one', async (t) => {
  const { server, issue, read } = await setUp(t);
  const set = (ticket_url) => server.request('PATCH', 'p', { json: { ticket_url } });
  assert.deepEqual(await server.get(`p/issues/${issue}/new-ticket`), { url: null });
  assertRefused(await set('javascript:alert({title})'), 400, /http/);
  assertRefused(await set('https://{title}.example/new'), 400, /fixed host/);
  assertRefused(await set('https://t.example/?t={title}&b={text}'), 400, /has \{text\}/);
  const ticket = async () => new URL((await server.get(`p/issues/${issue}/new-ticket`)).url);
  await set('https://t.example/new?title={title}&body={body}');
  assert.deepEqual(Object.fromEntries((await ticket()).searchParams), {
    title: (await server.get(`p/issues/${issue}`)).title,
    body: await read(`issues/${issue}`, 'text/markdown'),
  });
  await set('https://t.example/new?title={title}&body={body}&a={body}&b={body}');
  const long = await ticket();
  assert.ok(long.href.length <= 7500);
  assert.match(long.searchParams.get('body'), /\nThe rest is in Warpwatch: <http.*>$/);
  assert.equal(long.searchParams.get('body').split('```').length % 2, 1);

  const totals = async () =>
    Promise.all([true, false].map(async (has_ticket) => (await server.get('p/issues', { has_ticket })).total));
  assert.deepEqual(await totals(), [0, 1]);
  await server.call('PATCH', `p/issues/${issue}`, { json: { ticket: 'https://t.example/1' } });
  assert.deepEqual(await totals(), [1, 0]);
});

test('the list, an issue, the overview and the week answer a terminal', async (t) => {
  const { repository, server, run, commit, issue, read } = await setUp(t);
  await server.caughtUp('p');
  const row =
    /\n {2}#\d+ Out-of-bounds write in fill at src\/fill\.cu:7\n {6}open, 1 hit, last on \S+, owned by @org\/gpu\n/;
  assert.match(await read('issues', 'text/plain'), new RegExp(`^1 issue:${row.source}`));
  assert.match(await read('overview', 'text/plain'), new RegExp(`^main: 1 open.*\n.*1 new.*\n\nNew:${row.source}`));
  const text = await read(`issues/${issue}`, 'text/plain');
  assert.ok(text.includes(`\n    ${COMMAND}\n`) && !text.includes('\x1b'), text);
  const legend = `${commit.slice(0, 10)} ${SUBJECT.replace('\x1b', '\\x1b')}  https://git.example/r/-/commit/${commit}`;
  for (const path of [`issues/${issue}`, 'regressions', `gate?head=${commit}`]) {
    assert.ok((await read(path, 'text/plain')).includes(legend), path);
  }
  for (const format of ['junit', 'sarif', 'github']) {
    const gate = await read('gate', '*/*', { head: commit, format });
    assert.match(gate, new RegExp(`${commit.slice(0, 10)} .x. .*evil.* https://git.example/r/-/commit/${commit}`));
  }

  const mute = (json) => server.call('PATCH', `p/issues/${issue}`, { json: { mute: json } });
  await mute({ reason: 'Known noise', expires_at: '2099-01-01' });
  assert.match(await read(`issues/${issue}`, 'text/plain'), /\n- Muted: Known noise, by admin, until 2099-01-01/);
  await mute(null);

  const fix = repository.change('Mend', { 'src/fill.cu': ['i <= n', 'i < n'] });
  await run(capture('clean'));
  for (const wait of [() => {}, () => server.caughtUp('p')]) {
    await wait();
    const week = await server.get('p/regressions');
    assert.deepEqual([week.summary, week.fixed[0].id, week.fixed[0].first_clean.commit], ['1 fixed.', issue, fix]);
  }
  assert.match(await read(`issues/${issue}`, 'text/plain'), /What may have fixed it:\n1 commit.*\n\n- \w+ Mend/);
});

test('without a recorded command, the program in the stack is run, unless it is a library', async (t) => {
  const server = await startServer(t);
  const programs = { 'test.solver': 'compute-sanitizer --tool memcheck ./test.solver', 'libfill.so.1': undefined };
  for (const [n, [program, command]] of Object.entries(programs).entries()) {
    const log = capture('off-by-one').replaceAll('] in planted', `] in ${program}`);
    const { findings } = await server.upload(`p${n}`, log);
    const { rerun } = await server.get(`p${n}/issues/${findings[0].issue}`);
    assert.equal(rerun?.command, command);
  }
});
