/* Listening costs 4000 times what sleep does, so a node must not wake much too early. It keeps a running mean of
 * its RC clock's error, the drift, and allows for twice the largest recent miss, the doubt. A steady clock then
 * costs little whatever its error, and an unsteady one costs charge and no readings. */
#include "node/sleeper.h"

#include "board/aes.h"
#include "board/chip.h"
#include "board/led.h"
#include "board/sleep.h"
#include "board/timer.h"
#include "board/uart.h"
#include "net/settings.h"
#include "node/health.h"

/* Shares are in 65536ths, so a time in laps of 65536 ticks, times a share, is a time in ticks. */
#define LAPS(ticks) ((uint16_t)((ticks) >> 16))
#define FIRST_DOUBT 512 /* 0.8% */
#define LEAST_DOUBT 64  /* 0.1%, which a quarter of a degree makes */
#define MOST_SHARE 1024
#define DRIFT_SLEEPS 4 /* the memory of each */
#define DOUBT_SLEEPS 16

#define WAKING_TICKS TICKS_OF_US(AIR_LONGEST_WAKING_US + 700) /* and the time for the sums and the key */
#define SHORTEST_TICKS (TICKS_OF_MS(SLEEP_LEAST_MS) + WAKING_TICKS)

volatile FAST bool sleeper_may_sleep;

static XDATA int16_t drift; /* positive if the RC clock is fast */
static XDATA uint16_t doubt;
static XDATA uint32_t slept_laps; /* since the last beacon */
static XDATA uint32_t woke_ticks;
static XDATA int32_t miss_ticks;
static volatile XDATA bool has_miss;

bool sleeper_is_available(void)
{
    return !led_exists();
}

void sleeper_restart(void)
{
    doubt <<= 1;
    if (!doubt || doubt >= FIRST_DOUBT) {
        drift = 0;
        doubt = FIRST_DOUBT;
    }
    slept_laps = 0;
    has_miss = false;
}

uint32_t sleeper_slack(uint32_t pause_ticks) STACKED
{
    return (uint32_t)LAPS(pause_ticks) * doubt;
}

void sleeper_note_beacon(int32_t late_ticks) STACKED
{
    miss_ticks = late_ticks;
    has_miss = true;
}

static int16_t held(int32_t share) STACKED
{
    return share > MOST_SHARE ? MOST_SHARE : share < -MOST_SHARE ? -MOST_SHARE : share;
}

/* It divides, which only the main loop may. */
static void learn(void) STACKED
{
    int16_t miss = slept_laps ? held(miss_ticks / (int32_t)slept_laps) : 0;
    health_note_sleep_error(drift + miss);
    uint16_t needed = held(LEAST_DOUBT + 2 * (miss < 0 ? -miss : miss));
    uint16_t faded = doubt - doubt / DOUBT_SLEEPS;
    chip_disable_interrupts();
    drift = held(drift + miss / DRIFT_SLEEPS);
    doubt = needed > faded ? needed : faded;
    slept_laps = 0;
    has_miss = false;
    chip_enable_interrupts();
}

/* With interrupts off, since it multiplies. */
static void sleep_until_alarm(void) STACKED
{
    int32_t ticks = timer_until_alarm();
    if (ticks < (int32_t)SHORTEST_TICKS)
        return;
    ticks -= WAKING_TICKS;
    ticks += (int32_t)LAPS(ticks) * drift;
    ticks = (uint32_t)ticks / SLEEP_TICK_TICKS;
    woke_ticks = timer_stop();
    sleep_for(ticks);
    ticks = sleep_times.slept * SLEEP_TICK_TICKS;
    slept_laps += LAPS(ticks);
    woke_ticks += ticks - (int32_t)LAPS(ticks) * drift;
    timer_resume(woke_ticks);
    aes_load_key(settings.key);
    health_note_waking(sleep_times.waking);
}

void sleeper_rest(void) STACKED
{
    if (has_miss)
        learn();
    if (!sleeper_may_sleep || !uart_is_quiet() || timer_now() - woke_ticks < TICKS_OF_MS(SLEEP_LEAST_MS)) {
        chip_idle();
        return;
    }
    chip_disable_interrupts();
    if (sleeper_may_sleep)
        sleep_until_alarm();
    sleeper_may_sleep = false;
    chip_enable_interrupts();
}
