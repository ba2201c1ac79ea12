// A command beneath the CI script starts, gets its signals and ends as it would by itself, and all its output is kept.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Checkout } from '../support/checkout.mjs';
import { startServer } from '../support/server.mjs';
import { LOGS } from '../support/story.mjs';

const until = (condition) => `for n in $(seq 1000); do ${condition} && break; sleep 0.01; done`;

test('beneath the CI script', async (t) => {
  const checkout = await Checkout.create(await startServer(t), 'p');
  checkout.commit();
  // This one runs its program in its own process, as valgrind does. A real tool starts far more slowly than the shim,
  // so this one waits until the shim sleeps in `wait`, which it does after asking for the version.
  checkout.install(
    'valgrind',
    `[ "$1" != --version ] || exec touch "$HOME/asked-$PPID"
    ${until('[ -e "$HOME/asked-$PPID" ] && grep -q "^State:.S" /proc/$PPID/status')}
    exec "$@"`,
  );
  const run = async (...command) => (await checkout.ci(['run', '--test', 't', '--', ...command])).stdout;

  await t.test('only those signals are ignored that the caller ignores', async () => {
    const ignored = 'grep SigIgn /proc/self/status';
    const script = `${ignored}; valgrind ${ignored}; trap '' INT; valgrind ${ignored}; valgrind ${ignored} & wait`;
    assert.deepEqual((await run('sh', '-c', script)).match(/.$/gm), ['0', '0', '2', '6']);
  });

  await t.test('INT reaches a tool in the background', async () => {
    const program = `$SIG{INT} = sub { print "got INT\\n"; exit }; open my $file, ">", "ready"; sleep 10`;
    const script = `valgrind perl -e '${program}' & ${until('[ -e ready ]')}; kill -INT $!; wait`;
    assert.equal(await run('sh', '-c', script), 'got INT\n');
  });

  await t.test('the shim ends by the signal or with the code that the tool did', async () => {
    const ending = (how) => `system "valgrind", "sh", "-c", q(${how}); print $? & 127, " ", $? >> 8, "\\n";`;
    const endings = ['kill -ABRT $$', 'exit 134', 'kill -INT $$'].map(ending).join('');
    assert.equal(await run('perl', '-e', endings), '6 0\n0 134\n2 0\n');
  });

  await t.test('the shim ends by the signal also where sh is bash', async () => {
    const perl = `system "bash", "--posix", $ARGV[0], "sh", "-c", q(kill -ABRT $$); print $? & 127`;
    assert.equal(await run('sh', '-c', `perl -e '${perl}' "$(command -v valgrind)"`), '6');
  });

  await t.test('a call that was told to stop is unfinished, and one that got USR1 is not', async () => {
    for (const [signal, outcome] of [
      ['TERM', 'inconclusive'],
      ['USR1', 'clean'],
    ]) {
      const program = `trap "exit 0" ${signal}; kill -${signal} $PPID; ${until('false')}`;
      await run('sh', '-c', `valgrind sh -c '${program}'`);
      assert.equal((await checkout.latest()).outcome, outcome, signal);
    }
  });

  await t.test("a signal to the process group does not lose the tool's last words", async () => {
    const program = `trap "" ABRT; kill -ABRT 0; echo last words`;
    assert.equal(await run('sh', '-c', `setsid -w valgrind sh -c '${program}'`), 'last words\n');
  });

  await t.test('the tool does not outlive a shim that is killed', async () => {
    const runs = 'grep -qs "(sleep) S" "/proc/$(cat tool)/stat"';
    const script = `valgrind sh -c 'echo $$ >tool; exec sleep 20' & ${until(`[ -s tool ] && ${runs}`)}
      kill -KILL $!; ${until(`! ${runs}`)}; ${runs} || echo gone`;
    assert.match(await run('sh', '-c', script), /gone\n$/);
  });

  await t.test('the tool gets its input, and every descriptor of its caller', async () => {
    const all = [3, 4, 5, 6, 7, 8, 9];
    const program = `cat; ${all.map((number) => `echo ${number} >&${number};`).join(' ')}`;
    await run(
      'sh',
      '-c',
      `exec >own ${all.map((number) => `${number}>&1`).join(' ')}; echo in | valgrind sh -c '${program}'`,
    );
    assert.deepEqual(checkout.read('own').trim().split('\n').sort(), [...all.map(String), 'in']);
  });

  await t.test('the end of the log waits for a console that is stalled', async () => {
    checkout.write({ wordy: `${'out: a line of the program\n'.repeat(4500)}${LOGS.leak}` });
    // The console reads nothing until the script has used up its short waits, which here take no time.
    const real = (await checkout.start('sh', ['-c', 'command -v sleep']).done).stdout.trim();
    checkout.install('sleep', `[ "$1" = 0.002 ] || { [ "$1" = 0.2 ] || : >"$HOME/resume"; exec ${real} "$1"; }`);
    const job = `{ sh "$0" run --test stalled -- compute-sanitizer ./wordy; : >"$HOME/resume"; } |
      { until [ -e "$HOME/resume" ]; do ${real} 0.05; done; cat; }`;
    const { stdout } = await checkout.start('sh', ['-c', job, checkout.script]).done;
    assert.ok(stdout.endsWith(LOGS.leak));
    assert.deepEqual(
      (await checkout.latest()).parts.map(({ end }) => end),
      ['whole'],
    );
  });
});
