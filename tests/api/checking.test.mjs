// When a run counts as having checked: its tests, options, filters and suppressions, and the host tools.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { root, startServer } from '../support/server.mjs';
import { gtest, LOGS, ran, Story } from '../support/story.mjs';

const PR = { branch: 'pr' };
const noise = (name) => readFileSync(join(root, 'tests/captures/sessions', `noise-${name}.log`), 'utf8');

/** A log with the program's output before its summary. */
const saying = (log, output) => (LOGS[log] ?? log).replace(/^=+ (LEAK|ERROR) SUMMARY/m, `${output}\n$&`);
const gtestTotals = (all, passed, skipped = 0) =>
  `[==========] ${all} tests from 1 test suite ran. (9 ms total)\n[  PASSED  ] ${passed} tests.\n[  SKIPPED ] ${skipped} tests.`;
const xdist = (results) =>
  `created: 2/2 workers\n${Object.entries(results)
    .map(([name, result]) => `[gw0] [ 50%] ${result} test_k.py::test_${name} `)
    .join('\n')}`;
const junit = (results) =>
  `<testsuite name="Copy">\n${Object.entries(results)
    .map(([name, inside]) => `<testcase classname="Copy" name="${name}">${inside}</testcase>`)
    .join('\n')}\n</testsuite>\n`;
/** A call as ci.sh records it. */
function call(log, facts) {
  const mark = (line) => `##warpwatch k ${line}\n`;
  const lines = Object.entries({ exit: 0, ...facts }).flatMap(([fact, value]) =>
    `${value}`.split('\n').map((line) => mark(`${fact} ${line}`)),
  );
  return [mark('call'), ...lines, LOGS[log] ?? log, mark('end')].join('');
}
const suppressing = (log, tool, file) =>
  call(log, { command: `compute-sanitizer --tool ${tool} --suppressions s.xml ./a`, suppressions: file });
const file = (...records) => `<ComputeSanitizerOutput>\n${records.join('\n')}\n</ComputeSanitizerOutput>`;
const readIn = (name) => `<record><kind>Initcheck</kind><where><func>${name}</func></where></record>`;

const ASAN_LEAK = `==7==ERROR: LeakSanitizer: detected memory leaks

Direct leak of 40 byte(s) in 1 object(s) allocated from:
    #0 0x7f01 in __interceptor_malloc ../../../../src/libsanitizer/asan/asan_malloc_linux.cpp:69
    #1 0x5501 in make_grid src/grid.c:12
    #2 0x5502 in main src/main.c:5

SUMMARY: AddressSanitizer: 40 byte(s) leaked in 1 allocation(s).
`;
const OVERFLOW =
  "src/grid.cpp:41:19: runtime error: signed integer overflow: 65536 * 65536 cannot be represented in type 'int'";

/** An upload is a log, or a log and its labels. */
const upload = (story, commit, what, more) => {
  const [log, labels] = [what].flat();
  return story.at(commit, log, { ...labels, ...more });
};
const withOptions = (log, options, labels) => [log, { command: `compute-sanitizer ${options} ./a`, ...labels }];
const labelled = (log, program) => [log, { command: `compute-sanitizer ${program}` }];
const asan = (log, variables, exit_code = 0) => [log, { tool: 'asan', command: `${variables} ./a`, exit_code }];

const BRIEF_HIT = saying('overrun', `[  FAILED  ] Copy.Fill (9 ms)\n${gtestTotals(2, 1)}`);
const XDIST_HIT = saying('overrun', xdist({ a: 'PASSED', fill: 'FAILED' }));
const QUIET_HIT = saying('overrun', '.F\n1 failed, 1 passed in 1.07s');
const JUNIT_HIT = LOGS.uninitialized + junit({ Fill: '', Move: '' });
const initcheck = (log) => [log, { tool: 'initcheck' }];

