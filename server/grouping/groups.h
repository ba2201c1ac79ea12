/* The groups that the rules of match.c join, and what keeps two of them apart. */
#pragma once

#include "grouping/match.h"

typedef struct {
    int64_t bug;
    Detail detail, detail_before; /* the best of its sites at this commit, and at the ancestors */
    const Site *lined[2]; /* of its sites at this commit, the one with the most lines, by Site.may_be_past_calls */
    GHashTable *builds;   /* the Site.build of its sites at this commit */
} Group;

/* NULL if none of its sites at this commit has lines. */
static inline const Site *group_lined(const Group *group) {
    return group->lined[false] ?: group->lined[true];
}

typedef struct Groups Groups;

/* Each member is a group of its own, but for the ancestors' sites of one bug. Only those have their bug yet. */
Groups *groups_new(Member *members, unsigned count);
void groups_free(Groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)

/* These take any member for its group. */
const Group *group_of(Groups *groups, unsigned member);
bool group_has_build(const Group *group, uint64_t build);
/* Whether they are two bugs, or are at different lines of this commit. */
bool groups_differ(Groups *groups, unsigned a, unsigned b);
/* Whether `group` has source, and the diff has not taken it for the bug of `other`, whose place it would have known. */
bool diff_keeps_apart(const Group *group, const Group *other);
void groups_join(Groups *groups, unsigned a, unsigned b, Reason reason);

/* Gives the bug of a member that an earlier commit has shown to its group, unless the group has one. */
void groups_take_bug(Groups *groups, unsigned member);
/* A member of the group that has this bug; NO_MEMBER if none has. */
unsigned groups_find_bug(Groups *groups, int64_t bug);

/* Fills in the members' results. */
void groups_finish(Groups *groups);
