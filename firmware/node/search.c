/* The node sweeps the channels quickly until it hears a frame that looks like one of ours, then stays
 * there for the beacon. Each stay that brings none is longer, in case the rounds are far apart.
 * The longer there is no sink, the longer it sleeps between its looks. */
#include "node/search.h"

#include "board/chip.h"
#include "board/radio.h"
#include "board/timer.h"
#include "net/schedule.h"
#include "net/settings.h"
#include "node/follower.h"
#include "node/membership.h"
#include "node/sleeper.h"

#define SWEEP_TICKS TICKS_OF_US(3300) /* two of the longest slots */
#define FRAME_TICKS TICKS_OF_US(1400)
#define SHORT_STAY_TICKS TICKS_OF_MS(500)
#define STAY_COUNT 3
#define LOOK_STEPS (4 * CONFIG_MAX_CHANNELS)
#define LOOKS_PER_SWEEP 8 /* in the last stage */
#define LONGEST_GLANCE_TICKS TICKS_OF_MS(250)

/* A rest lasts from half of its longest to all of it, so a node looks at least once while a new network gathers.
 * Only a node that may be on batteries goes on to the last stage, in which it mostly glances at its old network. */
static const CODE struct {
    uint32_t after_s;
    uint32_t longest_ticks;
} rests[] = {{60, TICKS_OF_MS(1000)}, {600, TICKS_OF_MS(4000)}, {86400, TICKS_OF_MS(4000)}};
#define REST_STAGES (sizeof rests / sizeof *rests)

static const CODE uint32_t stay_ticks[STAY_COUNT] = {TICKS_OF_MS(4500), TICKS_OF_MS(10000),
                                                     TICKS_OF_MS(CONFIG_MAX_PERIOD_MS + 2000u)};

XDATA bool search_heard_other_key;

static XDATA enum { SWEEPING, FINISHING_FRAME, STAYING, STAYING_LONG, RESTING } state;
static XDATA uint8_t channel, next_stay, dither;
static XDATA uint8_t steps_left, looks, stages_reached;
static XDATA bool has_batteries;
XDATA uint32_t search_age_s; /* not static, so that tests find it in the map and wind it on */
static XDATA air_frame_t frame;

static void wait_for(uint32_t ticks) STACKED
{
    timer_set_alarm(timer_now() + ticks);
}

static void stay(void)
{
    state = STAYING_LONG;
    wait_for(stay_ticks[next_stay]);
    if (++next_stay == STAY_COUNT)
        next_stay = 0;
}

void search_start(uint8_t likely_channel, uint32_t first_stay_ticks) STACKED
{
    channel = likely_channel;
    radio_tune(channel);
    membership_reset();
    radio_listen();
    radio_interrupt_on_frame();
    next_stay = stages_reached = 0;
    search_age_s = 0;
    steps_left = LOOK_STEPS;
    dither += settings.node_id; /* so that nodes on one switch sweep apart */
    state = STAYING;
    search_heard_other_key = false;
    wait_for(first_stay_ticks);
}

void search_note_batteries(void)
{
    has_batteries = true;
}

void search_on_second(void)
{
    chip_disable_interrupts();
    if (stages_reached < REST_STAGES - !has_batteries && ++search_age_s >= rests[stages_reached].after_s)
        stages_reached++;
    chip_enable_interrupts();
}

static void rest(void) STACKED
{
    uint32_t longest_ticks = rests[stages_reached - 1].longest_ticks;
    radio_off();
    radio_stop_interrupts();
    state = RESTING;
    steps_left = LOOK_STEPS;
    wait_for(longest_ticks - (longest_ticks >> 9) * dither);
    sleeper_may_sleep = true;
}

static void listen_on(uint8_t next_channel) STACKED
{
    channel = next_channel;
    radio_tune(channel);
    radio_listen();
    radio_receive(&frame.raw); /* clears away the start of a frame that the move cut short */
    state = SWEEPING;
}

/* A network that gathers comes by each of its channels once in the length of a round. */
static void glance(void) STACKED
{
    uint32_t ticks = schedule.round_ticks + SWEEP_TICKS;
    listen_on(schedule.channels[0]);
    steps_left = 0;
    wait_for(ticks < LONGEST_GLANCE_TICKS ? ticks : LONGEST_GLANCE_TICKS);
}

void search_on_alarm(void)
{
    if (state == SWEEPING && radio_is_in_frame()) {
        state = FINISHING_FRAME;
        wait_for(FRAME_TICKS);
        return;
    }
    if (stages_reached && sleeper_is_available() && !steps_left--) {
        rest();
        return;
    }
    if (state == RESTING) {
        radio_interrupt_on_frame();
        if (stages_reached == REST_STAGES && ++looks & (LOOKS_PER_SWEEP - 1)) {
            glance();
            return;
        }
    }
    listen_on(channel == CONFIG_FIRST_CHANNEL + CONFIG_MAX_CHANNELS - 1 ? CONFIG_FIRST_CHANNEL : channel + 1);
    /* Up to 0.5 ms more, at random, or the sweep could keep time with the rounds and miss each one. */
    dither = (uint8_t)(dither * 5) + 1;
    wait_for(SWEEP_TICKS + (uint16_t)(dither * (uint8_t)64));
}

void search_on_frame(void)
{
    if (radio_receive(&frame.raw) != RADIO_FRAME || (frame.body.header & AIR_TYPE_MASK) != AIR_TYPE)
        return;
    if (air_adopt_beacon_time(&frame)) {
        if (air_open_beacon(&frame) && follower_start(&frame.body.beacon.notice))
            return;
        /* A neighbour's network under another key is not worth a long stay. */
        next_stay = 0;
        search_heard_other_key = true;
        if (state != STAYING) {
            state = STAYING;
            wait_for(SHORT_STAY_TICKS);
        }
    } else if (state != STAYING_LONG && !(state == STAYING && search_heard_other_key)) {
        stay();
    }
}
