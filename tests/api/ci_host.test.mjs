// Real programs under the host sanitizers, through the CI script.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { Checkout } from '../support/checkout.mjs';
import { startServer } from '../support/server.mjs';

const SOURCES = {
  asan: (bug) => `#include <stdlib.h>
    int main(int argc, char **argv) {
      int *cells = malloc(4 * sizeof *cells);
      cells[${bug ? 3 : 2} + argc] = 1;
      free(cells);
    }\n`,
  ubsan: (bug) => `#include <limits.h>
    int main(int argc, char **argv) {
      volatile int sum = INT_MAX - ${bug ? 0 : 1};
      sum += argc;
    }\n`,
  tsan: (bug) => `#include <pthread.h>
    #include <stdatomic.h>
    static ${bug ? '' : '_Atomic'} int total; static atomic_int turn;
    static void *add(void *unused) { total++; atomic_store_explicit(&turn, 1, memory_order_relaxed); return 0; }
    int main(void) {
      pthread_t thread;
      pthread_create(&thread, 0, add, 0);
      while (!atomic_load_explicit(&turn, memory_order_relaxed)) continue;
      total++;
      pthread_join(thread, 0);
    }\n`,
  leak: (bug) => `#include <stdlib.h>
    static void work(void) { char *volatile text = malloc(40); ${bug ? 'text = 0' : 'free(text)'}; }
    int main(void) { for (int i = 0; i < 3; i++) work(); }\n`,
};
const FLAGS = { asan: '-fsanitize=address', ubsan: '-fsanitize=undefined', tsan: '-fsanitize=thread' };

async function project(server, name, tool) {
  const checkout = await Checkout.create(server, name);
  checkout.write({ '.gitignore': 'build\n', 'build/empty': '' });
  checkout.night = async (source, flags, command, env) => {
    checkout.write({ 'main.c': source });
    checkout.commit();
    execFileSync('cc', ['-g', ...flags, 'main.c', '-o', 'build/app'], { cwd: checkout.folder });
    const result = await checkout.ci(['run', '--test', 'unit', '--tool', tool, '--', ...command], { env });
    return { ...result, report: await checkout.latest() };
  };
  return checkout;
}

test('a run without a sanitizer has its core dumps read, and they stay on the machine for a week', async (t) => {
  const server = await startServer(t);
  const checkout = await Checkout.create(server, 'p');
  checkout.install('cuda-gdb', 'cat "$(echo "$4" | cut -d" " -f3-)"');
  checkout.write({
    dump: `[Current focus set to CUDA kernel 0, grid 1, block (0,0,0), thread (0,0,0), device 0, sm 124, warp 0, lane 0]

CUDA Exception: Warp Illegal Address
The exception was triggered at PC 0x7fad7f7ac260  gather(float const*, float*)  (app.cu:59)
#0  0x00007fad7f7ac280 in gather<<<(1,1,1),(2,1,1)>>> () at /src/app.cu:59\n`,
    app: `#!/bin/sh
      [ "$CUDA_ENABLE_COREDUMP_ON_EXCEPTION" = 1 ] || exit 9
      for process in $(seq $1); do
        cp dump "$(echo "$CUDA_COREDUMP_FILE" | sed "s/%h/host/; s/%p/$process/")"
        echo 'CUDA error at app.cu:78: an illegal memory access was encountered'
      done
      [ $1 = 0 ]\n`,
  });
  checkout.commit();
  const run = async (faults) => {
    const { status } = await checkout.ci(`run --test t --tool none -- ./app ${faults}`);
    return { status, ...(await checkout.latest()) };
  };
  const { status, findings } = await run(1);
  assert.deepEqual([status, findings.map(({ kernel, line }) => [kernel, line])], [1, [['gather', 59]]]);
  const kept = join(checkout.home, '.local/state/warpwatch/dumps');
  assert.equal((await run(0)).outcome, 'clean');
  assert.equal(readdirSync(kept).length, 1);
  const eightDaysAgo = Date.now() / 1000 - 8 * 86400;
  utimesSync(join(kept, readdirSync(kept)[0]), eightDaysAgo, eightDaysAgo);
  await run(0);
  assert.deepEqual(readdirSync(kept), []);
  const { text } = await server.request('GET', `p/reports/${(await run(21)).id}/log`);
  assert.equal(text.match(/CUDA Exception/g).length, 20);
});

