-- Without a tool label, the tools that found the report's issues, each between commas. issue_lane counts it under those.
ALTER TABLE report ADD COLUMN found_by TEXT NOT NULL DEFAULT '';
DROP INDEX report_by_variant;
UPDATE report SET found_by = coalesce(
    (SELECT ',' || group_concat(DISTINCT detail ->> 'tool') || ',' FROM finding WHERE report_id = report.id AND site_id NOT NULL), '')
    WHERE tool = '' AND outcome = 'findings';
CREATE INDEX report_by_variant ON report (project_id, outcome, tool, found_by, config, cuda, gpu);
