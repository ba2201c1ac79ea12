// What people say of issues: triage, mutes and activity.
import assert from 'node:assert/strict';
import test from 'node:test';
import { addMember } from '../support/people.mjs';
import { capture, eventually, startServer } from '../support/server.mjs';
import { DAY, now, Project } from '../support/triage.mjs';

/** What people did, oldest first. */
const texts = async (project, path) =>
  (await project.get(path)).activity.flatMap((entry) => (entry.actor ? [entry.text] : [])).reverse();

test('triage', async (t) => {
  const server = await startServer(t);

  await t.test('is recorded with who and when', async () => {
    const p = new Project(server, 'record');
    const [id, other] = [await p.hit('off-by-one'), await p.hit('race')];
    await addMember(server, 'record', 'ada', 'triager');
    const start = now();
    const change = { assignee: 'ada', priority: 'high', ticket: 'https://bugs.example/7', state: 'vendor' };
    const issue = await p.triage(id, { ...change, comment: '100% <b>theirs</b>' });
    assert.deepEqual([issue.triage, issue.comments], [{ ...change, muted: false, mutes: [] }, 1]);
    await p.lists({ assignee: 'ada', priority: 'high,urgent', triage: 'vendor' }, [id]);
    await p.lists({ assignee: 'none', priority: 'normal', triage: 'unresolved' }, [other]);
    assert.deepEqual((await p.get('filters')).assignee, ['ada']);

    await p.triage(id, { assignee: null, priority: 'high' });
    assert.deepEqual(await texts(p, `issues/${id}/activity`), [
      "marked it as the vendor's bug",
      'assigned it to ada',
      'set its priority to high',
      'linked https://bugs.example/7',
      '100% <b>theirs</b>',
      'unassigned it',
    ]);
    const entries = [];
    for (let cursor; cursor !== null; ) {
      const page = await p.get('activity', { limit: 4, cursor });
      entries.push(...page.activity.filter((entry) => entry.actor));
      cursor = page.next;
    }
    assert.deepEqual(
      entries.map((entry) => entry.at >= start && entry.issue),
      Array(6).fill(id),
    );
  });

  await t.test('refuses what it cannot keep, and then changes nothing', async () => {
    const p = new Project(server, 'refusals');
    const id = await p.hit('off-by-one');
    const foreign = await new Project(server, 'foreign').hit('off-by-one');
    const refused = [
      [{}, /at least one/],
      [{ colour: 'red' }, /colour/],
      [{ assignee: 'ada' }, /ada is not a member/],
      [{ state: 'muted' }, /to mute/],
      [{ priority: 'p0' }, /urgent/],
      [{ ticket: 'javascript:alert(1)' }, /http/],
      [{ ticket: `https://a.example/${'x'.repeat(2000)}` }, /2000 bytes/],
      [{ comment: ' ' }, /comment/],
      [{ comment: 'x'.repeat(10001) }, /10000/],
      [{ mute: {} }, /reason/],
      [{ state: 'resolved', mute: { reason: 'r' } }, /both resolved and muted/],
      [{ mute: { reason: 'x'.repeat(1001) } }, /1000/],
      [{ mute: { reason: 'r', expires_at: 5 } }, /to come/],
      [{ mute: { reason: 'r', expires_at: Date.now() } }, /seconds/],
      [{ mute: { reason: 'r', scope: { test: 'x'.repeat(1001) } } }, /1000 bytes/],
      [{ mute: { reason: 'r', scope: { os: 'linux' } } }, /cuda, gpu/],
      [{ mute: { reason: 'r', scope: { cuda: 12.4 } } }, /text/],
    ];
    for (const [json, message] of refused) await p.refuses('PATCH', `issues/${id}`, { json }, 400, message);
    await p.refuses('PATCH', 'issues', { json: { ids: [id, foreign], state: 'resolved' } }, 404, /nothing was changed/);
    await p.refuses('PATCH', 'issues', { json: { ids: Array(201).fill(id), state: 'resolved' } }, 400, /200/);
    assert.deepEqual([await p.state(id), await texts(p, 'activity')], ['unresolved', []]);
  });

  await t.test('applies to many issues at once', async () => {
    const p = new Project(server, 'bulk');
    const [a, b, c] = [await p.hit('off-by-one'), await p.hit('race'), await p.hit('leak')];
    const json = { ids: [a, b, a], state: 'resolved', comment: 'done' };
    const { issues } = await server.call('PATCH', 'bulk/issues', { json });
    assert.deepEqual(
      issues.flatMap((issue) => [issue.id, issue.comments]),
      [a, 1, b, 1],
    );
    await p.lists({ triage: 'resolved' }, [a, b]);
    await p.lists({ triage: 'unresolved' }, [c]);
  });

  await t.test('reopens a resolved issue only for a later hit', async () => {
    const p = new Project(server, 'reopen');
    const id = await p.hit('off-by-one', { commit: 'c2' });
    await p.triage(id, { state: 'resolved' });
    await p.hit('off-by-one', { commit: 'c2' });
    assert.equal(await p.state(id), 'resolved');
    await p.upload(capture('clean'), { commit: 'c5' });
    await p.triage(id, { state: 'resolved' });
    for (const labels of [{ commit: 'c1' }, { commit: 'c3' }, { commit: 'c9', branch: 'stale' }]) {
      await p.hit('off-by-one', labels);
      assert.equal(await p.state(id), 'resolved', JSON.stringify(labels));
    }
    await p.upload(capture('clean'), { commit: 'c7', test: 'faster' });
    await p.hit('off-by-one', { commit: 'c6' });
    assert.equal(await p.state(id), 'unresolved');
    const { activity } = await p.get(`issues/${id}/activity`);
    assert.ok(activity.some((entry) => entry.action === 'reopened' && entry.actor === null));

    const side = await p.hit('race', { branch: 'side' });
    await p.triage(side, { state: 'resolved' });
    await p.hit('race', { branch: 'side' });
    assert.equal(await p.state(side), 'unresolved');
  });
});

