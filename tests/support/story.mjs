// Tells a project's history in few words. Commit cN is made at hour N.
import { capture, eventually } from './server.mjs';

export const HOUR = 3600;
export const madeAt = (commit) => 1_700_000_000 + HOUR * Number(commit.slice(1));

const clean = capture('clean');
export const LOGS = {
  overrun: capture('off-by-one'),
  misaligned: capture('misaligned'),
  uninitialized: capture('uninitialized'),
  race: capture('race'),
  leak: capture('leak'),
  crash: capture('host-crash'),
  noCuda: capture('no-cuda'),
  clean,
  empty: '',
  noRace: clean.replace('ERROR SUMMARY: 0 errors', 'RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)'),
  noLeak: clean.replace('ERROR', 'LEAK SUMMARY: 0 bytes leaked in 0 allocations\n========= ERROR'),
};

/** A log's own text, or that of the one with this name in LOGS. */
function textOf(log) {
  if (typeof log === 'string' && /^\w+$/.test(log) && !(log in LOGS)) throw new Error(`LOGS has no "${log}"`);
  return LOGS[log] ?? log;
}

/** A console log's lines for one run of the sanitizer. */
export const ran = (command, log) => `+ compute-sanitizer ${command}\n${textOf(log)}`;

const [banner] = clean.split(/(?<=\n)/);
const passes = (name) => `[ RUN      ] Suite.${name}\n[       OK ] Suite.${name} (1 ms)\n`;
/** A gtest binary in which these tests pass, and then `last` ends as the log `ending` does. */
export const gtest = (names, last, ending = 'overrun') =>
  banner +
  names.map(passes).join('') +
  (last ? `[ RUN      ] Suite.${last}\n` : '') +
  LOGS[last ? ending : 'clean'].replace(banner, '');

export class Story {
  static #count = 0;
  name = `story${++Story.#count}`;

  constructor(server) {
    this.server = server;
  }

  /** Uploads a log, or the one of that name in LOGS. Gives the report, with `issue` for its first. */
  async at(commit, log, labels = {}) {
    const all = { test: 't', commit, commit_time: commit && madeAt(commit), ...labels };
    const report = await this.server.upload(this.name, textOf(log), all);
    return { ...report, issue: report.findings.find((finding) => finding.issue)?.issue };
  }

  /** Uploads a log at each of the commits cFIRST to cLAST. */
  async through(first, last, log, labels) {
    for (let n = first; n <= last; n++) await this.at(`c${n}`, log, labels);
  }

  /** Each line is a commit and its parents. */
  ancestry(...lines) {
    const log = lines.map((line) => line.replace(/^\S+/, (commit) => `${commit} ${madeAt(commit)}`));
    return this.server.call('POST', `${this.name}/commits`, { body: log.join('\n') });
  }

  get(path, query) {
    return this.server.get(`${this.name}/${path}`, query);
  }

  request(method, path, options) {
    return this.server.request(method, `${this.name}/${path}`, options);
  }

  issue(id, branch) {
    return this.get(`issues/${id}`, { branch });
  }

  async status(id, branch) {
    return (await this.issue(id, branch)).status;
  }

  /** Waits until the list, which may lag, has the issue with this status. */
  listed(id, status) {
    return eventually(async () => (await this.get('issues', { status })).issues.some((issue) => issue.id === id));
  }

  async gate(base, head, query) {
    return (await this.request('GET', 'gate', { query: { base, head, ...query } })).json;
  }

  async verdict(base, head, query) {
    return (await this.gate(base, head, query)).verdict;
  }

  async lane(test) {
    return (await this.get('lanes')).lanes.find((lane) => lane.test === test);
  }

  async retire(test, method = 'PUT') {
    return this.server.call(method, `${this.name}/lanes/${(await this.lane(test)).id}/retirement`);
  }
}

/** The ids in each of a comparison's lists that has any. */
export const lists = (comparison) =>
  Object.fromEntries(
    Object.keys(comparison.counts)
      .filter((name) => comparison[name].length)
      .map((name) => [name, comparison[name].map((entry) => entry.id)]),
  );

/** Runs each story as a subtest, in a project of its own on one server. */
export async function tellStories(t, server, stories) {
  for (const [name, tell] of Object.entries(stories)) await t.test(name, () => tell(new Story(server)));
}
