// Nothing that people have typed, sent or decided goes without their say.
import assert from 'node:assert/strict';
import { addMember, PASSWORD } from '../../support/people.mjs';
import { capture, eventually } from '../../support/server.mjs';
import { file, seedIssues, triageOf } from './seed.mjs';

export default {
  async 'a draft and an upload outlast navigation and the session'({ server, project, stranger }) {
    const [issue] = await seedIssues(server, project, ['race']);
    await addMember(server, project, 'drafter', 'triager');
    const person = await stranger();
    const signIn = async () => {
      await person.fill({ Name: 'drafter', Password: PASSWORD });
      await person.click('Sign in');
    };
    // Otherwise a request that is under way could be the first to find the session gone.
    const endSession = async () => {
      await person.waitForReplies();
      await person.page.context().clearCookies();
    };
    await person.open(`p/${project}/issues/${issue.id}`);
    await signIn();
    await person.fill({ 'Add a comment': 'Half a thought' });
    await person.click('Upload');
    await person.fill({ Test: 'unit' });
    await person.choose(file('leak.log', capture('leak')));
    await endSession();
    await person.page.getByRole('button', { name: 'Upload' }).click();
    await person.expectRefusals(401);
    await signIn();
    await person.sees(/^#\d+ Leak/);
    assert.equal(await person.field('Test').inputValue(), 'unit');

    const answer = await person.hold(/reports\?/);
    await person.choose(file('late.log', capture('null')));
    await person.page.getByRole('button', { name: 'Upload' }).click();
    await person.page.goBack();
    assert.equal(await person.field('Add a comment').inputValue(), 'Half a thought');
    await answer({ status: 507, json: { error: { message: 'the disk is full' } } });
    await person.sees('late.log was not uploaded. The disk is full.');
    await person.sees('1 failed', person.page.getByRole('banner'));
    await person.expectRefusals(507);

    await person.sees('Attach a reproducer');
    await endSession();
    await person.choose(file('min.cu', 'int main() {}'));
    await person.expectRefusals(401);
    await signIn();
    await person.sees('Attached min.cu.');
  },

  async 'a dialog keeps its draft, but no secret and nothing that was sent'({ server, project, admin }) {
    await admin.open(`p/${project}/settings/webhooks`);
    await admin.click('New webhook');
    await admin.fill({ Name: 'Chat', Address: 'https://chat.example/hush' });
    await admin.field('Format').selectOption('json');
    await admin.field('Fixed issues').uncheck();
    await admin.page.reload();
    await admin.click('New webhook');
    const values = await Promise.all(['Name', 'Address', 'Format'].map((label) => admin.field(label).inputValue()));
    const ticks = await Promise.all(['New issues', 'Fixed issues'].map((label) => admin.field(label).isChecked()));
    assert.deepEqual([...values, ...ticks], ['Chat', '', 'json', true, false]);
    assert.doesNotMatch(await admin.page.evaluate(() => JSON.stringify(sessionStorage)), /hush/);

    const [issue] = await seedIssues(server, project, ['race']);
    await admin.open(`p/${project}/issues/${issue.id}`);
    await admin.seesExactly('h1', [issue.title]);
    const release = await admin.hold(/issues\?/);
    await admin.press('c');
    await admin.fill({ Comment: 'Sent' });
    await admin.press('Control+Enter', 'Escape', 'm');
    await release();
    await admin.seesExactly('.comment', ['Sent']);
    await admin.sees(`Mute #${issue.id}`);
    await admin.press('Escape', 'c');
    assert.equal(await admin.field('Comment').inputValue(), '');
  },

  async 'a comment outlasts a cancelled dialog, a merge and the one sent before it'({ server, project, admin }) {
    const [older, newer] = await seedIssues(server, project, ['race', 'leak']);
    const typed = () => admin.field('Add a comment').inputValue();
    await admin.open(`p/${project}/issues/${newer.id}`);
    await admin.fill({ 'Add a comment': 'First' });
    await admin.click('More');
    await admin.click('Comment…');
    await admin.click('Cancel');
    await admin.click('More');
    await admin.click('Merge with another issue…');
    await admin.fill({ 'With issue': `${older.id}` });
    await admin.click('Merge');
    await admin.sees('has been merged into');
    await admin.click('Activity');
    await admin.open(`p/${project}/issues/${older.id}`);
    assert.equal(await typed(), 'First');

    await admin.waitForReplies();
    const release = await admin.hold(new RegExp(`/issues/${older.id}$`));
    await admin.field('Add a comment').press('Control+End');
    await admin.press('Control+Enter');
    await admin.page.keyboard.type(' Second');
    await release();
    await admin.seesExactly('.comment', ['First']);
    assert.equal(await typed(), 'Second');
    await admin.page.reload();
    assert.equal(await typed(), 'Second');
  },

  async 'closing the tab asks first while a reproducer is being sent'({ server, project, admin }) {
    const [issue] = await seedIssues(server, project, ['race']);
    const wouldAsk = () => admin.page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
    await admin.open(`p/${project}/issues/${issue.id}`);
    const release = await admin.hold(/reproducers\?/);
    await admin.choose(file('min.cu', 'int main() {}'));
    assert.equal(await wouldAsk(), true);
    await release();
    await admin.sees('Attached min.cu.');
    assert.equal(await wouldAsk(), false);
  },

  async 'a save sends only what was edited, and names a bad field by its label'({ server, project, admin }) {
    await admin.open(`p/${project}/settings`);
    await admin.fill({ 'Link to the source': 'https://git.example/{sha}/{file}' });
    await admin.field('Protected branches').press('x');
    await admin.press('Backspace');
    await server.call('PATCH', project, { json: { default_branch: 'trunk', protected_branches: ['release/*'] } });
    await admin.page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await eventually(async () => (await admin.field('Default branch').inputValue()) === 'trunk');
    await admin.click('Save');
    await admin.sees('“Link to the source” has {sha}, but only');
    await admin.expectRefusals(400);
    await admin.fill({ 'Link to the source': 'https://git.example/{commit}/{file}' });
    await admin.click('Save');
    await admin.sees('Saved.');
    await admin.fill({ 'Default branch': 'my branch' });
    await admin.click('Save');
    await admin.sees("“Default branch” can't have a space");
    const { default_branch, source_url, protected_branches } = await server.get(project);
    assert.deepEqual(
      [default_branch, source_url, protected_branches],
      ['trunk', 'https://git.example/{commit}/{file}', ['release/*']],
    );
  },

  async 'a mute or a ticket keeps what a colleague has changed in it'({ server, project, admin }) {
    const [issue] = await seedIssues(server, project, ['race']);
    const change = (json) => server.call('PATCH', `${project}/issues/${issue.id}`, { json });
    await change({ mute: { reason: 'Noise' }, ticket: 'https://tracker.example/1' });
    await admin.open(`p/${project}/issues/${issue.id}`);
    await admin.sees('Muted by');
    const expires_at = 4_000_000_000;
    await change({
      mute: { reason: 'Noise', scope: { test: 'race' }, expires_at },
      ticket: 'https://tracker.example/2',
    });
    await admin.press('m');
    await admin.click('Save');
    await admin.sees('Nothing has changed.');
    await admin.click('More');
    await admin.click('Link a ticket…');
    await admin.click('Save');
    await admin.press('m');
    await admin.fill({ Reason: 'See the ticket' });
    await admin.click('Save');
    await admin.sees('Saved the mute');
    const { mutes, ticket } = await triageOf(server, project, issue);
    assert.deepEqual(
      [mutes[0].reason, mutes[0].scope, mutes[0].expires_at, ticket],
      ['See the ticket', { test: 'race' }, expires_at, 'https://tracker.example/2'],
    );
  },

  async 'what would take a ticket, a mute or an issue with it says so first'({ server, project, admin }) {
    const [race, leak] = await seedIssues(server, project, ['race', 'leak']);
    const ticket = 'https://tracker.example/41';
    await server.call('PATCH', `${project}/issues/${race.id}`, { json: { ticket, mute: { reason: 'Benign' } } });
    await admin.open(`p/${project}/issues?view=all`);
    await admin.field('Select all').check();
    await admin.click('More');
    await admin.click('Link a ticket…');
    await admin.sees(`Replaces the ticket of #${race.id}: ${ticket}`);
    await admin.click('Save');
    await admin.click('Cancel');
    await admin.click('Merge');
    await admin.sees(`#${race.id} is muted: “Benign”`);
    await admin.click('Cancel');
    assert.equal((await triageOf(server, project, race)).ticket, ticket);
    assert.equal((await triageOf(server, project, leak)).muted, false);

    await admin.open(`p/${project}/reports/${race.latest.report.id}`);
    await admin.click('Delete…');
    await admin.sees('keeps its page, comments and reproducers');
    // Whoever has left during a slow deletion stays where they went.
    const release = await admin.hold(/reports\/\d+$/);
    await admin.clickToDelete('Delete');
    await admin.open(`p/${project}/issues/${race.id}`);
    await admin.sees('What happened');
    await release();
    await admin.sees('Every report that hit this issue has been deleted.');
    await admin.press('m');
    assert.equal(await admin.field('Reason').inputValue(), 'Benign');
  },

  async 'a merge asks before it widens a mute, and so does dismissing its suggestion'({ server, project, admin }) {
    const ids = [];
    for (const name of ['unrolled.a', 'unrolled.b']) {
      const { findings } = await server.upload(project, capture(name, '13.0-release'), { commit: 'a' });
      ids.push(findings[0].issue);
    }
    const mute = (id, mute) => server.call('PATCH', `${project}/issues/${id}`, { json: { mute } });
    await mute(ids[0], { reason: 'Everywhere' });
    await mute(ids[1], { reason: 'Old toolkit', scope: { cuda: '12.4' } });
    await admin.open(`p/${project}/issues/${ids[1]}`);
    await admin.click('Merge');
    await admin.sees(`#${ids[0]} is muted: “Everywhere” In every lane`);
    await admin.click('Cancel');
    await admin.click('Dismiss…');
    await admin.sees('The suggestion goes for good');
    await admin.click('Cancel');

    await admin.click('More');
    await admin.click('Merge with another issue…');
    await admin.fill({ 'With issue': '#99' });
    await admin.press('Escape');
    await admin.click('More');
    await admin.click('Merge with another issue…');
    assert.equal(await admin.field('With issue').inputValue(), '#99');
    await admin.press('Escape');

    // A merge that asks nothing leaves alone the dialog that was opened while it ran.
    await mute(ids[0], { reason: 'Also old', scope: { cuda: '12.4' } });
    const release = await admin.hold(/\/merge$/);
    await admin.click('Merge');
    await admin.press('?');
    await release();
    await admin.sees(`has been merged into #${ids[0]}.`);
    await admin.seesExactly('dialog h2', ['Keyboard shortcuts']);
  },

  async 'no click takes away a role or a password unasked'({ server, project, admin }) {
    await addMember(server, project, 'keeper', 'admin');
    await admin.open(`p/${project}/settings/members`);
    await admin.sees('keeper');
    await admin.click('Add account');
    await admin.fill({ Name: 'Keeper' });
    await admin.click('Add');
    await admin.sees('keeper is a member already, as admin.');
    await admin.open('server');
    await admin.click('Change keeper');
    await admin.click('Use single sign-on…');
    await admin.sees('The password of keeper is erased');
    await admin.click('Use single sign-on');
    await admin.sees('This server has no single sign-on');
    await admin.expectRefusals(409);
  },
};
