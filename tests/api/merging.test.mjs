// Issues as people meet them: reasons, suggestions, merges, splits, and ids that survive.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { logOf, overrun } from '../support/faults.mjs';
import { capture, startServer } from '../support/server.mjs';

async function project(t) {
  const server = await startServer(t);
  const upload = (log, labels) => server.upload('p', log, labels);
  return {
    server,
    upload,
    hit: (fault, commit, labels) => upload(logOf(overrun(fault)), { commit, ...labels }),
    issueOf: async (report) => (await server.get(`p/reports/${report.id}`)).findings[0].issue,
    issue: (id) => server.get(`p/issues/${id}`),
    list: async (id, name) => (await server.get(`p/issues/${id}/${name}`))[name],
    triage: (id, json) => server.call('PATCH', `p/issues/${id}`, { json }),
    undo: (decision) => server.request('DELETE', `p/decisions/${decision.id}`),
  };
}

const first = (report) => report.findings[0].issue;
const MUTE = { mute: { reason: 'known' } };

test('an issue has a readable title, and each site says why it belongs', async (t) => {
  const p = await project(t);
  const titles = {
    'functor-clear': 'Out-of-bounds write in for_each<Clear>',
    'thrust-scatter': 'Out-of-bounds write in Scatter',
    assert: 'Failed assertion `p[threadIdx.x] > 0` in checked',
    leak: 'Leak in device_array, called from main',
    api: 'cudaErrorInvalidValue from cudaFree in main',
    race: 'Race in reduce',
  };
  for (const [name, title] of Object.entries(titles)) {
    assert.equal((await p.issue(first(await p.upload(capture(name, '13.0-release'))))).title, title);
  }

  const id = first(await p.upload(capture('off-by-one', '13.0-release'), { commit: 'a', config: 'release' }));
  assert.equal((await p.issue(id)).line, null);
  await p.upload(capture('off-by-one'), { commit: 'a' });
  await p.upload(capture('off-by-one', '13.0-debug'), { commit: 'a', config: 'debug' });
  await p.upload(capture('off-by-one', '13.0-edited'), { commit: 'b' });
  await p.upload(capture('off-by-one', '13.0-release'), { commit: 'a', config: 'release', run: 2 });
  assert.equal((await p.issue(id)).line, 20);
  assert.deepEqual(
    (await p.list(id, 'hints')).map((hint) => hint.id),
    ['just-past-end'],
  );
  const page = await p.server.get(`p/issues/${id}/sites`, { limit: 3 });
  const sites = [...page.sites, ...(await p.server.get(`p/issues/${id}/sites`, { cursor: page.next })).sites];
  assert.deepEqual(
    sites.map((site) => `${site.offset} ${site.line} ${site.builds[0].config} ${site.last.commit} ${site.reason}`),
    [
      '0xc0 null release a first',
      '0xc0 18  a same-instruction',
      '0x2b0 18 debug a same-source',
      '0x140 20  b same-shape',
    ],
  );
  assert.equal(sites[2].reason_text, `The same source lines as site ${sites[1].id}, in the same commit.`);
});

test('later evidence joins two issues under the older id, and lifts a mute that only one had', async (t) => {
  const p = await project(t);
  const one = await p.hit({ offset: 0x90 }, 'c1', { config: 'release' });
  const other = await p.hit({ offset: 0xa0, past: 1 }, 'c1', { config: 'release' });
  assert.notEqual(first(one), first(other));
  await p.triage(first(one), MUTE);
  await p.upload(logOf(overrun({ offset: 0x90, line: 7 }), overrun({ offset: 0xa0, past: 1, line: 7 })), {
    commit: 'c1',
  });
  assert.equal(await p.issueOf(other), first(one));
  const issue = await p.issue(first(other));
  assert.deepEqual([issue.id, issue.triage.muted], [first(one), false]);
});

test('later evidence parts an issue, and deleting that evidence joins it again', async (t) => {
  const p = await project(t);
  const one = await p.hit({ offset: 0x90, line: 10 }, 'c1');
  const other = await p.hit({ offset: 0xb0, line: 12 }, 'c2');
  assert.equal(first(other), first(one));
  await p.triage(first(one), MUTE);
  const both = await p.hit({ offset: 0x90, line: 10 }, 'c2');
  assert.equal(first(both), first(one));
  const parted = await p.issueOf(other);
  assert.notEqual(parted, first(one));
  assert.equal((await p.issue(parted)).triage.muted, false);
  assert.ok((await p.issue(first(one))).triage.muted);

  await p.server.call('DELETE', `p/reports/${both.id}`);
  assert.equal((await p.issue(parted)).id, first(one));
  await p.server.call('DELETE', `p/reports/${one.id}`);
  assert.equal(await p.issueOf(other), first(one));
  await p.server.call('DELETE', `p/reports/${other.id}`);
  // Somebody has muted it, so it outlasts its reports.
  for (const id of [first(one), parted]) assert.equal((await p.issue(id)).latest, null);
});

