// The case that each rule of grouping exists for, and the limits that keep it from joining two bugs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { leak, logOf, overrun, race } from '../support/faults.mjs';
import { startServer } from '../support/server.mjs';
import { offerSource } from '../support/source.mjs';

/**
 * A report is [commit, {bug: record or records}, labels], where the commit is a number and its time. The labels may
 * have `source`, as {path: text}. Gives the issue of each finding as [bug, issue].
 */
async function place(server, project, reports) {
  const uploaded = [];
  for (const [number, records, { source, ...labels } = {}] of reports) {
    const bugs = Object.entries(records).flatMap(([bug, all]) => [all].flat().map((record) => [bug, record]));
    const texts = bugs.map(([, record]) => record);
    const at = { commit: `c${number}`, commit_time: 1_700_000_000 + number, cuda: '13.0', run: uploaded.length };
    const report = await server.upload(project, labels.tool ? texts.join('') : logOf(...texts), { ...at, ...labels });
    if (source) await offerSource(server, report, source, project);
    uploaded.push([report.id, bugs]);
  }
  const placed = [];
  for (const [id, bugs] of uploaded) {
    const { findings } = await server.get(`${project}/reports/${id}`);
    assert.equal(findings.length, bugs.length);
    placed.push(...bugs.map(([bug], n) => [bug, findings[n].issue]));
  }
  return placed;
}

const RELEASE = { config: 'release' };
const DEBUG = { config: 'debug' };
const UBSAN = { tool: 'ubsan', exit_code: 0 };
const ASAN = { tool: 'asan', exit_code: 1 };
const PULL = { branch: 'pull/1' };
const leakAt = (line, bytes = 64) => leak(bytes, `setup@${line}`, 'main@90');
const hostLeak = (line) =>
  `Direct leak of 24 byte(s) in 1 object(s) allocated from:\n    #0 0x55d0 in setup() /src/app.cpp:${line}\n\n`;
const lambda = (number, line) =>
  overrun({
    kernel: `void each<main::[lambda(int) (instance ${number})]>(T1)`,
    line: 5,
    inside: ['operator ()(int) const', line],
  });
const overflow = (line, name, file = 'grid.cpp') =>
  `${file}:${line}:9: runtime error: signed integer overflow: ${line} + 2147483647 cannot be represented in type 'int'\n` +
  (name ? `    #0 0x55d0 in ${name}(int) /src/${file}:${line}:9\n    #1 0x55e0 in main /src/main.cpp:7:3\n\n` : '');

/** A kernel of app.cu with these statements, which begin on line 3. */
const kernel = (name, ...statements) =>
  `__global__ void ${name}(float *out, float *halo, int n) {\n  int i = blockIdx.x * blockDim.x + threadIdx.x;\n` +
  `${statements.map((text) => `  ${text}\n`).join('')}}\n`;
const OUT = 'if (i <= n) out[i] = weight(i) * 2;';
const HALO = 'if (i <= n) halo[i] = edge(n);';
const FIXED = 'if (i < n) out[i] = weight(i) * 2;';
const HELPER = '__device__ float weight(int i) {\n  return table[i];\n}\n';
const app = (text, path = 'app.cu') => ({ source: { [path]: text } });
/** A leak through `grab` for each of these variables, in `setup`. Gives a report's records and labels. */
function grabs(...names) {
  const calls = names.map((name) => `  ${name} = grab();\n`).join('');
  return [
    Object.fromEntries(names.map((name, n) => [name, leak(64, 'grab@2', `setup@${5 + n}`)])),
    app(`void *grab() {\n  cudaMalloc(&block, 64);\n}\nvoid setup() {\n${calls}}\n`),
  ];
}
const LEAK = 'cudaMalloc(&block, 64);';
const COPIED = { source: { 'app.cu': kernel('blur', OUT), 'new.cu': kernel('blur', OUT) } };
const MOVED = { source: { 'app.cu': kernel('grab', LEAK), 'new.cu': kernel('blur', OUT) } };
const TERMS = [1, 2, 3, 4, 5, 6].map((n) => `__device__ float term${n}(float x) { return x * ${n}; }\n`).join('');
const [STORE, LOAD] = ['tile[i] = out[i];', 'halo[n] = tile[i + 1];'];
const OTHER_SHAPE = { offset: 0x200, thread: 3, bytes: 4000 };
const [A100, H100] = [{ gpu: 'A100' }, { gpu: 'H100' }];
const OLD = { cuda: '12.2' };
/** A leak through this many layers, of which `keep` picks those that the build prints. */
const deepLeak = (depth, keep = () => true) =>
  leak(64, ...Array.from({ length: depth }, (_, n) => `layer${n}@${10 * n + 5}`).filter((_, n) => keep(n)));
