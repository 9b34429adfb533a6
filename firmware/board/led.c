#include "board/led.h"

#include <cc2530.h>

#define CC2531 0xB5
#define LED_PIN 0x01 /* P0.0, lit when low */

bool led_exists(void)
{
    return CHIPID == CC2531;
}

void led_set(bool lit) STACKED
{
    if (!led_exists())
        return;
    P0_0 = !lit;
    P0DIR |= LED_PIN;
}
