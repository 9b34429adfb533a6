/* The second stage, and the ELM's hidden layer: how well a person at a unit's place would explain the round.
 *
 * People's effects add as fourth powers, which `combine` holds for any two levels. With the misses taken as
 * Student's t, the log likelihood of n pairs is -n/2 log(squared misses + n noise^2). That log is a row's cost. */
#include "state.h"

/* For each pair, the first page holds the level that everyone else causes: shadow in the upper four bits and
 * motion in the lower. That is a unit's order reversed, so that masking the two gives an index of `combine`. */
#define LEFT_OUT ((uint8_t)(LEVEL_LEFT_OUT * 0x11U))

unit_ref_t likelihood_unit(uint8_t column, uint8_t row) STACKED
{
    return (unit_ref_t)table_row(&kernel.model.units, PRODUCT(row, kernel.model.cells[0]) + column);
}

unit_ref_t likelihood_unit_of(const person_t XDATA *person) STACKED
{
    return likelihood_unit(person->cell[0], person->cell[1]);
}

rom_t likelihood_weights(const person_t XDATA *person) STACKED
{
    return (rom_t)(likelihood_unit_of(person) + 1);
}

rom_t likelihood_empty_room(void)
{
    return (rom_t)(likelihood_unit(0, kernel.model.cells[1]) + 1);
}

static void start_from_clutter(void)
{
    bytes_t FAST others = kernel.pages;
    rom_t FAST feature = kernel.features[SHADOW];
    rom_t FAST clutter = FIRST_CLUTTER;
    FAST uint8_t left = (uint8_t)kernel.model.pair_count;
    do {
        *others++ = *feature++ == FEATURE_UNHEARD ? LEFT_OUT : *clutter & 0xF0;
        clutter += sizeof(pair_t);
    } while (--left);
}

/* `cues` masks the person's weights. Someone at rest sways, and their signature is inexact, so half of their
 * motion and three quarters of their shadow are still expected. As powers, those are small. */
static void add_person(rom_t weights, uint8_t cues, bool rests)
{
    bytes_t FAST others = kernel.pages;
    rom_t FAST combine = kernel.pages + 256;
    rom_t FAST weight = weights;
    FAST uint8_t mask = cues;
    FAST uint8_t left = (uint8_t)kernel.model.pair_count;
    do {
        uint8_t own = *weight++ & mask;
        if (rests)
            own -= (uint8_t)((own >> 1) & 0x70) | (uint8_t)((uint8_t)(own + 1) >> 2 & 0x03);
        uint8_t before = *others;
        if (before != LEFT_OUT) {
            uint8_t shadow = combine[(uint8_t)((before & 0xF0) | (own & 0x0F))] + LEVEL_STEP / 2;
            uint8_t motion = combine[(uint8_t)((own & 0xF0) | (before & 0x0F))] + LEVEL_STEP / 2;
            shadow = shadow > LEVEL_MAX * LEVEL_STEP ? LEVEL_MAX << 4 : (uint8_t)(shadow + shadow) & 0xF0;
            motion = motion > LEVEL_MAX * LEVEL_STEP ? LEVEL_MAX : motion >> 3;
            *others = shadow | motion;
        }
        others++;
    } while (--left);
}

/* Of a miss that all pairs share, `offset_share` is put down to the room and the person's build. */
static void forgive(uint8_t offset_share, uint8_t noise) STACKED
{
    kernel.offset_gain = kernel.counted_pairs ? ratio(offset_share, kernel.counted_pairs) : 0;
    kernel.noise_squares = wide_product(kernel.heard_pairs << 4, PRODUCT(noise, noise)) << 4;
}

/* In 256ths of a bit. A parabola stands in for the logarithm between powers of two. */
static int16_t cost_of_misses(void)
{
    FAST uint16_t offset = kernel.cues[kernel.misses.cue].feature_sum, part = kernel.misses.expected;
    offset = offset > part ? offset - part : part - offset;
    /* What is forgiven is rounded down, so it stays below offset^2 / n, which the squares cannot be. */
    FAST uint16_t mean = kernel.offset_gain;
    mean = SMALL_PRODUCT(offset >> 8, mean) + PRODUCT(offset, mean >> 8) + (PRODUCT(offset, mean) >> 8);
    FAST uint32_t squares = kernel.misses.squares + kernel.noise_squares;
    squares -= (uint16_t)(PRODUCT(mean >> 8, offset) + (PRODUCT(mean, offset) >> 8));
    if (offset >> 8)
        squares -= ((uint32_t)PRODUCT(mean >> 8, offset >> 8) << 8) + PRODUCT(mean, offset >> 8);

    FAST uint8_t whole = 15;
    part = (uint16_t)squares;
    if ((uint8_t)(squares >> 16)) {
        part = (uint16_t)(squares >> 8);
        whole += 8;
    }
    for (; whole && !(part & 0x8000); whole--)
        part += part;
    part += part;
    FAST uint8_t fraction = (uint8_t)(part >> 8);
    FAST uint8_t bulge = (uint8_t)(PRODUCT(fraction, 255 - fraction) >> 8);
    return (int16_t)(((uint16_t)whole << 8) + fraction + (PRODUCT(bulge, 88) >> 8));
}

