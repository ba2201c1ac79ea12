// A real repository with one kernel, whose nightly job runs the CI script.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Checkout } from './checkout.mjs';
import { capture, startServer } from './server.mjs';
import { faultLog } from './source.mjs';

export const FILL = `#include <cstdio>

__global__ void fill(float *out, int n) {
  int block = blockIdx.x * blockDim.x;
  int i = block + threadIdx.x;
  float value = 0;
  if (i < n) out[i] = value;
}

__global__ void scale(float *out) {
  out[threadIdx.x] *= 2;
}
`;

// faultLog has a host frame on line 9 of main.cu.
const MAIN = `${'// A driver.\n'.repeat(5)}int main() {
  int n = 200;
  float *out = allocate(n);
  fill<<<2, 128>>>(out, n);
}
`;

export class Repository extends Checkout {
  static async start(t, options) {
    const repository = await Repository.create(await startServer(t, options), 'p');
    repository.change('Start', { 'src/fill.cu': FILL, 'src/main.cu': MAIN, README: '' });
    return repository;
  }

  /** Commits files, given as {path: text} or {path: [old text, new text]}, and gives the commit. */
  change(subject, files = {}, author = 'Ada <ada@example.com>') {
    for (const [path, edit] of Object.entries(files)) {
      assert.ok(!Array.isArray(edit) || this.read(path).includes(edit[0]));
      this.write({ [path]: Array.isArray(edit) ? this.read(path).replace(...edit) : edit });
    }
    this.commit();
    this.git('commit', '--amend', '--allow-empty', '--message', subject, '--author', author);
    return this.git('rev-parse', 'HEAD');
  }

  /** Uploads a clean log, or one with a fault where the file `faultIn` writes to out[i]. Gives the issue's id. */
  async night({ faultIn, loggedAs = faultIn?.split('/').pop(), options = [], ...how } = {}) {
    const log = join(this.home, 'run.log');
    const line = faultIn && this.read(faultIn).split('out[i]')[0].split('\n').length;
    writeFileSync(log, faultIn ? faultLog(loggedAs, 'fill', line) : capture('clean'));
    const { status, stderr } = await this.ci(['upload', '--test', 'unit', ...options, log], how);
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /not stored/);
    return (await this.latest()).findings[0]?.issue;
  }
}