test('a merge holds for later commits, and undoing it brings back the id and its triage', async (t) => {
  const p = await project(t);
  const left = await p.upload(capture('stencil-left'), { commit: 'a' });
  const right = await p.upload(capture('stencil-right'), { commit: 'a' });
  const leak = await p.upload(capture('leak'), { commit: 'a' });
  await p.triage(first(right), { priority: 'high' });
  const merge = await p.server.post(`p/issues/${first(right)}/merge`, { issues: [first(left), first(leak)] });
  assert.deepEqual([merge.issue, merge.text], [first(left), 'merged #2, #3 into #1']);
  assert.equal((await p.issue(first(leak))).title, 'Out-of-bounds read in stencil');
  const later = await p.upload(capture('stencil-right', '13.0-edited'), { commit: 'b' });
  assert.equal(first(later), first(left));
  assert.equal(first(await p.upload(capture('leak', '13.0-edited'), { commit: 'b' })), first(left));
  assert.equal(
    (await p.list(first(left), 'activity')).find(({ action }) => action === 'merged').details.decision,
    merge.id,
  );
  assert.deepEqual(await p.list(first(right), 'decisions'), [merge]);

  assert.deepEqual((await p.undo(merge)).json.issues, [left, right, leak].map(first));
  assert.equal(await p.issueOf(later), first(right));
  assert.equal((await p.issue(first(right))).triage.priority, 'high');
  assert.equal((await p.issue(first(left))).triage.priority, 'normal');
  assert.equal((await p.undo(merge)).status, 404);
});

