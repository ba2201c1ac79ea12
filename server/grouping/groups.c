#include "grouping/groups.h"

#include "grouping/stacks.h"

typedef struct {
    unsigned a, b;
    Reason reason;
} Join;

struct Groups {
    Member *members;
    unsigned count;
    unsigned *parents;         /* a union-find forest */
    Group *groups;             /* of each root */
    GArray *joins;             /* in the order in which they were made */
    GHashTable *member_of_bug; /* from a bug to a Member that has it */
};

static unsigned root_of(Groups *groups, unsigned member) {
    while (groups->parents[member] != member)
        member = groups->parents[member] = groups->parents[groups->parents[member]];
    return member;
}

const Group *group_of(Groups *groups, unsigned member) {
    return &groups->groups[root_of(groups, member)];
}

/* A bare fault has the line that noticed it, which says nothing of where the bug is. */
static unsigned weigh_lines(const Site *site) {
    return site ? 1 + (site->form == FORM_BARE ? 0 : PRECISION_COUNT * site->line_count + site_precision(site)) : 0;
}

static void unite(Groups *groups, unsigned a, unsigned b) {
    unsigned kept = root_of(groups, a), gone = root_of(groups, b);
    if (kept == gone)
        return;
    Group *group = &groups->groups[kept], *other = &groups->groups[gone];
    groups->parents[gone] = kept;
    group->bug = group->bug ?: other->bug;
    group->detail = MAX(group->detail, other->detail);
    group->detail_before = MAX(group->detail_before, other->detail_before);
    for (size_t i = 0; i < G_N_ELEMENTS(group->lined); i++)
        if (weigh_lines(other->lined[i]) > weigh_lines(group->lined[i]))
            group->lined[i] = other->lined[i];
    GHashTable *more = g_steal_pointer(&other->builds), *fewer = group->builds;
    if (g_hash_table_size(more) < g_hash_table_size(fewer)) {
        fewer = more;
        more = group->builds;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, fewer);
    for (void *build; g_hash_table_iter_next(&iterator, &build, NULL);)
        g_hash_table_add(more, build);
    g_hash_table_unref(fewer);
    group->builds = more;
}

unsigned groups_find_bug(Groups *groups, int64_t bug) {
    const Member *member = g_hash_table_lookup(groups->member_of_bug, &bug);
    return member ? (unsigned)(member - groups->members) : NO_MEMBER;
}

void groups_take_bug(Groups *groups, unsigned member) {
    int64_t *bug = &groups->members[member].bug;
    if (group_of(groups, member)->bug)
        return;
    unsigned holder = groups_find_bug(groups, *bug);
    groups->groups[root_of(groups, member)].bug = *bug;
    if (holder == NO_MEMBER)
        g_hash_table_insert(groups->member_of_bug, bug, &groups->members[member]);
    else
        unite(groups, holder, member);
}

