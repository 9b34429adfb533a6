/* Timer 2 as a 32-bit clock of 32 MHz ticks, which wraps after 134 s, with one alarm.
 * It skips one value in 65536, and so gains 15 ppm: less than a crystal may, and alike on every board. */
#ifndef TIMER_H
#define TIMER_H

#include "portable.h"

#define TIMER_VECTOR 10

#define TICKS_PER_US 32
#define TICKS_OF_US(us) ((uint32_t)(us) * TICKS_PER_US)
#define TICKS_OF_MS(ms) ((uint32_t)(ms) * 32000)

void timer_start(void);
uint32_t timer_now(void);

/* The timer and the UART share a priority group, so neither can be set above the other. Between these two
 * calls the timer's handler lets other interrupts in. */
void timer_begin_long_handler(void);
void timer_end_long_handler(void);

/* The rest is for interrupt handlers, or for when interrupts are off. */

/* At most 67 s ahead. An alarm that is already past is due at once. */
void timer_set_alarm(uint32_t ticks) STACKED;

/* Negative once it is past. */
int32_t timer_until_alarm(void);

/* For sleep. The first returns the time, and the second runs on from the one that it is given. */
uint32_t timer_stop(void);
void timer_resume(uint32_t ticks) STACKED;

/* The timer interrupts every 2 ms as well, so its handler has to ask. */
bool timer_alarm_is_due(void);

/* Whether the alarm, when last found due, was too late to start a transmission. */
bool timer_alarm_was_late(void);

/* When the radio last saw a frame's start delimiter. */
uint32_t timer_at_delimiter(void);

#endif
