#include "sink/leader.h"

#include <string.h>

#include "board/chip.h"
#include "board/front_end.h"
#include "board/radio.h"
#include "net/schedule.h"
#include "sink/events.h"

#define BEACON_SLOT 0xFF
#define HAS_REPORTED 0x01
#define START_DELAY_TICKS TICKS_OF_US(2500) /* longer than the timer's interrupts are apart */
#define RESEAL_TICKS TICKS_OF_MS(3)          /* several times what it takes */

XDATA serial_counters_t leader_counters;
volatile FAST bool leader_is_running;

static FAST uint8_t slot;        /* the one that starts at slot_start */
static FAST uint32_t slot_start; /* the next such moment */
static XDATA uint8_t cycle;      /* the schedule moves on a slot early, so that the beacon is ready */
static XDATA bool round_overflowed;

static XDATA air_notice_t notice; /* for the next beacon */
static XDATA bool admitting;
static XDATA uint8_t last_admitted_rank;
static XDATA uint8_t tickets[CONFIG_MAX_NODES]; /* the last of each rank, and HAS_REPORTED */
static XDATA uint8_t silent_nodes, gathering_s;
static volatile XDATA uint8_t call_channel, calls_left;

/* A beacon echoes one challenge. Ranks take turns, so that no node can crowd the others out. */
static uint8_t turns_until(uint8_t rank) STACKED
{
    return (rank - last_admitted_rank - 1) & AIR_RANK_MASK;
}

static void consider_admitting(uint8_t rank) STACKED
{
    if (!admitting || (notice.admitted && turns_until(notice.admitted) < turns_until(rank)))
        return;
    uint8_t ticket = tickets[rank] & AIR_TICKET_MASK;
    if (ticket == AIR_TICKET_MASK)
        ticket = 0;
    notice.admitted = (ticket + AIR_FIRST_TICKET) | rank;
    notice.echo = events_next->content.frame.body.join.challenge.echo;
}

static void load_beacon(void) STACKED
{
    air_frame_t XDATA *frame = &events_next->content.frame; /* free until the next frame arrives */
    uint8_t XDATA *sealed = (uint8_t XDATA *)&frame->body.beacon.notice;
    notice.position = schedule_position();
    for (uint8_t i = 0; i < sizeof notice; i++)
        *sealed++ = ((uint8_t XDATA *)&notice)[i];
    if (calls_left) {
        calls_left--;
        frame->body.beacon.notice.admitted = call_channel;
        notice.admitted = 0;
    }
    air_seal_beacon(frame);
    radio_load(&frame->raw);
    if (notice.admitted) {
        last_admitted_rank = notice.admitted & AIR_RANK_MASK;
        tickets[last_admitted_rank] &= HAS_REPORTED;
        tickets[last_admitted_rank] |= notice.admitted & AIR_TICKET_MASK;
        notice.admitted = 0;
    }
}

static uint8_t receive(void) STACKED
{
    uint8_t outcome = radio_receive(&events_next->content.frame.raw);
    if (outcome == RADIO_OVERFLOWED)
        leader_counters.overflowed++;
    return outcome;
}

static void hear(uint8_t sender_rank) STACKED
{
    uint8_t rank = sender_rank;
    uint8_t outcome = receive();
    if (outcome == RADIO_FRAME && air_open_report(&events_next->content.frame, rank)) {
        events_next->kind = EVENT_REPORT;
        events_next->health_topic = AIR_HEALTH_TOPIC;
        if (!(tickets[rank] & HAS_REPORTED)) {
            tickets[rank] |= HAS_REPORTED;
            silent_nodes--;
            gathering_s = SCHEDULE_GATHERING_S;
        }
    } else if (outcome == RADIO_FRAME && air_open_join(&events_next->content.frame, rank)) {
        events_next->kind = EVENT_JOIN;
        consider_admitting(rank);
    } else {
        if (outcome == RADIO_NOTHING)
            leader_counters.lost++;
        else if (outcome != RADIO_OVERFLOWED)
            leader_counters.rejected++;
        return;
    }
    events_next->cycle = cycle;
    events_next->rank = rank;
    if (round_overflowed || !events_add())
        leader_counters.overflowed++;
}

/* If a round's end finds no room, the whole next round is dropped: two rounds must never run together. */
static void end_round(void)
{
    events_next->kind = schedule.in_break ? EVENT_ROUND_BEFORE_BREAK : EVENT_ROUND;
    events_next->content.round_end_ticks = slot_start;
    round_overflowed = !events_add();
}

