// What the CI script sends of a checkout, and what `scan` shows of one.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { Checkout } from '../support/checkout.mjs';
import { run } from '../support/programs.mjs';
import { startServer } from '../support/server.mjs';
import { faultLog, kernel } from '../support/source.mjs';

function write(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

async function setUp(t) {
  const server = await startServer(t, { args: ['--log-requests'] });
  const checkout = await Checkout.create(server, 'p');
  const log = join(checkout.home, 'run.log');

  /** Uploads a log with a fault in each of these files. Gives the faulting frames, and what the script said. */
  async function upload(files, { options = [], cwd, names = [] } = {}) {
    writeFileSync(log, files.map((file, index) => faultLog(file, names[index] ?? `kernels::k${index}`)).join(''));
    const { status, stderr } = await checkout.ci(['upload', '--test', 'unit', ...options, log], { cwd });
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /Source (wanted|missing|paths)|not stored/);
    const report = stderr.match(/^Report: .*\/(\d+)$/m)[1];
    const findings = await Promise.all(files.map((_, index) => server.get(`p/reports/${report}/findings/${index}`)));
    return { frames: findings.map((finding) => finding.stacks.device[0]), stderr };
  }
  const scan = async () => (await run(server.binary, ['scan', log], { cwd: checkout.folder })).stdout;
  return { server, checkout, upload, scan };
}

const declared = (frame) => frame.code?.lines[1].match(/void (\w+)/)[1];

test('each version is sent once, as it is in the working tree or at the commit that is named', async (t) => {
  const { server, checkout, upload } = await setUp(t);
  const requests = () => server.output.match(/POST \S+\/source 200/g).length;
  write(checkout.folder, { 'src/fill.cu': kernel('first'), 'docs/README': '' });
  const first = checkout.commit();
  write(checkout.folder, { 'src/fill.cu': kernel('second') });
  checkout.commit();
  assert.equal(declared((await upload(['fill.cu'], { cwd: join(checkout.folder, 'docs') })).frames[0]), 'second');
  assert.equal(declared((await upload(['fill.cu'])).frames[0]), 'second');
  assert.equal(requests(), 4, 'the list, the file, the paths; then only the list');

  write(checkout.folder, { 'src/fill.cu': kernel('unstaged').replaceAll('\n', '\r\n') });
  checkout.git('config', 'core.autocrlf', 'true');
  assert.equal(declared((await upload(['fill.cu'])).frames[0]), 'unstaged');
  assert.equal(declared((await upload(['fill.cu'], { options: ['--commit', first] })).frames[0]), 'first');
  assert.equal((await upload(['fill.cu'], { options: ['--commit', 'f'.repeat(40)] })).frames[0].code, undefined);
});

test('a run from the spool gets its source, and is then gone', async (t) => {
  const { server, checkout } = await setUp(t);
  write(checkout.folder, { 'fill.cu': kernel('kept') });
  checkout.commit();
  const log = join(checkout.home, 'run.log');
  writeFileSync(log, faultLog('fill.cu', 'kernels::k0'));
  await server.stop();
  await checkout.ci(['upload', '--test', 'unit', log], { env: { WARPWATCH_RETRIES: '0' } });
  await server.start();
  assert.equal((await checkout.ci('send')).status, 0);
  assert.equal(declared((await server.get('p/reports/1/findings/0')).stacks.device[0]), 'kept');
  assert.deepEqual(readdirSync(join(checkout.home, '.local/state/warpwatch/spool')), []);
});

