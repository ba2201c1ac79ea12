// The large logs that are timed, each made of numbered pieces.
import { closeSync, openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { Dice } from '../support/dice.mjs';
import { capture, root } from '../support/server.mjs';

const read = (path) => readFileSync(join(root, 'tests', path), 'utf8');
const firstRecord = (log) => log.match(/^=+ (Invalid|Warning).*?^=+ ?\n/ms)[0];

// Seeded, so that every run times the same logs.
const dice = new Dice(0);
const below = (limit) => dice.below(limit);

const elsewhere = (record, n) =>
  record
    .replace(/([Tt]hread \(|<x>)\d+/, `$1${n % 128}`)
    .replace(/(block \()\d+/, `$1${n >> 7}`)
    .replace(/(Access to |Address |<address>|__shared__ )0x\w+/, `$10x${(0x7f4a00000000 + 4 * n).toString(16)}`);

/** What --print-limit 0 gives: the records in runs of 32, with other threads and addresses each time. */
const flood = (records) => (n) => elsewhere(records[(n >> 5) % records.length], n);
const stamp = (n) => `${new Date(1.8e12 + n).toISOString().slice(0, -1)}${1000 + below(9000)}Z `;

const everyMemoryError = readdirSync(join(root, 'tests/captures'), { recursive: true })
  .filter((path) => /(12\.8|13\.0)-(lineinfo|edited)\.log$/.test(path))
  .sort()
  .flatMap((path) => read(`captures/${path}`).match(/^=+ Invalid .*?^=+ ?\n/ms) ?? []);

function testOutput(n) {
  const step = () => `iteration ${below(10_000)}: residual 0.${below(1e7)}, ${below(65_536)} blocks active`;
  const lines = [`[ RUN      ] Solver.Grid${n}`, ...Array.from({ length: 25 }, step)];
  lines.push(`[       OK ] Solver.Grid${n} (${below(1000)} ms)`);
  return lines.map((line, at) => `${stamp(30 * n + at)}${line}\n`).join('');
}

const hostRecords = [
  'asan-clang-recover',
  'asan-gcc-double-free',
  'tsan-gcc-race-free',
  'tsan-gcc-race-locked',
].flatMap((name) =>
  read(`golden/host/${name}.log`).match(/^(==\d+==ERROR|WARNING): \w+Sanitizer.*?^SUMMARY: .*?\n/gms),
);

/** Each from another process, whose heap lies elsewhere. */
function hostRecord(n) {
  const heap = (0x1000 + below(0xf000)).toString(16);
  const record = hostRecords[below(hostRecords.length)]
    .replace(/(?<=^==|pid=)\d+/gm, 1000 + n)
    .replace(/(?<=0x(60|7b)\w\w)0000/g, heap);
  return `==================\n${record}`;
}

const memcheck = flood(
  ['off-by-one', 'stencil-left', 'helper-edges', 'callee', 'misaligned', 'template.float'].flatMap((name) =>
    ['12.4-lineinfo', '13.0-lineinfo'].map((variant) => firstRecord(capture(name, variant))),
  ),
);
const xml = read('captures/off-by-one/13.2-lineinfo.xml');

/** `records` is how many a piece holds. `mark` is what grep looks for: a line that says where a fault is. */
export const LARGE_LOGS = {
  'mixed records': { piece: () => elsewhere(everyMemoryError[below(everyMemoryError.length)], below(1 << 14)) },
  'stamped test output': { piece: testOutput, records: 0 },
  'dense ASan and TSan records': { piece: hostRecord, head: '', tail: '', mark: '#0 ' },
  'memcheck flood': { piece: memcheck, ctest: true },
  'the flood with CI timestamps': { piece: (n) => memcheck(n).replace(/^(?=.)/gm, stamp(n)) },
  'the flood as gzip': { piece: memcheck, gzip: true },
  'racecheck flood': { piece: flood([firstRecord(capture('race', '13.0-hazards'))]) },
  'template-heavy stacks': {
    piece: flood(['thrust-reset', 'thrust-weight'].map((name) => firstRecord(capture(name)))),
  },
  XML: {
    piece: flood([xml.match(/ *<record>.*?<\/record>\n/s)[0]]),
    head: xml.slice(0, xml.indexOf('  <record>')),
    tail: '</ComputeSanitizerOutput>\n',
    mark: '<pc>',
  },
};

/** Gives how many records it wrote. */
export function writeLog(path, mib, { piece, records = 1, head = '========= COMPUTE-SANITIZER\n', tail }) {
  const file = openSync(path, 'w');
  let pieces = 0;
  for (let size = writeSync(file, head); size < mib * 2 ** 20; ) {
    size += writeSync(file, Array.from({ length: 32 }, () => piece(pieces++)).join(''));
  }
  writeSync(file, tail ?? `========= ERROR SUMMARY: ${pieces * records} errors\n`);
  closeSync(file);
  return pieces * records;
}