/** Two programs, each with a main.cu whose line 3 calls the helper of util.h. */
const PROGRAMS = {
  source: { 'util.h': HELPER, 'blur/main.cu': kernel('run', OUT), 'sort/main.cu': kernel('run', HALO) },
};
const inProgram = (record, folder, checkout = '/w') =>
  record.replace('app.cu:2', `${checkout}/util.h:2`).replace('app.cu:3', `${checkout}/${folder}/main.cu:3`);
const helperLeak = (bytes, caller = 'run') => leak(bytes, 'weight@2', `${caller}@3`);
const helperOverrun = (name, shape) => overrun({ kernel: `${name}()`, line: 3, inside: ['weight(int)', 2], ...shape });
const method = (name, more = '') => `struct ${name} {\n  void init() {\n    ${LEAK}\n    ${more}\n  }\n};\n`;

const CASES = {
  'same source: not for one file name and line in two folders, wherever they are checked out': [
    [1, { a: inProgram(helperLeak(64), 'blur'), c: inProgram(helperOverrun('run'), 'blur') }, PROGRAMS],
    [1, { b: inProgram(helperLeak(64), 'sort'), d: inProgram(helperOverrun('run'), 'sort') }, PROGRAMS],
    [1, { a: inProgram(helperLeak(80), 'blur', '/ci/7') }, PROGRAMS],
    [1, { d: inProgram(helperOverrun('run', OTHER_SHAPE), 'sort', '/ci/7') }, PROGRAMS],
  ],
  'same source: nor if each folder runs on its own GPU': [
    [1, { a: inProgram(helperLeak(64), 'blur'), c: inProgram(helperOverrun('run'), 'blur') }, { ...PROGRAMS, ...A100 }],
    [1, { b: inProgram(helperLeak(64), 'sort'), d: inProgram(helperOverrun('run'), 'sort') }, { ...PROGRAMS, ...H100 }],
  ],
  'same source: without source, not in two namespaces': [
    [1, { a: helperLeak(64, 'blur::run'), c: helperOverrun('blur::run') }],
    [1, { b: helperLeak(80, 'sort::run'), d: helperOverrun('sort::run', OTHER_SHAPE) }],
    [1, { e: helperOverrun('scan::run') }, H100],
  ],
  'same source: one compiler prints fewer of the namespaces': [
    [1, { a: helperLeak(64, 'sim::Grid::run') }],
    [1, { a: helperLeak(64, 'Grid::run') }],
  ],
  'same line: a method is fixed, and its twin in another class is not': [
    [1, { a: leak(64, 'Grid::init()@3'), b: leak(64, 'Mesh::init()@9') }, app(method('Grid') + method('Mesh'))],
    [2, { b: leak(64, 'Mesh::init()@9') }, app(method('Grid', 'owner.reset(block);') + method('Mesh'))],
  ],
  'same line: a class is renamed': [
    [1, { a: leak(64, 'Grid::init()@3') }, app(method('Grid'))],
    [2, { a: leak(96, 'Mesh::init()@3') }, app(method('Mesh'))],
  ],
  'look-alikes: not at two lines of one commit, whatever the GPU, config or toolkit': [
    [1, { a: leakAt(40) }, A100],
    [2, { a: leakAt(40) }, A100],
    [2, { b: leakAt(43) }, H100],
    [2, { c: leakAt(46) }, DEBUG],
    [2, { d: leakAt(49) }, { cuda: '12.8' }],
  ],
  'look-alikes: two compilers print two lines of one statement, but not of two': [
    [1, { a: hostLeak(55) }, { ...ASAN, config: 'clang' }],
    [1, { a: hostLeak(59) }, { ...ASAN, config: 'gcc' }],
    [1, { b: hostLeak(80) }, { ...ASAN, ...DEBUG }],
  ],
  'look-alikes: an old toolkit prints the line after the call, on each of its GPUs': [
    [1, { a: leakAt(40) }],
    [1, { a: leak(64, 'setup@41', 'main@91') }, { ...OLD, ...A100 }],
    [1, { a: leak(64, 'setup@41', 'main@91') }, { cuda: 'v12.2', ...H100 }],
    [2, { a: leakAt(40) }],
    [2, { a: leak(64, 'setup@41', 'main@91') }, { ...OLD, ...A100 }],
    [2, { b: leak(64, 'setup@70', 'main@91') }, { ...OLD, gpu: 'L4' }],
  ],
  'inlined frames: the shorter stack goes on where the longer was cut': [
    [1, { a: deepLeak(10) }, DEBUG],
    [1, { a: deepLeak(10, (n) => n % 3 !== 2) }],
  ],
  'inlined frames: the frame at which the longer was cut is a tail call': [
    [1, { a: deepLeak(10) }, DEBUG],
    [1, { a: deepLeak(10, (n) => n !== 7) }],
  ],
  'inlined frames: a stack that was cut does not take in every user of its allocator': [
    [1, { a: deepLeak(10) }, A100],
    [1, { b: leak(64, 'layer0@5', 'other@200', 'main@300') }, H100],
  ],
  'same source: a debug build has other offsets, and another input another shape': [
    [1, { a: overrun({ line: 10 }) }],
    [1, { a: overrun({ line: 10, past: -1, ...OTHER_SHAPE }) }, DEBUG],
  ],
  'same source: two builds first show a bug on two branches, and then in one commit': [
    [1, { a: overrun({ line: 10, bytes: 64 }) }, { ...DEBUG, ...PULL }],
    [2, { a: overrun({ line: 10 }) }],
    [3, { a: overrun({ line: 10, bytes: 64 }) }, DEBUG],
    [3, { a: overrun({ line: 10 }) }],
    [4, { a: overrun({ line: 17 }) }],
  ],
  'same instruction: a build without lines shows only one of two look-alikes': [
    [1, { a: overrun({ offset: 0x90, line: 10 }), b: overrun({ offset: 0xb0, line: 11 }) }],
    [1, { b: overrun({ offset: 0xb0 }) }, RELEASE],
    [2, { a: overrun({ offset: 0xb0, line: 12 }), b: overrun({ offset: 0xd0, line: 13 }) }],
    [2, { a: overrun({ offset: 0xb0, callers: ['other', 'main'] }) }, RELEASE],
  ],
  'same instruction: two tests reach it in one binary, and count as one among look-alikes': [
    [1, { a: overrun({ offset: 0x90 }), b: overrun({ offset: 0xb0 }) }, RELEASE],
    [2, { a: overrun({ offset: 0xb0, callers: ['one'] }), b: overrun({ offset: 0xd0 }) }, RELEASE],
    [2, { a: overrun({ offset: 0xb0, callers: ['two'] }) }, RELEASE],
  ],
  'same instruction: random inputs give it another shape in one binary': [
    [1, { a: overrun() }, RELEASE],
    [1, { a: overrun({ past: -1, thread: 0 }) }, RELEASE],
  ],
  'same instruction: they do so between a build with lines and one without': [
    [1, { a: overrun({ line: 10 }) }],
    [1, { a: overrun({ past: -1, thread: 0 }) }, RELEASE],
  ],
  'same instruction: lines show that two offsets were one unrolled loop all along': [
    [1, { a: [overrun({ offset: 0x90 }), overrun({ offset: 0xa0, past: 1 })] }, RELEASE],
    [2, { a: [overrun({ offset: 0x90 }), overrun({ offset: 0xa0, past: 1 })] }, RELEASE],
    [2, { a: [overrun({ offset: 0x90, line: 7 }), overrun({ offset: 0xa0, past: 1, line: 7 })] }],
  ],
  'identical site: two pull requests have the same new bug': [
    [1, { a: leakAt(40) }, PULL],
    [2, { a: leakAt(40) }, { branch: 'pull/2' }],
  ],
  'identical site: main runs on another GPU than the pull request did': [
    [1, { a: leakAt(40) }, { ...PULL, gpu: 'L4' }],
    [2, { a: leakAt(40) }, { gpu: 'H100' }],
  ],
  'identical site: it brings along a build with lines that no ancestor had': [
    [1, { a: overrun() }, { ...RELEASE, ...PULL }],
    [2, { a: overrun() }, RELEASE],
    [2, { a: overrun({ line: 10 }) }],
  ],
  'same line: the kernel is renamed and retyped, and nothing in the log is as it was': [
    [1, { a: overrun({ kernel: 'fill(float *)', line: 3 }) }, app(kernel('fill', OUT))],
    [2, { a: overrun({ kernel: 'init(half *)', line: 4, ...OTHER_SHAPE }) }, app(`\n${kernel('init', OUT)}`)],
  ],
  'same line: two equal leaks change places': [
    [1, { a: leak(64, 'fill@3'), b: leak(64, 'fill@4') }, app(kernel('fill', OUT, HALO))],
    [2, { b: leak(64, 'fill@3'), a: leak(64, 'fill@4') }, app(kernel('fill', HALO, OUT))],
  ],
  'same line: a line has one bug of its own, and another in a helper that it calls': [
    [
      1,
      { a: overrun({ line: 6, inside: ['weight(int)', 2] }), b: overrun({ line: 6, offset: 0xb0 }) },
      app(HELPER + kernel('blur', OUT)),
    ],
    [
      2,
      { a: overrun({ line: 7, inside: ['weight(int)', 3] }), b: overrun({ line: 7, offset: 0xb0 }) },
      app(`\n${HELPER}${kernel('blur', OUT)}`),
    ],
  ],
  'same line: the access has moved into a helper': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [2, { a: overrun({ line: 6, inside: ['weight(int)', 2], ...OTHER_SHAPE }) }, app(HELPER + kernel('blur', OUT))],
  ],
  'same line: the kernel moves to another file': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [2, { a: overrun({ line: 3, file: 'new.cu', ...OTHER_SHAPE }) }, app(kernel('blur', OUT), 'lib/new.cu')],
  ],
  'same line: the same log for another line is another bug, also beside a build without lines': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [1, { a: overrun() }, RELEASE],
    [2, { b: overrun({ line: 3 }) }, app(kernel('blur', HALO, FIXED))],
    [2, { a: overrun() }, RELEASE],
  ],
  'same line: the latest commit had no lines, so the diff starts from the one before': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [2, { a: overrun() }, RELEASE],
    [3, { a: overrun({ kernel: 'init()', line: 3, ...OTHER_SHAPE }) }, app(kernel('init', OUT))],
  ],
  'same line: a diff that is too large for the transaction is made outside it': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT) + '// a long file\n'.repeat(12_000))],
    [
      2,
      { a: overrun({ line: 4, ...OTHER_SHAPE }) },
      app(`\n${kernel('blur', OUT)}${'// a long file\n'.repeat(12_000)}`),
    ],
  ],
  'same line: the file and the kernel are renamed, and the line is edited': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT) + TERMS)],
    [
      2,
      { a: overrun({ kernel: 'init()', line: 3, file: 'new.cu', ...OTHER_SHAPE }) },
      app(kernel('init', OUT.replace('= weight', '= (half)weight')) + TERMS, 'lib/new.cu'),
    ],
  ],
  'same line: two twin files are renamed, and each kernel keeps its name': [
    [1, { a: overrun({ kernel: 'one()', line: 3, file: 'a.cu' }) }, app(kernel('one', OUT), 'a.cu')],
    [1, { b: overrun({ kernel: 'two()', line: 3, file: 'b.cu' }) }, app(kernel('two', OUT), 'b.cu')],
    [2, { a: overrun({ kernel: 'one()', line: 3, file: 'z.cu' }) }, app(kernel('one', OUT), 'z.cu')],
    [2, { b: overrun({ kernel: 'two()', line: 3, file: 'y.cu' }) }, app(kernel('two', OUT), 'y.cu')],
  ],
  'same line: a file is renamed twice, and the first commit is reported last': [
    [2, { a: overrun({ line: 3, file: 'b.cu' }) }, app(kernel('blur', OUT), 'b.cu')],
    [3, { a: overrun({ line: 3, file: 'c.cu' }) }, app(kernel('blur', OUT), 'c.cu')],
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
  ],
  'same line: a kernel is copied to another file, and only the copy runs at first': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [2, { b: overrun({ line: 3, file: 'new.cu', offset: 0xa0 }) }, COPIED],
    [3, { a: overrun({ line: 3 }), b: overrun({ line: 3, file: 'new.cu', offset: 0xa0 }) }, COPIED],
  ],
  "same line: a kernel moves out of a file that only another test's leak names": [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT) + kernel('grab', LEAK))],
    [2, { b: leak(64, 'grab@3') }, MOVED],
    [2, { a: overrun({ line: 3, file: 'new.cu' }) }, MOVED],
  ],
  'same line: a small kernel gives way to another of the same mould': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', 'if (i <= n) out[i] = weight(i);'))],
    [2, { b: overrun({ kernel: 'edge()', line: 3 }) }, app(kernel('edge', 'if (i <= n) halo[i] = 0;'))],
  ],
  'same line: a short line gets its guard, and a twin comes beside it': [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', 'out[i] = 0;'))],
    [2, { b: overrun({ line: 4 }) }, app(kernel('blur', 'if (i < n) out[i] = 0;', 'halo[i] = 0;'))],
  ],
  "same line: one of a wrapper's callers goes, and another comes elsewhere": [
    [1, ...grabs('p', 'q', 'r')],
    [2, ...grabs('q', 'r', 'z')],
  ],
  "same line: a wrapper's call is rewritten where it stands": [
    [1, { a: leak(64, 'grab@3', 'setup@7') }, app(kernel('grab', LEAK) + kernel('setup', 'grab();'))],
    [2, { a: leak(96, 'grab@3', 'setup@7') }, app(kernel('grab', LEAK) + kernel('setup', 'CHECK(grab(pool, 1.5f));'))],
  ],
  "same line: a race's ends change places": [
    [1, { a: race(['Write', 0x70, 3], ['Read', 0x90, 4]) }, app(kernel('scan', STORE, LOAD))],
    [2, { a: race(['Write', 0x90, 4], ['Read', 0x70, 3]) }, app(kernel('scan', LOAD, STORE))],
  ],
  'same line: a race loses one end, and the other end races with a new line': [
    [1, { a: race(['Write', 0x70, 3], ['Read', 0x90, 4]) }, app(kernel('scan', STORE, LOAD))],
    [2, { b: race(['Write', 0x90, 4], ['Read', 0x70, 3]) }, app(kernel('scan', 'sum += tile[0];', STORE))],
  ],
  "another branch: a pull request's bug is squashed into a file that main has changed": [
    [1, { a: overrun({ line: 3 }) }, { ...PULL, ...app(kernel('blur', OUT)) }],
    [2, { a: overrun({ line: 4 }) }, app(`\n${kernel('blur', OUT)}`)],
  ],
  "another branch: a pull request's renaming of a known bug plays no part on main": [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [2, { a: overrun({ kernel: 'init()', line: 3 }) }, { ...PULL, ...app(kernel('init', OUT)) }],
    [3, { b: overrun({ kernel: 'init()', line: 7 }) }, app(kernel('blur', OUT) + kernel('init', OUT))],
  ],
  'same line: a host function that has kept its name comes before its copy': [
    [1, { a: overflow(3, 'blur') }, { ...UBSAN, ...app(kernel('blur', OUT, HALO), 'grid.cpp') }],
    [
      2,
      { b: overflow(3, 'smooth', 'copy.cpp'), a: overflow(3, 'blur', 'moved.cpp') },
      { ...UBSAN, source: { 'copy.cpp': kernel('smooth', OUT, HALO), 'moved.cpp': kernel('blur', OUT, HALO) } },
    ],
  ],
  'look-alikes: not in functions of one name in two files': [
    [1, { a: leak(64, 'main@40') }],
    [2, { b: leak(64, 'main@52').replace('app.cu', 'other.cu') }],
  ],
  'look-alikes: their order beats an equal line': [
    [1, { a: leakAt(40), b: leakAt(41) }],
    [2, { a: leakAt(41), b: leakAt(42) }],
  ],
  "look-alikes: another test's twin comes where the bug once was": [
    [1, { a: overrun({ line: 40 }) }],
    [2, { a: overrun({ line: 41, offset: 0xb0 }) }],
    [3, { b: overrun({ line: 40 }) }, { test: 'new' }],
    [3, { a: overrun({ line: 41, offset: 0xb0 }) }],
  ],
  "look-alikes: another test's twin comes where a pull request has moved the bug": [
    [1, { a: leakAt(40) }],
    [2, { a: leakAt(60) }, PULL],
    [3, { a: leakAt(40) }],
    [3, { b: leakAt(60) }, { test: 'new' }],
  ],
  "look-alikes: a twin's report comes first, and passes for the bug only until the other is there": [
    [1, { a: leakAt(60) }],
    [2, { a: leakAt(40) }],
    [3, { a: leakAt(40), b: leakAt(60) }],
    [4, { b: leakAt(60) }],
    [4, { a: leakAt(40) }],
  ],
  'look-alikes: those of three tests slide onto each other': [
    ...['a', 'b', 'c'].map((bug, n) => [1, { [bug]: leakAt(40 + n) }]),
    ...['a', 'b', 'c'].map((bug, n) => [2, { [bug]: leakAt(41 + n) }]),
  ],
  'look-alikes: a new lambda above renumbers them': [
    [1, { a: lambda(1, 10), b: lambda(2, 20) }],
    [2, { a: lambda(2, 13), b: lambda(3, 23) }],
  ],
  'look-alikes: a race keeps the distance between its lines': [
    [1, { a: race(['Write', 0x70, 10], ['Read', 0x90, 12]) }],
    [2, { a: race(['Write', 0xf0, 14], ['Read', 0x110, 16]) }],
    [3, { b: race(['Write', 0x170, 30], ['Read', 0x290, 39]) }],
  ],
  'look-alikes: host faults pair by rank in their function': [
    [1, { a: overflow(10, 'sum'), b: overflow(12, 'sum'), c: overflow(14, 'scale') }, UBSAN],
    [2, { c: overflow(10, 'scale'), a: overflow(12, 'sum'), b: overflow(14, 'sum') }, UBSAN],
  ],
  'look-alikes in place: one is fixed, one stays, and one moves past it': [
    [1, { a: leakAt(10), b: leakAt(20), c: leakAt(40) }],
    [2, { c: leakAt(40), b: leakAt(80) }],
  ],
  'look-alikes in place: the same without lines, by their offsets': [
    [1, { a: overrun({ offset: 0x10 }), b: overrun({ offset: 0x20 }), c: overrun({ offset: 0x40 }) }, RELEASE],
    [2, { c: overrun({ offset: 0x40 }), b: overrun({ offset: 0x80 }) }, RELEASE],
  ],
  'nearest look-alike: one is fixed and the others move': [
    [1, { a: leakAt(40), b: leakAt(60), c: leakAt(80) }],
    [2, { a: leakAt(43), c: leakAt(83) }],
  ],
  'nearest look-alike: an open one pairs before a fixed one, and the fixed one can return': [
    [1, { a: leakAt(40), b: leakAt(60) }],
    [2, { a: leakAt(40) }],
    [3, { a: leakAt(58) }],
    [4, { a: leakAt(59), b: leakAt(79) }],
  ],
  'another block size: the same element faults in another warp': [
    [1, { a: overrun({ line: 10, thread: 63 }) }],
    [2, { a: overrun({ line: 12, offset: 0xc0, thread: 127 }) }],
    [3, { b: overrun({ line: 180, offset: 0x9c0, thread: 3 }) }],
  ],
  'inlined frames: an optimized build leaves out the allocator': [
    [1, { a: leak(64, 'allocate@5', 'setup@10', 'main@90') }, DEBUG],
    [1, { a: leak(64, 'setup@10', 'main@90') }],
  ],
  'same offset: the input of a build without lines changes': [
    [1, { a: overrun() }, RELEASE],
    [2, { a: overrun({ thread: 3, bytes: 4000 }) }, RELEASE],
    [3, { b: overrun({ thread: 0, past: -1 }) }, RELEASE],
  ],
  'same offset: not with another shape at another line': [
    [1, { a: overrun({ line: 180 }) }],
    [2, { b: overrun({ line: 12, thread: 3, bytes: 4000 }) }],
  ],
  'same line numbers: a leak changes its size in place, but not on the move': [
    [1, { a: leakAt(40) }],
    [2, { a: leakAt(40, 900) }],
    [3, { b: leakAt(300, 1 << 30) }],
  ],
  'rank in the file: UBSan is asked for stacks as the lines move': [
    [1, { a: overflow(10), b: overflow(20) }, UBSAN],
    [2, { a: overflow(20, 'sum'), b: overflow(30, 'scale') }, UBSAN],
  ],
  "a pull request's look-alike plays no part on main, even without ancestry": [
    [1, { a: leakAt(40) }],
    [2, { a: leakAt(40), b: leakAt(44) }, PULL],
    [3, { a: leakAt(44) }],
  ],
};

