-- Sites are followed from commit to commit: see app/grouping/regroup.h.

DROP TABLE scene_site;
DROP TABLE commit_sites;
DROP INDEX site_by_bucket;
DROP INDEX site_by_place;
DROP INDEX site_by_pin;

-- A site of an earlier release has none of the new columns, and goes once its reports have been derived again.
ALTER TABLE site DROP COLUMN traits;
ALTER TABLE site DROP COLUMN place;
ALTER TABLE site DROP COLUMN has_commit;
ALTER TABLE site DROP COLUMN is_stale;
ALTER TABLE site RENAME COLUMN identity TO digest; -- of the next column
ALTER TABLE site ADD COLUMN identity TEXT;         -- grouping/identity.h
ALTER TABLE site ADD COLUMN bug INTEGER;           -- a number for the sites that the rules hold to be one bug
ALTER TABLE site ADD COLUMN first_commit INTEGER;  -- the earliest reported_commit that shows it, which decides its bug
ALTER TABLE site ADD COLUMN first_position INTEGER;
ALTER TABLE site ADD COLUMN kept_issue INTEGER;    -- where an earlier release had it: see below
CREATE INDEX site_by_first_commit ON site (project_id, bucket, first_position, first_commit);
CREATE INDEX site_by_joined_to ON site (joined_to) WHERE joined_to IS NOT NULL;
CREATE INDEX site_by_pin ON site (pin) WHERE pin IS NOT NULL;

ALTER TABLE issue ADD COLUMN live_id INTEGER AS (coalesce(merged_into, id));
CREATE INDEX issue_by_live_id ON issue (live_id);
ALTER TABLE issue ADD COLUMN shown_site INTEGER; -- the site that its title and line are taken from
ALTER TABLE issue ADD COLUMN last_appearance INTEGER; -- site_appearance of its anchor, if that has been deleted
CREATE INDEX issue_by_last_appearance ON issue (project_id, last_appearance) WHERE last_appearance IS NOT NULL;

-- People have triaged the issues that exist, so other rules must neither part nor join them. The sites that followed a
-- decision become part of it, and those of any other issue are kept together until `warpwatch regroup`.
CREATE TEMP TABLE decided AS SELECT issue_id, max(pin) AS pin FROM site WHERE pin IS NOT NULL GROUP BY issue_id;
INSERT OR IGNORE INTO decision_site (site_id, decision_id, side)
    SELECT s.id, d.pin / 2, d.pin % 2 FROM decided d JOIN site s ON s.issue_id = d.issue_id WHERE s.pin IS NULL;
UPDATE site SET pin = decided.pin FROM decided WHERE decided.issue_id = site.issue_id AND site.pin IS NULL;
DROP TABLE decided;
UPDATE site SET kept_issue = iif(pin IS NULL, issue_id, NULL), joined_to = NULL;

-- A site stays under an id that has come to redirect, so that a merge costs the same however long the bugs have lived.
ALTER TABLE site RENAME COLUMN issue_id TO filed_under;
CREATE INDEX site_with_pin ON site (filed_under) WHERE coalesce(pin, kept_issue) IS NOT NULL;
CREATE VIEW issue_site AS SELECT issue.live_id AS issue_id, site.* FROM site JOIN issue ON issue.id = site.filed_under;

-- A commit at which some report has a finding, on whichever branches.
CREATE TABLE reported_commit (
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    id INTEGER NOT NULL, -- a negative hash of its name. A report that names no commit is one, under its own id.
    name TEXT NOT NULL,
    branch TEXT NOT NULL,      -- the default branch if that has it, else the first by name
    time INTEGER NOT NULL,     -- the earliest commit_time label, else the first arrival
    labelled INTEGER NOT NULL, -- whether the time is from a label
    position INTEGER NOT NULL, -- as in history/order.h. Commits are in order of position and id.
    PRIMARY KEY (project_id, id)
) STRICT, WITHOUT ROWID;

-- The sites that each commit shows.
CREATE TABLE commit_site (
    project_id INTEGER NOT NULL,
    commit_id INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    site_id INTEGER NOT NULL REFERENCES site ON DELETE CASCADE,
    -- Copied from the commit and the site, so that one step in an index finds where a bug was last seen.
    position INTEGER NOT NULL,
    bug INTEGER,
    detail INTEGER NOT NULL, -- Detail in grouping/site.h
    place INTEGER,           -- site_place
    look INTEGER NOT NULL,   -- this and the next are RankKey in grouping/rank.h
    file_order INTEGER NOT NULL,
    -- Sites of other bugs, which this commit proves to be the same: by the rules, and by having the same place.
    same_as INTEGER,
    same_place_as INTEGER,
    PRIMARY KEY (project_id, commit_id, bucket, site_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX commit_site_by_bug ON commit_site (bug, position, commit_id, detail);
CREATE INDEX commit_site_by_site ON commit_site (site_id, position, commit_id);
CREATE INDEX commit_site_with_same_as ON commit_site (project_id, bucket, position, commit_id) WHERE same_as IS NOT NULL;
CREATE INDEX commit_site_by_place ON commit_site (place, position, commit_id) WHERE place IS NOT NULL;
CREATE INDEX commit_site_with_same_place ON commit_site (project_id, site_id, same_place_as) WHERE same_place_as IS NOT NULL;

-- The files that a bug seems to have left at a commit: see store/grouping/former_file.h.
CREATE TABLE former_file (
    project_id INTEGER NOT NULL,
    commit_id INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (project_id, commit_id, bucket, path),
    FOREIGN KEY (project_id, commit_id) REFERENCES reported_commit ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- What each bug can be looked up by: site_add_terms.
CREATE TABLE bug_term (
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    term INTEGER NOT NULL,
    bug INTEGER NOT NULL,
    PRIMARY KEY (project_id, term, bug)
) STRICT, WITHOUT ROWID;
CREATE INDEX bug_term_by_bug ON bug_term (bug);

-- The buckets that must be grouped again, from a commit on.
CREATE TABLE regroup_queue (
    project_id INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,
    bucket INTEGER NOT NULL,
    position INTEGER NOT NULL,
    commit_id INTEGER NOT NULL,
    PRIMARY KEY (project_id, bucket)
) STRICT, WITHOUT ROWID;
