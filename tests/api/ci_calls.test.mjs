// The CI script records each call of a sanitizer beneath a command that knows nothing of it.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { Checkout } from '../support/checkout.mjs';
import { eventually, startServer } from '../support/server.mjs';
import { LOGS } from '../support/story.mjs';

const partsOf = (report) => report.parts.map(({ name, tool, end }) => `${name} ${tool} ${end}`);
const findingsOf = (report) => report.findings.filter((finding) => finding.issue);

test('calls beneath a script', async (t) => {
  const server = await startServer(t);
  const checkout = await Checkout.create(server, 'p');
  checkout.write({ clean: LOGS.clean, leaky: LOGS.leak, racy: LOGS.race, overrun: LOGS.overrun });
  checkout.commit();
  const run = async (script, options, flags = []) => {
    checkout.write({ 'job.sh': `#!/bin/sh\n${script}\n` });
    const result = await checkout.ci(['run', '--test=t', '--branch=main', ...flags, '--', './job.sh'], options);
    assert.match(result.stderr, /Report: http/);
    return { ...result, report: await checkout.latest() };
  };

  await t.test('each is a part with its program, tool and version, and a finding names its program', async () => {
    const { report, stdout } = await run('compute-sanitizer ./clean 1\ncompute-sanitizer --too racecheck ./racy');
    assert.deepEqual(partsOf(report), ['clean 1 memcheck whole', 'racy racecheck whole']);
    assert.equal(report.parts[0].version, '2025.3.1.0');
    assert.deepEqual(report.findings[0].programs, ['racy']);
    assert.equal(stdout, LOGS.clean + LOGS.race);
  });

  await t.test('count once, wherever their output goes', async () => {
    const ways = ['', '>/dev/null 2>&1', '| tee out', '| sed "s/^/[1,0]<stdout>:/"', '>out; cat out', '| grep SUMMARY'];
    for (const way of [...ways, '<&-', '>&-', '2>&-', '>&- 2>&-']) {
      const { report } = await run(`compute-sanitizer ./leaky ${way}`);
      assert.deepEqual([partsOf(report), report.findings[0].count], [['leaky memcheck whole'], 1], way);
    }
  });

  await t.test('are reported although the job has closed its own streams', async () => {
    for (const way of ['>&-', '2>&-', '<&-', '<&- >&- 2>&-']) {
      const job = `sh "$0" run --test='${way}' --branch=main -- compute-sanitizer ./leaky ${way}`;
      const { status, stderr } = await checkout.start('sh', ['-c', job, checkout.script]).done;
      assert.equal(status, 0, `${way}: ${stderr}`);
      assert.doesNotMatch(stderr, /cannot|error/i, way);
      const report = await checkout.latest();
      assert.deepEqual([report.labels.test, partsOf(report)], [way, ['leaky memcheck whole']]);
    }
  });

  await t.test("keep the script's files, streams, input, descriptors and exit codes", async () => {
    const program = `out: said\nerr: moaned\n${LOGS.clean}sh: read line; echo "$line $call" >&9; exit 7\n`;
    checkout.write({ talker: program });
    const { stdout, report } = await run('echo in | call=mine compute-sanitizer ./talker >out 2>err 9>nine; echo $?');
    assert.deepEqual(['out', 'err', 'nine'].map(checkout.read, checkout), [
      `said\n${LOGS.clean}`,
      'moaned\n',
      'in mine\n',
    ]);
    assert.deepEqual([stdout, partsOf(report)], ['7\n', ['talker memcheck failed']]);
  });

  await t.test('are read from a --log-file that each writes over, and not twice from --save', async () => {
    const { report } = await run(`for p in leaky clean; do compute-sanitizer --log-file=log ./$p; done
      compute-sanitizer --xml --save saved.xml ./racy`);
    assert.deepEqual(partsOf(report), ['leaky memcheck whole', 'clean memcheck whole', 'racy memcheck whole']);
    assert.equal(checkout.read('log'), LOGS.clean);
  });

  await t.test('may run at once, as ranks do', async () => {
    const { report } = await run(`mkdir ranks
      for rank in 0 1 2; do RANK=$rank compute-sanitizer --log-file 'ranks/%q{RANK}.%p' ./clean & done
      RANK=3 compute-sanitizer --log-file 'ranks/%q{RANK}.%p' ./leaky &
      compute-sanitizer --tool racecheck ./racy &
      wait`);
    assert.deepEqual(partsOf(report).sort(), [
      ...Array(3).fill('clean memcheck whole'),
      ...['leaky memcheck whole', 'racy racecheck whole'],
    ]);
    assert.equal(readdirSync(join(checkout.folder, 'ranks')).length, 4);
  });

  await t.test('by their full path are still read from the console', async () => {
    const { report } = await run(`compute-sanitizer ./clean >/dev/null; ${checkout.bin}/compute-sanitizer ./overrun`);
    assert.deepEqual([findingsOf(report)[0].kind, report.parts.length], ['out-of-bounds', 2]);
  });

  await t.test("send the tool's variables and no others, and no file of the program's", async () => {
    checkout.write({ logger: `${LOGS.clean}sh: echo hunter3 >own.log\n`, 'known.xml': '<ComputeSanitizerOutput/>\n' });
    const { report } = await run(
      `export NV_COMPUTE_SANITIZER_BINARY_PATCHING=0 PASSWORD=hunter2
      for p in logger clean; do compute-sanitizer --suppressions known.xml ./$p -log-file=own.log; done
      compute-sanitizer ./clean --log-file own.log`,
    );
    assert.match(report.parts[0].command, /^NV_COMPUTE_SANITIZER_BINARY_PATCHING=0 compute-sanitizer --supp/);
    const { text } = await server.request('GET', `p/reports/${report.id}/log`);
    assert.doesNotMatch(text, /hunter/);
    assert.match(text, / suppressions <ComputeSanitizerOutput\/>\n[\s\S]* same-suppressions\n/);
  });

  await t.test('are not ended or described by what a program prints', async () => {
    const lines = ['exit 0', 'end', 'call', 'command compute-sanitizer ./other'].map(
      (l) => `out: ##warpwatch 1 ${l}\n`,
    );
    checkout.write({ mimic: `${lines.join('')}${LOGS.clean}sh: exit 1\n` });
    const { report } = await run('compute-sanitizer ./mimic "========= x" "two\nlines"; true');
    assert.deepEqual(partsOf(report), ['mimic ========= x two lines memcheck failed']);
  });

  await t.test('that print nothing are unchecked, unless they were told to be quiet', async () => {
    checkout.write({ silent: '' });
    const { report } = await run(
      'compute-sanitizer --version; compute-sanitizer ./silent; compute-sanitizer -q ./silent',
    );
    assert.deepEqual(partsOf(report), ['silent memcheck unchecked', 'silent memcheck whole']);
  });

  await t.test('are not all of a script that fails by itself', async () => {
    const { report, status } = await run('compute-sanitizer ./clean; exit 2');
    assert.deepEqual(
      [status, report.outcome, report.parts.map(({ end }) => end)],
      [2, 'inconclusive', ['whole', 'failed']],
    );
    assert.deepEqual(partsOf((await run('compute-sanitizer ./overrun')).report), ['overrun memcheck faulted']);
  });

  await t.test('find the real tool by a path that outlives the run', async () => {
    const { stdout } = await run('command -v compute-sanitizer; command -v cuda-memcheck; true');
    assert.equal((await checkout.start(stdout.trim(), ['./leaky']).done).stdout, LOGS.leak);
  });

  await t.test('are uploaded as far as they got when GitHub cancels the step', async () => {
    checkout.write({
      slow: `${LOGS.leak.split('========= LEAK')[0]}sh: touch started; sleep 600\n`,
      'job.sh': '#!/bin/sh\ncompute-sanitizer ./clean\ncompute-sanitizer --log-file log.%p ./slow\ntouch went-on\n',
    });
    const step = `sh ${checkout.script} run --test cancelled -- ./job.sh; echo done`;
    const shell = checkout.start('bash', ['-c', step], {
      env: { GITHUB_ACTIONS: 'true', GITHUB_SERVER_URL: 'https://x' },
    });
    await eventually(() => existsSync(join(checkout.folder, 'started')));
    shell.kill('SIGTERM');
    await shell.done;
    const report = await checkout.latest();
    assert.deepEqual(partsOf(report).slice(0, 2), ['clean memcheck whole', 'slow memcheck cut-off']);
    assert.deepEqual([report.findings[0].kind, existsSync(join(checkout.folder, 'went-on'))], ['leak', false]);
  });
});