Groups *groups_new(Member *members, unsigned count) {
    Groups *groups = g_new(Groups, 1);
    *groups = (Groups){members,
                       count,
                       g_new(unsigned, count),
                       g_new0(Group, count),
                       g_array_new(false, false, sizeof(Join)),
                       g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (unsigned i = 0; i < count; i++) {
        const Site *site = members[i].site;
        Group *group = &groups->groups[groups->parents[i] = i];
        group->builds = g_hash_table_new(g_int64_hash, g_int64_equal);
        if (members[i].age) {
            group->detail_before = site->detail;
            groups_take_bug(groups, i);
        } else {
            group->detail = site->detail;
            group->lined[site->may_be_past_calls] = site->detail ? site : NULL;
            g_hash_table_add(group->builds, (void *)&site->build);
        }
    }
    return groups;
}

void groups_free(Groups *groups) {
    if (!groups)
        return;
    for (unsigned i = 0; i < groups->count; i++)
        g_clear_pointer(&groups->groups[i].builds, g_hash_table_unref);
    g_hash_table_unref(groups->member_of_bug);
    g_array_unref(groups->joins);
    g_free(groups->groups);
    g_free(groups->parents);
    g_free(groups);
}

bool group_has_build(const Group *group, uint64_t build) {
    return g_hash_table_contains(group->builds, &build);
}

bool groups_differ(Groups *groups, unsigned a, unsigned b) {
    const Group *one = group_of(groups, a), *other = group_of(groups, b);
    if (one->bug && other->bug && one->bug != other->bug)
        return true;
    const Site *lined = group_lined(one), *other_lined = group_lined(other);
    if (!lined || !other_lined || (lined->form == FORM_BARE) != (other_lined->form == FORM_BARE))
        return false;
    /* In one build, equal lines are joined before anything else. */
    return group_has_build(one, other_lined->build) || group_has_build(other, lined->build) ||
           lines_conflict(lined, other_lined) ||
           (one->lined[true] && other->lined[true] && lines_conflict(one->lined[true], other->lined[true]));
}

bool diff_keeps_apart(const Group *group, const Group *other) {
    return !group->bug && group->detail == DETAIL_SOURCE && other->detail_before == DETAIL_SOURCE &&
           other->detail != DETAIL_SOURCE;
}

void groups_join(Groups *groups, unsigned a, unsigned b, Reason reason) {
    if (root_of(groups, a) == root_of(groups, b))
        return;
    unite(groups, a, b);
    g_array_append_val(groups->joins, ((Join){a, b, reason}));
}

/*
 * Spreads out along the joins from the members that are reached already. `reached[m]` is the member that a site which
 * is joined to m points at: m itself, unless m stays with another bug.
 */
static void spread(Groups *groups, unsigned *reached) {
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (unsigned i = 0; i < groups->joins->len; i++) {
            const Join *join = &g_array_index(groups->joins, Join, i);
            if ((reached[join->a] == NO_MEMBER) == (reached[join->b] == NO_MEMBER))
                continue;
            unsigned from = reached[join->a] == NO_MEMBER ? join->b : join->a, to = join->a + join->b - from;
            Member *member = &groups->members[to];
            member->joined_to = reached[from];
            member->reason = join->reason;
            reached[to] = member->bug ? reached[from] : to;
            has_spread = true;
        }
    }
}

/*
 * An old site that a new one has drawn into the group of another bug. If its own bug never had lines, the lines now
 * show that the two are one, as with the offsets of an unrolled loop. Otherwise an edit has slid one onto the other.
 */
static bool shows_one_bug(Groups *groups, const Member *member, const bool *has_new_site) {
    unsigned holder = groups_find_bug(groups, member->bug);
    const Group *own = holder == NO_MEMBER ? NULL : group_of(groups, holder);
    const Group *joined = group_of(groups, member - groups->members);
    return joined->bug && has_new_site[joined - groups->groups] && !member->site->detail &&
           !(own && (own->detail || own->detail_before));
}

void groups_finish(Groups *groups) {
    Member *members = groups->members;
    g_autofree unsigned *reached = g_new(unsigned, groups->count);
    g_autofree bool *has_new_site = g_new0(bool, groups->count);
    for (unsigned i = 0; i < groups->count; i++) {
        int64_t bug = group_of(groups, i)->bug;
        bool is_first_of_new_bug = !bug && !members[i].bug && !has_new_site[root_of(groups, i)];
        has_new_site[root_of(groups, i)] |= !members[i].bug;
        reached[i] = is_first_of_new_bug || (bug && members[i].bug == bug) ? i : NO_MEMBER;
        members[i].joined_to = NO_MEMBER;
        members[i].reason = REASON_FIRST;
    }
    spread(groups, reached);
    for (unsigned i = 0; i < groups->count; i++) {
        if (!members[i].bug)
            members[i].bug = group_of(groups, i)->bug;
        else if (members[i].joined_to != NO_MEMBER && !shows_one_bug(groups, &members[i], has_new_site))
            members[i].joined_to = NO_MEMBER;
    }
}
