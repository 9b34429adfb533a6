/* The fast oscillators, idle mode and power mode 2. */
#include "chip.h"

#define CRYSTAL_REST_TIME (3000 * MICROSECOND) /* for which it must be off before it starts again */
#define WAKE_TIME (100 * MICROSECOND)
#define OBSSEL_COUNT 6

enum { SLOW_RC = 0x80, FAST_RC = 0x40, TICKSPD = 0x38, CLKSPD = 0x07 };
enum { POWER_MODE = 0x03, PM2 = 0x02, ALWAYS_SET = 0x04 }; /* in SLEEPCMD */

bool clock_is_crystal(const chip_t *chip)
{
    return !(REG(CLKCONSTA) & FAST_RC);
}

bool clock_wants_crystal(const chip_t *chip)
{
    return !(REG(CLKCONCMD) & FAST_RC);
}

static moment_t crystal_start_time(const chip_t *chip)
{
    return (moment_t)(chip->quirks.crystal_start_us * MICROSECOND);
}

moment_t clock_cycle_time(const chip_t *chip)
{
    return (moment_t)((double)(TICK << (REG(CLKCONSTA) & CLKSPD)) * chip->slowdown + 0.5);
}

moment_t clock_timer_tick(const chip_t *chip)
{
    return TICK << ((REG(CLKCONSTA) & TICKSPD) >> 3);
}

/* Nothing runs faster than its 16 MHz source. */
static uint8_t on_fast_rc(uint8_t status)
{
    return status | FAST_RC | (status & CLKSPD ? 0 : 0x01) | (status & TICKSPD ? 0 : 0x08);
}

void clock_event(chip_t *chip)
{
    const uint8_t status = clock_wants_crystal(chip) ? REG(CLKCONCMD) : on_fast_rc(REG(CLKCONCMD));
    if (clock_wants_crystal(chip) && !clock_is_crystal(chip))
        slow_clock_calibrate(chip);
    if (status != REG(CLKCONSTA) && ((REG(T1CTL) & TIMER1_MODE) || (REG(T2CTRL) & TIMER2_RUN)))
        chip_fault(chip, "a change of clock under a running timer is not modelled");
    REG(CLKCONSTA) = status;
    chip->replan = true;
}

static void write_clock_command(chip_t *chip, uint16_t address, uint8_t value)
{
    const bool starts_crystal = !(value & FAST_RC) && !clock_is_crystal(chip);
    charge_settle(chip);
    REG(address) = value;
    if (!(value & SLOW_RC))
        chip_fault(chip, "the 32 kHz crystal is selected, and this board has none");
    else if ((value & CLKSPD) > 1)
        chip_fault(chip, "a CPU clock below 16 MHz is not modelled");
    else if (!starts_crystal)
        chip_schedule(chip, EVENT_CLOCK, chip->now + 2 * TICK);
    else if (chip->has_crystal)
        chip_schedule(chip, EVENT_CLOCK, chip->now + crystal_start_time(chip));
}

static bool is_at_rest(const chip_t *chip)
{
    return chip->state.radio.mode == RADIO_OFF && !(REG(T1CTL) & TIMER1_MODE) && !(REG(T2CTRL) & TIMER2_RUN) &&
           !chip->state.uart.shifting && !flash_is_busy(chip) && !slow_clock_is_busy(chip);
}

/* The guide does not promise that the radio's FIFOs are kept. */
static void forget_what_pm2_loses(chip_t *chip)
{
    chip->state.aes = (aes_t){0};
    for (const register_spec_t *spec = aes_registers; spec->address; spec++)
        REG(spec->address) = spec->reset;
    for (int pin = 0; pin < OBSSEL_COUNT; pin++)
        REG(OBSSEL0 + pin) = 0;
    random_fill(&chip->random, &REG(RX_FIFO_RAM), 2 * FIFO_BYTES);
}

static void fall_asleep(chip_t *chip)
{
    if (!is_at_rest(chip))
        chip_fault(chip, "PM2 is entered while the radio, a timer, the UART, the flash or the 32 kHz clock is busy");
    charge_settle(chip);
    forget_what_pm2_loses(chip);
    slow_clock_fall_asleep(chip);
    chip->state.asleep = true;
    chip->state.asleep_at = chip->now;
}

void clock_begin_waking(chip_t *chip)
{
    chip_schedule(chip, EVENT_WAKE, chip->now + WAKE_TIME);
}

/* The chip runs on the fast RC oscillator, and goes back to the crystal by itself. */
void wake_event(chip_t *chip)
{
    charge_settle(chip);
    chip->state.asleep = false;
    chip->state.woke_at = chip->now;
    slow_clock_wake(chip);
    REG(CLKCONSTA) = on_fast_rc(REG(CLKCONSTA));
    if (!clock_wants_crystal(chip))
        return;
    if (chip->now - chip->state.asleep_at < CRYSTAL_REST_TIME)
        chip_fault(chip, "the crystal is started again within 3 ms of being stopped");
    if (chip->has_crystal)
        chip_schedule(chip, EVENT_CLOCK, chip->now + crystal_start_time(chip));
}

static void write_pcon(chip_t *chip, uint16_t address, uint8_t value)
{
    (void)address;
    if (!value)
        return;
    const int mode = REG(SLEEPCMD) & POWER_MODE;
    if (mode && mode != PM2)
        chip_fault(chip, "power mode %d is not modelled", mode);
    else if (mode && !(REG(SLEEPCMD) & ALWAYS_SET))
        chip_fault(chip, "SLEEPCMD bit 2 must stay 1");
    else if (mode && !interrupt_is_due(chip))
        fall_asleep(chip);
    /* Only if the next instruction is off a word's boundary is it sure to run before the handler. */
    const int length = cpu_instruction_bytes(chip);
    const bool is_aligned = (chip->pc + length) % FLASH_WORD_BYTES;
    chip->misaligned_idles += !is_aligned;
    chip->state.interrupts.held_off = is_aligned;
    chip->state.idle = true;
    chip->replan = true;
}

/* The guide calls bits 5 and 6 reserved, but TI's own start-up code waits for them. */
static uint8_t read_sleep_status(chip_t *chip, uint16_t address)
{
    const bool crystal_is_stable = chip->has_crystal && chip->now - chip->state.woke_at >= crystal_start_time(chip);
    return (uint8_t)(REG(address) | crystal_is_stable << 6 | 1 << 5 | slow_clock_is_high(chip));
}

const register_spec_t clock_registers[] = {
    {CLKCONCMD, 0xC9, 0xFF, NULL, write_clock_command},
    {CLKCONSTA, 0xC9, 0x00, NULL, NULL},
    {SLEEPCMD, 0x04, 0x87, NULL, NULL},
    {SLEEPSTA, 0x00, 0x00, read_sleep_status, NULL},
    {CLD, 0x00, 0x01, NULL, NULL},
    {PCON, 0x00, 0x01, NULL, write_pcon},
    {0},
};
