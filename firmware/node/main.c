/* A node: it looks for the sink's beacon, then follows its schedule. All of that runs in two interrupts
 * of one priority, and the main loop only looks after its health, shows its state and sleeps. */
#include "board/chip.h"
#include "board/led.h"
#include "board/loader/loader.h"
#include "board/radio.h"
#include "board/timer.h"
#include "net/power_on.h"
#include "net/serial.h"
#include "node/follower.h"
#include "node/health.h"
#include "node/indicator.h"
#include "node/search.h"
#include "node/sleeper.h"
#include "node/updater.h"

static void serve_alarms(void)
{
    while (timer_alarm_is_due()) {
        sleeper_may_sleep = false;
        if (follower_is_in_step)
            follower_on_alarm();
        else if (updater_is_active)
            updater_on_alarm();
        else
            search_on_alarm();
    }
}

void timer_interrupt(void) INTERRUPT_AT(TIMER_VECTOR) STACKED
{
    serve_alarms();
}

void radio_interrupt(void) INTERRUPT_AT(RADIO_VECTOR) STACKED
{
    radio_interrupt_on_frame();
    if (follower_is_in_step)
        follower_on_frame();
    else if (updater_is_active)
        updater_on_frame();
    else
        search_on_frame();
    serve_alarms();
}

/* True once for each step of the indicator. Only then is the watchdog fed, so a timer that stops resets it. */
static bool step_is_due(void)
{
    static XDATA uint32_t last_step_ticks;
    if (timer_now() - last_step_ticks < TICKS_OF_MS(INDICATOR_STEP_MS))
        return false;
    last_step_ticks += TICKS_OF_MS(INDICATOR_STEP_MS);
    if (loader_on_trial && last_step_ticks >= TICKS_OF_MS(UPDATE_TRIAL_S * 1000UL))
        loader_restart();
    chip_feed_watchdog();
    return true;
}

/* Returns once the checks pass. Until then the radio stays off, and each failure is shown in full. */
static void pass_checks(void) STACKED
{
    static XDATA uint8_t scratch[POWER_ON_SCRATCH_BYTES];
    for (uint8_t fault; (fault = power_on_check(scratch)) != SERIAL_FAULT_NONE;) {
        for (uint8_t step = 0; step < INDICATOR_STEPS; step++) {
            indicator_step(fault);
            while (!step_is_due()) {
            }
        }
    }
}

void main(void)
{
    led_set(true); /* it stays lit if the crystal never starts */
    power_on_start();
    health_start();
    pass_checks();
    search_start(CONFIG_FIRST_CHANNEL, 0);
    chip_enable_interrupts();
    for (;;) {
        for (uint8_t step = 0; step < 1000 / INDICATOR_STEP_MS; step++) {
            indicator_step(SERIAL_FAULT_NONE);
            while (!step_is_due())
                sleeper_rest();
        }
        health_on_second();
        search_on_second();
    }
}
