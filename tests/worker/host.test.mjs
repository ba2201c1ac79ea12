// Replay and reduction with the machine's own gcc and its sanitizers, on a worker without a GPU.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { eventually, root, startServer } from '../support/server.mjs';
import { finishedGrid, GpuHost, sandboxTest } from './gpu-host.mjs';

const LEDGER = readFileSync(join(root, 'tests/worker/programs/ledger.c'), 'utf8');

const FAULTS = {
  ubsan:
    'int add(int a, int b) {\n return a + b;\n}\nint main(int n, char **v) {\n return add(2147483647, n) == 0;\n}\n',
  tsan: `#include <pthread.h>
int hits, done;
void *count(void *p) { hits++; __atomic_store_n(&done, 1, __ATOMIC_RELAXED); return p; }
int main() {
  pthread_t t; pthread_create(&t, 0, count, 0);
  while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {}
  hits++;
  return pthread_join(t, 0);
}\n`,
};
const MENDED = {
  asan: LEDGER.replace('<= CAPACITY', '< CAPACITY'),
  ubsan: FAULTS.ubsan.replace('2147483647', '7'),
  tsan: FAULTS.tsan.replaceAll('RELAXED', 'SEQ_CST'),
};

function plainHost(t) {
  const host = new GpuHost(t, { toolkits: [], config: '[compiler gcc]\ncc=/usr/bin/gcc' });
  host.env = process.env;
  return host;
}

/** Opens an issue with the program's own real log, and gives a function that attaches a reproducer to it. */
async function openIssue(host, server, tool, source, file = host.write('case.c', source)) {
  const [{ result }] = await host.replayFile(file, '--tool', tool, '--runs', '1');
  const { findings } = await server.upload(tool, result.runs[0].log, { tool, exit_code: 1 });
  return async (body, name = 'case.c') => {
    const { id } = await server.call('POST', `${tool}/issues/${findings[0].issue}/reproducers`, {
      query: { name },
      body,
    });
    return `${tool}/reproducers/${id}`;
  };
}

sandboxTest('the faults of ASan, UBSan and TSan are replayed, and told from their mends and neighbours', async (t) => {
  const host = plainHost(t);
  const server = await startServer(t);
  (await host.connect(server)).start();
  const verdict = async (path) => (await finishedGrid(server, await path, 60)).cells[0].verdict;
  for (const [tool, source] of Object.entries({ asan: LEDGER, ...FAULTS })) {
    const attach = await openIssue(host, server, tool, source);
    const verdicts = await Promise.all([source, MENDED[tool]].map((code) => verdict(attach(code))));
    assert.deepEqual(verdicts, ['reproduced', 'not-reproduced'], tool);
    if (tool !== 'asan') continue;
    await assert.rejects(attach(source, 'case.cu'), /400.*asan checks host code/);
    const earlier = '    ledger.amounts[-1] = 0;\n    printf("ledger';
    assert.equal(await verdict(attach(source.replace('    printf("ledger', earlier))), 'reproduced');
    assert.equal(await verdict(attach(MENDED.asan.replace('    printf("ledger', earlier))), 'different-finding');
  }
});

sandboxTest('a fault whose check is off by default is looked for all the same', async (t) => {
  const host = plainHost(t);
  const server = await startServer(t);
  (await host.connect(server)).start();
  const cases = [
    ['ubsan', 'int main(int n, char **v) {\n return 1.0 / (n - 1) == 0;\n}\n', '-fsanitize=float-divide-by-zero'],
    ['ubsan', 'int main(int n, char **v) {\n return (int)(1e30 * n) == 0;\n}\n', '-fsanitize=float-cast-overflow'],
    [
      'asan',
      '#include <vector>\nint main() {\n std::vector<long> v;\n v.reserve(4);\n v.data()[2] = 1;\n}\n',
      '-D_GLIBCXX_SANITIZE_VECTOR',
    ],
  ];
  for (const [tool, source, flag] of cases) {
    const inCi = await host.pack({ 'reproducer.json': JSON.stringify({ compiler_options: [flag] }), 'a.cpp': source });
    const path = await (await openIssue(host, server, tool, source, inCi))(source, 'a.cpp');
    assert.equal((await finishedGrid(server, path, 60)).cells[0].verdict, 'reproduced', flag);
  }
});

