#include "grouping/match.h"

#include "grouping/pairing.h"
#include "grouping/stacks.h"

static bool same_place(Edits *edits, const Site *site, const Site *before) {
    return edits_compare(edits, before, site, false) == PLACE_SAME;
}

static bool one_is_dump(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    return (site->form == FORM_DUMP) != (other->form == FORM_DUMP) && site->form != FORM_BARE &&
           other->form != FORM_BARE;
}

static bool same_place_in_part(Edits *edits, const Site *site, const Site *before) {
    return (sites_share(site, before, KEY_FAULT) || one_is_dump(edits, site, before)) &&
           edits_compare(edits, before, site, false) != PLACE_OTHER;
}

static bool same_place_in_other_file(Edits *edits, const Site *site, const Site *before) {
    bool has_other_file = !g_str_equal(site->lines[0].path, before->lines[0].path) ||
                          !g_str_equal(site_outermost(site)->path, site_outermost(before)->path);
    return has_other_file && edits_compare(edits, before, site, true) != PLACE_OTHER;
}

/* Functions of one name may be in two namespaces, or in two files. */
static bool same_scope_and_file(const Site *site, const Site *other) {
    if (site->scope && other->scope && site->scope != other->scope)
        return false;
    if (!site->detail || !other->detail)
        return true;
    /* Each test program has a main of its own. Builds differ in which host frames they inline. */
    if (site_goes_by_callers(site))
        return site->build != other->build || g_str_equal(site->lines[0].file, other->lines[0].file);
    return g_str_equal(site_outermost(site)->file, site_outermost(other)->file);
}

static int spread_of(const Site *race) {
    return site_outermost(race)->number - race->lines[0].number;
}

/* Part of a GPU race's shape is the distance between its lines, which only two builds with lines can compare. */
static bool look_alike(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    bool have_spread = site->form == FORM_RACE && site->blame != BLAME_HOST && site->detail && other->detail;
    return same_scope_and_file(site, other) && (!have_spread || spread_of(site) == spread_of(other));
}

/* Where a log leaves out the side of the allocation, as XML does, the thread must agree instead. */
static bool same_side(const Site *site, const Site *other) {
    Field field = *site->fields[FIELD_SIDE] && *other->fields[FIELD_SIDE] ? FIELD_SIDE : FIELD_THREAD;
    const char *value = site->fields[field], *other_value = other->fields[field];
    return !*value || !*other_value || g_str_equal(value, other_value);
}

static bool same_functions(const Site *site, const Site *other) {
    unsigned equal = 0;
    while (equal < MIN(site->line_count, other->line_count) &&
           g_str_equal(site->lines[equal].function, other->lines[equal].function))
        equal++;
    return equal == site->line_count && equal == other->line_count;
}

/* Each caller of a library's wrapper may have its own bug, at the library's one offset. */
static bool same_instruction(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    return same_scope_and_file(site, other) && (!site_goes_by_callers(site) || lines_agree(site, other));
}

/* Another shape at other lines is another bug, whatever the offset. But a race's count of hazards says little. */
static bool same_offset(Edits *edits, const Site *site, const Site *other) {
    bool is_contradicted = site->detail && other->detail && site->form != FORM_RACE;
    return !is_contradicted && look_alike(edits, site, other) && same_side(site, other) &&
           (!site_goes_by_callers(site) || same_functions(site, other));
}

/* With random inputs, one bad index falls now before the allocation and now after it. */
static bool same_lines(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    return (sites_share(site, other, KEY_OFFSET) || (same_scope_and_file(site, other) && same_side(site, other))) &&
           /* A library may pick another of its kernels for the same call. */
           (site->blame == BLAME_LIBRARY || sites_share(site, other, KEY_CODE));
}

static bool differ_by_inlining(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    return site->build != other->build && site->line_count && other->line_count && lines_agree(site, other) &&
           (site_goes_by_callers(site) || sites_share(site, other, KEY_CODE));
}

static bool one_is_bare(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    return site->form != other->form;
}

static bool one_names_no_function(Edits *edits G_GNUC_UNUSED, const Site *site, const Site *other) {
    return !*site->lines[0].function || !*other->lines[0].function;
}