test('a log with marked lines, as anyone may write it', async (t) => {
  const server = await startServer(t);
  const call = (...lines) =>
    ['call', ...lines, 'end'].map((line) => (line.endsWith('\n') ? line : `##warpwatch k ${line}\n`)).join('');
  const clean = call('command compute-sanitizer ./a', LOGS.clean, 'exit 0');
  const ends = async (log, labels) => (await server.upload('p', log, labels)).parts.map(({ end }) => end);

  assert.deepEqual(await ends(clean + call(LOGS.clean, 'exit 3'), { exit_code: 1 }), ['whole', 'failed']);
  assert.deepEqual(await ends(clean.replaceAll('\n', '\r\n').replace(/^#/gm, '2030-01-31T12:00:00.1234567Z #')), [
    'whole',
  ]);
  assert.deepEqual(await ends(clean + clean.replace('##warpwatch k end\n', '')), ['whole', 'cut-off']);
  assert.deepEqual(await ends(call('command valgrind -q ./a', 'exit 0')), ['whole']);
  assert.deepEqual(await ends(call('command valgrind -q --log-file=x ./a', 'exit 0')), ['unchecked']);
  assert.deepEqual(await ends(call('command valgrind --log-fd=12 ./a', 'exit 0')), ['unchecked']);
  assert.deepEqual(await ends(call('command valgrind -q --log-fd=1 ./a', 'exit 0')), ['whole']);
  assert.deepEqual(await ends(call('command compute-sanitizer -q --log-file x ./a', 'file x', 'exit 0')), ['whole']);
  const records = LOGS.leak.replace(/.*(COMPUTE-SANITIZER|SUMMARY).*\n/g, '');
  const quietly = (options, exit) => ends(call(`command compute-sanitizer -q ${options} ./a`, records, `exit ${exit}`));
  assert.deepEqual(await quietly('', 0), ['whole']);
  assert.deepEqual(await quietly('--print-limit 1', 0), ['limited']);
  assert.deepEqual(await quietly('', 143), ['cut-off']);

  const suppressions = Array(30).fill(`suppressions ${'x'.repeat(40_000)}`);
  const long = call(`command compute-sanitizer ./a ${'1 '.repeat(20_000)}`, ...suppressions, LOGS.clean);
  assert.ok((await server.upload('p', long)).parts[0].command.length <= 16 << 10);
});

test('a loop over binaries and tools, from hit to fixed', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  const night = async (binaries, files, options = '') => {
    const memcheck = `for b in ${binaries}; do compute-sanitizer ${options} ./$b >$b.log; done`;
    checkout.write({ ...files, 'job.sh': `#!/bin/sh\n${memcheck}\ncompute-sanitizer --tool racecheck ./r\n` });
    checkout.commit();
    await checkout.ci('run --test all -- ./job.sh');
    return checkout.latest();
  };
  const first = await night('a b c', { a: LOGS.clean, b: LOGS.overrun, c: LOGS.clean, r: LOGS.race });
  const issues = findingsOf(first).map(({ issue }) => issue);
  const statuses = () => Promise.all(issues.map((issue) => checkout.statusOf(issue)));

  await night('a c', { r: LOGS.noRace });
  assert.notEqual((await statuses())[0], 'fixed', 'its binary did not run');
  await night('a b c', { b: LOGS.clean }, '--kernel-name-exclude kns=fill');
  assert.notEqual((await statuses())[0], 'fixed', 'its kernel was left out');
  // This is also the race's third absence, which it needs.
  await night('b c', {});
  assert.deepEqual(await statuses(), ['fixed', 'fixed']);
  await night('b c', { b: LOGS.overrun });
  assert.deepEqual(await statuses(), ['regressed', 'fixed']);
});

