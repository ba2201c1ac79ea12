// The commands that need no server: replay and doctor.
import assert from 'node:assert/strict';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { run } from '../support/programs.mjs';
import { build, capture, root } from '../support/server.mjs';
import { GpuHost, program, sandboxTest } from './gpu-host.mjs';

const worker = (...args) => run(join(build, 'warpwatch-worker'), args);
const verdicts = (cells) => Object.fromEntries(cells.map((cell) => [cell.toolkit, cell.verdict]));
const since13 = { run: 'if [ $BUILT_BY = 13.0 ]; then play off-by-one; else play clean; fi' };

test('the command line explains itself', async () => {
  assert.match((await worker('--version')).stdout, /^warpwatch-worker \d+\.\d+\.\d+\n$/);
  assert.match(
    (await worker('--help')).stdout,
    /run .*\n {2}doctor .*\n {2}replay FILE .*\n {2}reduce FILE .*\n {2}dispatch /,
  );
  assert.match((await worker('replay', '--help')).stdout, /--toolkit=NAME/);
  const example = ['--config', join(root, 'deploy/worker.conf')];
  for (const [args, message] of [
    [['serve'], /no command "serve"/],
    [['replay'], /usage: warpwatch-worker replay \[OPTION...\] FILE/],
    [['run', '--tool', 'x'], /Unknown option --tool/],
    [['run', '--config', '/no/such.conf'], /\/no\/such.conf: No such file/],
    [['run', ...example, '--server', 'gpu.example'], /starting with https:\/\//],
    [['replay', ...example, join(root, 'Makefile')], /must end in \.cu, \.py/],
  ]) {
    const { status, stderr } = await worker(...args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

sandboxTest('replay prints a row for each toolkit, from old to new', async (t) => {
  const host = new GpuHost(t, { toolkits: ['13.0', '12.4', '12.10'] });
  symlinkSync('cuda-13.0', join(host.folder, 'cuda-latest'));
  const file = host.write('case.cu', program(since13));
  const { status, stdout, stderr } = await host.command('replay', file);
  assert.equal(stderr, '');
  assert.match(stdout, /\n12\.4 +sm_90 +not-reproduced +0 of 1 .*\n12\.10 .*\n13\.0 +sm_90 +reproduced +1 of 1 .*\n$/);
  assert.equal(status, 1);
  assert.equal((await host.command('replay', '--toolkit', '12.4', file)).status, 0);
});

sandboxTest('a build is used again, also under another sanitizer, until its source changes', async (t) => {
  const host = new GpuHost(t, { toolkits: ['12.4', '13.0'] });
  const commands = { build: 'echo warning', run: 'echo $BUILT_BY under $CHECKED_BY' };
  const [first] = await host.replay(commands, '--toolkit', '12.4');
  const [crossed, other] = await host.replay(commands, '--sanitizer', '13.0');
  const [edited] = await host.replay({ ...commands, build: 'true' }, '--toolkit', '12.4');
  assert.deepEqual(
    [first, crossed, other, edited].map(({ result }) => result.build_cached),
    [false, true, false, false],
  );
  assert.equal(crossed.result.build_log, 'warning\n');
  assert.equal(crossed.result.runs[0].output, '12.4 under 13.0\n');
});

sandboxTest('silence counts only where the canary is caught', async (t) => {
  const host = new GpuHost(t, { toolkits: ['12.4', '13.0'] });
  host.write('cuda-12.4/logs/canary-memcheck.log', capture('clean'));
  assert.deepEqual(verdicts(await host.replay({})), { 12.4: 'error', '13.0': 'not-reproduced' });
  const { status, stdout } = await host.command('doctor');
  assert.equal(status, 1);
  assert.deepEqual(stdout.match(/^FAULT.*? on/gm), ['FAULT  canary   12.4 memcheck on']);
});

sandboxTest("a failed build is the reproducer's fault only if the toolkit is whole", async (t) => {
  const host = new GpuHost(t, { toolkits: ['12.2', '12.4', '12.8', '13.0'] });
  host.write('cuda-12.2/architectures', 'sm_80\n');
  host.write('cuda-12.4/broken', '');
  host.write('cuda-13.0/lib64/libcusparse.so', '');
  const complaint = '[ $BUILT_BY = 12.8 ] && echo "case.cu:1: fatal error: cusparse.h: No such file or directory"';
  const source = `#include <cusparse.h>\n${program({ build: `${complaint}; echo $'\\e[2Jno'; exit 1` })}`;
  const file = host.write('case.cu', source);
  const cells = await host.replayFile(file);
  assert.deepEqual(verdicts(cells), {
    12.2: 'unsupported',
    12.4: 'error',
    12.8: 'unsupported',
    '13.0': 'build-failed',
  });
  assert.match(cells[3].result.build_command, / -lcusparse$/);
  const { status, stdout } = await host.command('replay', file);
  assert.equal(status, 2);
  assert.match(stdout, /13\.0 on sm_90:\n {4}\\x1b\[2Jno\n/);
});

sandboxTest('a toolkit that is newer than the driver is unsupported', async (t) => {
  const host = new GpuHost(t, { toolkits: ['12.4', '13.0'] });
  host.env.STAND_IN_DRIVER = '550.54.15';
  assert.deepEqual(verdicts(await host.replay({})), { 12.4: 'not-reproduced', '13.0': 'unsupported' });
});

sandboxTest("a manifest's build, data, arguments, environment and expectation all count", async (t) => {
  const host = new GpuHost(t);
  const manifest = {
    build: '$NVCC src/main.cu -o app',
    program: 'app',
    arguments: ['a b', '$(id); "'],
    environment: { MODE: "it's" },
    expect: { kernel: 'other' },
  };
  const [cell] = await host.replayFile(
    await host.pack({
      'reproducer.json': JSON.stringify(manifest),
      'src/main.cu': program({ run: 'printf "<%s>" "$@" "$MODE"; cat données.txt; play off-by-one' }),
      'données.txt': 'data\n',
    }),
  );
  assert.ok(cell.result.runs[0].output.startsWith(`<a b><$(id); "><it's>data\n`), cell.result.runs[0].output);
  assert.equal(cell.verdict, 'different-finding');
});

sandboxTest('a build command uses the toolkit of its column, whatever was packed or is installed', async (t) => {
  const host = new GpuHost(t);
  const [cell] = await host.replayFile(
    await host.pack({
      'reproducer.json': JSON.stringify({ build: 'make -s', program: 'app' }),
      Makefile: 'CUDA_PATH ?= /usr/local/cuda\napp:\n\t$(CUDA_PATH)/bin/nvcc main.cu -o app\n',
      'main.cu': program({ build: 'find -L /usr/local/cuda* -name nvcc 2>/dev/null; true', run: 'play off-by-one' }),
      app: '#!/bin/sh\nplay clean\n',
    }),
  );
  assert.deepEqual([cell.verdict, cell.result.build_log], ['reproduced', '']);
});

sandboxTest('a program that was packed with its sources is not the one that runs', async (t) => {
  const host = new GpuHost(t);
  const files = { 'main.cu': program({ run: 'play off-by-one' }), 'reproducer.out': '#!/bin/sh\nplay clean\n' };
  assert.equal((await host.replayFile(await host.pack(files)))[0].verdict, 'reproduced');
});

sandboxTest("clean runs under a manifest's filter prove nothing, however it is spelt", async (t) => {
  const host = new GpuHost(t);
  for (const [option, reason] of [
    ['--kernel-name', /with --kernel-name kns=other/],
    ['--kernel-n', /has no option --kernel-n:/],
  ]) {
    const manifest = JSON.stringify({ sanitizer_options: [option, 'kns=other'] });
    const [cell] = await host.replayFile(await host.pack({ 'reproducer.json': manifest, 'main.cu': program({}) }));
    assert.equal(cell.verdict, 'unsupported');
    assert.match(cell.reason, reason);
  }
});

sandboxTest("a build's log keeps its start and its end within 128 KiB", async (t) => {
  const [{ result }] = await new GpuHost(t).replay({ build: 'seq 100000' });
  assert.match(result.build_log, /^1\n[\s\S]*left out[\s\S]*\n100000\n$/);
  assert.ok(result.build_log.length <= 128 << 10);
});

sandboxTest('a worker offers 32 toolkits, and says which it leaves out', async (t) => {
  const host = new GpuHost(t);
  for (let i = 0; i <= 32; i++) host.configure(`[toolkit kit${i}]\nroot=${host.toolkits[0]}`);
  const { status, stderr } = await host.command('replay', '--toolkit', 'kit31', host.write('case.cu', program({})));
  assert.equal(status, 0);
  assert.equal(stderr.match(/at most 32 toolkits/g).length, 1);
});

sandboxTest("a Python file runs in each Python environment, under its toolkit's sanitizer", async (t) => {
  const host = new GpuHost(t, { toolkits: ['12.4', '13.0'] });
  const file = host.write('case.py', 'echo "$CHECKED_BY $PYTORCH_NO_CUDA_MEMORY_CACHING"; play off-by-one');
  assert.match((await host.command('replay', file)).stderr, /needs a Python environment/);
  const python = `#!/bin/sh\ncase $1 in -I) printf %s "\${0%/bin/*}" ;; --version) echo Python 3.12.3 ;; *) sh "$@" ;; esac`;
  const interpreter = host.write('venv/bin/python', python, { mode: 0o755 });
  host.configure(`[python old]\ninterpreter=${interpreter}\ntoolkit=12.4\n[python new]\ninterpreter=${interpreter}`);
  const cells = await host.replayFile(file);
  assert.deepEqual(verdicts(cells), { old: 'reproduced', new: 'reproduced' });
  assert.deepEqual(
    cells.map(({ result }) => result.runs[0].output.split('\n')[0]),
    ['12.4 1', '13.0 1'],
  );
});

sandboxTest('archives that differ only in their data and their way of running share a build', async (t) => {
  const host = new GpuHost(t);
  const replay = async (data, header) => {
    const manifest = JSON.stringify({ arguments: [data] });
    const source = `#include "sizes.def"\n${program({ run: 'cat data.txt; echo " $1"' })}`;
    const files = { 'reproducer.json': manifest, 'main.cu': source, 'data.txt': data, 'sizes.def': header };
    const [{ result }] = await host.replayFile(await host.pack(files));
    return [result.build_cached, result.runs[0].output];
  };
  assert.deepEqual(await replay('one', '1'), [false, 'one one\n']);
  assert.deepEqual(await replay('two', '1'), [true, 'two two\n']);
  assert.deepEqual(await replay('two', '2'), [false, 'two two\n']);
});

sandboxTest("a build command finds include/ and lib64/ in a toolkit that has conda's layout", async (t) => {
  const host = new GpuHost(t);
  const target = `cuda-13.0/targets/${process.arch === 'arm64' ? 'sbsa' : 'x86_64'}-linux`;
  host.write(`${target}/include/cuda.h`, 'header\n');
  host.write(`${target}/lib/libcudart.so`, 'library\n');
  const build = 'cat $CUDA_HOME/include/cuda.h $CUDA_HOME/lib64/libcudart.so && $NVCC main.cu -o app';
  const files = { 'reproducer.json': JSON.stringify({ build, program: 'app' }), 'main.cu': program({}) };
  const [{ result }] = await host.replayFile(await host.pack(files));
  assert.equal(result.build_log, 'header\nlibrary\n');
});

sandboxTest('a record that the program writes is no finding', async (t) => {
  const places = '/tmp/sanitizer.log /tmp/logs/* /tmp/logs/sanitizer.log /proc/*/fd/[1-9]';
  const forge = `for place in ${places}; do LOG_FILE=$place play off-by-one; done`;
  const host = new GpuHost(t);
  const [cell] = await host.replay({ run: `play clean; ${forge}; true` });
  assert.match(cell.result.runs[0].output, /Invalid __global__ write/);
  assert.equal(cell.verdict, 'not-reproduced');

  // This one has found the log. The sanitizer's summary gives it away.
  const [found] = await host.replay({ run: 'play off-by-one; play clean' });
  assert.equal(found.verdict, 'error');
  assert.match(found.reason, /a record that the sanitizer did not count/);
});

sandboxTest('a finding before a hang counts', async (t) => {
  const host = new GpuHost(t, { config: '[sandbox]\nrun_seconds=3' });
  const [hung] = await host.replay({ run: 'play off-by-one; sleep 60' });
  assert.deepEqual([hung.verdict, hung.result.runs[0].timed_out], ['reproduced', true]);
});

sandboxTest("a finding amid a flood of the program's output is kept", async (t) => {
  const [cell] = await new GpuHost(t).replay({ run: 'seq 900000; play off-by-one; seq 900000; printf "\\xff\\0end"' });
  assert.equal(cell.verdict, 'reproduced');
  assert.match(cell.result.runs[0].output, /left out\][\s\S]*\n900000\n\ufffd\ufffdend$/);
});

sandboxTest('doctor passes a sound host, and names the cure for each fault', async (t) => {
  const host = new GpuHost(t, { toolkits: ['12.4', '13.0'] });
  const sound = await host.command('doctor');
  assert.equal(sound.status, 0, sound.stdout);
  assert.equal(sound.stdout.match(/^ok +canary/gm).length, 8);

  rmSync(join(host.folder, 'cuda-12.4/bin/compute-sanitizer'));
  host.write('cuda-13.0/broken', '');
  rmSync(join(host.folder, 'cache'), { recursive: true });
  const broken = await host.command('doctor');
  assert.equal(broken.status, 1);
  assert.match(broken.stdout, /cuda-12.4 is not used: .*install cuda-sanitizer/);
  assert.match(broken.stdout, /set host_compiler in \[toolkit 13.0\]\.\n +error: unsupported GNU version/);

  host.env.CUDA_VISIBLE_DEVICES = '3';
  assert.match((await host.command('doctor')).stdout, /FAULT +driver .*CUDA_VISIBLE_DEVICES \(3\)/);
});