#define LOOKS (KEY_FAULT | KEY_SHAPE)

/* Same instruction: one toolkit makes the same code with and without -lineinfo. */
static const Rule SAME_INSTRUCTION = {KEY_FAULT | KEY_TOOLKIT | KEY_INSTRUCTION | KEY_SHAPE, PAIR_IN_ORDER, THIS_COMMIT,
                                      same_instruction, REASON_SAME_INSTRUCTION};

/*
 * Same line: the diff takes the bug's lines to these. First all of them, then some, then into another file,
 * where a function that has kept its name comes before a renamed one.
 */
static const Rule SAME_LINE[] = {
    {KEY_FAULT, PAIR_FIRST_FIT, ANCESTORS, same_place, REASON_SAME_LINE, DIFF_DECIDES},
    {0, PAIR_ONLY_FIT, ANCESTORS, same_place_in_part, REASON_SAME_LINE, DIFF_DECIDES},
    {KEY_FAULT | KEY_CODE_IN_ANY_FILE, PAIR_FIRST_FIT, ANCESTORS, same_place_in_other_file, REASON_SAME_LINE,
     DIFF_DECIDES},
    {KEY_FAULT, PAIR_FIRST_FIT, ANCESTORS, same_place_in_other_file, REASON_SAME_LINE, DIFF_DECIDES},
};

/* An edit can move a bug onto another's line, offset or lambda number, so an equal shape counts for more than those. */
static const Rule LOOK_ALIKES[] = {
    /* Look-alikes: as many as before, so each is the one that it was. First where lambdas may have been renumbered. */
    {LOOKS | KEY_INSTANCE, PAIR_IN_ORDER, NAMED_ANCESTORS | THIS_COMMIT, look_alike, REASON_SAME_SHAPE},
    {LOOKS | KEY_CODE, PAIR_IN_ORDER, NAMED_ANCESTORS | THIS_COMMIT, look_alike, REASON_SAME_SHAPE},
    /* Look-alikes in place: one has come or gone, and those that haven't moved are what they were. */
    {LOOKS | KEY_CODE | KEY_LINES, PAIR_FIRST_FIT, ANCESTORS, look_alike, REASON_SAME_SHAPE},
    {LOOKS | KEY_CODE | KEY_OFFSET, PAIR_ONLY_FIT, ANCESTORS | THIS_COMMIT, same_instruction, REASON_SAME_OFFSET},
    /* Nearest look-alike: the rest have moved. */
    {LOOKS | KEY_CODE, PAIR_NEAREST, NAMED_ANCESTORS, look_alike, REASON_SAME_SHAPE},
    /* Another block size: the same element faults in another thread, but in the same lane of a warp. */
    {KEY_FAULT | KEY_CODE | KEY_SHAPE_IN_WARP, PAIR_IN_ORDER, NAMED_ANCESTORS, look_alike, REASON_SAME_SHAPE},
};

