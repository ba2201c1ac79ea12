import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { run } from '../support/programs.mjs';
import { capture, root, startServer } from '../support/server.mjs';

test('make install', async (t) => {
  const stage = mkdtempSync(join(tmpdir(), 'warpwatch-'));
  t.after(() => rmSync(stage, { recursive: true }));
  const read = (path) => readFileSync(join(stage, path), 'utf8');
  const install = async () => {
    const env = { ...process.env, MAKEFLAGS: '' };
    const { status, stderr } = await run('make', ['install', `DESTDIR=${stage}`, 'PREFIX=/usr'], { cwd: root, env });
    assert.equal(status, 0, stderr);
  };
  await install();

  await t.test('gives a server that needs nothing from the checkout', async (t) => {
    const server = await startServer(t, {
      firstStart: true,
      binary: join(stage, 'usr/bin/warpwatch'),
      args: ['--config', join(stage, 'etc/warpwatch/warpwatch.conf')],
      wrapper: ['env', '--chdir=/'],
    });
    await server.upload('p', capture('off-by-one'));
    assert.equal((await server.get('p/issues')).issues[0].kernel, 'fill');
    assert.equal((await server.request('GET', '/static/app.js')).status, 200);
  });

  await t.test('names the final paths in the units, and the options in the man pages', () => {
    const unit = read('usr/lib/systemd/system/warpwatch.service');
    assert.match(unit, /^ExecStart=\/usr\/bin\/warpwatch serve --config \/etc\/warpwatch\/warpwatch.conf$/m);
    assert.match(read('usr/share/man/man1/warpwatch.1'), /\.SS serve[\s\S]*\.B \\-\\-listen=HOST:PORT/);
    assert.match(read('usr/share/man/man1/warpwatch-worker.1'), /\.SS doctor/);
  });

  await t.test('keeps settings that are there', async () => {
    writeFileSync(join(stage, 'etc/warpwatch/warpwatch.conf'), 'mine');
    await install();
    assert.equal(read('etc/warpwatch/warpwatch.conf'), 'mine');
  });
});