/* How much less the weights in kernel.misses cost than the empty room's. */
static int16_t cost_saved(uint8_t cue) STACKED
{
    kernel.misses.cue = cue;
    add_misses(&kernel.misses);
    return kernel.cues[cue].cost_without - cost_of_misses();
}

/* The log likelihood ratio of a unit's weights to the empty room's. */
static int16_t gain_of(unit_ref_t unit, uint8_t cue) STACKED
{
    kernel.misses.weights = (rom_t)(unit + 1);
    return scale(cost_saved(cue), kernel.counted_pairs * 8);
}

static void cost_without(uint8_t cue) STACKED
{
    kernel.misses.weights = likelihood_empty_room();
    kernel.cues[cue].cost_without -= cost_saved(cue);
}

/* Fills the first page with the clutter, and everyone who is present but one. */
void likelihood_add_others(const person_t XDATA *but) STACKED
{
    start_from_clutter();
    FOR_EACH_PLACE(person) {
        bool rests = person->presence == RESTING;
        if ((person->presence != AWAKE && !rests) || person == but)
            continue;
        kernel_pause();
        add_person(likelihood_weights(person), rests || person->stirs ? 0xFF : 0x0F, rests);
    }
    kernel_pause();
}

/* Makes ready to score units. */
void likelihood_given_others(const person_t XDATA *but) STACKED
{
    likelihood_add_others(but);
    kernel.counted_pairs = kernel.heard_pairs;
    forgive(kernel.model.offset_share, kernel.model.noise);
    kernel.cues[SHADOW].feature_sum = kernel.feature_sums[SHADOW];
    kernel.cues[MOTION].feature_sum = kernel.feature_sums[MOTION];
    /* A single person's misses are mostly the map's, which are alike from pair to pair. A crowd's are fading. */
    uint16_t gain = SMALL_PRODUCT(6 + 2 * (kernel.awake_count > 1 ? kernel.awake_count : 1), kernel.counted_pairs);
    for (uint8_t cue = SHADOW; cue <= (kernel.after_gap ? SHADOW : MOTION); cue++) {
        kernel.score_gains[cue] = (uint16_t)scale((int16_t)gain, kernel.model.temper[cue]);
        cost_without(cue);
    }
}

/* The person may be moving or still, so motion never speaks against a unit.
 * Leaves the unit's bonus, beta and room in the kernel's state. A unit off the floor scores nothing. */
int16_t likelihood_score(uint8_t column, uint8_t row) STACKED
{
    unit_ref_t unit = likelihood_unit(column, row);
    kernel.beta[0] = unit->beta[0];
    kernel.beta[1] = unit->beta[1];
    kernel.bonus = unit->bonus;
    kernel.room = unit->room;
    if (kernel.bonus == OFF_FLOOR)
        return 0;
    kernel.misses.weights = (rom_t)(unit + 1);
    int16_t score = 0;
    if (!kernel.after_gap) {
        score = cost_saved(MOTION);
        if (score <= 0 && kernel.is_motion_needed)
            return 0;
        score = score > 0 ? scale(score, kernel.score_gains[MOTION]) : 0;
    }
    return clamp(score + scale(cost_saved(SHADOW), kernel.score_gains[SHADOW]), -INT16_MAX / 2, INT16_MAX / 2);
}

int16_t kernel_likelihood(uint8_t column, uint8_t row) STACKED
{
    likelihood_given_others(EVERYONE);
    return likelihood_score(column, row);
}

/* A node that is turned, or weaker than the map has it, changes all of its pairs, much as a person beside it
 * would. So evidence for a person must come from the other pairs. No unit can be scored after this. */
void likelihood_leave_out_node(const uint8_t XDATA *cell) STACKED
{
    rom_t star = table_row(&kernel.model.stars, likelihood_unit(cell[0], cell[1])->node);
    for (uint8_t left = *star; left; left--) {
        uint8_t pair = *++star;
        if (kernel.pages[pair] == LEFT_OUT)
            continue;
        kernel.pages[pair] = LEFT_OUT;
        kernel.counted_pairs--;
        kernel.cues[SHADOW].feature_sum -= kernel.features[SHADOW][pair];
        kernel.cues[MOTION].feature_sum -= kernel.features[MOTION][pair];
    }
}

/* One cue's untempered log likelihood ratio for a person at the cell. */
int16_t likelihood_evidence(const uint8_t XDATA *cell, uint8_t cue, uint8_t offset_share) STACKED
{
    kernel_pause();
    forgive(offset_share, kernel.model.evidence_noise);
    cost_without(cue);
    return gain_of(likelihood_unit(cell[0], cell[1]), cue);
}

/* The same for the shadow's pattern alone, against a room that is empty and one whose links have all drifted. */
int16_t likelihood_pattern_evidence(const uint8_t XDATA *cell) STACKED
{
    int16_t evidence = likelihood_evidence(cell, SHADOW, UINT8_MAX);
    int16_t of_drift = gain_of(likelihood_unit(1, kernel.model.cells[1]), SHADOW);
    return of_drift > 0 ? evidence - of_drift : evidence;
}