test('each rule has its case, in either order of upload', async (t) => {
  const server = await startServer(t);
  for (const [index, [name, reports]] of Object.entries(CASES).entries()) {
    await t.test(name, async () => {
      for (const [order, all] of [reports, [...reports].reverse()].entries()) {
        const placed = await place(server, `p${index}-${order}`, all);
        const count = (key) => new Set(placed.map(key)).size;
        const [bugs, issues] = [count(([bug]) => bug), count(([, issue]) => issue)];
        assert.deepEqual([issues, count(String)], [bugs, bugs], JSON.stringify(placed));
      }
    });
  }
});

test('a site says how it has moved, and a renamed bug keeps its mute', async (t) => {
  const server = await startServer(t);
  const [[, id]] = await place(server, 'p', [[1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))]]);
  await server.call('PATCH', `p/issues/${id}`, { json: { mute: { reason: 'known' } } });
  const moved = overrun({ kernel: 'smooth(float *)', line: 10, ...OTHER_SHAPE });
  assert.deepEqual(await place(server, 'p', [[2, { a: moved }, app('\n'.repeat(7) + kernel('smooth', OUT))]]), [
    ['a', id],
  ]);
  const { sites } = await server.get(`p/issues/${id}/sites`);
  assert.deepEqual(
    sites.map((site) => site.reason_text),
    ['The first site of this issue.', `The same line as site ${sites[0].id}, moved by 7 in c2. Its kernel was blur.`],
  );
  const issue = await server.get(`p/issues/${id}`);
  assert.deepEqual([issue.title, issue.line, issue.triage.muted], ['Out-of-bounds read in smooth', 10, true]);
  for (const q of ['blur', 'smooth']) assert.equal((await server.get('p/issues', { q })).total, 1, q);
});

