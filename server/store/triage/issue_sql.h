/* Pieces of SQL that issue filters and mutes share, so that a filter shows exactly what a mute would cover. */
#pragma once

/* Each of `words` is between commas. */
#define AMONG(words, word) "instr(" words ", ',' || " word " || ',')"

/* A user's pattern as GLOB's. Only * is special: brackets are common in the names of tests. */
#define AS_GLOB(pattern) "replace(replace(" pattern ", '[', '[[]'), '?', '[?]')"
#define VERSION_MATCHES(version, glob) "(" version " GLOB " glob " OR " version " GLOB " glob " || '.*')"
#define FORWARD_SLASHES(path) "replace(" path ", '\\', '/')"
#define PATH_MATCHES(path, pattern)                                                                                    \
    "('/' || " FORWARD_SLASHES(path) " GLOB '*/' || " AS_GLOB(FORWARD_SLASHES(pattern)) ")"
/* By the path of issue `i` in the repository, or by the file as its log prints it. */
#define FILE_MATCHES(pattern) "(" PATH_MATCHES("i.path", pattern) " OR " PATH_MATCHES("i.file", pattern) ")"

/* Whether `column` is :branch, or any branch if that is ALL_BRANCHES. As a range, it can use an index either way. */
#define ON_BRANCH(column) column " BETWEEN :branch AND iif(:branch = '', x'', :branch)"

#define IN_FORCE "(m.expires_at IS NULL OR m.expires_at > :now)"
/* The mutes `m` of an issue that are in force at :now. */
#define MUTES_OF(issue) "muting m WHERE m.issue_id = " issue " AND " IN_FORCE
/* Whether mute `m` covers a lane. The prefix is "l." for a row, or ":" for parameters. */
#define MUTE_COVERS(prefix)                                                                                            \
    prefix "branch GLOB m.branch AND " prefix "test GLOB m.test AND " prefix "tool GLOB m.tool AND " prefix            \
           "config GLOB m.config AND " prefix "gpu GLOB m.gpu AND " VERSION_MATCHES(prefix "cuda", "m.cuda")

/* clang-format off */
/* Whether mute `m` is in force, and covers a lane that hit its issue on :branch. */
#define MUTE_APPLIES \
    "(" IN_FORCE " AND EXISTS (SELECT 1 FROM issue_lane l WHERE l.issue_id = m.issue_id AND " ON_BRANCH("l.branch") \
    " AND " MUTE_COVERS("l.") "))"
/* An issue's own mute is shown wherever its scope lies; a rule's only where it mutes something. */
#define MUTE_IS_SHOWN "iif(m.rule_id IS NULL, " IN_FORCE ", " MUTE_APPLIES ")"
/* Whether mutes cover every lane that hit an issue on :branch. */
#define IS_MUTED(issue) \
    "(EXISTS (SELECT 1 FROM " MUTES_OF(issue) ") AND NOT EXISTS (" \
    " SELECT 1 FROM issue_lane l WHERE l.issue_id = " issue " AND " ON_BRANCH("l.branch") \
    " AND NOT EXISTS (SELECT 1 FROM " MUTES_OF(issue) " AND " MUTE_COVERS("l.") ")))"
/* clang-format on */
