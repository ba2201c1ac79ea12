// A program is edited at random over branches and merges. Its issues are held against its known bugs, in any order of
// upload. SEEDS=200 tries more histories.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Dice } from '../support/dice.mjs';
import { buildProgram, editProgram, logOfFaults, mergePrograms, newProgram } from '../support/random_program.mjs';
import { startServer } from '../support/server.mjs';
import { offerSource } from '../support/source.mjs';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, n) => n + 1);
const COMMITS = 14;

function randomHistory(dice) {
  const commits = [];
  const commit = (branch, program, ...parents) => {
    commits.push({ name: `c${commits.length}`, time: 1_700_000_000 + commits.length, branch, program, parents });
    return commits.at(-1);
  };
  let main = commit('main', newProgram(dice));
  const branches = [];
  while (commits.length < COMMITS) {
    const branch = dice.pick(branches);
    const choice = dice.below(6);
    if (choice === 0) {
      branches.push({ name: `pull/${commits.length}`, base: main, tip: main });
    } else if (choice <= 2 && branch) {
      branch.tip = commit(branch.name, editProgram(dice, branch.tip.program), branch.tip);
    } else if (choice === 3 && branch && branch.tip !== branch.base) {
      main = commit('main', mergePrograms(branch.base.program, main.program, branch.tip.program), main, branch.tip);
      branches.splice(branches.indexOf(branch), 1);
    } else {
      main = commit('main', editProgram(dice, main.program), main);
    }
  }
  return commits;
}

/** Each commit's bugs are dealt to two tests, so that twins may be in one log or in two. */
function reportsOf(commits) {
  return commits.flatMap(({ name, time, branch, program }) => {
    const { files, faults } = buildProgram(program);
    return [0, 1].map((half) => ({
      files,
      faults: faults.filter(({ bug }) => bug.charCodeAt(0) % 2 === half),
      labels: { commit: name, commit_time: time, branch, test: `t${half}` },
    }));
  });
}

/** The requests that tell a history to a project, and what has come of them. */
function telling(server, project, commits) {
  const reports = reportsOf(commits);
  const uploaded = new Map();
  const post = ({ name, time, parents }) =>
    server.call('POST', `${project}/commits`, { body: `${name} ${time} ${parents.map((it) => it.name).join(' ')}\n` });
  const takeTurn = async (report) => {
    if (uploaded.has(report)) await offerSource(server, uploaded.get(report), report.files, project);
    else uploaded.set(report, await server.upload(project, logOfFaults(report.faults), report.labels));
  };
  return {
    ancestry: commits.map((commit) => () => post(commit)),
    // A report's first turn uploads it, and a further one sends its source.
    turns: reports.map((report) => () => takeTurn(report)),
    async placed() {
      const placed = [];
      for (const report of reports) {
        const { findings } = await server.get(`${project}/reports/${uploaded.get(report).id}`);
        placed.push(
          ...report.faults.map(({ bug }, n) => ({ bug, issue: findings[n].issue, at: report.labels.commit })),
        );
      }
      return placed;
    },
  };
}

async function play(steps) {
  for (const step of steps) await step();
}

/** The findings in groups, whatever the groups are called. */
function partition(placed, key) {
  const groups = new Map();
  for (const finding of placed)
    groups.set(finding[key], `${groups.get(finding[key]) ?? ''} ${finding.bug}@${finding.at}`);
  return [...groups.values()].sort();
}

const twice = (turns) => turns.flatMap((turn) => [turn, turn]);
const count = (placed, key) => new Set(placed.map(key)).size;

const ORDERS = {
  'as they happen': ({ ancestry, turns }) => [...ancestry, ...twice(turns)],
  backwards: ({ ancestry, turns }) => [...ancestry, ...twice(turns)].reverse(),
  'source last, and backwards': ({ ancestry, turns }) => [...ancestry, ...turns, ...[...turns].reverse()],
  shuffled: ({ ancestry, turns }, dice) => dice.shuffle([...ancestry, ...twice(turns)]),
};

test('with source, each bug is one issue, in any order', async (t) => {
  const server = await startServer(t);
  for (const seed of SEEDS) {
    const dice = new Dice(seed);
    const commits = randomHistory(dice);
    for (const [index, [name, arrange]] of Object.entries(ORDERS).entries()) {
      await t.test(`seed ${seed}, ${name}`, async () => {
        const story = telling(server, `p${seed}-${index}`, commits);
        await play(arrange(story, dice));
        let placed = await story.placed();
        const issues = count(placed, ({ issue }) => issue);
        assert.equal(
          count(placed, ({ issue, bug }) => `${issue} ${bug}`),
          issues,
          'no issue holds two bugs',
        );
        // The server can ask for the file that a kernel has left only once it knows of that file.
        if (index && issues > count(placed, ({ bug }) => bug)) {
          await play(story.turns);
          placed = await story.placed();
        }
        assert.deepEqual(partition(placed, 'issue'), partition(placed, 'bug'));
      });
    }
  }
});

test('without source, every order gives the same issues, and none holds two bugs of one commit', async (t) => {
  const server = await startServer(t);
  for (const seed of SEEDS) {
    await t.test(`seed ${seed}`, async () => {
      const dice = new Dice(seed);
      const commits = randomHistory(dice);
      const results = [];
      for (const arrange of [(steps) => steps, (steps) => steps.reverse(), (steps) => dice.shuffle(steps)]) {
        const story = telling(server, `p${seed}-${results.length}`, commits);
        await play(arrange([...story.ancestry, ...story.turns]));
        const placed = await story.placed();
        assert.equal(
          count(placed, ({ issue, at }) => `${issue} ${at}`),
          placed.length,
        );
        results.push(partition(placed, 'issue'));
        assert.deepEqual(results.at(-1), results[0]);
      }
    });
  }
});
