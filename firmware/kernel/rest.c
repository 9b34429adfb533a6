/* People at rest. One fading pattern, seen over and over, says less than the path that led there. So whoever has
 * stayed at one place keeps it, and their shadow becomes a signature in the links' references. They are there for
 * as long as the links still show it.
 *
 * For someone at rest, `stay_ms` counts from when they settled, and `evidence` holds two shares of their
 * signature, in 256ths: how much of its size is left, and how much of its pattern. Turning over changes only the
 * pattern. */
#include "state.h"

#define SIZE SHADOW
#define PATTERN MOTION
#define WHOLE 256
#define PATTERN_LEFT (WHOLE * 5 / 8) /* at most, by someone who has got up: the room may have changed under them */

/* In evidence_ms. */
#define REST_EVIDENCES 6
#define COMPANY_EVIDENCES 2
#define ANCHOR_EVIDENCES 2
#define HURRY_EVIDENCES 25

#define STRONG_LEVELS 2 /* above the pairs that they cover: only these are watched */

/* Marks each strong pair with its level, in the count of readings, which is free while a round closes. */
static void mark_pairs(rom_t weights)
{
    pair_t XDATA *FAST pair = kernel.pairs;
    rom_t FAST weight = weights;
    FAST uint8_t left = (uint8_t)kernel.model.pair_count, least = kernel.model.covers_level + STRONG_LEVELS;
    do {
        uint8_t level = *weight++ & 0x0F;
        pair->readings = level >= least ? level : 0;
        pair++;
    } while (--left);
}

/* Takes the marks off those that these weights have more of. */
static void unmark_pairs(rom_t weights)
{
    pair_t XDATA *FAST pair = kernel.pairs;
    rom_t FAST weight = weights;
    FAST uint8_t left = (uint8_t)kernel.model.pair_count;
    do {
        if ((uint8_t)(*weight++ & 0x0F) > pair->readings)
            pair->readings = 0;
        pair++;
    } while (--left);
}

static void watch_links(const link_row_t XDATA *row)
{
    const link_entry_t XDATA *FAST entry = (const link_entry_t XDATA *)(row + 1);
    FAST uint16_t index = row->first_link;
    for (FAST uint8_t left = row->count; left; left--, entry++, index++) {
        if (!PAIR_OF(entry)->readings)
            continue;
        const link_t XDATA *FAST link = kernel.links + index;
        FAST int8_t signature = SIGNATURE_OF(kernel.notes[index]);
        FAST int8_t change = (int8_t)(link->last_dbm - link->reference_dbm + signature);
        FAST uint8_t size = (uint8_t)(change < 0 ? -change : change);
        if (size > WATCHED_MAX_DB)
            size = WATCHED_MAX_DB;
        kernel.watch.links++;
        kernel.watch.signed_db += (uint8_t)(signature < 0 ? -signature : signature);
        if ((signature > 0) == (change > 0))
            kernel.watch.with_db += size;
        else
            kernel.watch.against_db += size;
    }
}

static void note_share(person_ref_t person, uint8_t kind, int16_t seen_db, uint16_t whole_db) STACKED
{
    /* With no signature yet, and no shadow, nothing is missing. */
    int16_t slack_db = (int16_t)(kernel.watch.links >> 2) + 1;
    uint16_t part_db = (uint16_t)clamp(seen_db + slack_db, 0, INT16_MAX);
    int16_t share = (int16_t)smaller(ratio(part_db, whole_db + (uint16_t)slack_db), INT16_MAX / 2);
    person->evidence[kind] = kernel.after_gap ? share : (person->evidence[kind] + share) >> 1;
}

static void watch(person_ref_t person) STACKED
{
    mark_pairs(likelihood_weights(person));
    FOR_EACH_PLACE(other) {
        if (other->presence == RESTING && other != person)
            unmark_pairs(likelihood_weights(other));
    }
    clear_bytes((bytes_t)&kernel.watch, sizeof kernel.watch);
    uint16_t rows = PRODUCT(kernel.channel_count, kernel.node_count), row = kernel.follow_row;
    for (uint16_t left = rows; left && kernel.watch.links < WATCHED_LINKS_MAX; left--) {
        watch_links((const link_row_t XDATA *)table_row(&kernel.model.links, row));
        if (++row == rows)
            row = 0;
    }
    kernel_drop_round();
    note_share(person, PATTERN, (int16_t)(kernel.watch.with_db - kernel.watch.against_db), kernel.watch.signed_db);
    /* The signature follows whatever is there, so in the end it fades with someone who left unseen. */
    uint16_t least_db = kernel.watch.links + (kernel.watch.links >> 1);
    if (kernel.watch.signed_db < least_db && rest_pace(person) == FOLLOW)
        kernel.watch.signed_db = least_db;
    note_share(person, SIZE, (int16_t)(kernel.watch.with_db + (kernel.watch.against_db >> 1)), kernel.watch.signed_db);
}

/* As a round closes. There is time for one of them, and after a gap for all. */
void rest_watch(void) STACKED
{
    for (uint8_t left = KERNEL_MAX_PEOPLE; left; left--) {
        person_ref_t person = kernel.people + (uint8_t)(++kernel.watch_turn % KERNEL_MAX_PEOPLE);
        if (person->presence == RESTING) {
            watch(person);
            if (!kernel.after_gap)
                return;
        }
    }
}

/* How fast the references follow their signature. */
uint8_t rest_pace(const person_t XDATA *person) STACKED
{
    if (!person->stay_ms)
        return SNAP;
    return kernel.awake_count && person->stay_ms / HURRY_EVIDENCES < kernel.model.evidence_ms ? HURRY : FOLLOW;
}

