// CTest's MemCheck, which calls the sanitizer by its full path and hides its output.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import test from 'node:test';
import { Checkout } from '../support/checkout.mjs';
import { root, startServer } from '../support/server.mjs';
import { LOGS } from '../support/story.mjs';

const partsOf = (report) => report.parts.map(({ name, tool, end }) => `${name} ${tool} ${end}`);

test("the Testing folders of an H100's MemCheck", async (t) => {
  const server = await startServer(t);
  const checkout = await Checkout.create(server, 'p');
  const upload = async (folder) => {
    checkout.commit();
    const result = await checkout.ci(['upload', '--test', 'ct', join(root, 'tests/captures/ctest', folder)]);
    assert.equal(result.status, 0, result.stderr);
    return checkout.latest();
  };
  const hit = await upload('hit');
  assert.deepEqual(partsOf(hit), ['setup memcheck whole', 'gather memcheck faulted']);
  const [leak, overrun] = hit.findings;
  assert.deepEqual([overrun.tests, overrun.programs], [['gather'], ['hopper null-load']]);
  await upload('dropped/Testing');
  assert.notEqual(await checkout.statusOf(overrun.issue), 'fixed');
  await upload('fixed');
  assert.deepEqual([await checkout.statusOf(overrun.issue), await checkout.statusOf(leak.issue)], ['fixed', 'open']);

  const result = await checkout.ci('upload --test ct .git');
  assert.deepEqual([result.status, /no results of ctest -T MemCheck/.test(result.stderr)], [3, true]);
});

test('a test that CTest skips fixes nothing', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  const night = async (body, more = '') => {
    checkout.write({
      'CTestTestfile.cmake': `add_test(fill "./app")\nset_tests_properties(fill PROPERTIES SKIP_RETURN_CODE 77 ${more})\n`,
      app: `#!/bin/sh\n${body}\n`,
    });
    checkout.commit();
    await checkout.ci('run --test ct --tool none --branch main -- ctest');
    return checkout.statusOf(1);
  };
  assert.equal(await night('echo "CUDA error at app.cu:7: an illegal memory access was encountered"; exit 1'), 'open');
  assert.notEqual(await night('exit 77'), 'fixed');
  assert.notEqual(await night('exit 0', 'REQUIRED_FILES data'), 'fixed');
  assert.equal(await night('exit 0'), 'fixed');
});

test('ctest under run', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  checkout.write({
    '.gitignore': 'out\n',
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
      project(p NONE)
      find_program(MEMORYCHECK_COMMAND compute-sanitizer)
      set(MEMORYCHECK_TYPE CudaSanitizer)
      include(CTest)
      foreach(name setup gather off)
        add_test(NAME "it's \${name}" COMMAND \${CMAKE_SOURCE_DIR}/\${name})
      endforeach()
      set_tests_properties("it's off" PROPERTIES DISABLED 1)\n`,
    setup: `out: Test Failed.\n${LOGS.noLeak}`,
    off: '',
  });
  const night = async (gather, command = 'ctest --test-dir out/a/b/c -j2 -T MemCheck --output-on-failure') => {
    checkout.write({ gather });
    checkout.commit();
    await checkout.ci(['run', '--test', 'ct', '--', 'sh', '-c', command]);
    return checkout.latest();
  };
  // Configured under the script, CMake finds the shim and remembers it.
  const hit = await night(LOGS.overrun, 'cmake -B out/a/b/c && ctest --test-dir out/a/b/c -T MemCheck');
  assert.deepEqual(partsOf(hit), ["it's setup memcheck whole", "it's gather memcheck faulted"]);
  const [{ issue, count }] = hit.findings;
  assert.deepEqual([count, hit.tests], [1, 2]);
  assert.equal((await night(LOGS.noLeak, 'true')).parts.length, 0, "last night's folder is not tonight's");
  await night(LOGS.noLeak, 'ctest --test-dir out/a/b/c -T MemCheck -E gather');
  assert.notEqual(await checkout.statusOf(issue), 'fixed');
  const fixed = await night(LOGS.noLeak);
  assert.deepEqual([fixed.outcome, await checkout.statusOf(issue)], ['clean', 'fixed']);
  assert.deepEqual(partsOf(await night(LOGS.overrun)).sort(), partsOf(hit).sort());
  assert.equal(await checkout.statusOf(issue), 'regressed');

  execFileSync('cmake', ['-B', 'out'], { cwd: checkout.folder, env: checkout.env });
  const each = 'ctest -T MemCheck -R gather --overwrite "MemoryCheckCommandOptions=--tool $tool" >/dev/null';
  const twice = await night(LOGS.noLeak, `cd out && for tool in initcheck synccheck; do ${each}; done`);
  assert.deepEqual(partsOf(twice), ["it's gather initcheck whole", "it's gather synccheck whole"]);
  const byPath = await night(LOGS.overrun, 'cmake --build out --target ExperimentalMemCheck');
  assert.deepEqual(partsOf(byPath), partsOf(hit));
});

test('a script for ctest -S has each of its MemChecks reported', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  checkout.write({
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
      project(p NONE)
      include(CTest)
      foreach(name setup gather)
        add_test(NAME \${name} COMMAND \${CMAKE_SOURCE_DIR}/\${name})
      endforeach()\n`,
    'nightly.cmake': `set(CTEST_SOURCE_DIRECTORY ${checkout.folder})
      set(CTEST_BINARY_DIRECTORY ${checkout.home}/out)
      set(CTEST_CMAKE_GENERATOR "Unix Makefiles")
      set(CTEST_MEMORYCHECK_TYPE CudaSanitizer)
      find_program(CTEST_MEMORYCHECK_COMMAND compute-sanitizer)
      ctest_start(Experimental)
      ctest_configure()
      foreach(tool memcheck initcheck synccheck)
        set(CTEST_MEMORYCHECK_COMMAND_OPTIONS "--tool \${tool}")
        ctest_memcheck(PARALLEL_LEVEL 2)
        file(COPY_FILE ${checkout.folder}/setup ${checkout.folder}/gather)
      endforeach()\n`,
    setup: LOGS.clean,
    gather: LOGS.overrun,
  });
  checkout.commit();
  await checkout.ci('run --test ct -- ctest -S nightly.cmake');
  assert.deepEqual(partsOf(await checkout.latest()).sort(), [
    'gather initcheck whole',
    'gather memcheck faulted',
    'gather synccheck whole',
    'setup initcheck whole',
    'setup memcheck whole',
    'setup synccheck whole',
  ]);
});

