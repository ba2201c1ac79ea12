// One bug, one issue: over the captures, and over cases that are built to mislead.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Dice } from '../support/dice.mjs';
import { apiError, bareAssert, leak, logOf, overrun, race } from '../support/faults.mjs';
import { root, startServer } from '../support/server.mjs';

const shuffled = (items, seed) => new Dice(seed).shuffle(items);

/** Uploads [bug, log, labels] entries, and gives the bugs in each issue at the end. */
async function bugsByIssue(server, project, uploads) {
  const reports = [];
  for (const [run, [bug, log, labels]] of uploads.entries()) {
    reports.push([bug, (await server.upload(project, log, { run, ...labels })).id]);
  }
  const issues = new Map();
  for (const [bug, id] of reports) {
    for (const { issue } of (await server.get(`${project}/reports/${id}`)).findings) {
      if (issue) issues.set(issue, (issues.get(issue) ?? new Set()).add(bug));
    }
  }
  return [...issues.values()].map((bugs) => [...bugs].sort().join('+')).sort();
}

const bugsOf = (uploads) => [...new Set(uploads.map(([bug]) => bug))].sort();

function captures(subfolder = '') {
  const folder = join(root, 'tests/captures', subfolder);
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== 'replay')
    .flatMap(({ name }) => readdirSync(join(folder, name)).map((file) => [name, file]))
    .filter(([, file]) => /^\d.*\.(log|xml)$/.test(file))
    .map(([name, file]) => {
      const [cuda, build] = file.slice(0, -4).split('-');
      const commit = build.match(/^(shift\d|edited)/)?.[0] ?? 'base';
      const config = build.match(/(release|debug)$/)?.[0] ?? 'lineinfo';
      return [name.split('.')[0], readFileSync(join(folder, name, file), 'utf8'), { commit, cuda, config }];
    })
    .filter(([bug, log]) => {
      // An XML file lacks the assertion, and a trap was only an API error before 12.8.
      if (bug === 'assert') return log.includes('Assertion');
      if (bug === 'trap') return log.includes('breakpoint');
      return !['clean', 'host-crash', 'no-cuda', 'freed', 'coo-unsorted'].includes(bug);
    });
}

test('each planted bug is one issue, in any order', async (t) => {
  const server = await startServer(t);
  const uploads = [...captures(), ...captures('neighbours')];
  assert.equal(bugsOf(uploads).length, 60);
  await Promise.all(
    [uploads, shuffled(uploads, 7)].map(async (order, index) =>
      assert.deepEqual(await bugsByIssue(server, `p${index}`, order), bugsOf(uploads)),
    ),
  );
});

test('without any labels, no two planted bugs share an issue', async (t) => {
  const server = await startServer(t);
  const uploads = captures().map(([bug, log]) => [bug, log]);
  const issues = await bugsByIssue(server, 'p', shuffled(uploads, 3));
  assert.deepEqual([...new Set(issues)], bugsOf(uploads));
});

const at = (commit, config = 'lineinfo', cuda = '13.0') => ({
  commit,
  commit_time: 1_700_000_000 + Number(commit.slice(1)),
  config,
  cuda,
});
const release = (commit) => at(commit, 'release');
const gemm = (fault, ...callers) =>
  overrun({ kernel: 'sm90_xmma_gemm_f32', callers: ['cublasSgemm_v2 in libcublas.so.13', ...callers], ...fault });
const launcher = (functor) => `void cub::CUB_200700_900_NS::static_kernel<long, ${functor}>(T1, T2)`;

