// Short ways to fill a project with issues and to ask about them.
import assert from 'node:assert/strict';
import { assertRefused } from './people.mjs';
import { capture } from './server.mjs';
import { madeAt } from './story.mjs';

export const DAY = 86400;
export const now = () => Math.floor(Date.now() / 1000);

export class Project {
  #runs = 0;

  constructor(server, name) {
    Object.assign(this, { server, name });
  }

  /** Uploads a log, and gives its report. Commit cN is made at hour N. */
  upload(log, labels = {}) {
    const commit_time = labels.commit && madeAt(labels.commit);
    return this.server.upload(this.name, log, { test: 't', run: ++this.#runs, commit_time, ...labels });
  }

  /** Uploads a capture, and gives its issue. */
  async hit(name, labels) {
    return (await this.upload(capture(name), labels)).findings.find((finding) => finding.issue).issue;
  }

  get(path, query) {
    return this.server.get(`${this.name}/${path}`, query);
  }

  post(path, json) {
    return this.server.post(`${this.name}/${path}`, json);
  }

  issue(id, query) {
    return this.get(`issues/${id}`, query);
  }

  async ids(query) {
    return (await this.get('issues', query)).issues.map((issue) => issue.id);
  }

  /** Asserts that the list holds exactly these issues, in any order. */
  async lists(query, expected) {
    assert.deepEqual((await this.ids(query)).sort(), [...expected].sort(), JSON.stringify(query));
  }

  triage(id, json, query) {
    return this.server.call('PATCH', `${this.name}/issues/${id}`, { json, query });
  }

  async state(id, query) {
    return (await this.issue(id, query)).triage.state;
  }

  /** Asserts that a request is refused with this status, and with a message that matches. */
  async refuses(method, path, options, status, message) {
    assertRefused(await this.server.request(method, `${this.name}/${path}`, options), status, message);
  }
}
