// The list of issues, one issue, and the overview.
import assert from 'node:assert/strict';
import test from 'node:test';
import { ran, ScriptedWorker } from '../support/scripted_worker.mjs';
import { capture, startServer } from '../support/server.mjs';
import { DAY, now, Project } from '../support/triage.mjs';

test('lists filter, search, sort and page', async (t) => {
  const server = await startServer(t);
  const p = new Project(server, 'p');
  const start = now();
  const ago = (days) => ({ received_at: start - days * DAY });
  const fill = await p.hit('off-by-one', { test: 'fill[half]', cuda: '12.4.131', gpu: 'H100', ...ago(9) });
  const race = await p.hit('race', { test: 'reduce', cuda: '13.0', gpu: 'H100', config: 'debug', ...ago(5) });
  await p.hit('off-by-one', { test: 'other', cuda: '13.0', gpu: 'T4', ...ago(3) });
  const api = await p.hit('api', { cuda: '12.40', ...ago(1) });
  const wide = await p.hit('misaligned', { branch: 'pull/1' });
  const foreign = await new Project(server, 'other').hit('off-by-one');

  await t.test('by branch, at once', async () => {
    assert.deepEqual(await p.ids(), [api, fill, race]);
    assert.deepEqual(await p.ids({ branch: 'pull/1' }), [wide]);
    const { issues } = await p.get('issues', { branch: '*' });
    assert.deepEqual(
      issues.map((issue) => `${issue.branch} ${issue.status}`),
      ['pull/1 open', ...Array(3).fill('main open')],
    );
  });

  await t.test('by description', async () => {
    await p.lists({ kind: 'race' }, [race]);
    await p.lists({ kind: ['race', 'api-error,leak'] }, [race, api]);
    await p.lists({ kernel: 'fill' }, [fill]);
    await p.lists({ kernel: 'fil' }, []);
    await p.lists({ kernel: 'r*e' }, [race]);
    await p.lists({ file: 'planted.cu' }, [fill, race, api]);
    await p.lists({ file: 'anted.cu' }, []);
    await p.lists({ error: '*InvalidValue' }, [api]);
  });

  await t.test('by lane', async () => {
    await p.lists({ test: 'fill[half]' }, [fill]);
    await p.lists({ tool: 'racecheck' }, [race]);
    await p.lists({ config: 'debug' }, [race]);
    await p.lists({ cuda: '12.4' }, [fill]);
    await p.lists({ cuda: '12' }, [fill, api]);
    await p.lists({ cuda: '13.0', gpu: 'H*' }, [race]);
  });

  await t.test('by time', async () => {
    await p.lists({ since: start - 4 * DAY }, [fill, api]);
    await p.lists({ until: start - 4 * DAY }, [fill, race]);
    await p.lists({ since: start - 6 * DAY, until: start - 4 * DAY }, [race]);
    await p.lists({ since: start - 10 * DAY, until: start - 8 * DAY }, [fill]);
    await p.lists({ new_since: start - 6 * DAY }, [race, api]);
  });

  await t.test('by text', async () => {
    await p.lists({ q: 'FILL' }, [fill]);
    await p.lists({ q: 'fill+0xc0' }, [fill]);
    await p.lists({ q: '"fill(float *, int)"' }, [fill]);
    await p.lists({ q: 'planted cudafree' }, [api]);
    await p.lists({ q: 'uc' }, [race]);
    await p.lists({ q: `#${race}` }, [race]);
    await p.lists({ q: `#${foreign}` }, []);
    await p.lists({ q: '"' }, [fill, race, api]);
    for (const q of ['a::b', '::', "it's", 'x" OR "fill', 'NEAR(a b)', '%', 'é']) await p.lists({ q }, []);
  });

  await t.test('in order, a page at a time', async () => {
    await p.triage(race, { priority: 'urgent' });
    await p.triage(api, { priority: 'low' });
    const orders = {
      last_seen: [api, fill, race],
      first_seen: [api, race, fill],
      hits: [fill, api, race],
      priority: [race, fill, api],
    };
    for (const [sort, expected] of Object.entries(orders)) {
      for (const order of ['desc', 'asc']) {
        const ids = [];
        for (let cursor; cursor !== null; ) {
          const page = await p.get('issues', { sort, order, cursor, limit: 1 });
          assert.equal(page.total, 3);
          ids.push(...page.issues.map((issue) => issue.id));
          cursor = page.next;
        }
        assert.deepEqual(order === 'asc' ? ids.reverse() : ids, expected, `${sort} ${order}`);
      }
    }
  });

  await t.test('with counts and a sparkline', async () => {
    const [row] = (await p.get('issues', { kernel: 'fill' })).issues;
    assert.deepEqual([row.hits, row.first_seen_at, row.last_seen_at], [2, start - 9 * DAY, start - 3 * DAY]);
    const days = row.sparkline.flatMap((hits, day) => (hits ? [day] : []));
    assert.deepEqual([row.sparkline.length, days[1] - days[0], row.replay], [30, 6, null]);
  });

  await t.test('but not by what could match nothing', async () => {
    const refused = [
      [{ status: 'closed' }, /open, fixed/],
      [{ kind: 'oob' }, /out-of-bounds/],
      [{ tool: 'lint' }, /memcheck/],
      [{ flaky: 'yes' }, /true, false/],
      [{ sort: 'age' }, /last_seen/],
      [{ cursor: 'x' }, /cursor/],
      [{ limit: 201 }, /200/],
      [{ cuda: ['12', '13'] }, /once/],
      [{ q: 'x'.repeat(1001) }, /1000 bytes/],
    ];
    for (const [query, message] of refused) await p.refuses('GET', 'issues', { query }, 400, message);
    await p.refuses('GET', `issues/${foreign}`, {}, 404, /issue/);
  });
});

