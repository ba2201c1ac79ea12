// Logs by drop, file chooser or paste. They wait in a list, so that labels can be given before they are sent.
import type { Report } from 'api-schema';
import { useRef } from 'preact/hooks';
import { Snippet } from '../components/copy';
import { FileDrop } from '../components/file-drop';
import { useFilterValues } from '../components/filters';
import { Button, Form, type FormValues, Input, Select } from '../components/form';
import { useIssueLink } from '../components/issue-list';
import { Card, Notice, PageHeader } from '../components/layout';
import { findingName, OutcomeBadge } from '../components/report-parts';
import { notifyFailure } from '../components/toast';
import { bytes, plural, sentence } from '../lib/format';
import { useListeners } from '../lib/listeners';
import { useProject } from '../lib/session';
import { SANITIZERS } from '../lib/tools';
import {
  addUploads,
  type Batch,
  batchFor,
  cancelUpload,
  removeUploads,
  sendUploads,
  type Upload,
  type UploadLabels,
  useUploads,
} from '../lib/uploads';

const LABELS = ['test', 'branch', 'commit', 'tool', 'config', 'cuda', 'gpu', 'exit_code'] as const;
const MAX_FINDINGS_SHOWN = 10;

export function CiCommands() {
  const { project, link, may } = useProject();
  const server = new URL('.', location.href).href.replace(/\/$/, '');
  const commands = [
    `export WARPWATCH_URL=${server} WARPWATCH_PROJECT=${project}`,
    'curl -fsSO "$WARPWATCH_URL/ci.sh"',
    'sh ci.sh run --test my_test -- compute-sanitizer ./my_test',
  ].join('\n');
  return (
    <div class="stack">
      <Snippet text={commands} what="the commands" />
      <p class="muted">
        Run this in your checkout, with a token that has the upload scope in <code>WARPWATCH_TOKEN</code>.{' '}
        {may('administer-project') ? <a href={link(['settings', 'tokens'])}>Make one</a> : 'An admin can make one'}.
      </p>
    </div>
  );
}

function Result({ report }: { report: Report }) {
  const issueLink = useIssueLink();
  const findings = report.findings.filter((finding) => finding.issue);
  return (
    <>
      {findings.slice(0, MAX_FINDINGS_SHOWN).map((finding, index) => (
        <a key={index} class="clip block" href={issueLink({ id: finding.issue ?? 0, branch: report.labels.branch })}>
          #{finding.issue} {findingName(finding)}
        </a>
      ))}
      {findings.length > MAX_FINDINGS_SHOWN && <p>and {findings.length - MAX_FINDINGS_SHOWN} more</p>}
      {[...report.reasons, ...(report.notes ?? [])].map((text) => (
        <p key={text} class="muted">
          {sentence(text)}
        </p>
      ))}
    </>
  );
}

type Send = (items: Upload[], batch: Batch) => Promise<void>;

function UploadControls({ item, send }: { item: Upload; send: Send }) {
  const { file, batch, sending, report } = item;
  const { link } = useProject();
  if (report) {
    return (
      <>
        <OutcomeBadge report={report} />
        <a href={link(['reports', report.id])}>Report {report.id}</a>
      </>
    );
  }
  // The server has all of it, and stores it whether or not anybody waits for the reply.
  if (sending?.fraction === 1) return <span class="muted">Storing…</span>;
  if (sending) {
    return (
      <>
        <progress value={sending.fraction ?? 0} aria-label={`Sending ${file.name}`} />
        <Button key="cancel" look="small" onClick={() => cancelUpload(item)}>
          Cancel
        </Button>
      </>
    );
  }
  return (
    <>
      {batch && (
        <Button look="small" title="With the labels and the run that it had" onClick={() => send([item], batch)}>
          Retry
        </Button>
      )}
      <Button look="small" onClick={() => removeUploads([item])}>
        Remove
      </Button>
    </>
  );
}

