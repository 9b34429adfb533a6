/* Who sends when, on which channel. The sink and every node work it out alike from the config.
 *
 * A cycle is the beacon's slot, then a slot for each node. A round is a cycle on each channel, rising.
 * A slot starts with the order to transmit and ends a guard time after the frame. */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "board/timer.h"
#include "net/air.h"

#define SCHEDULE_BYTE_US 32
#define SCHEDULE_TURNAROUND_US 192
#define SCHEDULE_GUARD_US 64
#define SCHEDULE_FRAMING_BYTES 8 /* preamble, delimiter, length and CRC */
#define SCHEDULE_SLOT_US(bytes) \
    (SCHEDULE_TURNAROUND_US + ((bytes) + SCHEDULE_FRAMING_BYTES) * SCHEDULE_BYTE_US + SCHEDULE_GUARD_US)

/* The first node needs a moment to check the beacon and set its clock. */
#define SCHEDULE_BEACON_CHECK_US 320
#define SCHEDULE_BEACON_TICKS TICKS_OF_US(SCHEDULE_SLOT_US(sizeof(air_beacon_t)) + SCHEDULE_BEACON_CHECK_US)

/* From the start of a slot to when a receiver sees the delimiter: 160 us of preamble, 3 us in the
 * receiver, and about 5 us between the sender's alarm and its order to transmit. */
#define SCHEDULE_DELIMITER_TICKS TICKS_OF_US(SCHEDULE_TURNAROUND_US + 168)

/* A break stops the network while the sink writes to flash, which stalls its CPU. */
#define SCHEDULE_BREAK_TICKS TICKS_OF_MS(300)

/* A node gives up after this many missed beacons in a row, plus one for each channel. */
#define SCHEDULE_PATIENCE_CYCLES 8

/* It gives up sooner where a pause follows: after a whole round with no beacon, and at least this many. */
#define SCHEDULE_PATIENCE_BEFORE_PAUSE 3

/* A new network gathers its nodes: it leaves out the pauses until all have reported, or none has for so long.
 * Each beacon promises that for up to two rounds, so a node that misses a few stays in step. */
#define SCHEDULE_GATHERING_S 5
#define SCHEDULE_PROMISED_ROUNDS 2

/* A node sleeps through a pause of this length or more. Its crystal could not carry it across one anyway. */
#define SCHEDULE_SLEEP_PAUSE_MS 250

/* A site's idle period begins after so long without movement. */
#define SCHEDULE_QUIET_S 30

/* With this much notice, every node has either heard of a break or given up. */
#define SCHEDULE_BREAK_NOTICE_ROUNDS (SCHEDULE_PATIENCE_CYCLES + 4)

typedef struct {
    uint8_t node_count;
    uint8_t channel_count;
    uint8_t channels[CONFIG_MAX_CHANNELS];
    uint16_t slot_ticks;
    uint32_t round_ticks; /* without its pause */
    uint16_t round_period_ms;
    uint32_t round_pause_ticks;
    uint8_t cycle;
    uint8_t rounds_to_break; /* 1 if a break follows this round, 0 if none is coming */
    uint8_t unpaused_rounds; /* those from this one on that no pause follows. Then no break is coming */
    bool in_break;           /* whether the pause before this cycle is a break */
    uint32_t pause_ticks;    /* before this cycle */
} schedule_t;

extern XDATA schedule_t schedule;

bool schedule_is_possible(const config_t XDATA *config) STACKED;

/* Starts at the first cycle of a round. The config must be possible. */
void schedule_start(const config_t XDATA *config) STACKED;

/* For the pauses that have yet to begin. It multiplies. */
void schedule_set_period(uint16_t period_ms) STACKED;

void schedule_next_cycle(void);

/* For a beacon. Bits 3:0 are the cycle. Bits 7:4 are rounds_to_break, or above its range, unpaused_rounds. */
uint8_t schedule_position(void) STACKED;
void schedule_take_notice(uint8_t position) STACKED;

#define SCHEDULE_CHANNEL (schedule.channels[schedule.cycle])

#define SCHEDULE_NO_RANK 0xFF

/* A node's place among the config's ids, or SCHEDULE_NO_RANK if the config leaves it out. */
uint8_t schedule_rank(const config_t XDATA *config, uint8_t node_id) STACKED;

#endif