/** The run that hit, a later one, and 'fixed' or the reason why not. */
const LATER_RUNS = {
  'brief gtest passes': [BRIEF_HIT, saying('clean', gtestTotals(2, 2)), 'fixed'],
  'brief gtest skips': [BRIEF_HIT, saying('clean', gtestTotals(2, 1, 1)), /only 1 of the 2 tests/],
  'brief gtest skips one and adds one': [BRIEF_HIT, saying('clean', gtestTotals(3, 2, 1)), /more tests were skipped/],
  'gtest disables one and adds one': [
    BRIEF_HIT,
    saying('clean', `${gtestTotals(2, 2)}\n  YOU HAVE 1 DISABLED TEST`),
    /more tests were skipped/,
  ],
  'a crash hid the totals, and then one is skipped': [
    'overrun',
    saying('clean', gtestTotals(9, 8, 1)),
    /more tests were skipped/,
  ],
  'a test was always skipped': [
    saying('overrun', gtestTotals(3, 1, 1)),
    saying('clean', gtestTotals(3, 2, 1)),
    'fixed',
  ],
  'the output of the tests is gone': [BRIEF_HIT, 'clean', /no longer shows that any test ran/],
  'no test runs': ['overrun', saying('clean', gtestTotals(0, 0)), /ran no test/],
  'the output stands apart from a log file': [
    `${gtestTotals(2, 1)}\n${LOGS.overrun}`,
    `${gtestTotals(2, 1, 1)}\n${LOGS.clean}`,
    /only 1 of the 2/,
  ],
  'quiet pytest passes': [QUIET_HIT, saying('clean', '..\n2 passed, 1 warning in 1.07s'), 'fixed'],
  'quiet pytest deselects': [QUIET_HIT, saying('clean', '.\n1 passed, 1 deselected in 1.07s'), /only 1 of the 2/],
  'quiet pytest expects a failure': [QUIET_HIT, saying('clean', '.x\n1 passed, 1 xfailed in 1.07s'), /only 1 of the 2/],
  'an error at teardown is no further test': [
    saying('overrun', '____ ERROR at teardown of test_fill ____\n==== 2 passed, 1 error in 1.07s ===='),
    saying('clean', '==== 2 passed in 1.07s ===='),
    'fixed',
  ],
  'xdist passes, and another test is renamed': [
    XDIST_HIT,
    saying('clean', xdist({ b: 'PASSED', fill: 'PASSED' })),
    'fixed',
  ],
  'xdist swaps the test for another': [
    XDIST_HIT,
    saying('clean', xdist({ a: 'PASSED', b: 'PASSED' })),
    /may have hit it did not run/,
  ],
  'xdist skips': [XDIST_HIT, saying('clean', xdist({ a: 'PASSED', b: 'PASSED', fill: 'SKIPPED' })), /was skipped/],
  'Catch2 passes': [
    saying('overrun', 'test cases: 2 | 1 passed | 1 failed'),
    saying('clean', 'All tests passed (3 assertions in 2 test cases)'),
    'fixed',
  ],
  'Catch2 skips': [
    saying('overrun', 'test cases: 2 | 1 passed | 1 failed'),
    saying('clean', 'test cases: 2 | 1 passed | 1 skipped'),
    /only 1 of the 2/,
  ],
  'JUnit passes': [JUNIT_HIT, initcheck(LOGS.clean + junit({ Fill: '', Move: '' })), 'fixed'],
  'JUnit skips': [JUNIT_HIT, initcheck(LOGS.clean + junit({ Fill: '<skipped/>', Move: '', New: '' })), /was skipped/],
  "a leak's test is skipped": [
    saying('leak', gtestTotals(2, 2)),
    saying('noLeak', gtestTotals(2, 1, 1)),
    /only 1 of the 2/,
  ],
  'a test is skipped inside a test of CTest': [
    call(BRIEF_HIT, { test: 'unit', exit: 1 }),
    call(saying('clean', gtestTotals(2, 1, 1)), { test: 'unit' }),
    /only 1 of the 2/,
  ],
  'CTest skips': [
    call('overrun', { test: 'unit', exit: 1 }),
    call('clean', { test: 'unit', skipped: 'yes' }),
    /ran no test/,
  ],
  'CTest fails a test only for another finding': [
    call('overrun', { test: 'unit', exit: 1 }),
    call('leak', { test: 'unit', exit: 1 }),
    'fixed',
  ],
  'a label deselects tests': [
    withOptions('overrun', ''),
    ['clean', { command: 'compute-sanitizer ./a --gtest_filter=-*.Fill' }],
    /chose its tests in a new way/,
  ],
  'JUnit skips, after several programs': [
    ran('./a', 'overrun') + ran('./b', 'clean') + junit({ Fill: '', Move: '' }),
    ran('./a', 'clean') + ran('./b', 'clean') + junit({ Fill: '<skipped/>', Move: '' }),
    /only 1 of the 2/,
  ],
  'cargo ignores a test': [
    saying('overrun', 'test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out'),
    saying('clean', 'test result: ok. 1 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out'),
    /only 1 of the 2/,
  ],
  'a filter of tests is dropped': [ran('./a --gtest_filter=Copy.*', 'overrun'), ran('./a', 'clean'), 'fixed'],
  'a filter of tests is edited, and its test passes': [
    ran('./a --gtest_filter=-Slow.*', gtest(['Fill'], 'Fill')),
    ran('./a --gtest_filter=-Slow.*:Broken.*', gtest(['Fill'])),
    'fixed',
  ],
  'only another filter of the same program runs': [
    ran('./a --gtest_filter=A.*', 'overrun') + ran('./a --gtest_filter=B.*', 'clean'),
    ran('./a --gtest_filter=B.*', 'clean'),
    /chose its tests in a new way/,
  ],
  'the label names another program': [labelled('overrun', './a'), labelled('clean', './b'), /a did not run/],
  'the label names other tests': [
    labelled('overrun', 'python -m pytest a.py'),
    labelled('clean', 'python -m pytest b.py'),
    /pytest a.py did not run/,
  ],
  'the build folder and the version of Python differ': [
    labelled('overrun', 'venv-1/bin/python3.11 -m pytest t'),
    labelled('clean', 'python3 -m pytest -x -ra t'),
    'fixed',
  ],
  'only a seed and the file of results differ': [
    ran('./a 3 --rng-seed 1 --gtest_output=xml:/tmp/1/r.xml', 'overrun'),
    ran('./a 3 --rng-seed 2 --gtest_output=xml:/tmp/2/r.xml', 'clean'),
    'fixed',
  ],
  'an unrelated program is dropped': [ran('./a', 'overrun') + ran('./b', 'clean'), ran('./a', 'clean'), 'fixed'],
  'a program has fewer ranks': [ran('./a', 'overrun') + ran('./a', 'clean'), ran('./a', 'clean'), /1 of the 2 runs/],

  'each call checks other kernels': [
    ran('--kernel-name kns=fill ./a', 'overrun') + ran('--kernel-name kns=gemm ./a', 'clean'),
    ran('--kernel-name kns=fill ./a', 'clean') + ran('--kernel-name kns=gemm ./a', 'clean'),
    'fixed',
  ],
  'only the call for other kernels is left': [
    ran('--kernel-name kns=fill ./a', 'overrun') + ran('--kernel-name kns=gemm ./a', 'clean'),
    ran('--kernel-name kns=gemm ./a', 'clean').repeat(2),
    /kns=gemm, which can leave this kernel/,
  ],
  'its test passes in a full call and in a limited one': [
    ran('./a', gtest([], 'Fill')) + ran('-c 1 ./a', gtest(['Fill'])),
    ran('./a', gtest(['Fill'])) + ran('-c 1 ./a', gtest(['Fill'])),
    'fixed',
  ],
  'its test passes in one of two ranks': [
    ran('./a', gtest([], 'Fill')) + ran('./a', gtest(['Fill'])),
    ran('./a', gtest(['Fill'])),
    /1 of the 2 runs/,
  ],
  'another kernel is excluded': [
    'overrun',
    withOptions('clean', '--kernel-name-exclude kns=gemm,kne=_Z4convPf'),
    'fixed',
  ],
  'its kernel is excluded': [
    'overrun',
    withOptions('clean', '--kernel-name-exclude kns=gemm,kns=fil'),
    /kns=fil, which can leave this kernel/,
  ],
  'only its kernel is checked': ['overrun', withOptions('clean', '--kernel-name kne=_Z4fillPfi'), 'fixed'],
  'only another kernel is checked': [
    'overrun',
    withOptions('clean', '--kernel-name kns=gemm'),
    /can leave this kernel/,
  ],
  'a filter hides no leak': ['leak', withOptions('noLeak', '--kernel-name kns=gemm -c 1'), 'fixed'],
  'an unknown option is dropped': [
    withOptions('overrun', '--new-check yes'),
    'clean',
    /without --new-check yes, whose effect is not known/,
  ],
  'an option only says the default of that toolkit': [
    ['overrun', { cuda: '13.0' }],
    withOptions('clean', '--track-stream-ordered-races no', { cuda: '13.0' }),
    'fixed',
  ],

  'an entry for another function is added': [
    suppressing('uninitialized', 'initcheck', file()),
    suppressing('clean', 'initcheck', file(readIn('gemm'))),
    'fixed',
  ],
  'an entry for its function is added': [
    suppressing('uninitialized', 'initcheck', file()),
    suppressing('clean', 'initcheck', file(readIn('acc.*'))),
    /has an entry that can hide it/,
  ],
  'no entry can hide an overrun': [
    'overrun',
    suppressing('clean', 'memcheck', file('<record><kind>Api</kind></record>')),
    'fixed',
  ],
  'the file is damaged': [
    suppressing('uninitialized', 'initcheck', file()),
    suppressing('clean', 'initcheck', '<Compute'),
    /can't be read/,
  ],
  'the file is no longer sent': [
    suppressing('uninitialized', 'initcheck', file()),
    withOptions('clean', '--tool initcheck --suppressions s.xml'),
    /was not sent/,
  ],

  'ASan is silent': [asan(ASAN_LEAK, '', 1), asan('', 'ASAN_OPTIONS=halt_on_error=0:detect_leaks=1'), 'fixed'],
  'ASan no longer looks for leaks': [
    asan(ASAN_LEAK, '', 1),
    asan('', 'ASAN_OPTIONS=detect_leaks=0'),
    /detect_leaks=0, which can hide/,
  ],
  'a host lane has no toolkit': [
    [ASAN_LEAK, { tool: 'asan', exit_code: 1, cuda: '12.8', gpu: 'L4' }],
    ['', { tool: 'asan', exit_code: 0, cuda: '13.0' }],
    'fixed',
  ],
  'the leak is suppressed': [
    asan(ASAN_LEAK, '', 1),
    call('', { tool: 'asan', command: 'LSAN_OPTIONS=suppressions=s ./a', suppressions: '# Ours\nleak:make_*' }),
    /has an entry that can hide it/,
  ],
  'another leak is suppressed': [
    asan(ASAN_LEAK, '', 1),
    call('', { tool: 'asan', command: 'LSAN_OPTIONS=suppressions=s ./a', suppressions: 'leak:cuInit\nrace:main' }),
    'fixed',
  ],
  'a host finding leaves a run of compute-sanitizer': [saying('clean', OVERFLOW), 'clean', 'fixed'],
  'a run without a sanitizer is silent': ['overrun', ['', { tool: 'none', exit_code: 0 }], /Hit at c1/],
  'and after it showed what only a sanitizer sees': [
    [OVERFLOW, { tool: 'none', exit_code: 0 }],
    ['', { tool: 'none', exit_code: 0 }],
    /only UndefinedBehaviorSanitizer can see/,
  ],
  'and after it showed a fault itself': [
    ['CUDA error: an illegal memory access was encountered\n', { tool: 'none', exit_code: 1 }],
    ['', { tool: 'none', exit_code: 0 }],
    'fixed',
  ],
};