function UploadRow({ item, send }: { item: Upload; send: Send }) {
  const { file, cutOff, report, error } = item;
  return (
    <li>
      <div class="row spread">
        <span class="clip">
          <strong>{file.name}</strong> <span class="muted">{bytes(file.size)}</span>
        </span>
        <span class="row">
          <UploadControls item={item} send={send} />
        </span>
      </div>
      {cutOff && <p class="muted">Cancelled on its way. If all of it had arrived, it is among the reports.</p>}
      {error && <Notice tone="red">{error.message}</Notice>}
      {report && <Result report={report} />}
    </li>
  );
}

function LabelFields() {
  const known = useFilterValues();
  const { default_branch } = useProject().settings;
  return (
    <div class="field-grid">
      <Input label="Test" name="test" suggestions={known?.test} help="Needed to show a fix." />
      <Input label="Branch" name="branch" suggestions={known?.branch} placeholder={default_branch} />
      <Input label="Commit" name="commit" />
      <Select label="Tool" name="tool" choices={[['', 'as the log shows'], ...SANITIZERS, ['none', 'no sanitizer']]} />
      <Input label="Exit code" name="exit_code" help="0 shows that a silent tool found nothing." />
      <Input label="Config" name="config" suggestions={known?.config} />
      <Input label="CUDA" name="cuda" suggestions={known?.cuda} />
      <Input label="GPU" name="gpu" suggestions={known?.gpu} />
    </div>
  );
}

export function UploadPage() {
  const { project, may } = useProject();
  const page = useRef<HTMLDivElement>(null);
  const items = useUploads(project);
  const waiting = items.filter(({ batch }) => !batch);
  const stored = items.filter(({ report }) => report);
  const add = (files: File[]) => addUploads(project, files);

  useListeners((signal) => {
    const onPaste = ({ clipboardData, target }: ClipboardEvent) => {
      if (!clipboardData || (target as Element).matches('input[type=text]')) return;
      const text = clipboardData.getData('text/plain');
      if (clipboardData.files.length) add([...clipboardData.files]);
      else if (text) add([new File([text], 'Pasted text')]);
    };
    addEventListener('paste', onPaste, { signal });
  }, []);

  const send: Send = async (logs, batch) => {
    await sendUploads(logs, batch);
    const failed = logs.find(({ error }) => error);
    if (failed && !page.current) notifyFailure(`${failed.file.name} was not uploaded. ${failed.error?.message}`);
  };
  const submit = (values: FormValues) => {
    if (!waiting.length) throw new Error('Drop, choose or paste a log first.');
    return send(waiting, batchFor(waiting, { ...(values.filled(LABELS) as UploadLabels), project }));
  };

  return (
    <div ref={page} class="narrow-page">
      <PageHeader
        title="Upload"
        note="Output of compute-sanitizer, a host sanitizer, valgrind or a plain test run, as it is or compressed."
      />
      {may('upload') ? (
        <Card title="From this browser">
          <Form
            action={waiting.length > 1 ? `Upload ${plural(waiting.length, 'log')}` : 'Upload'}
            draft="upload"
            buttons={stored.length > 0 && <Button onClick={() => removeUploads(stored)}>Clear the results</Button>}
            onSubmit={submit}
          >
            <FileDrop multiple onFiles={add}>
              <strong>Drop logs here</strong>, choose them, or paste one anywhere on this page. Logs that are sent
              together are one run.
            </FileDrop>
            {items.length > 0 && (
              <ul class="list card" aria-label="Logs">
                {items.map((item) => (
                  <UploadRow key={item.id} item={item} send={send} />
                ))}
              </ul>
            )}
            <LabelFields />
          </Form>
        </Card>
      ) : (
        <Notice>Your role doesn’t let you upload to this project.</Notice>
      )}
      <Card title="From CI">
        <CiCommands />
      </Card>
    </div>
  );
}
