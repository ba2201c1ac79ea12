// One issue: what happened first, then the evidence, and what people have said beside it.
import type { Issue, MutePattern } from 'api-schema';
import { useLayoutEffect } from 'preact/hooks';
import { Commit } from '../../components/commit';
import { openDialog } from '../../components/dialog';
import { AccessPicture, Hints, RanIn, RecordText, Samples } from '../../components/evidence';
import { Button } from '../../components/form';
import { IssueBadges, StatusBadge, useIssueLink } from '../../components/issue-list';
import { Card, Loaded, Notice } from '../../components/layout';
import { MergeDialog } from '../../components/merge';
import { MuteTerms } from '../../components/mute';
import { laneSetting } from '../../components/report-parts';
import { hasStacks, StackList } from '../../components/stacks';
import { Badge, Meta, Time } from '../../components/text';
import { TriageBar } from '../../components/triage';
import { fileAndLine } from '../../lib/format';
import { useKeys } from '../../lib/keys';
import { placeInLastList, rememberVisit } from '../../lib/last-list';
import { useQuery } from '../../lib/query';
import { go, pick, useTitle } from '../../lib/router';
import { useProject } from '../../lib/session';
import { isHostTool } from '../../lib/tools';
import { MuteRuleDialog } from '../mutes';
import { Cause, SuspectLists } from './cause';
import { Grouping, Suggestions } from './grouping';
import { History } from './history';
import { Replays } from './replay';
import { Discussion, SeenIn, Status } from './sidebar';
import { ToTracker } from './tracker';

/** The ways to the issues before and after this one in the last list, where there are any. */
function useNeighbours(issue: number) {
  const issueLink = useIssueLink();
  const { previous, next } = placeInLastList(issue) ?? {};
  return { up: previous && (() => go(issueLink(previous))), down: next && (() => go(issueLink(next))) };
}

function Neighbours({ issue }: { issue: number }) {
  const { up, down } = useNeighbours(issue);
  if (!up && !down) return null;
  return (
    <span class="row neighbours" data-repeats>
      <Button icon="up" aria-label="Previous issue" title="Previous issue (k)" disabled={!up} onClick={() => up?.()} />
      <Button icon="down" aria-label="Next issue" title="Next issue (j)" disabled={!down} onClick={() => down?.()} />
    </span>
  );
}

/**
 * What a mute rule for issues like this one starts from. A host fault's error alone would match far too much, and so
 * would a library's kernel, which other bugs share. The title then names the functor or the call.
 */
function likeness({ error, file, path, kernel, kind, title, latest }: Issue): MutePattern {
  if (isHostTool(latest?.finding.tool)) return { kind, error: error ?? undefined, file: path ?? file ?? undefined };
  if (kind === 'api-error' && error) return { error };
  return kernel && title.endsWith(` in ${kernel}`) ? { kernel, kind } : { title };
}

function Header({ issue }: { issue: Issue }) {
  useTitle(`#${issue.id} ${issue.title}`);
  const { may, link, branchParam } = useProject();
  const { status } = issue;
  return (
    <header class="stack issue-header">
      <div>
        <Meta>
          <a href={placeInLastList(issue.id)?.href ?? link(['issues'])}>Issues</a>
          <span>#{issue.id}</span>
          {issue.file && (
            <code class="clip" title={issue.path ?? issue.file}>
              {fileAndLine(issue)}
            </code>
          )}
          {status !== 'unseen' && branchParam(issue.branch) && <strong class="clip">on {issue.branch}</strong>}
          {status === 'open' && issue.triage.state !== 'resolved' && <StatusBadge status={status} />}
          {status === 'unseen' ? (
            <Badge>not seen on {issue.branch}</Badge>
          ) : (
            <IssueBadges issue={{ ...issue, status }} />
          )}
        </Meta>
        <h1>{issue.title}</h1>
      </div>
      <div class="row">
        {may('triage') && (
          <TriageBar
            issues={[issue]}
            more={[
              { label: 'Merge with another issue…', run: () => openDialog(<MergeDialog issue={issue.id} />) },
              { label: 'Mute all like it…', run: () => openDialog(<MuteRuleDialog match={likeness(issue)} />) },
            ]}
          />
        )}
        <ToTracker issue={issue} />
        <Neighbours issue={issue.id} />
      </div>
    </header>
  );
}