test('only tracked files are read, whatever a log names', async (t) => {
  const { checkout, upload, scan } = await setUp(t);
  const { folder, home } = checkout;
  const odd = ['-n.cu', 'a b;c,d=$(x)`y`.cu', "it's é.cu", '[a]*.cu'];
  write(home, { 'outside/key.cu': kernel('secret'), 'outside/moved.cu': kernel('secret') });
  write(folder, Object.fromEntries(odd.map((name) => [`src/${name}`, kernel('tracked')])));
  write(folder, { 'dir/moved.cu': 'x', 'swapped.cu': 'x', 'deleted.cu': 'x', 'tab\t/key.cu': kernel('secret') });
  write(folder, { 'large.cu': kernel('large') + ' '.repeat(2 ** 20) });
  symlinkSync('../outside/key.cu', join(folder, 'link.cu'));
  checkout.commit();
  write(folder, { 'untracked.cu': kernel('secret'), 'src/ax.cu': kernel('secret') });
  for (const path of ['dir', 'swapped.cu', 'deleted.cu']) rmSync(join(folder, path), { recursive: true });
  symlinkSync('../outside', join(folder, 'dir'));
  symlinkSync('../outside/key.cu', join(folder, 'swapped.cu'));

  const others = [join(home, 'outside/key.cu'), '../outside/key.cu', '.git/config', '*', ':(glob)**'];
  others.push('link.cu', 'dir/moved.cu', 'swapped.cu', 'deleted.cu', 'untracked.cu', 'large.cu');
  const { frames, stderr } = await upload([...odd, ...others]);
  assert.deepEqual(frames.map(declared), [...odd.map(() => 'tracked'), ...others.map(() => undefined)]);
  assert.match(stderr, /large\.cu is not sent, because it is larger than 1 MiB/);
  assert.deepEqual((await scan()).match(/(?<=void )\w+/g), ['tracked', 'tracked', 'tracked', 'tracked']);
});

test('the file that a bug seems to have left is sent too, and tells a copy from a move', async (t) => {
  const { server, checkout, upload } = await setUp(t);
  const issueAfter = async (files, name) => {
    write(checkout.folder, files);
    checkout.commit();
    const { stderr } = await upload([`${name}.cu`], { names: ['fill'] });
    return (await server.get(`p/reports/${stderr.match(/^Report: .*\/(\d+)$/m)[1]}`)).findings[0].issue;
  };
  const similar = kernel('edge').replace('out[i] = 0', 'out[i] = n');
  const original = await issueAfter({ 'one.cu': kernel('fill') }, 'one');
  assert.equal(await issueAfter({ 'one.cu': similar, 'two.cu': kernel('fill') }, 'two'), original);
  assert.notEqual(await issueAfter({ 'three.cu': kernel('fill') }, 'three'), original);
  checkout.git('mv', 'three.cu', 'four.cu');
  await issueAfter({}, 'four');
  assert.equal((await server.get('p/issues')).total, 2);
});

test("an untracked file's frame is not shown in a tracked file of the same name", async (t) => {
  const { checkout, upload } = await setUp(t);
  write(checkout.folder, { 'src/fill.cu': kernel('fill'), 'src/short.cu': '\n', 'src/inlined.cuh': kernel('helper') });
  checkout.commit();
  const { frames } = await upload(['fill.cu', 'short.cu', 'inlined.cuh'], { names: ['other', 'past', 'outer'] });
  assert.deepEqual(
    frames.map((frame) => frame.path),
    [undefined, undefined, 'src/inlined.cuh'],
  );
});

test('a project that stores no source gets only paths', async (t) => {
  const { server, checkout, upload } = await setUp(t);
  await server.call('PATCH', 'p', { json: { stores_source: false } });
  write(checkout.folder, { 'src/fill.cu': kernel('fill') });
  checkout.commit();
  const { path, code } = (await upload(['/workspace/src/fill.cu'])).frames[0];
  assert.deepEqual([path, code], ['src/fill.cu', undefined]);
});

test('a repository may name its blobs by SHA-256, and scan marks the line', async (t) => {
  const { checkout, upload, scan } = await setUp(t);
  rmSync(join(checkout.folder, '.git'), { recursive: true });
  checkout.git('init', '--initial-branch=main', '--object-format=sha256');
  write(checkout.folder, { 'src/fill.cu': kernel('fill') });
  checkout.commit();
  assert.equal(declared((await upload(['fill.cu'])).frames[0]), 'fill');
  assert.match(
    await scan(),
    /at kernels::k0\+0xc0 in src\/fill\.cu:5\n(.*\n){3} {4}> 5 \| {3}if \(i <= n\) out\[i\] = 0;\n/,
  );
});