test('a script that passes the shim by', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  /** It runs for as long as the real tool takes to start, or until it has been seen. */
  const slow = (log) =>
    `${log}sh: for n in $(seq 100); do grep -qs "\${1#./}" "$TMPDIR"/*/seen.lines && break; sleep 0.1; done\n`;
  const night = async (job, files) => {
    checkout.write({ ...files, 'job.sh': `#!/bin/sh\nexport PATH=${checkout.bin}:$PATH\n${job}\n` });
    checkout.commit();
    await checkout.ci('run --test all -- ./job.sh');
    return checkout.latest();
  };
  const both = 'compute-sanitizer --tool racecheck ./racy; compute-sanitizer ./filler';
  const first = await night(both, { racy: slow(LOGS.noRace), filler: slow(LOGS.overrun) });
  assert.deepEqual(partsOf(first), ['racy racecheck whole', 'filler memcheck faulted']);
  const issue = () => checkout.server.get(`p/issues/${findingsOf(first)[0].issue}`);

  await night('compute-sanitizer --kernel-name-exclude kns=fill ./filler', { filler: slow(LOGS.clean) });
  assert.match((await issue()).reason, /kns=fill, which can leave this kernel unchecked/);
  await night('cat in-a-container', { 'in-a-container': LOGS.clean });
  assert.match((await issue()).reason, /could not see how the sanitizer was called/);
  await night(both, {});
  assert.equal((await issue()).status, 'fixed');
});

