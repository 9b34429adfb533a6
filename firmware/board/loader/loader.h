/* What a node's program and its loader have agreed on. Boards keep their loader for good, so none of this
 * can change, and no program may use DPH1. docs/updates.md gives the reasons.
 *
 * The first page holds the loader and the settings. Each slot has a page for its mark just below it.
 * The loader starts the second slot if that alone is marked, and otherwise the first. */
#ifndef LOADER_H
#define LOADER_H

#include "portable.h"

#define LOADER_FIRST_SLOT 0x1000
#define LOADER_SECOND_SLOT 0x9000
#define LOADER_SLOT_BYTES 0x6800 /* up to the lock page of an F32, or of an F64 */
#define LOADER_MARK 0x5450454BUL

/* Whether this program was started by loader_try(). Any reset then brings the other one back. */
extern XDATA bool loader_on_trial;

/* 0 or 1. */
uint8_t loader_running_slot(void);

/* An F32 has only the first. */
bool loader_has_two_slots(void);

/* Resets the chip, by the watchdog. */
void loader_restart(void);

/* Resets the chip, and has the other slot started once. */
void loader_try(void);

#endif
