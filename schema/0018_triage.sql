-- Without a tool label, the tools that found the report's issues, each between commas. issue_lane counts it under those.
ALTER TABLE report ADD COLUMN found_by TEXT NOT NULL DEFAULT '';
DROP INDEX report_by_variant;
UPDATE report SET found_by = coalesce(
    (SELECT ',' || group_concat(DISTINCT detail ->> 'tool') || ',' FROM finding WHERE report_id = report.id AND site_id NOT NULL), '')
    WHERE tool = '' AND outcome = 'findings';
CREATE INDEX report_by_variant ON report (project_id, outcome, tool, found_by, config, cuda, gpu);

-- From here on, an issue that a hit has reopened keeps its resolution: see app/triage/reopening.h.

ALTER TABLE triage_merge RENAME COLUMN by_hand TO kind; -- MergeKind in store/triage/triage.h

-- How an issue's leaving changed the triage of the one that it had been merged into, for when a split is undone.
CREATE TABLE triage_parting (
    issue_id INTEGER PRIMARY KEY REFERENCES issue ON DELETE CASCADE,
    left_issue INTEGER NOT NULL,
    triage_before TEXT NOT NULL, -- JSON
    triage_after TEXT NOT NULL -- JSON
) STRICT;

-- The ids that a person's merge made redirect. Its sites don't tell those whose reports have been deleted.
CREATE TABLE decision_issue (
    decision_id INTEGER NOT NULL REFERENCES decision ON DELETE CASCADE,
    issue_id INTEGER NOT NULL REFERENCES issue ON DELETE CASCADE,
    PRIMARY KEY (decision_id, issue_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX decision_issue_by_issue ON decision_issue (issue_id);
-- An earlier merge has them only in its text, such as "merged #7, #9 into #2".
INSERT INTO decision_issue SELECT d.id, m.from_issue FROM decision d JOIN triage_merge m ON m.to_issue = d.issue_id
    WHERE d.action = 'merge' AND d.text GLOB '*#' || m.from_issue || '[, ]*';