static const Rule WEAKER_RULES[] = {
    /* Inlined frames: an optimized build prints fewer frames of the same fault. */
    {LOOKS | KEY_KERNEL, PAIR_ONLY_FIT, ANCESTORS | THIS_COMMIT, differ_by_inlining, REASON_SAME_CALLERS},
    /* Same instruction, where the shape varies from run to run. */
    {KEY_FAULT | KEY_TOOLKIT | KEY_INSTRUCTION, PAIR_IN_ORDER, THIS_COMMIT, same_instruction, REASON_SAME_INSTRUCTION},
    /* Same offset: the input has changed, and the code before the fault has not. */
    {KEY_FAULT | KEY_CODE | KEY_OFFSET, PAIR_ONLY_FIT, ANCESTORS | THIS_COMMIT, same_offset, REASON_SAME_OFFSET},
    /* Same line numbers: the input has changed, and so has the compiler. */
    {KEY_FAULT | KEY_LINES, PAIR_ONLY_FIT, ANCESTORS | THIS_COMMIT, same_lines, REASON_ONLY_MATCH},
    /* Rank in the file: UBSan names no function unless it is asked for stacks. */
    {KEY_FAULT | KEY_HOST_FILE, PAIR_NEAREST, NAMED_ANCESTORS, one_names_no_function, REASON_SAME_RANK},
    /* Core dump: it names a kernel and a line, but not what kind of access faulted there. */
    {KEY_KERNEL | KEY_INNERMOST, PAIR_ONLY_FIT, ANCESTORS | THIS_COMMIT, one_is_dump, REASON_ONLY_MATCH},
    /*
     * Bare fault: a run that left no dump failed in the same test, with the same error, at the same line. That line is
     * not where the bug is, so no diff can lead from one to the other.
     */
    {KEY_NOTICED, PAIR_ONLY_FIT, ANCESTORS | THIS_COMMIT, one_is_bare, REASON_ONLY_MATCH, DIFF_CANNOT_TELL},
    /* Another branch: a bug that came with a pull request is squashed into main, or main runs it on another GPU. */
    {KEY_FAULT, PAIR_FIRST_FIT, OTHER_BRANCHES, same_place, REASON_SAME_LINE, DIFF_DECIDES},
    {LOOKS | KEY_CODE | KEY_LINES, PAIR_FIRST_FIT, OTHER_BRANCHES, look_alike, REASON_SAME_SHAPE},
};

/* `firsts` (of Member) has one of each set of sites that share the proof, and are no namesakes of each other. */
static void join_to_first(const Matcher *matcher, GPtrArray *firsts, Member *member, ProofType type) {
    unsigned i = 0;
    while (i < firsts->len && sites_are_namesakes(((Member *)firsts->pdata[i])->site, member->site))
        i++;
    if (i == firsts->len) {
        g_ptr_array_add(firsts, member);
        return;
    }
    const Member *first = firsts->pdata[i];
    unsigned a = first - matcher->members, b = member - matcher->members;
    if (type == PROOF_LINES || !groups_differ(matcher->groups, a, b))
        groups_join(matcher->groups, a, b, type == PROOF_LINES ? REASON_SAME_SOURCE : REASON_SAME_INSTRUCTION);
    /* A site that lacks paths or namespaces fits every namesake, and would join them all. */
    if (site_precision(member->site) > site_precision(first->site))
        firsts->pdata[i] = member;
}

/* Same source: in one commit, the same lines are one bug. So is one instruction of one build. */
static void join_by_proof(const Matcher *matcher, ProofType type) {
    g_autoptr(GHashTable) firsts_with =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < matcher->count; i++) {
        Member *member = &matcher->members[g_array_index(matcher->by_content, unsigned, i)];
        for (unsigned k = 0; !member->age && k < member->site->proofs->len; k++) {
            Proof *proof = &g_array_index(member->site->proofs, Proof, k);
            if (proof->type != type)
                continue;
            if (!g_hash_table_contains(firsts_with, &proof->hash))
                g_hash_table_insert(firsts_with, &proof->hash, g_ptr_array_new());
            join_to_first(matcher, g_hash_table_lookup(firsts_with, &proof->hash), member, type);
        }
    }
}

/*
 * Identical site: it is the bug that it was. Where its group has a site with more detail, that one is asked first,
 * and the identical site counts only if nothing has spoken against it.
 */
static void keep_identical_sites(const Matcher *matcher, bool only_most_detailed) {
    for (unsigned i = 0; i < matcher->count; i++) {
        unsigned index = g_array_index(matcher->by_content, unsigned, i);
        const Member *member = &matcher->members[index];
        const Group *group = group_of(matcher->groups, index);
        if (member->age || !member->bug)
            continue;
        unsigned holder = groups_find_bug(matcher->groups, member->bug);
        bool is_contradicted = holder != NO_MEMBER && (groups_differ(matcher->groups, index, holder) ||
                                                       diff_keeps_apart(group, group_of(matcher->groups, holder)));
        if (member->site->detail == group->detail || (!only_most_detailed && !is_contradicted))
            groups_take_bug(matcher->groups, index);
    }
}

static const char *outermost_file(const Site *site) {
    return site->detail && !site_goes_by_callers(site) ? site_outermost(site)->file : "";
}