const LIMITED = LOGS.overrun.replace(
  /ERROR SUMMARY: (\d+) errors?\n/,
  'ERROR SUMMARY: 500 errors\n========= ERROR SUMMARY: 498 errors were not printed. Use --print-limit option to adjust the number of printed errors\n',
);

const limitedReads = (errors) =>
  initcheck(
    LOGS.uninitialized.replace(
      /ERROR SUMMARY: (\d+) errors?\n/,
      (_, shown) =>
        `ERROR SUMMARY: ${errors} errors\n========= ERROR SUMMARY: ${errors - shown} errors were not printed. Use --print-limit option to adjust the number of printed errors\n`,
    ),
  );
const suite = (program, tests) => ran(program, saying('clean', gtestTotals(tests, tests)));
const ctest = (...names) => names.map((test) => call('clean', { test, command: 'compute-sanitizer ./a' })).join('');
const programs = (...names) => names.map((name) => call('clean', { command: `compute-sanitizer ./${name}` })).join('');
/** A call of the gtest binary `./u` that runs these tests. */
const only = (names, options = '', program = './u') =>
  ran(`${options} ${program} --gtest_filter=${names.join(':')}`, gtest(names));
const unseen = (log) => call(log, { command: './job.sh', watched: '' });

/** A baseline, a pull request, and 'pass' or the reason why it checked less. */
const PULL_REQUESTS = {
  'deletes a test': [saying('clean', gtestTotals(2, 2)), saying('clean', gtestTotals(1, 1)), 'pass'],
  'skips every test': [saying('clean', gtestTotals(2, 2)), saying('clean', gtestTotals(2, 0, 2)), /ran no test/],
  'runs no test, like its baseline': [
    saying('clean', 'no tests ran in 0.01s'),
    saying('clean', 'no tests ran in 0.01s'),
    /ran no test/,
  ],
  'has one program that never had tests': [
    ran('./a', saying('clean', gtestTotals(0, 0))) + ran('./b', 'clean'),
    ran('./a', saying('clean', gtestTotals(0, 0))) + ran('./b', 'clean'),
    'pass',
  ],
  'fills the print limit with a known overrun, like its baseline': [LIMITED, LIMITED, 'pass'],
  'is the first to fill the print limit': ['overrun', LIMITED, /run with --print-limit 0/],
  'hides as many errors as its baseline': [limitedReads(500), limitedReads(500), 'pass'],
  'hides one more': [limitedReads(500), limitedReads(501), /run with --print-limit 0/],
  'renames a program': [suite('./a', 2) + suite('./b', 3), suite('./a', 2) + suite('./c', 3), 'pass'],
  'swaps one for a smaller': [suite('./a', 2) + suite('./b', 3), suite('./a', 2) + suite('./c', 1), /b did not run/],
  'renames one and hides a kernel': [suite('./a', 2), suite('--kernel-name kns=x ./c', 2), /kns=x/],
  'only lists its tests': [ran('./a', 'clean'), ran('./a --gtest_list_tests', 'clean'), /a did not run/],
  'hides more errors of a kernel that ends alone': [
    withOptions(LIMITED, '--destroy-on-device-error kernel'),
    withOptions(LIMITED.replace(': 500', ': 600').replace(': 498', ': 598'), '--destroy-on-device-error kernel'),
    /run with --print-limit 0/,
  ],
  "changes a number in a program's arguments": [ran('./a 100', 'clean'), ran('./a 200', 'clean'), 'pass'],
  "deletes one of CTest's tests": [ctest('a', 'b', 'c'), ctest('a', 'c'), 'pass'],
  'runs none of CTest beside other programs': [
    ctest('a', 'b') + programs('p', 'q'),
    programs('p', 'q'),
    /a did not run/,
  ],
  'renames two programs': [suite('./a', 2) + suite('./b', 5), suite('./y', 2) + suite('./x', 5), 'pass'],
  'drops a rank and adds a program': [programs('a', 'a'), programs('a', 'new'), /1 of the 2 runs/],
  'drops a filter of tests': [only(['A']) + only(['B']), ran('./u', gtest(['A', 'B', 'C'])), 'pass'],
  'drops a filter of tests and checks less': [only(['A']), ran('-c 1 ./u', gtest(['A', 'B'])), /--launch-count 1/],
  'drops a filter of tests and runs none': [
    only(['A']) + suite('./v', 1),
    suite('./u', 0) + suite('./v', 1),
    /u ran no test/,
  ],
  'limits both of its calls': [
    ran('./a', 'clean') + ran('-c 1 ./a', 'clean'),
    ran('-c 1 ./a', 'clean').repeat(2),
    /--launch-count 1/,
  ],
  'adds a limited call': [ran('./a', 'clean'), ran('./a', 'clean') + ran('-c 1 --padding 32 ./a', 'clean'), 'pass'],
  "runs few of CTest's tests": [ctest('a', 'b', 'c'), ctest('a'), /b did not run/],
  'deals its tests out anew': [only(['A', 'B']) + only(['C']), only(['A']) + only(['B', 'C']), 'pass'],
  'splits a program into shards': [ran('./u', gtest(['A', 'B'])), only(['A']) + only(['B']), 'pass'],
  'joins its shards': [only(['A']) + only(['B']) + only(['C']), only(['A', 'B']) + only(['C']), 'pass'],
  'loses a test between its shards': [only(['A', 'B']) + only(['C']), only(['A']) + only(['C']), /did not run/],
  'moves a test to a call that checks less': [
    only(['A', 'B']) + only(['C']),
    only(['A']) + only(['B', 'C'], '--launch-count 1'),
    /--launch-count 1|did not run/,
  ],
  'hides its call from ci.sh': [ran('./a', 'clean'), unseen('clean'), /could not see how the sanitizer was called/],
  'has a call that ci.sh never saw': [unseen('clean'), unseen('clean'), 'pass'],
  'checks more': [
    withOptions('clean', '-c 5 --kernel-name kns=a'),
    withOptions('clean', '--padding 64 --report-api-errors all'),
    'pass',
  ],
  'excludes a kernel': ['clean', withOptions('clean', '--kernel-name-exclude kns=fill'), /not muted/],
  "changes another tool's option": [
    withOptions('noRace', '--tool racecheck'),
    withOptions('noRace', '--tool racecheck --report-api-errors no'),
    'pass',
  ],
  'adds a suppression': [
    suppressing('clean', 'initcheck', file()),
    suppressing('clean', 'initcheck', file(readIn('gemm'))),
    /has a new entry/,
  ],
  "adds one for another tool's errors": [
    suppressing('clean', 'memcheck', file()),
    suppressing('clean', 'memcheck', file(readIn('gemm'))),
    'pass',
  ],
  'removes one and lays the file out anew': [
    suppressing('clean', 'initcheck', file(readIn('a'), readIn('b'))),
    suppressing('clean', 'initcheck', file(`<!-- Padding -->${readIn('b').replaceAll('><', '>\n  <')}`)),
    'pass',
  ],
  'turns the leak check off': [asan('', ''), asan('', 'LSAN_OPTIONS=detect_leaks=0'), /detect_leaks=0/],
  'runs without a sanitizer, like its baseline': [
    ['', { tool: 'none', exit_code: 0 }],
    ['', { tool: 'none', exit_code: 0 }],
    'pass',
  ],
};