function Evidence({ issue }: { issue: Issue }) {
  const { project, link } = useProject();
  // These add what only several reports can show to the hints of the latest finding.
  const allHints = useQuery('/projects/{project}/issues/{issue}/hints', { project, issue: issue.id }).data?.hints;
  if (!issue.latest) return <Notice>Every report that hit this issue has been deleted.</Notice>;
  const { report, finding, stacks, log_line } = issue.latest;
  const source = (
    <Meta>
      <span>
        Latest hit <Time at={report.received_at} />
      </span>
      {report.labels.commit && <Commit name={report.labels.commit} />}
      <span>{laneSetting(report.labels)}</span>
    </Meta>
  );
  const logLink = <a href={link(['reports', report.id], { line: log_line })}>Open the log</a>;
  return (
    <>
      <Card title="What happened" actions={logLink}>
        <div class="stack">
          {source}
          <RecordText finding={finding} />
          <RanIn finding={finding} />
          <AccessPicture finding={finding} />
          <Hints hints={allHints ?? finding.hints} />
        </div>
      </Card>
      {hasStacks(stacks) && (
        <Card title="Stacks" flush>
          <StackList stacks={stacks} finding={finding} />
        </Card>
      )}
      {finding.samples.some((sample) => sample.thread) && (
        <Card title="Faulting threads" flush>
          <Samples finding={finding} report={report.id} />
        </Card>
      )}
    </>
  );
}

function IssueView({ issue, openedAs }: { issue: Issue; openedAs: number }) {
  const { link } = useProject();
  return (
    <>
      <Header issue={issue} />
      {issue.triage.mutes.map((mute) => (
        <Notice key={mute.rule} tone={mute.applies ? 'blue' : 'amber'}>
          <strong>
            {mute.applies ? `Muted by ${mute.by}` : `The mute by ${mute.by} covers no hit on ${issue.branch}`}
          </strong>
          {mute.rule && (
            <>
              {' '}
              with <a href={link(['mutes'])}>a rule</a>
            </>
          )}
          : “{mute.reason}” <MuteTerms mute={mute} />
          {issue.status === 'fixed' && !mute.rule && (
            <p>It is fixed, but the mute stays. Unmute it, or the gate will let the bug back in.</p>
          )}
        </Notice>
      ))}
      <div class="with-sidebar">
        <div class="stack">
          <Cause issue={issue} />
          <Evidence issue={issue} />
          <SuspectLists issue={issue} />
          <History issue={issue} />
          <Replays issue={issue.id} />
          <Suggestions issue={issue.id} />
          <Grouping issue={issue.id} />
        </div>
        <div class="stack">
          <Status issue={issue} />
          <SeenIn issue={issue} />
          <Discussion issue={issue.id} openedAs={openedAs} />
        </div>
      </div>
    </>
  );
}

export function IssuePage({ id, query }: { id: number; query: URLSearchParams }) {
  const { project } = useProject();
  const branch = pick(query, ['branch']);
  const issue = useQuery('/projects/{project}/issues/{issue}', { project, issue: id, ...branch });
  // These don't wait for the issue to load, so that one can step over it.
  const { up, down } = useNeighbours(id);
  useKeys({ k: up, j: down });
  useLayoutEffect(() => rememberVisit(id), [id]);
  return (
    <Loaded query={issue}>
      {(data) => (
        <>
          {data.id !== id && (
            <Notice tone="blue">
              #{id} has been merged into #{data.id}.
            </Notice>
          )}
          <IssueView key={data.branch} issue={data} openedAs={id} />
        </>
      )}
    </Loaded>
  );
}
