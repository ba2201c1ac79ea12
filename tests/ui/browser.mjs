// Chromium, and a person using the dashboard in it.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { eventually, root } from '../support/server.mjs';
import { slowDown } from './slow.mjs';

export const requireTool = createRequire(join(root, 'static/package.json'));

/** Leads to loopback, but the browser trusts it no more than any host that it reaches over plain HTTP. */
export const LAN_NAME = 'warpwatch.test';

const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 390, height: 800 };
// The first pass runs only the rules whose result the theme or the width can change.
const AUDITS = [
  {
    colorScheme: 'dark',
    viewport: NARROW,
    runOnly: ['color-contrast', 'link-in-text-block', 'scrollable-region-focusable', 'button-name', 'link-name'],
  },
  { colorScheme: 'light', viewport: WIDE },
];

/** WARPWATCH_CHROMIUM, else `chromium` on PATH unless it is a snap, else Playwright's own. */
export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find((path) => existsSync(path) && !path.startsWith('/snap/'));
  return requireTool('playwright-core').chromium.launch({
    executablePath: process.env.WARPWATCH_CHROMIUM || onPath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-proxy-server',
      `--host-resolver-rules=MAP ${LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
}

export class Visitor {
  /** Console errors, which include breaches of the content security policy, and uncaught exceptions. */
  errors = [];
  expected = [];
  pending = new Set();

  static async arrive(browser, url, storageState) {
    const context = await browser.newContext({ viewport: WIDE, storageState, reducedMotion: 'reduce' });
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    const page = await context.newPage();
    if (process.env.SLOW) await slowDown(page);
    return new Visitor(page, url);
  }

  constructor(page, url) {
    Object.assign(this, { page, url });
    page.on('request', (request) => this.pending.add(request));
    for (const end of ['requestfinished', 'requestfailed']) page.on(end, (request) => this.pending.delete(request));
    // Requests that a new document cuts off end without an event.
    page.on('domcontentloaded', () => this.pending.clear());
    page.on('pageerror', (error) => this.errors.push(error.stack));
    page.on('console', (message) => {
      // A refusal of /me is how the dashboard learns that nobody is signed in.
      if (message.text().includes('status of 401') && message.location().url.endsWith('/api/v1/me')) return;
      if (message.type() === 'error') this.errors.push(`${message.text()} ${message.location().url}`);
    });
  }

  open(place) {
    return this.page.goto(`${this.url}/#/${place}`);
  }

  /** A dialog if one is open, for all else is then out of reach. */
  get front() {
    return this.page.locator('body:not(:has(dialog[open])), dialog[open]');
  }

  card(name) {
    return this.page.getByRole('region', { name, exact: true });
  }

  /** Clicks the button, link or menu item of this name. */
  click(name, within = this.front) {
    const [button, link, item] = ['button', 'link', 'menuitem'].map((role) =>
      within.getByRole(role, { name, exact: true }),
    );
    return button.or(link).or(item).click();
  }

  /** Confirms a deletion. A request for the thing that was still under way would be refused, and logged as an error. */
  async clickToDelete(name) {
    await this.front.getByRole('button', { name, exact: true }).waitFor();
    await this.waitForReplies();
    await this.click(name);
  }

  /** Two clicks on one spot, the second as soon as `changed` has put something else there. */
  async clickTwice(control, changed) {
    const { x, y, width, height } = await control.boundingBox();
    const session = await this.page.context().newCDPSession(this.page);
    // The events carry their own times, so that a slow machine doesn't make two separate clicks of them.
    const click = async (timestamp) => {
      const event = { x: x + width / 2, y: y + height / 2, button: 'left', clickCount: 1, timestamp };
      for (const type of ['mousePressed', 'mouseReleased'])
        await session.send('Input.dispatchMouseEvent', { type, ...event });
    };
    const start = Date.now() / 1000;
    await click(start);
    await changed();
    await click(start + 0.3);
  }

  field(label) {
    return this.front.getByLabel(label, { exact: true });
  }

  async fill(values) {
    for (const [label, value] of Object.entries(values)) await this.field(label).fill(value);
  }

  choose(files) {
    return this.front.locator('input[type=file]').setInputFiles(files);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  sees(text, within = this.page) {
    return within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until the texts of what the selector finds are these. */
  async seesExactly(selector, expected) {
    const texts = () => this.page.locator(selector).allTextContents();
    await eventually(async () => String(await texts()) === String(expected), 30).catch(() => {});
    assert.deepEqual(await texts(), expected);
  }

  /**
   * Hands the next request to an address to `handle`. Not with Playwright's `times`: once its last route has expired, it
   * stops intercepting in the background, and a route that is added meanwhile may miss its request.
   */
  #interceptOnce(url, handle) {
    let requests = 0;
    return this.page.route(url, (route) => (requests++ ? route.fallback() : handle(route)));
  }

  /** Answers the next request to an address with an error, in the server's place. */
  failOnce(url, status, message) {
    return this.#interceptOnce(url, (route) => route.fulfill({ status, json: { error: { message } } }));
  }

  /** Holds up the next request to an address. The function that it gives lets it go on, or answers it. */
  async hold(url) {
    let held;
    await this.#interceptOnce(url, (route) => {
      held = route;
    });
    return async (answer) => {
      await eventually(() => held);
      await (answer ? held.fulfill(answer) : held.fallback());
    };
  }

  /** Lets the next request whose address matches a glob reach the server, and holds up the reply until it is let go. */
  async holdReply(urlPattern) {
    const session = await this.page.context().newCDPSession(this.page);
    await session.send('Fetch.enable', { patterns: [{ urlPattern, requestStage: 'Response' }] });
    return () => session.send('Fetch.disable');
  }

  /** Waits until the page has all that it has asked for, and has drawn it. */
  async waitForReplies() {
    const nextFrame = () =>
      this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    await eventually(async () => {
      if (this.pending.size) return false;
      await nextFrame();
      return !this.pending.size;
    });
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** The browser logs every refused request. This accounts for those that the journey brought about. */
  async expectRefusals(status) {
    const text = `status of ${status}`;
    await eventually(() => this.errors.some((error) => error.includes(text)));
    this.expected.push(text);
  }

  get unexpectedErrors() {
    return this.errors.filter((error) => !this.expected.some((text) => error.includes(text)));
  }

  /** The page as it stands has no serious accessibility finding in either theme, and fits a narrow window. */
  async audit() {
    const { page } = this;
    await this.waitForReplies();
    await page.locator('.loading').first().waitFor({ state: 'detached' });
    if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(requireTool('axe-core').source);
    for (const { colorScheme, viewport, runOnly } of AUDITS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      const { violations } = await page.evaluate((options) => window.axe.run(options), {
        resultTypes: ['violations'],
        runOnly,
      });
      const serious = violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
      assert.deepEqual(serious, [], `${page.url()} in the ${colorScheme} theme`);
      const overflow = await page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);
      const cutOff = await page
        .locator('.scroller:has(.records)')
        .evaluateAll((all) => all.some((it) => it.scrollWidth > it.clientWidth));
      assert.ok(!cutOff, `${page.url()} hides part of a table in a window of ${viewport.width}`);
      assert.ok(overflow <= 0, `${page.url()} is ${overflow} px wider than a window of ${viewport.width}`);
    }
  }

  leave() {
    return this.page.context().close();
  }
}
