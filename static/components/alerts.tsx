// Where the checking has stopped.
import type { Alert } from 'api-schema';
import { number, words } from '../lib/format';
import { useQuery } from '../lib/query';
import { hrefWith } from '../lib/router';
import { useProject } from '../lib/session';
import { Notice } from './layout';
import { LaneName } from './report-parts';
import { Badge, Meta, Time } from './text';

const MAX_SHOWN = 8;

/** The Lanes page's filter for the lanes that have an alert. */
export const STOPPED = 'stopped';

interface Alerts {
  branch: string;
  alerts: Alert[];
  alert_count: number;
}

export function useStoppedLanesLink(branch: string) {
  const { link, branchParam } = useProject();
  return link(['lanes'], { branch: branchParam(branch), state: STOPPED });
}

/** The alert of a default branch that has no reports; it is then the only one. */
export const branchAlert = ({ alerts }: Alerts) => alerts.find(({ kind }) => kind === 'no-reports');

export function NoReportsNotice({ alert }: { alert: Alert }) {
  const { link, may } = useProject();
  return (
    <Notice>
      The default branch, <strong>{alert.branch}</strong>, has no reports, so nothing here is being checked.{' '}
      <a href={hrefWith({ branch: alert.other_branch })}>Show {alert.other_branch} instead</a>
      {may('administer-project') && (
        <>
          , or <a href={link(['settings'])}>change the default branch</a>
        </>
      )}
      .
    </Notice>
  );
}

/** For a list that is empty: it says so if that is because the reports go to another branch. */
export function NoReportsCheck({ branch }: { branch?: string }) {
  const { project, branchParam } = useProject();
  const overview = useQuery('/projects/{project}/overview', branchParam(branch) ? null : { project }).data;
  const alert = overview && branchAlert(overview);
  return alert && <NoReportsNotice alert={alert} />;
}

export function LaneAlerts({ branch, alerts, alert_count }: Alerts) {
  const { link } = useProject();
  const all = useStoppedLanesLink(branch);
  return (
    <ul class="list">
      {alerts.slice(0, MAX_SHOWN).map(
        ({ kind, lane, reason, last_report }) =>
          lane &&
          last_report && (
            <li key={lane.id}>
              <LaneName lane={lane} />
              <Meta>
                <Badge tone="amber">{words(kind)}</Badge>
                <span>{reason}</span>
                <a href={link(['reports', last_report.report])}>
                  last report <Time at={last_report.received_at} />
                </a>
              </Meta>
            </li>
          ),
      )}
      {alert_count > MAX_SHOWN && (
        <li>
          <a href={all}>and {number(alert_count - MAX_SHOWN)} more</a>
        </li>
      )}
    </ul>
  );
}
