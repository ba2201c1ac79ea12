import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, startServer } from '../support/server.mjs';
import { gtest, madeAt, ran, tellStories } from '../support/story.mjs';

/** Uploads each program's log as a job of its own. Gives the last report. */
async function shards(s, commit, logs) {
  let report;
  for (const [name, log] of Object.entries(logs))
    report = await s.at(commit, log, { run: commit + name, command: `compute-sanitizer ./${name}` });
  return report;
}

test('what shows an issue absent', async (t) =>
  tellStories(t, await startServer(t), {
    async 'a fix names the reports that show it'(s) {
      const before = await s.at('c1', 'clean');
      const bad = await s.at('c2', 'overrun');
      const last = await s.at('c3', 'overrun');
      const after = await s.at('c4', 'clean');
      const issue = await s.issue(bad.issue);
      assert.equal(issue.status, 'fixed');
      assert.deepEqual(
        [issue.last_clean, issue.first_bad, issue.last_hit, issue.first_clean].map((seen) => [
          seen.commit,
          seen.report,
        ]),
        [before, bad, last, after].map((report) => [report.labels.commit, report.id]),
      );
      assert.match(issue.reason, /Last hit at c3, and absent from c4 on/);
      assert.equal(await s.status(bad.issue, 'release'), 'unseen');
      await s.listed(bad.issue, 'fixed');
    },
    async 'a broken run says why it proves nothing'(s) {
      const { issue } = await s.at('c1', 'overrun');
      const reasons = { crash: /crashed or failed/, empty: /never checked/, misaligned: /cut short by a fault/ };
      for (const [n, [log, reason]] of Object.entries(reasons).entries()) {
        await s.at(`c${n + 2}`, log);
        assert.equal(await s.status(issue), 'open');
        assert.match((await s.issue(issue)).reason, reason);
      }
    },
    async 'uploads without a test are only counted'(s) {
      const { issue } = await s.at('c1', 'overrun', { test: undefined });
      await s.through(2, 4, 'clean', { test: undefined });
      const { status, not_seen_in, reason } = await s.issue(issue);
      assert.deepEqual([status, not_seen_in], ['open', 3]);
      assert.match(reason, /\?test=/);
    },
    async 'a named part that ran whole is enough beside another that crashes'(s) {
      const { issue } = await s.at('c1', ran('./a', 'overrun') + ran('./b', 'crash'));
      await s.at('c2', ran('./b', 'clean') + ran('./c', 'clean'));
      assert.match((await s.issue(issue)).reason, /Not checked at c2 in t \(memcheck\): a did not run/);
      await s.at('c3', ran('./a', 'clean') + ran('./b', 'crash'));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a test that passed before another fault is enough, and one that never ran is not'(s) {
      const { issue } = await s.at('c1', gtest(['One'], 'Two'));
      await s.at('c2', gtest([], 'One', 'misaligned'));
      assert.equal(await s.status(issue), 'open');
      await s.at('c3', gtest(['One', 'Three']));
      assert.match((await s.issue(issue)).reason, /a test that hit it did not run/);
      await s.at('c4', gtest(['One', 'Two'], 'Three', 'misaligned'));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a run with a file for each process needs them all'(s) {
      const upload = (commit, rank, log) => s.at(commit, log, { run: commit, file: `rank${rank}.log` });
      await upload('c1', 0, 'clean');
      const { issue } = await upload('c1', 1, 'overrun');
      await upload('c2', 0, 'clean');
      assert.match((await s.issue(issue)).reason, /it has 1 of the 2 runs of the sanitizer/);
      await upload('c2', 1, 'clean');
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'jobs that run different programs under one test are shards, not retries'(s) {
      const shard = (commit, n, log) =>
        s.at(commit, log, {
          run: `${commit}.${n}`,
          command: `compute-sanitizer --log-file ${commit} /${commit}/test${n}`,
        });
      const { issue } = await shard('c1', 1, 'overrun');
      await shard('c1', 2, 'clean');
      await shard('c2', 2, 'clean');
      const { status, flaky, absent, reason } = await s.issue(issue);
      assert.deepEqual([status, flaky, absent], ['open', false, 0]);
      assert.match(reason, /test1 did not run/);
      await shard('c2', 1, 'clean');
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a program that hit it, and has crashed since, must still run whole'(s) {
      const both = (a, b) => ran('./a', a) + ran('./b', b);
      const { issue } = await s.at('c1', both('overrun', 'overrun'));
      await s.through(2, 40, both('overrun', 'crash'));
      await s.at('c41', both('clean', 'crash'));
      assert.match((await s.issue(issue)).reason, /Not checked at c41 in t \(memcheck\): b crashed/);
      await s.at('c42', both('clean', 'clean'));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'but not once it has, while another program still hit it'(s) {
      const both = (a, b) => ran('./a', a) + ran('./b', b);
      const { issue } = await s.at('c1', both('overrun', 'overrun'));
      await s.at('c2', both('overrun', 'crash'));
      await s.at('c3', both('overrun', 'clean'));
      await s.at('c4', both('clean', 'crash'));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a test or program that is renamed while it is hit takes the old name off the list'(s) {
      const { issue } = await s.at('c1', ran('./a', gtest([], 'Old')) + ran('./b 1', 'overrun'));
      await s.at('c2', ran('./a', gtest([], 'New')) + ran('./b 2', 'overrun'));
      await s.at('c3', ran('./a', gtest(['New'])) + ran('./b 2', 'clean'));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'each shard that hit it must show it gone, also one that was lost in between'(s) {
      const { issue } = await shards(s, 'c1', { a: 'overrun', b: 'overrun' });
      await shards(s, 'c2', { a: 'overrun' });
      await shards(s, 'c3', { b: 'overrun' });
      await shards(s, 'c4', { b: 'clean' });
      assert.equal(await s.status(issue), 'open');
      await shards(s, 'c5', { a: 'clean', b: 'clean' });
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a renamed shard is not lost'(s) {
      const { issue } = await shards(s, 'c1', { a: 'overrun', b: 'overrun' });
      await shards(s, 'c2', { a: 'overrun', c: 'overrun' });
      await shards(s, 'c3', { a: 'clean', c: 'clean' });
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a shard is gone for good after 30 hits without it'(s) {
      const { issue } = await shards(s, 'c1', { a: 'overrun', b: 'overrun' });
      for (let n = 2; n <= 30; n++) await shards(s, `c${n}`, { a: 'overrun' });
      await shards(s, 'c32', { a: 'clean' });
      assert.equal(await s.status(issue), 'open');
      await shards(s, 'c31', { a: 'overrun' });
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'runs that differ only in their arguments are retries'(s) {
      const seeded = (seed) => ({ run: seed, command: `compute-sanitizer ./a --seed ${seed}` });
      const { issue } = await s.at('c1', 'overrun', seeded(1));
      await s.at('c1', 'clean', seeded(2));
      await s.at('c2', 'clean', seeded(3));
      const { flaky, absent } = await s.issue(issue);
      assert.deepEqual([flaky, absent, await s.verdict('c1', 'c2')], [true, 1, 'pass']);
    },
    async 'a machine with more cores runs the same tests'(s) {
      const commands = (n) => [`ctest -j${n}`, `ctest -j ${n}`, `make -j${n} check`, `pytest -n${n}`];
      const run = async (commit, log, cores) => {
        let report;
        for (const [test, command] of commands(cores).entries())
          report = await s.at(commit, log, { test, command: `compute-sanitizer ${command}` });
        return report;
      };
      const { issue } = await run('c1', 'overrun', 8);
      await run('c2', 'clean', 16);
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'one console log feeds the lane of each tool in it'(s) {
      const suite = (first, second) => ran('./a', first) + ran('--tool initcheck ./a', second);
      const { issue } = await s.at('c1', suite('clean', 'uninitialized'));
      await s.at('c2', ran('./a', 'clean'));
      assert.equal(await s.status(issue), 'open');
      await s.at('c3', suite('crash', 'clean'));
      assert.equal(await s.status(issue), 'fixed');
      assert.deepEqual(
        (await s.get('lanes')).lanes.map((lane) => lane.tool),
        ['memcheck', 'initcheck'],
      );
    },
    async 'a silent log stops counting once its test is seen under another tool, on the same branch only'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      await s.at('c3', 'uninitialized', { branch: 'pr' });
      await s.listed(issue, 'fixed');
      await s.at('c3', 'uninitialized');
      await s.listed(issue, 'open');
      await s.at('c4', 'clean', { command: 'compute-sanitizer ./a' });
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'an option that hides errors counts only while it is new'(s) {
      const run = (options) => ({ command: `/usr/local/cuda/bin/compute-sanitizer ${options} ./a` });
      const standing = '--kernel-name-exclude kns=cublas';
      const { issue } = await s.at('c1', 'overrun', run(standing));
      await s.at('c2', 'clean', run(`${standing} --suppressions /tmp/job7/known.xml`));
      assert.match((await s.issue(issue)).reason, /it ran with --suppressions known\.xml/);
      await s.at('c3', 'clean', run(standing));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'the same holds for a command that the log echoes'(s) {
      const { issue } = await s.at('c1', ran('--kernel-name-exclude kns=cublas ./a', 'overrun'));
      await s.at('c2', ran('--kernel-name-exclude kns=fill ./a', 'clean'));
      assert.match((await s.issue(issue)).reason, /it ran with --kernel-name-exclude kns=fill/);
      await s.at('c3', ran('--kernel-name-exclude kns=cublas ./a', 'clean'));
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a leak needs a leak check'(s) {
      const { issue } = await s.at('c1', 'leak');
      await s.at('c2', 'clean');
      assert.match((await s.issue(issue)).reason, /--leak-check full/);
      await s.at('c3', 'noLeak');
      assert.equal(await s.status(issue), 'fixed');
    },
  }));

test('statuses over time', async (t) =>
  tellStories(t, await startServer(t), {
    async 'a race needs three absences, and a retry counts as one'(s) {
      const { issue } = await s.at('c1', 'race');
      await s.at('c2', 'noRace');
      await s.at('c2', 'noRace', { run: 2 });
      const { status, absent, needed } = await s.issue(issue);
      assert.deepEqual([status, absent, needed], ['open', 2, 3]);
      await s.at('c3', 'noRace');
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a flaky issue must be absent until a miss by chance is below 1%'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c1', 'clean', { run: 2 });
      await s.through(2, 7, 'clean');
      const { flaky, hit_rate, absent, needed } = await s.issue(issue);
      assert.deepEqual([flaky, hit_rate, absent, needed], [true, 0.5, 6, 7]);
      await s.at('c8', 'clean');
      await s.at('c9', 'overrun');
      const back = await s.issue(issue);
      assert.deepEqual([back.status, back.flaky, back.needed], ['regressed', false, 1]);
    },
    async 'the runs while it seemed fixed count in its hit rate'(s) {
      let issue;
      for (let n = 1; n <= 9; n++) issue = (await s.at(`c${n}`, n % 4 === 1 ? 'overrun' : 'clean')).issue;
      const { flaky, hit_rate, needed } = await s.issue(issue);
      assert.deepEqual([flaky, hit_rate.toFixed(3), needed], [true, '0.333', 12]);
    },
    async 'a re-run of a commit far back is history'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.through(2, 12, 'clean');
      await s.listed(issue, 'fixed');
      await s.at('c1', 'overrun', { run: 2, commit_time: undefined });
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a late report far back changes what came after it'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.through(2, 20, 'crash');
      await s.through(22, 40, 'overrun');
      await s.server.caughtUp(s.name);
      await s.at('c21', 'clean');
      assert.equal((await s.issue(issue)).first_bad.commit, 'c22');
      await s.listed(issue, 'regressed');
    },
    async 'a fix that a much later side commit withdrew returns when that report goes'(s) {
      await s.ancestry('c2 c1', 'c30 c1');
      const { issue } = await s.at('c1', 'overrun');
      await s.through(2, 20, 'clean');
      const side = await s.at('c30', 'overrun');
      await s.listed(issue, 'open');
      await s.server.caughtUp(s.name);
      await s.request('DELETE', `reports/${side.id}`);
      assert.equal(await s.status(issue), 'fixed');
      await s.listed(issue, 'fixed');
    },
    async 'a comeback in another lane is a regression, unless some lane never lost it'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      await s.at('c3', 'overrun', { test: 'u' });
      assert.equal(await s.status(issue), 'regressed');
      await s.at('c1', 'overrun', { test: 'v' });
      assert.equal(await s.status(issue), 'open');
    },
    async 'nor if ancestry that comes later shows that it never had the fix'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      await s.at('c3', 'overrun', { test: 'u' });
      await s.listed(issue, 'regressed');
      await s.server.caughtUp(s.name);
      await s.ancestry('c2 c1', 'c3 c1');
      await s.listed(issue, 'open');
    },
    async 'a side commit neither fixes nor regresses'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c2 c3', 'c5 c4', 'c6 c4', 'c7 c5 c6');
      const { issue } = await s.at('c2', 'overrun');
      await s.at('c3', 'clean');
      const aside = await s.issue(issue);
      assert.equal(aside.status, 'unchecked');
      assert.match(aside.evidence[0].reason, /Clean at c3, which doesn't descend from the last hit/);
      await s.at('c5', 'clean');
      assert.equal(await s.status(issue), 'fixed');
      await s.at('c6', 'overrun');
      assert.equal(await s.status(issue), 'open');
      await s.at('c7', 'clean');
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a force-push shows also in a run that proves nothing'(s) {
      await s.ancestry('c2 c1', 'c3 c1', 'c4 c2 c3');
      const { issue } = await s.at('c2', gtest(['Old'], 'New'));
      await s.at('c3', gtest(['Old']));
      await s.listed(issue, 'unchecked');
      await s.at('c4', 'crash');
      await s.listed(issue, 'open');
    },
    async 'a fix that is pushed away is none, until a merge brings it back as it was'(s) {
      await s.ancestry(...Array.from({ length: 19 }, (_, n) => `c${n + 2} c${n + 1}`), 'c21 c1', 'c22 c20 c21');
      const { issue } = await s.at('c1', 'overrun');
      await s.through(2, 20, 'clean');
      await s.server.caughtUp(s.name);
      const fixed = await s.issue(issue);
      await s.at('c21', 'crash');
      assert.match((await s.issue(issue)).reason, /It was gone at c2, which the branch no longer descends from/);
      await s.listed(issue, 'open');
      await s.at('c22', 'crash');
      await s.listed(issue, 'fixed');
      assert.deepEqual((await s.issue(issue)).evidence, fixed.evidence);
      assert.equal((await s.issue(issue)).reason, fixed.reason);
    },
    async 'a side commit that is clean, or older than the bug, leaves a fix alone'(s) {
      await s.ancestry('c2 c1', 'c3 c2', 'c4 c3', 'c5 c4', 'c6 c2', 'c7 c1');
      const { issue } = await s.at('c2', 'race');
      await s.through(3, 6, 'noRace');
      assert.equal(await s.status(issue), 'fixed');
      await s.at('c7', 'crash', { tool: 'racecheck' });
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'a rewritten branch can still fix an issue'(s) {
      await s.ancestry('c2 c1', 'c3 c1', ...Array.from({ length: 10 }, (_, n) => `c${n + 4} c${n + 3}`));
      const { issue } = await s.at('c2', 'overrun');
      await s.through(3, 12, 'clean');
      assert.match((await s.issue(issue)).reason, /no longer descends from, as after a force-push/);
      await s.listed(issue, 'unchecked');
      await s.at('c13', 'clean');
      assert.equal(await s.status(issue), 'fixed');
    },
    async 'the edge of a shallow clone is no root'(s) {
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      await s.ancestry('c1');
      await s.ancestry('c2');
      assert.equal(await s.status(issue), 'fixed');
      await s.ancestry('c1 c2');
      await s.listed(issue, 'open');
    },
    async "a pull request's commit_time moves nothing on the default branch"(s) {
      await s.at('c2', 'clean', { branch: 'pr', commit_time: madeAt('c0') });
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      await s.at('c1', 'overrun', { branch: 'pr', commit_time: madeAt('c9') });
      assert.equal(await s.status(issue), 'fixed');
      await s.at('c3', 'overrun', { branch: 'pr' });
      assert.equal(await s.verdict('c2', 'c3'), 'fail');
    },
    async 'a hit that comes with a new toolkit is labelled so'(s) {
      const before = await s.at('c1', 'clean', { cuda: '12.3', gpu: 'H100' });
      const { issue } = await s.at('c2', 'overrun', { cuda: '12.4', gpu: 'H100' });
      const { environment_change, last_clean } = await s.issue(issue);
      assert.deepEqual(environment_change, [{ label: 'cuda', from: '12.3', to: '12.4' }]);
      assert.equal(last_clean.report, before.id);
    },
    async 'deleting a report takes back what it showed, and its lane and branch'(s) {
      const { issue } = await s.at('c1', 'overrun');
      const mistakes = [await s.at('c2', 'clean'), await s.at('c2', 'clean', { branch: 'typo' })];
      await s.listed(issue, 'fixed');
      for (const { id } of mistakes) await s.request('DELETE', `reports/${id}`);
      assert.equal(await s.status(issue), 'open');
      await s.listed(issue, 'open');
      await eventually(async () => (await s.get('branches')).branches.length === 1);
      assert.deepEqual((await s.get('commits')).commits, [{ commit: 'c1', time: madeAt('c1'), subject: null }]);
    },
    async 'a run that gains a file, and looks fixed without it, is no second comeback'(s) {
      const { issue } = await s.at('c1', 'overrun');
      for (const [commit, log, status] of [
        ['c2', 'clean', 'fixed'],
        ['c3', 'overrun', 'regressed'],
        ['c4', 'clean', 'fixed'],
        ['c4', 'overrun', 'regressed'],
      ]) {
        await s.at(commit, log, { run: 1 });
        await s.listed(issue, status);
      }
      const { activity } = await s.get(`issues/${issue}/activity`);
      assert.deepEqual(activity.map(({ action }) => action).sort(), ['fixed', 'fixed', 'new', 'regressed', 'unfixed']);
    },
    async 'a merge joins two histories'(s) {
      const first = await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      const second = await s.at('c3', 'misaligned');
      await s.server.caughtUp(s.name);
      await s.server.post(`${s.name}/issues/${first.issue}/merge`, { issues: [second.issue] });
      assert.equal(await s.status(first.issue), 'regressed');
      await s.listed(first.issue, 'regressed');
      const { activity } = await s.get(`issues/${first.issue}/activity`);
      assert.ok(activity.some(({ action }) => action === 'fixed'));
      assert.ok(!activity.some(({ action }) => action === 'regressed'), 'regrouping is no news');
    },
  }));
