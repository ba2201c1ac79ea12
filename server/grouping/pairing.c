#include "grouping/pairing.h"

#include "base/hash.h"
#include "base/ids.h"

/* A member under one rule. */
typedef struct {
    uint64_t key;
    unsigned age;
    uint64_t build; /* 0 in a list of all the commit's builds that have lines */
    unsigned member;
} Entry;

/* The entries of one list. */
typedef struct {
    const Entry *entries;
    unsigned count;
} List;

static const Site *site_of(const Matcher *matcher, unsigned member) {
    return matcher->members[member].site;
}

static bool may_join(const Matcher *matcher, const Rule *rule, unsigned a, unsigned b) {
    const Group *one = group_of(matcher->groups, a), *other = group_of(matcher->groups, b);
    return !(rule->diff == DIFF_MAY_VETO && (diff_keeps_apart(one, other) || diff_keeps_apart(other, one))) &&
           rule->fits(matcher->edits, site_of(matcher, a), site_of(matcher, b)) &&
           !groups_differ(matcher->groups, a, b);
}

static bool try_join(const Matcher *matcher, const Rule *rule, unsigned a, unsigned b) {
    if (!may_join(matcher, rule, a, b))
        return false;
    groups_join(matcher->groups, a, b, rule->reason);
    return true;
}

static unsigned at(const GArray *members, unsigned index) {
    return g_array_index(members, unsigned, index);
}

static uint64_t distance(const Matcher *matcher, const Rule *rule, unsigned a, unsigned b) {
    const Site *one = site_of(matcher, a), *other = site_of(matcher, b);
    return rule->fits(matcher->edits, one, other) ? MAX(one->order, other->order) - MIN(one->order, other->order)
                                                  : UINT64_MAX;
}

static void pair_in_order(const Matcher *matcher, const Rule *rule, const GArray *own, const GArray *others) {
    const GArray *shorter = own->len < others->len ? own : others, *longer = shorter == own ? others : own;
    for (unsigned i = 0, k = 0; i < shorter->len; i++, k++) {
        while (longer->len - k > shorter->len - i && distance(matcher, rule, at(shorter, i), at(longer, k + 1)) <
                                                         distance(matcher, rule, at(shorter, i), at(longer, k)))
            k++;
        try_join(matcher, rule, at(own, shorter == own ? i : k), at(others, shorter == own ? k : i));
    }
}

static void pair_first_fits(const Matcher *matcher, const Rule *rule, const GArray *own, GArray *others) {
    for (unsigned i = 0; i < own->len; i++) {
        for (unsigned k = 0; k < others->len && !group_of(matcher->groups, at(own, i))->bug; k++)
            if (try_join(matcher, rule, at(own, i), at(others, k)))
                g_array_remove_index(others, k);
    }
}

/* Notes in `partners` that a group fits another. A group that fits several is its own partner. */
static void note_partner(GHashTable *partners, const Group *group, const Group *partner) {
    const Group *known = g_hash_table_lookup(partners, group);
    g_hash_table_insert(partners, (void *)group, (void *)(known && known != partner ? group : partner));
}

static void pair_only_fits(const Matcher *matcher, const Rule *rule, const GArray *own, const GArray *others) {
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    g_autofree unsigned *fitting = g_new(unsigned, own->len);
    for (unsigned i = 0; i < own->len; i++) {
        fitting[i] = NO_MEMBER;
        for (unsigned k = 0; k < others->len; k++) {
            if (!may_join(matcher, rule, at(own, i), at(others, k)))
                continue;
            fitting[i] = at(others, k);
            note_partner(partners, group_of(matcher->groups, at(own, i)), group_of(matcher->groups, fitting[i]));
            note_partner(partners, group_of(matcher->groups, fitting[i]), group_of(matcher->groups, at(own, i)));
        }
    }
    for (unsigned i = 0; i < own->len; i++) {
        if (fitting[i] == NO_MEMBER)
            continue;
        const Group *group = group_of(matcher->groups, at(own, i)), *other = group_of(matcher->groups, fitting[i]);
        if (g_hash_table_lookup(partners, group) == other && g_hash_table_lookup(partners, other) == group)
            groups_join(matcher->groups, at(own, i), fitting[i], rule->reason);
    }
}

