import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRefused } from '../support/people.mjs';
import { startServer } from '../support/server.mjs';
import { gtest, LOGS, lists, ran, Story, tellStories } from '../support/story.mjs';

const PR = { branch: 'pr' };
const RELEASE = { branch: 'release' };

test('the gate', async (t) =>
  tellStories(t, await startServer(t), {
    async 'fails on a new issue, with the reports that show it'(s) {
      const base = await s.at('c1', 'clean');
      const first = await s.at('c2', 'overrun', PR);
      await s.at('c3', 'overrun', PR);
      const gate = await s.gate('c1', 'c3');
      const [entry] = gate.new;
      assert.deepEqual([gate.verdict, entry.id, entry.blocking], ['fail', first.issue, true]);
      assert.deepEqual([entry.kind, entry.kernel, entry.file, entry.line], ['out-of-bounds', 'fill', 'planted.cu', 18]);
      assert.deepEqual([entry.last_clean.report, entry.first_bad.report], [base.id, first.id]);
      assert.ok(entry.url.endsWith(`/issues/${first.issue}?branch=pr`));
    },
    async 'says when a known issue has moved'(s) {
      await s.at('c1', 'overrun');
      await s.at('c2', LOGS.overrun.replace('planted.cu:18', 'planted.cu:25'), PR);
      await s.at('c3', LOGS.overrun.replace('planted.cu:18', 'planted.cu:30'));
      const { verdict, persisting } = await s.gate('c1', 'c2');
      assert.equal(verdict, 'pass');
      assert.match(persisting[0].reason, /^Already open at base\. .*moved by 7/);
    },
    async 'passes a muted issue, and lists the lane that it cut short'(s) {
      await s.at('c1', 'clean');
      const { issue } = await s.at('c2', 'overrun', PR);
      await s.server.call('PATCH', `${s.name}/issues/${issue}`, { json: { mute: { reason: 'known' } } });
      const gate = await s.gate('c1', 'c2');
      assert.deepEqual([gate.verdict, gate.new[0].muted, gate.cut_short_lanes[0].lane.test], ['pass', true, 't']);
    },
    async 'judges by base as it was, not by what came later'(s) {
      await s.through(1, 2, 'clean');
      await s.through(3, 4, 'overrun');
      await s.through(5, 14, 'clean');
      await s.at('c15', 'overrun', PR);
      const kinds = async (base) => Object.keys(lists(await s.gate(base, 'c15')));
      assert.deepEqual(
        [await kinds('c2'), await kinds('c4'), await kinds('c5')],
        [['new'], ['persisting'], ['regressed']],
      );
    },
    async "takes head's own ancestors when base is left out"(s) {
      await s.ancestry('c2 c1', 'c3 c2', 'c4 c1');
      await s.at('c1', 'clean');
      await s.through(2, 3, 'overrun');
      await s.at('c4', 'overrun', PR);
      const verdicts = [
        await s.verdict(undefined, 'c2'),
        await s.verdict(undefined, 'c3'),
        await s.verdict(undefined, 'c4'),
      ];
      assert.deepEqual(verdicts, ['fail', 'pass', 'fail']);
      assert.match((await s.gate(undefined, 'c1')).summary, /no baseline, because main has no report before c1/);
    },
    async 'finds a baseline through ancestry alone, and on another base branch'(s) {
      await s.at('c1', 'overrun', { branch: 'release' });
      await s.at('c3', 'overrun', PR);
      assert.match((await s.gate('c2', 'c3', { base_branch: 'release' })).summary, /nothing is known of c2/);
      await s.ancestry('c3 c2', 'c2 c1');
      assert.equal(await s.verdict('c2', 'c3', { base_branch: 'release' }), 'pass');
      assert.equal(await s.verdict('c2', 'c3'), 'inconclusive');
    },
    async 'says how each lane checked less'(s) {
      const suppressing = { command: 'compute-sanitizer --suppressions x.xml ./a' };
      const lanes = {
        missing: ['clean', undefined, /no report at head/],
        crashed: ['crash', 'crash', /crashed or failed/],
        fewer: [LOGS.clean + LOGS.clean, 'clean', /1 of the 2 runs of the sanitizer/],
        swapped: [
          ran('./a', 'clean') + ran('./b', 'clean'),
          ran('./a', 'clean') + ran('./c', 'clean'),
          /b did not run/,
        ],
        leaks: ['noLeak', 'clean', /leaks were not checked/],
        options: ['clean', 'clean', /with --suppressions x\.xml/, suppressing],
        added: [undefined, 'empty', /never checked/],
      };
      for (const [name, [base, head, , labels]] of Object.entries(lanes)) {
        if (base) await s.at('c1', base, { test: name });
        if (head) await s.at('c2', head, { ...PR, test: name, ...labels });
      }
      const gate = await s.gate('c1', 'c2');
      assert.deepEqual([gate.verdict, gate.lanes], ['inconclusive', { required: 7, checked: 0 }]);
      for (const { lane, reason } of gate.unchecked_lanes) assert.match(reason, lanes[lane.test][2]);
    },
    async 'excuses a part that is broken at base too, and no other'(s) {
      const suite = (...logs) => logs.map((log, n) => ran(`./test${n}`, log)).join('');
      await s.at('c1', suite('clean', 'crash', 'noCuda'));
      await s.at('c2', suite('clean', 'crash', 'noCuda'), PR);
      await s.at('c3', suite('crash', 'clean', 'noCuda'), PR);
      const { verdict, cut_short_lanes } = await s.gate('c1', 'c2');
      assert.equal(verdict, 'pass');
      assert.match(cut_short_lanes[0].reason, /^as in the baseline, test1 crashed or failed/);
      assert.match((await s.gate('c1', 'c3')).unchecked_lanes[0].reason, /^test0 crashed or failed: make it pass/);
      assert.equal((await s.lane('t')).state, 'unchecked');
    },
    async 'does not excuse a crash that comes sooner than at base'(s) {
      await s.at('c1', gtest(['One', 'Two'], 'Three', 'crash'));
      await s.at('c2', gtest(['One', 'Two'], 'Three', 'crash'), PR);
      await s.at('c3', gtest(['One'], 'Two', 'crash'), PR);
      assert.deepEqual([await s.verdict('c1', 'c2'), await s.verdict('c1', 'c3')], ['pass', 'inconclusive']);
    },
    async 'notices a missing shard that shares its test label with another'(s) {
      const shard = (commit, n, log, labels) =>
        s.at(commit, log, { run: `${commit}.${n}`, command: `compute-sanitizer ./test${n}`, ...labels });
      for (const n of [1, 2]) await shard('c1', n, 'clean');
      const verdicts = [];
      for (const [n, log] of [
        [1, 'clean'],
        [2, 'clean'],
        [3, 'crash'],
      ]) {
        await shard('c2', n, log, PR);
        verdicts.push(await s.verdict('c1', 'c2'));
      }
      assert.deepEqual(verdicts, ['inconclusive', 'pass', 'inconclusive']);

      await shard('c3', 1, 'clean', PR);
      assert.match((await s.gate('c1', 'c3')).unchecked_lanes[0].reason, /^test2 did not run.*`removed`/);
      assert.equal(await s.verdict('c1', 'c3', { removed: 'test2' }), 'pass');
    },
    async 'takes the retry of a job with a report for each program, whichever programs either try has'(s) {
      const job = async (commit, run, logs, labels) => {
        for (const [name, log] of Object.entries(logs))
          await s.at(commit, log, { run, command: `compute-sanitizer ./${name}`, ...labels });
      };
      const whole = { a: 'clean', b: 'clean' };
      for (const [test, other] of ['ab', 'ba']) {
        await job('c1', 1, { [test]: 'crash' }, { test });
        await job('c1', 2, whole, { test });
        await job('c2', 3, whole, { ...PR, test });
        await job('c3', 4, { ...whole, [test]: 'crash' }, { ...PR, test });
        await job('c3', 5, { [test]: 'clean' }, { ...PR, test });
        await job('c4', 6, { ...whole, [test]: 'crash' }, { ...PR, test });
        await job('c4', 7, { [other]: 'clean' }, { ...PR, test });
      }
      const checked = async (head) => (await s.gate('c1', head)).lanes.checked;
      assert.deepEqual([await checked('c2'), await checked('c3'), await checked('c4')], [2, 2, 0]);
    },
    async "counts a test runner's shards, however it deals out the tests"(s) {
      for (const [run, names] of [
        ['A', 'C'],
        ['B', 'D'],
      ].entries())
        await s.at('c1', gtest(names), { run });
      const verdicts = [];
      for (const [run, log] of [
        gtest(['New', 'B']),
        gtest(['New', 'B']),
        gtest(['A'], 'C', 'crash'),
        gtest(['A', 'C']),
      ].entries()) {
        await s.at('c2', log, { ...PR, run });
        verdicts.push(await s.verdict('c1', 'c2'));
      }
      assert.deepEqual(verdicts, ['inconclusive', 'inconclusive', 'inconclusive', 'pass']);
    },
    async 'takes no shard for the retry of a new one that crashed in other tests'(s) {
      await s.at('c1', gtest(['A', 'B', 'C']));
      await s.at('c2', gtest(['A']), { ...PR, run: 1 });
      await s.at('c2', gtest(['B'], 'C', 'crash'), { ...PR, run: 2 });
      assert.equal(await s.verdict('c1', 'c2'), 'inconclusive');
      await s.at('c2', gtest(['B', 'C']), { ...PR, run: 3 });
      assert.equal(await s.verdict('c1', 'c2'), 'pass');
    },
    async 'says so when a muted issue comes back'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.server.call('PATCH', `${s.name}/issues/${issue}`, { json: { mute: { reason: 'Known' } } });
      await s.at('c2', 'clean');
      await s.at('c3', 'overrun', PR);
      const { verdict, summary, regressed } = await s.gate('c2', 'c3');
      assert.equal(verdict, 'pass');
      assert.match(summary, /nothing new in 1 lane, except 1 muted issue\./);
      assert.match(regressed[0].reason, /^Fixed at base.*lift the mute if it should fail the gate\.$/);
      assert.doesNotMatch((await s.gate('c1', 'c3')).summary, /muted/);
    },
    async 'fails on a bug that a force-push took off the base branch'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c3', 'c5 c2');
      await s.at('c1', 'clean');
      const { issue } = await s.at('c2', 'overrun');
      await s.at('c3', 'clean');
      for (const head of ['c4', 'c5']) await s.at(head, 'overrun', PR);
      const gate = await s.gate('c3', 'c4');
      assert.deepEqual([gate.verdict, lists(gate)], ['fail', { new: [issue] }]);
      assert.equal(await s.verdict('c2', 'c5'), 'pass');
    },
    async 'also if its test went with it'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c3');
      await s.at('c1', gtest(['Old']));
      const { issue } = await s.at('c2', gtest(['Old'], 'New'));
      await s.at('c3', gtest(['Old']));
      await s.at('c4', gtest(['Old'], 'New'), PR);
      const gate = await s.gate('c3', 'c4');
      assert.deepEqual([gate.verdict, lists(gate)], ['fail', { new: [issue] }]);
    },
    async 'counts no hit and no fix that base does not descend from'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c1', 'c5 c2', 'c6 c3');
      await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      await s.at('c3', 'crash');
      for (const head of ['c5', 'c6']) await s.at(head, 'overrun', PR);
      const verdicts = async () => [await s.verdict('c2', 'c5'), await s.verdict('c3', 'c6')];
      assert.deepEqual(await verdicts(), ['fail', 'pass']);
      await s.at('c4', 'overrun');
      assert.deepEqual(await verdicts(), ['fail', 'pass']);
    },
    async 'knows a bug whose fix and return were both pushed away'(s) {
      await s.ancestry('c2 c1', 'c3 c2', 'c4 c1', 'c5 c4');
      for (const [n, log] of ['overrun', 'clean', 'overrun', 'crash'].entries()) await s.at(`c${n + 1}`, log);
      await s.at('c5', 'overrun', PR);
      assert.equal(await s.verdict('c4', 'c5'), 'pass');
    },
    async "takes a pool's hits only up to base"(s) {
      await s.at('c1', 'overrun', { gpu: 'L4' });
      await s.at('c2', 'overrun', { gpu: 'H100' });
      await s.at('c3', 'clean', { gpu: 'L4' });
      await s.at('c4', 'overrun', { gpu: 'H100' });
      await s.at('c9', 'overrun', { ...PR, gpu: 'L4' });
      assert.deepEqual([await s.verdict('c3', 'c9'), await s.verdict('c4', 'c9')], ['fail', 'pass']);
    },
    async "lets a clean run outweigh a stand-in's hit, but not a crash"(s) {
      await s.at('c1', 'overrun', { gpu: 'L4' });
      await s.at('c2', 'clean', { gpu: 'H100' });
      await s.at('c3', 'clean', { gpu: 'L4' });
      await s.at('c4', 'overrun', { gpu: 'H100' });
      await s.at('c5', 'crash', { gpu: 'L4' });
      await s.at('c6', 'clean', { gpu: 'L4' });
      await s.at('c9', 'overrun', { ...PR, gpu: 'L4' });
      assert.deepEqual([await s.verdict('c5', 'c9'), await s.verdict('c6', 'c9')], ['pass', 'fail']);
    },
    async "remembers a release branch's fix of an inherited bug, however long ago"(s) {
      await s.ancestry(...Array.from({ length: 30 }, (_, n) => `c${n + 2} c${n + 1}`));
      await s.at('c1', gtest([], 'Old'));
      await s.at('c2', gtest(['Old']), RELEASE);
      await s.through(3, 30, gtest(['New']), RELEASE);
      await s.at('c31', gtest([], 'New'), PR);
      assert.equal(await s.verdict('c30', 'c31', { base_branch: 'release' }), 'fail');
    },
    async 'follows an inherited bug through renames on either branch'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c3', 'c5 c1', 'c7 c3');
      await s.at('c1', gtest([], 'Old'));
      await s.at('c2', gtest([], 'OnMain'));
      await s.at('c3', gtest([], 'New'), RELEASE);
      await s.at('c4', gtest(['New']), RELEASE);
      await s.at('c5', gtest(['Old']), { branch: 'other' });
      await s.at('c7', gtest([], 'New'), PR);
      assert.equal(await s.verdict('c3', 'c7', { base_branch: 'release' }), 'pass');
      assert.equal(await s.verdict('c4', 'c7', { base_branch: 'release' }), 'fail');
      assert.equal(await s.verdict('c5', 'c7', { base_branch: 'other' }), 'fail');
    },
    async 'gives no credit for a fix to a branch that forked before the bug'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c2');
      await s.at('c1', 'clean');
      const { issue } = await s.at('c2', 'overrun');
      for (const head of ['c3', 'c4']) await s.at(head, 'clean', PR);
      assert.deepEqual(lists(await s.gate('c2', 'c3')), { unchecked: [issue] });
      assert.deepEqual(lists(await s.gate('c2', 'c4')), { fixed: [issue] });
    },
    async 'lets a retry make up for a crash, but not for a hit'(s) {
      await s.at('c1', 'clean');
      await s.at('c2', 'crash', PR);
      await s.at('c2', 'clean', { ...PR, run: 2 });
      assert.equal(await s.verdict('c1', 'c2'), 'pass');
      await s.at('c2', 'overrun', { branch: 'queue' });
      assert.equal(await s.verdict('c1', 'c2'), 'fail');
      assert.equal(await s.verdict('c1', 'c2', { head_branch: 'pr' }), 'pass');
    },
    async 'requires only the lanes that are asked for'(s) {
      for (const cuda of ['12.4', '12.8', '13.0']) await s.at('c1', 'clean', { cuda });
      for (const cuda of ['12.4', '12.8']) await s.at('c2', 'clean', { ...PR, cuda });
      const queries = [{}, { cuda: '12.*' }, { cuda: ['12.4', '13.0'] }, { lanes: 'reported' }, { test: 'typo' }];
      const verdicts = await Promise.all(queries.map((query) => s.verdict('c1', 'c2', query)));
      assert.deepEqual(verdicts, ['inconclusive', 'pass', 'inconclusive', 'pass', 'inconclusive']);
    },
    async 'refuses what it cannot read'(s) {
      await s.at('c1', 'clean');
      const refusals = [
        ['gate', { base: 'c1' }, 400, /\?head=/],
        ['gate', { head: 'c1', lanes: 'some' }, 400, /all or reported/],
        ['gate', { head: 'c1', format: 'pdf' }, 400, /format must be/],
        ['gate', { head: 'c1', limit: 1001 }, 400, /limit/],
        ['regressions', { base: 'c7', head: 'c1' }, 404, /the commit c7/],
        ['regressions', { base_cuda: '12.3' }, 400, /both/],
        ['regressions', { head: 'c1', head_cuda: '12.3' }, 400, /only one/],
        ['regressions', { base_cuda: '12.3', head_cuda: '12.4' }, 404, /cuda=12\.3/],
      ];
      for (const [path, query, status, message] of refusals)
        assertRefused(await s.request('GET', path, { query }), status, message);
    },
  }));