sandboxTest('a build that names its own compiler never passes for clean', async (t) => {
  const host = plainHost(t);
  const verdictOf = async (build) => {
    const archive = await host.pack({
      'reproducer.json': JSON.stringify({ build, program: 'app' }),
      Makefile: 'CC = gcc\napp:\n\t$(CC) ledger.c -o app\n',
      'ledger.c': LEDGER,
    });
    return (await host.replayFile(archive))[0].verdict;
  };
  assert.equal(await verdictOf('make'), 'reproduced');
  const exempt = 'echo "int plain;" >plain.c && $CC -fno-sanitize=all -c plain.c && $CC ledger.c plain.o -o app';
  assert.equal(await verdictOf(exempt), 'reproduced');
  for (const build of [
    'gcc ledger.c -o app',
    '$CC -fno-sanitize=all ledger.c -o app',
    '$CC -fno-sanitize=null,address -c ledger.c && $CC ledger.o -o app',
    'gcc -c ledger.c && $CC ledger.o -o app',
    '$CC -c ledger.c && gcc ledger.c -o app',
  ])
    assert.equal(await verdictOf(build), 'build-failed', build);
});

sandboxTest('a binary that was packed is not taken for what the build should have made', async (t) => {
  const host = plainHost(t);
  const replay = async (build) => {
    const manifest = JSON.stringify({ build, program: './bin/app' });
    const files = { 'reproducer.json': manifest, 'ledger.c': LEDGER, 'bin/app': readFileSync('/bin/true') };
    return (await host.replayFile(await host.pack(files)))[0];
  };
  assert.equal((await replay('$CC ledger.c -o bin/app')).verdict, 'reproduced');
  const { verdict, result } = await replay('$CC ledger.c -o other');
  assert.deepEqual([verdict, /did not make the file/.test(result.build_log)], ['build-failed', true]);
});

sandboxTest("a manifest's flags don't turn the tool off", async (t) => {
  const host = plainHost(t);
  const manifest = JSON.stringify({ compiler_options: ['-fno-sanitize=all'] });
  const [cell] = await host.replayFile(await host.pack({ 'reproducer.json': manifest, 'ledger.c': LEDGER }));
  assert.equal(cell.verdict, 'reproduced');
});

