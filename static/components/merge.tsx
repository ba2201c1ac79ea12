import type { Decision, IssueHead, Mute, MuteScope } from 'api-schema';
import { get, post, remove } from '../lib/api';
import { plural } from '../lib/format';
import { useProject } from '../lib/session';
import { FormDialog } from './dialog';
import { Input } from './form';
import { Notice } from './layout';
import { MuteTerms } from './mute';
import { notify } from './toast';

export const undoDecision = (project: string, { id }: Decision) =>
  remove('/projects/{project}/decisions/{decision}', { project, decision: id });

async function merge(project: string, [issue = 0, ...issues]: number[]) {
  const decision = await post('/projects/{project}/issues/{issue}/merge', { project, issue }, { issues });
  notify(`Merged into #${decision.issue}.`, () => undoDecision(project, decision));
}

/** Whether `mute` plainly holds wherever and for as long as `other` does. */
const includes = (mute: Mute, other: Mute) =>
  (mute.expires_at ?? Infinity) >= (other.expires_at ?? Infinity) &&
  Object.entries(mute.scope).every(([label, pattern]) => other.scope[label as keyof MuteScope] === pattern);

/** The mutes that would hide more than they do now. A merged issue keeps all rules, and the oldest issue's own mute. */
function spreadingMutes(issues: IssueHead[]) {
  const all = issues
    .toSorted((a, b) => a.id - b.id)
    .flatMap(({ id, triage }) => triage.mutes.map((mute) => ({ id, mute })));
  const oldestOwn = all.find(({ mute }) => !mute.rule);
  return all
    .filter((it) => it.mute.rule || it === oldestOwn)
    .filter(({ mute }) => !issues.every(({ triage }) => triage.mutes.some((its) => includes(its, mute))));
}

/** It is given the project, because it may open after a slow reply, on any page. */
export function MergeQuestion({ project, issues }: { project: string; issues: IssueHead[] }) {
  const ids = issues.map(({ id }) => id).sort((a, b) => a - b);
  return (
    <FormDialog title={`Merge ${plural(ids.length, 'issue')}?`} action="Merge" onSubmit={() => merge(project, ids)}>
      <p>
        They become one bug, #{ids[0]}, with one status and one triage: {ids.map((id) => `#${id}`).join(', ')}.
      </p>
      {spreadingMutes(issues).map(({ id, mute }) => (
        <Notice key={`${id} ${mute.rule}`}>
          #{id} is muted: “{mute.reason}” <MuteTerms mute={mute} /> That mute can then cover the others too, so that
          they no longer fail the gate.
        </Notice>
      ))}
    </FormDialog>
  );
}

/** Merges two issues. If that would mute more of one, it gives the question to ask instead. */
export function useMergePair() {
  const { project } = useProject();
  return async (...ids: [number, number]) => {
    const issues = await Promise.all(ids.map((issue) => get('/projects/{project}/issues/{issue}', { project, issue })));
    if (spreadingMutes(issues).length) return <MergeQuestion project={project} issues={issues} />;
    await merge(project, ids);
  };
}

export function MergeDialog({ issue }: { issue: number }) {
  const mergePair = useMergePair();
  return (
    <FormDialog
      title={`Merge #${issue}`}
      action="Merge"
      draft={`merge ${issue}`}
      onSubmit={(values) => mergePair(issue, Number(values.text('other').replace('#', '')))}
    >
      <Input
        label="With issue"
        name="other"
        placeholder="#12"
        pattern="#?[0-9]+"
        help="The older id stays, and the other leads to it. You can undo this."
        required
      />
    </FormDialog>
  );
}
