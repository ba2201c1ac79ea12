import { Button, Form, Input } from '../components/form';
import { Card, Loaded, PageHeader, Table } from '../components/layout';
import { Badge, Time } from '../components/text';
import { notify } from '../components/toast';
import { put, remove } from '../lib/api';
import { useQuery } from '../lib/query';
import { useMe } from '../lib/session';
import { browserName } from '../lib/user-agent';
import { NewPasswordInput } from './sign-in';

function CommitAddresses() {
  return (
    <Card title="Your commits">
      <Loaded query={useQuery('/me/commit-addresses', {})}>
        {({ addresses }) => (
          <Form
            action="Save addresses"
            draft="commit-addresses"
            onSubmit={async (values) => {
              await put('/me/commit-addresses', {}, { addresses: values.words('addresses') });
              values.markSent();
              notify('Saved.');
            }}
          >
            <Input
              label="Commit addresses"
              name="addresses"
              defaultValue={addresses.join(' ')}
              placeholder="you@example.com"
              help="As git config user.email prints them, separated by spaces. An issue that your commit may have brought then suggests you as its assignee."
            />
          </Form>
        )}
      </Loaded>
    </Card>
  );
}

function Password() {
  const me = useMe();
  return (
    <Card title="Password">
      <Form
        action="Set password"
        onSubmit={async (values) => {
          const current_password = me.needs_current_password ? values.secret('current') : undefined;
          await put('/me/password', {}, { password: values.secret('password'), current_password });
          values.markSent();
          notify('Your password is set, and your other sessions have ended.');
        }}
      >
        <input type="text" autocomplete="username" value={me.name} readOnly hidden />
        {me.needs_current_password && (
          <Input label="Current password" name="current" type="password" autocomplete="current-password" required />
        )}
        <NewPasswordInput label="New password" />
      </Form>
    </Card>
  );
}

function Sessions() {
  const query = useQuery('/me/sessions', {});
  return (
    <Card title="Sessions" flush>
      <Loaded query={query}>
        {({ sessions }) => (
          <Table label="sessions" columns={['Browser', 'Address', 'Signed in', 'Last used', 'Expires', '']}>
            {sessions.map((session) => (
              <tr key={session.id}>
                <td class="fill" title={session.user_agent}>
                  {browserName(session.user_agent)}
                </td>
                <td>{session.address}</td>
                <td>
                  <Time at={session.created_at} />
                </td>
                <td>
                  <Time at={session.last_used_at} />
                </td>
                <td>
                  <Time at={session.expires_at} />
                </td>
                <td class="actions">
                  {session.current ? (
                    <Badge tone="green">this one</Badge>
                  ) : (
                    <Button look="small" onClick={() => remove('/me/sessions/{session}', { session: session.id })}>
                      End
                    </Button>
                  )}
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
    </Card>
  );
}

export function AccountPage() {
  const me = useMe();
  const bySession = me.via === 'session';
  return (
    <div class="narrow-page">
      <PageHeader title="Account" note={`Signed in as ${me.name}${bySession ? '' : ', by single sign-on'}.`} />
      <CommitAddresses />
      {bySession && <Password />}
      {bySession && <Sessions />}
    </div>
  );
}
