/* Power mode 2, in which only the 32 kHz RC oscillator and its sleep timer run. Only a node links this. */
#ifndef SLEEP_H
#define SLEEP_H

#include "portable.h"

/* The oscillator is calibrated to this many ticks of the crystal each time that starts. */
#define SLEEP_TICK_TICKS 977

/* The crystal must be off for 3 ms, and have been on for the 2 ms of that calibration. */
#define SLEEP_LEAST_MS 4

typedef struct {
    uint32_t slept;  /* the whole call */
    uint32_t waking; /* its last part, until the crystal ran again */
} sleep_times_t;

/* Of the last sleep, in ticks of the sleep timer. */
extern XDATA sleep_times_t sleep_times;

/* Sleeps for so many ticks of the sleep timer, and then starts the crystal. Interrupts must be off, and the radio,
 * Timer 2 and the UART at rest. The watchdog stands still meanwhile. The AES key is lost. */
void sleep_for(uint32_t ticks) STACKED;

#endif
