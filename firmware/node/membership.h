/* What a node says in its slot: join requests until a beacon echoes its challenge, then its readings. */
#ifndef MEMBERSHIP_H
#define MEMBERSHIP_H

#include "net/air.h"

extern FAST uint8_t membership_rank;
extern XDATA uint8_t membership_admission; /* the ticket and rank, or 0 */

/* Forgets the admission and the readings, and draws a new challenge. */
void membership_reset(void);

void membership_on_beacon(const air_notice_t XDATA *notice) STACKED;

/* Takes what the radio received in this rank's slot. */
void membership_hear(uint8_t sender_rank) STACKED;

/* For a cycle that the node has sat out: its next report must not hold those of the cycle before. */
void membership_forget_readings(void) STACKED;

/* Seals and loads this cycle's frame. False if there is none to send. */
bool membership_load_frame(void) STACKED;

#endif
