/* The sink's part in an update over the air: it passes on frames that it neither seals nor opens. */
#ifndef RELAY_H
#define RELAY_H

#include "net/serial.h"

/* Each takes its command's payload, and returns a SERIAL_RESULT_*. */

/* Has the next beacons call the nodes to a channel, and tells the host the epoch. */
uint8_t relay_call(const serial_call_t XDATA *call, uint8_t size) STACKED;

/* Stops the network, sends the orders, and passes on the answers. */
uint8_t relay_orders(const serial_relay_t XDATA *relay, uint8_t size) STACKED;

#endif
