/* The charge that the chip has drawn, from the typical currents of TI's data sheet at 3 V and 25 C.
 * Where it gives none, the next higher one stands in. */
#include "chip.h"

#define ASLEEP_MA 0.001
#define ON_RC_MA 3.4
#define ON_CRYSTAL_MA 6.5 /* with the CPU running. There is no figure for idle mode */
#define LISTENING_MA 24.3 /* for a weak signal, which takes the most */
#define TIMER_MA 0.09

/* By the high four bits of TXPOWER. */
static const double SENDING_MA[] = {23, 24, 24, 25, 25, 25, 25, 25, 26, 26, 27, 27, 28, 29, 31, 34};

static double current_ma(const chip_t *chip)
{
    const radio_mode_t mode = chip->state.radio.mode;
    if (!chip->powered)
        return 0;
    if (chip->state.asleep)
        return ASLEEP_MA;
    const double timers_ma = TIMER_MA * (!!(REG(T1CTL) & TIMER1_MODE) + (REG(T2CTRL) & TIMER2_RUN));
    if (mode == RADIO_OFF)
        return timers_ma + (clock_wants_crystal(chip) ? ON_CRYSTAL_MA : ON_RC_MA);
    return timers_ma + (mode == RADIO_RX ? LISTENING_MA : SENDING_MA[REG(TXPOWER) >> 4]);
}

void charge_settle(chip_t *chip)
{
    double drawn = current_ma(chip) * (double)(chip->now - chip->charged_until);
    if (chip->state.radio.mode != RADIO_OFF) /* the radio's figures are for an idle CPU */
        drawn += ON_CRYSTAL_MA * (double)(chip->busy_time - chip->charged_busy_time);
    chip->charge_mas += drawn / (1e6 * MICROSECOND);
    chip->charged_until = chip->now;
    chip->charged_busy_time = chip->busy_time;
}
