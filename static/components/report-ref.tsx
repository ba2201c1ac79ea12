import type { EnvironmentChange, ReportRef } from 'api-schema';
import { sentence, shortCommit } from '../lib/format';
import { useProject } from '../lib/session';
import { Commit, WithCommits } from './commit';
import { Badge, Time } from './text';

/** A commit, linked to the report that shows it hit or clean. */
export function ReportRefLink({ at }: { at: ReportRef }) {
  const { link } = useProject();
  const href = link(['reports', at.report]);
  return at.commit ? <Commit name={at.commit} href={href} /> : <a href={href}>report {at.report}</a>;
}

export function DatedReportRef({ at }: { at: ReportRef }) {
  return (
    <span class="dated">
      <ReportRefLink at={at} />
      <Time at={at.received_at} />
    </span>
  );
}

const nameOf = ({ commit, report }: ReportRef) => (commit ? shortCommit(commit) : `report ${report}`);

/** A word without the punctuation around it, or "report 12". The group makes `split` keep it. */
const POSSIBLE_NAME = /((?:report )?[^\s,()]*[^\s,().:;])/;

export const mentions = (reason: string, at: ReportRef) => reason.includes(` ${nameOf(at)}`);

/** The server's reason, with a link wherever it names one of the reports. */
export function Reason({ text, reports }: { text: string; reports: ReportRef[] }) {
  return sentence(text)
    .split(POSSIBLE_NAME)
    .map((word, index) => {
      const at = reports.find((it) => nameOf(it) === word);
      return at ? <ReportRefLink key={index} at={at} /> : <WithCommits key={index} text={word} />;
    });
}

export function EnvironmentChanges({ changes = [] }: { changes?: EnvironmentChange[] }) {
  return changes.map(({ label, from, to }) => (
    <Badge key={label} tone="violet" title="The result changed together with this, so the code may not be the cause.">
      with {label.toUpperCase()} {from || 'unlabelled'} → {to || 'unlabelled'}
    </Badge>
  ));
}
