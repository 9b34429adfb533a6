#include "binding.h"

#include <string.h>

_Thread_local kernel_instance_t *kernel_instance;

const uint8_t *kernel_model_page(uint8_t page)
{
    return kernel_instance->block + (size_t)page * MODEL_PAGE_BYTES;
}

void kernel_pause(void)
{
}

size_t binding_instance_bytes(void)
{
    return sizeof(kernel_instance_t);
}

uint8_t binding_open(void *instance, const uint8_t *block, size_t block_bytes)
{
    model_header_t header;
    if (block_bytes < sizeof header + sizeof(model_settings_t))
        return KERNEL_NOT_A_MODEL;
    memcpy(&header, block, sizeof header);
    if (header.size_bytes != block_bytes)
        return KERNEL_NOT_A_MODEL;
    kernel_instance = instance;
    kernel_instance->block = block;
    return kernel_open();
}

const kernel_state_t *binding_state(void *instance)
{
    return &((kernel_instance_t *)instance)->state;
}

const window_t *binding_window(void *instance, uint8_t number)
{
    return &((kernel_instance_t *)instance)->windows[number - 1];
}

bool binding_resume(void *instance, const person_t *people, const int8_t *baseline)
{
    kernel_instance = instance;
    for (size_t place = 0; place < kernel.model.most_people; place++) {
        const person_t *person = people + place;
        if (person->presence == RESTING && person->cell[0] < kernel.model.cells[0] &&
            person->cell[1] < kernel.model.cells[1]) {
            kernel.people[place] = *person;
            for (size_t axis = 0; axis < 2; axis++) /* it may become a cell again, so it must lie on the grid */
                kernel.people[place].anchor[axis] = (int16_t)(256 * person->cell[axis]);
            kernel.resting_count++;
        }
    }
    if (!kernel.resting_count)
        return false;
    memcpy(kernel_baseline(), baseline, kernel_baseline_bytes());
    for (size_t pair = 0; pair < kernel.model.pair_count; pair++)
        kernel.pairs[pair].clutter = SIGNED;
    kernel.elapsed_ms = kernel.model.gap_ms + 1;
    return true;
}

static const int8_t *take_round(const int8_t *rss_dbm, uint16_t elapsed_ms)
{
    for (uint8_t channel = 0; channel < kernel.channel_count; channel++) {
        for (uint8_t receiver = 0; receiver < kernel.node_count; receiver++, rss_dbm += kernel.node_count)
            kernel_add_readings(channel, receiver, 0, kernel.node_count, rss_dbm);
    }
    kernel_end_round(elapsed_ms);
    return rss_dbm;
}

static const uint8_t *take_features(const uint8_t *features)
{
    kernel.elapsed_ms = UINT16_MAX;
    kernel.after_gap = true;
    kernel.heard_pairs = kernel.feature_sums[SHADOW] = 0;
    for (size_t pair = 0; pair < kernel.model.pair_count; pair++) {
        kernel.features[SHADOW][pair] = features[pair];
        if (features[pair] != FEATURE_UNHEARD) {
            kernel.heard_pairs++;
            kernel.feature_sums[SHADOW] += features[pair];
        }
        kernel.pairs[pair].clutter = 0;
    }
    return features + kernel.model.pair_count;
}

static void locate(size_t round, kernel_fix_t *fixes, trace_t *traces)
{
    fixes[round] = *kernel_locate();
    if (traces && fixes[round].count) {
        const uint8_t who = fixes[round].number[0] - 1;
        traces[round].window = kernel_instance->windows[who];
        traces[round].person = kernel.people[who];
    }
}

void binding_features(void *instance, size_t rounds, const int8_t *rss_dbm, const uint16_t *elapsed_ms,
                      uint8_t *features)
{
    kernel_instance = instance;
    const size_t pairs = kernel.model.pair_count;
    for (size_t round = 0; round < rounds; round++, features += 2 * pairs) {
        rss_dbm = take_round(rss_dbm, elapsed_ms[round]);
        kernel.elapsed_ms = 0;
        memcpy(features, kernel.features[SHADOW], pairs);
        if (kernel.after_gap)
            memset(features + pairs, FEATURE_UNHEARD, pairs);
        else
            memcpy(features + pairs, kernel.features[MOTION], pairs);
    }
}

void binding_locate(void *instance, size_t rounds, const int8_t *rss_dbm, const uint16_t *elapsed_ms,
                    kernel_fix_t *fixes, trace_t *traces)
{
    kernel_instance = instance;
    for (size_t round = 0; round < rounds; round++) {
        rss_dbm = take_round(rss_dbm, elapsed_ms[round]);
        locate(round, fixes, traces);
    }
}

void binding_likelihood(void *instance, int16_t *scores)
{
    kernel_instance = instance;
    for (uint8_t row = 0; row < kernel.model.cells[1]; row++) {
        for (uint8_t column = 0; column < kernel.model.cells[0]; column++)
            *scores++ = kernel_likelihood(column, row);
    }
}

void binding_locate_features(void *instance, size_t rows, const uint8_t *features, kernel_fix_t *fixes,
                             trace_t *traces)
{
    kernel_instance = instance;
    for (size_t row = 0; row < rows; row++) {
        features = take_features(features);
        locate(row, fixes, traces);
    }
}

void binding_pgfe_inputs(void *instance, size_t rows, const uint8_t *features, int16_t *inputs)
{
    kernel_instance = instance;
    const size_t count = 3U * kernel.model.pgfe_links;
    for (size_t row = 0; row < rows; row++) {
        features = take_features(features);
        pgfe_select_links();
        memcpy(inputs + row * count, kernel.pgfe_inputs, count * sizeof *inputs);
    }
}
