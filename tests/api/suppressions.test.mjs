// Mutes as compute-sanitizer's suppressions file, and such a file as mute rules.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { eventually, root, startServer } from '../support/server.mjs';
import { now, Project } from '../support/triage.mjs';

const read = (name) => readFileSync(join(root, 'tests/captures/sessions', `noise-${name}`), 'utf8');
const file = (...records) => `<ComputeSanitizerOutput>${records.join('\n')}</ComputeSanitizerOutput>`;

const all = (xml, tag) =>
  [...(xml ?? '').matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, 'gs'))].map((match) => match[1]);
const ENTITIES = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const field = (xml, tag) => all(xml, tag)[0]?.replace(/&(\w+);/g, (_, name) => ENTITIES[name]);

/** The tool's rules as measured on an H100, applied to the records that it saved there. */
function suppresses(pattern, record) {
  const compared = (xml, tag) =>
    ['path', 'module'].includes(tag) ? field(xml, tag)?.split(/[/\\]/).at(-1) : field(xml, tag);
  const fit = (a, b, tags) =>
    tags.every(
      (tag) => !field(a, tag) || !field(b, tag) || new RegExp(`^(?:${compared(a, tag)})$`).test(compared(b, tag)),
    );
  const frames = (a, b) => a.length <= b.length && a.every((frame, i) => fit(frame, b[i], ['func', 'path', 'module']));
  const stack = (xml, tag) => all(all(xml, tag)[0], 'frame');
  return (
    fit(pattern, record, ['kind', 'api', 'result', 'size']) &&
    all(pattern, 'destination').length === all(record, 'destination').length &&
    frames(all(pattern, 'where'), all(record, 'where')) &&
    ['deviceStack', 'hostStack'].every((tag) => frames(stack(pattern, tag), stack(record, tag)))
  );
}

/** The indexes of the saved records that the file hides. */
const hidden = (text, name) =>
  all(read(`${name}.xml`), 'record').flatMap((record, i) =>
    all(text, 'record').some((pattern) => suppresses(pattern, record)) ? [i] : [],
  );

class Noise extends Project {
  /** Gives the issue of each record. */
  async issuesOf(log, labels) {
    return (await this.upload(read(log), labels)).findings.map((finding) => finding.issue);
  }

  mute(id, reason = 'Known', more = {}) {
    return this.triage(id, { mute: { reason, ...more } });
  }

  async export(query) {
    return (await this.server.request('GET', `${this.name}/suppressions`, { query })).text;
  }

  import(body, query, route = 'suppressions') {
    return this.server.call('POST', `${this.name}/${route}`, { body, query });
  }
}

