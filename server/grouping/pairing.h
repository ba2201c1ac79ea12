/*
 * A rule picks the sites that agree on some keys (site.h). It puts them in lists, one for each build of a commit, in
 * the order of the file, and pairs each list of this commit with the other lists. Three equal leaks, of which the
 * middle one has been fixed:
 *
 *     last seen:    40  60  80
 *     this commit:  40      83
 *
 * The lists differ in length, so "look-alikes" leaves them. "Look-alikes in place" pairs 40 with 40, and "nearest
 * look-alike" pairs 83 with 80.
 */
#pragma once

#include "grouping/groups.h"

typedef enum {
    PAIR_IN_ORDER,  /* first with first, second with second, if the lists are equally long */
    PAIR_NEAREST,   /* in order too, leaving out those of the longer list that lie furthest off */
    PAIR_FIRST_FIT, /* each with the first that fits it */
    PAIR_ONLY_FIT,  /* each with the only one that fits it, if that fits no other */
} Pairing;

typedef enum {
    THIS_COMMIT = 1,
    ANCESTORS = 2,
    /* The rule may join sites at different places, which takes commits to tell an edit from a second bug. */
    NAMED_ANCESTORS = 4,
    OTHER_BRANCHES = 8,
} Against;

/* `site` is of this commit. */
typedef bool Fit(Edits *edits, const Site *site, const Site *other);

/* What the diff of the source is to a rule. */
typedef enum {
    DIFF_MAY_VETO, /* sites that it has kept apart stay apart */
    DIFF_DECIDES,  /* the rule asks it, and so takes only sites with source */
    DIFF_CANNOT_TELL,
} DiffRole;

typedef struct {
    Key keys;
    Pairing pairing;
    Against against;
    Fit *fits;
    Reason reason;
    DiffRole diff;
} Rule;

typedef struct {
    Member *members;
    unsigned count;
    Groups *groups;
    Edits *edits;
    GArray *by_content; /* of unsigned: the members in an order that their ids play no part in */
} Matcher;

/* Joins what each rule pairs, one rule after the other. */
void apply_rules(const Matcher *matcher, const Rule *rules, size_t count);