test('a move that came before its origin is only suggested until its former file is sent', async (t) => {
  const server = await startServer(t);
  const faults = {
    device: [(file) => overrun({ line: 3, file }), {}],
    host: [(file) => overflow(3, 'blur', file), UBSAN],
  };
  for (const [project, [fault, labels]] of Object.entries(faults)) {
    const [[, moved], [, origin]] = await place(server, project, [
      [2, { a: fault('new.cu') }, { ...labels, ...MOVED }],
      [1, { a: fault('app.cu') }, { ...labels, ...app(kernel('blur', OUT)) }],
    ]);
    const { suggestions } = await server.get(`${project}/issues/${moved}/suggestions`);
    assert.deepEqual(
      suggestions.map(({ issue }) => issue),
      [origin],
      project,
    );
    await place(server, project, [[2, { a: fault('new.cu') }, { ...labels, ...MOVED, test: 'again' }]]);
    assert.equal((await server.get(`${project}/issues`)).total, 1, project);
  }
});

test('ancestry that comes late decides again', async (t) => {
  const server = await startServer(t);
  const reports = [
    [1, { a: leakAt(40) }, PULL],
    [2, { a: leakAt(47) }],
  ];
  const issues = async () => new Set((await place(server, 'p', reports)).map(([, issue]) => issue)).size;
  assert.equal(await issues(), 2);
  await server.call('POST', 'p/commits', { body: 'c1 1700000001\nc2 1700000002 c1\n' });
  assert.equal(await issues(), 1);
});