/* Turning over or reaching out. While others are awake, too much of their motion would be taken for it. */
void rest_note_stirring(void) STACKED
{
    FOR_EACH_PLACE(person) {
        if (person->presence != RESTING)
            continue;
        person->stirs = false;
        if (!kernel.awake_count && !kernel.after_gap) {
            likelihood_given_others(person);
            person->stirs = tracking_evidence(person, MOTION, kernel.model.offset_share) > kernel.model.enter / 2;
        }
    }
}

/* Motion close to someone at rest is theirs, unless another has just been there. They may be turning over, or
 * getting up: then their pattern goes, and the motion moves off. Returns whether the candidate is taken for them. */
bool rest_claims_candidate(bool is_someone) STACKED
{
    person_ref_t person = tracking_nearest(RESTING, kernel.candidate.cell);
    if (!person)
        return false;
    /* In an otherwise quiet room, motion that casts no shadow is their swaying, wherever it seems to be. */
    if (!kernel.awake_count && kernel.candidate.evidence[SHADOW] < kernel.model.enter / 2) {
        person->stirs |= is_someone;
        return true;
    }
    uint16_t distance = belief_distance(person, kernel.candidate.cell);
    if (person->company_ms || distance >= 3 * kernel.model.apart)
        return distance < kernel.model.apart;
    person->stirs |= is_someone;
    return distance < kernel.model.apart || person->evidence[PATTERN] >= PATTERN_LEFT;
}

/* Of those at rest, one may go in a round. Whoever has just appeared near them is that very person. */
static void release_faintest(void) STACKED
{
    person_ref_t faintest = 0;
    int16_t least = INT16_MAX;
    FOR_EACH_PLACE(person) {
        if (person->presence == RESTING && person->evidence[SIZE] + person->evidence[PATTERN] < least) {
            least = person->evidence[SIZE] + person->evidence[PATTERN];
            faintest = person;
        }
    }
    if (!faintest)
        return;
    /* With others about, the newest may also be one of them, lost and found again. */
    bool has_got_up = kernel.newest_ms && kernel.newest->presence == AWAKE &&
                      faintest->evidence[PATTERN] < (kernel.awake_count == 1 ? PATTERN_LEFT : WHOLE / 2) &&
                      belief_distance(faintest, kernel.newest_cell) < 4 * kernel.model.apart;
    if (!has_got_up && faintest->evidence[SIZE] >= WHOLE / 2)
        return;
    faintest->presence = ABSENT;
    kernel.resting_count--;
    kernel.rests_changed = true;
    if (has_got_up) {
        copy_bytes((bytes_t)faintest, (rom_t)kernel.newest, sizeof *faintest);
        PROBE(WINDOW_OF(faintest) = WINDOW_OF(kernel.newest));
        kernel.newest->presence = ABSENT;
        kernel.newest_ms = 0;
    }
}

static void note_company(person_ref_t person) STACKED
{
    person->company_ms -= smaller(person->company_ms, kernel.elapsed_ms);
    FOR_EACH_PLACE(other) {
        if (other != person && other->presence == AWAKE && other->evidence[MOTION] > 0 &&
            belief_distance(other, person->cell) < 2 * kernel.model.apart)
            person->company_ms = COMPANY_EVIDENCES * kernel.model.evidence_ms;
    }
}

/* Only shadow without motion is a stay. Someone who creeps shows no motion either, but leaves the anchor behind.
 * Among others, positions are too rough to tell that. */
static void note_stay(person_ref_t person) STACKED
{
    uint16_t step_ms = smaller(kernel.elapsed_ms, kernel.model.evidence_ms), quarter = kernel.model.apart >> 2;
    uint16_t share = ratio(step_ms, step_ms + ANCHOR_EVIDENCES * kernel.model.evidence_ms);
    uint16_t ahead = belief_move_anchor(person, share);
    if (ahead > kernel.model.apart - quarter)
        person->stay_ms = 0;
    else if ((kernel.awake_count > 1 || ahead < quarter + (quarter >> 2)) &&
             person->evidence[SHADOW] / 2 - person->evidence[MOTION] > kernel.model.enter / 4)
        person->stay_ms = add_held(person->stay_ms, step_ms);
}

static void settle(person_ref_t person) STACKED
{
    belief_settle(person);
    person->presence = RESTING;
    person->evidence[SIZE] = person->evidence[PATTERN] = WHOLE;
    person->stay_ms = 0;
    person->stirs = false;
    kernel.awake_count--;
    kernel.resting_count++;
    kernel.rests_changed = true;
}

/* After those who are awake have been followed. */
void rest_step(void) STACKED
{
    release_faintest();
    FOR_EACH_PLACE(person) {
        if (person->presence == ABSENT)
            continue;
        note_company(person);
        if (person->presence == RESTING) {
            person->stay_ms = add_held(person->stay_ms, kernel.elapsed_ms);
            continue;
        }
        note_stay(person);
        if (person->stay_ms / REST_EVIDENCES >= kernel.model.evidence_ms && !person->company_ms &&
            person->evidence[SHADOW] > (kernel.model.enter >> (is_at_way_in(person) ? 1 : 2)) + tracking_echo(person, SHADOW))
            settle(person);
    }
}

/* After a long gap, everyone may be anywhere. */
void rest_wake_everyone(void) STACKED
{
    tracking_change_presence(RESTING, AWAKE);
    kernel.awake_count += kernel.resting_count;
    kernel.resting_count = 0;
    kernel.rests_changed = false;
}
