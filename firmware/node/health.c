#include "node/health.h"

#include "board/chip.h"
#include "board/timer.h"

#define MOST_RESETS 63
#define RAM_MARK 0x5AD0C10CUL
#define UNKNOWN 0x80
#define SHORTEST_SPAN_TICKS TICKS_OF_MS(2000) /* so that a microsecond of jitter is under 1 ppm */
#define LONGEST_SPAN_S 130                    /* the timer wraps soon after */

XDATA uint8_t health[AIR_HEALTH_TOPICS];

/* RAM outlives every reset but a real loss of power, which scrambles the mark. */
static UNCLEARED_AT(0x1EF0) struct {
    uint32_t mark;
    uint8_t count;
} resets;

/* The clock is compared with the sink's over a span from one beacon to a later one. */
static volatile XDATA struct {
    bool is_open;
    uint32_t first_ticks, last_ticks;
    int32_t gained_ticks;
} span;
static XDATA uint8_t span_s;
static XDATA uint8_t late_slots_in_frame; /* the count that the loaded report carries, if any */

void health_start(void) STACKED
{
    if (resets.mark != RAM_MARK)
        resets.count = 0;
    else if (resets.count < MOST_RESETS)
        resets.count++;
    resets.mark = RAM_MARK;
    health[AIR_HEALTH_RESETS] = (resets.count << 2) | chip_reset_cause();
    health[AIR_HEALTH_SUPPLY] = chip_supply();
    health[AIR_HEALTH_CLOCK_PPM] = health[AIR_HEALTH_SLEEP_ERROR] = UNKNOWN;
}

static int8_t held(int32_t value) STACKED
{
    return value > INT8_MAX ? INT8_MAX : value < -INT8_MAX ? -INT8_MAX : value;
}

void health_note_sleep_error(int16_t share) STACKED
{
    health[AIR_HEALTH_SLEEP_ERROR] = held(share / (int16_t)(0x10000 / AIR_SLEEP_ERROR_STEPS));
}

void health_note_waking(uint32_t sleep_ticks) STACKED
{
    health[AIR_HEALTH_WAKING] = sleep_ticks > UINT8_MAX ? UINT8_MAX : sleep_ticks;
    span.is_open = false; /* the crystal has been off */
}

/* It divides, which only the main loop may. */
static void compare_clocks(void) STACKED
{
    chip_disable_interrupts();
    bool is_open = span.is_open;
    uint32_t ticks = span.last_ticks - span.first_ticks;
    int32_t gained_ticks = span.gained_ticks;
    chip_enable_interrupts();

    if (!is_open || (++span_s < LONGEST_SPAN_S && ticks < SHORTEST_SPAN_TICKS))
        return;
    if (span_s < LONGEST_SPAN_S) {
        int32_t ppm = (int32_t)((uint32_t)gained_ticks << 4) / (int32_t)(ticks / (1000000 >> 4));
        health[AIR_HEALTH_CLOCK_PPM] = held(ppm);
    }
    span.is_open = false;
    span_s = 0;
}

void health_on_second(void) STACKED
{
    health_count(AIR_HEALTH_UPTIME_S);
    health[AIR_HEALTH_SUPPLY] = chip_supply();
    compare_clocks();
}

void health_forget_resets(void)
{
    resets.mark = 0;
}

void health_restart_counts(void)
{
    health[AIR_HEALTH_LATE_SLOTS] = health[AIR_HEALTH_MISSED_BEACONS] = late_slots_in_frame = 0;
    health[AIR_HEALTH_LEAST_SPARE] = UINT8_MAX;
    span.is_open = false;
}

void health_count(uint8_t topic) STACKED
{
    if (health[topic] < UINT8_MAX)
        health[topic]++;
}

void health_note_late(void)
{
    health[AIR_HEALTH_LATE_SLOTS] += late_slots_in_frame; /* which taking it had set to 0 */
    late_slots_in_frame = 0;
    health_count(AIR_HEALTH_LATE_SLOTS);
}

void health_note_spare(int32_t ticks) STACKED
{
    uint32_t steps = ticks < 0 ? 0 : (uint32_t)ticks / TICKS_OF_US(AIR_SPARE_STEP_US);
    if (steps < health[AIR_HEALTH_LEAST_SPARE])
        health[AIR_HEALTH_LEAST_SPARE] = steps;
}

void health_note_beacon(uint32_t start_ticks, uint32_t expected_ticks) STACKED
{
    span.last_ticks = start_ticks;
    if (span.is_open) {
        span.gained_ticks += start_ticks - expected_ticks;
    } else {
        span.first_ticks = start_ticks;
        span.gained_ticks = 0;
        span.is_open = true;
    }
}

uint8_t health_take(void) STACKED
{
    uint8_t topic = AIR_HEALTH_TOPIC, value = health[topic];
    late_slots_in_frame = topic == AIR_HEALTH_LATE_SLOTS ? value : 0;
    if (topic >= AIR_HEALTH_LATE_SLOTS)
        health[topic] = topic == AIR_HEALTH_LEAST_SPARE ? UINT8_MAX : 0;
    return value;
}