test("a pull request's new bug keeps its issue when the branch is rewritten", async (t) => {
  const server = await startServer(t);
  await server.upload('p', logOf(), { commit: 'c0' });
  await server.call('POST', 'p/commits', { body: 'c0 1699999999\nc1 1700000001 c0\nc2 1700000002 c0\n' });
  const [before, after] = await place(server, 'p', [
    [1, { a: leakAt(40) }, PULL],
    [2, { a: leakAt(47) }, PULL],
  ]);
  assert.deepEqual(after, before);
});

test('an issue that was kept for its triage gets its bug back, and no look-alike', async (t) => {
  const server = await startServer(t);
  const report = [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))];
  const [[, id]] = await place(server, 'p', [report]);
  await server.call('PATCH', `p/issues/${id}`, { json: { mute: { reason: 'known' } } });
  await server.call('DELETE', 'p/reports/1');
  const [[, twin], [, returned]] = await place(server, 'p', [[1, { b: overrun({ line: 30, offset: 0x900 }) }], report]);
  assert.notEqual(twin, id);
  assert.equal(returned, id);
  assert.equal((await server.get(`p/issues/${id}`)).triage.muted, true);
});

test('what the diff has joined stays joined once source is turned off', async (t) => {
  const server = await startServer(t);
  const [[, id]] = await place(server, 'p', [
    [1, { a: overrun({ line: 3 }) }, app(kernel('blur', OUT))],
    [2, { a: overrun({ kernel: 'init()', line: 3 }) }, app(kernel('init', OUT))],
  ]);
  await server.call('PATCH', 'p', { json: { stores_source: false } });
  await place(server, 'p', [[0, { b: overrun({ kernel: 'late()', line: 9 }) }]]);
  assert.equal((await server.get('p/reports/2')).findings[0].issue, id);
});

