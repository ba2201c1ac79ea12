// What people have said of an issue, and its status, when sites and ids move between issues.
import assert from 'node:assert/strict';
import test from 'node:test';
import { startServer } from '../support/server.mjs';
import { faultLog, kernel, offerSource } from '../support/source.mjs';
import { tellStories } from '../support/story.mjs';

const RESOLVED = { state: 'resolved' };
const MUTED = { mute: { reason: 'Known' } };
const PR = { branch: 'pr' };
const FILL = faultLog('fill.cu');
const [A, B] = [faultLog('a.cu', 'a'), faultLog('b.cu', 'b')];

const triage = (s, id, json) => s.server.call('PATCH', `${s.name}/issues/${id}`, { json });
const state = async (s, id) => (await s.issue(id)).triage.state;
const issueOf = async (s, report) => (await s.get(`reports/${report.id}`)).findings[0].issue;
const send = (s, report, text) => offerSource(s.server, report, { 'fill.cu': text }, s.name);
const merge = (s, id, other) => s.server.post(`${s.name}/issues/${id}/merge`, { issues: [other] });
const remove = (s, path) => s.server.call('DELETE', `${s.name}/${path}`);
const undo = (s, decision) => remove(s, `decisions/${decision.id}`);

async function splitLast(s, id) {
  const { sites } = await s.get(`issues/${id}/sites`);
  return s.server.post(`${s.name}/issues/${id}/split`, { sites: [sites.at(-1).id] });
}

async function withSource(s, commit, log, text, labels) {
  const report = await s.at(commit, log, labels);
  await send(s, report, text);
  return report;
}

async function resolvedFill(s) {
  const { issue } = await withSource(s, 'c1', FILL, kernel('fill'));
  await triage(s, issue, RESOLVED);
  return issue;
}

/** The kernel with a second overrun, on line 7. */
const TWO_BUGS = kernel('fill').replace('0;\n', '0;\n  __syncthreads();\n  atomicAdd(&other[n + k], weight(k));\n');
const LOOK_ALIKE = faultLog('fill.cu', 'fill', 7);

test('a resolution, when source comes late', async (t) => {
  await tellStories(t, await startServer(t), {
    async 'holds against a pull request that renames the kernel'(s) {
      const id = await resolvedFill(s);
      const renamed = await withSource(s, 'c2', faultLog('fill.cu', 'init'), kernel('init'), PR);
      assert.notEqual(renamed.issue, id);
      assert.equal(await issueOf(s, renamed), id);
      assert.deepEqual([await state(s, id), await s.verdict('c1', 'c2')], ['resolved', 'fail']);
    },

    async 'holds too if somebody had given the passing issue a priority'(s) {
      const id = await resolvedFill(s);
      const renamed = await s.at('c2', faultLog('fill.cu', 'init'), PR);
      await triage(s, renamed.issue, { priority: 'high' });
      await send(s, renamed, kernel('init'));
      assert.equal(await issueOf(s, renamed), id);
      assert.deepEqual([await state(s, id), await s.verdict('c1', 'c2')], ['resolved', 'fail']);
    },

    async 'is disproved by the same on the default branch, whose commit fails'(s) {
      const id = await resolvedFill(s);
      await withSource(s, 'c2', faultLog('fill.cu', 'init'), kernel('init'));
      assert.deepEqual([await state(s, id), await s.verdict('c1', 'c2')], ['unresolved', 'fail']);
    },

    async 'is back once the hit that reopened it proves to be another bug'(s) {
      const id = await resolvedFill(s);
      const other = await s.at('c2', LOOK_ALIKE);
      assert.deepEqual([other.issue, await state(s, id)], [id, 'unresolved']);
      await send(s, other, TWO_BUGS);
      assert.notEqual(await issueOf(s, other), id);
      await withSource(s, 'c3', FILL, TWO_BUGS, PR);
      assert.deepEqual([await state(s, id), await s.verdict('c2', 'c3')], ['resolved', 'fail']);
    },

    async 'stays disproved by a real hit that came meanwhile, whose commit fails'(s) {
      const id = await resolvedFill(s);
      const other = await s.at('c2', LOOK_ALIKE);
      await withSource(s, 'c3', FILL, TWO_BUGS);
      await send(s, other, TWO_BUGS);
      assert.notEqual(await issueOf(s, other), id);
      assert.deepEqual([await state(s, id), await s.verdict('c2', 'c3')], ['unresolved', 'fail']);
    },

    async 'is not back if somebody has muted the issue meanwhile'(s) {
      const id = await resolvedFill(s);
      const other = await s.at('c2', LOOK_ALIKE);
      await triage(s, id, MUTED);
      await send(s, other, TWO_BUGS);
      assert.equal(await state(s, id), 'muted');
    },
  });
});