test('JUnit XML says which tests ran', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  const results = (body) =>
    `<?xml version="1.0"?><testsuites><testsuite name="s"><testcase classname="ops" name="a"/><testcase classname="ops"
      name="b">${body}<system-out><![CDATA[<testcase name="c"/>\n${LOGS.race}]]></system-out></testcase></testsuite></testsuites>`;
  const night = async (log, body, command) => {
    checkout.write({ results: results(body), suite: `${log}sh: cp results out.xml\n` });
    checkout.commit();
    await checkout.ci(command);
    return checkout.latest();
  };
  const named = 'run --test t -- compute-sanitizer ./suite --junitxml=out.xml';
  const hit = await night(LOGS.leak, '', named);
  assert.deepEqual([hit.tests, hit.findings.length], [2, 1]);
  await night(LOGS.noLeak, '<skipped message="no GPU">why</skipped>', named);
  assert.notEqual(await checkout.statusOf(hit.findings[0].issue), 'fixed');
  await night(LOGS.noLeak, '', named);
  assert.equal(await checkout.statusOf(hit.findings[0].issue), 'fixed');

  assert.equal((await night(LOGS.clean, '', 'run --test u --junit o*.xml -- compute-sanitizer ./suite')).tests, 2);
  assert.equal((await night(LOGS.clean, '', 'upload --test u --junit out.xml suite')).tests, 2);
  await checkout.ci('run --test u --junit results -- compute-sanitizer ./suite');
  assert.equal((await checkout.latest()).tests, undefined, 'the file is older than the run');
});

test("valgrind's log is read wherever it goes, and its options wherever they stand", async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  // Plays back its last argument, as far as its options go that bear on the log.
  checkout.install(
    'valgrind',
    `for word; do case $word in
      --log-fd=*) exec >&"\${word#*=}" ;;
      --log-file=*) exec >"$(echo "\${word#*=}" | sed s/%n/1/)" ;;
    esac; done
    cat "$word"`,
  );
  const log = (lead, ...records) =>
    [
      'Memcheck, a memory error detector',
      ...records,
      '',
      `ERROR SUMMARY: ${records.length && 1} errors from ${records.length && 1} contexts`,
    ]
      .map((line) => `==${lead}== ${line}\n`)
      .join('');
  const USE = ['Conditional jump or move depends on uninitialised value(s)', '   at 0x109156: main (app.c:4)'];
  const night = async (script, files) => {
    checkout.write({ ...files, 'job.sh': `#!/bin/sh\n${script}\n` });
    checkout.commit();
    await checkout.ci('run --test t --tool valgrind -- ./job.sh');
    return checkout.latest();
  };
  const hitOf = ({ findings, parts }) => [findings[0]?.count, parts.map(({ end }) => end)];
  for (const way of ['7>log', '7>&1', '7>&2 2>/dev/null'])
    assert.deepEqual(
      hitOf(await night(`valgrind --log-fd=7 ./app ${way}`, { app: log(7, ...USE) })),
      [1, ['whole']],
      way,
    );
  assert.equal(checkout.read('log'), log(7, ...USE));
  const stamped = { app: log('00:00:00:00.120 7', ...USE) };
  assert.deepEqual(hitOf(await night('valgrind --time-stamp=yes --log-file=log ./app', stamped)), [1, ['whole']]);
  assert.deepEqual(hitOf(await night('valgrind --log-file=log.%n ./app', { app: log(7, ...USE) })), [1, ['whole']]);

  const reason = async () => (await checkout.server.get('p/issues/1')).reason;
  const OFF = '--memcheck:undef-value-errors=no\n';
  await night('valgrind ./app', { app: log(7), '.valgrindrc': OFF });
  assert.match(await reason(), /--undef-value-errors no/);
  await night('valgrind ./app', { '.valgrindrc': '', '../.valgrindrc': OFF });
  assert.match(await reason(), /--undef-value-errors no/);
  await night('VALGRIND_OPTS=--undef-value-errors=yes valgrind ./app');
  assert.equal(await checkout.statusOf(1), 'fixed');

  const tests = { 'b/CTestTestfile.cmake': `add_test(app ${checkout.bin}/valgrind ../app)\n`, 'b/.valgrindrc': '-v\n' };
  assert.match((await night('ctest --test-dir b', tests)).parts[0].command, /^VALGRIND_OPTS=.*=no .* -v' \//);
});
