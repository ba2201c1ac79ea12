import assert from 'node:assert/strict';
import { capture } from '../../support/server.mjs';
import { file } from './seed.mjs';

/** Uploads one run of each test at a commit: the capture that it names, or an empty log for null. */
async function night(server, project, day, tests, labels = {}) {
  const at = { commit: `c${day}`.repeat(20), commit_time: 1_700_000_000 + day * 86400, tool: 'memcheck', ...labels };
  for (const [test, name] of Object.entries(tests))
    await server.upload(project, name ? capture(name) : '', { test, ...at });
  await server.caughtUp(project);
}

export default {
  async 'two commits are compared, and a test that did not run is not called fixed'({ server, project, admin }) {
    await night(server, project, 1, { a: 'off-by-one', b: 'clean', c: 'misaligned' });
    await night(server, project, 2, { a: 'clean', b: 'null', c: null });
    const { issues } = await server.get(`${project}/issues`);
    const [fixed, added, unchecked] = [
      issues.find(({ kernel }) => kernel === 'fill'),
      issues.find(({ kernel, kind }) => kernel !== 'fill' && kind !== 'misaligned'),
      issues.find(({ kind }) => kind === 'misaligned'),
    ];

    await server.call('PATCH', `${project}/issues/${fixed.id}`, { json: { mute: { reason: 'Known' } } });

    await admin.open(`p/${project}/compare`);
    await admin.fill({ Base: 'c1c1c1c', Head: 'c2c2c2c' });
    await admin.click('Compare', admin.page.getByRole('main'));
    await admin.sees(fixed.title, admin.card('Fixed'));
    await admin.sees(added.title, admin.card('New'));
    await admin.card('New').locator('small').getByRole('link', { name: 'c2c2c2c2c2' }).first().waitFor();
    await admin.sees(unchecked.title, admin.card('Unchecked'));
    await admin.audit();

    await admin.click(fixed.title);
    await admin.sees('It is fixed, but the mute stays.');
    await admin.card('History on main').locator('.strip').waitFor();
    const marks = await admin.page.locator('.strip .mark').evaluateAll((all) => all.map((mark) => mark.classList[1]));
    assert.deepEqual(marks, ['hit', 'clean']);
    await admin.page.locator('.strip [tabindex="0"]').press('ArrowLeft');
    await admin.sees(/^c1c1c1c1c1, .*: hit/, admin.page.locator('.strip .caption'));
    await admin.press('Enter');
    await admin.sees('Invalid __global__ write', admin.card('Log'));

    await admin.click('Overview');
    await admin.seesExactly('.overview .lane-name strong', ['c']);
    await admin.page.locator('.trend canvas').waitFor();
    await admin.audit();
    await admin.click('All lanes');
    await admin.click('Retire', admin.page.getByRole('row', { name: /^c memcheck/ }));
    await admin.sees('Restore');
    await admin.audit();
  },

  async 'a pull request’s regression opens on its branch from every page'({ server, project, admin }) {
    await night(server, project, 1, { a: 'off-by-one' });
    await night(server, project, 2, { a: 'clean' });
    await admin.open(`p/${project}/upload`);
    await admin.choose(file('a.log', capture('off-by-one')));
    await admin.fill({ Test: 'a', Branch: 'pr/1', Commit: 'c3'.repeat(20) });
    await admin.page.getByRole('button', { name: 'Upload' }).click();
    const linksToBranch = async (name) =>
      assert.match(await admin.page.getByRole('link', { name }).first().getAttribute('href'), /\?branch=pr%2F1$/);
    await linksToBranch(/^#\d+ Out/);
    await admin.page.getByRole('link', { name: /^Report \d+/ }).click();
    await linksToBranch(/^Issue #/);
    await admin.click('Reports');
    await linksToBranch(/^#\d+$/);
    await admin.open(`p/${project}/compare?base=c2c2c2c&head=c3c3c3c`);
    await linksToBranch('Out-of-bounds write in fill');
  },

  async 'a pull request is not blamed for the bugs that it inherits'({ server, project, admin }) {
    await night(server, project, 1, { a: 'off-by-one', b: 'clean' });
    await night(server, project, 2, { a: 'off-by-one', b: 'race' }, { branch: 'pr/1' });
    await admin.open(`p/${project}?branch=pr/1`);
    await admin.sees('fill', admin.card('New'));
    await admin.seesExactly('.issue-summary .badge', []);
    await admin.click('Compare with main');
    await admin.sees('fill', admin.card('Persisting'));
    await admin.sees('Race in reduce', admin.card('New'));
  },

  async 'a default branch without reports offers the one that has them'({ server, project, admin }) {
    await night(server, project, 1, { fine: 'clean', broken: 'host-crash' }, { branch: 'master' });
    for (const page of ['Issues', 'Lanes']) {
      await admin.open(`p/${project}/${page.toLowerCase()}`);
      await admin.seesExactly('h1', [page]);
      await admin.sees('Show master instead');
    }
    await admin.open(`p/${project}`);
    await admin.seesExactly('h1', ['Overview']);
    await admin.click('Show master instead');
    await admin.page.getByRole('link', { name: /^Lanes not checked/ }).click();
    await admin.seesExactly('table .lane-name strong', ['broken']);
  },

  async 'two CUDA versions are compared'({ server, project, admin }) {
    await night(server, project, 1, { a: 'clean' }, { cuda: '12.4' });
    await night(server, project, 1, { a: 'off-by-one' }, { cuda: '13.0' });
    await admin.open(`p/${project}/compare`);
    await admin.click('CUDA versions');
    await admin.page.getByLabel('Head version').waitFor();
    await admin.sees('fill', admin.card('New'));
    await admin.field('Base version').selectOption('13.0');
    await admin.field('Head version').selectOption('12.4');
    await admin.click('Compare', admin.page.getByRole('main'));
    await admin.sees('fill', admin.card('Fixed'));
  },
};
