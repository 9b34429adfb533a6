/* What the references of each pair's links shall do, once the round's people are known.
 *
 *   Nobody is there                      All follow the room.
 *   The pair has clutter                 It follows. Clutter is a lasting shadow that neither people nor motion
 *                                        explain, and the likelihood expects it until the references are there.
 *   Someone rests on it                  It is SIGNED, and follows them: at a snap when they have just come to
 *                                        rest, and then in a hurry for as long as others disturb that.
 *   Someone stays on it, or walks by     It waits.
 *
 * A pair's `clutter` byte holds a level in 16ths, with its mode in the three lowest bits. */
#include "state.h"

#define MODES (SIGNED | PACES)
#define CLUTTER_STEP (MODES + 1)
#define CLUTTER_TO_FOLLOW (LEVEL_MAX * 16 / 3)

static void follow_from_level(uint8_t least_level)
{
    bytes_t FAST clutter = FIRST_CLUTTER;
    FAST uint8_t least = least_level;
    FAST uint16_t left = kernel.model.pair_count;
    do {
        uint8_t level = *clutter & ~MODES;
        *clutter = level >= least ? level | FOLLOW : level;
        clutter += sizeof(pair_t);
    } while (--left);
}

/* Clutter steps towards the median of the shadow that stands clear of everything expected, and of the motion. */
static void track_clutter(rom_t empty_room, uint8_t step)
{
    bytes_t FAST clutter = FIRST_CLUTTER;
    rom_t FAST quiet = empty_room;
    FAST uint8_t margin = kernel.model.noise + kernel.model.noise;
    FAST uint8_t pair = 0, left = (uint8_t)kernel.model.pair_count, size = step;
    do {
        uint8_t expected = kernel.pages[256 + (uint8_t)((kernel.pages[pair] & 0xF0) | (*quiet++ & 0x0F))];
        if (expected) {
            uint8_t level = *clutter;
            uint8_t shadow = kernel.features[SHADOW][pair];
            if (shadow > (uint8_t)(expected + margin) && shadow > kernel.features[MOTION][pair])
                *clutter = level < (uint8_t)((LEVEL_MAX << 4) - size) ? level + size : LEVEL_MAX << 4;
            else
                *clutter = level > size ? level - size : 0;
        }
        clutter += sizeof(pair_t);
        pair++;
    } while (--left);
}

/* The pairs that these weights cover lose all but the `kept` bits, and get the mode. */
static void cover_pairs(rom_t weights, uint8_t kept, uint8_t mode)
{
    bytes_t FAST clutter = FIRST_CLUTTER;
    rom_t FAST weight = weights;
    FAST uint8_t left = (uint8_t)kernel.model.pair_count, own = mode, mask = kept, least = kernel.model.covers_level;
    do {
        if ((uint8_t)(*weight++ & 0x0F) >= least)
            *clutter = (*clutter & mask) | own;
        clutter += sizeof(pair_t);
    } while (--left);
}

/* Passers-by would put their noise into the references. */
static void wait_where_stirred(void)
{
    bytes_t FAST clutter = FIRST_CLUTTER;
    rom_t FAST motion = kernel.features[MOTION];
    FAST uint8_t left = (uint8_t)kernel.model.pair_count, most = kernel.model.stirred;
    do {
        if (*motion++ > most && *clutter < CLUTTER_TO_FOLLOW && (*clutter & PACES) != HURRY)
            *clutter &= ~PACES;
        clutter += sizeof(pair_t);
    } while (--left);
}

static void sign_pairs(uint8_t pace) STACKED
{
    FOR_EACH_PLACE(person) {
        if (person->presence == RESTING && rest_pace(person) == pace) {
            kernel_pause();
            cover_pairs(likelihood_weights(person), 0, SIGNED | pace);
        }
    }
}

void modes_plan(void) STACKED
{
    /* One round is one sample, however long it took: it moves the clutter by a level at most. */
    uint8_t step = 0;
    kernel.tick_credit_ms = add_held(kernel.tick_credit_ms, kernel.elapsed_ms);
    for (; kernel.tick_credit_ms >= kernel.model.tick_ms && step < 16; step += CLUTTER_STEP)
        kernel.tick_credit_ms -= kernel.model.tick_ms;
    kernel.tick_credit_ms = smaller(kernel.tick_credit_ms, kernel.model.tick_ms);
    if (!step && !kernel.rests_changed)
        return;
    if (kernel.method == MODEL_METHOD_MAP) {
        likelihood_add_others(EVERYONE);
        track_clutter(likelihood_empty_room(), step);
        kernel_pause();
    }
    follow_from_level(kernel.awake_count || kernel.resting_count ? CLUTTER_TO_FOLLOW : 0);
    if (kernel.method != MODEL_METHOD_MAP)
        return;
    for (uint8_t pace = FOLLOW; pace <= SNAP; pace++)
        sign_pairs(pace);
    FOR_EACH_PLACE(person) {
        if (person->presence == AWAKE && has_stayed(person))
            cover_pairs(likelihood_weights(person), SIGNED, WAIT);
    }
    if (kernel.awake_count)
        wait_where_stirred();
}