test('mutes', async (t) => {
  const server = await startServer(t);
  const verdict = async (p, head) =>
    (await server.request('GET', `${p.name}/gate`, { query: { base: 'c1', head, lanes: 'reported' } })).json.verdict;

  await t.test('hold in their scope, while hits are still counted', async () => {
    const p = new Project(server, 'scope');
    for (const cuda of ['12.4.1', '13.0']) await p.upload(capture('clean'), { commit: 'c1', cuda });
    const id = await p.hit('api', { commit: 'c2', cuda: '12.4.1' });
    assert.equal(await verdict(p, 'c2'), 'fail');
    const mute = { reason: 'a toolkit bug', scope: { cuda: '12.4' }, expires_at: now() + DAY };
    const { triage } = await p.triage(id, { mute });
    assert.deepEqual([triage.state, triage.mutes[0].scope, triage.mutes[0].rule], ['muted', mute.scope, null]);
    await p.lists({ triage: 'muted' }, [id]);
    assert.equal(await verdict(p, 'c2'), 'pass');

    await p.hit('api', { commit: 'c3', cuda: '13.0' });
    await p.lists({ triage: 'unresolved' }, [id]);
    assert.deepEqual([await verdict(p, 'c3'), (await p.issue(id)).hits], ['fail', 2]);
  });

  await t.test('end when they are lifted, or the issue is resolved', async () => {
    const p = new Project(server, 'ends');
    const id = await p.hit('off-by-one');
    for (const change of [{ mute: null }, { state: 'resolved' }, { state: 'unresolved' }]) {
      assert.equal((await p.triage(id, { mute: { reason: 'r' } })).triage.state, 'muted');
      assert.equal((await p.triage(id, change)).triage.muted, false);
    }
    await p.triage(id, { state: 'vendor', mute: { reason: 'r' } });
    for (const triage of ['vendor', 'muted']) await p.lists({ triage }, [id]);
  });

  await t.test('by rule cover what the preview showed, and later issues', async () => {
    const p = new Project(server, 'rules');
    const fill = await p.hit('off-by-one', { gpu: 'T4' });
    const race = await p.hit('race', { gpu: 'H100' });
    const api = await p.hit('api', { gpu: 'T4' });
    const foreign = new Project(server, 'unruled');
    await foreign.hit('off-by-one');
    const cases = [
      [{ match: { kernel: 'f*' } }, [fill]],
      [{ match: { kind: 'race', file: '*.cu' } }, [race]],
      [{ match: { error: 'cudaErrorInvalidValue' } }, [api]],
      [{ match: { file: 'planted.cu' }, scope: { gpu: 'T4' } }, [fill, api]],
    ];
    for (const [request, ids] of cases) {
      const preview = await p.post('mute-rules/preview', request);
      assert.deepEqual([preview.count, new Set(preview.issues.map((issue) => issue.id))], [ids.length, new Set(ids)]);
      await p.lists({ triage: 'muted' }, []);
      const rule = await p.post('mute-rules', { ...request, reason: 'noise' });
      await p.lists({ triage: 'muted' }, ids);
      await foreign.lists({ triage: 'muted' }, []);
      await foreign.refuses('DELETE', `mute-rules/${rule.id}`, {}, 404, /no mute rule/);
      await server.call('DELETE', `rules/mute-rules/${rule.id}`);
    }
    assert.equal((await texts(p, 'activity'))[0], 'added a rule that mutes kernel f*: noise');

    const rule = await p.post('mute-rules', { match: { kind: 'leak' }, reason: 'at exit' });
    await p.hit('leak');
    const leak = await p.hit('leak');
    await p.lists({ triage: 'muted', rule: rule.id }, [leak]);
    assert.deepEqual((await p.get('mute-rules')).rules, [{ ...rule, issues: 1, hits: 2 }]);
  });

  await t.test('by rule must name something, and are limited', async () => {
    const p = new Project(server, 'many');
    await p.hit('race');
    await p.refuses('POST', 'mute-rules', { json: { match: {}, reason: 'r' } }, 400, /kernel, file/);
    await p.refuses('POST', 'mute-rules', { json: { match: { kind: 'races' }, reason: 'r' } }, 400, /race,/);
    const json = { match: { kernel: 'k' }, reason: 'r' };
    for (let i = 0; i < 200; i++) await p.post('mute-rules', json);
    await p.refuses('POST', 'mute-rules', { json }, 409, /200 mute rules/);
  });
});

