// Why an issue's sites are one issue, and the means to disagree.
import type { Site } from 'api-schema';
import { useState } from 'preact/hooks';
import { WithCommits } from '../../components/commit';
import { confirmThen, openDialog } from '../../components/dialog';
import { Button } from '../../components/form';
import { IssueSummary } from '../../components/issue-list';
import { Card, Loaded } from '../../components/layout';
import { undoDecision, useMergePair } from '../../components/merge';
import { laneSetting } from '../../components/report-parts';
import { Meta, SymbolName, Time } from '../../components/text';
import { notify } from '../../components/toast';
import { post, remove } from '../../lib/api';
import { fileAndLine, plural, sentence } from '../../lib/format';
import { useQuery } from '../../lib/query';
import { useProject } from '../../lib/session';
import { usePaging } from './paging';

const SITES_PER_PAGE = 10;

export function Suggestions({ issue }: { issue: number }) {
  const { project, may } = useProject();
  const mergePair = useMergePair();
  const query = useQuery('/projects/{project}/issues/{issue}/suggestions', { project, issue });
  const merge = async (other: number) => {
    const question = await mergePair(issue, other);
    if (question) openDialog(question);
  };
  const askToDismiss = (other: number) =>
    confirmThen(
      {
        title: `Stop suggesting #${other}?`,
        text: 'The suggestion goes for good, from both issues. You can still merge them by number.',
        action: 'Dismiss',
      },
      () => remove('/projects/{project}/issues/{issue}/suggestions/{other}', { project, issue, other }),
    );
  if (!query.error && !query.data?.suggestions.length) return null;
  return (
    <Card title="Suggested merges" note="These may be the same bug." flush>
      <Loaded query={query}>
        {({ suggestions }) => (
          <ul class="list">
            {suggestions.map(({ issue: other, title, reason }) => (
              <li key={other} class="row spread no-wrap">
                <IssueSummary issue={{ id: other, title }}>
                  <span>
                    <WithCommits text={reason} />
                  </span>
                </IssueSummary>
                {may('triage') && (
                  <span class="row">
                    <Button look="small" onClick={() => merge(other)}>
                      Merge
                    </Button>
                    <Button look="small" onClick={() => askToDismiss(other)}>
                      Dismiss…
                    </Button>
                  </span>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function SiteFacts({ site }: { site: Site }) {
  const { link } = useProject();
  return (
    <div class="site">
      <div class="row spread">
        <span>
          <SymbolName name={site.symbol ?? (site.callers.toReversed().join(' › ') || site.function || 'no symbol')} />
          {site.offset && <code class="faint">+{site.offset}</code>}
        </span>
        <code title={site.file ?? undefined}>{fileAndLine(site)}</code>
      </div>
      <div class="row spread">
        <small title={site.shape ?? undefined}>
          <strong>Site {site.id}.</strong> <WithCommits text={sentence(site.reason_text)} />
        </small>
        <Meta>
          <span>{site.builds.map(laneSetting).filter(Boolean).join(', ')}</span>
          <a href={link(['reports', site.last.report])}>
            <Time at={site.last.received_at} />
          </a>
        </Meta>
      </div>
    </div>
  );
}

function Decisions({ issue }: { issue: number }) {
  const { project, may } = useProject();
  const query = useQuery('/projects/{project}/issues/{issue}/decisions', { project, issue });
  return query.data?.decisions.map((decision) => (
    <div key={decision.id} class="card-foot row spread no-wrap">
      <span>
        <strong>{decision.actor}</strong> {decision.text}{' '}
        <span class="muted">
          <Time at={decision.made_at} />
        </span>
      </span>
      {may('triage') && (
        <Button look="small" onClick={() => undoDecision(project, decision)}>
          Undo {decision.action}
        </Button>
      )}
    </div>
  ));
}

export function Grouping({ issue }: { issue: number }) {
  const { project, may } = useProject();
  const [chosen, setChosen] = useState<number[]>([]);
  const paging = usePaging('Earlier', 'Later');
  const params = { project, issue, cursor: paging.cursor, limit: SITES_PER_PAGE };
  const query = useQuery('/projects/{project}/issues/{issue}/sites', params, { keepPrevious: true });
  const toggle = (id: number) => setChosen(chosen.includes(id) ? chosen.filter((it) => it !== id) : [...chosen, id]);
  const split = async () => {
    const decision = await post('/projects/{project}/issues/{issue}/split', { project, issue }, { sites: chosen });
    setChosen([]);
    notify(`Moved ${plural(chosen.length, 'site')} to #${decision.issue}.`, () => undoDecision(project, decision));
  };
  const actions = (
    <>
      {chosen.length > 0 && (
        <Button look="small" onClick={split}>
          Split off {plural(chosen.length, 'site')}
        </Button>
      )}
      {paging.buttons(query)}
    </>
  );
  return (
    <Card title="Sites" note="Symbol + offset in each build, and why it is this issue." actions={actions} flush>
      <Loaded query={query}>
        {({ sites }) => (
          <ul class="list">
            {sites.map((site) => (
              <li key={site.id} class="checkbox">
                {may('triage') && (sites.length > 1 || paging.cursor) && (
                  <input
                    type="checkbox"
                    aria-label={`Select site ${site.id}`}
                    checked={chosen.includes(site.id)}
                    onChange={() => toggle(site.id)}
                  />
                )}
                <SiteFacts site={site} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <Decisions issue={issue} />
    </Card>
  );
}
