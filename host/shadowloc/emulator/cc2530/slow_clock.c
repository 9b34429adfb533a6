/* The 32 kHz RC oscillator, and the two timers on it: the sleep timer and the watchdog. */
#include "chip.h"

#include <math.h>

#define SLEEP_TIMER_MASK 0xFFFFFF
#define CALIBRATION_TIME (2000 * MICROSECOND)
#define LEAST_TICKS_AHEAD 5 /* a nearer compare value may be lost */

enum { NO_CALIBRATION = 0x80 }; /* in SLEEPCMD */
enum { WATCHDOG_MODE = 0x0C, MODE_WATCHDOG = 0x08, MODE_TIMER = 0x0C };

static int64_t count_now(const chip_t *chip)
{
    const slow_clock_t *slow = &chip->state.slow;
    return slow->count + (chip->now - slow->at) / slow->period;
}

/* A count of 0 is none. */
static void book(chip_t *chip, event_t event, int64_t count)
{
    const slow_clock_t *slow = &chip->state.slow;
    chip_schedule(chip, event, count ? slow->at + (count - slow->count) * slow->period : NEVER);
}

static void set_period(chip_t *chip)
{
    double error = chip->quirks.rc_error;
    if (chip->quirks.rc_scatter > 0)
        error += chip->quirks.rc_scatter * (2 * random_fraction(&chip->random) - 1);
    chip->state.slow.period = llround((double)SLOW_TICK / (1 + error));
}

void slow_clock_reset(chip_t *chip)
{
    chip->state.slow.at = chip->now;
    set_period(chip);
}

void slow_clock_calibrate(chip_t *chip)
{
    slow_clock_t *slow = &chip->state.slow;
    if (REG(SLEEPCMD) & NO_CALIBRATION)
        return;
    const int64_t count = count_now(chip);
    slow->at += (count - slow->count) * slow->period;
    slow->count = count;
    slow->calibrated_at = chip->now + CALIBRATION_TIME;
    set_period(chip);
    book(chip, EVENT_SLEEP_TIMER, slow->compare_count);
    book(chip, EVENT_WATCHDOG, slow->watchdog_count);
}

bool slow_clock_is_high(const chip_t *chip)
{
    const slow_clock_t *slow = &chip->state.slow;
    return (chip->now - slow->at) % slow->period < slow->period / 2;
}

bool slow_clock_is_busy(const chip_t *chip)
{
    return chip->now < chip->state.slow.calibrated_at || count_now(chip) < chip->state.slow.loaded_count;
}

void slow_clock_fall_asleep(chip_t *chip)
{
    chip->state.slow.asleep_count = count_now(chip);
    if (!chip->quirks.watchdog_runs_asleep)
        book(chip, EVENT_WATCHDOG, 0);
}

void slow_clock_wake(chip_t *chip)
{
    slow_clock_t *slow = &chip->state.slow;
    slow->fresh_count = count_now(chip) + 1;
    if (slow->watchdog_count && !chip->quirks.watchdog_runs_asleep)
        slow->watchdog_count += count_now(chip) - slow->asleep_count;
    book(chip, EVENT_WATCHDOG, slow->watchdog_count);
}

/* After PM2 the count is stale until the clock's next rising edge. */
static uint8_t read_sleep_timer(chip_t *chip, uint16_t address)
{
    slow_clock_t *slow = &chip->state.slow;
    if (address == ST0)
        slow->latch = (uint32_t)(count_now(chip) < slow->fresh_count ? slow->asleep_count : count_now(chip));
    return (uint8_t)(slow->latch >> 8 * (address - ST0));
}

static uint8_t read_load_ready(chip_t *chip, uint16_t address)
{
    (void)address;
    return count_now(chip) >= chip->state.slow.loaded_count;
}

static void load_sleep_compare(chip_t *chip, uint16_t address, uint8_t value)
{
    slow_clock_t *slow = &chip->state.slow;
    if (!read_load_ready(chip, STLOAD))
        return;
    REG(address) = value;
    const int64_t count = count_now(chip);
    const int64_t ahead = ((REG(ST2) << 16 | REG(ST1) << 8 | value) - count) & SLEEP_TIMER_MASK;
    slow->loaded_count = count + 2;
    slow->compare_count = count + ahead + (ahead < LEAST_TICKS_AHEAD ? SLEEP_TIMER_MASK + 1 : 0);
    book(chip, EVENT_SLEEP_TIMER, slow->compare_count);
}

void sleep_timer_event(chip_t *chip)
{
    interrupt_raise(chip, IRCON, 0x80);
    book(chip, EVENT_SLEEP_TIMER, chip->state.slow.compare_count += SLEEP_TIMER_MASK + 1);
    if (chip->state.asleep && interrupt_is_due(chip))
        clock_begin_waking(chip);
}

static void restart_watchdog(chip_t *chip)
{
    static const int64_t INTERVAL_TICKS[] = {32768, 8192, 512, 64};
    const bool runs = REG(WDCTL) & MODE_WATCHDOG;
    chip->state.slow.watchdog_count = runs ? count_now(chip) + INTERVAL_TICKS[REG(WDCTL) & 3] : 0;
    book(chip, EVENT_WATCHDOG, chip->state.slow.watchdog_count);
}

static void write_watchdog(chip_t *chip, uint16_t address, uint8_t value)
{
    slow_clock_t *slow = &chip->state.slow;
    if ((REG(address) & WATCHDOG_MODE) == MODE_WATCHDOG) { /* from here on, it can only be fed */
        if (value >> 4 == 0x5 && chip->now <= slow->feed_deadline)
            restart_watchdog(chip);
        slow->feed_deadline = value >> 4 == 0xA ? chip->now + slow->period : 0;
        return;
    }
    const bool goes_on = (value & 0x0F) == REG(address) && !(value & 0x10);
    REG(address) = value & 0x0F;
    if (!goes_on)
        restart_watchdog(chip);
}

void watchdog_event(chip_t *chip)
{
    if ((REG(WDCTL) & WATCHDOG_MODE) == MODE_TIMER) {
        interrupt_raise(chip, IRCON2, 0x10);
        restart_watchdog(chip);
    } else {
        chip->watchdog_resets++;
        chip->state.bitten = true;
        chip->replan = true;
    }
}

const register_spec_t slow_clock_registers[] = {
    {ST0, 0xFF, 0xFF, read_sleep_timer, load_sleep_compare},
    {ST1, 0xFF, 0xFF, read_sleep_timer, NULL},
    {ST2, 0xFF, 0xFF, read_sleep_timer, NULL},
    {STLOAD, 0x01, 0x00, read_load_ready, NULL},
    {WDCTL, 0x00, 0xFF, NULL, write_watchdog},
    {0},
};