async function assertGate(story, head, expected) {
  const { verdict, unchecked_lanes } = await story.gate('c1', head);
  if (expected === 'pass') return assert.deepEqual([verdict, unchecked_lanes], ['pass', []]);
  assert.equal(verdict, 'inconclusive');
  assert.match(unchecked_lanes[0].reason, expected);
}

const mute = (story, id) =>
  story.server.call('PATCH', `${story.name}/issues/${id}`, { json: { mute: { reason: 'Known' } } });

test('checking', async (t) => {
  const server = await startServer(t);
  const tell = (name, story) => t.test(name, () => story(new Story(server)));

  for (const [name, [hit, later, expected]] of Object.entries(LATER_RUNS))
    await tell(`after a hit, ${name}`, async (s) => {
      const { issue } = await upload(s, 'c1', hit);
      await upload(s, 'c2', later);
      const { status, reason } = await s.issue(issue);
      assert.equal(status, expected === 'fixed' ? 'fixed' : 'open', reason);
      if (expected !== 'fixed') assert.match(reason, expected);
    });

  for (const [name, [base, head, expected]] of Object.entries(PULL_REQUESTS))
    await tell(`a pull request ${name}`, async (s) => {
      await upload(s, 'c1', base);
      await upload(s, 'c2', head, PR);
      await assertGate(s, 'c2', expected);
    });

  await tell('a pull request says which programs, shards and tests it has removed', async (s) => {
    await s.at('c1', ran('./a', 'clean') + ran('build/old 3', 'clean'));
    for (const run of ['x', 'y']) await upload(s, 'c1', labelled('clean', run), { test: 'shards', run });
    await s.at('c1', 'clean', { test: 'gone' });
    await s.at('c2', ran('./a', 'clean'), PR);
    await upload(s, 'c2', labelled('clean', 'x'), { ...PR, test: 'shards' });
    for (const [removed, left] of [
      [[], 3],
      [['other/*'], 3],
      [['build/old'], 2],
      [['ol?', 'y'], 1],
      [['*/old', 'y', 'gone'], 0],
    ])
      assert.equal((await s.gate('c1', 'c2', { removed })).unchecked_lanes.length, left, `${removed}`);
  });

  await tell('one shard does not pass for another that was renamed', async (s) => {
    for (const run of [1, 2]) await upload(s, 'c1', labelled('clean', `./a --shard ${run}`), { run });
    await upload(s, 'c2', labelled('clean', './a --shard 2'), PR);
    await assertGate(s, 'c2', /a --shard 1 did not run/);
  });

  await tell("gtest's shards are told apart by their variable", async (s) => {
    const shard = (run) => ({ run, command: `GTEST_SHARD_INDEX=${run} compute-sanitizer ./a` });
    for (const run of [0, 1]) await s.at('c1', 'clean', shard(run));
    await s.at('c2', 'clean', { ...shard(1), ...PR });
    await assertGate(s, 'c2', /GTEST_SHARD_INDEX=0 did not run/);
    await s.at('c2', 'clean', { ...shard(0), ...PR });
    await assertGate(s, 'c2', 'pass');
  });

  for (const label of ['run', 'test'])
    await tell(`shards with a ${label} label each may trade tests, but not lose one`, async (s) => {
      const shards = async (commit, logs, labels) => {
        for (const [n, log] of logs.entries()) await s.at(commit, log, { [label]: `shard${n}`, ...labels });
      };
      await shards('c1', [only(['A', 'B']), only(['C'])]);
      await shards('c2', [only(['A']), only(['B', 'C'])], PR);
      await assertGate(s, 'c2', 'pass');
      await shards('c3', [only(['A']), only(['C'])], PR);
      await assertGate(s, 'c3', /did not run/);
      await shards('c4', [only(['A']), only(['B', 'C'], '', './other')], PR);
      await assertGate(s, 'c4', /did not run/);
    });

  await tell('fewer shards may run the same tests', async (s) => {
    for (const run of ['A', 'B', 'C']) await s.at('c1', only([run]), { run });
    await s.at('c2', only(['A', 'B']), { ...PR, run: 1 });
    await assertGate(s, 'c2', /did not run/);
    await s.at('c2', only(['C']), { ...PR, run: 2 });
    await assertGate(s, 'c2', 'pass');
  });

  await tell('a lane that ran the same tests anyway has taken none over', async (s) => {
    for (const test of ['float', 'double']) await s.at('c1', only(['A', 'B']), { test });
    await s.at('c2', only(['A']), { ...PR, test: 'float' });
    await s.at('c2', only(['A', 'B']), { ...PR, test: 'double' });
    await assertGate(s, 'c2', /did not run/);
  });

  await tell('a new shard that crashes is no retry of another', async (s) => {
    await upload(s, 'c1', labelled('clean', 'pytest a.py'));
    await upload(s, 'c2', labelled('clean', 'pytest a.py'), { ...PR, run: 'a' });
    await upload(s, 'c2', labelled('crash', 'pytest b.py'), { ...PR, run: 'b' });
    await assertGate(s, 'c2', /pytest b.py crashed/);
  });

  await tell('a new shard of a known program must end well, however often it is tried', async (s) => {
    const filtered = (log, filter) => labelled(log, `./u --gtest_filter=${filter}`);
    await upload(s, 'c1', labelled(gtest(['A']), './u'));
    await upload(s, 'c2', filtered(gtest(['A']), 'Suite.*'), { ...PR, run: 'old' });
    for (const run of [1, 2]) {
      await upload(s, 'c2', filtered('crash', 'New.*'), { ...PR, run });
      await assertGate(s, 'c2', /New.\* crashed/);
    }
    await upload(s, 'c2', filtered(gtest(['B']), 'New.*'), { ...PR, run: 3 });
    await assertGate(s, 'c2', 'pass');
  });

  await tell('a retry may run only what failed', async (s) => {
    await s.at('c1', programs('a', 'b'));
    await s.at('c2', programs('a') + call('crash', { command: 'compute-sanitizer ./b', exit: 1 }), { ...PR, run: 1 });
    await s.at('c2', programs('a'), { ...PR, run: 2 });
    await assertGate(s, 'c2', /b crashed/);
    await s.at('c2', programs('b'), { ...PR, run: 3 });
    await assertGate(s, 'c2', 'pass');
  });

  await tell('two jobs may become one', async (s) => {
    const { issue } = await upload(s, 'c1', labelled('overrun', './a'), { run: 'a' });
    await upload(s, 'c1', labelled('clean', './b'), { run: 'b' });
    await s.at('c2', 'clean', { ...PR, command: './all.sh' });
    await assertGate(s, 'c2', /^[ab] did not run/);
    await s.at('c3', programs('a', 'b'), { command: './all.sh' });
    await assertGate(s, 'c3', 'pass');
    assert.equal(await s.status(issue), 'fixed');
  });

  await tell('one job may become two, if they check as much', async (s) => {
    await s.at('c1', programs('a', 'b'));
    await upload(s, 'c2', labelled('clean', './a'), { ...PR, run: 1 });
    await assertGate(s, 'c2', /b did not run/);
    await upload(s, 'c2', labelled('clean', '-c 1 ./b'), { ...PR, run: 2 });
    await assertGate(s, 'c2', /--launch-count 1/);
    await upload(s, 'c2', labelled('clean', './b'), { ...PR, run: 3 });
    await assertGate(s, 'c2', 'pass');
  });

  await tell('scripts that run the same program do not stand for each other', async (s) => {
    const { issue } = await s.at('c1', ran('./a', 'overrun'), { run: 1, command: './float.sh' });
    await s.at('c1', ran('./a', 'clean'), { run: 2, command: './double.sh' });
    await s.at('c2', ran('./a', 'clean'), { run: 3, command: './double.sh' });
    await assertGate(s, 'c2', /one of them did not run/);
    assert.equal(await s.status(issue), 'open');
  });

  for (const [name, hit, clean] of [
    ['in a named test', gtest(['A'], 'Fill'), gtest(['A', 'Fill'])],
    ['outside any test', LOGS.overrun, LOGS.clean],
  ])
    await tell(`each rank's file must come again, beside another program, for a hit ${name}`, async (s) => {
      const rank = (commit, n, log) => upload(s, commit, labelled(`rank ${n}\n${log}`, './a'), { run: commit });
      await rank('c1', 0, clean);
      const { issue } = await rank('c1', 1, hit);
      await upload(s, 'c1', labelled('clean', './b'), { run: 'c1' });
      await rank('c2', 0, clean);
      assert.match((await s.issue(issue)).reason, /1 of the 2 runs/);
      await rank('c2', 1, clean);
      assert.equal(await s.status(issue), 'fixed');
    });

  await tell('the files of other tests are no ranks of the one that hit', async (s) => {
    const { issue } = await s.at('c1', gtest(['A'], 'Fill'), { run: 1 });
    await s.at('c1', gtest(['B']), { run: 1 });
    await s.at('c2', gtest(['A', 'B', 'Fill']), { run: 2 });
    assert.equal(await s.status(issue), 'fixed');
  });

  await tell('of uncommitted changes, the last try of each program counts', async (s) => {
    const branch = 'main-uncommitted';
    const verdicts = [];
    await upload(s, 'c1', labelled('clean', 'python a.py'));
    for (const [run, [log, script]] of [
      ['overrun', 'b.py'],
      ['clean', 'a.py'],
      ['clean', 'b.py'],
    ].entries()) {
      await upload(s, 'c1', labelled(log, `python ${script}`), { branch, run });
      verdicts.push((await s.gate(undefined, 'c1', { head_branch: branch })).verdict);
    }
    assert.deepEqual(verdicts, ['fail', 'fail', 'pass']);
  });

  await tell('a base that ran twice without a run label asks for one run', async (s) => {
    for (const seconds of [3, 4]) await s.at('c1', saying('clean', `took ${seconds} s`));
    await s.at('c2', 'clean', PR);
    await assertGate(s, 'c2', 'pass');
  });

  await tell("a base whose job broke stands for the lane's last working run", async (s) => {
    await s.at('c0', ran('-c 5 ./a', 'clean') + ran('./b', 'clean'));
    await s.at('c1', 'empty');
    await s.at('c2', ran('-c 5 ./a', 'clean') + ran('./b', 'clean'), PR);
    await s.at('c3', ran('./a', 'clean'), PR);
    await assertGate(s, 'c2', 'pass');
    await assertGate(s, 'c3', /b did not run/);
  });

  await tell('a lane that fills the print limit, or has no sanitizer, is not broken', async (s) => {
    await s.at('c1', LIMITED);
    await s.at('c1', '', { test: 'bare', tool: 'none', exit_code: 0 });
    assert.deepEqual([(await s.lane('t')).state, (await s.lane('bare')).state], ['reporting', 'reporting']);
  });

  await tell(
    "a host lane casts no doubt on its test's silent GPU logs, and an imported lane none on today's",
    async (s) => {
      const { issue } = await s.at('c1', 'overrun');
      await s.at('c1', '', { tool: 'asan', exit_code: 0 });
      await s.at(undefined, 'clean', { tool: 'initcheck', received_at: 1_650_000_000 });
      await s.at('c2', 'clean');
      assert.equal(await s.status(issue), 'fixed');
    },
  );

  await tell('deleting a report leaves the scope that another shares with it', async (s) => {
    const { id, issue } = await s.at('c1', 'overrun');
    await s.at('c2', 'overrun');
    await server.call('DELETE', `${s.name}/reports/${id}`);
    await s.at('c3', 'clean');
    assert.equal(await s.status(issue), 'fixed');
  });

  await tell('a filter that hides only what is muted blocks nothing, and fixes nothing', async (s) => {
    const { issue } = await s.at('c1', 'overrun');
    await upload(s, 'c2', withOptions('clean', '--kernel-name-exclude kns=fill'), PR);
    await upload(s, 'c3', withOptions('clean', '--kernel-name-exclude regex=.*'), PR);
    await upload(s, 'c4', withOptions('clean', '--kernel-name-exclude kns=fill,kns=gemm'), PR);
    await assertGate(s, 'c2', /not muted/);
    await mute(s, issue);
    await assertGate(s, 'c2', 'pass');
    await assertGate(s, 'c3', /regex=\.\*/);
    await assertGate(s, 'c4', /kns=gemm/);
    assert.deepEqual((await s.gate('c1', 'c2')).fixed, []);
  });

  for (const [tool, name, index] of [
    ['memcheck', 'api', 1],
    ['initcheck', 'init', 0],
    ['initcheck', 'init', 5],
  ])
    await tell(
      `the exported file blocks nothing, and leaves only its issue unchecked (${name} ${index})`,
      async (s) => {
        const issues = (await s.at('c1', suppressing(noise(name), tool, file()))).findings.map(
          (finding) => finding.issue,
        );
        await s.at('c1', suppressing('clean', tool, file()), { test: 'other' });
        await mute(s, issues[index]);
        const exported = (await s.request('GET', 'suppressions')).text;
        for (const test of ['t', 'other']) await s.at('c2', suppressing('clean', tool, exported), { test });
        await assertGate(s, 'c2', 'pass');
        for (const issue of issues) assert.equal(await s.status(issue), issue === issues[index] ? 'open' : 'fixed');
      },
    );

  await tell(
    'a suppression passes the gate once it is a rule, unless it hides an issue that is not muted',
    async (s) => {
      const issues = (await s.at('c1', suppressing(noise('init'), 'initcheck', file()))).findings.map(
        (finding) => finding.issue,
      );
      await s.at('c2', suppressing('clean', 'initcheck', file(readIn('gemm'))), PR);
      await s.at('c3', suppressing('clean', 'initcheck', file(readIn('twice'))), PR);
      await server.call('POST', `${s.name}/suppressions`, { body: file(readIn('gemm')) });
      await mute(s, issues[3]);
      await assertGate(s, 'c2', 'pass');
      await assertGate(s, 'c3', /has a new entry/);
    },
  );
});