/* Whether a group has no need of a partner in `list`, as it has its site there already. */
static bool is_paired(const Group *group, const Rule *rule, List list, GHashTable *groups_in_list) {
    if (list.entries->age)
        return group->bug;
    if (rule->pairing == PAIR_ONLY_FIT)
        return group_has_build(group, list.entries->build);
    const Site *lined = group_lined(group);
    return g_hash_table_contains(groups_in_list, group) || (!list.entries->build && lined && lined->form != FORM_BARE);
}

/* The members of `list` (of unsigned) that may still be paired with one of `other`. */
static GArray *unpaired(const Matcher *matcher, const Rule *rule, List list, List other) {
    g_autoptr(GHashTable) in_other = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) last_site = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < other.count; i++)
        g_hash_table_add(in_other, (void *)group_of(matcher->groups, other.entries[i].member));
    GArray *members = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; i < list.count; i++) {
        unsigned member = list.entries[i].member;
        const Group *group = group_of(matcher->groups, member);
        const Site *site = site_of(matcher, member), *last = g_hash_table_lookup(last_site, group);
        /* In the order, a group counts once; without lines, once for each of its offsets. */
        bool goes_by_order = rule->pairing == PAIR_IN_ORDER || rule->pairing == PAIR_NEAREST;
        bool repeats = goes_by_order && last && (site->detail || last->order == site->order);
        g_hash_table_insert(last_site, (void *)group, (void *)site);
        if (!repeats && !is_paired(group, rule, other, in_other))
            g_array_append_val(members, member);
    }
    return members;
}

static bool may_compare(const Matcher *matcher, const Rule *rule, List own, List other) {
    const Member *one = &matcher->members[own.entries->member], *another = &matcher->members[other.entries->member];
    if (!another->age)
        return true;
    bool are_comparable = !one->site->detail == !another->site->detail;
    if (rule->pairing == PAIR_NEAREST && !are_comparable)
        return false;
    /* Without commits, another place in the same build may be an edit or another bug. */
    bool is_unclear = !(one->is_named && another->is_named) && own.entries->build == other.entries->build;
    return rule->against & (ANCESTORS | OTHER_BRANCHES) || (rule->against & NAMED_ANCESTORS && !is_unclear);
}

static void pair_lists(const Matcher *matcher, const Rule *rule, List own_list, List other_list) {
    if (!may_compare(matcher, rule, own_list, other_list))
        return;
    g_autoptr(GArray) own = unpaired(matcher, rule, own_list, other_list);
    g_autoptr(GArray) others = own->len ? unpaired(matcher, rule, other_list, own_list) : NULL;
    if (!others)
        return;
    if (rule->pairing == PAIR_FIRST_FIT)
        pair_first_fits(matcher, rule, own, others);
    else if (rule->pairing == PAIR_ONLY_FIT)
        pair_only_fits(matcher, rule, own, others);
    else if (rule->pairing == PAIR_NEAREST || own->len == others->len)
        pair_in_order(matcher, rule, own, others);
}

static unsigned end_of_commit(const List *lists, unsigned count, unsigned first, unsigned age) {
    while (first < count && lists[first].entries->age == age)
        first++;
    return first;
}

static bool all_have_bugs(const Matcher *matcher, List list) {
    unsigned count = 0;
    while (count < list.count && group_of(matcher->groups, list.entries[count].member)->bug)
        count++;
    return count == list.count;
}

