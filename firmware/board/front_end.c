#include "board/front_end.h"

#include <cc2530.h>

#if defined(BOARD_CC2591) || defined(BOARD_CC2592)

/* At the antenna, for TXPOWER 0x05, 0x15, ... 0xE5. Below 10 dBm these are the bare chip's plus 20 dB. */
static const CODE int8_t output_half_dbm[] = {-4, 0, 4, 8, 12, 16, 20, 23, 26, 29, 32, 34, 36, 38, 40};

#define PA_ON_SIGNAL 0x68
#define LNA_ON_SIGNAL 0x6A
#define SHOW_SIGNAL_0 0xFB
#define SHOW_SIGNAL_1 0xFC
#define HIGH_GAIN_PIN 0x80
#ifdef BOARD_CC2591
#define SWITCH_PINS 0x12
#else
#define SWITCH_PINS 0x03
#endif

/* The radio switches the amplifier itself: P1.1 to send, and P1.4 or P1.0 to receive. */
void front_end_start(void)
{
    RFC_OBS_CTRL0 = PA_ON_SIGNAL;
    RFC_OBS_CTRL1 = LNA_ON_SIGNAL;
    OBSSEL1 = SHOW_SIGNAL_0;
#ifdef BOARD_CC2591
    OBSSEL4 = SHOW_SIGNAL_1;
#else
    OBSSEL0 = SHOW_SIGNAL_1;
#endif
    P1 &= ~SWITCH_PINS; /* in PM2 they are plain pins again, and must hold the amplifier off */
    P1DIR |= SWITCH_PINS;
    P0 |= HIGH_GAIN_PIN;
    P0DIR |= HIGH_GAIN_PIN;
}

#else

/* For TXPOWER 0x05, 0x15, ... 0xF5. */
static const CODE int8_t output_half_dbm[] = {-44, -40, -36, -32, -28, -24, -20, -16,
                                              -12, -8,  -6,  -3,  -1,  2,   5,   9};

void front_end_start(void)
{
}

#endif

void front_end_set_power(int8_t half_dbm) STACKED
{
    uint8_t step = sizeof output_half_dbm - 1;
    while (step && output_half_dbm[step] > half_dbm)
        step--;
    TXPOWER = (step << 4) | 0x05;
}
