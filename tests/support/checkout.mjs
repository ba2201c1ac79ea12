// A scratch git repository whose jobs run the CI script against a stand-in toolkit.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addToken } from './people.mjs';
import { capture } from './server.mjs';

// The "program" is a captured log, which the sanitizer plays back: once for each program, into --log-file if given.
// Lines that start with "out: " or "err: " are the program's own, and one that starts with "sh: " is run.
const TOOLKIT = {
  'compute-sanitizer': `
status=0 process=$$
while [ $# -gt 0 ]; do
  case $1 in
  --version) echo 'Version 2025.3.1.0 (build 36400806) (public-release)' ;;
  --log-file) shift; log=$1 ;;
  --log-file=*) log=\${1#*=} ;;
  --save) shift; echo '<ComputeSanitizerOutput/>' >"$1" ;;
  --tool | --too | --leak-check | --kernel-name-exclude | --suppressions) shift ;;
  -*) ;;
  *) [ -f "$1" ] || { shift; continue; }
     sed -n 's/^out: //p' "$1"
     sed -n 's/^err: //p' "$1" >&2
     (
       [ -z "$log" ] || exec >"$(echo "$log" | sed "s/%p/$process/; s/%q{RANK}/$RANK/")"
       grep -v '^out: \\|^err: \\|^sh: ' "$1"
     )
     eval "$(sed -n 's/^sh: //p' "$1")"
     if grep -q 'returned an error' "$1"; then status=1; fi
     process=$((process + 1)) ;;
  esac
  shift
done
exit $status`,
  nvcc: 'echo "Cuda compilation tools, release 13.0, V13.0.88"',
  'nvidia-smi': 'echo "NVIDIA H100 80GB HBM3"',
};

export class Checkout {
  #commits = 0;

  /** `script` is the text of the CI script. */
  constructor(server, project, token, script) {
    this.server = server;
    this.project = project;
    this.home = mkdtempSync(join(server.scratch, 'job-'));
    this.folder = join(this.home, 'checkout');
    this.script = join(this.home, 'ci.sh');
    this.bin = join(this.home, 'bin');
    for (const folder of [this.folder, this.bin]) mkdirSync(folder);
    for (const [name, body] of Object.entries(TOOLKIT)) this.install(name, body);
    writeFileSync(this.script, script);
    this.env = {
      PATH: `${this.bin}:${process.env.PATH}`,
      HOME: this.home,
      TMPDIR: this.home,
      GIT_CONFIG_NOSYSTEM: '1',
      WARPWATCH_URL: server.url,
      WARPWATCH_PROJECT: project,
      WARPWATCH_TOKEN: token,
    };
    this.git('init', '--initial-branch=main');
  }

  /** Creates a project, and a checkout with a CI token for it and the script as the server serves it. */
  static async create(server, project) {
    await server.post('/api/v1/projects', { name: project });
    const secret = await addToken(server, project, ['upload']);
    const { text } = await server.request('GET', '/ci.sh', { token: null });
    return new this(server, project, secret, text);
  }

  install(name, body) {
    writeFileSync(join(this.bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }

  /** Writes files of the checkout, given as {path: text}. They are executable. */
  write(files) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, path)), { recursive: true });
      writeFileSync(join(this.folder, path), text, { mode: 0o755 });
    }
  }

  read(path) {
    return readFileSync(join(this.folder, path), 'utf8');
  }

  /** The project's newest report. */
  async latest() {
    const { reports } = await this.server.get(`${this.project}/reports`);
    return this.server.get(`${this.project}/reports/${reports[0].id}`);
  }

  async statusOf(issue) {
    return (await this.server.get(`${this.project}/issues/${issue}`)).status;
  }

  git(...args) {
    const date = `@${1_700_000_000 + 3600 * this.#commits} +0000`;
    const env = { ...this.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.folder,
      env,
      stdio: 'pipe',
      encoding: 'utf8',
    }).trim();
  }

  /** Commits programs, given as {file: the capture that it prints}, and gives the commit. */
  commit(programs = {}) {
    this.#commits++;
    for (const [file, name] of Object.entries(programs)) writeFileSync(join(this.folder, file), capture(name));
    this.git('add', '--all');
    this.git('commit', '--allow-empty', '--message', 'A change\n\nparent of nothing');
    return this.git('rev-parse', 'HEAD');
  }

  /** Starts a program. Its `done` gives {status, stdout, stderr}. */
  start(program, args, { env, cwd = this.folder } = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env } });
    child.output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].on('data', (bytes) => {
        child.output[name] += bytes;
      });
    }
    child.done = once(child, 'close').then(([status]) => ({ status, ...child.output }));
    return child;
  }

  /** Runs the script. A string of arguments is split at its spaces. */
  ci(args, options) {
    return this.start('sh', [this.script, ...(Array.isArray(args) ? args : args.split(' '))], options).done;
  }
}
