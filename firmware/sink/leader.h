/* Leading the network: beacons, admissions, and an event for each genuine frame and each round. */
#ifndef LEADER_H
#define LEADER_H

#include "net/serial.h"

extern XDATA serial_counters_t leader_counters; /* read them with interrupts off */

/* The network has stopped if the counter was about to wrap, or after leader_stop(). */
extern volatile FAST bool leader_is_running;

/* Starts a new epoch of a stopped network, on a possible config. False if the radio gave no noise for it. */
bool leader_start(const config_t XDATA *config, bool admit_nodes) STACKED;
void leader_stop(void);

void leader_on_second(void);

/* Makes this the period from the next round on. That can be done only in a pause, so ask again and again. */
void leader_try_period(uint16_t period_ms) STACKED;

/* Gives notice of a break, which EVENT_ROUND_BEFORE_BREAK then opens. Not while one is near, or in a gathering. */
void leader_announce_break(void);

/* The next beacons call the nodes to an update on that channel, and admit nobody. */
void leader_call_nodes(uint8_t channel) STACKED;

void leader_on_alarm(void);

#endif
