// What the project's settings and the server's have in common.
import type { AuditEntry, Token } from 'api-schema';
import type { ComponentChildren } from 'preact';
import { capitalize, dateTime, words } from '../lib/format';
import type { Query } from '../lib/query';
import { Snippet } from './copy';
import { closeDialog, confirmThen, Dialog } from './dialog';
import { Button } from './form';
import { Card, Empty, Loaded, Pager, Table } from './layout';
import { Badge, Time } from './text';

export function SecretDialog(props: { title: string; what: string; secret: string; children: ComponentChildren }) {
  return (
    <Dialog title={props.title} wide>
      <p>
        {props.children} <strong>It is shown only this once.</strong>
      </p>
      <Snippet text={props.secret} what={props.what} />
      <div>
        <Button onClick={closeDialog}>Done</Button>
      </div>
    </Dialog>
  );
}

export function TokenTable({ tokens, revoke }: { tokens: Token[]; revoke: (token: number) => Promise<unknown> }) {
  if (!tokens.length) return <Empty>No tokens yet.</Empty>;
  const askToRevoke = ({ id, name }: Token) =>
    confirmThen({ title: `Revoke ${name}?`, text: 'Whatever uses it is refused from now on.', action: 'Revoke' }, () =>
      revoke(id),
    );
  return (
    <Table label="tokens" columns={['Name', 'Scopes', 'Made', 'Last used', '']}>
      {tokens.map((token) => (
        <tr key={token.id}>
          <td class="fill">{token.name}</td>
          <td>
            {token.scopes.join(', ')} {token.untrusted && <Badge tone="amber">untrusted</Badge>}
          </td>
          <td>
            <Time at={token.created_at} /> by {token.created_by}
          </td>
          <td>
            <Time at={token.last_used_at} />
          </td>
          <td class="actions">
            <Button look="small" onClick={() => askToRevoke(token)}>
              Revoke
            </Button>
          </td>
        </tr>
      ))}
    </Table>
  );
}

function describeDetail([name, value]: [string, unknown]): string {
  if (name.endsWith('_at') && typeof value === 'number') return `${words(name.slice(0, -3))} ${dateTime(value)}`;
  if (typeof value === 'boolean') return `${words(name)}: ${value ? 'yes' : 'no'}`;
  return `${words(name)}: ${[value ?? []].flat().join(', ') || 'none'}`;
}

export function AuditLog(props: {
  log: Query<{ entries: AuditEntry[]; next: string | null }>;
  query: URLSearchParams;
}) {
  return (
    <Card title="Audit log" flush>
      <Loaded query={props.log}>
        {({ entries, next }) =>
          entries.length ? (
            <>
              <Table label="changes" columns={['When', 'Who', 'What']}>
                {entries.map((entry) => (
                  <tr key={entry.id}>
                    <td class="plain muted">
                      <Time at={entry.at} />
                    </td>
                    <td class="plain">{entry.actor}</td>
                    <td class="fill">
                      {capitalize(words(entry.action))}: <strong>{entry.subject}</strong>{' '}
                      <small class="block">{Object.entries(entry.details).map(describeDetail).join('; ')}</small>
                    </td>
                  </tr>
                ))}
              </Table>
              <Pager query={props.query} next={next} />
            </>
          ) : (
            <Empty>Nothing has been changed yet.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
