/* Each link's reference, from which shadow is measured: the empty room's baseline, plus the signature of those
 * who rest. So someone at rest hides nobody else, and can be told to be there without the map.
 *
 * Readings vote, and the reference steps towards their median, a decibel at a time. On a pair that is SIGNED the
 * steps go to the signature, and elsewhere to the baseline. modes.c says which pairs do what.
 *
 * A link's note is 8 times its signature, plus its votes. All of this runs as a round closes, when every link's
 * last reading is from that round. */
#include "state.h"

#define SIGNATURE_MAX_DB 15
#define GAIN_LINKS_SHIFT 7 /* up to 128 links judge the common gain */
#define GAIN_SLACK_LINKS 8 /* in a tiny network, one person lowers most links */

int8_t XDATA *kernel_baseline(void)
{
    return (int8_t XDATA *)kernel.links;
}

uint16_t kernel_baseline_bytes(void)
{
    return SMALL_PRODUCT(sizeof(link_t) + sizeof *kernel.notes, kernel.model.link_count);
}

/* Pairs whose pace is below `least_pace` only have an outdated signature taken off. */
static void follow_links(const link_row_t XDATA *row, uint8_t least_pace)
{
    const link_entry_t XDATA *FAST entry = (const link_entry_t XDATA *)(row + 1);
    link_t XDATA *FAST link = kernel.links + row->first_link;
    int8_t XDATA *FAST note = kernel.notes + row->first_link;
    FAST uint8_t least = least_pace;
    for (FAST uint8_t left = row->count; left; left--, entry++, link++, note++) {
        FAST uint8_t mode = PAIR_OF(entry)->clutter;
        FAST int8_t votes = *note;
        if (!votes && (uint8_t)(mode & PACES) < least)
            continue;
        FAST int8_t signature = SIGNATURE_OF(votes);
        votes -= (int8_t)(signature * 8);
        FAST int8_t reference = link->reference_dbm;
        if (!(mode & SIGNED)) {
            reference -= signature;
            signature = 0;
        }
        FAST uint8_t pace = mode & PACES;
        if (pace >= least) {
            FAST int8_t step = (int8_t)(link->last_dbm - reference);
            if (pace != SNAP)
                step = step > 0 ? 1 : step < 0 ? -1 : 0;
            if (pace == FOLLOW) /* a reading that agrees takes a vote back */
                votes += step ? step : votes > 0 ? -1 : votes < 0;
            if (pace == FOLLOW && votes > -STEP_VOTES && votes < STEP_VOTES)
                step = 0;
            else
                votes = 0;
            if (mode & SIGNED) {
                if (step > (int8_t)(SIGNATURE_MAX_DB - signature))
                    step = SIGNATURE_MAX_DB - signature;
                if (step < (int8_t)(-SIGNATURE_MAX_DB - signature))
                    step = -SIGNATURE_MAX_DB - signature;
                signature += step;
            }
            reference += step;
        }
        link->reference_dbm = reference;
        *note = (int8_t)(signature * 8 + votes);
    }
}

static void follow_all_links(uint8_t least_pace) STACKED
{
    for (uint16_t row = 0; row < PRODUCT(kernel.channel_count, kernel.node_count); row++)
        follow_links((const link_row_t XDATA *)table_row(&kernel.model.links, row), least_pace);
}

/* People lower about as many links as they raise. If most lie to one side of their baselines, the radios have
 * changed, and all references step at once. Returns that step. */
static int8_t common_step_db(void)
{
    FAST uint8_t stride = (uint8_t)(kernel.model.link_count >> GAIN_LINKS_SHIFT) + 1, count = 0;
    const link_t XDATA *FAST link = kernel.links;
    const int8_t XDATA *FAST note = kernel.notes;
    FAST int16_t balance = kernel.balance;
    for (FAST int16_t left = (int16_t)kernel.model.link_count; left > 0; left -= stride, count++) {
        int8_t rise_db = (int8_t)(link->last_dbm - link->reference_dbm + SIGNATURE_OF(*note));
        if (rise_db > 0)
            balance++;
        else if (rise_db)
            balance--;
        link += stride;
        note += stride;
    }
    /* A cumulative sum of what exceeds a quarter of the links. */
    FAST uint8_t slack = (count >> 2) + GAIN_SLACK_LINKS;
    FAST int8_t side = balance > 0 ? 1 : -1;
    balance = (side > 0 ? balance : -balance) - slack;
    kernel.balance = balance <= 0 || balance >= slack ? 0 : side > 0 ? balance : -balance;
    return balance >= slack ? side : 0;
}

static void step_all_references(int8_t step_db)
{
    link_t XDATA *FAST link = kernel.links;
    for (FAST uint16_t left = kernel.model.link_count; left; left--, link++)
        link->reference_dbm += step_db;
}

/* Rows of links take turns, which spreads the work. A round counts for at most one vote. */
void baseline_follow(uint16_t elapsed_ms) STACKED
{
    uint16_t rows = PRODUCT(kernel.channel_count, kernel.node_count);
    if (kernel.rests_changed)
        follow_all_links(SNAP);
    kernel.rests_changed = false;
    if (kernel.mismatch > 0 || !kernel.heard_pairs)
        return;
    int8_t step_db = common_step_db();
    if (step_db)
        step_all_references(step_db);
    kernel.follow_credit_ms = add_held(kernel.follow_credit_ms, elapsed_ms);
    for (uint16_t left = rows; kernel.follow_credit_ms >= kernel.model.turn_ms; left--) {
        if (!left) {
            kernel.follow_credit_ms = 0;
            break;
        }
        kernel.follow_credit_ms -= kernel.model.turn_ms;
        follow_links((const link_row_t XDATA *)table_row(&kernel.model.links, kernel.follow_row), FOLLOW);
        if (++kernel.follow_row == rows)
            kernel.follow_row = 0;
    }
}

/* Returns whether there were any. */
bool baseline_drop_signatures(void)
{
    link_t XDATA *FAST link = kernel.links;
    int8_t XDATA *FAST note = kernel.notes;
    FAST int8_t any = 0;
    for (FAST uint16_t left = kernel.model.link_count; left; left--, link++, note++) {
        int8_t signature = SIGNATURE_OF(*note);
        if (signature) {
            link->reference_dbm -= signature;
            *note = 0;
            any = 1;
        }
    }
    return any;
}
