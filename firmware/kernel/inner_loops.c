/* The two inner loops, for the host and exports. The sink runs inner_loops_8051.asm in their place. */
#include "state.h"

#ifndef ON_CC2530
static unsigned size_up_to(int change_db, unsigned most)
{
    const unsigned size = (unsigned)(change_db < 0 ? -change_db : change_db);
    return size < most ? size : most;
}

void add_readings(readings_job_t *job)
{
    const unsigned most = job->change_max_db, first = job->first_sender, senders = job->sender_count;
    const bool rises_count = job->rises_mask;
    const int8_t *rss_dbm = job->rss_dbm;
    bytes_t pairs = job->pairs;
    unsigned heard = 0, deviation_db = 0;
    link_t *link = job->links;
    for (const link_entry_t *entry = job->entries, *end = entry + job->entry_count; entry < end; entry++, link++) {
        const unsigned index = entry->sender - first, weight = entry->weight;
        if (index >= senders || rss_dbm[index] == KERNEL_NOT_HEARD)
            continue;
        /* No radio spans the 128 dB at which these differences wrap. */
        const int fall_db = (int8_t)(link->reference_dbm - rss_dbm[index]);
        const unsigned shadow_db = size_up_to(fall_db, most);
        const unsigned motion_db = size_up_to((int8_t)(link->last_dbm - rss_dbm[index]), most);
        pair_t *pair = (pair_t *)(pairs + entry->pair_offset);
        link->last_dbm = rss_dbm[index];
        pair->change[SHADOW] += (uint16_t)(shadow_db * weight * (rises_count | (fall_db >= 0)));
        pair->change[MOTION] += (uint16_t)(motion_db * weight);
        pair->readings++;
        heard++;
        deviation_db += shadow_db;
    }
    job->heard = (uint8_t)heard;
    job->deviation_db = (uint16_t)deviation_db;
}

void add_misses(misses_job_t *job)
{
    rom_t weights = job->weights, others = job->pages, combine = others + 256;
    rom_t features = combine + 256 * (1 + job->cue);
    const unsigned count = job->pair_count ? job->pair_count : 256, own = job->cue == SHADOW ? 0x0F : 0xF0;
    uint8_t expected[256];
    for (unsigned pair = 0; pair < count; pair++)
        expected[pair] = (uint8_t)((weights[pair] & own) | (others[pair] & ~own));
    for (unsigned pair = 0; pair < count; pair++)
        expected[pair] = combine[expected[pair]];
    uint32_t sum = 0, squares = 0;
    for (unsigned pair = 0; pair < count; pair++) {
        const int16_t miss = (int16_t)((features[pair] - expected[pair]) & -(expected[pair] != 0));
        sum += expected[pair];
        squares += (uint32_t)((int32_t)miss * miss);
    }
    job->expected = (uint16_t)sum;
    job->squares = squares;
}
#endif
