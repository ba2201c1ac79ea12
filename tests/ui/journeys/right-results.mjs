// What a page does and counts is what it says.
import assert from 'node:assert/strict';
import { capture } from '../../support/server.mjs';
import { file, LISTED, seedIssues, titles, triageOf } from './seed.mjs';

export default {
  async 'a link leads to a project that is newer than the page'({ server, project, admin }) {
    await admin.open(`p/${project}/issues`);
    await server.upload(`${project}-new`, capture('off-by-one'));
    await admin.page.evaluate((hash) => location.assign(hash), `#/p/${project}-new/issues`);
    await admin.sees('fill');
    await admin.page.evaluate((hash) => location.assign(hash), `#/p/${project}-never/issues`);
    await admin.sees('There is no such project');
  },

  async 'logs sent together are one run, and a resolution holds to the branch in view'({ server, project, admin }) {
    await admin.open(`p/${project}/upload`);
    const logs = [file('fill.log', capture('off-by-one')), file('clean.log', capture('clean'))];
    await admin.choose(logs);
    await admin.fill({ Test: 'unit' });
    await admin.click('Upload 2 logs');
    await admin.seesExactly('main li .badge', ['findings', 'clean']);
    const { reports } = await server.get(`${project}/reports`);
    assert.deepEqual(
      reports.map(({ labels }) => labels.file),
      ['clean.log', 'fill.log'],
    );
    const issue = await server.get(`${project}/issues/${reports[1].issues[0]}`);
    assert.equal(issue.status, 'open');

    const hitOnBranch = (run) => server.upload(project, capture('off-by-one'), { branch: 'pr/214', run });
    await hitOnBranch(1);
    await admin.open(`p/${project}/issues/${issue.id}?branch=pr/214`);
    await admin.click('Resolve');
    await admin.sees('Unresolve');
    await hitOnBranch(2);
    assert.equal((await triageOf(server, project, issue)).state, 'unresolved');
  },

  async 'a log that fails or is cancelled stays in its run'({ server, project, admin }) {
    const row = (name) => admin.page.getByRole('listitem').filter({ hasText: name });
    // The key shows that a click on the spot of the last one is meant.
    const clickIn = (name, button) => admin.press('Shift').then(() => admin.click(button, row(name)));
    const clean = (name) => file(name, capture('clean'));
    await admin.open(`p/${project}/upload`);
    await admin.choose([
      file('fill.log', capture('off-by-one')),
      ...['failed.log', 'cut.log', 'queued.log'].map(clean),
    ]);
    await admin.fill({ Test: 'unit' });
    const answer = await admin.hold(/file=failed/);
    await admin.hold(/file=cut/);
    await admin.click('Upload 4 logs');
    await clickIn('queued.log', 'Cancel');
    await clickIn('queued.log', 'Remove');
    await answer({ status: 507, json: { error: { message: 'the disk is full' } } });
    await admin.expectRefusals(507);
    await admin.sees('The disk is full.');
    await clickIn('cut.log', 'Cancel');
    await admin.sees('Cancelled on its way.');
    await admin.seesExactly('.top-bar .badge', ['1 failed']);
    await admin.audit();

    await admin.choose(clean('queued.log'));
    await admin.click('Upload 2 logs');
    await admin.sees(/^Report/, row('queued.log'));
    await admin.fill({ Test: 'other' });
    const reply = await admin.holdReply('*file=failed*');
    await clickIn('failed.log', 'Retry');
    // It is too late to cancel.
    await admin.sees('Storing…');
    await reply();
    await admin.sees(/^Report/, row('failed.log'));
    const { reports } = await server.get(`${project}/reports`);
    assert.deepEqual(
      reports.map(({ labels }) => [labels.test, labels.run]),
      Array(4).fill(['unit', reports.at(-1).labels.run]),
    );
  },

  async 'a mute rule mutes and counts only what it was previewed with'({ server, project, admin }) {
    const [scatter] = await seedIssues(server, project, ['thrust-scatter']);
    await admin.open(`p/${project}/issues/${scatter.id}`);
    await admin.click('More');
    await admin.click('Mute all like it…');
    await admin.fill({ Reason: 'Known' });
    await admin.press('Enter');
    await admin.sees('It matches 1 issue today');
    await admin.press('Enter');
    assert.deepEqual((await server.get(`${project}/mute-rules`)).rules, []);
    await admin.click('Save rule');
    await admin.sees('Muted by admin');
    await admin.press('u');
    await admin.sees(`Nothing has changed. A rule still mutes #${scatter.id}`);

    const [reset, fill, race] = await seedIssues(server, project, ['thrust-reset', 'off-by-one', 'race']);
    const rule = { match: { kind: 'out-of-bounds' }, scope: { test: 'off-by-one' }, reason: 'One test' };
    await server.post(`${project}/mute-rules`, rule);
    assert.deepEqual((await triageOf(server, project, reset)).mutes, []);
    await server.call('PATCH', `${project}/issues/${race.id}`, {
      json: { mute: { reason: 'Old', scope: { cuda: '11' } } },
    });
    await admin.click('Mutes');
    await admin.seesExactly('td[data-column=Mutes]', ['1 issue', '1 issue']);
    await admin.seesExactly('.issue-title', titles(race, fill, scatter));
    await admin.sees('covers no hit');
    await admin.page.getByRole('link', { name: '1 issue' }).first().click();
    await admin.seesExactly(LISTED, titles(fill));
  },

  async 'each number of the overview opens just its issues, under filters that show'({ server, project, admin }) {
    const [race] = await seedIssues(server, project, ['race'], { cuda: '12.4' });
    const [leak] = await seedIssues(server, project, ['leak'], { cuda: '12.4.1' });
    await server.call('PATCH', `${project}/issues/${leak.id}`, {
      json: { assignee: 'admin', mute: { reason: 'Known' } },
    });
    const links = [
      ['12.4', 'CUDA exactly', [race]],
      ['1 unassigned', 'Assignee', [race]],
      ['1 muted', 'Triage', [leak]],
      ['New 2', 'First hit since', [leak, race]],
    ];
    for (const [name, filter, issues] of links) {
      await admin.open(`p/${project}`);
      await admin.click(name);
      await admin.seesExactly(LISTED, titles(...issues));
      await admin.seesExactly('.filter.set > span', [filter]);
    }
    await admin.open(`p/${project}/issues?view=fixed&status=open`);
    await admin.seesExactly('[aria-label=Views] [aria-current]', ['All']);

    // While another filter loads, the previous answer is out of reach.
    await admin.seesExactly(LISTED, titles(leak, race));
    const showFlaky = await admin.hold(/issues\?.*flaky/);
    await admin.click('Flaky');
    await admin.press('j', 'x');
    await admin.seesExactly('[inert] .list-bar > strong', ['2 issues']);
    await showFlaky();
    await admin.click('Overview');
    await admin.sees('Open issues over time');
    const showWeek = await admin.hold(/overview\?since/);
    await admin.field('Since').selectOption('7');
    await admin.page.locator('[inert] .tiles').waitFor();
    await showWeek();
    await admin.seesExactly('[inert]', []);
  },

  async 'a second click acts on nothing else'({ server, project, admin }) {
    const [issue] = await seedIssues(server, project, ['race', 'leak']);
    const writes = [];
    admin.page.on('request', (request) => request.method() === 'GET' || writes.push(request.method()));
    const button = (name) => admin.page.getByRole('button', { name, exact: true }).first();
    const ready = (name) => () => admin.page.getByRole('button', { name, exact: true, disabled: false }).waitFor();
    await admin.open(`p/${project}/issues/${issue.id}`);
    await admin.clickTwice(button('Resolve'), ready('Unresolve'));
    await admin.click('Lanes');
    await admin.clickTwice(button('Retire'), ready('Restore'));
    await admin.click('Issues');
    await admin.sees('1 issue');
    assert.deepEqual(writes, ['PATCH', 'PUT']);
  },

  async 'a page waits out an upgrade, and a failed undo can be tried again'({ server, project, admin }) {
    const [issue] = await seedIssues(server, project, ['race']);
    const page = new RegExp(`/issues/${issue.id}$`);
    await admin.failOnce(page, 503, 'the server has been upgraded, and has read 30 of 90 reports again');
    await admin.open(`p/${project}/issues/${issue.id}`);
    await admin.click('Resolve');
    await admin.expectRefusals(503);
    await admin.failOnce(/triage-changes/, 500, 'the disk failed');
    await admin.click('Undo');
    await admin.sees('The disk failed.');
    await admin.expectRefusals(500);
    await admin.waitForReplies();
    const redraw = await admin.hold(page);
    await admin.press('z');
    await admin.sees('Undone.');

    // The page still shows the issue as resolved, and the key must be sent all the same.
    await admin.failOnce(/issues\?/, 500, 'the disk failed');
    await admin.press('r');
    await admin.seesExactly('.toast.failed span', ['The disk failed.']);
    await redraw();
    await admin.click('Activity');
    await admin.seesExactly('.toast', []);
  },
};