test('regressions', async (t) =>
  tellStories(t, await startServer(t), {
    async 'sort the issues of two commits into five lists'(s) {
      const ids = {};
      for (const [name, bug, ...logs] of [
        ['new', 'overrun', 'clean', 'clean', 'overrun'],
        ['regressed', 'misaligned', 'misaligned', 'clean', 'misaligned'],
        ['persisting', 'uninitialized', 'uninitialized', 'uninitialized', 'uninitialized'],
        ['fixed', 'leak', 'leak', 'leak', 'noLeak'],
        ['unchecked', 'race', 'race', 'race', 'noRace'],
      ]) {
        for (const [n, log] of logs.entries()) {
          const { issue } = await s.at(`c${n + 1}`, log, { test: name });
          await s.at(`c${n + 11}`, log, { test: name, branch: n === 2 ? 'pr' : 'other' });
          if (log === bug) ids[name] ??= [issue];
        }
      }
      for (const head of ['c3', 'c13']) {
        const regressions = await s.get('regressions', { base: 'c2', head });
        assert.deepEqual(
          Object.entries(lists(regressions)).map(([name, [first]]) => [name, [first]]),
          Object.entries(ids),
        );
        assert.match(regressions.unchecked[0].reason, /needs 3 clean runs/);
      }
      const lately = await s.get('regressions');
      assert.deepEqual(lists(lately).regressed, ids.regressed);
      assert.deepEqual([lately.regressed[0].last_clean.commit, lately.regressed[0].first_bad.commit], ['c2', 'c3']);
      assert.ok(!lists(lately).new.includes(ids.fixed[0]) && lists(lately).new.includes(ids.new[0]));
      const cut = await s.get('regressions', { limit: 1 });
      assert.deepEqual([cut.new.length, cut.counts], [1, lately.counts]);
      assert.deepEqual(lists(await s.get('regressions', { since: '2999-01-01' })), {});
    },
    async "don't call an issue fixed that came back before head"(s) {
      const { issue } = await s.at('c1', 'overrun');
      for (const [n, log] of ['clean', 'overrun', 'crash'].entries()) await s.at(`c${n + 2}`, log);
      assert.deepEqual(lists(await s.get('regressions', { base: 'c1', head: 'c2' })), { fixed: [issue] });
      assert.deepEqual(lists(await s.get('regressions', { base: 'c1', head: 'c4' })), { unchecked: [issue] });
    },
    async 'list what came between base and head in a lane that skipped head'(s) {
      const old = await s.at('c1', 'misaligned', { test: 'weekly' });
      for (const name of ['t', 'nightly', 'weekly']) await s.at('c2', 'clean', { test: name });
      const { issue } = await s.at('c3', 'overrun', { test: 'nightly' });
      await s.at('c3', 'misaligned', { test: 'weekly' });
      await s.at('c4', 'clean');
      const regressions = await s.get('regressions', { base: 'c2', head: 'c4' });
      assert.deepEqual(lists(regressions), { new: [issue], regressed: [old.issue] });
      assert.match(regressions.new[0].reason, /Last clean at c2, first bad at c3/);
    },
    async "don't credit a CUDA version with a fix in the code"(s) {
      for (const cuda of ['12.4', '12.8']) await s.at('c1', 'overrun', { cuda });
      await s.at('c2', 'clean', { cuda: '12.8' });
      const [entry] = (await s.get('regressions', { base_cuda: '12.4', head_cuda: '12.8' })).fixed;
      assert.equal(entry.environment_change, undefined);
      assert.match(entry.reason, /^Open under CUDA 12\.4.*hit there too/);
    },
    async "don't call an issue open that the branch has fixed since an upgrade"(s) {
      await s.at('c1', 'overrun', { cuda: '12.4' });
      const { issue } = await s.at('c2', 'overrun', { cuda: '13.0' });
      await s.at('c3', 'clean', { cuda: '13.0' });
      assert.equal((await s.issue(issue)).status, 'fixed');
      const [entry] = (await s.get('regressions', { base_cuda: '12.4', head_cuda: '13.0' })).fixed;
      assert.match(entry.reason, /^Hit in its last run under CUDA 12\.4/);
    },
    async 'list 100 issues unless asked for more, and count them all'(s) {
      await s.at(
        'c1',
        Array.from({ length: 101 }, (_, n) =>
          LOGS.overrun.replace('fill(', `fill${n}(`).replace('.cu:18', `${n}.cu:18`),
        ).join(''),
      );
      const [cut, whole] = [await s.get('regressions'), await s.get('regressions', { limit: 1000 })];
      assert.deepEqual([cut.new.length, cut.counts.new, whole.new.length], [100, 101, 101]);
      assert.equal((await s.get('regressions', { format: 'sarif' })).runs[0].results.length, 101);
    },
    async 'say when silence came with another GPU'(s) {
      await s.at('c1', 'overrun', { gpu: 'H100' });
      await s.at('c2', 'clean', { gpu: 'T4' });
      const [entry] = (await s.get('regressions', { base: 'c1', head: 'c2' })).unchecked;
      assert.deepEqual(entry.environment_change, [{ label: 'gpu', from: 'H100', to: 'T4' }]);
    },
    async "between CUDA versions agree with the issue's page"(s) {
      const { issue } = await s.at('c1', 'overrun', { cuda: '13.0' });
      await s.at('c2', 'overrun', { cuda: '12.4', test: 'old' });
      await s.at('c3', 'clean', { cuda: '13.0' });
      await s.at('c3', 'clean', { cuda: '12.4' });
      await s.retire('old');
      assert.deepEqual(lists(await s.get('regressions', { base_cuda: '13.0', head_cuda: '12.4' })), {});
      await s.at('c4', 'overrun', { cuda: '12.4' });
      await s.at('c5', 'overrun', { cuda: '13.0' });
      const [entry] = (await s.get('regressions', { base_cuda: '12.4', head_cuda: '13.0' })).persisting;
      assert.deepEqual(entry.first_bad, (await s.issue(issue)).first_bad);
    },
    async 'compare two CUDA versions'(s) {
      const pair = async (name, before, after) => {
        const reports = [await s.at('c1', before, { test: name, cuda: '12.3' })];
        if (after) reports.push(await s.at('c2', after, { test: name, cuda: '12.4.1' }));
        return [...new Set(reports.flatMap(({ findings }) => findings.map(({ issue }) => issue)))].filter(Boolean);
      };
      const expected = {
        new: await pair('a', 'clean', 'overrun'),
        persisting: await pair('b', 'uninitialized', 'uninitialized'),
        fixed: await pair('c', 'leak', 'noLeak'),
        unchecked: await pair('d', 'misaligned'),
      };
      const regressions = await s.get('regressions', { base_cuda: '12.3', head_cuda: '12.4' });
      assert.deepEqual(lists(regressions), expected);
      assert.deepEqual(regressions.new[0].environment_change, [{ label: 'cuda', from: '12.3', to: '12.4.1' }]);
      assert.equal(regressions.new[0].last_clean.commit, 'c1');
    },
  }));

