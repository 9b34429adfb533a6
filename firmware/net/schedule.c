#include "net/schedule.h"

#define MOST_ROUNDS_TO_BREAK (SCHEDULE_BREAK_NOTICE_ROUNDS + 1)

_Static_assert(MOST_ROUNDS_TO_BREAK + SCHEDULE_PROMISED_ROUNDS <= 0x0F, "both fit in four bits");

XDATA schedule_t schedule;

static uint8_t count_low_bits(const config_t XDATA *config, uint8_t bits) STACKED
{
    uint32_t mask = config->node_mask;
    uint8_t count = 0;
    for (; bits; bits--, mask >>= 1)
        count += (uint8_t)mask & 1;
    return count;
}

static uint8_t count_nodes(const config_t XDATA *config) STACKED
{
    return count_low_bits(config, CONFIG_MAX_NODES);
}

uint8_t schedule_rank(const config_t XDATA *config, uint8_t node_id) STACKED
{
    uint8_t bit = node_id - config->first_node_id;
    if (node_id < config->first_node_id || bit >= CONFIG_MAX_NODES)
        return SCHEDULE_NO_RANK;
    uint8_t rank = count_low_bits(config, bit);
    return count_low_bits(config, bit + 1) > rank ? rank : SCHEDULE_NO_RANK;
}

bool schedule_is_possible(const config_t XDATA *config) STACKED
{
    return count_nodes(config) >= CONFIG_MIN_NODES && config->channel_mask &&
           config->round_period_ms <= CONFIG_MAX_PERIOD_MS;
}

static void list_channels(uint16_t mask) STACKED
{
    schedule.channel_count = 0;
    for (uint8_t channel = CONFIG_FIRST_CHANNEL; mask; channel++, mask >>= 1) {
        if (mask & 1)
            schedule.channels[schedule.channel_count++] = channel;
    }
}

void schedule_set_period(uint16_t period_ms) STACKED
{
    int32_t spare_ticks = TICKS_OF_MS(period_ms) - schedule.round_ticks;
    schedule.round_period_ms = period_ms;
    schedule.round_pause_ticks = spare_ticks > 0 ? spare_ticks : 0;
}

void schedule_start(const config_t XDATA *config) STACKED
{
    schedule.node_count = count_nodes(config);
    list_channels(config->channel_mask);

    uint8_t longest_bytes = AIR_REPORT_BYTES(schedule.node_count);
    if (longest_bytes < sizeof(air_join_t))
        longest_bytes = sizeof(air_join_t);
    schedule.slot_ticks = (uint16_t)SCHEDULE_SLOT_US(longest_bytes) * TICKS_PER_US;
    schedule.round_ticks = SCHEDULE_BEACON_TICKS + (uint32_t)schedule.slot_ticks * schedule.node_count;
    schedule.round_ticks *= schedule.channel_count;
    schedule_set_period(config->round_period_ms);
    schedule.cycle = 0;
    schedule.rounds_to_break = 0;
    schedule.unpaused_rounds = schedule.round_pause_ticks ? SCHEDULE_PROMISED_ROUNDS : 0;
}

void schedule_next_cycle(void)
{
    schedule.pause_ticks = 0;
    schedule.in_break = false;
    if (++schedule.cycle < schedule.channel_count)
        return;
    schedule.cycle = 0;
    if (schedule.unpaused_rounds) {
        schedule.unpaused_rounds--;
        return;
    }
    schedule.pause_ticks = schedule.round_pause_ticks;
    if (schedule.rounds_to_break && !--schedule.rounds_to_break) {
        schedule.in_break = true;
        if (schedule.pause_ticks < SCHEDULE_BREAK_TICKS)
            schedule.pause_ticks = SCHEDULE_BREAK_TICKS;
    }
}

uint8_t schedule_position(void) STACKED
{
    uint8_t notice = schedule.rounds_to_break;
    if (schedule.unpaused_rounds)
        notice = MOST_ROUNDS_TO_BREAK + schedule.unpaused_rounds;
    return (notice << 4) | schedule.cycle;
}

void schedule_take_notice(uint8_t position) STACKED
{
    uint8_t notice = position >> 4;
    schedule.rounds_to_break = schedule.unpaused_rounds = 0;
    if (notice > MOST_ROUNDS_TO_BREAK)
        schedule.unpaused_rounds = notice - MOST_ROUNDS_TO_BREAK;
    else
        schedule.rounds_to_break = notice;
}
