// Where an issue is, since when, whose it is, and what to run. Only a bisect's culprit is stated as a fact.
import type { Issue, Rerun, Suspect, SuspectRange, Suspects } from 'api-schema';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { CommitLine } from '../../components/commit';
import { Snippet } from '../../components/copy';
import { Button } from '../../components/form';
import { Card, Facts, Failure } from '../../components/layout';
import { Badge, ExternalLink, Time, type Tone } from '../../components/text';
import { useTriage } from '../../components/triage';
import { number, plural } from '../../lib/format';
import { useQuery } from '../../lib/query';
import { useProject } from '../../lib/session';

const FIRST_SHOWN = 3;
const MAX_SUSPECTS = 2000;
const TOUCHED: Partial<Record<Suspect['touched'], [Tone, string]>> = {
  line: ['red', 'the line'],
  function: ['amber', 'its function'],
  stack: ['amber', 'the stack'],
  file: ['neutral', 'a file'],
};

const useSuspects = (issue: Issue, limit: number) =>
  useQuery(
    '/projects/{project}/issues/{issue}/suspects',
    { project: useProject().project, issue: issue.id, branch: issue.branch, limit },
    { keepPrevious: true },
  );

function Place({ issue }: { issue: Issue }) {
  const frame = issue.latest?.finding.user_frame;
  const place = frame?.file ? frame : issue;
  const code = frame?.code?.lines[(frame.line ?? 0) - frame.code.first_line];
  return (
    <div class="place">
      <ExternalLink url={frame?.url}>
        <code>{[place.path ?? place.file, place.line].filter(Boolean).join(':')}</code>
      </ExternalLink>
      {code && <code class="clip faulting-line">{code.trim()}</code>}
    </div>
  );
}

function Author({ commit }: { commit: Pick<Suspect, 'author' | 'address'> }) {
  return commit.author && <bdi title={commit.address ?? undefined}>by {commit.author}</bdi>;
}

/** A changed toolkit or GPU comes first, since the code may then not be the cause. */
function Likeliest({ range, end }: { range: SuspectRange; end: string }) {
  const [first] = range.suspects;
  const isNamed = first && (first.touched in TOUCHED || (range.count === 1 && range.is_complete));
  const hasOtherCause = range.environment_change.length > 0;
  return (
    <>
      {(hasOtherCause || !isNamed) && <p class={hasOtherCause ? 'strong' : undefined}>{range.summary}</p>}
      {isNamed && (
        <>
          <p>
            {hasOtherCause ? 'Of those, perhaps' : first.touched === 'file' ? 'Perhaps' : 'Likely'}{' '}
            <CommitLine commit={first} /> <Author commit={first} />
          </p>
          <p class="muted">
            {first.reason} {range.count > 1 && `It is the first of ${plural(range.count, 'suspect')}.`}
          </p>
        </>
      )}
      {!isNamed && range.to && (
        <p class="muted">
          {end} at <CommitLine commit={range.to} />
        </p>
      )}
    </>
  );
}

function Culprit({ culprit }: { culprit: NonNullable<Suspects['culprit']> }) {
  return (
    <>
      <p>
        <CommitLine commit={culprit} /> <Author commit={culprit} /> <Badge tone="red">culprit</Badge>
      </p>
      <p class="muted">
        Shown by {culprit.found_by}’s bisect <Time at={culprit.found_at} />, in {plural(culprit.steps, 'step')}.
      </p>
    </>
  );
}

function Whose({ issue, suggested }: { issue: Issue; suggested?: Suspects['suggested_assignee'] }) {
  const { link, may } = useProject();
  const { assign } = useTriage([issue]);
  const { assignee } = issue.triage;
  return (
    <div class="row">
      {issue.owners?.length ? (
        <p>
          Owned by
          {issue.owners.flatMap((owner) => [
            ' ',
            <a key={owner} href={link(['issues'], { owner })}>
              {owner}
            </a>,
          ])}
          .
        </p>
      ) : (
        <span class="muted">No owner in CODEOWNERS.</span>
      )}
      <span>{assignee ? `Assigned to ${assignee}.` : 'Not assigned.'}</span>
      {!assignee && suggested && (
        <>
          <span class="muted">
            {suggested.name} {suggested.reason}.
          </span>
          {may('triage') && (
            <Button look="small" onClick={() => assign(suggested.name)}>
              Assign to {suggested.name}
            </Button>
          )}
        </>
      )}
    </div>
  );
}

