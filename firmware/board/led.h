/* The green LED of a CC2531 stick. A CC2530 module has no safe one: the usual LED pins switch the amplifier
 * on other modules, so there this does nothing. */
#ifndef LED_H
#define LED_H

#include "portable.h"

bool led_exists(void);
void led_set(bool lit) STACKED;

#endif
