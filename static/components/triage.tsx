// The triage buttons and their keys, for one issue or a selection.
import type { IssueHead, TriageChange } from 'api-schema';
import { get, patch, remove } from '../lib/api';
import { capitalize, plural } from '../lib/format';
import { moveAmongButtons, useKeys } from '../lib/keys';
import { pageCaughtUp, useQuery } from '../lib/query';
import { useMe, useProject } from '../lib/session';
import { closeDialog, Dialog, FormDialog, openDialog } from './dialog';
import { Button, type FormValues, Input, TextArea } from './form';
import { Menu, type MenuItem, MenuItems } from './menu';
import { MuteFields, readMute, readMuteEdits } from './mute';
import { attempt, notify, notifyNoChange, suspendToast } from './toast';

export const PRIORITIES = ['urgent', 'high', 'normal', 'low'] as const;

/** Makes a change, and says `done` with the offer to undo it. */
type Apply = (change: TriageChange, done: string) => Promise<void>;

/** The last change or undo, from when it is sent until the page shows it. */
let undrawn: { target: string; resolves: boolean } | undefined;

function trackUntilDrawn<T>(sent: typeof undrawn, request: Promise<T>) {
  undrawn = sent;
  return request.finally(() => {
    pageCaughtUp().then(() => {
      if (undrawn === sent) undrawn = undefined;
    });
  });
}

const ownMute = (issue: IssueHead) => issue.triage.mutes.find((mute) => mute.rule === null);

/** Says where an issue is not as `change` would make one expect. */
function caveat(change: TriageChange, issues: IssueHead[]): string {
  const names = (holds: (issue: IssueHead) => boolean) =>
    issues
      .filter(holds)
      .map(({ id }) => `#${id}`)
      .join(', ');
  const outOfScope = change.mute && names((issue) => !ownMute(issue)?.applies);
  if (outOfScope) return ` But no lane that has hit ${outOfScope} is in the mute’s scope.`;
  const underRule = (change.state === 'unresolved' || change.mute === null) && names(({ triage }) => triage.muted);
  return underRule ? ` A rule still mutes ${underRule}: remove it on the Mutes page.` : '';
}

/** A menu's choices, for when its key was pressed and there is no button to hang it on. */
function Picker({ title, issues, of }: { title: string; issues: IssueHead[]; of: 'assignees' | 'priorities' }) {
  const items = useTriage(issues)[of];
  // It opens anew when the choices have come, which gives the first of them the focus.
  return (
    <Dialog key={items.length} title={title}>
      <div class="picker" role="menu" onKeyDown={moveAmongButtons}>
        <MenuItems items={items} onChoice={closeDialog} />
      </div>
    </Dialog>
  );
}

function MuteDialog({ subject, issues, apply }: { subject: string; issues: IssueHead[]; apply: Apply }) {
  const { project } = useProject();
  const [first] = issues;
  const mute = first && issues.length === 1 ? ownMute(first) : undefined;
  const replaced = issues.length > 1 ? issues.filter(ownMute).length : 0;
  const title = mute ? `Change the mute of ${subject}` : `Mute ${subject}`;
  const done = `Saved the mute of ${subject}.`;
  const save = async (values: FormValues) => {
    if (!first || !mute) return apply({ mute: readMute(values) }, done);
    const edit = readMuteEdits(values);
    if (!edit) return notifyNoChange();
    // The API replaces a mute whole, and a colleague may have changed it since the page was loaded.
    const current = ownMute(await get('/projects/{project}/issues/{issue}', { project, issue: first.id }));
    if (!current) throw new Error('Somebody has lifted this mute meanwhile.');
    await apply({ mute: edit(current) }, done);
  };
  return (
    <FormDialog
      title={title}
      action={mute ? 'Save' : 'Mute'}
      draft={`mute ${issues.map(({ id }) => id)}`}
      onSubmit={save}
    >
      <p class="muted">
        A muted issue doesn’t fail the gate. Its hits are still counted.
        {replaced > 0 && ` This replaces the mute of ${plural(replaced, 'issue')}.`}
        {!mute &&
          issues.every(({ triage }) => triage.muted && triage.mutes.some(({ rule }) => rule)) &&
          ` A rule mutes ${subject} already.`}
      </p>
      <MuteFields mute={mute} />
    </FormDialog>
  );
}

/** Only a ticket that the field shows can be removed by emptying it. */
function TicketDialog({ subject, issues, apply }: { subject: string; issues: IssueHead[]; apply: Apply }) {
  const tickets = new Set(issues.map(({ triage }) => triage.ticket));
  const [shared] = tickets.size === 1 ? tickets : [];
  const replaced = shared ? [] : issues.filter(({ triage }) => triage.ticket);
  const save = (values: FormValues) => {
    const change = values.edited({ ticket: values.text('ticket') || null });
    return 'ticket' in change ? apply(change, `Saved the ticket of ${subject}.`) : notifyNoChange();
  };
  return (
    <FormDialog
      title={`Ticket of ${subject}`}
      action="Save"
      draft={`ticket ${issues.map(({ id }) => id)}`}
      onSubmit={save}
    >
      <Input label="Link" name="ticket" type="url" defaultValue={shared ?? ''} required={!shared} />
      {replaced.map(({ id, triage }) => (
        <small key={id}>
          Replaces the ticket of #{id}: {triage.ticket}
        </small>
      ))}
    </FormDialog>
  );
}

