// What only the server's admins do: projects, accounts and the tokens of shared workers.
import type { User } from 'api-schema';
import { AuditLog, SecretDialog, TokenTable } from '../components/admin';
import { confirmThen, FormDialog, openDialog } from '../components/dialog';
import { Button, Form, Input } from '../components/form';
import { Card, Empty, Loaded, PageHeader, Pager, pageCursor, TabbedPages, Table } from '../components/layout';
import { Menu } from '../components/menu';
import { Badge, Time } from '../components/text';
import { type Body, patch, post, remove } from '../lib/api';
import { relativeTime } from '../lib/format';
import { useQuery } from '../lib/query';
import { go, href, leaveAfter } from '../lib/router';
import { useMe } from '../lib/session';

function NewProject() {
  return (
    <Card title="New project">
      <Form
        action="Create project"
        draft="project"
        onSubmit={async (values) => {
          const settings = { name: values.text('name'), default_branch: values.text('default_branch') };
          await leaveAfter(post('/projects', {}, settings), ({ name }) => go(href(['p', name])));
          values.markSent();
        }}
      >
        <Input label="Name" name="name" help="Usually the repository’s. It is part of the upload address." required />
        <Input label="Default branch" name="default_branch" defaultValue="main" required />
      </Form>
    </Card>
  );
}

export function WelcomePage() {
  if (!useMe().server_admin) {
    return <Empty title="You are not in any project yet">Ask a project’s admin for an invitation link.</Empty>;
  }
  return (
    <div class="narrow-page">
      <PageHeader title="Welcome to Warpwatch" note="A project holds one codebase’s reports, issues and people." />
      <NewProject />
    </div>
  );
}

type UserChange = Body<'patch', '/users/{user}'>;

/** What a change takes away that the admin can't give back. */
function lossOf({ server_admin, single_sign_on, disabled }: UserChange, user: User, isMe: boolean) {
  if (single_sign_on)
    return `The password of ${user.name} is erased, and their sessions end. They can then sign in only through the proxy.`;
  if (single_sign_on === false) return `The sessions of ${user.name} end, and they need a sign-in link to come back.`;
  if (isMe && disabled) return 'You are signed out, and only another server admin can enable you again.';
  if (isMe && server_admin === false) return 'Only another server admin can make you one again.';
}

function UserMenu({ user }: { user: User }) {
  const params = { user: user.name };
  const isMe = user.name === useMe().name;
  const change = (label: string, body: UserChange) => {
    const run = () => patch('/users/{user}', params, body);
    const text = lossOf(body, user, isMe);
    return text
      ? {
          label: `${label}…`,
          run: () => confirmThen({ title: `Change the account of ${user.name}?`, text, action: label }, run),
        }
      : { label, run };
  };
  const makeLink = async () => {
    const { url, expires_at } = await post('/users/{user}/sign-in-link', params);
    openDialog(
      <SecretDialog title={`Sign-in link for ${user.name}`} what="the link" secret={url}>
        It works once, and expires {relativeTime(expires_at)}.
      </SecretDialog>,
    );
  };
  return (
    <Menu
      label="Change"
      name={`Change ${user.name}`}
      items={[
        !user.single_sign_on && { label: 'Make a sign-in link', run: makeLink },
        change(user.server_admin ? 'Remove as server admin' : 'Make server admin', {
          server_admin: !user.server_admin,
        }),
        change(user.single_sign_on ? 'Use a password' : 'Use single sign-on', { single_sign_on: !user.single_sign_on }),
        change(user.disabled ? 'Enable' : 'Disable', { disabled: !user.disabled }),
      ]}
    />
  );
}

function Users({ query }: { query: URLSearchParams }) {
  const page = useQuery('/users', { cursor: pageCursor(query) });
  return (
    <Card title="Users" note="People get an account through a project’s invitation." flush>
      <Loaded query={page}>
        {({ users, next }) => (
          <>
            <Table label="users" columns={['Name', 'Signs in by', 'Joined', 'Last sign-in', '']}>
              {users.map((user) => (
                <tr key={user.name}>
                  <td class="fill">
                    {user.name} {user.server_admin && <Badge tone="blue">server admin</Badge>}{' '}
                    {user.disabled && <Badge tone="amber">disabled</Badge>}
                  </td>
                  <td>{user.single_sign_on ? 'single sign-on' : user.has_password ? 'password' : 'link'}</td>
                  <td>
                    <Time at={user.created_at} />
                  </td>
                  <td>
                    <Time at={user.signed_in_at} />
                  </td>
                  <td class="actions">
                    <UserMenu user={user} />
                  </td>
                </tr>
              ))}
            </Table>
            <Pager query={query} next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function WorkerTokens() {
  const list = useQuery('/worker-tokens', {});
  const dialog = (
    <FormDialog
      title="New worker token"
      action="Make token"
      draft="worker token"
      onSubmit={async (values) => {
        const { secret } = await post('/worker-tokens', {}, { name: values.text('name') });
        return (
          <SecretDialog title="Worker token" what="the token" secret={secret}>
            Give it to warpwatch-worker on the GPU host.
          </SecretDialog>
        );
      }}
    >
      <Input label="Name" name="name" required />
    </FormDialog>
  );
  return (
    <Card
      title="Worker tokens"
      note="For workers that replay for every project."
      actions={
        <Button look="primary" onClick={() => openDialog(dialog)}>
          New token
        </Button>
      }
      flush
    >
      <Loaded query={list}>
        {({ tokens }) => <TokenTable tokens={tokens} revoke={(token) => remove('/worker-tokens/{token}', { token })} />}
      </Loaded>
    </Card>
  );
}

function Audit({ query }: { query: URLSearchParams }) {
  return <AuditLog log={useQuery('/audit', { cursor: pageCursor(query) })} query={query} />;
}

const TABS = { users: Users, 'new-project': NewProject, 'worker-tokens': WorkerTokens, 'audit-log': Audit };

export function ServerPage({ tab, query }: { tab?: string; query: URLSearchParams }) {
  if (!useMe().server_admin) return <Empty title="Only the server’s admins can open this page" />;
  return (
    <div class="narrow-page">
      <PageHeader title="Server" />
      <TabbedPages label="Server" pages={TABS} tab={tab} query={query} hrefOf={(name) => href(['server', name])} />
    </div>
  );
}
