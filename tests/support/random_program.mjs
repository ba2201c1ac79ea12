// A small CUDA program with known bugs, its random edits, and what the sanitizer would print of it.
import { logOf, overrun } from './faults.mjs';

// A program is a list of kernels, which no edit changes in place. A statement with a `bug` overruns its array,
// unless its kernel is the program's `silent` one.
const filler = (dice) => ({ text: `${dice.word()} = ${dice.word()}(${dice.word()}, ${dice.below(100)});` });
const overrunning = (dice, bytes) => ({ bug: dice.word(), array: dice.word(), value: dice.word(), bytes });
const insert = (dice, items, item) => {
  const at = dice.below(items.length + 1);
  return [...items.slice(0, at), item, ...items.slice(at)];
};
const bugsIn = (kernel) => kernel.statements.filter(({ bug }) => bug);

export function newProgram(dice) {
  return ['a', 'a', 'b', 'b'].map((file, id) => ({
    id,
    name: dice.word(),
    path: `src/${file}.cu`,
    type: 'float',
    statements: insert(
      dice,
      Array.from({ length: 12 }, () => filler(dice)),
      overrunning(dice, 128 * (1 + dice.below(2))),
    ),
  }));
}

const change = (program, kernel, fields) => program.map((it) => (it === kernel ? { ...it, ...fields } : it));

export const EDITS = {
  insert: (dice, program, kernel) =>
    change(program, kernel, { statements: insert(dice, kernel.statements, filler(dice)) }),
  move: (dice, program, kernel) =>
    insert(
      dice,
      program.filter((it) => it !== kernel),
      { ...kernel, path: dice.pick(program).path },
    ),
  renameKernel: (dice, program, kernel) => change(program, kernel, { name: dice.word() }),
  renameFile: (dice, program, kernel) => {
    const path = `lib/${dice.word()}.cu`;
    return program.map((it) => (it.path === kernel.path ? { ...it, path } : it));
  },
  // The copy's fault ends the run, so the original shows only after the next edit.
  copy: (dice, program, kernel) => {
    const statements = kernel.statements.map((it) => (it.bug ? { ...it, bug: dice.word() } : it));
    const copy = { ...kernel, id: dice.below(1e9), name: dice.word(), path: `lib/${dice.word()}.cu`, statements };
    return Object.assign([...program, copy], { silent: kernel });
  },
  retype: (_, program, kernel) => change(program, kernel, { type: kernel.type === 'float' ? 'double' : 'float' }),
  fix: (dice, program, kernel) => {
    const fixed = dice.pick(bugsIn(kernel));
    const statements = kernel.statements.map((it) => (it === fixed ? { ...it, bug: undefined } : it));
    return change(program, kernel, { statements });
  },
  addTwin: (dice, program, kernel) => {
    const twin = overrunning(dice, dice.pick(bugsIn(kernel))?.bytes ?? 128);
    return change(program, kernel, { statements: insert(dice, kernel.statements, twin) });
  },
};

export const editProgram = (dice, program) => dice.pick(Object.values(EDITS))(dice, program, dice.pick(program));

/** Takes each kernel from the branch, unless main has changed it too. */
export function mergePrograms(base, main, branch) {
  return main.map((kernel) => (base.includes(kernel) ? branch.find(({ id }) => id === kernel.id) : kernel));
}

/** Its files as {path: text}, and a record of each bug, in the order of the kernels' ids. */
export function buildProgram(program) {
  const files = {};
  const faults = [];
  for (const { id, name, path, type, statements } of program) {
    files[path] ??= ['#include <cuda.h>'];
    const lines = files[path];
    lines.push('', `__global__ void ${name}(${type} *data, int n) {`);
    for (const [index, { text, bug, array, value, bytes }] of statements.entries()) {
      lines.push(`  ${text ?? `if (i ${bug ? '<=' : '<'} n) ${array}[i] = (${type})${value};`}`);
      const where = { kernel: `${name}(${type} *, int)`, offset: 16 * (index + 1), file: path.split('/').at(-1) };
      const shape = { bytes: type === 'float' ? bytes : 2 * bytes };
      if (bug && id !== program.silent?.id)
        faults.push({ id, bug, record: overrun({ ...where, ...shape, line: lines.length }) });
    }
    lines.push('}');
  }
  faults.sort((a, b) => a.id - b.id);
  return {
    files: Object.fromEntries(Object.entries(files).map(([path, all]) => [path, `${all.join('\n')}\n`])),
    faults,
  };
}

export const logOfFaults = (faults) => logOf(...faults.map(({ record }) => record));
