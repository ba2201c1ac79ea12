import type { IssueRow, MutePattern, MuteRule } from 'api-schema';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CancelButton, confirmThen, Dialog, finishDialog, openDialog } from '../components/dialog';
import { FileDrop } from '../components/file-drop';
import { useFilterValues } from '../components/filters';
import { Button, Form, FormValues, Input } from '../components/form';
import { Icon } from '../components/icon';
import { IssueList } from '../components/issue-list';
import { Card, Empty, Loaded, Notice, PageHeader, Table } from '../components/layout';
import { MuteFields, MuteTerms, readMute, readScope } from '../components/mute';
import { Badge, Time } from '../components/text';
import { notify } from '../components/toast';
import { apiUrl, lookUp, post, type Reply, remove, upload } from '../lib/api';
import { number, plural } from '../lib/format';
import { useQuery } from '../lib/query';
import { useProject } from '../lib/session';

type Preview = Reply<'post', '/projects/{project}/mute-rules/preview'>;

const MATCH_FIELDS = ['title', 'kernel', 'file', 'kind', 'error'] as const;

/** A rule is saved only in the form in which its matches were last shown. */
export function MuteRuleDialog({ match = {} }: { match?: MutePattern }) {
  const { project } = useProject();
  const kinds = useFilterValues()?.kind;
  const [preview, setPreview] = useState<Preview & { of: string }>();
  const shown = useRef<HTMLDivElement>(null);
  const readTerms = (values: FormValues) => ({ match: values.filled(MATCH_FIELDS), scope: readScope(values) });
  const submit = async (values: FormValues, form: HTMLFormElement) => {
    const terms = readTerms(values);
    const of = JSON.stringify(terms);
    if (preview?.of !== of) {
      const matches = await lookUp('/projects/{project}/mute-rules/preview', { project }, terms);
      // A field may have been edited while the server looked.
      if (of === JSON.stringify(readTerms(new FormValues(form)))) setPreview({ ...matches, of });
      return;
    }
    await post('/projects/{project}/mute-rules', { project }, { ...readMute(values), ...terms });
    notify('Added the mute rule.');
    finishDialog(values, form);
  };
  // This brings the matches into view, and takes the focus off the form, so that a second Enter doesn't save it.
  useLayoutEffect(() => shown.current?.focus(), [preview]);
  return (
    <Dialog title="New mute rule" wide>
      <div onInput={() => setPreview(undefined)}>
        <Form
          action={preview ? 'Save rule' : 'Show what it matches'}
          draft={`mute rule ${JSON.stringify(match)}`}
          buttons={<CancelButton />}
          onSubmit={submit}
        >
          <p class="muted">An issue must match every field that you fill in. * is a wildcard.</p>
          <Input label="Title" name="title" placeholder="* in MyFunctor" defaultValue={match.title} />
          <div class="field-grid">
            <Input label="Kernel" name="kernel" placeholder="cusparse::*" defaultValue={match.kernel} />
            <Input label="File" name="file" placeholder="third_party/*" defaultValue={match.file} />
            <Input label="Kind" name="kind" placeholder="leak" defaultValue={match.kind} suggestions={kinds} />
            <Input label="API error" name="error" placeholder="cudaErrorNoDevice" defaultValue={match.error} />
          </div>
          <MuteFields />
          {preview && (
            <div ref={shown} tabIndex={-1}>
              <Card title={`It matches ${plural(preview.count, 'issue')} today`} flush>
                <IssueList issues={preview.issues} />
              </Card>
            </div>
          )}
        </Form>
      </div>
    </Dialog>
  );
}

/** A file is imported only after its matches were shown. */
function ImportDialog() {
  const { project } = useProject();
  const [chosen, setChosen] = useState<{ file: File; preview: Reply<'post', '/projects/{project}/suppressions'> }>();
  const [error, setError] = useState<Error>();
  const choose = ([file]: File[]) => {
    if (!file) return;
    setChosen(undefined);
    setError(undefined);
    upload('/projects/{project}/suppressions/preview', { project }, file).then(
      (preview) => setChosen({ file, preview }),
      setError,
    );
  };
  const save = async (file: File, values: FormValues, form: HTMLFormElement) => {
    const { added } = await upload('/projects/{project}/suppressions', { project, ...values.filled(['reason']) }, file);
    notify(`Added ${plural(added, 'mute rule')}.`);
    finishDialog(values, form);
  };
  return (
    <Dialog title="Import a suppressions file" wide>
      <FileDrop onFiles={choose}>
        {chosen?.file.name ?? 'Choose or drop the XML file that compute-sanitizer’s --suppressions takes'}
      </FileDrop>
      {error && <Notice tone="red">{error.message}</Notice>}
      {chosen && (
        <Form
          action={`Add ${plural(chosen.preview.added, 'rule')}`}
          draft="import"
          buttons={<CancelButton />}
          onSubmit={(values, form) => save(chosen.file, values, form)}
        >
          <p class="muted">
            Each new record becomes a rule.
            {chosen.preview.known > 0 && ` Already known: ${number(chosen.preview.known)}.`}
            {chosen.preview.ignored > 0 &&
              ` Of a kind that the tool can’t suppress: ${number(chosen.preview.ignored)}.`}
          </p>
          <Input label="Reason" name="reason" help="For the records that have no comment above them." />
          <Card title={`They match ${plural(chosen.preview.count, 'issue')} today`} flush>
            <IssueList issues={chosen.preview.issues} />
          </Card>
        </Form>
      )}
    </Dialog>
  );
}