test('a split leaves the id with the sites that stay, and is undone in order', async (t) => {
  const p = await project(t);
  const float = await p.upload(capture('template.float'), { commit: 'a' });
  const double = await p.upload(capture('template.double'), { commit: 'a' });
  const other = await p.upload(capture('null'), { commit: 'a' });
  const id = first(float);
  const merge = await p.server.post(`p/issues/${id}/merge`, { issues: [first(other)] });
  await p.triage(id, MUTE);
  const [site] = await p.list(id, 'sites');
  const split = await p.server.post(`p/issues/${id}/split`, { sites: [site.id] });
  assert.deepEqual([await p.issueOf(float), await p.issueOf(double), await p.issueOf(other)], [split.issue, id, id]);
  assert.equal((await p.issue(split.issue)).triage.muted, false);
  assert.equal(first(await p.upload(capture('template.float', '13.0-edited'), { commit: 'b' })), split.issue);
  const later = await p.upload(capture('template.double', '13.0-edited'), { commit: 'b' });
  assert.equal(await p.issueOf(later), id);
  assert.deepEqual(await p.list(id, 'suggestions'), []);

  const refused = await p.undo(merge);
  assert.equal(refused.status, 409);
  assert.match(refused.json.error.message, /split 1 site from #1 into #3: undo that first/);
  await p.undo(split);
  assert.equal((await p.issue(split.issue)).id, id);
  await p.undo(merge);
  assert.deepEqual([await p.issueOf(float), await p.issueOf(double), await p.issueOf(other)], [id, id, first(other)]);
});

test('a merge or a split that makes no sense is refused, also across projects', async (t) => {
  const p = await project(t);
  const id = first(await p.upload(capture('null')));
  const foreign = first(await p.server.upload('q', capture('null')));
  const second = first(await p.server.upload('q', capture('leak')));
  const [site] = await p.list(id, 'sites');
  for (const [action, json, status, message] of [
    ['merge', { issues: [id] }, 409, /one issue already/],
    ['merge', { issues: [foreign] }, 404, /no issue 2/],
    ['merge', { issues: [] }, 400, /1 to 100 ids/],
    ['merge', { issues: Array(101).fill(id) }, 400, /1 to 100 ids/],
    ['merge', { issues: [id, 'x'] }, 400, /1 to 100 ids/],
    ['split', { sites: [site.id] }, 400, /leave at least one/],
    ['split', { sites: [site.id + 1] }, 400, /has no site/],
    ['split', { sites: Array(1001).fill(site.id) }, 400, /1 to 1000 ids/],
  ]) {
    const reply = await p.server.request('POST', `p/issues/${id}/${action}`, { json });
    assert.equal(reply.status, status);
    assert.match(reply.json.error.message, message);
  }
  assert.equal((await p.undo(await p.server.post(`q/issues/${foreign}/merge`, { issues: [second] }))).status, 404);
});

test('a near match is suggested until it is dismissed, and a known other bug never is', async (t) => {
  const p = await project(t);
  const a = first(await p.upload(capture('unrolled.a', '13.0-release'), { commit: 'a' }));
  const b = first(await p.upload(capture('unrolled.b', '13.0-release'), { commit: 'a' }));
  const suggested = async (id) => (await p.list(id, 'suggestions')).map(({ issue }) => issue);
  assert.deepEqual(await suggested(a), [b]);
  await p.server.call('DELETE', `p/issues/${b}/suggestions/${a}`);
  assert.deepEqual([await suggested(a), await suggested(b)], [[], []]);

  await p.upload(capture('stencil-left'), { commit: 'a' });
  assert.deepEqual(await suggested(first(await p.upload(capture('stencil-right'), { commit: 'a' }))), []);
  const read = first(await p.hit({ line: 3 }, 'a'));
  assert.deepEqual(await suggested(first(await p.hit({ line: 3, access: 'write' }, 'a'))), [read]);
});

test("two callers of a library's wrapper, in one report, are two issues with the merge suggested", async (t) => {
  const p = await project(t);
  const log = capture('gemv-forward', '13.0-library') + capture('gemv-normals', '13.0-library');
  const ids = (await p.upload(log, { commit: 'a' })).findings.map(({ issue }) => issue).filter(Boolean);
  assert.deepEqual(await Promise.all(ids.map(async (id) => (await p.issue(id)).title)), [
    'Out-of-bounds write in gemvNSP_kernel, called from batched_gemv in forward_pass',
    'Out-of-bounds write in gemvNSP_kernel, called from batched_gemv in project_normals',
  ]);
  assert.deepEqual(
    (await p.list(ids[0], 'suggestions')).map(({ issue }) => issue),
    [ids[1]],
  );
});

test('an issue lists at most 10 suggestions and 100 decisions', async (t) => {
  const p = await project(t);
  const { findings } = await p.upload(logOf(...Array.from({ length: 102 }, (_, n) => overrun({ offset: 16 * n }))));
  const [id, ...others] = findings.map(({ issue }) => issue);
  assert.equal((await p.list(id, 'suggestions')).length, 10);
  for (const other of others) await p.server.post(`p/issues/${id}/merge`, { issues: [other] });
  const decisions = await p.list(id, 'decisions');
  assert.equal(decisions.length, 100);
  assert.equal(decisions[0].text, `merged #${others.at(-1)} into #${id}`);
});

test('search forgets what only a deleted report showed of an issue', async (t) => {
  const p = await project(t);
  await p.hit({ line: 3 }, 'a');
  const report = await p.hit({ line: 3, callers: ['secret_step', 'main'] }, 'a');
  const found = async () => (await p.server.get('p/issues', { q: 'secret_step' })).issues.length;
  assert.equal(await found(), 1);
  await p.server.call('DELETE', `p/reports/${report.id}`);
  assert.equal(await found(), 0);
});

test('scattered faults suggest a failing card only once other GPUs have run without them', async (t) => {
  const p = await project(t);
  const lane = (commit, gpu) => ({ commit, gpu, test: 't' });
  const ids = [];
  for (const name of ['a', 'b', 'c'])
    ids.push(first(await p.hit({ kernel: `${name}()`, line: 3 }, name, lane(name, 'gpu7'))));
  const hints = async () => (await p.list(ids[0], 'hints')).map(({ id }) => id);
  await p.upload(capture('clean'), lane('d', 'gpu7'));
  assert.deepEqual(await hints(), ['just-past-end']);
  for (const name of ['a', 'b', 'c']) await p.upload(capture('clean'), lane(name, 'gpu0'));
  assert.deepEqual(await hints(), ['suspect-hardware', 'just-past-end']);
  await p.hit({ kernel: 'a()', line: 3 }, 'e', lane('e', 'gpu7'));
  assert.deepEqual(await hints(), ['just-past-end']);
});

test('regroup needs the folder to itself, and changes nothing when the rules are the same', async (t) => {
  const p = await project(t);
  const reports = [await p.upload(capture('null')), await p.upload(capture('leak')), await p.upload(capture('race'))];
  await p.server.post('p/issues/1/merge', { issues: [2] });
  const regroup = (data, ...args) =>
    spawnSync(p.server.binary, ['regroup', '--data', data, ...args], { encoding: 'utf8' });
  assert.match(regroup(p.server.data).stderr, /another warpwatch is using it/);
  const missing = join(p.server.scratch, 'mistyped');
  assert.deepEqual([regroup(missing).status, existsSync(missing)], [1, false]);
  assert.match(regroup(p.server.data, '--dry-run').stdout, /^Parsed 3 logs again: 0 changes.*nothing is stored/);
  await p.server.stop();
  assert.equal(regroup(p.server.data).stdout, 'Parsed 3 logs again: 0 changes to issues.\n');
  await p.server.start();
  assert.deepEqual(await Promise.all(reports.map(p.issueOf)), [1, 1, 3]);
});
