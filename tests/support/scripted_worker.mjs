// A worker that speaks the protocol and answers with captured logs.

import { randomUUID } from 'node:crypto';
import { assertAccepted } from './people.mjs';
import { capture } from './server.mjs';

const CANARIES = { memcheck: 'off-by-one', racecheck: 'race', initcheck: 'uninitialized', synccheck: 'barrier' };

/** A result in which every run that the job asks for gives `log`, or `log(index)`. */
export function ran(job, log, changes = {}) {
  const run = (text) => ({ log: text, exit_code: 0, milliseconds: 850 });
  return {
    status: 'ran',
    tool: job.tool,
    compiler: `${job.toolkit}.100`,
    sanitizer: `of ${job.sanitizer_toolkit}`,
    driver: '580.1',
    gpu: 'NVIDIA H100 80GB HBM3',
    system: 'Ubuntu 24.04, x86_64',
    build_command: `nvcc ${job.file_name}`,
    run_command: `compute-sanitizer --tool ${job.tool} ./a.out`,
    build_log: 'built\n',
    canary: run(capture(CANARIES[job.tool])),
    runs: Array.from({ length: job.runs }, (_, index) => run(typeof log === 'function' ? log(index) : log)),
    ...changes,
  };
}

export class ScriptedWorker {
  id = randomUUID();

  /** `toolkits` and `pythons` are names. */
  constructor(server, { toolkits = ['13.0'], pythons = [], archs = ['sm_90'], token = server.token, ...offer } = {}) {
    Object.assign(this, { server, token });
    const describe = (python) => (name) => ({ name, python, compiler: `${name}.100`, sanitizer: `of ${name}` });
    this.offer = {
      worker: this.id,
      host: `host-${this.id.slice(0, 4)}`,
      pool: '',
      system: 'Ubuntu 24.04, x86_64',
      driver: '580.1',
      gpus: archs.map((arch) => ({ name: 'NVIDIA H100 80GB HBM3', arch })),
      toolkits: [...toolkits.map(describe(false)), ...pythons.map(describe(true))],
      ...offer,
    };
  }

  send(path, json) {
    return this.server.request('POST', `/api/v1/worker/${path}`, { json: { protocol: 1, ...json }, token: this.token });
  }

  async expect(path, json) {
    const reply = await this.send(path, json);
    return assertAccepted(reply).json;
  }

  async claim(count = 64) {
    return (await this.expect('claim', { ...this.offer, max_jobs: count })).jobs;
  }

  /** Gives the leases to give up. */
  async heartbeat(jobs) {
    return (await this.expect('heartbeat', { worker: this.id, leases: jobs.map((job) => job.lease) })).leases;
  }

  sendResult(job, result) {
    return this.send(`leases/${job.lease}/result`, result);
  }

  /** Reports on a reduction. `program` is {name, code, log, goodLog}, if there is a better one. */
  sendProgress(job, end = 'running', program = undefined) {
    const result = (log) => log && { protocol: 1, ...ran(job, log) };
    return this.send(`leases/${job.lease}/progress`, {
      end,
      seconds: 12,
      builds: 30,
      runs: 20,
      original_lines: 400,
      original_tokens: 3000,
      lines: program?.code.split('\n').length ?? 0,
      tokens: 20,
      program: program && {
        file_name: program.name ?? 'reduced.cu',
        base64: btoa(program.code),
        result: result(program.log),
        good_result: result(program.goodLog),
      },
    });
  }

  async finish(job, result) {
    assertAccepted(await this.sendResult(job, result));
  }

  async progress(job, end = 'running', program = undefined) {
    assertAccepted(await this.sendProgress(job, end, program));
  }

  /** Answers jobs with `answer(job)` until none is left, and gives them all. */
  async drain(answer) {
    const done = [];
    for (let jobs = await this.claim(); jobs.length; jobs = await this.claim()) {
      done.push(...jobs);
      for (const job of jobs) await this.expect(`leases/${job.lease}/result`, answer(job));
    }
    return done;
  }
}
