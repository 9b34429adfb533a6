/* A node's side of an update over the air. While it lasts, this takes the two interrupts. */
#ifndef UPDATER_H
#define UPDATER_H

#include "net/air.h"
#include "net/update.h"

extern const CODE update_label_t updater_label;
extern FAST bool updater_is_active;

/* For a genuine beacon. If it calls the nodes and this one is admitted, the update starts. */
bool updater_follow_call(const air_notice_t XDATA *notice) STACKED;

void updater_on_alarm(void);
void updater_on_frame(void) STACKED;

#endif
