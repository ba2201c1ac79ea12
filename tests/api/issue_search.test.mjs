import assert from 'node:assert/strict';
import { test } from 'node:test';
import { capture, startServer } from '../support/server.mjs';

test('a merged issue is found by the kernels of both, until the merge is undone', async (t) => {
  const server = await startServer(t);
  const issueOf = async (kernel) => {
    const log = capture('off-by-one').replace('fill(', `${kernel}(`).replaceAll('planted.cu', `${kernel}.cu`);
    return (await server.upload('p', log, { test: kernel })).findings[0].issue;
  };
  const found = async (q) => (await server.get('p/issues', { q })).issues.map((issue) => issue.id);
  const [blur, sharpen, emboss] = [await issueOf('blur'), await issueOf('sharpen'), await issueOf('emboss')];

  await server.post(`p/issues/${blur}/merge`, { issues: [sharpen, emboss] });
  for (const q of ['blur.cu', 'sharpen.cu', 'emboss.cu']) assert.deepEqual(await found(q), [blur], q);

  const [decision] = (await server.get(`p/issues/${blur}/decisions`)).decisions;
  await server.call('DELETE', `p/decisions/${decision.id}`);
  assert.deepEqual(await found('sharpen.cu'), [sharpen]);
});

test('the start of a hash finds what was hit there, unless more than ten commits share it', async (t) => {
  const server = await startServer(t);
  const hit = async (name, commit) =>
    (await server.upload('p', capture(name), { commit: commit.padEnd(40, '0') })).findings[0].issue;
  const found = async (q) => (await server.get('p/issues', { q })).issues.map((issue) => issue.id).sort();
  const [fill, race] = [await hit('off-by-one', 'abcdef1a'), await hit('race', 'abcdef1b')];
  for (let n = 0; n < 8; n++) await hit('race', `abcdef1c${n}`);
  assert.deepEqual(await found('abcdef1'), [fill, race]);
  await hit('race', 'abcdef1d');
  assert.deepEqual(await found('abcdef1'), []);
  assert.deepEqual(await found('abcdef1a'), [fill]);
  assert.deepEqual(await found('ABCDEF1A'), [fill]);
});

test('a whole hash finds what was hit at its short hash, unless that stands for another commit too', async (t) => {
  const server = await startServer(t);
  const hit = async (name, commit) => (await server.upload('p', capture(name), { commit })).findings[0].issue;
  const found = async (q) => (await server.get('p/issues', { q })).issues.map((issue) => issue.id);
  const whole = (start) => start.padEnd(40, '0');
  const fill = await hit('off-by-one', 'abcdef12');
  assert.deepEqual(await found(whole('ABCDEF12')), [fill]);
  assert.deepEqual(await found('abcdef1200'), [fill]);
  assert.deepEqual(await found(whole('abcdef13')), []);
  for (const commit of ['1234abca', '1234abcb', '1234abc']) await hit('race', commit);
  assert.deepEqual(await found(whole('1234abcc')), []);
});
