/* The first stage: from readings to two features for each pair. Shadow is the root of its links' mean weighted
 * change from their references, and motion is the same of their change since the last reading.
 * A round is never stored. */
#include "state.h"

#define LONG_GAPS 4 /* after so many times gap_ms, nobody is taken to rest where they did */

void features_open(void) STACKED
{
    link_t XDATA *link = kernel.links;
    for (uint16_t row = 0; row < PRODUCT(kernel.channel_count, kernel.node_count); row++) {
        uint8_t left = ((const link_row_t XDATA *)table_row(&kernel.model.links, row))->count;
        for (rom_t stored = table_row(&kernel.model.baseline, row); left; left--, link++)
            link->reference_dbm = link->last_dbm = (int8_t)*stored++;
    }
    kernel.readings.change_max_db = kernel.model.change_max_db;
    kernel.readings.rises_mask = kernel.model.rises_mask;
    kernel.readings.pairs = (bytes_t)kernel.pairs;
}

void kernel_add_readings(uint8_t channel, uint8_t receiver, uint8_t first_sender, uint8_t count,
                         const int8_t XDATA *rss_dbm)
{
    kernel.readings.rss_dbm = rss_dbm;
    kernel.readings.first_sender = first_sender;
    kernel.readings.sender_count = count;
    const link_row_t XDATA *row =
        (const link_row_t XDATA *)table_row(&kernel.model.links, PRODUCT(channel, kernel.node_count) + receiver);
    kernel.readings.entry_count = row->count;
    if (!kernel.readings.entry_count)
        return;
    kernel.readings.links = kernel.links + row->first_link;
    kernel.readings.entries = (const link_entry_t XDATA *)(row + 1);
    add_readings(&kernel.readings);
    kernel.node_excess[receiver] += (int16_t)kernel.readings.deviation_db -
                                    (int16_t)(PRODUCT(kernel.readings.heard, kernel.model.mismatch_half_db) >> 1);
}

/* Makes one cue's features, and empties its sums. */
static void close_cue(uint8_t cue, rom_t roots)
{
    pair_t XDATA *FAST pair = kernel.pairs;
    bytes_t FAST feature = kernel.features[cue];
    rom_t FAST root = roots;
    FAST uint8_t offset = cue + cue;
    FAST uint16_t total = 0;
    FAST uint16_t left = kernel.model.pair_count;
    do {
        FAST uint8_t readings = pair->readings;
        FAST uint8_t value = FEATURE_UNHEARD;
        if (readings) {
            FAST uint8_t share = root[256 + readings];
            uint16_t XDATA *change = (uint16_t XDATA *)((bytes_t)pair + offset);
            FAST uint16_t sum = *change;
            *change = 0;
            if (sum >= 4096) {
                sum = PRODUCT(root[sum >> 8], share) >> 5;
                value = sum > FEATURE_MAX ? FEATURE_MAX : (uint8_t)sum;
            } else if (sum >= 256) {
                sum = PRODUCT(root[(uint8_t)(sum >> 4)], share) >> 7;
                value = sum > FEATURE_MAX ? FEATURE_MAX : (uint8_t)sum;
            } else {
                value = (uint8_t)((uint8_t)(PRODUCT(root[(uint8_t)sum], share) >> 8) + 1) >> 1;
            }
            total += value;
        }
        *feature++ = value;
        pair++;
    } while (--left);
    kernel.feature_sums[cue] = total;
}

static void count_heard_pairs(void)
{
    pair_t XDATA *FAST pair = kernel.pairs;
    FAST uint16_t heard = 0;
    FAST uint16_t left = kernel.model.pair_count;
    do {
        if (pair->readings) {
            pair->readings = 0;
            heard++;
        }
        pair++;
    } while (--left);
    kernel.heard_pairs = heard;
}

/* One node far from its baseline may have been knocked, or have someone beside it. Two are not the model's. */
static void count_misfits(void)
{
    int16_t XDATA *excess = kernel.node_excess;
    uint8_t nodes = 0;
    for (uint8_t left = kernel.node_count; left; left--) {
        if (*excess > 0)
            nodes++;
        *excess++ = 0;
    }
    kernel.misfits = nodes >= 2;
}

/* The shadow of the open round once more, from each link's last reading. The window is free to hold a report. */
static void add_last_readings(void) STACKED
{
    int8_t XDATA *rss_dbm = (int8_t XDATA *)kernel.window;
    for (uint16_t pair = 0; pair < kernel.model.pair_count; pair++) {
        kernel.features[SHADOW][pair] = kernel.pairs[pair].readings;
        kernel.pairs[pair].clutter = 0;
    }
    kernel_drop_round();
    const link_t XDATA *link = kernel.links;
    for (uint16_t index = 0; index < PRODUCT(kernel.channel_count, kernel.node_count); index++) {
        const link_row_t XDATA *row = (const link_row_t XDATA *)table_row(&kernel.model.links, index);
        const link_entry_t XDATA *entry = (const link_entry_t XDATA *)(row + 1);
        for (uint8_t left = row->count; left; left--, entry++, link++) {
            bool is_heard = kernel.features[SHADOW][entry->pair_offset / sizeof(pair_t)];
            rss_dbm[entry->sender] = is_heard ? link->last_dbm : KERNEL_NOT_HEARD;
        }
        kernel_add_readings(index / kernel.node_count, index % kernel.node_count, 0, kernel.node_count, rss_dbm);
    }
}

void kernel_end_round(uint16_t elapsed_ms)
{
    kernel.elapsed_ms = add_held(kernel.elapsed_ms, elapsed_ms);
    kernel.after_gap = kernel.elapsed_ms > kernel.model.gap_ms;
    if (kernel.method == MODEL_METHOD_MAP && kernel.elapsed_ms / LONG_GAPS > kernel.model.gap_ms) {
        rest_wake_everyone();
        if (baseline_drop_signatures())
            add_last_readings();
    }
    rom_t roots = table_row(&kernel.model.roots, 0);
    close_cue(SHADOW, roots);
    close_cue(MOTION, roots);
    count_heard_pairs();
    count_misfits();
    baseline_follow(elapsed_ms);
    rest_watch();
}

void kernel_drop_round(void)
{
    pair_t XDATA *pair = kernel.pairs;
    for (uint16_t left = kernel.model.pair_count; left; left--, pair++) {
        pair->change[SHADOW] = pair->change[MOTION] = 0;
        pair->readings = 0;
    }
    clear_bytes((bytes_t)kernel.node_excess, sizeof kernel.node_excess);
}
