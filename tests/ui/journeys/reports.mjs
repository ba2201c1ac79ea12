import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { capture, eventually, startServer } from '../../support/server.mjs';
import { LAN_NAME } from '../browser.mjs';
import { file } from './seed.mjs';

const golden = (name) => readFileSync(new URL(`../../golden/${name}.log`, import.meta.url), 'utf8');
const renamed = (symbol) => capture('off-by-one').replaceAll('fill(float *, int)', symbol);

export default {
  async 'a host fault is drawn against its allocation, with each stack under its role'({ project, admin }) {
    await admin.open(`p/${project}/upload`);
    await admin.choose(file('unit.log', golden('host/asan-gcc-freed-by-thread')));
    await admin.page.getByLabel('Tool').selectOption('asan');
    await admin.fill({ Test: 'unit', 'Exit code': '1' });
    await admin.page.getByRole('button', { name: 'Upload' }).click();
    await admin.page.getByRole('link', { name: /^#\d+ / }).click();
    await admin.sees(/freed allocation, 4 bytes/, admin.page.getByRole('figure'));
    const roles = await admin.card('Stacks').getByRole('heading', { level: 3 }).allTextContents();
    assert.deepEqual(roles, ['The read', 'Allocated', 'Freed', 'Thread T1 created by T0 here']);
    await admin.audit();
  },

  async 'a fault in a Thrust kernel goes by its functor'({ project, admin }) {
    await admin.open(`p/${project}/upload`);
    await admin.choose(file('reset.log', capture('thrust-reset')));
    await admin.page.getByRole('button', { name: 'Upload' }).click();
    await admin.sees(/^#\d+ Out-of-bounds write in Reset$/);
    await admin.page.getByRole('link', { name: /^Report \d+/ }).click();
    await admin.sees('Out-of-bounds write in Reset', admin.card('Findings'));
  },

  async 'a chosen, a dropped and a pasted log become issues that lead back to the record'({ server, project, admin }) {
    const source_url = 'https://git.example/solver/blob/{commit}/{file}#L{line}';
    await server.call('PATCH', project, { json: { source_url } });
    await admin.open(`p/${project}/upload`);
    await admin.choose(file('fill.log', capture('off-by-one')));
    const dataTransfer = await admin.page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], 'leak.log'));
      return transfer;
    }, capture('leak'));
    await admin.page.locator('.file-drop').dispatchEvent('drop', { dataTransfer });
    await admin.page.evaluate((text) => navigator.clipboard.writeText(text), capture('race'));
    await admin.page.getByRole('heading', { level: 1 }).click();
    await admin.press('Control+v');
    await admin.fill({ Test: 'unit', Commit: 'c0ffee' });
    await admin.click('Upload 3 logs');
    await admin.sees(/^#\d+ Leak/);
    await admin.sees(/^#\d+ Race/);
    await admin.audit();

    await admin.page.getByRole('link', { name: /Out-of-bounds write in fill/ }).click();
    const picture = admin.page.getByRole('figure');
    await admin.sees('elements 0 to 199', picture);
    await admin.sees('element 200', picture);
    await admin.sees('(72, 0, 0)', admin.card('Faulting threads'));
    await admin.page.locator('.hint').first().waitFor();
    // Without source, nothing says which planted.cu the log means.
    await admin.sees('planted.cu:18', admin.card('Stacks'));
    assert.equal(await admin.card('Stacks').getByRole('link').count(), 0);
    await admin.audit();
    await admin.click('Copy as Markdown');
    await admin.sees('Copied the issue.');
    assert.match(await admin.clipboard(), /fill\(float \*, int\)/);

    await admin.click('Open the log');
    await admin.seesExactly('.log-line[aria-current] span', ['========= Invalid __global__ write of size 4 bytes']);
    await admin.audit();
    await admin.click('Delete…');
    await admin.clickToDelete('Delete');
    await admin.page.getByRole('heading', { name: 'Reports' }).waitFor();
    await admin.seesExactly('tbody .badge.red', ['findings', 'findings']);
    await admin.audit();
  },

  async 'an issue is copied in one click over plain HTTP'({ t, stranger }) {
    const server = await startServer(t);
    await server.stop();
    server.args = ['--public-url', server.url.replace('127.0.0.1', LAN_NAME)];
    await server.start();
    await server.upload('demo', capture('off-by-one'));
    const visitor = await stranger();
    await visitor.page.goto(server.signInLink);
    assert.equal(await visitor.page.evaluate(() => 'clipboard' in navigator), false);
    await visitor.click('Out-of-bounds write in fill');
    await visitor.click('Copy as Markdown');
    await visitor.sees('Copied the issue.');
    await visitor.field('Add a comment').press('Control+v');
    assert.match(await visitor.field('Add a comment').inputValue(), /fill\(float \*, int\)/);
  },

  async 'a thread that is nearest to another allocation says so'({ server, project, admin }) {
    const report = await server.upload(project, capture('csr-short-vector', '13.2-library'));
    await admin.open(`p/${project}/issues/${report.findings[0].issue}`);
    await admin.seesExactly('td[data-column="From the allocation"]', ['+488 B', '+496 B', '−8 B from 0x7f48ee800800']);
  },

  async 'a bare fault shows where it was noticed, and the command that finds it'({ server, project, admin }) {
    const report = await server.upload(project, golden('bare/pytest'), { tool: 'none', exit_code: 1 });
    await admin.open(`p/${project}/issues/${report.findings[0].issue}`);
    await admin.sees('Noticed here, some time after the fault', admin.card('Stacks'));
    await admin.seesExactly('.hint code', [
      "PYTORCH_NO_CUDA_MEMORY_CACHING=1 compute-sanitizer python -m pytest 'test_ops.py::TestScatter::test_rows[1.5]'",
    ]);
    await admin.audit();
  },

  async 'a record shows the lines that no field holds'({ server, project, admin }) {
    const report = await server.upload(project, golden('compute-sanitizer/unset-barrier'));
    await admin.open(`p/${project}/issues/${report.findings[0].issue}`);
    await admin.seesExactly('.record-text', [
      'Barrier error detected. Missing init.\nBarrier is located at shared address 0x400',
    ]);
  },

  async 'a kernel name that is HTML stays text'({ server, project, admin }) {
    const html = '<img src=x onerror=alert(1)>';
    const report = await server.upload(project, renamed(`fill${html}(float *)`), { test: `<b id=planted>${html}</b>` });
    const { issue } = report.findings[0];
    await server.call('PATCH', `${project}/issues/${issue}`, { json: { comment: html } });
    await server.caughtUp(project);
    for (const place of [`issues/${issue}`, `reports/${report.id}`, 'reports', 'lanes', 'activity']) {
      await admin.open(`p/${project}/${place}`);
      await admin.page.reload();
      await admin.sees(html);
      assert.equal(await admin.page.locator('main img, #planted').count(), 0);
    }
  },

  async 'a long template name collapses, and no page grows to fit it'({ server, project, admin }) {
    const shape = 'cutlass::gemm::threadblock::MmaMultistage<cutlass::gemm::GemmShape<(int)128, (int)128, (int)32>>';
    const name = `${'sm90_xmma_gemm_bf16bf16_tilesize128x128x64_'.repeat(4)}kernel`;
    const report = await server.upload(
      project,
      renamed(`void ${name}<${Array(30).fill(shape).join(', ')}>(T1::Params)`),
    );
    await server.caughtUp(project);
    for (const place of ['', '/issues', `/reports/${report.id}`, `/issues/${report.findings[0].issue}`]) {
      await admin.open(`p/${project}${place}`);
      await admin.page.reload();
      await admin.sees(/sm90_xmma/);
      await admin.audit();
    }
    await admin.sees(`${name}<…>(T1::Params)`, admin.card('Stacks'));
    await admin.click('full name', admin.card('Stacks'));
    await admin.sees(shape, admin.card('Stacks'));
  },

  async 'the log viewer reaches every line of a log taller than an element can be'({ server, project, admin }) {
    const half = 1_000_000;
    const numbers = (from) => Array.from({ length: half }, (_, n) => `${from + n}\n`).join('');
    const middle = capture('off-by-one');
    const resumesAt = half + middle.split('\n').length;
    const report = await server.upload(project, numbers(1) + middle + numbers(resumesAt));
    const log = admin.page.getByRole('region', { name: 'Lines of the log' });
    const rows = () =>
      log
        .locator('.log-line')
        .evaluateAll((lines) => lines.map(({ children }) => [...children].map((it) => it.textContent)));
    const shows = (holds) =>
      eventually(async () => {
        const lines = await rows();
        assert.ok(lines.length < 100);
        return lines.length && lines.every(([number, text]) => number === text) && holds(lines.map(([n]) => Number(n)));
      }, 30);

    await admin.open(`p/${project}/reports/${report.id}`);
    await admin.seesExactly('.log-line[aria-current] a', [String(half + 2)]);
    await admin.press('n');
    await admin.page.locator('.log-line[aria-current]', { hasText: 'Program hit cudaErrorLaunchFailure' }).waitFor();

    await log.focus();
    await admin.press('End');
    await shows((lines) => lines.at(-1) === report.lines);
    await admin.press('Home', 'ArrowDown');
    await shows(([first]) => first === 2);
    await log.hover();
    await admin.page.mouse.wheel(0, 100);
    await shows(([first]) => first === 7);
    await log.evaluate((view) => view.scrollTo(0, view.scrollHeight / 4));
    await shows(([first]) => Math.abs(first - half / 2) < 100);

    await admin.fill({ 'Go to line': '1765432' });
    await admin.press('Enter');
    await admin.seesExactly('.log-line[aria-current] span', ['1765432']);
    assert.match(admin.page.url(), /line=1765432$/);
  },

  async 'a failure names its cause, and trying again recovers'({ project, admin }) {
    await admin.open(`p/${project}/issues/999999`);
    await admin.page.getByRole('alert').waitFor();
    await admin.expectRefusals(404);
    await admin.seesExactly('[role=alert] button', []);
    await admin.audit();

    await admin.failOnce(/\/reports$/, 500, 'the disk failed');
    await admin.click('Reports');
    await admin.sees('the disk failed');
    await admin.expectRefusals(500);
    await admin.click('Try again');
    await admin.sees('No reports yet');
  },
};
