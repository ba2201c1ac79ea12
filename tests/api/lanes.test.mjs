import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRefused } from '../support/people.mjs';
import { capture, startServer } from '../support/server.mjs';
import { madeAt, Story, tellStories } from '../support/story.mjs';

test('lanes', async (t) =>
  tellStories(t, await startServer(t), {
    async 'say how they last reported'(s) {
      for (const name of ['fine', 'late', 'broken', 'nightly']) await s.at('c1', 'clean', { test: name });
      for (const name of ['fine', 'late']) await s.through(2, 4, 'clean', { test: name });
      await s.at('c4', 'clean', { test: 'nightly' });
      await s.at('c5', 'overrun', { test: 'fine' });
      const crash = await s.at('c5', 'crash', { test: 'broken' });
      const { lanes } = await s.get('lanes');
      assert.deepEqual(
        lanes.map((lane) => `${lane.test} ${lane.state} ${lane.commits_behind}`),
        ['fine reporting 0', 'late missing 1', 'broken unchecked 0', 'nightly reporting 1'],
      );
      assert.deepEqual([lanes[2].last_report.report, lanes[2].last_report.outcome], [crash.id, 'inconclusive']);
      const page = await s.get('lanes', { limit: 3 });
      assert.deepEqual([...page.lanes, ...(await s.get('lanes', { cursor: page.next })).lanes], lanes);
    },
    async 'show the outcome of a whole run, not of its last file'(s) {
      const files = [];
      for (const [file, log] of ['clean', 'overrun', 'clean'].entries())
        files.push(await s.at('c1', log, { run: 1, file }));
      const { report, outcome } = (await s.lane('t')).last_report;
      assert.deepEqual([report, outcome], [files[1].id, 'findings']);
    },
    async 'retired by a person, leave their issues unchecked and stop blocking'(s) {
      const only = await s.at('c1', 'misaligned', { test: 'old' });
      const both = await s.at('c1', 'overrun', { test: 'old' });
      await s.at('c1', 'overrun');
      await s.at('c2', 'clean');
      assert.deepEqual([await s.status(both.issue), await s.verdict('c1', 'c2')], ['open', 'inconclusive']);
      const lane = await s.retire('old');
      assert.deepEqual([lane.state, lane.retired_by, lane.retired_at > 0], ['retired', 'admin', true]);
      assert.deepEqual([await s.status(both.issue), await s.verdict('c1', 'c2')], ['fixed', 'pass']);
      await s.listed(only.issue, 'unchecked');
      assert.equal((await s.retire('old', 'DELETE')).retired_by, undefined);
      await s.listed(only.issue, 'open');

      const other = new Story(s.server);
      await other.at('c1', 'clean');
      assertRefused(await other.request('PUT', `lanes/${lane.id}/retirement`), 404, /no lane/);
    },
    async 'that are all retired keep a fix only if no hit came after it'(s) {
      const [early, late] = [await s.at('c1', 'overrun'), await s.at('c1', 'misaligned')];
      await s.at('c1', 'overrun', { test: 'u' });
      for (const commit of ['c1', 'c3']) await s.at(commit, 'misaligned', { test: 'u' });
      await s.at('c2', 'clean');
      for (const name of ['t', 'u']) await s.retire(name);
      assert.deepEqual([await s.status(early.issue), await s.status(late.issue)], ['fixed', 'unchecked']);
    },
    async 'retire after both 30 commits and 14 days, and come back with a report'(s) {
      const { issue } = await s.at('c1', 'overrun', { test: 'old' });
      const fixed = await s.at('c1', 'misaligned', { test: 'done' });
      await s.at('c2', 'clean', { test: 'done' });
      await s.through(3, 32, 'clean');
      assert.equal(await s.status(issue), 'open');
      await s.at('c400', 'clean');
      assert.deepEqual([await s.status(issue), await s.status(fixed.issue)], ['unchecked', 'fixed']);
      await s.listed(issue, 'unchecked');
      assert.equal(await s.verdict('c400', 'c400'), 'pass');
      await s.at('c400', 'crash', { test: 'old' });
      await s.listed(issue, 'open');
    },
    async 'are not retired by time alone'(s) {
      const { issue } = await s.at('c1', 'overrun', { test: 'old' });
      await s.through(400, 428, 'clean');
      assert.equal(await s.status(issue), 'open');
      await s.at('c429', 'clean');
      assert.equal(await s.status(issue), 'unchecked');
    },
    async 'are cut to 50 for an issue, and to 10 for an entry of a list'(s) {
      const uploads = Array.from({ length: 51 }, (_, n) => s.at('c1', 'overrun', { test: `t${n}` }));
      const [{ issue }] = await Promise.all(uploads);
      const { evidence, lane_count } = await s.issue(issue);
      assert.deepEqual([evidence.length, lane_count], [50, 51]);
      assert.equal((await s.get(`issues/${issue}/history`)).lanes.length, 50);
      assert.equal((await s.get('regressions')).new[0].lanes.length, 10);
      assert.equal((await s.get('lanes')).lanes.length, 51);
      assertRefused(await s.request('GET', 'lanes', { query: { limit: 1001 } }), 400, /limit/);
    },
    async 'are searched 20 commits back for the last clean one'(s) {
      await s.at('c1', 'clean');
      await s.through(2, 20, 'crash');
      const near = await s.at('c21', 'overrun');
      const far = await s.at('c22', 'misaligned');
      assert.equal((await s.issue(near.issue)).last_clean.commit, 'c1');
      assert.equal((await s.issue(far.issue)).last_clean, undefined);
    },
    async "draw an issue's strip"(s) {
      const reports = [await s.at('c1', 'clean'), await s.at('c2', 'overrun'), await s.at('c3', 'crash')];
      const { issue } = await s.at('c4', 'overrun', { test: 'u' });
      const states = ({ lanes }) =>
        Object.fromEntries(lanes.map((row) => [row.lane.test, row.cells.map((cell) => cell.state).join(' ')]));
      const strip = await s.get(`issues/${issue}/history`);
      assert.deepEqual(states(strip), { t: 'clean hit unchecked none', u: 'none none none hit' });
      const { cells } = strip.lanes.find((row) => row.lane.test === 't');
      assert.deepEqual(
        cells.map((cell) => cell.report),
        [...reports.map((report) => report.id), undefined],
      );
      assert.match(cells[2].reason, /crashed/);
      const { next } = await s.get(`issues/${issue}/history`, { limit: 3 });
      const older = await s.get(`issues/${issue}/history`, { cursor: next });
      assert.deepEqual([older.commits, older.next], [[{ commit: 'c1', time: madeAt('c1') }], null]);
    },
  }));