test('plain tests are read wherever CTest leaves its log', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  const tool = `${checkout.bin}/compute-sanitizer`;
  checkout.write({
    'one/CTestTestfile.cmake': `add_test(by-path ${tool} ../overrun)\n`,
    'all/CTestTestfile.cmake': `add_test(by-name compute-sanitizer ../leaky)
      add_test(by-script sh -c "compute-sanitizer ../clean 1")
      add_test(by-path ${tool} ../clean 2)
      add_test(by-both sh -c "${tool} ../overrun")\n`,
    'CMakePresets.json': JSON.stringify({
      version: 3,
      configurePresets: [{ name: 'one', binaryDir: 'one' }],
      testPresets: [{ name: 'one', configurePreset: 'one' }],
    }),
    clean: LOGS.clean,
    leaky: LOGS.leak,
    overrun: LOGS.overrun,
  });
  checkout.commit();
  const run = async (...command) => {
    await checkout.ci(['run', '--test', 'ct', '--', ...command]);
    return checkout.latest();
  };
  const ctest = execFileSync('sh', ['-c', 'command -v ctest'], { encoding: 'utf8' }).trim();
  for (const command of [
    ['ctest', '-Q', '--test-dir', 'one'],
    [ctest, '-Q', '--test-dir', 'one'],
    ['ctest', '-Q', '--preset', 'one'],
  ])
    assert.deepEqual(partsOf(await run(...command)), ['by-path memcheck faulted'], command.join(' '));

  const mixed = await run('sh', '-c', 'compute-sanitizer ./clean; ctest --test-dir all');
  assert.deepEqual(mixed.parts.map(({ name }) => name).sort(), [
    '../clean 1',
    '../leaky',
    'by-both',
    'by-path',
    'clean',
  ]);
  assert.equal(mixed.findings.find(({ kind }) => kind === 'leak').count, 1);

  const after = (script) => run('sh', '-c', `compute-sanitizer ./clean; rm -rf Testing ./*/Testing; ${script}; true`);
  assert.equal((await after('ctest --version; ctest -Q -N; ctest -Q -T Submit')).outcome, 'clean');
  checkout.write({ 'tidy/CTestTestfile.cmake': 'add_test(tidy rm -r Testing)\n' });
  const lost = await after('ctest -Q --test-dir tidy');
  assert.equal(lost.outcome, 'inconclusive');
  assert.match(lost.reasons[0], /CTest's log was not found/);
});
