/* Filling the slot that is not running, and changing over to it. All of it is for the interrupts. */
#ifndef SLOTS_H
#define SLOTS_H

#include "net/update.h"

/* A bit for each chunk. Whole windows of it cover a slot. */
#define SLOTS_WINDOWS 6
extern XDATA uint8_t slots_missing[SLOTS_WINDOWS * UPDATE_WINDOW_BYTES];

/* Erases the spare slot for a new program. False if that cannot fit. */
bool slots_begin(const update_command_t XDATA *command) STACKED;

/* Returns UPDATE_RECEIVING, or after the last one UPDATE_CHECKED or UPDATE_DAMAGED. */
uint8_t slots_add_chunk(const update_chunk_t XDATA *chunk) STACKED;

/* Makes the program that is on trial the one that the loader starts. */
void slots_keep(void) STACKED;

#endif
