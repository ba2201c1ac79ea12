// A GPU host without a GPU: the real worker and the real sandbox, with toolkits that play back captured logs.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { run } from '../support/programs.mjs';
import { build, capture, eventually, root } from '../support/server.mjs';

const standIn = join(root, 'tests/worker/stand-in');
const canaries = { memcheck: 'fill-since-13', racecheck: 'reduce', initcheck: 'accumulate', synccheck: 'vote' };
const playable = ['clean', 'off-by-one', 'misaligned', 'race', 'leak', 'api'];

// The sandbox's user reads what the tests write.
process.umask(0o022);

/** Options for `spawn` under which a program is not root. */
export const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const trial = ['--unshare-all', '--unshare-user', '--disable-userns', '--ro-bind', '/', '/', '--proc', '/proc', 'true'];
const hasSandbox = spawnSync('bwrap', trial, { cwd: '/', ...nobody }).status === 0;

const NO_SANDBOX = 'bubblewrap may not make user namespaces here: see "Tests" in docs/worker.md';

/** A test that needs user namespaces. Where the machine forbids them it is skipped, except in CI. */
export const sandboxTest = (name, body) => test(name, { skip: !hasSandbox && !process.env.CI && NO_SANDBOX }, body);

/** The source of a stand-in reproducer, whose build and run are these shell commands. */
export const program = ({ build = 'true', run = 'play clean' }) => `// build: ${build}\n// run: ${run}\n`;

/** The ids of this machine's processes whose command line is exactly this. */
export const processesRunning = (...words) =>
  readdirSync('/proc').filter((name) => {
    try {
      return readFileSync(`/proc/${name}/cmdline`, 'utf8') === `${words.join('\0')}\0`;
    } catch {
      return false;
    }
  });

/** A number of seconds that no other test sleeps for, to find a process by. */
export const longSleep = () => `600.${process.pid}${Math.floor(Math.random() * 1e6)}`;

export class GpuHost {
  folder = mkdtempSync(join(tmpdir(), 'warpwatch-gpu-'));
  config = join(this.folder, 'worker.conf');
  env = { ...process.env, PATH: `${standIn}:${process.env.PATH}`, CUDA_VISIBLE_DEVICES: undefined };
  program = join(build, 'warpwatch-worker');
  user = {};
  workers = [];
  toolkits = [];

  /** `config` is added to the config file. Workers are ended and everything is deleted when the test `t` ends. */
  constructor(t, { toolkits = ['13.0'], config = '' } = {}) {
    chmodSync(this.folder, 0o755);
    for (const version of toolkits) this.install(version);
    this.configure(
      `[worker]\nsearch=${this.folder}/cuda-*\ncache=${this.folder}/cache\nbuilders=2\ncompilers=\n${config}`,
    );
    t.after(async () => {
      for (const worker of this.workers) await worker.end('SIGKILL');
      rmSync(this.folder, { recursive: true, force: true });
    });
  }

  write(path, contents, options) {
    const full = join(this.folder, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, contents, options);
    return full;
  }

  configure(text) {
    this.write('worker.conf', `${text}\n`, { flag: 'a' });
  }

  /** Logs were captured for 12.4 and 13.0; any other version plays 13.0's. */
  install(version) {
    const toolkit = `cuda-${version}`;
    const captured = version === '12.4' ? version : '13.0';
    this.toolkits.push(join(this.folder, toolkit));
    cpSync(standIn, join(this.folder, toolkit, 'bin'), { recursive: true });
    this.write(`${toolkit}/version`, version);
    this.write(`${toolkit}/architectures`, 'sm_80\nsm_90\n');
    for (const name of playable) this.write(`${toolkit}/logs/${name}.log`, capture(name, `${captured}-lineinfo`));
    for (const [tool, name] of Object.entries(canaries)) {
      const result = JSON.parse(readFileSync(join(root, 'tests/captures/replay', name, `${captured}.json`)));
      this.write(`${toolkit}/logs/canary-${tool}.log`, result.canary.log);
    }
  }

  /** A command that waits until `open` is called. A toolkit's folder is the one thing that both sides can see. */
  gate() {
    const mark = longSleep();
    return {
      command: `sleep ${mark} & until [ -e ${this.folder}/cuda-*/${mark} ]; do sleep 0.05; done`,
      waiting: () => processesRunning('sleep', mark).length,
      open: () => {
        for (const toolkit of this.toolkits) writeFileSync(join(toolkit, mark), '');
      },
    };
  }

  /** Packs files, given as {path: contents}, and gives the archive's path. */
  async pack(files) {
    for (const [path, contents] of Object.entries(files)) this.write(join('packed', path), contents);
    await run('tar', ['-czf', 'case.tar.gz', 'packed'], { cwd: this.folder });
    return join(this.folder, 'case.tar.gz');
  }

  command(verb, ...args) {
    return run(this.program, [verb, '--config', this.config, ...args], { env: this.env });
  }

  /** The cells of a local replay. */
  async replayFile(path, ...args) {
    const { stdout, stderr } = await this.command('replay', '--json', ...args, path);
    assert.ok(stdout && !/Sanitizer|runtime error/.test(stderr), stderr);
    return JSON.parse(stdout);
  }

  replay(commands, ...args) {
    return this.replayFile(this.write('case.cu', program(commands)), ...args);
  }

  async connect(server) {
    const { secret } = await server.post('/api/v1/worker-tokens', { name: 'gpu' });
    this.tokenFile = this.write('worker.token', `${secret}\n`);
    this.configure(`[worker]\nserver=${server.url}\ntoken_file=${this.tokenFile}`);
    return this;
  }

  /** Gives {process, output, end(signal)}, where `end` gives the exit status. */
  start(verb = 'run', ...args) {
    const child = spawn(this.program, [verb, '--config', this.config, ...args], { env: this.env, ...this.user });
    const exited = once(child, 'close');
    const worker = {
      process: child,
      output: '',
      async end(signal = 'SIGTERM') {
        child.kill(signal);
        return (await exited)[0];
      },
    };
    child.stderr.on('data', (bytes) => {
      worker.output += bytes;
    });
    this.workers.push(worker);
    return worker;
  }
}

/** Attaches a file to the issue of a captured log, and gives the reproducer's path in the API. */
export async function attachFile(server, name, body, log = 'off-by-one') {
  const { findings } = await server.upload('p', capture(log));
  const { id } = await server.call('POST', `p/issues/${findings[0].issue}/reproducers`, { query: { name }, body });
  return `p/reproducers/${id}`;
}

/** The same for a stand-in reproducer. */
export const attach = (server, commands, log) => attachFile(server, 'case.cu', program(commands), log);

export const finishedGrid = (server, path, seconds) =>
  eventually(async () => {
    const { grid } = await server.get(path);
    return grid.cells.length > 0 && grid.pending === 0 && grid;
  }, seconds);