test('merges and splits by hand', async (t) => {
  const server = await startServer(t);

  await t.test('keep the triage of both issues, and an undo gives each its own back', async () => {
    const p = new Project(server, 'merge');
    const [a, b] = [await p.hit('stencil-left'), await p.hit('stencil-right')];
    await p.upload(capture('stencil-left') + capture('stencil-right'));
    const before = [
      await p.triage(a, { priority: 'low', state: 'resolved' }),
      await p.triage(b, { ticket: 'https://bugs.example/1', mute: { reason: 'r' }, comment: 'hm' }),
    ];
    const decision = await p.post(`issues/${a}/merge`, { issues: [b] });
    const { id, hits, comments, triage } = await p.issue(b);
    assert.deepEqual([id, hits, comments], [a, 3, 1]);
    assert.deepEqual([triage.state, triage.priority, triage.ticket], ['muted', 'low', 'https://bugs.example/1']);
    assert.ok((await texts(p, `issues/${a}/activity`)).includes('hm'));
    await p.lists({}, [a]);

    await server.call('DELETE', `merge/decisions/${decision.id}`);
    for (const was of before) {
      const is = await p.issue(was.id);
      assert.deepEqual([is.id, is.hits, is.triage], [was.id, 2, was.triage]);
    }
  });

  await t.test('never leave an issue resolved and muted, or with the mute of another, once undone', async () => {
    const mute = { mute: { reason: 'r' } };
    const stories = [
      { ofA: { state: 'resolved' }, ofB: { priority: 'low' }, since: mute, ends: ['muted', 1] },
      { ofA: { priority: 'low' }, ofB: mute, since: { state: 'vendor' }, ends: ['vendor', 0] },
    ];
    for (const [n, { ofA, ofB, since, ends }] of stories.entries()) {
      const p = new Project(server, `undone${n}`);
      const [a, b] = [await p.hit('stencil-left'), await p.hit('stencil-right')];
      await p.upload(capture('stencil-left') + capture('stencil-right'));
      await p.triage(a, ofA);
      await p.triage(b, ofB);
      const decision = await p.post(`issues/${a}/merge`, { issues: [b] });
      await p.triage(a, since);
      await server.call('DELETE', `${p.name}/decisions/${decision.id}`);
      const { triage } = await p.issue(a);
      assert.deepEqual([triage.state, triage.mutes.length], ends);
      assert.notEqual((await p.triage(a, { mute: null })).triage.state, 'resolved');
    }
  });

  await t.test('leave a part that splits off unmuted', async () => {
    const p = new Project(server, 'split');
    const id = await p.hit('off-by-one');
    await p.upload(capture('off-by-one', '13.0-fullpaths').replace('+0xc0', '+0xd0'));
    await p.triage(id, { mute: { reason: 'r' } });
    const { sites } = await p.get(`issues/${id}/sites`);
    const { issue } = await p.post(`issues/${id}/split`, { sites: [sites[1].id] });
    await p.lists({ triage: 'muted' }, [id]);
    await p.lists({ triage: 'unresolved', q: 'fill' }, [issue]);
  });
});

