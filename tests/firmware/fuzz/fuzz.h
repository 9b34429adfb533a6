/* Seeded random input, and a board that checks how it is used. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net/air.h"

uint8_t fuzz_byte(void);
void fuzz_fill(void *bytes, size_t count);
bool fuzz_one_in(unsigned count);
void fuzz_config(config_t *config);

/* Fills the radio's FIFO with junk, or with a frame that is nearly or wholly sound. */
void fuzz_air(void);

extern uint32_t fuzz_now_ticks;
extern unsigned long fuzz_frames_loaded;
extern bool fuzz_is_updating; /* the sound frames on the air are then an update's */