function RuleRow({ rule }: { rule: MuteRule }) {
  const { project, may, link } = useProject();
  const question = { title: 'Remove this rule?', text: 'What it alone mutes counts again.', action: 'Remove' };
  const { suppression, ...patterns } = rule.match;
  const askToRemove = () =>
    confirmThen(question, () => remove('/projects/{project}/mute-rules/{rule}', { project, rule: rule.id }));
  return (
    <tr>
      <td class="fill">
        {Object.entries(patterns).map(([name, pattern]) => (
          <div key={name}>
            <span class="muted">{name}</span> <code>{pattern}</code>
          </div>
        ))}
        {suppression && (
          <Button
            look="link"
            onClick={() =>
              openDialog(
                <Dialog title="Suppression record" wide>
                  <pre>{suppression}</pre>
                </Dialog>,
              )
            }
          >
            Suppression record
          </Button>
        )}
      </td>
      <td class="fill">
        {rule.reason} {rule.expired && <Badge tone="amber">expired</Badge>}
        <div class="muted">
          <MuteTerms mute={rule} />
        </div>
      </td>
      <td>
        <a href={link(['issues'], { view: 'all', branch: '*', rule: rule.id })}>{plural(rule.issues, 'issue')}</a>
      </td>
      <td>{number(rule.hits)}</td>
      <td>
        <Time at={rule.at} /> by {rule.by}
      </td>
      <td class="actions">
        {may('triage') && (
          <Button look="small" onClick={askToRemove}>
            Remove
          </Button>
        )}
      </td>
    </tr>
  );
}

const listMutes = ({ triage }: IssueRow) =>
  triage.mutes.map((mute) => (
    <span key={mute.rule}>
      “{mute.reason}” <MuteTerms mute={mute} /> {!mute.applies && <Badge tone="amber">covers no hit</Badge>}
    </span>
  ));

export function MutesPage() {
  const { project, may, link } = useProject();
  const list = useQuery('/projects/{project}/mute-rules', { project });
  const muted = useQuery('/projects/{project}/issues', { project, branch: '*', has_mute: true, limit: 20 });
  return (
    <>
      <PageHeader title="Mutes" note="A muted issue doesn’t fail the gate. Its hits are still counted.">
        <a class="button" href={apiUrl('/projects/{project}/suppressions', { project })} download="suppressions.xml">
          <Icon name="download" />
          Suppressions file
        </a>
        {may('triage') && (
          <Button icon="upload" onClick={() => openDialog(<ImportDialog />)}>
            Import
          </Button>
        )}
        {may('triage') && (
          <Button look="primary" onClick={() => openDialog(<MuteRuleDialog />)}>
            New rule
          </Button>
        )}
      </PageHeader>
      <Card title="Rules" flush>
        <Loaded query={list}>
          {({ rules }) =>
            rules.length ? (
              <Table label="rules" columns={['Matches', 'Reason', 'Mutes', 'Hits', 'Added', '']}>
                {rules.map((rule) => (
                  <RuleRow key={rule.id} rule={rule} />
                ))}
              </Table>
            ) : (
              <Empty>
                No rules yet. A rule mutes issues by title, kernel, file, kind or API error, future ones too.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <Card
        title="Muted issues"
        note="In all of their lanes or in some, on any branch."
        count={muted.data?.total}
        actions={
          muted.data?.next && <a href={link(['issues'], { view: 'all', branch: '*', has_mute: true })}>Show all</a>
        }
        flush
      >
        <Loaded query={muted}>
          {({ issues }) =>
            issues.length ? <IssueList issues={issues} note={listMutes} /> : <Empty>Nothing is muted.</Empty>
          }
        </Loaded>
      </Card>
    </>
  );
}
