/* Sleeping until the timer's alarm, on an RC clock whose error is learnt from the beacons. */
#ifndef SLEEPER_H
#define SLEEPER_H

#include "portable.h"

/* While an interrupt has this set, the radio is off and nothing is due before the alarm. Any alarm clears it. */
extern volatile FAST bool sleeper_may_sleep;

/* For the main loop. */

/* Halts the CPU until the next interrupt or, if it may, sleeps until just before the alarm. */
void sleeper_rest(void) STACKED;

/* The rest is for the interrupts. */

/* A CC2531 stick has mains power, and an LED to flash. */
bool sleeper_is_available(void);

/* On falling into step with a network. The clock may be why the node lost the last one. */
void sleeper_restart(void);

/* How far the clock may be off after sleeping through this pause. */
uint32_t sleeper_slack(uint32_t pause_ticks) STACKED;

/* The first beacon after sleep came so much later than the clock had it. */
void sleeper_note_beacon(int32_t late_ticks) STACKED;

#endif