test('host sanitizers', async (t) => {
  const server = await startServer(t);

  for (const [tool, line] of [
    ['asan', 4],
    ['ubsan', 4],
    ['tsan', 9],
  ]) {
    await t.test(`${tool}: from hit to fixed, but not by a build without it`, async () => {
      const checkout = await project(server, tool, tool);
      const night = (bug, ...flags) => checkout.night(SOURCES[tool](bug), flags, ['build/app']);
      const { report, stdout, stderr } = await night(true, FLAGS[tool]);
      const [{ issue, user_frame, programs }] = report.findings;
      assert.deepEqual(
        [user_frame.line, programs, report.labels.cuda, report.labels.gpu],
        [line, ['build/app'], undefined, undefined],
      );
      assert.match(stdout, /main\.c:\d/);
      assert.match(stderr, new RegExp(`^  at .*main\\.c:${line}$`, 'm'));
      const lost = (await night(true)).report;
      assert.deepEqual([lost.outcome, lost.parts[0].end], ['inconclusive', 'unchecked']);
      assert.match(lost.reasons[0], /-fsanitize/);
      assert.notEqual(await checkout.statusOf(issue), 'fixed');
      // A race must stay away three times.
      for (let left = tool === 'tsan' ? 3 : 1; left; left--)
        assert.equal((await night(false, FLAGS[tool])).report.outcome, 'clean');
      assert.equal(await checkout.statusOf(issue), 'fixed');
    });
  }

  await t.test('detect_leaks=0 fixes no leak, and log_path files are collected', async () => {
    const checkout = await project(server, 'leak', 'asan');
    const night = (bug, ASAN_OPTIONS) =>
      checkout.night(SOURCES.leak(bug), [FLAGS.asan], ['build/app'], { ASAN_OPTIONS });
    const [{ issue, kind }] = (await night(true, 'log_path=build/asan')).report.findings;
    assert.deepEqual([kind, readdirSync(join(checkout.folder, 'build')).length], ['leak', 3]);
    await night(true, 'detect_leaks=0');
    assert.notEqual(await checkout.statusOf(issue), 'fixed');
    await night(false, 'log_path=build/asan');
    assert.equal(await checkout.statusOf(issue), 'fixed');
  });

  for (const [tool, source, weaker] of [
    ['asan', SOURCES.leak, 'ASAN_OPTIONS=detect_leaks=0'],
    ['ubsan', SOURCES.ubsan, 'UBSAN_OPTIONS=a_new_flag=0'],
  ]) {
    await t.test(`${tool}: beneath a script, the program that hit must be checked again`, async () => {
      const checkout = await project(server, `script-${tool}`, tool);
      checkout.write({ 'other.c': 'int main(int argc, char **argv) { return argc + 1 < 0; }\n' });
      execFileSync('cc', [FLAGS[tool], 'other.c', '-o', 'build/other'], { cwd: checkout.folder });
      const night = async (bug, flags, lines) => {
        checkout.write({ 'all.sh': `#!/bin/sh\nbuild/other\n${lines}\n`, 'env.sh': `export ${weaker}\n` });
        return (await checkout.night(source(bug), flags, ['./all.sh'])).report;
      };
      const [{ issue, programs }] = (await night(true, [FLAGS[tool]], 'build/app')).findings;
      assert.deepEqual(programs, ['build/app']);
      for (const [flags, lines, reason] of [
        [[FLAGS[tool]], '', /: app did not run/],
        [[], 'build/app', /: app did not run/],
        [[FLAGS[tool]], `${weaker} \\\n  build/app`, new RegExp(weaker)],
        [[FLAGS[tool]], '. ./env.sh\nbuild/app', new RegExp(weaker)],
      ]) {
        assert.equal((await night(false, flags, lines)).outcome, 'clean');
        assert.match((await server.get(`${checkout.project}/issues/${issue}`)).reason, reason);
      }
      await night(false, [FLAGS[tool]], `${weaker} build/other\n# ${weaker}\nbuild/app`);
      assert.equal(await checkout.statusOf(issue), 'fixed');
    });
  }

  await t.test('detect_leaks=0 fixes no leak, wherever it is written down', async () => {
    const checkout = await project(server, 'switch', 'asan');
    const BUILT_IN = 'const char *__asan_default_options(void) { return "halt_on_error=1:detect_leaks=0"; }\n';
    const night = async (source, script, files, env) => {
      checkout.write({ 'all.sh': `#!/bin/sh\n${script}\n`, ...files });
      return (await checkout.night(source, [FLAGS.asan], script ? ['./all.sh'] : ['build/app'], env)).report;
    };
    const assertUnchecked = async (issue, ...run) => {
      assert.equal((await night(...run)).outcome, 'clean');
      assert.match((await server.get(`switch/issues/${issue}`)).reason, /detect_leaks=0/, run[1]);
    };
    const leaky = SOURCES.leak(true);
    const [{ issue }] = (await night(leaky, 'build/app')).findings;
    await assertUnchecked(issue, leaky, 'ASAN_OPTIONS=detect_leaks=0:color=never build/app');
    await assertUnchecked(issue, leaky, 'off=detect_leaks=0\nexport ASAN_OPTIONS="color=never:$off"\nbuild/app');
    await assertUnchecked(issue, leaky, 'eval "$(cut -d\\" -f4 run.py | sed s/^/ASAN_OPTIONS=/) build/app"', {
      'run.py': 'os.environ["ASAN_OPTIONS"] = "detect_leaks=0"\n',
    });
    await assertUnchecked(issue, leaky + BUILT_IN, 'build/app');
    execFileSync('cc', [FLAGS.asan, '-xc', '-', '-o', 'build/other'], { cwd: checkout.folder, input: 'int main() {}' });
    const OFF = 'export ASAN_OPTIONS=detect_leaks=0';
    for (const line of [
      `${OFF} # too slow for build/other`,
      `${OFF}; build/other`,
      `if true; then\n${OFF}\nelse\nexport ASAN_OPTIONS=detect_leaks=1\nfi`,
      `[ $# -gt 0 ] || ${OFF}`,
    ])
      await assertUnchecked(issue, leaky, `${line}\nbuild/other\nbuild/app`);

    await night(leaky + BUILT_IN, '', {}, { ASAN_OPTIONS: 'detect_leaks=1' });
    await assertUnchecked(issue, leaky + BUILT_IN, '');
    await night(SOURCES.leak(false) + BUILT_IN, '', {}, { ASAN_OPTIONS: 'detect_leaks=1' });
    assert.equal(await checkout.statusOf(issue), 'fixed');
  });

  await t.test('options and suppressions are found however a script or a makefile is named', async () => {
    const checkout = await project(server, 'named', 'asan');
    const OFF = 'ASAN_OPTIONS=detect_leaks=0';
    const SUPPRESS = 'LSAN_OPTIONS=suppressions';
    checkout.write({
      'ci/all tests.sh': '#!/bin/sh\n. "$(dirname "$0")/env.sh"\nbuild/app\n',
      'ci/quiet.sh': `#!/bin/sh\nhere=ci\n${SUPPRESS}=$here/known build/app\n`,
      'build/CTestTestfile.cmake': `add_test(fill app)\nset_tests_properties(fill PROPERTIES ENVIRONMENT ${SUPPRESS}=known)\n`,
    });
    for (const [command, file, open, hiding, reason] of [
      [['ci/all tests.sh'], 'ci/env.sh', '', `export ${OFF}`, /detect_leaks=0/],
      [['make', '-C', 'build'], 'build/GNUmakefile', 'all:; ./app', `all:; ${OFF} ./app`, /detect_leaks=0/],
      [['ci/quiet.sh'], 'ci/known', 'leak:other', 'leak:work', /suppressions file has an entry/],
      [['ctest', '--test-dir', 'build'], 'build/known', 'leak:other', 'leak:work', /suppressions file has an entry/],
    ]) {
      const night = async (text) => {
        checkout.write({ [file]: `${text}\n` });
        return (await checkout.night(SOURCES.leak(true), [FLAGS.asan], command)).report;
      };
      const [{ issue }] = (await night(open)).findings;
      assert.equal((await night(hiding)).outcome, 'clean', file);
      assert.match((await server.get(`named/issues/${issue}`)).reason, reason, file);
    }
  });

  await t.test("detect_leaks=0 in a property of CTest's fixes no leak", async () => {
    const checkout = await project(server, 'property', 'asan');
    const night = async (bug, test) => {
      const property = `set_tests_properties([=[${test}]=] PROPERTIES  ENVIRONMENT "A=1;ASAN_OPTIONS=detect_leaks=0")`;
      checkout.write({ 'build/CTestTestfile.cmake': `add_test(fill "app")\nadd_test(other "true")\n${property}\n` });
      return (await checkout.night(SOURCES.leak(bug), [FLAGS.asan], ['ctest', '--test-dir', 'build'])).report;
    };
    const [{ issue }] = (await night(true, 'other')).findings;
    await night(true, 'fill');
    assert.match((await server.get(`property/issues/${issue}`)).reason, /detect_leaks=0/);
    await night(false, 'other');
    assert.equal(await checkout.statusOf(issue), 'fixed');
  });

  await t.test("a script that hides UBSan's output, or sets a log_path of its own", async () => {
    const checkout = await project(server, 'hidden', 'ubsan');
    const night = async (bug, flags, line) =>
      (await checkout.night(SOURCES.ubsan(bug), flags, ['sh', '-c', `cd build && ${line}`])).report;
    for (const line of ['./app 2>/dev/null', 'UBSAN_OPTIONS=log_path=own ./app']) {
      assert.equal((await night(true, [FLAGS.ubsan], line)).findings[0].count, 1, line);
    }
    const dumped = await night(false, [FLAGS.ubsan], './app; (cat app; echo "==1==ERROR") >core.1');
    assert.doesNotMatch((await server.request('GET', `hidden/reports/${dumped.id}/log`)).text, /ELF/);
    assert.equal((await night(true, [], './app')).outcome, 'inconclusive');
    assert.equal((await night(false, [FLAGS.ubsan, '-static-libubsan'], './app')).outcome, 'clean');
  });

  await t.test('a program that crashes beneath a script fixes nothing, unless it always did', async () => {
    const checkout = await project(server, 'crash', 'asan');
    const source = (bug, first = '') =>
      `#include <assert.h>\n#include <sys/wait.h>\n#include <unistd.h>\n${SOURCES.asan(bug).replace('{', `{ if (argc > 1) abort(); ${first}`)}`;
    const night = (...text) => checkout.night(source(...text), [FLAGS.asan], ['./all.sh']);
    const gate = async () => (await checkout.ci('gate --base-branch main')).status;
    for (const expected of ['', 'build/app die && exit 1']) {
      checkout.write({ 'all.sh': `#!/bin/sh\n${expected}\nbuild/app\ntrue\n` });
      const [{ issue }] = (await night(true)).report.findings;
      await night(true, expected ? 'assert(!argc);' : 'abort();');
      assert.match((await server.get(`crash/issues/${issue}`)).reason, /app crashed or failed/);
      assert.equal((await night(false)).report.outcome, 'clean');
      assert.equal(await checkout.statusOf(issue), 'fixed');
    }
    checkout.write({ 'all.sh': '#!/bin/sh\nbuild/app\ntrue\n' });
    await night(false);
    checkout.git('checkout', '-b', 'change');
    await night(false, 'abort();');
    assert.equal(await gate(), 2);
    // As gtest's death tests do it, with and without starting the program again.
    await night(false, 'if (!fork()) abort(); if (!fork()) execl(*argv, *argv, "die", NULL); while (wait(0) > 0);');
    assert.equal(await gate(), 0);
  });

  await t.test('nor does one that crashes beneath make or xargs, or that timeout kills', async () => {
    for (const [line, crash] of [
      ['make', 'abort();'],
      ['xargs build/app </dev/null', 'abort();'],
      // ALRM tells timeout that the time is up.
      ['timeout 600 build/app', 'for (;; sleep(1)) kill(getppid(), SIGALRM);'],
    ]) {
      const checkout = await project(server, `by-${line.split(' ')[0]}`, 'asan');
      checkout.write({ Makefile: 'all:; -build/app\n' });
      const night = (bug, first = '') => {
        const source = `#include <signal.h>\n#include <unistd.h>\n${SOURCES.asan(bug).replace('{', `{ ${first}`)}`;
        return checkout.night(source, [FLAGS.asan], ['sh', '-c', `${line}; true`]);
      };
      const [{ issue }] = (await night(true)).report.findings;
      await night(true, crash);
      assert.match((await server.get(`${checkout.project}/issues/${issue}`)).reason, /app crashed or failed/, line);
      await night(false);
      assert.equal(await checkout.statusOf(issue), 'fixed', line);
    }
  });

  await t.test("a script's log_path is followed, or else the run is unchecked", async () => {
    const checkout = await project(server, 'paths', 'ubsan');
    const night = async (bug, lines) => {
      checkout.write({ 'all.sh': `#!/bin/sh\n${lines}\nbuild/app\n` });
      return (await checkout.night(SOURCES.ubsan(bug), [FLAGS.ubsan], ['./all.sh'])).report;
    };
    const path = (text) => `export UBSAN_OPTIONS="$UBSAN_OPTIONS:log_path=${text}"`;
    let issue;
    for (const lines of [
      path('$HOME/ubsan'),
      `logs=\${LOGS:-$HOME}\n${path('$logs/$(uname):log_exe_name=1')}`,
      path('build/ubsan:log_suffix=.log'),
      `root=$(cd "$(dirname "$0")" && pwd)\n${path('$root/build/ubsan')}`,
    ]) {
      const { findings, complete } = await night(true, lines);
      assert.deepEqual([findings[0]?.count, complete], [1, true], lines);
      issue = findings[0].issue;
    }
    const lost = await night(true, `logs=$(mktemp -d)\n${path('$logs/ubsan')}`);
    assert.deepEqual(new Set(lost.parts.map(({ end }) => end)), new Set(['unchecked']));
    assert.match(lost.reasons[0], /log_path=\$logs\/ubsan/);
    assert.notEqual(await checkout.statusOf(issue), 'fixed');
    await night(false, `ASAN_OPTIONS=log_path=$(mktemp)\n${path('$HOME/ubsan')}`);
    assert.equal(await checkout.statusOf(issue), 'fixed');
  });

  await t.test("a makefile's log_path in the working folder is followed", async () => {
    const checkout = await project(server, 'make-paths', 'ubsan');
    for (const folder of ['$$PWD/build', '$(abspath build)', '$(shell pwd)/build']) {
      checkout.write({ Makefile: `all:; UBSAN_OPTIONS=log_path=${folder}/ubsan build/app\n` });
      const { findings, complete } = (await checkout.night(SOURCES.ubsan(true), [FLAGS.ubsan], ['make'])).report;
      assert.deepEqual([findings[0]?.count, complete], [1, true], folder);
    }
  });

  await t.test("the loader writes nothing into a script's own descriptors", async () => {
    const checkout = await project(server, 'descriptors', 'asan');
    const script = 'exec 3>own 4>&3 5>&3 6>&3 7>&3 8>&3 9>&3; build/app; echo passed >&4';
    const { report } = await checkout.night(SOURCES.asan(false), [FLAGS.asan], ['bash', '-c', script]);
    assert.deepEqual([checkout.read('own'), report.outcome], ['passed\n', 'clean']);
  });

  await t.test('a run is no check by valgrind if that never ran', async () => {
    const checkout = await project(server, 'valgrind', 'valgrind');
    assert.equal((await checkout.night(SOURCES.asan(true), [], ['build/app'])).report.outcome, 'inconclusive');
  });

  await t.test('CTest hides no error of UBSan in a test that passes', async () => {
    const checkout = await project(server, 'passing', 'ubsan');
    checkout.write({ 'build/CTestTestfile.cmake': 'add_test(sum "app")\n' });
    const { report, status } = await checkout.night(
      SOURCES.ubsan(true),
      [FLAGS.ubsan],
      ['ctest', '--test-dir', 'build'],
    );
    assert.deepEqual([status, report.findings[0].tests], [0, ['sum']]);
  });

  await t.test("CTest's tests are told apart", async () => {
    const checkout = await project(server, 'ctest', 'asan');
    checkout.write({ 'build/CTestTestfile.cmake': 'add_test(fill "app")\nadd_test(other "true")\n' });
    const night = async (bug, ...options) =>
      (await checkout.night(SOURCES.asan(bug), [FLAGS.asan], ['ctest', '--test-dir', 'build', ...options])).report;
    const [{ issue, tests, count }] = (await night(true, '--output-on-failure')).findings;
    assert.deepEqual([tests, count], [['fill'], 1]);
    await night(false, '-E', 'fill');
    assert.notEqual(await checkout.statusOf(issue), 'fixed');
    await night(false);
    assert.equal(await checkout.statusOf(issue), 'fixed');

    // With a log_path, only the run as a whole has the finding.
    checkout.env.ASAN_OPTIONS = 'log_path=asan';
    await night(true);
    await night(false, '-E', 'fill');
    assert.notEqual(await checkout.statusOf(issue), 'fixed');
    await night(false);
    assert.equal(await checkout.statusOf(issue), 'fixed');
  });
});
