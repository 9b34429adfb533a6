/* What a node tells of itself, a byte in each report. air.h lists the topics. */
#ifndef HEALTH_H
#define HEALTH_H

#include "net/air.h"

extern XDATA uint8_t health[AIR_HEALTH_TOPICS];

/* For the main loop. */
void health_start(void) STACKED;
void health_on_second(void) STACKED;

/* By how many 65536ths the RC clock was fast in the last sleep, and how long waking took by it. */
void health_note_sleep_error(int16_t share) STACKED;
void health_note_waking(uint32_t sleep_ticks) STACKED;

/* The rest is for the interrupts. */

/* Before a reset that is no fault. */
void health_forget_resets(void);

/* On falling into step with a network. */
void health_restart_counts(void);

void health_count(uint8_t topic) STACKED;

/* The loaded frame could not be sent in time. */
void health_note_late(void);

void health_note_spare(int32_t ticks) STACKED;

/* A beacon has set the clock: the first slot starts at one moment, and was expected at the other. */
void health_note_beacon(uint32_t start_ticks, uint32_t expected_ticks) STACKED;

/* The byte for this cycle's report. */
uint8_t health_take(void) STACKED;

#endif
