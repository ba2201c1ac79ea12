// An issue's reproducers, and the means to attach, rerun and delete them.
import type { Reproducer } from 'api-schema';
import { useState } from 'preact/hooks';
import { confirmThen } from '../../components/dialog';
import { FileDrop } from '../../components/file-drop';
import { Card, Empty, Loaded } from '../../components/layout';
import { Menu } from '../../components/menu';
import { Badge, Meta, Time } from '../../components/text';
import { notify, notifyFailure } from '../../components/toast';
import { apiUrl, post, remove, upload } from '../../lib/api';
import { useQuery } from '../../lib/query';
import { useProject } from '../../lib/session';
import { acrossSessions, isSignedOut } from '../../lib/uploads';
import { isReducing, ReduceButton, ReducedCode, ReductionStatus } from './reduction';
import { Grid, GridChanges, REPRODUCER } from './replay-grid';

function ReproducerMenu({ reproducer }: { reproducer: Reproducer }) {
  const params = { project: useProject().project, reproducer: reproducer.id };
  const question = { title: `Delete ${reproducer.name}?`, text: 'Its results go with it.', action: 'Delete' };
  // Until a worker comes there is no job to stop, and only the reproducer itself would make one.
  const withdrawal = {
    title: `Cancel the replay of ${reproducer.name}?`,
    text: 'Nothing has run yet. The file is removed, so that no worker takes it.',
    action: 'Remove it',
  };
  return (
    <Menu
      label="Replay"
      name={`Replay ${reproducer.name}`}
      items={[
        { label: 'Run again everywhere', run: () => post(`${REPRODUCER}/rerun`, params) },
        reproducer.grid.pending > 0 && {
          label: 'Cancel what is left',
          run: () => post(`${REPRODUCER}/cancel`, params),
        },
        reproducer.grid.cells.length
          ? { label: 'Delete…', run: () => confirmThen(question, () => remove(REPRODUCER, params)) }
          : { label: 'Cancel…', run: () => confirmThen(withdrawal, () => remove(REPRODUCER, params)) },
      ]}
    />
  );
}

function ReproducerItem({ reproducer }: { reproducer: Reproducer }) {
  const { project, may } = useProject();
  const { grid } = reproducer;
  return (
    <li class="stack">
      <div class="row spread">
        <Meta>
          <a
            class="mono"
            href={apiUrl(`${REPRODUCER}/file`, { project, reproducer: reproducer.id })}
            download={reproducer.name}
          >
            {reproducer.name}
          </a>
          <span>{reproducer.tool}</span>
          <span>
            added by {reproducer.added_by} <Time at={reproducer.added_at} />
          </span>
          {reproducer.reduced && <Badge tone="green">reduced to {reproducer.reduced.lines} lines</Badge>}
          {grid.recorded && <Badge tone="blue">recorded</Badge>}
          {!grid.confirmed && <Badge tone="amber">unconfirmed</Badge>}
        </Meta>
        {may('reproduce') && (
          <div class="row">
            <ReduceButton reproducer={reproducer} />
            <ReproducerMenu reproducer={reproducer} />
          </div>
        )}
      </div>
      <ReducedCode reproducer={reproducer} />
      <p>{grid.summary}</p>
      <Grid reproducer={reproducer} />
      <GridChanges reproducer={reproducer} />
      {[...grid.differences, ...grid.waiting.map(({ reason }) => reason)].map((text) => (
        <p key={text} class="muted">
          {text}
        </p>
      ))}
      <ReductionStatus reproducer={reproducer} />
    </li>
  );
}

const hasWorkLeft = (reproducer: Reproducer) =>
  reproducer.grid.pending > 0 || !reproducer.grid.cells.length || isReducing(reproducer);

export function Replays({ issue }: { issue: number }) {
  const { project, may } = useProject();
  const query = useQuery(
    '/projects/{project}/issues/{issue}/reproducers',
    { project, issue },
    { live: true, pollWhile: ({ reproducers }) => reproducers.some(hasWorkLeft) },
  );
  const [sent, setSent] = useState<number>();
  const attach = async (files: File[]) => {
    const attached: string[] = [];
    const refusals: string[] = [];
    for (const file of files) {
      const params = { project, issue, name: file.name };
      try {
        await acrossSessions(() =>
          upload('/projects/{project}/issues/{issue}/reproducers', params, file, { onProgress: setSent }),
        );
        attached.push(`Attached ${file.name}.`);
      } catch (error) {
        // Somebody else has signed in, and the rest must not go under their name.
        if (isSignedOut(error)) return;
        refusals.push(`${file.name} was not attached. ${(error as Error).message}`);
      }
    }
    setSent(undefined);
    (refusals.length ? notifyFailure : notify)([...attached, ...refusals].join(' '));
  };
  return (
    <Card title="Replay" note="Is it your bug or the toolkit’s?" flush>
      <Loaded query={query}>
        {({ reproducers }) => (
          <ul class="list">
            {reproducers.map((reproducer) => (
              <ReproducerItem key={reproducer.id} reproducer={reproducer} />
            ))}
            {may('reproduce') ? (
              <li>
                <FileDrop multiple onFiles={attach}>
                  <strong>Attach a reproducer</strong> to run it on every CUDA version or host compiler: a .cu, .py, .c
                  or .cpp file, or an archive. A large one can be reduced here.
                  {sent !== undefined && <progress value={sent} aria-label="Sending" />}
                </FileDrop>
              </li>
            ) : (
              !reproducers.length && (
                <li>
                  <Empty>No reproducer is attached.</Empty>
                </li>
              )
            )}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