test('the exported file', async (t) => {
  const server = await startServer(t);

  for (const [name, indexes] of Object.entries({ api: [0, 1, 2], init: [0, 1, 2, 5, 6], race: [0, 1] })) {
    for (const format of ['log', 'xml']) {
      await t.test(`hides each muted finding of ${name}.${format} and no other`, async () => {
        const p = new Noise(server, name + format);
        const issues = await p.issuesOf(`${name}.${format}`);
        for (const index of indexes) {
          await p.mute(issues[index]);
          const sameIssue = issues.flatMap((issue, i) => (issue === issues[index] ? [i] : []));
          assert.deepEqual(hidden(await p.export(), name), sameIssue, await p.export());
          await p.triage(issues[index], { mute: null });
        }
        assert.doesNotMatch(await p.export(), /<record>/);
      });
    }
  }

  await t.test('says what it leaves out', async () => {
    const p = new Noise(server, 'left');
    const [, , , first, second] = await p.issuesOf('init.log');
    await p.mute(await p.hit('off-by-one'));
    await p.mute(first, 'Padding --> <b>&\n--');
    assert.deepEqual(hidden(await p.export(), 'init'), []);
    assert.match(await p.export(), new RegExp(`#${first} is left out: the tool can't tell it from #${second}`));
    assert.match(await p.export(), /left out: compute-sanitizer suppresses only/);
    await p.mute(second);
    assert.deepEqual(hidden(await p.export(), 'init'), [3, 4]);
    assert.match(await p.export(), /<!-- #\d+: Padding - -> <b>& - - -->/);
    const { added, known } = await p.import(await p.export());
    assert.deepEqual([added, known], [0, 1]);
  });

  await t.test('follows scopes and rules', async () => {
    const p = new Noise(server, 'scope');
    const [probe] = await p.issuesOf('api.log');
    await p.mute(probe, 'Old toolkit', { scope: { cuda: '12.4', tool: 'memcheck' } });
    await p.post('mute-rules', { match: { error: 'cudaErrorInvalid*' }, reason: 'Harmless' });
    assert.deepEqual(hidden(await p.export(), 'api'), [1, 2]);
    assert.deepEqual(hidden(await p.export({ cuda: '12.4.1' }), 'api'), [0, 1, 2]);
  });
});

test('an imported file', async (t) => {
  const server = await startServer(t);
  const saved = (name, index) => `<record>${all(read(`${name}.xml`), 'record')[index]}</record>`;

  await t.test('mutes what its saved records hide, before and after they come', async () => {
    const p = new Noise(server, 'saved');
    const api = await p.issuesOf('api.log');
    const text = file(
      `<!-- Freed\n  at exit -->${saved('api', 1)}`,
      saved('init', 2),
      saved('init', 5),
      saved('race', 1),
    );
    const preview = await p.import(text, {}, 'suppressions/preview');
    assert.deepEqual([preview.added, preview.count, preview.issues[0].id], [4, 1, api[1]]);
    await p.lists({ triage: 'muted' }, []);

    await p.import(text, { reason: 'Ours' });
    const [init, race] = [await p.issuesOf('init.log'), await p.issuesOf('race.log')];
    await p.lists({ triage: 'muted' }, [api[1], init[2], init[5], race[1]]);
    const { rules } = await p.get('mute-rules');
    assert.deepEqual(
      rules.map((rule) => rule.reason),
      ['Ours', 'Ours', 'Ours', 'Freed at exit'],
    );
    assert.deepEqual(hidden(await p.export(), 'init'), [2, 5]);
    assert.equal((await p.import(text)).known, 4);

    await p.triage(api[1], { priority: 'low' });
    await server.call('DELETE', `${p.name}/mute-rules/${rules[0].id}`);
    await p.lists({ triage: 'muted' }, [api[1], init[2], init[5]]);
  });

  await t.test('is not taken for a mute that has expired or has a scope', async () => {
    const p = new Noise(server, 'lapsed');
    const [scoped, expiring] = await p.issuesOf('api.log');
    for (const id of [scoped, expiring]) await p.mute(id);
    const text = await p.export();
    await p.mute(scoped, 'Old toolkit', { scope: { cuda: '12.4' } });
    await p.mute(expiring, 'For now', { expires_at: now() + 2 });
    await eventually(async () => (await p.state(expiring)) === 'unresolved');
    assert.equal((await p.import(text)).known, 0);
    await p.lists({ triage: 'muted' }, [scoped, expiring]);
  });

  await t.test('takes patterns, and passes over what the tool would', async () => {
    const p = new Noise(server, 'patterns');
    const [[probe], init] = [await p.issuesOf('api.log'), await p.issuesOf('init.log')];
    const reply = await p.import(
      file(
        '<record><kind>Api</kind><what><api>cuda.*</api><result>2</result></what></record>',
        '<record><kind>Initcheck</kind><where><func>tw.*</func></where></record>',
        '<record><kind>Initcheck</kind><what><size>2</size></what></record>',
        '<record><kind>Initcheck</kind><where><func>(</func></where></record>',
        `<record><kind>InitcheckApiError</kind><hostStack><frame><module>.*libcuda.so.*</module></frame>
          <frame><func>cudaMemcpyAsync</func><module>.*other_test.*</module></frame></hostStack></record>`,
        '<record><kind>Precise</kind></record>',
      ),
    );
    assert.deepEqual([reply.added, reply.ignored], [5, 1]);
    await p.lists({ triage: 'muted' }, [probe, init[3], init[4]]);
  });

  await t.test('is refused whole, with the cause', async () => {
    const p = new Noise(server, 'bad');
    await p.hit('api');
    const many = Array.from(
      { length: 300 },
      (_, n) => `<record><kind>Api</kind><what><result>${n}</result></what></record>`,
    );
    for (const [body, status, message] of [
      ['', 400, /no <record>/],
      [file('\n<record><kind>Api</record>'), 400, /line 2/],
      ['<testsuite/>', 400, /holds <testsuite>/],
      ['leak:libcuda.so', 400, /host tool's file/],
      ['\nhello', 400, /line 2: this is no suppression/],
      ['<\0C\0', 400, /not text/],
      [file(...many), 409, /200 mute rules/],
    ])
      await p.refuses('POST', 'suppressions', { body }, status, message);
    assert.deepEqual((await p.get('mute-rules')).rules, []);
  });
});