function RunItAgain({ rerun }: { rerun: Rerun }) {
  const { checkout, config, cuda, gpu } = rerun;
  const how = [config && `in the configuration “${config}”`, cuda && `with CUDA ${cuda}`].filter(Boolean).join(' ');
  return (
    <div>
      <Snippet text={rerun.command} what="the command" />
      <p class="muted">
        {checkout ? (
          <>
            After <code>{checkout}</code>, build it
          </>
        ) : (
          'Build it'
        )}{' '}
        {how} and run this{gpu && ` on ${gpu}`}.
        {!rerun.is_recorded && ' The log doesn’t show its command, so options and arguments may be missing.'}
      </p>
    </div>
  );
}

export function Cause({ issue }: { issue: Issue }) {
  const { data, error, reload } = useSuspects(issue, FIRST_SHOWN);
  const since = data?.culprit ? (
    <Culprit culprit={data.culprit} />
  ) : (
    data?.break && <Likeliest range={data.break} end="First hit" />
  );
  return (
    <section class="card cause" aria-label="Cause">
      <div class="card-body stack">
        <p class="lead">{issue.summary}</p>
        <Facts
          facts={{
            Where: issue.file && <Place issue={issue} />,
            Since: data ? since : error ? <Failure error={error} retry={reload} /> : <span class="faint">…</span>,
            Fixed: data?.fix && <Likeliest range={data.fix} end="First clean" />,
            Whose: <Whose issue={issue} suggested={data?.suggested_assignee} />,
            Run: issue.rerun && <RunItAgain rerun={issue.rerun} />,
          }}
        />
      </div>
    </section>
  );
}

function SuspectRow({ suspect }: { suspect: Suspect }) {
  const [tone, touched] = TOUCHED[suspect.touched] ?? [];
  const { files = [], file_count = 0 } = suspect;
  const changed = files.join(', ') + (file_count > files.length ? ` and ${file_count - files.length} more` : '');
  return (
    <li class="suspect">
      <div class="row spread no-wrap">
        <CommitLine commit={suspect} />
        {touched && <Badge tone={tone}>touched {touched}</Badge>}
      </div>
      <small class="row">
        <Author commit={suspect} />
        {suspect.time && <Time at={suspect.time} />}
        <span title={changed}>{touched || !changed ? suspect.reason : `Changed ${changed}.`}</span>
      </small>
    </li>
  );
}

/** The one-test command goes after `--`, where only `env` can set a variable for it. */
function Bisect({ issue }: { issue: Issue }) {
  const branch = useProject().branchParam(issue.branch);
  const onBranch = branch ? ` --branch '${branch.replaceAll("'", "'\\''")}'` : '';
  const command = issue.rerun?.command ?? 'COMMAND';
  const program = command.includes(' && ') ? 'COMMAND' : /^\w+=/.test(command) ? `env ${command}` : command;
  return (
    <details class="card-foot prove">
      <summary>Prove which commit it was</summary>
      <p class="muted">Run this in your checkout, with the way that you build in place of BUILD.</p>
      <Snippet
        text={`sh ci.sh bisect ${issue.id}${onBranch} --build 'BUILD' -- ${program}`}
        what="the bisect command"
      />
    </details>
  );
}

function Range(props: { title: string; range: SuspectRange; showAll: () => void; children?: ComponentChildren }) {
  const { count, suspects, summary } = props.range;
  const more = count > suspects.length && (
    <Button look="small" onClick={props.showAll}>
      Show all {number(count)}
    </Button>
  );
  return (
    <Card title={props.title} note={summary} actions={more} flush>
      <ul class="list">
        {suspects.map((suspect) => (
          <SuspectRow key={suspect.commit} suspect={suspect} />
        ))}
      </ul>
      {props.children}
    </Card>
  );
}

/** The card at the top tells if the suspects can't be loaded. */
export function SuspectLists({ issue }: { issue: Issue }) {
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const { break: broken, fix, culprit } = useSuspects(issue, limit).data ?? {};
  const showAll = () => setLimit(MAX_SUSPECTS);
  return (
    <>
      {!!fix?.count && <Range title="What may have fixed it" range={fix} showAll={showAll} />}
      {!!broken?.count && !culprit && (
        <Range title="Suspects" range={broken} showAll={showAll}>
          {!fix && <Bisect issue={issue} />}
        </Range>
      )}
    </>
  );
}