static int compare_content(const void *a, const void *b, void *members) {
    const Site *one = ((Member *)members)[*(const unsigned *)a].site;
    const Site *other = ((Member *)members)[*(const unsigned *)b].site;
    return strcmp(outermost_file(one), outermost_file(other))
               ?: compare_hashes(one->order, other->order)
               ?: strcmp(one->detail ? one->lines->path : "", other->detail ? other->lines->path : "")
               ?: compare_hashes(site_key(one, KEY_CODE), site_key(other, KEY_CODE))
               ?: compare_hashes(one->digest, other->digest);
}

/* Higher for an equal shape, then for the same build, then for the same offset. */
static unsigned likeness(const Site *a, const Site *b) {
    if (!sites_share(a, b, KEY_CODE) || site_key(a, KEY_INSTANCE) != site_key(b, KEY_INSTANCE))
        return 0;
    if (!sites_share(a, b, LOOKS))
        return a->detail == DETAIL_SOURCE && b->detail == DETAIL_SOURCE;
    return 2 + 2 * (a->build == b->build) + sites_share(a, b, KEY_OFFSET);
}

/* A person may have split the bug's sites, so each new one is tied to the earlier one that is most like it. */
static void tie_to_most_alike(const Matcher *matcher, unsigned index, const GSList *earlier) {
    Member *member = &matcher->members[index];
    const Member *tied = &matcher->members[member->joined_to];
    for (unsigned best = tied->age ? likeness(member->site, tied->site) : 0; earlier; earlier = earlier->next) {
        const Member *other = earlier->data;
        if (likeness(member->site, other->site) > best) {
            best = likeness(member->site, other->site);
            member->joined_to = other - matcher->members;
            bool by_diff = member->site->detail == DETAIL_SOURCE && other->site->detail == DETAIL_SOURCE;
            member->reason = by_diff ? REASON_SAME_LINE : REASON_SAME_SHAPE;
        }
    }
}

static void finish(const Matcher *matcher) {
    g_autofree bool *is_new = g_new(bool, matcher->count);
    g_autofree GSList **earlier = g_new0(GSList *, matcher->count); /* of Member, at the member that holds their bug */
    for (unsigned i = 0; i < matcher->count; i++) {
        Member *member = &matcher->members[i];
        unsigned holder = groups_find_bug(matcher->groups, member->bug);
        is_new[i] = !member->bug;
        if (member->age)
            earlier[holder] = g_slist_prepend(earlier[holder], member);
    }
    groups_finish(matcher->groups);
    for (unsigned i = 0; i < matcher->count; i++)
        if (is_new[i] && matcher->members[i].bug)
            tie_to_most_alike(matcher, i, earlier[groups_find_bug(matcher->groups, matcher->members[i].bug)]);
    for (unsigned i = 0; i < matcher->count; i++)
        g_slist_free(earlier[i]);
}

void match_sites(Member *members, unsigned count, Edits *edits) {
    g_autoptr(Groups) groups = groups_new(members, count);
    g_autoptr(GArray) by_content = g_array_sized_new(false, false, sizeof(unsigned), count);
    for (unsigned i = 0; i < count; i++)
        g_array_append_val(by_content, i);
    g_array_sort_with_data(by_content, compare_content, members);
    Matcher matcher = {members, count, groups, edits, by_content};

    join_by_proof(&matcher, PROOF_LINES);
    join_by_proof(&matcher, PROOF_INSTRUCTION);
    apply_rules(&matcher, &SAME_INSTRUCTION, 1);
    keep_identical_sites(&matcher, true);
    apply_rules(&matcher, SAME_LINE, G_N_ELEMENTS(SAME_LINE));
    apply_rules(&matcher, LOOK_ALIKES, G_N_ELEMENTS(LOOK_ALIKES));
    keep_identical_sites(&matcher, false);
    join_by_proof(&matcher, PROOF_OFFSETS);
    apply_rules(&matcher, WEAKER_RULES, G_N_ELEMENTS(WEAKER_RULES));
    finish(&matcher);
}
