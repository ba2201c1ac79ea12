import assert from 'node:assert/strict';
import { addMember, PASSWORD } from '../../support/people.mjs';
import { startReceiver } from '../../support/receiver.mjs';
import { capture, startServer } from '../../support/server.mjs';
import { seedIssues } from './seed.mjs';

const secretShown = (visitor) => visitor.page.locator('dialog pre').textContent();

export async function firstSignIn({ server, project, admin }) {
  await admin.page.goto(server.signInLink);
  await admin.sees('Welcome to Warpwatch');
  assert.doesNotMatch(admin.page.url(), /code=/);
  await admin.fill({ Name: project });
  await admin.click('Create project');
  await admin.sees(`WARPWATCH_URL=${server.url} WARPWATCH_PROJECT=${project}`);
  await admin.audit();
  await server.upload(project, capture('off-by-one'));
  await admin.sees('fill', admin.card('New'));

  await admin.click('Set a password');
  await admin.fill({ 'New password': PASSWORD });
  await admin.click('Set password');
  await admin.sees('Your password is set');
  await admin.sees('this one', admin.card('Sessions'));
}

export default {
  async 'an invited viewer reads but cannot triage'({ server, project, admin, stranger }) {
    const [issue] = await seedIssues(server, project, ['off-by-one']);
    await admin.open(`p/${project}/settings/members`);
    await admin.click('Invite');
    await admin.field('Role').selectOption('viewer');
    await admin.click('Make link');
    const viewer = await stranger();
    await viewer.page.goto(await secretShown(admin));
    await viewer.sees(`Join ${project}`);
    await viewer.audit();
    await viewer.fill({ Name: 'viewer', Password: PASSWORD });
    await viewer.click('Create account');
    await viewer.click(issue.title);
    await viewer.sees('What happened');
    await viewer.press('r');
    const offered = viewer.page.getByRole('button', { name: /Resolve|Mute|Assign|Comment/ });
    assert.equal(await offered.count(), 0);
    assert.equal(await viewer.page.locator('input[type=file]').count(), 0);

    // The server refuses it too, which shows when a role is taken away from under an open page.
    await admin.click('Done');
    await server.call('PUT', `${project}/members/viewer`, { json: { role: 'triager' } });
    await viewer.page.reload();
    await viewer.sees('Resolve');
    await admin.page.reload();
    await admin.click('Change viewer');
    await admin.click('Viewer: reads everything');
    await admin.page.getByRole('row', { name: /^viewer viewer/ }).waitFor();
    await admin.audit();
    await viewer.click('Resolve');
    await viewer.page.locator('.toast.failed').waitFor();
    await viewer.expectRefusals(403);
    assert.equal((await server.get(`${project}/issues/${issue.id}`)).triage.state, 'unresolved');
  },

  async 'a link into the dashboard survives signing in, and signing out hides it'({ server, project, stranger }) {
    const [issue] = await seedIssues(server, project, ['leak']);
    const visitor = await stranger();
    await visitor.open(`p/${project}/issues/${issue.id}`);
    await visitor.fill({ Name: 'admin', Password: 'not the password' });
    await visitor.click('Sign in');
    await visitor.page.getByRole('alert').waitFor();
    await visitor.audit();
    await visitor.fill({ Password: PASSWORD });
    await visitor.press('Enter');
    await visitor.seesExactly('h1', [issue.title]);
    await visitor.click('Account of admin');
    await visitor.click('Sign out');
    await visitor.seesExactly('h1', ['Sign in to Warpwatch']);
    await visitor.expectRefusals(401);
  },

  async 'under a sub-path, a server admin makes a sign-in link that works once'({ t, stranger }) {
    // The address needs the port, which is known only after a first start.
    const server = await startServer(t);
    await server.stop();
    server.args = ['--public-url', `${server.url}/tools/warpwatch/`];
    await server.start();
    await server.upload('demo', capture('race'));
    await addMember(server, 'demo', 'forgetful', 'triager');
    const admin = await stranger();
    await admin.page.goto(server.signInLink);
    await admin.page.locator('.trend canvas').waitFor();
    await admin.click('Account of admin');
    await admin.click('Server');
    await admin.click('Change forgetful');
    await admin.audit();
    await admin.click('Make a sign-in link');
    const link = await secretShown(admin);
    assert.match(link, /\/tools\/warpwatch\/#\/sign-in/);

    await admin.page.goto(link);
    await admin.sees('You are signed in as admin');
    await admin.click('Use the link');
    await admin.sees('forgetful', admin.page.getByRole('banner'));
    const latecomer = await stranger();
    await latecomer.page.goto(link);
    await latecomer.page.getByRole('alert').waitFor();
    await latecomer.expectRefusals(401);
  },

  async 'times, browsers and failed messages are shown in words'({ t, server, project, admin }) {
    const receiver = await startReceiver(t);
    receiver.answer = (response) => response.writeHead(503).end();
    const webhook = await server.post(`${project}/webhooks`, { name: 'Chat', url: receiver.url });
    await admin.open(`p/${project}/settings/webhooks`);
    await admin.click('Change the webhook to Chat');
    await admin.click('Show messages');
    await admin.sees('Nothing has been sent yet.');
    // The list goes on asking after a failure.
    await admin.failOnce(/deliveries/, 502, 'bad gateway');
    await admin.expectRefusals(502);
    await server.call('POST', `${project}/webhooks/${webhook.id}/test`);
    await admin.sees('(HTTP 503)', admin.front);
    await admin.press('Escape');

    const expires_at = Math.floor(Date.now() / 1000) + 86400;
    await server.post(`${project}/mute-rules`, { match: { kind: 'race' }, reason: 'Benign', expires_at });
    const token = await server.post(`${project}/tokens`, { name: 'nightly', scopes: ['upload'] });
    await server.call('DELETE', `${project}/tokens/${token.id}`);
    const places = {
      [`p/${project}/activity`]: 'Benign',
      [`p/${project}/settings/audit-log`]: 'Token revoked',
      account: 'this one',
    };
    for (const [place, text] of Object.entries(places)) {
      await admin.open(place);
      await admin.sees(text);
      assert.doesNotMatch(await admin.page.getByRole('main').innerText(), /\d{10}|\dT\d\d:|Mozilla/);
    }
  },

  async 'an admin makes and revokes a token, tests a webhook and deletes the project'({ t, server, project, admin }) {
    await admin.open(`p/${project}/settings/tokens`);
    await admin.click('New token');
    await admin.fill({ Name: 'nightly' });
    await admin.audit();
    await admin.click('Make token');
    const token = await secretShown(admin);
    const upload = () => server.request('POST', `${project}/reports`, { body: capture('clean'), token });
    assert.equal((await upload()).status, 201);
    await admin.click('Done');
    await admin.click('Revoke');
    await admin.sees('Revoke nightly?');
    await admin.click('Revoke');
    await admin.sees('No tokens yet.');
    assert.equal((await upload()).status, 401);

    const { url: origin } = await startReceiver(t);
    await admin.click('Webhooks');
    await admin.click('New webhook');
    await admin.fill({ Name: 'Chat', Address: `${origin}/hook` });
    await admin.click('Save');
    await admin.click('Done');
    await admin.click('Change the webhook to Chat');
    await admin.click('Send a test message');
    await admin.sees('The test message was delivered.');
    await admin.click('Audit log');
    await admin.sees('nightly');
    await admin.audit();

    await admin.click('General');
    await admin.fill({ 'Protected branches': 'unsaved' });
    await admin.click('Delete project…');
    await admin.fill({ 'The project’s name': project });
    await admin.clickToDelete('Delete for good');
    await admin.page.waitForURL((url) => !url.hash.includes(project));
    assert.equal((await server.request('GET', project)).status, 404);
    assert.doesNotMatch(await admin.page.evaluate(() => JSON.stringify(sessionStorage)), /unsaved/);
  },
};
