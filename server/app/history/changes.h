/* The five lists of issues that the gate and every comparison give. */
#pragma once

#include "app/history/explain.h"

typedef enum { CHANGE_NEW, CHANGE_REGRESSED, CHANGE_PERSISTING, CHANGE_FIXED, CHANGE_UNCHECKED, CHANGE_COUNT } Change;

/* The list's key in a reply. */
const char *change_name(Change change);
/* The list of an issue that head has, by its status at base. */
Change change_since(Status at_base);

/* What every comparison is asked with. */
typedef struct {
    Db *db;
    const Project *project;
    const char *branch;
    const char *base_url;
    int64_t limit; /* for each list */
    int64_t now;
} CompareParams;

typedef struct {
    const CompareParams *params;
    json_t *reply;
    int64_t counts[CHANGE_COUNT];
} Changes;

Changes changes_begin(const CompareParams *params);
/* Counts an issue, and gives whether its list has room to describe it. */
bool changes_count(Changes *changes, Change change);
/* Gives the reply, with its counts and, unless it has one, a summary of them. */
json_t *changes_finish(Changes *changes);

/* An issue's description in the making. */
typedef struct {
    json_t *object;
    GString *reason;
} ChangeEntry;

/* Its link opens the issue on `branch`. */
ChangeEntry entry_begin(const Changes *changes, int64_t issue, const char *branch, bool flaky, bool muted);
/* Takes up to a few, and drops the rest. `reason` may be NULL. */
void entry_add_lane(ChangeEntry *entry, const Lane *lane, const char *reason);
/* Sets its last clean and first bad commits, and explains them. */
void entry_set_range(ChangeEntry *entry, Db *db, const RegressionRange *range);
void entry_finish(ChangeEntry *entry, Changes *changes, Change change);

/* Whether a hit in this lane would be muted, on its own branch or on the one that was asked about. */
bool compare_is_muted(const CompareParams *params, int64_t issue, const Lane *lane);
