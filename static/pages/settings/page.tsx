import { AuditLog } from '../../components/admin';
import { confirmThen, FormDialog, openDialog } from '../../components/dialog';
import { Button, Form, Input } from '../../components/form';
import { Card, PageHeader, pageCursor, TabbedPages } from '../../components/layout';
import { notify, notifyNoChange } from '../../components/toast';
import { patch, remove } from '../../lib/api';
import { forgetDrafts } from '../../lib/drafts';
import { useQuery } from '../../lib/query';
import { leaveAfter } from '../../lib/router';
import { useProject } from '../../lib/session';
import { Members } from './members';
import { Tokens } from './tokens';
import { Webhooks } from './webhooks';

function DeleteDialog({ project }: { project: string }) {
  return (
    <FormDialog
      title={`Delete ${project}?`}
      action="Delete for good"
      danger
      onSubmit={async (values) => {
        if (values.text('name') !== project) throw new Error(`Type ${project} to confirm.`);
        const deletion = remove('/projects/{project}', { project }).then(() => forgetDrafts(project));
        // A fresh load, so that nothing of it stays in this tab.
        await leaveAfter(deletion, () => location.replace(location.pathname));
      }}
    >
      <p>
        Its reports, logs, source, issues, comments, mutes, reproducers, webhooks, tokens and audit log are deleted.
        This can’t be undone.
      </p>
      <Input label="The project’s name" name="name" required />
    </FormDialog>
  );
}

function SourceSetting() {
  const { project, settings } = useProject();
  const set = (stores_source: boolean) => patch('/projects/{project}', { project }, { stores_source });
  const turnOn = () =>
    confirmThen(
      {
        title: 'Store source?',
        text: 'From the next upload, the CI script sends the tracked files that a report’s stacks name. Everybody who can read this project sees the lines around each frame.',
        action: 'Store source',
      },
      () => set(true),
    );
  const turnOff = () =>
    confirmThen(
      {
        title: 'Stop storing source?',
        text: 'Every stored source file of this project is deleted for good, and issues no longer show their code.',
        action: 'Delete the source',
      },
      () => set(false),
    );
  return (
    <Card title="Source">
      <div class="row spread">
        <span class="muted">
          {settings.stores_source
            ? 'On: the files that stacks name are stored, to show the code and to follow bugs through edits.'
            : 'Off: issues show no code, and a bug may open a second issue when its kernel is renamed or edited.'}
        </span>
        <Button onClick={settings.stores_source ? turnOff : turnOn}>
          {settings.stores_source ? 'Turn off…' : 'Turn on…'}
        </Button>
      </div>
    </Card>
  );
}

function General() {
  const { project, settings } = useProject();
  return (
    <>
      <Card title="General">
        <Form
          action="Save"
          draft="settings"
          onSubmit={async (values) => {
            const changes = values.edited({
              default_branch: values.text('default_branch'),
              source_url: values.text('source_url') || null,
              commit_url: values.text('commit_url') || null,
              ticket_url: values.text('ticket_url') || null,
              protected_branches: values.words('protected_branches'),
            });
            if (!Object.keys(changes).length) return notifyNoChange();
            await patch('/projects/{project}', { project }, changes);
            // The fields follow the stored settings again.
            values.markSent();
            notify('Saved.');
          }}
        >
          <Input label="Default branch" name="default_branch" defaultValue={settings.default_branch} required />
          <Input
            label="Link to the source"
            name="source_url"
            defaultValue={settings.source_url ?? ''}
            placeholder="https://github.com/ORG/REPO/blob/{commit}/{file}#L{line}"
            help="With {commit}, {file} and {line} to fill in. Stack frames then link to their line."
          />
          <Input
            label="Link to a commit"
            name="commit_url"
            defaultValue={settings.commit_url ?? ''}
            help="With {commit} to fill in. For GitHub, GitLab and their like it follows from the link to the source."
          />
          <Input
            label="Link to a new ticket"
            name="ticket_url"
            defaultValue={settings.ticket_url ?? ''}
            placeholder="https://github.com/ORG/REPO/issues/new?title={title}&body={body}"
            help="With {title}, {body} and {url} to fill in. Each issue then has a button that opens a filled-in ticket."
          />
          <Input
            label="Protected branches"
            name="protected_branches"
            defaultValue={settings.protected_branches.join(' ')}
            placeholder="release/*"
            help="Globs, separated by spaces. An untrusted token can’t upload to these, nor to the default branch."
          />
        </Form>
      </Card>
      <SourceSetting />
      <Card title="Delete this project">
        <div class="row spread">
          <span class="muted">Everything that was uploaded or said here goes with it.</span>
          <Button look="danger" onClick={() => openDialog(<DeleteDialog project={project} />)}>
            Delete project…
          </Button>
        </div>
      </Card>
    </>
  );
}

function Audit({ query }: { query: URLSearchParams }) {
  const { project } = useProject();
  return <AuditLog log={useQuery('/projects/{project}/audit', { project, cursor: pageCursor(query) })} query={query} />;
}

const TABS = { general: General, members: Members, tokens: Tokens, webhooks: Webhooks, 'audit-log': Audit };

export function SettingsPage({ tab, query }: { tab?: string; query: URLSearchParams }) {
  const { may, link, settings } = useProject();
  const isAdmin = may('administer-project');
  return (
    <div class="narrow-page">
      <PageHeader title="Settings" note={!isAdmin && `You are a ${settings.role} here. Only admins change settings.`} />
      <TabbedPages
        label="Settings"
        pages={isAdmin ? TABS : { members: Members }}
        tab={tab}
        query={query}
        hrefOf={(name) => link(['settings', name])}
      />
    </div>
  );
}