test('an issue keeps its path when a report without source prints the file otherwise', async (t) => {
  const server = await startServer(t);
  const [[, id]] = await place(server, 'p', [
    [1, { a: overrun({ line: 3, file: '/ws/src/app.cu' }) }, app(kernel('blur', OUT), 'src/app.cu')],
    [2, { a: overrun({ line: 4 }) }],
  ]);
  const { line, path } = await server.get(`p/issues/${id}`);
  assert.deepEqual([line, path], [4, 'src/app.cu']);
});

test('a merge outlives the report that its issue began with', async (t) => {
  const server = await startServer(t);
  const placed = await place(server, 'p', [
    [1, { a: overrun({ line: 3 }) }],
    [1, { b: leakAt(40) }],
    [2, { b: leakAt(47) }],
  ]);
  await server.post(`p/issues/${placed[0][1]}/merge`, { issues: [placed[1][1]] });
  await server.call('DELETE', 'p/reports/2');
  assert.equal((await server.get('p/reports/3')).findings[0].issue, placed[0][1]);
});

test('two host tools keep their own issues, with the merge suggested', async (t) => {
  const server = await startServer(t);
  const asan =
    '==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000 (pc 0x55d0 bp 0x7ffc sp 0x7ffb T0)\n' +
    '    #0 0x55d0 in sum(int) ../src/grid.cpp:10:9\n\nSUMMARY: AddressSanitizer: SEGV ../src/grid.cpp:10:9 in sum(int)\n';
  const [[, one], [, other]] = await place(server, 'p', [
    [1, { a: overflow(10) }, UBSAN],
    [1, { b: asan }, { tool: 'asan', exit_code: 1 }],
  ]);
  const { suggestions } = await server.get(`p/issues/${one}/suggestions`);
  assert.deepEqual(
    suggestions.map(({ issue }) => issue),
    [other],
  );
});
