/* The slower rounds of a site in which nobody moves. */
#ifndef PACE_H
#define PACE_H

#include "kernel/kernel.h"

/* For a network that has just started: it runs at the site's own rate. */
void pace_restart(void);

void pace_on_fix(const kernel_fix_t XDATA *fix) STACKED;
void pace_on_second(void);

/* Asks the leader for the period that is due, until it has it. */
void pace_serve(void) STACKED;

#endif