/* The lists after `own` are in order of age, so open bugs pair before those that have been fixed. */
static void pair_with_ancestors(const Matcher *matcher, const Rule *rule, const List *lists, unsigned own,
                                unsigned count) {
    for (unsigned first = own, end = 0; first < count; first = end) {
        end = end_of_commit(lists, count, first, lists[first].entries->age);
        /* Each list first meets those of the same build, whose lines and offsets mean the same. */
        for (int same_build = 1; same_build >= 0; same_build--)
            for (unsigned i = 0; i < own; i++)
                for (unsigned k = all_have_bugs(matcher, lists[i]) ? end : first; k < end; k++)
                    if ((lists[i].entries->build == lists[k].entries->build) == same_build)
                        pair_lists(matcher, rule, lists[i], lists[k]);
        /* "As many as before" means as many as when any was last seen. */
        if (rule->pairing == PAIR_IN_ORDER)
            break;
    }
}

static uint64_t hash_groups(const Matcher *matcher, List list) {
    uint64_t hash = 1;
    for (unsigned i = 0; i < list.count; i++)
        hash = hash_number(hash, (uintptr_t)group_of(matcher->groups, list.entries[i].member));
    return hash;
}

/* A list that has the same groups as one before it would find nothing new, which keeps many builds cheap. */
static void pair_within_commit(const Matcher *matcher, const Rule *rule, const List *lists, unsigned own) {
    g_autoptr(GArray) done = ids_new();
    for (unsigned i = 0; i + 1 < own; i++) {
        if (ids_find(done, (int64_t)hash_groups(matcher, lists[i])) >= 0)
            continue;
        for (unsigned k = i + 1; k < own; k++)
            if (hash_groups(matcher, lists[k]) != hash_groups(matcher, lists[i]))
                pair_lists(matcher, rule, lists[i], lists[k]);
        ids_add(done, (int64_t)hash_groups(matcher, lists[i]));
        ids_sort(done);
    }
}

/* `lists` have one key. */
static void pair_all_lists(const Matcher *matcher, const Rule *rule, const List *lists, unsigned count) {
    unsigned own = end_of_commit(lists, count, 0, 0);
    pair_with_ancestors(matcher, rule, lists, own, count);
    if (own > 1 && rule->against & THIS_COMMIT)
        pair_within_commit(matcher, rule, lists, own);
}

static int compare_entries(const void *a, const void *b) {
    const Entry *one = a, *other = b;
    return compare_hashes(one->key, other->key)
               ?: compare_hashes(one->age, other->age)
               ?: compare_hashes(one->build, other->build);
}

static GArray *entries_new(const Matcher *matcher, const Rule *rule) {
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    for (unsigned i = 0; i < matcher->count; i++) {
        unsigned member = at(matcher->by_content, i);
        const Site *site = site_of(matcher, member);
        /* A commit's lines are the same in every build, so its tests need not all have run in one. */
        bool by_commit = site->detail && !site_goes_by_callers(site) && rule->pairing != PAIR_ONLY_FIT;
        Entry entry = {site_key(site, rule->keys), matcher->members[member].age, by_commit ? 0 : site->build, member};
        bool takes_part =
            !entry.age || matcher->members[member].is_on_other_branch == (rule->against == OTHER_BRANCHES);
        if (entry.key && takes_part && (rule->diff != DIFF_DECIDES || site->detail == DETAIL_SOURCE))
            g_array_append_val(entries, entry);
    }
    /* The sort is stable, so each list keeps the order of the file. */
    g_array_sort(entries, compare_entries);
    return entries;
}

void apply_rules(const Matcher *matcher, const Rule *rules, size_t count) {
    for (const Rule *rule = rules; rule < rules + count; rule++) {
        g_autoptr(GArray) entries = entries_new(matcher, rule);
        g_autofree List *lists = g_new(List, entries->len);
        const Entry *all = (const Entry *)entries->data;
        for (unsigned i = 0, list_count = 0; i < entries->len; i++) {
            if (!list_count || compare_entries(&all[i], &all[i - 1]))
                lists[list_count++] = (List){&all[i]};
            lists[list_count - 1].count++;
            if (i + 1 == entries->len || all[i + 1].key != all[i].key) {
                pair_all_lists(matcher, rule, lists, list_count);
                list_count = 0;
            }
        }
    }
}