static void send_beacon(void)
{
    radio_tune(SCHEDULE_CHANNEL); /* not sooner: no known code retunes with a frame still to come */
    if (!timer_alarm_was_late()) {
        radio_send();
        return;
    }
    radio_listen();
    leader_counters.late_slots++;
}

static void await_first_slot(void)
{
    slot = 0;
    slot_start += SCHEDULE_BEACON_TICKS;
}

static void end_cycle(void)
{
    if (!schedule.pause_ticks)
        send_beacon();
    hear(slot - 1);
    cycle = schedule.cycle;
    if (cycle == 0)
        end_round();
    if (++ccm_nonce.counter == UINT32_MAX) {
        radio_off();
        leader_is_running = false;
    } else if (schedule.pause_ticks) {
        radio_off();
        slot = BEACON_SLOT;
        slot_start += schedule.pause_ticks;
    } else {
        await_first_slot();
    }
}

static void begin_slot(void)
{
    if (slot)
        hear(slot - 1);
    else if (receive() != RADIO_NOTHING)
        leader_counters.rejected++;
    if (++slot == schedule.node_count) {
        schedule_next_cycle();
        if (schedule.unpaused_rounds && silent_nodes && gathering_s && !schedule.cycle)
            schedule.unpaused_rounds = SCHEDULE_PROMISED_ROUNDS;
        ccm_nonce.counter++;
        load_beacon();
        ccm_nonce.counter--;
    }
    slot_start += schedule.slot_ticks;
}

void leader_on_alarm(void)
{
    if (!leader_is_running) {
        slot_start = timer_now() + TICKS_OF_MS(1000);
    } else if (slot == BEACON_SLOT) {
        send_beacon();
        await_first_slot();
    } else if (slot == schedule.node_count) {
        end_cycle();
    } else {
        begin_slot();
    }
    timer_set_alarm(slot_start);
}

bool leader_start(const config_t XDATA *config, bool admit_nodes) STACKED
{
    schedule_start(config);
    memcpy(&notice.config, config, sizeof notice.config);
    notice.admitted = calls_left = 0;
    admitting = admit_nodes;
    for (uint8_t rank = 0; rank < CONFIG_MAX_NODES; rank++)
        tickets[rank] &= AIR_TICKET_MASK;
    silent_nodes = schedule.node_count;
    gathering_s = SCHEDULE_GATHERING_S;
    cycle = 0;
    round_overflowed = false;
    front_end_set_power(config->tx_power_half_dbm);
    radio_tune(SCHEDULE_CHANNEL);
    bool has_epoch = radio_draw_random(ccm_nonce.epoch);
    radio_off();
    if (!has_epoch)
        return false;
    ccm_nonce.counter = 0;
    load_beacon();

    chip_disable_interrupts();
    slot = BEACON_SLOT;
    slot_start = timer_now() + START_DELAY_TICKS;
    timer_set_alarm(slot_start);
    leader_is_running = true;
    chip_enable_interrupts();
    return true;
}

void leader_stop(void)
{
    if (leader_is_running) {
        leader_is_running = false;
        radio_off();
    }
}

void leader_on_second(void)
{
    if (gathering_s)
        gathering_s--;
}

void leader_call_nodes(uint8_t channel) STACKED
{
    call_channel = channel;
    calls_left = UPDATE_CALLS;
}

/* Every beacon of a round tells the same period. The next one is sealed already, but was never sent, so its nonce
 * serves again. A node whose admission is lost with it asks again. */
void leader_try_period(uint16_t period_ms) STACKED
{
    if (period_ms == schedule.round_period_ms)
        return;
    chip_disable_interrupts();
    bool has_time = leader_is_running && slot == BEACON_SLOT && timer_until_alarm() > (int32_t)RESEAL_TICKS;
    chip_enable_interrupts();
    if (!has_time)
        return;
    notice.config.round_period_ms = period_ms;
    schedule_set_period(period_ms);
    load_beacon();
}

void leader_announce_break(void)
{
    if (schedule.unpaused_rounds || schedule.rounds_to_break || schedule.in_break)
        return;
    chip_disable_interrupts();
    /* One more, since the next beacon may be sealed already. */
    schedule.rounds_to_break = SCHEDULE_BREAK_NOTICE_ROUNDS + 1;
    chip_enable_interrupts();
}