test('commits', async (t) =>
  tellStories(t, await startServer(t), {
    async 'that are known add nothing, however the log was saved'(s) {
      assert.deepEqual(await s.ancestry('c3 c2', 'c2 c1'), { commits: 2, added: 2 });
      const body = `\ufeffc3 ${madeAt('c3')} c2\r\n\r\nc2  ${madeAt('c2')} c1 \r\n`;
      assert.deepEqual((await s.request('POST', 'commits', { body })).json, { commits: 2, added: 0 });
    },
    async 'are one in upper and in lower case, while a build id stays as it was given'(s) {
      const hash = 'abcdef0123456789abcdef0123456789abcdef01';
      const later = { commit_time: madeAt('c2') };
      await s.at('c1', 'clean');
      for (const name of [hash.toUpperCase(), 'FEDCBA98']) await s.at(name, 'clean', later);
      for (const head of [hash, hash.toUpperCase(), 'abcdef01', 'ABCDEF01', 'FEDCBA98', 'fedcba98'])
        assert.equal(await s.verdict('c1', head), 'pass', head);
      const names = async () => (await s.get('commits')).commits.map(({ commit }) => commit);
      assert.deepEqual(await names(), ['FEDCBA98', hash, 'c1']);
      await s.at('FEDCBA98'.repeat(5), 'clean', later);
      assert.deepEqual(await names(), ['fedcba98'.repeat(5), hash, 'c1']);
    },
    async 'are refused by line, and then none is stored'(s) {
      await s.ancestry('c2 c1');
      const parents = (count) => Array.from({ length: count }, (_, n) => `p${n}`).join(' ');
      const lines = (count, rest = '') => Array.from({ length: count }, (_, n) => `n${n} 5 ${rest}\n`).join('');
      const refusals = [
        ['', 400, /no commits/],
        ['a 1\ncommit 3f2a9c\n', 400, /line 2: .*git log --format='%H %ct %P'/],
        ["'a 1 b'\n", 400, /line 1: a name has a quote/],
        [`${'a'.repeat(513)} 1`, 400, /line 1: .* 512 bytes/],
        [`a 1 ${parents(101)}`, 400, /line 1: more than 100 parents/],
        [Buffer.from('a 1', 'utf16le'), 400, /not UTF-8/],
        ['a 1\nb 2 b\n', 400, /line 2: the ancestors of b run in a circle/],
        ['a 1\nc1 2 c2\n', 400, /line 2: the ancestors of c1/],
        [lines(20_001), 413, /more than 20000 commits/],
        [lines(601, parents(100)), 413, /60000 parents/],
        [' '.repeat(4 * 2 ** 20 + 1), 413, /./],
      ];
      for (const [body, status, message] of refusals)
        assertRefused(await s.request('POST', 'commits', { body }), status, message);
      assert.equal((await s.request('POST', 'commits', { body: 'a 1' })).json.added, 1);
    },
    async 'are listed for pickers, with branches and CUDA versions'(s) {
      for (const [commit, cuda] of Object.entries({ c1: '12.10', c2: '12.4', c11: '9.2' }))
        await s.at(commit, 'clean', { cuda });
      await s.at(undefined, 'clean');
      await s.at('c12', 'clean', { branch: 'Feature/x', cuda: '13.0' });
      const names = async (query) => (await s.get('commits', query)).commits.map(({ commit }) => commit);
      assert.deepEqual(await names({ q: 'c1' }), ['c11', 'c1']);
      assert.deepEqual(await names({ cursor: (await s.get('commits', { limit: 1 })).next }), ['c2', 'c1']);
      assertRefused(await s.request('GET', 'commits', { query: { cursor: '7' } }), 400, /cursor/);
      const first = await s.get('branches', { limit: 1 });
      const second = await s.get('branches', { cursor: first.next });
      assert.deepEqual([first.branches[0].name, second.branches[0].name, second.next], ['Feature/x', 'main', null]);
      assert.equal((await s.get('branches', { q: 'feat' })).branches.length, 1);
      assert.deepEqual(
        (await s.get('cuda-versions')).cuda_versions.map(({ cuda }) => cuda),
        ['9.2', '12.4', '12.10'],
      );
    },
  }));

test('a log without a commit leaves no lane behind', async (t) => {
  const server = await startServer(t);
  await server.upload('p', capture('clean'), { test: 'nightly', commit: 'c1', commit_time: 1000 });
  for (let run = 0; run < 31; run++) await server.upload('p', capture('clean'), { run });
  const { lanes } = await server.get('p/lanes');
  assert.deepEqual(
    lanes.map((lane) => lane.state),
    ['reporting', 'reporting'],
  );
});

test('a pull request that hits a known issue adds nothing to its activity', async (t) => {
  const server = await startServer(t);
  for (const branch of ['main', 'pull/1']) await server.upload('p', capture('off-by-one'), { branch, commit: branch });
  await server.upload('p', capture('null'), { branch: 'pull/1', commit: 'pull/1' });
  await server.caughtUp('p');
  const { activity } = await server.get('p/activity');
  assert.deepEqual(activity.map(({ issue, details }) => `${issue} ${details.branch}`).sort(), ['1 main', '2 pull/1']);
});
