// Commits' subjects and links. All that a page shows are asked for together, and once.
import type { CommitDetails } from 'api-schema';
import { useEffect, useState } from 'preact/hooks';
import { apiEvents, get } from './api';
import { remember } from './query';
import { useProject } from './session';

const MAX_ASKED = 100;
const MAX_KEPT = 2000;

type Answer = Promise<CommitDetails | undefined>;

const answers = new Map<string, Answer>();
let batch: { project: string; names: string[]; reply: Promise<CommitDetails[]> } | undefined;

// A change of the settings may change the links, and one of the user what may be seen.
apiEvents.addEventListener('change', () => answers.clear());

function openBatch(project: string) {
  const names: string[] = [];
  const reply = new Promise((resolve) => setTimeout(resolve))
    .then(() => {
      if (batch?.names === names) batch = undefined;
      return get('/projects/{project}/commits/details', { project, commit: names });
    })
    // A commit is still shown by its name.
    .then(
      ({ commits }) => commits,
      () => [],
    );
  return { project, names, reply };
}

function detailsOf(project: string, name: string): Answer {
  const key = `${project} ${name}`;
  const known = answers.get(key);
  if (known) return known;
  if (batch?.project !== project || batch.names.length === MAX_ASKED) batch = openBatch(project);
  const index = batch.names.push(name) - 1;
  const answer = batch.reply.then((commits) => commits[index]);
  remember(answers, key, answer, MAX_KEPT);
  return answer;
}

/** Undefined until it has come. */
export function useCommit(name: string | null | undefined) {
  const { project } = useProject();
  const [loaded, setLoaded] = useState<{ name: string; details?: CommitDetails }>();
  useEffect(() => {
    if (name) detailsOf(project, name).then((details) => setLoaded({ name, details }));
  }, [project, name]);
  return loaded?.name === name ? loaded?.details : undefined;
}
