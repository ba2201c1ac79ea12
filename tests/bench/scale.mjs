// How long each request takes at 100,000 and at 1,000,000 reports, all of them uploaded through the API.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { capture } from '../support/server.mjs';
import { median, peakMib, secondsOf, uploadFromManyClients, withServer } from './measure.mjs';

const LANES = 100;
const COMMITS_PER_BUG = 50;
const START = Math.floor(Date.now() / 1000) - 10_500 * 3600;
const [faulty, clean] = [capture('off-by-one'), capture('clean')];
const hash = (commit) => createHash('sha1').update(`${commit}`).digest('hex');

/** Each lane gets a new bug every 50 commits, which lasts 20 of them. Lane 0's first bug is never fixed. */
function reportAt(commit, lane) {
  const age = commit + lane;
  const bug = lane === 0 ? 0 : Math.floor(age / COMMITS_PER_BUG);
  const hits = lane === 0 || age % COMMITS_PER_BUG < 20;
  const time = START + commit * 3600;
  const labels = `test=suite${lane}&tool=memcheck&config=release&gpu=H100&cuda=${lane % 2 ? '12.4' : '13.0'}`;
  return [
    `commit=${hash(commit)}&commit_time=${time}&received_at=${time}&run=${commit}&${labels}`,
    hits ? faulty.replace('fill(', `kernel_${lane}_${bug}(`).replaceAll('planted.cu', `unit${lane}.cu`) : clean,
  ];
}

async function loadCommits(server, from, to, keepGoing = () => true) {
  const line = (commit) => `${hash(commit)} ${START + commit * 3600} ${commit ? hash(commit - 1) : ''}\n`;
  const body = Array.from({ length: to - from }, (_, n) => line(from + n)).join('');
  await server.call('POST', 'big/commits', { body });
  let n = from * LANES;
  const next = () => (n < to * LANES && keepGoing() ? reportAt(Math.floor(n / LANES), n++ % LANES) : null);
  await uploadFromManyClients(server, 'big', next);
}

async function timeRequests(server, head) {
  const issueOf = async (test) => (await server.get('big/issues', { test, limit: 1 })).issues[0].id;
  const [oldest, recent] = [await issueOf('suite0'), await issueOf('suite7')];
  const range = `base=${hash(head - 1)}&head=${hash(head)}`;
  const paths = {
    'issue list': 'issues',
    'open issues': 'issues?status=open',
    search: 'issues?branch=*&q=kernel_7_1',
    'a search for a commit': `issues?branch=*&q=${hash(head >> 1).slice(0, 8)}`,
    'a search that all match': 'issues?branch=*&q=kernel',
    'a kind that all have': 'issues?kind=out-of-bounds',
    'a kernel pattern that all match': 'issues?kernel=kernel*',
    'a file pattern that all match': 'issues?file=*.cu',
    'a lane that all have': 'issues?gpu=H100',
    'one status on every branch': 'issues?branch=*&status=fixed',
    'issues without an owner': 'issues?owner=none',
    'an issue': `issues/${recent}`,
    'an issue hit by every commit': `issues/${oldest}`,
    "that issue's history": `issues/${oldest}/history`,
    "that issue's sites": `issues/${oldest}/sites`,
    "an issue's suspects": `issues/${recent}/suspects`,
    "an issue's look-alikes": `issues/${recent}/suggestions`,
    overview: 'overview',
    'values for filters': 'filters',
    commits: 'commits',
    lanes: 'lanes',
    'recent regressions': 'regressions',
    'regressions between commits': `regressions?${range}`,
    'regressions between toolkits': 'regressions?base_cuda=12.4&head_cuda=13.0',
    gate: `gate?${range}`,
    'report list': 'reports',
    'reports of a cuda that none has': 'reports?cuda=11.8',
    'reports of a gpu and config that none has': 'reports?gpu=H100&config=debug',
    'reports of an old run': 'reports?run=7',
    'reports of an old day': `reports?since=${START}&until=${START + 86_400}`,
    'reports of a test and cuda that never meet': 'reports?test=suite0&cuda=12.4',
  };
  const requests = Object.entries(paths).map(([name, path]) => [name, () => server.request('GET', `big/${path}`)]);
  const [query, body] = reportAt(head, 0);
  requests.push([
    'an upload',
    () => server.request('POST', `big/reports?${query}`, { body: `${Math.random()}\n${body}` }),
  ]);
  const milliseconds = {};
  for (const [name, request] of requests) {
    const times = [];
    for (let attempt = 0; attempt < 5; attempt++) {
      times.push(await secondsOf(async () => assert.ok([200, 201, 409, 424].includes((await request()).status), name)));
    }
    milliseconds[name] = Math.round(median(times) * 1000);
  }
  return milliseconds;
}

export const benchScale = () =>
  withServer(async (server) => {
    const rows = {};
    const addColumn = (column, milliseconds) => {
      for (const [name, value] of Object.entries(milliseconds)) rows[name] = { ...rows[name], [column]: value };
    };
    let commits = 0;
    for (const target of [1000, 10_000]) {
      console.log(`Uploading up to ${target * LANES} reports…`);
      await loadCommits(server, commits, target);
      commits = target;
      await server.caughtUp('big', 600);
      addColumn(`${target * LANES} reports`, await timeRequests(server, commits - 1));
    }
    let timing = true;
    const burst = loadCommits(server, commits, commits + 500, () => timing);
    addColumn('during a burst', await timeRequests(server, commits - 1));
    timing = false;
    await burst;
    console.log(`Milliseconds, median of 5 (peak memory ${peakMib(server)} MiB)`);
    console.table(rows);
  });