test('an issue', async (t) => {
  const server = await startServer(t);
  const during = (name) => capture('off-by-one').replace('\n', `\n[ RUN      ] ${name}\n`);

  await t.test('has its latest finding and where it was seen', async () => {
    const p = new Project(server, 'one');
    await p.hit('off-by-one', { commit: 'c1', cuda: '12.4' });
    await p.hit('off-by-one', { commit: 'c1', cuda: '13.0' });
    const log = during('Fill.Edge');
    const report = await p.upload(log, { commit: 'c2', cuda: '13.0' });
    const id = report.findings[0].issue;
    await p.hit('off-by-one', { branch: 'pull/2', cuda: '13.2' });

    const issue = await p.issue(id);
    assert.deepEqual([issue.branch, issue.status, issue.flaky, issue.hits], ['main', 'open', false, 3]);
    assert.deepEqual([issue.latest.report.id, issue.latest.report.labels.commit], [report.id, 'c2']);
    assert.match(log.split('\n')[issue.latest.log_line - 1], /Invalid __global__ write/);
    assert.equal(issue.latest.stacks.device[0].line, 18);
    assert.deepEqual(issue.seen.cuda, [
      { value: '13.0', hits: 2 },
      { value: '12.4', hits: 1 },
    ]);
    assert.deepEqual(new Set(issue.branches.map((entry) => entry.branch)), new Set(['main', 'pull/2']));
    assert.equal((await p.issue(id, { branch: 'pull/2' })).latest.report.labels.cuda, '13.2');
    await p.lists({ test: 'Fill.*' }, [id]);
  });

  await t.test("prefers, of the latest commit's findings, one with source lines", async () => {
    const p = new Project(server, 'lines');
    const id = await p.hit('off-by-one', { commit: 'c1' });
    await p.upload(capture('off-by-one', '13.0-release'), { commit: 'c1' });
    assert.equal((await p.issue(id)).latest.finding.line, 18);
    const newer = await p.upload(capture('off-by-one', '13.0-release'), { commit: 'c2' });
    assert.equal((await p.issue(id)).latest.report.id, newer.id);
  });

  await t.test('shows its replays in its row and in its Markdown', async () => {
    const p = new Project(server, 'replays');
    const id = await p.hit('off-by-one');
    const worker = new ScriptedWorker(server, { toolkits: ['12.4', '13.0'] });
    await worker.claim();
    await server.call('POST', `replays/issues/${id}/reproducers`, { query: { name: 'min.cu' }, body: 'int main() {}' });
    await worker.drain((job) => ran(job, capture(job.toolkit === '13.0' ? 'off-by-one' : 'clean')));
    assert.equal((await p.get('issues')).issues[0].replay.state, 'version-dependent');
    const { text } = await server.request('GET', `replays/issues/${id}`, { headers: { Accept: 'text/markdown' } });
    assert.match(text, /### Replay of `min\.cu` under memcheck/);
    assert.match(text, /\n\| 12\.4 \| sm\\_90 \| not-reproduced, 0 of \d+ \|.*\n\| 13\.0 \| sm\\_90 \| reproduced, /);
  });

  await t.test('is said in one sentence', async () => {
    const p = new Project(server, 'sentences');
    const sentences = {
      'off-by-one':
        'fill wrote 4 bytes of global memory out of bounds at planted.cu:18, 1 byte after an allocation of 800 bytes.',
      misaligned:
        'load_wide read 8 bytes of global memory through a misaligned address at planted.cu:57, inside an allocation of 64 bytes.',
      uninitialized: 'accumulate read 4 bytes of uninitialized global memory at planted.cu:85.',
      race: "reduce has a race between its write at planted.cu:78 and another thread's read at planted.cu:81.",
      leak: 'device_array allocated 1024 bytes that nothing freed at planted.cu:11.',
      api: 'main got cudaErrorInvalidValue from cudaFree at planted.cu:127.',
      assert: 'checked failed an assertion at planted.cu:73: p[threadIdx.x] > 0.',
    };
    for (const [name, sentence] of Object.entries(sentences)) {
      assert.equal((await p.issue(await p.hit(name))).summary, sentence);
    }
  });

  await t.test('is Markdown in which log text stays text', async () => {
    const p = new Project(server, 'markdown');
    const log = capture('off-by-one').replaceAll('planted.cu', '```[x](y)<b>@all.cu');
    const report = await p.upload(log, { cuda: '13.0', gpu: '`H100`', commit: 'c1' });
    const { text, headers } = await server.request('GET', `markdown/issues/${report.findings[0].issue}`, {
      query: { format: 'markdown' },
    });
    assert.match(headers.get('Content-Type'), /^text\/markdown/);
    const [before, block, after] = text.split(/^````(?:text)?$/m);
    assert.match(block, /fill\(float \*, int\)\+0xc0 in ```\[x\]\(y\)<b>@all\.cu:18/);
    assert.match(block, /thread \(72,0,0\) in block \(1,0,0\)/);
    assert.doesNotMatch(before + after, /<b>|\[x\]\(|@all/);
    assert.match(before, /- CUDA: `13\.0`\n- GPU: `` `H100` ``/);
    assert.match(after, /### Hints\n\n- \w/);
  });

  await t.test('lists a test once that is both a label and named in the log', async () => {
    const p = new Project(server, 'named-twice');
    await p.upload(capture('off-by-one'), { test: 'Fill.Odd' });
    const { findings } = await p.upload(during('Fill.Odd'), { test: 'Fill.Odd' });
    assert.deepEqual((await p.issue(findings[0].issue)).seen.test, [{ value: 'Fill.Odd', hits: 2 }]);
  });

  await t.test('forgets a deleted report', async () => {
    const p = new Project(server, 'deleting');
    const start = now() - DAY;
    const reports = [];
    for (const n of [0, 1, 2, 3]) {
      reports.push(await p.upload(during(`Fill.Case${n}`), { gpu: `gpu${n}`, received_at: start + n }));
    }
    const id = reports[0].findings[0].issue;
    for (const n of [3, 0]) await server.call('DELETE', `deleting/reports/${reports[n].id}`);
    const issue = await p.issue(id);
    assert.deepEqual([issue.hits, issue.first_seen_at, issue.last_seen_at], [2, start + 1, start + 2]);
    assert.equal(issue.latest.report.id, reports[2].id);
    const values = (label) => issue.seen[label].map((entry) => entry.value);
    assert.deepEqual(values('gpu'), ['gpu1', 'gpu2']);
    assert.deepEqual(values('test'), ['t', 'Fill.Case1', 'Fill.Case2']);
    for (const n of [1, 2]) await server.call('DELETE', `deleting/reports/${reports[n].id}`);
    await p.lists({ branch: '*' }, []);
  });

  await t.test('that two tools show in one log counts for both, and once', async () => {
    const p = new Project(server, 'tools');
    const [id, other] = [await p.hit('uninitialized'), await p.hit('off-by-one')];
    await p.post(`issues/${id}/merge`, { issues: [other] });
    const counts = async () => {
      const { hits, seen } = await p.issue(id);
      return [hits, ...seen.tool.map((tool) => `${tool.value} ${tool.hits}`)];
    };
    const both = await p.upload(capture('uninitialized') + capture('off-by-one'));
    assert.deepEqual(await counts(), [3, 'initcheck 2', 'memcheck 2']);
    await server.call('DELETE', `tools/reports/${both.id}`);
    assert.deepEqual(await counts(), [2, 'initcheck 1', 'memcheck 1']);
  });
});

test('a site of a later build is found by its offset', async (t) => {
  const p = new Project(await startServer(t), 'p');
  const id = await p.hit('off-by-one');
  await p.upload(capture('off-by-one', '13.0-debug'));
  for (const q of ['fill+0xc0', 'fill+0x2b0']) await p.lists({ q }, [id]);
});

test('a long list pages alike with and without its indexes, and summaries keep to their limits', async (t) => {
  const p = new Project(await startServer(t), 'p');
  const faults = (from, to) =>
    Array.from({ length: to - from }, (_, n) => capture('off-by-one').replace('fill(', `kernel${from + n}(`)).join('');
  const ids = [];
  for (const [from, days] of [
    [0, 1],
    [180, 3],
    [360, 2],
  ]) {
    const report = await p.upload(faults(from, from + 180), { test: `t${from}`, received_at: now() - days * DAY });
    ids.push(...report.findings.map((finding) => finding.issue).filter(Boolean));
  }
  await p.triage(ids[0], { state: 'resolved' });
  await p.triage(ids[200], { mute: { reason: 'known' } });
  await p.server.caughtUp(p.name);

  const walk = async (query) => {
    const all = [];
    let page;
    do {
      page = await p.get('issues', { ...query, limit: 200, cursor: page?.next });
      all.push(...page.issues.map((issue) => issue.id));
    } while (page.next);
    assert.equal(page.total, all.length);
    return all;
  };
  for (const [query, total] of [
    [{}, 540],
    [{ status: 'open' }, 540],
    [{ status: 'open,regressed', triage: 'unresolved' }, 538],
  ]) {
    const byIndex = await walk(query);
    assert.equal(byIndex.length, total);
    assert.deepEqual(byIndex, (await walk({ ...query, order: 'asc' })).reverse());
  }

  const { new: fresh } = await p.get('overview', { since: now() - 4 * DAY });
  assert.deepEqual([fresh.count, fresh.issues.length], [540, 10]);
  const preview = await p.post('mute-rules/preview', { match: { kernel: 'kernel*' } });
  assert.deepEqual([preview.count, preview.issues.length], [540, 50]);
});

test("a null pointer is near no allocation, and a host offset is not given as a function's", async (t) => {
  const server = await startServer(t);
  const p = new Project(server, 'p');
  const { text } = await server.request('GET', `p/issues/${await p.hit('null')}`, { query: { format: 'markdown' } });
  assert.match(text, /at planted\.cu:72, far from any allocation\./);
  assert.match(text, /follow\(.*\)\+0x50 in planted\.cu:72\n/);
  assert.match(text, /main at 0x\w+ in planted\.cu:\d+\n/);
});
