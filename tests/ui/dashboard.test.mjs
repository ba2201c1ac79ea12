// Runs every journey in one browser against one server. JOURNEY=pattern runs those whose name matches.
import assert from 'node:assert/strict';
import test from 'node:test';
import { startServer } from '../support/server.mjs';
import { launchBrowser, Visitor } from './browser.mjs';
import causeJourneys from './journeys/cause.mjs';
import findingJourneys from './journeys/finding.mjs';
import historyJourneys from './journeys/history.mjs';
import keptWorkJourneys from './journeys/kept-work.mjs';
import replayJourneys from './journeys/replay.mjs';
import reportJourneys from './journeys/reports.mjs';
import rightResultJourneys from './journeys/right-results.mjs';
import sourceJourneys from './journeys/source.mjs';
import teamJourneys, { firstSignIn } from './journeys/team.mjs';
import triageJourneys from './journeys/triage.mjs';

const journeys = {
  ...reportJourneys,
  ...triageJourneys,
  ...historyJourneys,
  ...replayJourneys,
  ...sourceJourneys,
  ...causeJourneys,
  ...teamJourneys,
  ...rightResultJourneys,
  ...keptWorkJourneys,
  ...findingJourneys,
};

test('the dashboard', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const server = await startServer(t, { firstStart: true });
  let adminCookies;
  let projects = 0;

  /** A journey gets a project of its own, the admin's page, and the means to bring in a stranger. */
  const run = (name, journey) =>
    t.test(name, async (subtest) => {
      const visitors = [];
      const arrive = async (cookies) => {
        visitors.push(await Visitor.arrive(browser, server.url, cookies));
        return visitors.at(-1);
      };
      const project = `project-${++projects}`;
      if (adminCookies) await server.post('/api/v1/projects', { name: project });
      try {
        const admin = await arrive(adminCookies);
        await journey({ t: subtest, server, project, admin, stranger: () => arrive() });
        adminCookies ??= await admin.page.context().storageState();
        assert.deepEqual(
          visitors.flatMap((visitor) => visitor.unexpectedErrors),
          [],
        );
      } catch (error) {
        for (const { page, errors } of visitors) console.log(errors, await page.locator('body').innerText());
        throw error;
      } finally {
        await Promise.all(visitors.map((visitor) => visitor.leave()));
      }
    });

  await run('first sign-in leads to a project and a command to paste', firstSignIn);
  for (const [name, journey] of Object.entries(journeys)) {
    if (adminCookies && name.match(process.env.JOURNEY ?? '')) await run(name, journey);
  }
});