test('a merge by later evidence hides nothing, even once it comes apart, and counts every hit', async (t) => {
  const p = new Project(await startServer(t), 'p');
  const log = capture('off-by-one');
  const moved = log.replace('planted.cu:18', 'planted.cu:25');
  const otherwise = moved.replace('+0xc0', '+0x1d0').replace('1 bytes after', '64 bytes before').replace('(72,', '(3,');
  const issueOf = async (text, commit) => (await p.upload(text, { commit })).findings[0].issue;
  const [first, second] = [await issueOf(log, 'c1'), await issueOf(otherwise, 'c2')];
  assert.notEqual(first, second);
  await p.triage(first, { mute: { reason: 'known' } });
  await p.triage(second, { priority: 'urgent' });

  const joining = await p.upload(moved, { commit: 'c2' });
  assert.equal(joining.findings[0].issue, first);
  const { issues } = await p.get('issues');
  assert.deepEqual(
    issues.map(({ id, hits, triage }) => [id, hits, triage.state, triage.priority]),
    [[first, 3, 'unresolved', 'urgent']],
  );
  const { activity } = await p.get(`issues/${second}/activity`);
  assert.match(activity.find((entry) => entry.action === 'unmuted').text, /turned out to be one bug/);

  await p.triage(first, { state: 'resolved' });
  await p.server.call('DELETE', `p/reports/${joining.id}`);
  await eventually(async () => (await p.issue(second)).id === second);
  await p.upload(capture('clean'), { commit: 'c3' });
  await p.upload(log, { commit: 'c4' });
  const gate = await p.server.request('GET', 'p/gate', { query: { base: 'c3', head: 'c4' } });
  assert.equal(gate.json.verdict, 'fail');
});

test('a rule counts and marks only what it mutes, until it expires', async (t) => {
  const p = new Project(await startServer(t), 'p');
  const [fill, follow] = [await p.hit('off-by-one', { test: 'test_fill' }), await p.hit('null')];
  await p.hit('off-by-one');
  const terms = { match: { kind: 'out-of-bounds' }, scope: { test: 'test_fill' }, reason: 'Known' };
  const rule = await p.post('mute-rules', terms);
  assert.deepEqual([rule.issues, rule.hits, (await p.post('mute-rules/preview', terms)).count], [1, 1, 1]);
  await p.lists({ rule: rule.id }, [fill]);
  await p.lists({ has_mute: false }, [follow]);

  // On a slow machine the end may have passed before the server sees it, and the rule is then refused.
  const id = await eventually(async () => {
    const json = { match: { title: '* in follow' }, reason: 'Brief', expires_at: now() + 2 };
    return (await p.server.request('POST', 'p/mute-rules', { json })).json.id;
  });
  await eventually(async () => (await p.get('mute-rules')).rules[0].expired);
  assert.equal((await p.get('mute-rules')).rules[0].issues, 0);
  await p.lists({ rule: id }, []);
});
