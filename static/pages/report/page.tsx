// One report: its labels, its findings and its log.
import type { Report, ReportFinding } from 'api-schema';
import { Commit } from '../../components/commit';
import { CancelButton, Dialog, openDialog } from '../../components/dialog';
import { AccessPicture, Hints, RanIn, RecordText, Samples } from '../../components/evidence';
import { Button, Form } from '../../components/form';
import { Icon } from '../../components/icon';
import { useIssueLink } from '../../components/issue-list';
import { Card, Empty, Facts, Loaded, Notice, PageHeader } from '../../components/layout';
import { findingName, laneSetting, OutcomeBadge } from '../../components/report-parts';
import { StackList } from '../../components/stacks';
import { Badge, ExternalLink, Meta, Time } from '../../components/text';
import { apiUrl, remove } from '../../lib/api';
import { capitalize, fileAndLine, number, plural, words } from '../../lib/format';
import { useQuery } from '../../lib/query';
import { leaveAfter, redirect } from '../../lib/router';
import { useProject } from '../../lib/session';
import { Log, useLogPlace } from './log';

const MAX_PARTS_SHOWN = 200;

function FindingDialog({ report, index }: { report: Report; index: number }) {
  const { project } = useProject();
  const query = useQuery('/projects/{project}/reports/{report}/findings/{finding}', {
    project,
    report: report.id,
    finding: index,
  });
  return (
    <Dialog title={findingName(report.findings[index] as ReportFinding)} wide>
      <Loaded query={query}>
        {(finding) => (
          <>
            {finding.details ? <RecordText finding={finding} /> : finding.message && <code>{finding.message}</code>}
            <RanIn finding={finding} />
            <Hints hints={finding.hints} />
            <AccessPicture finding={finding} />
            <div class="card">
              <StackList stacks={finding.stacks} finding={finding} />
              <Samples finding={finding} report={report.id} />
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Findings({ report, jump }: { report: Report; jump: (line: number) => void }) {
  const issueLink = useIssueLink();
  return (
    <Card title="Findings" count={report.findings.length} flush>
      {!report.findings.length && <Empty>The log shows no fault.</Empty>}
      <ul class="list">
        {report.findings.map((finding, index) => {
          const place = finding.user_frame ?? finding;
          return (
            <li key={index}>
              <Button look="link" onClick={() => jump(finding.samples[0]?.log_line ?? 1)}>
                <strong>{findingName(finding)}</strong>
              </Button>
              <Meta>
                {finding.issue && (
                  <a href={issueLink({ id: finding.issue, branch: report.labels.branch })}>Issue #{finding.issue}</a>
                )}
                {finding.follow_on && <Badge title="It only repeats an earlier fault or error.">follow-on</Badge>}
                {place.file && <code class="clip">{fileAndLine(place)}</code>}
                <span>{plural(finding.count, 'record')}</span>
                <Button look="link" onClick={() => openDialog(<FindingDialog report={report} index={index} />)}>
                  Details
                </Button>
              </Meta>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

function Parts({ report, jump }: { report: Report; jump: (line: number) => void }) {
  if (report.parts.length < 2 && !report.unreadable) return null;
  const parts = report.parts.map((part, index) => ({ ...part, name: part.name ?? `Run ${index + 1}` }));
  const troubleFirst = parts.toSorted((a, b) => Number(a.end === 'whole') - Number(b.end === 'whole'));
  return (
    <Card title="Runs in this log" count={parts.length} flush>
      <ul class="list">
        {report.unreadable?.map((record) => (
          <li key={record.log_line} class="row spread no-wrap">
            <Button look="link" onClick={() => jump(record.log_line)}>
              Line {number(record.log_line)}
            </Button>
            <Badge tone="amber">unreadable</Badge>
          </li>
        ))}
        {troubleFirst.slice(0, MAX_PARTS_SHOWN).map((part) => (
          <li key={part.log_line} class="row spread no-wrap">
            <Button look="link" onClick={() => jump(part.log_line)}>
              {part.name}
            </Button>
            <Badge tone={part.end === 'whole' ? 'neutral' : 'amber'}>{words(part.end)}</Badge>
          </li>
        ))}
        {parts.length > MAX_PARTS_SHOWN && <li class="muted">and {number(parts.length - MAX_PARTS_SHOWN)} more</li>}
      </ul>
    </Card>
  );
}

function ReportLabels({ report }: { report: Report }) {
  const { link } = useProject();
  const { labels } = report;
  return (
    <Card title="Labels">
      <Facts
        facts={{
          File: labels.file,
          Test: labels.test,
          Branch: labels.branch,
          Commit: labels.commit && <Commit name={labels.commit} />,
          Tool: labels.tool,
          Config: labels.config,
          CUDA: labels.cuda ?? report.cuda_version,
          Driver: report.driver_version,
          GPU: labels.gpu ?? report.gpu_name,
          Run: labels.run && <a href={link(['reports'], { run: labels.run })}>{labels.run}</a>,
          'Exit code': labels.exit_code,
          Tests: report.tests ? `${report.whole_tests ?? 0} of ${report.tests} passed while checked` : null,
          Command: labels.command && <code>{labels.command}</code>,
          'CI job': labels.url && <ExternalLink url={labels.url}>Open</ExternalLink>,
          Uploader: report.uploader,
        }}
      />
    </Card>
  );
}

function DeleteDialog({ report }: { report: Report }) {
  const { project, link } = useProject();
  const params = { project, report: report.id };
  const query = useQuery('/projects/{project}/reports/{report}/deletion', params);
  const deleteReport = () =>
    leaveAfter(remove('/projects/{project}/reports/{report}', params), () => redirect(link(['reports'])));
  return (
    <Dialog title={`Delete report ${report.id}?`}>
      <p>
        Its log, its findings and any source that only it has are deleted for good. Statuses and the gate then go by the
        other reports.
      </p>
      <Loaded query={query}>
        {({ issues }) => (
          <Form action="Delete" danger buttons={<CancelButton />} onSubmit={deleteReport}>
            {issues.map(({ id, title, kept }) => (
              <p key={id}>
                <strong>
                  #{id} {title}
                </strong>{' '}
                {kept
                  ? 'has no other report. It leaves the lists, but keeps its page, comments and reproducers.'
                  : 'has no other report, and is deleted too.'}
              </p>
            ))}
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

function ReportView({ report, query }: { report: Report; query: URLSearchParams }) {
  const { project, may } = useProject();
  const place = useLogPlace(report, query);
  const note = (
    <Meta>
      <OutcomeBadge report={report} />
      <Time at={report.received_at} />
      <span class="clip lane">{[report.labels.test, laneSetting(report.labels)].filter(Boolean).join(' · ')}</span>
    </Meta>
  );

  return (
    <>
      <PageHeader title={`Report ${report.id}`} note={note}>
        {!report.log_expired && (
          <a
            class="button"
            href={apiUrl('/projects/{project}/reports/{report}/log', { project, report: report.id })}
            download={`report-${report.id}.log`}
          >
            <Icon name="download" />
            Download
          </a>
        )}
        {may('administer-project') && (
          <Button onClick={() => openDialog(<DeleteDialog report={report} />)}>Delete…</Button>
        )}
      </PageHeader>
      {report.reasons.length > 0 && (
        <Notice>{capitalize(report.reasons.join('; '))}. So what this log doesn’t show may still be there.</Notice>
      )}
      <div class="with-sidebar report">
        <Log report={report} place={place} />
        <div class="stack">
          <Findings report={report} jump={place.jump} />
          <Parts report={report} jump={place.jump} />
          <ReportLabels report={report} />
        </div>
      </div>
    </>
  );
}

export function ReportPage({ id, query }: { id: number; query: URLSearchParams }) {
  const report = useQuery('/projects/{project}/reports/{report}', { project: useProject().project, report: id });
  return <Loaded query={report}>{(data) => <ReportView report={data} query={query} />}</Loaded>;
}