sandboxTest('a fault in a child that lost its environment is not taken for a clean run', async (t) => {
  const host = plainHost(t);
  const source = `#include <stdlib.h>
int main(int n, char **v) {
  if (n == 1) return system("env -i setarch -R ./reproducer.out child") < 0;
  return ((char *)malloc(n))[n];
}\n`;
  const [{ verdict, reason }] = await host.replayFile(host.write('case.c', source));
  assert.deepEqual([verdict, /in the program's output/.test(reason)], ['error', true]);
});

sandboxTest('what the command line cannot do is refused with its cause', async (t) => {
  const host = plainHost(t);
  const file = host.write('broken.c', 'int main() { return missing; }\n');
  for (const [words, message] of [
    [['replay', '--tool', 'ubsan', '--leaks', file], /ubsan does not look for leaks/],
    [['replay', '--unused', '--tool', 'asan', file], /asan does not look for unused memory/],
    [['replay', '--runs', '0', file], /--runs must be from 1 to/],
    [['reduce', '--seconds', '0', file], /--seconds must be from 1 to/],
    [['replay', dirname(file)], /is a folder/],
    [['reduce', '-o', dirname(file), file], /^warpwatch-worker: \S+: error: .missing. undeclared/m],
  ]) {
    const { status, stderr } = await host.command(...words);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

sandboxTest("ASan in a program's own flags does not hide what UBSan finds", async (t) => {
  const host = plainHost(t);
  const replay = async (manifest) => {
    const files = { 'reproducer.json': JSON.stringify({ tool: 'ubsan', ...manifest }), 'a.c': FAULTS.ubsan };
    return (await host.replayFile(await host.pack(files)))[0];
  };
  assert.equal((await replay({ compiler_options: ['-fsanitize=address,undefined'] })).verdict, 'reproduced');
  assert.equal((await replay({ build: '$CC a.c -o app', program: 'app' })).verdict, 'reproduced');
  const { verdict, result } = await replay({ build: '$CC -fsanitize=address a.c -o app', program: 'app' });
  assert.deepEqual([verdict, /beside another sanitizer/.test(result.build_log)], ['build-failed', true]);
});

sandboxTest("UBSan in a program's own flags does not hide what ASan finds before or after its record", async (t) => {
  const host = plainHost(t);
  const archive = await host.pack({
    'reproducer.json': JSON.stringify({
      build: '$CC -fsanitize=undefined a.c -o app',
      program: 'app',
      sanitizer_options: ['halt_on_error=0'],
    }),
    'a.c': `#include <stdlib.h>
int main(int n, char **v) {
  char *text = malloc(n);
  text[n] = 0;
  n += 2147483647;
  free(text);
  return *text;
}\n`,
  });
  const [{ result }] = await host.replayFile(archive);
  assert.match(result.runs[0].log, /heap-buffer-overflow.*heap-use-after-free/s);
});

sandboxTest("a host program that writes a sanitizer's log is not believed", async (t) => {
  const host = plainHost(t);
  const [{ result }] = await host.replayFile(host.write('case.c', LEDGER));
  const script =
    'for place in /tmp/sanitizer.log /tmp/sanitizer.log.2 /tmp/logs/a.2 /proc/*/fd/4; do cat old.log >$place; done';
  const archive = await host.pack({
    'old.log': result.runs[0].log,
    'main.c': `#include <stdlib.h>\nint main() {\n return system("${script}; cat old.log >&4") < 0;\n}\n`,
  });
  assert.equal((await host.replayFile(archive))[0].verdict, 'not-reproduced');
});

sandboxTest('a host program is replayed although the GPU driver finds no GPU', async (t) => {
  const host = new GpuHost(t, { config: '[compiler gcc]\ncc=/usr/bin/gcc' });
  host.env.CUDA_VISIBLE_DEVICES = '3';
  assert.equal((await host.replayFile(host.write('case.c', LEDGER)))[0].verdict, 'reproduced');
});

sandboxTest('reduce writes over no file', async (t) => {
  const host = plainHost(t);
  const source = `// Mine.\n${FAULTS.ubsan}`;
  const input = host.write('work/reduced.c', source);
  const { status, stderr } = await host.command('reduce', '--tool', 'ubsan', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  assert.deepEqual(readdirSync(dirname(input)), ['2-reduced.c', 'reduced.c']);
  assert.equal(readFileSync(input, 'utf8'), source);
});

sandboxTest('a header is reduced and joined whatever its name, and data is not', async (t) => {
  const host = plainHost(t);
  const archive = await host.pack({
    'main.c': '#include <stdlib.h>\n#include <kit/Core>\nint main() {\n  mark(malloc(ROOM), ROOM);\n}\n',
    'kit/Core': '#include "../parts/sizes.def"\n#include "mark.h"\n',
    'kit/mark.h': '#pragma once\nstatic void mark(char *text, int at) {\n  text[at] = 0;\n}\n',
    'parts/sizes.def': '#define ROOM 8\n#define UNUSED 9\n',
    'notes/kit/Core': 'not\ncode\n',
  });
  const folder = join(host.folder, 'result');
  const { stdout, stderr } = await host.command('reduce', '-o', folder, archive);
  assert.match(stdout, /reduced.c: \d+ lines of 13,/, stderr);
  assert.doesNotMatch(readFileSync(join(folder, 'reduced.c'), 'utf8'), /UNUSED|Core/);
});

sandboxTest('a macro around the faulting statement stays, with all that it holds', async (t) => {
  const host = plainHost(t);
  const input = host.write(
    'guarded.c',
    `#include <stdlib.h>
#define WHEN(c) if (c)
#define TWICE(n, body) for (int i = 0; i < n; i++) body
static int fits(int k, int n) { return k <= n; }
int main(int n, char **v) {
  char *p = malloc(4);
  WHEN(fits(n + 3, 4)) TWICE(2, { p[n + 3] = 1; p[4] = 2; });
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  assert.match(readFileSync(join(dirname(input), 'reduced.c'), 'utf8'), /WHEN\(fits.*p\[n \+ 3\] = 1;/);
});

sandboxTest('a macro that leaves before the faulting statement stays', async (t) => {
  const host = plainHost(t);
  const input = host.write(
    'skipped.c',
    `#include <stdlib.h>
#define SKIP_IF(c) if (c) return 0;
int main(int n, char **v) {
  char *p = malloc(4);
  int i = n + 3;
  SKIP_IF(i > 4)
  p[i] = 1;
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  assert.match(readFileSync(join(dirname(input), 'reduced.c'), 'utf8'), /if \(c\) return 0;.*SKIP_IF\(i > 4\)/s);
});

sandboxTest('a warning that only the plain build gets does not stop every cut', async (t) => {
  const host = plainHost(t);
  const input = host.write(
    'unset.c',
    `#include <stdio.h>
#include <stdlib.h>
struct pair { int a, b; };
int main(void) {
  puts("start");
  char *p = malloc(4);
  struct pair pair;
  p[0] = 1;
  p[4] = pair.b;
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(readFileSync(join(dirname(input), 'reduced.c'), 'utf8'), /start/);
});

sandboxTest('a warning that only the tries get does not stop every cut', async (t) => {
  const host = plainHost(t);
  host.configure('[worker]\nbuilders=1');
  const archive = await host.pack({
    'reproducer.json': JSON.stringify({ compiler_options: ['-O1'] }),
    'main.c': `#include <stdio.h>
int table[4];
int main(int n, char **v) {
  puts("start");
  int unset;
  int *read = &unset;
  table[n + 2 + __OPTIMIZE__] = *read;
}\n`,
  });
  const { stdout, stderr } = await host.command('reduce', '-o', join(host.folder, 'result'), archive);
  const [, left, original] = stdout.match(/(\d+) tokens of (\d+)/) ?? assert.fail(stderr);
  assert.ok(Number(left) < Number(original), stdout);
});

sandboxTest('a program that is reduced under UBSan gains no overrun', async (t) => {
  const host = plainHost(t);
  const input = host.write(
    'work/sum.c',
    `#include <stdlib.h>
int main(int n, char **v) {
  int *cells = malloc(sizeof(int) * 100);
  cells[2] = 2147483647;
  return cells[2] + n;
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '--tool', 'ubsan', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  const [{ result }] = await host.replayFile(join(dirname(input), 'reduced.c'), '--tool', 'asan', '--runs', '1');
  assert.doesNotMatch(result.runs[0].log, /AddressSanitizer/);
});

sandboxTest("a reduced program doesn't rely on what its trials put in unset fields", async (t) => {
  const host = plainHost(t);
  const input = host.write(
    'options.c',
    `#include <stdlib.h>
struct options { int first; int pads; };
static void fill(const struct options *options) {
  char *text = malloc(8);
  if (options->pads)
    text[options->first + 8] = 0;
}
int main(void) {
  struct options options;
  options.first = 0;
  options.pads = 1;
  free(malloc(1));
  fill(&options);
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  const result = join(dirname(input), 'reduced.c');
  assert.match(readFileSync(result, 'utf8'), /options.first = 0;\s+options.pads = 1;\s+fill/);
  assert.equal((await host.replayFile(result))[0].verdict, 'reproduced');
  const sizes = [...stderr.matchAll(/(\d+) tokens/g)].map((match) => Number(match[1]));
  assert.equal(Math.min(...sizes), sizes.at(-1), 'no program was given out and then taken back');
});

sandboxTest('a program that fails only with the pattern in its variables is not reduced', async (t) => {
  const host = plainHost(t);
  const input = host.write(
    'unset.c',
    `#include <stdlib.h>
int main(void) {
  volatile unsigned marks[2];
  char *text = malloc(8);
  if (marks[1] == 0xfefefefe)
    text[8] = 0;
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '-o', dirname(input), input);
  assert.deepEqual([status, /did not show the fault/.test(stderr)], [2, true]);
});

sandboxTest('reduce goes on from cuts that work apart and fail together', async (t) => {
  const host = plainHost(t);
  host.configure('[worker]\nbuilders=6');
  const input = host.write(
    'redundant.c',
    `#include <stdlib.h>
int at;
int main(int n, char **v) {
  char *text = malloc(8);
  at |= 8 * n;
  at |= 9 - n;
  at |= 7 + n;
  at |= n << 3;
  text[at] = 0;
}\n`,
  );
  const { status, stderr } = await host.command('reduce', '--tool', 'asan', '-o', dirname(input), input);
  assert.equal(status, 0, stderr);
  const result = join(dirname(input), 'reduced.c');
  assert.equal(readFileSync(result, 'utf8').match(/at \|=/g).length, 1);
  assert.equal((await host.replayFile(result, '--tool', 'asan'))[0].verdict, 'reproduced');
});

sandboxTest('the server gets back a small program with the same fault, which has its own grid', async (t) => {
  const host = plainHost(t);
  const server = await startServer(t);
  const path = await (await openIssue(host, server, 'asan', LEDGER))(LEDGER);
  await server.post(`${path}/reduce`);
  (await host.connect(server)).start('run', '--drain');
  const { state, result } = await eventually(async () => {
    const { reduction } = await server.get(path);
    return reduction.finished_at && reduction;
  }, 120);
  const { reduced } = await server.get(`asan/reproducers/${result}`);
  assert.equal(state, 'minimal');
  assert.match(
    reduced.code,
    /if \(ledger->count <= CAPACITY\)\n +ledger->amounts\[ledger->count\+\+\] = amount; \/\/ <- /,
  );
  assert.match(reduced.code, /ledger.count = 0;/);
  assert.doesNotMatch(reduced.code, /hash_name|total|owner|printf/);
  assert.equal((await finishedGrid(server, `asan/reproducers/${result}`, 60)).cells[0].verdict, 'reproduced');
});

sandboxTest(
  'reduce makes one file of an archive with a Makefile, and keeps what one compiler alone shows',
  async (t) => {
    const host = plainHost(t);
    const other = host.write('other/gcc', '#!/bin/sh\nexec /usr/bin/gcc -DROOM=1 "$@"\n', { mode: 0o755 });
    host.configure(`[compiler roomy]\ncc=${other}\ncxx=/usr/bin/g++\nfolders=${join(host.folder, 'other')}`);
    const archive = await host.pack({
      'reproducer.json': JSON.stringify({ build: 'make', program: 'app', arguments: ['x'] }),
      Makefile: 'app:\n\t$(CC) -Iinclude main.c src/mark.c -o app\n',
      'include/mark.h':
        '#pragma once\n#include <stdlib.h>\n#ifndef ROOM\n#define ROOM 0\n#endif\nvoid mark(char *, int);\n',
      'src/mark.c': '#include "mark.h"\nvoid mark(char *text, int at) {\n  text[at] = 0;\n}\n',
      'main.c': '#include <mark.h>\nint main(int argc, char **argv) {\n  mark(malloc(argc + ROOM), argc);\n}\n',
    });
    const folder = join(host.folder, 'result');
    const { status, stdout, stderr } = await host.command('reduce', '-o', folder, archive);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /It fails under asan with gcc and not with roomy. No cut is left./);
    assert.deepEqual(readdirSync(folder), ['reduced.c']);
    const cells = await host.replayFile(join(folder, 'reduced.c'));
    assert.deepEqual(
      cells.map((cell) => cell.verdict),
      ['reproduced', 'not-reproduced'],
    );

    const sound = await host.command(
      'reduce',
      '--toolkit',
      'gcc',
      '-o',
      folder,
      host.write('sound.c', 'int main() {}\n'),
    );
    assert.deepEqual([sound.status, /did not show the fault/.test(sound.stderr)], [2, true]);
  },
);