// Each entry is [bug, record, labels].
const CASES = {
  "an edit slides one bug onto the other's offset": [
    ['a', overrun({ offset: 0x90, past: -1, thread: 0 }), release('c1')],
    ['b', overrun({ offset: 0xb0 }), release('c1')],
    ['a', overrun({ offset: 0xb0, past: -1, thread: 0 }), release('c2')],
    ['b', overrun({ offset: 0xd0 }), release('c2')],
  ],
  'the same, when both run over the end': [
    ['a', overrun({ offset: 0x90, bytes: 64, thread: 16 }), release('c1')],
    ['b', overrun({ offset: 0xb0 }), release('c1')],
    ['a', overrun({ offset: 0xb0, bytes: 64, thread: 16 }), release('c2')],
    ['b', overrun({ offset: 0xd0 }), release('c2')],
  ],
  'the same, when only their order in the file tells them apart': [
    ['a', overrun({ offset: 0x90, line: 10 }), at('c1')],
    ['b', overrun({ offset: 0xb0, line: 11 }), at('c1')],
    ['a', overrun({ offset: 0xb0, line: 12 }), at('c2')],
    ['b', overrun({ offset: 0xd0, line: 13 }), at('c2')],
    ['a', overrun({ offset: 0xb0 }), release('c2')],
    ['b', overrun({ offset: 0xb0 }), { ...release('c1'), cuda: '12.4' }],
  ],
  'a fixed bug gives its offset to one on the other side': [
    ['a', overrun({ past: -1, thread: 0 }), release('c1')],
    ['b', overrun(), release('c2')],
  ],
  'a new bug in the same kernel that has nothing else in common': [
    ['a', overrun({ offset: 0x90, line: 10 }), at('c1')],
    ['b', overrun({ offset: 0x130, line: 14, thread: 7, bytes: 4000 }), at('c2')],
  ],
  'a read and a write at one place': [
    ['a', overrun({ line: 10 }), at('c1')],
    ['b', overrun({ line: 10, access: 'write' }), at('c1')],
  ],
  'kernels of one name in two namespaces, and in two files': [
    ['a', overrun({ kernel: 'image::blur(float *, int)' }), release('c1')],
    ['b', overrun({ kernel: 'audio::blur(float *, int)' }), release('c2')],
    ['c', overrun({ kernel: 'step(float *)', line: 5, file: 'x.cu' }), at('c1')],
    ['d', overrun({ kernel: 'step(float *)', line: 9, file: 'y.cu', offset: 0x50 }), at('c2')],
  ],
  'one helper called from two lines of a kernel': [
    ['a', overrun({ offset: 0x90, line: 20, inside: ['load(float *)', 3] }), at('c1')],
    ['b', overrun({ offset: 0xb0, line: 21, inside: ['load(float *)', 3] }), at('c1')],
    ['a', overrun({ offset: 0x90 }), release('c1')],
    ['b', overrun({ offset: 0xb0 }), release('c1')],
  ],
  'random inputs': Array.from({ length: 12 }, (_, n) => [
    'a',
    overrun({ line: 10, thread: n, bytes: 128 + 4 * n, past: n % 3 ? n : -n }),
    at(`c${n}`),
  ]),
  'an unrolled loop, once one build has lines': [
    ['a', overrun({ offset: 0x90, past: 0 }), release('c1')],
    ['a', overrun({ offset: 0xa0, past: 1 }), release('c1')],
    ['a', overrun({ offset: 0x90, past: 0, line: 7 }), at('c1')],
    ['a', overrun({ offset: 0xa0, past: 1, line: 7 }), at('c1')],
  ],
  "a template over the user's own types": [
    ['a', overrun({ kernel: 'void move<Particle>(T1 *)', line: 8 }), at('c1')],
    ['a', overrun({ kernel: 'void move<Cell>(T1 *)', line: 8, offset: 0xc0, bytes: 64 }), at('c1')],
  ],
  'functors whose own frame the optimizer lost': [
    ['a', overrun({ kernel: 'void each<Zero>(T1)', line: 5 }), at('c1')],
    ['b', overrun({ kernel: 'void each<Ramp>(T1)', line: 5 }), at('c1')],
    [
      'a',
      overrun({ kernel: 'void each<Zero>(T1)', line: 5, inside: ['Zero::operator ()(int) const', 9], offset: 0x200 }),
      at('c1', 'debug'),
    ],
  ],
  'two lambdas of one function, across a rename of the launcher': [
    ['a', overrun({ kernel: launcher('main::[lambda(int) (instance 1)]') }), release('c1')],
    ['b', overrun({ kernel: launcher('main::[lambda(int) (instance 2)]') }), release('c1')],
    [
      'a',
      overrun({ kernel: 'void thrust::agent<main::{lambda(int)#1}, int>(T1)', offset: 0x70 }),
      at('c1', 'r', '12.2'),
    ],
  ],
  "a library's kernel with two callers, inlined in one build": [
    ['a', gemm({}, 'project@12', 'main@40'), at('c1')],
    ['b', gemm({ bytes: 256 }, 'attend@25', 'main@41'), at('c1')],
    ['a', gemm({}, 'main'), release('c1')],
    ['b', gemm({ bytes: 256 }, 'main'), release('c1')],
    ['a', gemm({ thread: 3, past: 9, bytes: 512 }, 'project@12', 'main@40'), at('c2')],
    [
      'b',
      gemm({ kernel: 'nvjet_sss_128x64', offset: 0x500, bytes: 256, thread: 5 }, 'attend@25', 'main@41'),
      at('c1', 'x', '13.2'),
    ],
  ],
  'a wrapper of a library that is called from two lines, each with its own bad size': [
    ['a', gemm({}, 'multiply@5', 'main@40'), at('c1')],
    ['b', gemm({ bytes: 256 }, 'multiply@5', 'main@41'), at('c1')],
    ['a', gemm({}, 'multiply@5', 'main@41'), at('c2')],
    ['b', gemm({ bytes: 256 }, 'multiply@5', 'main@42'), at('c2')],
  ],
  "a wrapper's bug that several tests meet does not draw in the bug of another caller": [
    ['a', gemm({}, 'multiply@5', 'first@20', 'main@40'), at('c1')],
    ['a', gemm({}, 'multiply@5', 'second@25', 'main@41'), at('c1')],
    ['b', gemm({ bytes: 256 }, 'multiply@5', 'third@30', 'main@42'), at('c2')],
  ],
  'two like lambdas, which an edit renumbers': ['c1', 'c2'].flatMap((commit, edits) =>
    ['a', 'b'].map((bug, index) => [
      bug,
      overrun({
        kernel: launcher(`main::[lambda(int) (instance ${1 + index + edits})]`),
        inside: ['operator ()(int) const', 10 + index + 3 * edits],
      }),
      at(commit),
    ]),
  ),
  'two leaks of one size through one allocator, which one build leaves out': [
    ['a', leak(100, 'allocate@5', 'setup@10', 'main@40'), at('c1', 'debug')],
    ['b', leak(100, 'allocate@5', 'setup@11', 'main@40'), at('c1', 'debug')],
    ['a', leak(100, 'setup@10', 'main@40'), at('c1')],
    ['b', leak(100, 'setup@11', 'main@40'), at('c1')],
    ['a', leak(100, 'allocate@5', 'setup@11', 'main@41'), at('c2', 'debug')],
    ['b', leak(100, 'allocate@5', 'setup@12', 'main@41'), at('c2', 'debug')],
  ],
  'two leaks of one function, in builds without lines only': [
    ['a', leak(100, 'setup', 'main'), release('c1')],
    ['b', leak(200, 'setup', 'main'), release('c1')],
    ['a', leak(100, 'setup', 'main'), release('c2')],
  ],
  'leaks that differ only beyond the eighth caller': [
    ['a', leak(100, ...'abcdefgh', 'first'), release('c1')],
    ['a', leak(100, ...'abcdefgh', 'second'), release('c1')],
  ],
  'assertions without their text, launched from two places': [
    ['a', bareAssert('solve@10', 'main@40'), at('c1')],
    ['b', bareAssert('check@20', 'main@41'), at('c1')],
    ['a', bareAssert('solve@11', 'main@42'), at('c2')],
  ],
  'a launch with too many threads, whose error CUDA 13 renames': [
    ['a', apiError('cudaErrorInvalidConfiguration', 'cudaLaunchKernel', 'main@40'), at('c1', 'lineinfo', '12.4')],
    ['a', apiError('cudaErrorInvalidValue', 'cudaLaunchKernel', 'main@40'), at('c1')],
  ],
  'two leaks of one function, through an edit and a release build': [
    ['a', leak(100, 'setup@10', 'main@40'), at('c1')],
    ['b', leak(200, 'setup@11', 'main@40'), at('c1')],
    ['a', leak(100, 'setup@11', 'main@41'), at('c2')],
    ['b', leak(200, 'setup@12', 'main@41'), at('c2')],
    ['a', leak(100, 'main'), release('c2')],
    ['b', leak(200, 'main'), release('c2')],
  ],
  'two leaks through one allocator, and one of a size that varies': [
    ['a', leak(100, 'allocate@5', 'load@20', 'main@40'), at('c1')],
    ['b', leak(100, 'allocate@5', 'save@30', 'main@41'), at('c1')],
    ['a', leak(900, 'allocate@5', 'load@20', 'main@40'), at('c2')],
  ],
  'a race printed from both ends, beside another, through an edit': [
    ['a', race(['Write', 0x70, 10], ['Read', 0x90, 12], ['Read', 0xa0, 13]), at('c1')],
    ['a', race(['Read', 0xa0, 13], ['Write', 0x70, 10]), at('c1')],
    ['b', race(['Write', 0x170, 20], ['Write', 0x190, 22]), at('c1')],
    ['a', race(['Write', 0xf0, 14], ['Read', 0x110, 16], ['Read', 0x120, 17]), at('c2')],
    ['b', race(['Write', 0x210, 26], ['Write', 0x1f0, 24]), at('c2')],
  ],
  'a race in an inlined helper, which a release build does not name': [
    ['a', race(['Write', 0x70, 10, 'push(int)'], ['Read', 0x90, 12, 'pop()']), at('c1')],
    ['a', race(['Write', 0x70], ['Read', 0x90]), release('c1')],
    ['b', race(['Write', 0x70, 0, 'sort(int *)'], ['Read', 0x90, 0, 'sort(int *)']), release('c2')],
  ],
};

