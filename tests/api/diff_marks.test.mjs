// The gate's marks in a pull request's diff, and what GitHub's runner makes of the CI script's output.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Checkout } from '../support/checkout.mjs';
import { capture, startServer } from '../support/server.mjs';

const CLEAN = '========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n';

/** The lines that the runner would obey. */
const workflowCommands = (output) =>
  output.split(/\r\n?|\n/).filter((line) => /^\s*::[\w-]+( .*?)?::|##\[[\w-]+/.test(line.replaceAll('\u200b', '')));

async function pullRequest(t) {
  const checkout = await Checkout.create(await startServer(t), 'p');
  checkout.write({ app: CLEAN });
  checkout.commit();
  await checkout.ci('run --test unit -- compute-sanitizer app');
  const env = { GITHUB_ACTIONS: 'true', GITHUB_REF_NAME: 'feature', GITHUB_BASE_REF: 'main' };
  Object.assign(env, { GITHUB_SERVER_URL: 'https://github.example', GITHUB_REPOSITORY: 'a/b' });
  checkout.git('checkout', '-b', 'feature');
  checkout.push = async (files) => {
    checkout.write(files);
    checkout.commit();
    const run = await checkout.ci('run --test unit -- compute-sanitizer app', { env });
    const gate = await checkout.ci('gate --code-quality ../quality.json', { env });
    return { run, gate, quality: JSON.parse(checkout.read('../quality.json')) };
  };
  return checkout;
}

const faultAt = (file, line) => capture('off-by-one').replace(/(at \S.* in )\S+:\d+/g, `$1${file}:${line}`);

test("a new bug is marked at its line in the pull request's own commit", async (t) => {
  const checkout = await pullRequest(t);
  const source = '__global__ void fill(float *out, int n) {\n  out[threadIdx.x] = 1;\n}\n';
  const first = await checkout.push({ app: faultAt('a,b.cu', 2), 'src/a,b.cu': source });
  assert.equal(first.gate.status, 1);
  const [annotation, ...others] = workflowCommands(first.gate.stdout);
  assert.match(
    annotation,
    /^::error title=#1 [^,:]+,file=src\/a%2Cb\.cu,line=2::.+%0Ahttp.*\/issues\/1\?branch=feature$/,
  );
  assert.deepEqual(others, []);
  const [{ description, ...violation }] = first.quality;
  assert.match(description, /^#1 .*\/issues\/1\?branch=feature$/);
  assert.deepEqual(violation, {
    check_name: 'out-of-bounds',
    fingerprint: 'warpwatch-1',
    severity: 'blocker',
    location: { path: 'src/a,b.cu', lines: { begin: 2 } },
  });

  const head = checkout.git('rev-parse', 'HEAD');
  const moved = await checkout.push({ app: faultAt('a,b.cu', 4), 'src/a,b.cu': `\n\n${source}` });
  assert.match(moved.gate.stdout, /^::error title=#1 .*,line=4::/m);
  const earlier = await checkout.server.request('GET', 'p/gate', { query: { head, format: 'github' } });
  assert.match(earlier.text, /,line=2::/);

  const mended = await checkout.push({ app: CLEAN });
  assert.deepEqual([mended.gate.status, workflowCommands(mended.gate.stdout), mended.quality], [0, [], []]);
});

test('the script makes no workflow command of a log, and leaves the command its own', async (t) => {
  const checkout = await pullRequest(t);
  const printed = ['::error::a', ' ::add-mask::b', 'c ##[error]d', 'e\r::warning::f', '::stop-commands::x', '::x::'];
  const log = faultAt('::notice::%0A##[error]g#\u200b#[error].cu', 2).replaceAll('fill', '##[warning]fill');
  const { run, gate } = await checkout.push({ app: `${printed.map((line) => `out: ${line}\n`).join('')}${log}` });
  assert.ok(run.stdout.startsWith(printed.join('\n')));
  assert.match(run.stderr, /notice/);
  for (const output of [run.stderr, gate.stderr]) assert.deepEqual(workflowCommands(output), []);
  const [annotation, ...others] = workflowCommands(gate.stdout);
  assert.match(annotation, /^::error title=[^,:]+,file=%3A%3Anotice%3A%3A%250A[^,:]+,line=2::/);
  assert.deepEqual(others, []);
});