test('merges, splits and deletions by people', async (t) => {
  await tellStories(t, await startServer(t), {
    async 'deleting the report that reopened an issue resolves it again'(s) {
      const id = await resolvedFill(s);
      await remove(s, `reports/${(await s.at('c2', FILL)).id}`);
      assert.equal(await state(s, id), 'resolved');
    },

    async 'undoing a mute puts back a resolution only for the hits since to reopen it'(s) {
      const id = await resolvedFill(s);
      const { change } = await s.server.call('PATCH', `${s.name}/issues`, { json: { ids: [id], ...MUTED } });
      await s.at('c2', FILL);
      await remove(s, `triage-changes/${change}`);
      assert.equal(await state(s, id), 'unresolved');
    },

    async 'undoing a split keeps the resolution, and takes no mute from the part'(s) {
      const { issue } = await s.at('c1', FILL);
      await s.at('c2', LOOK_ALIKE);
      await triage(s, issue, RESOLVED);
      const split = await splitLast(s, issue);
      await triage(s, split.issue, MUTED);
      await undo(s, split);
      await s.at('c3', LOOK_ALIKE, PR);
      assert.deepEqual([await state(s, issue), await s.verdict('c2', 'c3')], ['resolved', 'fail']);
    },

    async 'a split that takes a merged issue away takes its triage too, until it is undone'(s) {
      const [a, b] = [await s.at('c1', A), await s.at('c1', B)];
      await triage(s, b.issue, MUTED);
      const merged = await merge(s, a.issue, b.issue);
      const split = await splitLast(s, a.issue);
      assert.deepEqual([await state(s, a.issue), await state(s, b.issue)], ['unresolved', 'muted']);
      await undo(s, split);
      assert.equal(await state(s, a.issue), 'muted');
      await undo(s, merged);
      assert.deepEqual([await state(s, a.issue), await state(s, b.issue)], ['unresolved', 'muted']);
    },

    async 'two resolved issues keep the later resolution'(s) {
      const a = await s.at('c1', A);
      await triage(s, a.issue, RESOLVED);
      const b = await s.at('c2', B);
      await triage(s, b.issue, RESOLVED);
      await merge(s, a.issue, b.issue);
      await s.at('c3', B, PR);
      assert.deepEqual([await state(s, a.issue), await s.verdict('c2', 'c3')], ['resolved', 'fail']);
    },

    async 'an undone merge leaves only the issue that was hit reopened'(s) {
      const [a, b] = [await s.at('c1', A), await s.at('c1', B)];
      for (const { issue } of [a, b]) await triage(s, issue, RESOLVED);
      const merged = await merge(s, a.issue, b.issue);
      await s.at('c2', B);
      await undo(s, merged);
      assert.deepEqual([await state(s, a.issue), await state(s, b.issue)], ['resolved', 'unresolved']);
    },

    async 'a merge is undone although either issue has lost its reports'(s) {
      for (const goneIsOlder of [false, true]) {
        const [one, other] = [faultLog('a.cu', `a${+goneIsOlder}`), faultLog('b.cu', `b${+goneIsOlder}`)];
        const reports = [await s.at('c1', one), await s.at('c1', other)];
        const [gone, left] = goneIsOlder ? reports : [...reports].reverse();
        await triage(s, gone.issue, MUTED);
        const merged = await merge(s, gone.issue, left.issue);
        await remove(s, `reports/${gone.id}`);
        assert.deepEqual((await undo(s, merged)).issues, [reports[0].issue, reports[1].issue]);
        assert.deepEqual([await issueOf(s, left), await state(s, left.issue)], [left.issue, 'unresolved']);
        const returned = await s.at('c2', goneIsOlder ? one : other);
        assert.deepEqual([returned.issue, await state(s, gone.issue)], [gone.issue, 'muted']);
      }
    },
  });
});

test('an issue that merges away while it gives sites to a new one passes its lanes to both', async (t) => {
  const second = (line) => faultLog('fill.cu', 'fill', line).replace('0xc0', '0xd0');
  await tellStories(t, await startServer(t), {
    async 'so the clean runs of one test cannot hide the hit of another'(s) {
      await s.at('c3', second(8), { test: 'a' });
      await s.at('c1', second(7), { test: 'b' });
      const hit = await s.at('c3', LOOK_ALIKE, { test: 'c' });
      await s.at('c1', faultLog('fill.cu', 'fill', 6), { test: 'd' });
      await s.through(2, 8, 'clean', { test: 'd' });
      assert.equal(await s.status(await issueOf(s, hit)), 'regressed');
    },
  });
});

test('splitting a merge off keeps what was decided after a later one', async (t) => {
  const mergeThree = async (s) => {
    const ids = [];
    for (const log of [FILL, A, B]) ids.push((await s.at('c1', log)).issue);
    await triage(s, ids[2], { ...MUTED, priority: 'high' });
    const { sites } = await s.get(`issues/${ids[1]}/sites`);
    for (const other of ids.slice(1)) await merge(s, ids[0], other);
    return [ids[0], sites[0].id];
  };
  const story = (change, expected) => async (s) => {
    const [id, site] = await mergeThree(s);
    await triage(s, id, change);
    await s.server.post(`${s.name}/issues/${id}/split`, { sites: [site] });
    const now = (await s.issue(id)).triage;
    assert.deepEqual([now.state, now.priority], expected);
  };
  await tellStories(t, await startServer(t), {
    'a lifted mute': story({ mute: null }, ['unresolved', 'high']),
    'a resolution': story(RESOLVED, ['resolved', 'high']),
    'a priority': story({ priority: 'low' }, ['muted', 'low']),
  });
});
