/* In step, a node accepts only the beacon of the cycle that it expects, and its counter only rises.
 * Falling out of step costs it its admission. So it never seals two frames under one nonce. */
#include "node/follower.h"

#include "board/front_end.h"
#include "board/radio.h"
#include "net/schedule.h"
#include "net/settings.h"
#include "node/health.h"
#include "node/membership.h"
#include "node/search.h"
#include "node/sleeper.h"
#include "node/updater.h"

/* Slack bounds how far the clock may be from the sink's. It grows by 122 ppm of the time since the last
 * beacon, which is half as much again as two crystals can differ. */
#define SLACK_SHIFT 13
#define SLACK_TO_SEND_TICKS TICKS_OF_US(34)
#define WIDEST_SLACK_SHIFT 6 /* of the pause */
#define SINK_RESTART_TICKS TICKS_OF_MS(500)

FAST bool follower_is_in_step;

static FAST enum { IN_SLOTS, PAUSED, AWAITING_BEACON } phase;
static FAST uint8_t slot;        /* the one that starts at slot_start */
static FAST uint32_t slot_start; /* the next such moment */
static FAST bool frame_loaded;
static FAST bool clock_trusted;
static FAST bool has_slept; /* since the last beacon, so the clock is too far off to tell one slot from the next */
static XDATA uint16_t round_period_ms; /* by the last beacon */
static XDATA uint32_t slack_ticks, slack_per_cycle_ticks;
static XDATA uint8_t missed_beacons;
static XDATA air_frame_t beacon;

static void await_slot(uint8_t next_slot) STACKED
{
    slot = next_slot;
    timer_set_alarm(slot_start);
    if (slot == membership_rank)
        health_note_spare(slot_start - timer_now());
}

static void begin_slots(void)
{
    radio_stop_interrupts();
    phase = IN_SLOTS;
    await_slot(0);
}

static void follow_beacon(const air_notice_t XDATA *notice) STACKED
{
    schedule_take_notice(notice->position);
    membership_on_beacon(notice);
    missed_beacons = 0;
    slack_ticks = 0;
    clock_trusted = true;
    has_slept = false;
    round_period_ms = notice->config.round_period_ms;
    begin_slots();
}

static void set_clock_by_beacon(void)
{
    slot_start = timer_at_delimiter() + (SCHEDULE_BEACON_TICKS - SCHEDULE_DELIMITER_TICKS);
}

bool follower_start(const air_notice_t XDATA *notice) STACKED
{
    set_clock_by_beacon();
    if (!schedule_is_possible(&notice->config))
        return false;
    schedule_start(&notice->config);
    schedule.cycle = notice->position & 0x0F;
    if (schedule.cycle >= schedule.channel_count)
        return false;
    front_end_set_power(notice->config.tx_power_half_dbm);
    membership_rank = schedule_rank(&notice->config, settings.node_id);
    slack_per_cycle_ticks = (uint16_t)(schedule.slot_ticks >> SLACK_SHIFT) * (schedule.node_count + 2) + 32;
    frame_loaded = false;
    follower_is_in_step = true;
    follow_beacon(notice);
    health_restart_counts(); /* working out the schedule may have left the first slot no time to spare */
    sleeper_restart();
    return true;
}

void follower_on_frame(void) STACKED
{
    if (radio_receive(&beacon.raw) != RADIO_FRAME || !air_open_beacon(&beacon))
        return;
    if (updater_follow_call(&beacon.body.beacon.notice)) {
        follower_is_in_step = false;
        return;
    }
    uint32_t expected_start = slot_start;
    set_clock_by_beacon();
    if (has_slept)
        sleeper_note_beacon(slot_start - expected_start);
    else
        health_note_beacon(slot_start, expected_start);
    follow_beacon(&beacon.body.beacon.notice);
}

static void await_beacon(void)
{
    phase = AWAITING_BEACON;
    radio_interrupt_on_frame();
    if (membership_rank == 0)
        frame_loaded = membership_load_frame();
    slot_start += SCHEDULE_BEACON_TICKS;
    clock_trusted = slack_ticks <= SLACK_TO_SEND_TICKS;
    timer_set_alarm(clock_trusted ? slot_start : slot_start + slack_ticks);
}

/* Searches from the channel of the next beacon, where a sink that has only been reset will be. */
static void give_up(void)
{
    follower_is_in_step = false;
    search_start(SCHEDULE_CHANNEL, schedule.round_pause_ticks + SINK_RESTART_TICKS);
}

static void begin_pause(void)
{
    radio_off();
    radio_stop_interrupts();
    phase = PAUSED;
    slot_start += schedule.pause_ticks;
    slack_ticks += schedule.pause_ticks >> SLACK_SHIFT;
    if (schedule.round_pause_ticks >= TICKS_OF_MS(SCHEDULE_SLEEP_PAUSE_MS) && sleeper_is_available()) {
        slack_ticks += sleeper_slack(schedule.pause_ticks);
        has_slept = sleeper_may_sleep = true;
        search_note_batteries();
    }
    timer_set_alarm(slot_start - slack_ticks);
}

static void end_cycle(void)
{
    /* Only a pause leaves the time for this. */
    if (round_period_ms != schedule.round_period_ms && (uint8_t)(schedule.cycle + 1) == schedule.channel_count &&
        round_period_ms <= CONFIG_MAX_PERIOD_MS)
        schedule_set_period(round_period_ms);
    schedule_next_cycle();
    radio_tune(SCHEDULE_CHANNEL);
    if (!schedule.pause_ticks)
        radio_listen();
    if (has_slept)
        radio_discard();
    else
        membership_hear(slot - 1);
    ccm_nonce.counter++;
    slack_ticks += slack_per_cycle_ticks;
    if (!schedule.pause_ticks)
        await_beacon();
    else if (missed_beacons >= SCHEDULE_PATIENCE_BEFORE_PAUSE && missed_beacons >= schedule.channel_count)
        give_up();
    else
        begin_pause();
}

/* Goes straight on to the next beacon. The clock may be further off than was thought, so it waits longer there. */
static void sit_out_cycle(void)
{
    membership_forget_readings();
    if (slack_ticks < schedule.round_pause_ticks >> WIDEST_SLACK_SHIFT)
        slack_ticks <<= 1;
    slot_start += (uint32_t)schedule.slot_ticks * schedule.node_count;
    end_cycle();
}

static void begin_slot(void)
{
    if (slot == membership_rank && frame_loaded && clock_trusted) {
        if (!timer_alarm_was_late())
            radio_send();
        else
            health_note_late();
    }
    if (slot == schedule.node_count) {
        end_cycle();
        return;
    }
    /* Before the first slot there is only junk to clear away, which the node's own rank stands for. */
    membership_hear(slot ? slot - 1 : membership_rank);
    if ((uint8_t)(slot + 1) == membership_rank)
        frame_loaded = membership_load_frame();
    slot_start += schedule.slot_ticks;
    await_slot(slot + 1);
}

void follower_on_alarm(void)
{
    if (phase == IN_SLOTS) {
        begin_slot();
    } else if (phase == PAUSED) {
        radio_listen();
        await_beacon();
    } else if (++missed_beacons < (uint8_t)(SCHEDULE_PATIENCE_CYCLES + schedule.channel_count)) {
        if (has_slept) {
            sit_out_cycle();
        } else {
            phase = IN_SLOTS;
            slot = 0;
            begin_slot();
            radio_stop_interrupts();
        }
        health_count(AIR_HEALTH_MISSED_BEACONS);
    } else {
        give_up();
    }
}
