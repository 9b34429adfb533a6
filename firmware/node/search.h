/* Finding the network. A node sends nothing meanwhile. */
#ifndef SEARCH_H
#define SEARCH_H

#include "portable.h"

/* Whether this search has met a beacon that does not open. */
extern XDATA bool search_heard_other_key;

/* Listens for so long on the likeliest channel, and then sweeps them all. */
void search_start(uint8_t likely_channel, uint32_t first_stay_ticks) STACKED;

/* The node has been in a network that let it sleep, so it may well run on batteries. */
void search_note_batteries(void);

/* For the main loop. */
void search_on_second(void);

void search_on_alarm(void);
void search_on_frame(void);

#endif