test('cases that are built to mislead', async (t) => {
  const server = await startServer(t);
  for (const [index, [name, entries]] of Object.entries(CASES).entries()) {
    const uploads = entries.map(([bug, record, labels]) => [bug, logOf(record), labels]);
    await t.test(name, async () => {
      for (const [number, order] of [uploads, [...uploads].reverse(), shuffled(uploads, 5)].entries()) {
        assert.deepEqual(await bugsByIssue(server, `p${index}-${number}`, order), bugsOf(uploads));
      }
    });
  }
});

test('random evidence gives the same groups in every order', async (t) => {
  const server = await startServer(t);
  for (const seed of [1, 2, 3, 4]) {
    const uploads = shuffled([...Array(3 * 3 * 3 * 3 * 2).keys()], 1000 + seed)
      .slice(0, 24)
      .map((code) => {
        const digit = (place) => Math.floor(code / 3 ** place) % 3;
        const record = overrun({ offset: 16 * digit(0), line: digit(1), thread: digit(2), past: digit(4) - 1 });
        return [`u${code}`, logOf(record), at(`c${digit(3)}`, digit(1) ? 'lineinfo' : 'release')];
      });
    const [one, other] = await Promise.all(
      [uploads, shuffled(uploads, seed)].map((order, index) => bugsByIssue(server, `p${seed}-${index}`, order)),
    );
    assert.deepEqual(one, other);
    assert.ok(one.length > 1 && one.length < uploads.length);
  }
});

test('like faults at two places are one moved bug only if commits say so', async (t) => {
  const server = await startServer(t);
  const [first, second] = [overrun({ offset: 0x90, line: 10 }), overrun({ offset: 0x120, line: 14 })];
  const bare = [
    ['a', first],
    ['b', second],
    ['a', overrun({ offset: 0x90, line: 11 })],
  ];
  assert.deepEqual(await bugsByIssue(server, 'p', bare), ['a', 'b']);
  const [{ id }] = (await server.get('p/issues')).issues;
  assert.equal((await server.get(`p/issues/${id}/suggestions`)).suggestions.length, 1);
  const named = [
    ['a', first, { commit: 'c1' }],
    ['b', second, { commit: 'c2' }],
  ];
  assert.deepEqual(await bugsByIssue(server, 'q', named), ['a+b']);
});