test('formats', async (t) => {
  const s = new Story(await startServer(t));
  const name = '<b>"x"</b> | `[y](z)` & {0}';
  const hostile = LOGS.overrun.replaceAll('planted.cu', 'my dir/<i>&.cu');
  await s.at('c1', 'clean', { test: name });
  await s.at('c1', 'misaligned', { test: 'gone' });
  const { issue } = await s.at('c2', hostile, { ...PR, test: name });
  await s.at('c3', 'clean', { ...PR, test: name });
  const ask = (head, query, headers) => s.request('GET', 'gate', { query: { base: 'c1', head, ...query }, headers });

  await t.test('keep the status and the verdict, by parameter and by Accept', async () => {
    const types = {
      text: 'text/plain',
      markdown: 'text/markdown',
      sarif: 'application/sarif+json',
      junit: 'application/xml',
    };
    for (const [head, status, verdict] of [
      ['c1', 200, 'pass'],
      ['c2', 409, 'fail'],
      ['c3', 424, 'inconclusive'],
    ]) {
      for (const [format, type] of Object.entries(types)) {
        const reply = await ask(head, { format });
        assert.deepEqual([reply.status, reply.headers.get('Warpwatch-Verdict')], [status, verdict]);
        assert.ok(reply.headers.get('Content-Type').startsWith(type));
        assert.equal((await ask(head, {}, { Accept: type })).text, reply.text);
        if (format === 'text') assert.ok(reply.text.startsWith(`${verdict}: `), reply.text);
      }
    }
  });
  await t.test('Markdown keeps names as text', async () => {
    const { text } = await ask('c2', { format: 'markdown' });
    assert.match(text, /^## Warpwatch: fail\n/);
    assert.ok(text.includes(`](<${s.server.url}/#/p/${s.name}/issues/${issue}?branch=pr>)`), text);
    assert.doesNotMatch(text.replace(/(`+).*?\1(?!`)/g, ''), /(?<!\\)<[bi]>|\[y\]/);
  });
  await t.test('SARIF keeps an unchecked issue open', async () => {
    const { version, runs } = (await ask('c2', { format: 'sarif' })).json;
    const [blocking, unchecked] = runs[0].results;
    assert.deepEqual(
      [version, blocking.level, blocking.baselineState, unchecked.level],
      ['2.1.0', 'error', 'new', 'note'],
    );
    assert.deepEqual(blocking.locations[0].physicalLocation, {
      artifactLocation: { uri: 'my%20dir/%3Ci%3E%26.cu' },
      region: { startLine: 18 },
    });
    assert.deepEqual(
      runs[0].tool.driver.rules.map((rule) => rule.id),
      ['out-of-bounds', 'misaligned'],
    );
    assert.equal((await ask('c3', { format: 'sarif' })).json.runs[0].invocations[0].executionSuccessful, false);
  });
  await t.test('JUnit counts failures and unchecked lanes', async () => {
    const { text } = await ask('c2', { format: 'junit' });
    assert.match(text, /tests="4" failures="2" errors="1" skipped="1"/);
    assert.match(text, /file="my dir\/&lt;i&gt;&amp;\.cu"/);
  });
  await t.test('regressions have them too', async () => {
    const reply = await s.request('GET', 'regressions', { query: { base: 'c1', head: 'c2', format: 'text' } });
    assert.match(reply.text, /^regressions: 1 new, 1 unchecked\.\n/);
  });
});
