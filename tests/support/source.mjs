// A small kernel, a log of its fault, and its source as the API takes it.

import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { assertAccepted } from './people.mjs';

/** It overruns on line 5. */
export const kernel = (name) => `#include <cstdio>

__global__ void ${name}(float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) out[i] = 0;
}

int main() {}
`;

export const faultLog = (file, name = 'fill', line = 5) =>
  [
    'COMPUTE-SANITIZER',
    'Invalid __global__ write of size 4 bytes',
    `    at ${name}(float *, int)+0xc0 in ${file}:${line}`,
    '    by thread (72,0,0) in block (1,0,0)',
    '    Access to 0x7f134c800320 is out of bounds',
    '    and is 1 bytes after the nearest allocation at 0x7f134c800000 of size 800 bytes',
    '    Saved host backtrace up to driver entry point at kernel launch time',
    '        Host Frame: main in main.cu:9 [0x8600] in app',
    '',
    'ERROR SUMMARY: 1 error',
  ]
    .map((text) => `========= ${text}\n`)
    .join('');

export const blobOf = (text) =>
  createHash('sha1')
    .update(`blob ${Buffer.byteLength(text)}\0${text}`)
    .digest('hex');

/** Lists `files`, given as {path: text}, and sends those that `only` names. `paths` are all that are tracked. */
export function postSource(server, report, files, options = {}) {
  const { only = Object.keys(files), paths = [], token, project = 'p' } = options;
  const body = new FormData();
  body.append('list', new Blob(Object.entries(files).map(([path, text]) => `100644 ${blobOf(text)} 0\t${path}\n`)));
  body.append('paths', new Blob([paths.join('\n')]));
  for (const path of only) body.append('file', new Blob([files[path]]));
  return server.request('POST', `${project}/reports/${report.id}/source`, { body, token });
}

/** The same, where the server must accept it. */
export const sendSource = async (...call) => assertAccepted(await postSource(...call));

/** Sends of `files`, which are all that are tracked, what the server asks for, as the CI script does. */
export async function offerSource(server, report, files, project = 'p') {
  const offer = async (names, paths) => {
    const listed = Object.fromEntries(Object.entries(files).filter(([path]) => names.includes(basename(path))));
    const send = async (only) => (await sendSource(server, report, listed, { only, paths, project })).json;
    const reply = await send([]);
    return reply.missing_source ? send(reply.missing_source.map(({ path }) => path)) : reply;
  };
  if (!report.wanted_source) return;
  const { wanted_source: former = [], wants_paths } = await offer(report.wanted_source);
  if (former.length || wants_paths)
    await offer([...report.wanted_source, ...former], wants_paths ? Object.keys(files) : []);
}

/** The faulting frame of a report's first finding. */
export const frameOf = async (server, report, project = 'p') =>
  (await server.get(`${project}/reports/${report.id}/findings/0`)).stacks.device[0];
