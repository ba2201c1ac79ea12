/*
 * The order of commits. Each has a position: its time, raised to lie after all of its known parents. If c2 has the
 * parent c1, but a wrong clock dates it an hour before c1, it gets c1's position plus one. So positions put every
 * ancestor first. Whether an earlier commit really is an ancestor is for Ancestry to say.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Room for this many generations within one second. */
enum { POSITIONS_PER_SECOND = 1 << 16 };
#define POSITION_START INT64_MIN
#define POSITION_END INT64_MAX

int64_t position_at(int64_t time);

/* A commit on a branch. `commit` is 0 for none. */
typedef struct {
    int64_t position, commit;
} CommitRef;

#define COMMIT_END ((CommitRef){POSITION_END, INT64_MAX})

static inline int commit_compare(CommitRef a, CommitRef b) {
    if (a.position != b.position)
        return a.position < b.position ? -1 : 1;
    return (a.commit > b.commit) - (a.commit < b.commit);
}

/* A bound that leaves the commit itself out. */
static inline CommitRef commit_before(CommitRef at) {
    return (CommitRef){at.position, at.commit - 1};
}

/* A commit of the posted graph. `id` is 0 for none. */
typedef struct {
    int64_t id, position;
} GraphNode;

typedef struct {
    GraphNode node;  /* with the position that its own time gives */
    GArray *parents; /* of GraphNode */
} CommitToPlace;

/*
 * Raises the positions of `commits` (of CommitToPlace) above their parents', which are taken as given unless they are
 * among them. Gives the id of a commit that is its own ancestor or descends from one, or 0.
 */
int64_t positions_settle(GArray *commits);

/* Answers questions of descent, loading only as much of the graph as lies between the two commits. */
typedef struct Ancestry Ancestry;
/* Gives an array of GraphNode. */
typedef GArray *ParentLoader(void *context, int64_t id);

Ancestry *ancestry_new(ParentLoader *load, void *context);
void ancestry_free(Ancestry *ancestry);
/*
 * False only if the known ancestry shows that `later` doesn't descend from `earlier`. `floor` is where the latter
 * stands on its branch, which may be before its place in the graph if the graph lacks its time.
 */
bool ancestry_may_descend(Ancestry *ancestry, GraphNode later, GraphNode earlier, int64_t floor);
