import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { eventually } from '../../support/server.mjs';
import { delayHashChanges } from '../slow.mjs';
import { file, LISTED, seedIssues, titles, triageOf } from './seed.mjs';

export default {
  async 'an issue is assigned, prioritised, linked, discussed and resolved'({ server, project, admin }) {
    const [issue] = await seedIssues(server, project, ['null']);
    await admin.open(`p/${project}/issues`);
    await admin.click(issue.title);
    await admin.click('Assign');
    await admin.audit();
    await admin.click('admin');
    await admin.sees('Assignee: admin');
    await admin.click('Priority: normal');
    await admin.click('Urgent');
    await admin.click('More');
    await admin.click('Link a ticket…');
    await admin.fill({ Link: 'https://tracker.example/41' });
    await admin.click('Save');
    await admin.sees('tracker.example/41', admin.card('Status'));
    await admin.fill({ 'Add a comment': 'The buffer is optional.' });
    await admin.click('Comment');
    await admin.seesExactly('.comment', ['The buffer is optional.']);
    await admin.click('Resolve');
    await admin.sees('Unresolve');
    await admin.audit();

    const { state, assignee, priority, ticket } = await triageOf(server, project, issue);
    assert.deepEqual(
      [state, assignee, priority, ticket],
      ['resolved', 'admin', 'urgent', 'https://tracker.example/41'],
    );
  },

  async 'the list is searched and triaged by keyboard alone'({ server, project, admin }) {
    const issues = await seedIssues(server, project, ['off-by-one', 'race', 'leak']);
    await admin.open(`p/${project}/issues`);
    await admin.sees('3 issues');
    const listed = await admin.page.locator(LISTED).allTextContents();
    const [first, second, third] = listed.map((title) => issues.find((issue) => issue.title === title));

    await admin.press('j');
    await admin.page.keyboard.down('r');
    await admin.seesExactly(LISTED, titles(second, third));
    // The key repeats while it is held, which must not resolve the next issue too.
    await admin.page.keyboard.down('r');
    await admin.page.keyboard.up('r');
    await admin.press('z');
    await admin.seesExactly(LISTED, listed);
    await admin.press('x', 'j', 'x');
    await admin.sees('2 selected');
    await admin.audit();
    await admin.press('p');
    await admin.sees('Priority of 2 issues');
    await admin.press('ArrowDown', 'Enter');
    await admin.sees('Gave 2 issues high priority.');
    const priorities = await Promise.all([first, second, third].map((it) => triageOf(server, project, it)));
    assert.deepEqual(
      priorities.map(({ priority }) => priority),
      ['normal', 'high', 'high'],
    );

    await admin.press('Enter');
    await admin.seesExactly('h1', titles(third));
    await admin.press('k');
    await admin.seesExactly('h1', titles(second));
    await admin.click('Issues', admin.page.getByRole('main'));
    await admin.seesExactly(`${LISTED}:focus`, titles(second));

    await admin.press('/');
    await admin.page.keyboard.type('fill');
    await admin.press('Enter');
    await admin.seesExactly(LISTED, titles(issues[0]));
    await admin.page.reload();
    await admin.seesExactly(LISTED, titles(issues[0]));
    assert.equal(await admin.field('Search').inputValue(), 'fill');
    await admin.press('j', 'Enter');
    await admin.seesExactly('h1', titles(issues[0]));
    await admin.press('?');
    await admin.sees('Keyboard shortcuts');
    await admin.audit();
  },

  async 'keys that outrun the page act on the issue in the address'({ server, project, admin }) {
    const [third, second, first] = await seedIssues(server, project, ['off-by-one', 'race', 'leak']);
    await delayHashChanges(admin.page);
    await admin.open(`p/${project}/issues`);
    await admin.seesExactly(LISTED, titles(first, second, third));
    await admin.press('j', 'Enter', 'j', 'j');
    await admin.seesExactly('h1', titles(third));
    await admin.press('k');
    await admin.seesExactly('h1', titles(second));
    await admin.press('j', 'r');
    await admin.sees(`Resolved #${third.id}.`);

    // The second change is still on its way, so there is nothing to undo yet.
    const release = await admin.hold(/issues\?/);
    await admin.press('k', 'v', 'z');
    await release();
    await admin.sees(`Marked #${second.id} as the vendor’s bug.`);
    await admin.click('Issues', admin.page.getByRole('main'));
    await admin.seesExactly(LISTED, titles(first));
  },

  async 'a merge and a split are made and undone'({ server, project, admin }) {
    const [older, newer] = await seedIssues(server, project, ['stencil-left', 'stencil-right']);
    await admin.open(`p/${project}/issues`);
    await admin.field('Select all').check();
    await admin.click('Merge');
    await admin.sees('Merge 2 issues?');
    await admin.click('Merge');
    await admin.sees('Merged into');
    await admin.click('Undo');
    await admin.sees('Undone.');
    await admin.seesExactly('.list-bar > strong', ['2 selected']);

    await admin.open(`p/${project}/issues/${newer.id}`);
    await admin.click('More');
    await admin.click('Merge with another issue…');
    await admin.fill({ 'With issue': `#${older.id}` });
    await admin.click('Merge');
    await admin.sees(`#${newer.id} has been merged into #${older.id}.`);
    const sites = admin.card('Sites').getByRole('checkbox');
    await sites.nth(1).check();
    await admin.click('Split off 1 site');
    await admin.sees(/^Moved 1 site to #\d+/);
    await admin.click('Undo');
    await admin.sees('Undone.');
    await admin.click('Undo merge');
    await admin.seesExactly('h1', titles(newer));
    await eventually(async () => (await server.get(`${project}/issues`)).total === 2);
  },

  async 'a mute has a reason, an expiry and a scope'({ server, project, admin }) {
    const [issue] = await seedIssues(server, project, ['race'], { cuda: '13.0' });
    await admin.open(`p/${project}/issues/${issue.id}`);
    await admin.click('Mute');
    await admin.fill({ Reason: 'Benign until the rewrite' });
    await admin.field('Expires').selectOption('In a week');
    await admin.front.getByText('Only in some lanes').click();
    await admin.fill({ CUDA: '13.0' });
    await admin.audit();
    await admin.click('Mute');
    await admin.sees('Only on CUDA 13.0; expires in 7 d.');

    // Resolving lifts the mute, so undoing that must bring it back.
    await admin.waitForReplies();
    const writes = [];
    admin.page.on('request', (request) => request.method() === 'GET' || writes.push(request.method()));
    const redraw = await admin.hold(new RegExp(`/issues/${issue.id}$`));
    await admin.click('Resolve');
    await admin.sees(`Resolved #${issue.id}.`);
    assert.equal(await admin.page.getByRole('button', { name: 'Resolve' }).getAttribute('aria-disabled'), 'true');
    await admin.press('r');
    await redraw();
    await admin.page.getByRole('button', { name: 'Unresolve', disabled: false }).waitFor();
    await admin.press('r');
    await admin.sees(`Nothing has changed. Before that: Resolved #${issue.id}.`);
    assert.deepEqual(writes, ['PATCH']);
    await admin.click('Undo');
    await admin.sees('Benign until the rewrite', admin.page.locator('.notice'));
    await admin.click('Unmute');
    await admin.sees(`Unmuted #${issue.id}.`);
    assert.equal((await triageOf(server, project, issue)).state, 'unresolved');
  },

  async 'a mute rule shows what it matches before it is saved'({ server, project, admin }) {
    const [fill, leak] = await seedIssues(server, project, ['off-by-one', 'leak']);
    await admin.open(`p/${project}/mutes`);
    await admin.click('New rule');
    await admin.fill({ Kernel: 'nothing*', Reason: 'Known' });
    await admin.click('Show what it matches');
    await admin.sees('It matches 0 issues today');
    await admin.fill({ Kernel: 'fi*' });
    await admin.click('Show what it matches');
    await admin.seesExactly('dialog .issue-title', titles(fill));
    await admin.audit();
    assert.deepEqual((await server.get(`${project}/mute-rules`)).rules, []);
    await admin.click('Save rule');
    await admin.sees('fi*', admin.card('Rules'));
    await admin.sees(fill.title, admin.card('Muted issues'));
    await admin.click('Issues');
    await admin.seesExactly(LISTED, titles(leak));
  },

  async 'a suppressions file shows what it matches before it is imported'({ server, project, admin }) {
    const [api] = await seedIssues(server, project, ['api', 'leak']);
    const record = '<record><kind>Api</kind><what><api>cudaFree</api></what></record>';
    const xml = `<ComputeSanitizerOutput><!-- Freed at exit -->${record}</ComputeSanitizerOutput>`;
    await admin.open(`p/${project}/mutes`);
    await admin.click('Import');
    await admin.choose(file('notes.txt', 'not XML'));
    await admin.page.locator('dialog [role=alert]').waitFor();
    await admin.expectRefusals(400);
    await admin.choose(file('known.xml', xml));
    await admin.fill({ Reason: 'Imported' });
    await admin.press('Escape');
    await admin.click('Import');
    await admin.choose(file('known.xml', xml));
    assert.equal(await admin.field('Reason').inputValue(), 'Imported');
    await admin.seesExactly('dialog .issue-title', titles(api));
    await admin.audit();
    await admin.click('Add 1 rule');
    await admin.sees('Freed at exit', admin.card('Rules'));
    await admin.sees(api.title, admin.card('Muted issues'));
    const download = admin.page.waitForEvent('download');
    await admin.click('Suppressions file');
    assert.match(await text(await (await download).createReadStream()), /<api>cudaFree<\/api>/);
  },
};