export function useTriage(issues: IssueHead[]) {
  const { project } = useProject();
  const me = useMe();
  const members = useQuery('/projects/{project}/members', { project }).data?.members;
  const assignees = members ? [...members.filter((member) => !member.disabled).map(({ name }) => name), null] : [];
  const ids = issues.map(({ id }) => id);
  const subject = issues.length === 1 ? `#${ids[0]}` : plural(issues.length, 'issue');
  const all = (holds: (issue: IssueHead) => unknown) => issues.length > 0 && issues.every(holds);
  // A resolved issue reopens on the branch that it was shown on. Of a list of all branches, the server knows each one's.
  const branch = all((issue) => issue.branch === issues[0]?.branch) ? issues[0]?.branch : undefined;

  const target = `${project} ${ids}`;
  const undo = (change: number) =>
    trackUntilDrawn(
      { target, resolves: false },
      remove('/projects/{project}/triage-changes/{change}', { project, change }),
    );
  const apply: Apply = async (wanted, done) => {
    suspendToast();
    const reply = await trackUntilDrawn(
      { target, resolves: wanted.state === 'resolved' },
      patch('/projects/{project}/issues', { project, branch }, { ids, ...wanted }),
    );
    const { change } = reply;
    const note = caveat(wanted, reply.issues);
    if (change || wanted.comment) notify(`${done}${note}`, change ? () => undo(change) : undefined);
    else notifyNoChange(note);
  };
  // To the server a second resolution is a new change, and undoing that would not bring back what the first had lifted.
  const resolve = () => {
    const underWay = undrawn?.target === target ? undrawn : undefined;
    if (underWay?.resolves) return;
    if (!underWay && all((issue) => issue.triage.state === 'resolved')) return notifyNoChange();
    return apply({ state: 'resolved' }, `Resolved ${subject}. A later hit reopens it.`);
  };
  const assign = (assignee: string | null) => apply({ assignee }, `Assigned ${subject} to ${assignee ?? 'nobody'}.`);

  return {
    subject,
    all,
    resolve,
    unresolve: () => apply({ state: 'unresolved' }, `Marked ${subject} as unresolved.`),
    blameVendor: () => apply({ state: 'vendor' }, `Marked ${subject} as the vendor’s bug.`),
    unmute: () => apply({ mute: null }, `Unmuted ${subject}.`),
    assign,
    take: () => assign(me.name),
    assignees: assignees.map((name) => ({
      label: name ?? 'Nobody',
      checked: all((issue) => issue.triage.assignee === name),
      run: () => assign(name),
    })),
    priorities: PRIORITIES.map((priority) => ({
      label: capitalize(priority),
      checked: all((issue) => issue.triage.priority === priority),
      run: () => apply({ priority }, `Gave ${subject} ${priority} priority.`),
    })),
    mute: () => openDialog(<MuteDialog subject={subject} issues={issues} apply={apply} />),
    comment: () =>
      openDialog(
        <FormDialog
          title={`Comment on ${subject}`}
          action="Comment"
          draft={`comment dialog ${ids}`}
          onSubmit={(values) => apply({ comment: values.text('comment') }, `Commented on ${subject}.`)}
        >
          <TextArea label="Comment" name="comment" required />
        </FormDialog>,
      ),
    linkTicket: () => openDialog(<TicketDialog subject={subject} issues={issues} apply={apply} />),
  };
}

interface Props {
  issues: IssueHead[];
  /** Only the keys, for a row that has the cursor but isn't selected. */
  keysOnly?: boolean;
  more?: MenuItem[];
}

export function TriageBar({ issues, keysOnly, more = [] }: Props) {
  const triage = useTriage(issues);
  const isSettled = triage.all((issue) => issue.triage.state === 'resolved' || issue.triage.state === 'vendor');
  const keys = {
    r: triage.resolve,
    u: triage.unresolve,
    v: triage.blameVendor,
    m: triage.mute,
    i: triage.take,
    c: triage.comment,
    a: () => openDialog(<Picker title={`Assign ${triage.subject}`} issues={issues} of="assignees" />),
    p: () => openDialog(<Picker title={`Priority of ${triage.subject}`} issues={issues} of="priorities" />),
  };
  useKeys(
    Object.fromEntries(Object.entries(keys).map(([key, act]) => [key, issues.length > 0 && (() => attempt(act))])),
  );
  if (keysOnly) return null;

  const only = issues.length === 1 ? issues[0]?.triage : undefined;
  return (
    <>
      {isSettled ? (
        <Button onClick={triage.unresolve}>Unresolve</Button>
      ) : (
        <Button look="primary" icon="check" onClick={triage.resolve}>
          Resolve
        </Button>
      )}
      <Button icon="mute" onClick={triage.all(ownMute) ? triage.unmute : triage.mute}>
        {triage.all(ownMute) ? 'Unmute' : 'Mute'}
      </Button>
      <Menu label={only?.assignee ? `Assignee: ${only.assignee}` : 'Assign'} items={triage.assignees} />
      <Menu label={only ? `Priority: ${only.priority}` : 'Priority'} items={triage.priorities} />
      <Menu
        label="More"
        items={[
          { label: 'Mark as the vendor’s bug', run: triage.blameVendor },
          { label: 'Link a ticket…', run: triage.linkTicket },
          { label: 'Comment…', run: triage.comment },
          ...more,
        ]}
      />
    </>
  );
}
