// The rows of the list of issues, with the selection and the keys that triage them.
import type { IssueRow } from 'api-schema';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { openDialog } from '../../components/dialog';
import { Button } from '../../components/form';
import { IssueCells } from '../../components/issue-list';
import { MergeQuestion } from '../../components/merge';
import { Hidden } from '../../components/text';
import { TriageBar } from '../../components/triage';
import { useCounter } from '../../lib/counter';
import { number, plural } from '../../lib/format';
import { useKeys } from '../../lib/keys';
import { lastVisited, rememberList } from '../../lib/last-list';
import { useProject } from '../../lib/session';

/** The row that keys act on. It follows its issue, and passes to the next one when that leaves the list. */
function useCursor(issues: IssueRow[]) {
  const body = useRef<HTMLTableSectionElement>(null);
  const place = useRef({ id: lastVisited(), row: -1 }).current;
  const [, redraw] = useCounter();
  const found = issues.findIndex(({ id }) => id === place.id);
  place.row = found < 0 ? Math.min(place.row, issues.length - 1) : found;
  place.id = issues[place.row]?.id;

  const titleAt = (row: number) => body.current?.rows[row]?.querySelector<HTMLElement>('.issue-title');
  const move = (step: number) => titleAt(Math.max(0, Math.min(place.row + step, issues.length - 1)))?.focus();
  useLayoutEffect(() => titleAt(place.row)?.focus(), []);
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    ArrowDown: place.row >= 0 && (() => move(1)),
    ArrowUp: place.row >= 0 && (() => move(-1)),
    Enter: () => titleAt(place.row)?.click(),
  });
  const moveTo = ({ id }: IssueRow) => {
    place.id = id;
    redraw();
  };
  return { body, current: issues[place.row], moveTo };
}

export function IssueTable({ issues, total }: { issues: IssueRow[]; total: number }) {
  const { project, may } = useProject();
  const mayTriage = may('triage');
  const [selectedIds, setSelectedIds] = useState<number[]>([]);
  const cursor = useCursor(issues);
  const { current } = cursor;
  const selected = issues.filter(({ id }) => selectedIds.includes(id));
  const selectNone = () => setSelectedIds([]);
  const toggle = (id: number) =>
    setSelectedIds((ids) => (ids.includes(id) ? ids.filter((i) => i !== id) : [...ids, id]));
  useKeys({ x: mayTriage && current && (() => toggle(current.id)), Escape: selected.length > 0 && selectNone });
  useLayoutEffect(() => rememberList(issues), [issues]);

  return (
    <>
      <div class="row list-bar">
        {mayTriage && (
          <input
            type="checkbox"
            aria-label="Select all"
            checked={selected.length === issues.length}
            indeterminate={selected.length > 0 && selected.length < issues.length}
            onChange={() => setSelectedIds(selected.length ? [] : issues.map(({ id }) => id))}
          />
        )}
        <strong>{selected.length ? `${number(selected.length)} selected` : plural(total, 'issue')}</strong>
        {mayTriage && (
          <TriageBar issues={selected.length || !current ? selected : [current]} keysOnly={!selected.length} />
        )}
        {selected.length > 1 && (
          <Button icon="merge" onClick={() => openDialog(<MergeQuestion project={project} issues={selected} />)}>
            Merge
          </Button>
        )}
      </div>
      <table class="issues" aria-label="Issues">
        <thead>
          <tr>
            {mayTriage && (
              <th scope="col" class="check-column">
                <Hidden>Selected</Hidden>
              </th>
            )}
            <th scope="col" class="summary-column">
              Issue
            </th>
            <th scope="col" class="wide-only">
              30 days
            </th>
            <th scope="col" class="number">
              Hits
            </th>
            <th scope="col" class="number wide-only">
              Last seen
            </th>
            <th scope="col" class="number wide-only">
              First seen
            </th>
            <th scope="col" class="wide-only">
              Assignee
            </th>
          </tr>
        </thead>
        <tbody ref={cursor.body}>
          {issues.map((issue) => (
            <tr
              key={issue.id}
              class={selectedIds.includes(issue.id) ? 'selected' : undefined}
              aria-current={issue === current}
              onFocusIn={() => cursor.moveTo(issue)}
            >
              {mayTriage && (
                <td class="check-column">
                  <input
                    type="checkbox"
                    aria-label={`Select #${issue.id}`}
                    checked={selectedIds.includes(issue.id)}
                    onChange={() => toggle(issue.id)}
                  />
                </td>
              )}
              <IssueCells issue={issue} />
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
