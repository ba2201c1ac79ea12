#include "worker/reduce/track_record.h"

#include "base/hash.h"

/* What a tally starts with on each side, so that one result doesn't settle it. */
static const double PRIOR = 1;
/* Cuts of one sort are tallied apart if their guesses are far apart. */
static const double LOW_GUESS = 0.15, HIGH_GUESS = 0.55;

typedef struct {
    double failed, worked;
    double expected_to_fail, expected_to_work;
} Tally;

struct TrackRecord {
    GHashTable *tallies;
};

TrackRecord *track_record_new(void) {
    TrackRecord *record = g_new(TrackRecord, 1);
    record->tallies = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    return record;
}

void track_record_free(TrackRecord *record) {
    g_hash_table_unref(record->tallies);
    g_free(record);
}

static uint64_t tally_key(const Cut *cut) {
    return hash_number(hash_text(0, cut->sort), (cut->guess > LOW_GUESS) + (cut->guess > HIGH_GUESS));
}

static Tally *tally_for(TrackRecord *record, const Cut *cut) {
    uint64_t key = tally_key(cut);
    Tally *tally = g_hash_table_lookup(record->tallies, &key);
    if (!tally) {
        tally = g_memdup2(&(Tally){PRIOR, PRIOR, PRIOR, PRIOR}, sizeof *tally);
        g_hash_table_insert(record->tallies, g_memdup2(&key, sizeof key), tally);
    }
    return tally;
}

void track_record_add(TrackRecord *record, const GPtrArray *cuts, bool has_worked) {
    const Cut *const *all = (const Cut *const *)cuts->pdata;
    double all_harmless = 1;
    for (unsigned i = 0; i < cuts->len; i++)
        all_harmless *= 1 - all[i]->risk;
    for (unsigned i = 0; i < cuts->len; i++) {
        double blame = has_worked ? 0 : all[i]->risk / (1 - all_harmless);
        Tally *tally = tally_for(record, all[i]);
        tally->failed += blame;
        tally->worked += 1 - blame;
        tally->expected_to_fail += all[i]->guess;
        tally->expected_to_work += 1 - all[i]->guess;
    }
}

double track_record_risk(const TrackRecord *record, const Cut *cut) {
    uint64_t key = tally_key(cut);
    const Tally *tally = g_hash_table_lookup(record->tallies, &key);
    if (!tally)
        return cut->guess;
    double fails = cut->guess * tally->failed / tally->expected_to_fail;
    return fails / (fails + (1 - cut->guess) * tally->worked / tally->expected_to_work);
}
