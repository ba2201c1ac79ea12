#include "history/setup_pairs.h"

/* The parts of a run that share a Setup, and are not paired yet. */
typedef struct {
    Setup *setup;
    unsigned left;
} Calls;

static GArray *calls_by_setup(Parts parts) {
    GArray *all = g_array_new(false, false, sizeof(Calls));
    for (unsigned i = 0; i < parts.count; i++) {
        unsigned n = 0;
        while (n < all->len && !setups_are_alike(g_array_index(all, Calls, n).setup, parts.at[i]->setup))
            n++;
        if (n == all->len)
            g_array_append_val(all, ((Calls){parts.at[i]->setup}));
        g_array_index(all, Calls, n).left++;
    }
    return all;
}

static Doubt hides_more(SetupCheck *check, Setup *before, Setup *now) {
    if (before == check->cleared_before && now == check->cleared_now)
        return NO_DOUBT;
    Doubt doubt = hiding_of_any(check->tool, before, now, check->mutes);
    if (!doubt.cause) {
        check->cleared_before = before;
        check->cleared_now = now;
    }
    return doubt;
}

static void pair_calls(Calls *a, Calls *b) {
    unsigned pairs = MIN(a->left, b->left);
    a->left -= pairs;
    b->left -= pairs;
}

Doubt setups_hide_more(SetupCheck *check, Parts before, Parts now) {
    g_autoptr(GArray) theirs = calls_by_setup(before);
    g_autoptr(GArray) ours = calls_by_setup(now);
    Calls *first = (Calls *)theirs->data, *since = (Calls *)ours->data;
    for (unsigned i = 0; i < theirs->len; i++)
        for (unsigned n = 0; n < ours->len; n++)
            if (setups_are_alike(first[i].setup, since[n].setup))
                pair_calls(&first[i], &since[n]);
    for (unsigned i = 0; i < theirs->len; i++) {
        Doubt doubt = NO_DOUBT;
        for (unsigned n = 0; n < ours->len && first[i].left; n++) {
            Doubt hidden = since[n].left ? hides_more(check, first[i].setup, since[n].setup) : NO_DOUBT;
            if (hidden.cause)
                doubt = hidden;
            else
                pair_calls(&first[i], &since[n]);
        }
        if (first[i].left && doubt.cause)
            return doubt;
    }
    return NO_DOUBT;
}
