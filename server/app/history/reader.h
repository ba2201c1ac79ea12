/* Reads lanes' runs within one transaction, remembering the coverages, ancestry and sites that it meets. */
#pragma once

#include "history/tracker.h"
#include "store/history/lane.h"
#include "store/history/result_row.h"

typedef struct {
    Db *db;
    Lookups lookups;
    Ancestry *ancestry;
    GHashTable *coverages, *scopes, *issues_by_site, *nodes_by_commit, *last_alike;
    size_t cached_bytes;
} HistoryReader;

HistoryReader *reader_new(Db *db);
void reader_free(HistoryReader *reader);

LaneTraits lane_traits(const Lane *lane);

/* Whether a commit of the graph descends from one on a branch, or may. */
bool reader_node_descends(HistoryReader *reader, GraphNode later, CommitRef earlier);

/* Goes through a lane's commits. */
typedef struct {
    HistoryReader *reader;
    Query *query;
    ResultRow next;
    bool has_next;
    /* Either may be set to leave hits out. */
    const GArray *but_issues; /* sorted */
    GHashTable *only_sites;   /* from the id of a site to that of its issue */
} RunCursor;

/* Only one may be open in each direction without the cost of preparing its statement again. */
RunCursor cursor_forwards(HistoryReader *reader, const Lane *lane, int64_t from_position);
RunCursor cursor_backwards(HistoryReader *reader, const Lane *lane, CommitRef upto);
/* NULL at the end. */
CommitRuns *cursor_next(RunCursor *cursor);
void cursor_clear(RunCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunCursor, cursor_clear)

/* The lane's runs at a commit; NULL if it has none there. */
CommitRuns *reader_runs_at(HistoryReader *reader, const Lane *lane, CommitRef at);
/* NULL for a lane without reports. */
CommitRuns *reader_last_runs(HistoryReader *reader, const Lane *lane);
/* Those at the lane's next commit; NULL if it has none. */
CommitRuns *reader_runs_after(HistoryReader *reader, const Lane *lane, CommitRef after);
/* The last of the lane's commits in a row, from this one on, whose runs checked and hit the very same. */
CommitRef reader_last_alike(HistoryReader *reader, const Lane *lane, CommitRef at);

/* A search among a lane's last LOOK_BACK commits for those that show an issue absent. It stops at a hit. */
typedef struct {
    int64_t issue;
    const RequiredCheck *checks;
    size_t check_count;
    CommitRef upto; /* only this commit and its ancestors count */
    bool but_upto;  /* and not the commit itself */
    CommitRef not_before;
    int64_t wanted; /* it stops at this many absences */
} CleanSearch;

/* Counts the absences, and gives the latest as `clean`. The `doubt` is that of the latest commit. */
RunCounts reader_search_clean(HistoryReader *reader, const Lane *lane, CleanSearch search);
