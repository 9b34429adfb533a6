/* PGFE-ELM: the most affected links' intercepts and changes, a sigmoid layer, and x and y as outputs. */
#include "state.h"

static int16_t narrowed(int32_t value) STACKED
{
    return value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : (int16_t)value;
}

/* The pair with the highest feature that ranks after the given one. Of equal pairs the lower ranks first. */
static uint16_t next_most_affected(uint8_t after_feature, uint16_t after_pair)
{
    rom_t feature = kernel.features[SHADOW];
    uint16_t best = 0;
    int16_t highest = -1;
    for (uint16_t pair = 0; pair < kernel.model.pair_count; pair++) {
        uint8_t value = *feature++;
        if (value == FEATURE_UNHEARD)
            value = 0;
        if (value > highest && (value < after_feature || (value == after_feature && pair > after_pair))) {
            highest = value;
            best = pair;
        }
    }
    return best;
}

/* Leaves in kernel.pgfe_inputs, for each chosen link: x intercept, y intercept, change.
 * The strongest features are the round's evidence for a person. */
void pgfe_select_links(void) STACKED
{
    int16_t XDATA *input = kernel.pgfe_inputs;
    uint8_t feature = UINT8_MAX;
    uint16_t pair = 0;
    kernel.candidate.evidence[SHADOW] = 0;
    for (uint16_t link = 0; link < kernel.model.pgfe_links; link++) {
        kernel_pause();
        pair = next_most_affected(feature, pair);
        feature = kernel.features[SHADOW][pair];
        if (feature == FEATURE_UNHEARD)
            feature = 0;
        const int16_t XDATA *intercept =
            (const int16_t XDATA *)table_row(&kernel.model.intercepts, pair);
        *input++ = intercept[0];
        *input++ = intercept[1];
        *input++ = (int16_t)(smaller(PRODUCT(feature, feature) >> 2, PGFE_INPUT_ONE));
        if (link < PGFE_PRESENCE_LINKS)
            kernel.candidate.evidence[SHADOW] += PRODUCT(feature, PGFE_EVIDENCE_GAIN);
    }
}

/* The unit's weighted sum, as a place in the sigmoid table in 256ths of a step. */
static uint16_t weigh_inputs(const pgfe_unit_t XDATA *unit) STACKED
{
    const int16_t XDATA *input = kernel.pgfe_inputs;
    const int16_t XDATA *weight = (const int16_t XDATA *)(unit + 1);
    int32_t sum = unit->bias;
    for (uint16_t left = 3 * kernel.model.pgfe_links; left; left--)
        sum += (int32_t)*input++ * *weight++;
    return (uint16_t)narrowed(sum >> kernel.model.pgfe_input_shift) ^ 0x8000U;
}

void pgfe_step(void) STACKED
{
    person_ref_t person = &kernel.people[0];
    int32_t sum[2] = {0, 0};
    pgfe_select_links();
    person->evidence[SHADOW] = smoothed(person->evidence[SHADOW], kernel.candidate.evidence[SHADOW]);
    kernel.awake_count = person->evidence[SHADOW] >= (kernel.awake_count ? kernel.model.leave : kernel.model.enter);
    person->presence = kernel.awake_count ? AWAKE : ABSENT;
    if (!kernel.awake_count)
        return;
    for (uint16_t index = 0; index < kernel.model.pgfe_hidden; index++) {
        kernel_pause();
        const pgfe_unit_t XDATA *unit =
            (const pgfe_unit_t XDATA *)table_row(&kernel.model.pgfe_weights, index);
        int16_t beta_x = unit->beta[0];
        int16_t beta_y = unit->beta[1];
        uint16_t place = weigh_inputs(unit);
        const int16_t XDATA *step =
            (const int16_t XDATA *)table_row(&kernel.model.sigmoid, 0) + (place >> 8);
        int16_t activation = step[0] + scale(step[1] - step[0], place & 255);
        sum[0] += (int32_t)activation * beta_x;
        sum[1] += (int32_t)activation * beta_y;
    }
    for (uint8_t axis = 0; axis < 2; axis++)
        person->output[axis] = clamp(narrowed(sum[axis] >> kernel.model.pgfe_output_shift), 0,
                                     (int16_t)((uint16_t)(kernel.model.cells[axis] - 1) << 8));
}
