/* Timer 2, the MAC timer: 16 bits of crystal ticks under a 24-bit overflow counter, captured at each SFD. */
#include "chip.h"

#define OVERFLOW_MASK 0xFFFFFF

enum { COUNT, CAPTURE, PERIOD, COMPARE1, COMPARE2 }; /* T2MSEL's choices */
enum { SYNC = 0x02, RUNNING = 0x04, LATCH_ALL = 0x08 };
enum { PERIOD_FLAG = 0x01, OVERFLOW_FLAGS_SHIFT = 3 };

static bool is_running(const chip_t *chip)
{
    return REG(T2CTRL) & TIMER2_RUN;
}

static void catch_up(chip_t *chip)
{
    timer2_t *timer = &chip->state.timer2;
    if (!is_running(chip)) {
        timer->at = chip->now;
    } else if (chip->now > timer->at) {
        const moment_t ticks = (chip->now - timer->at) / TICK;
        timer->ticks[COUNT] += (uint32_t)ticks;
        timer->at += ticks * TICK;
    }
}

static void book_event(chip_t *chip)
{
    const timer2_t *timer = &chip->state.timer2;
    uint32_t next = 0x10000;
    for (int which = PERIOD; which <= COMPARE2; which++)
        if (timer->ticks[which] > timer->ticks[COUNT] && timer->ticks[which] < next)
            next = timer->ticks[which];
    chip_schedule(chip, EVENT_TIMER2,
                  is_running(chip) ? timer->at + (next - timer->ticks[COUNT]) * TICK : NEVER);
}

/* Turns a count that has reached its period to 0. Returns the flags for its period and compare values. */
static uint8_t match(uint32_t *values)
{
    uint8_t flags = 0;
    if (values[COUNT] == values[PERIOD]) {
        values[COUNT] = 0;
        flags = PERIOD_FLAG;
    }
    return (uint8_t)(flags | (values[COUNT] == values[COMPARE1]) << 1 |
                     (values[COUNT] == values[COMPARE2]) << 2);
}

static uint8_t settle(timer2_t *timer)
{
    timer->ticks[COUNT] &= 0xFFFF;
    const uint8_t flags = match(timer->ticks);
    if (!(flags & PERIOD_FLAG))
        return flags;
    timer->overflows[COUNT] = (timer->overflows[COUNT] + 1) & OVERFLOW_MASK;
    return (uint8_t)(flags | match(timer->overflows) << OVERFLOW_FLAGS_SHIFT);
}

static void request(chip_t *chip, uint8_t flags)
{
    if (flags & REG(T2IRQM))
        interrupt_raise(chip, IRCON, 0x04);
}

void timer2_event(chip_t *chip)
{
    catch_up(chip);
    const uint8_t flags = settle(&chip->state.timer2);
    if (flags & PERIOD_FLAG)
        chip->state.timer2.at += chip->quirks.timer2_wrap_ticks * TICK;
    REG(T2IRQF) |= flags;
    request(chip, flags);
    book_event(chip);
}

void timer2_capture(chip_t *chip)
{
    timer2_t *timer = &chip->state.timer2;
    catch_up(chip);
    timer->ticks[CAPTURE] = timer->ticks[COUNT];
    timer->overflows[CAPTURE] = timer->overflows[COUNT];
}

static void write_control(chip_t *chip, uint16_t address, uint8_t value)
{
    const bool runs = value & TIMER2_RUN;
    if (runs != is_running(chip) && (value & SYNC))
        chip_fault(chip, "starting or stopping Timer 2 in step with the 32 kHz clock is not modelled");
    if (runs && (!clock_is_crystal(chip) || (REG(CLKCONSTA) & 7)))
        chip_fault(chip, "Timer 2 is started without the 32 MHz crystal clock");
    if (runs && !(chip->state.timer2.ticks[PERIOD] && chip->state.timer2.overflows[PERIOD]))
        chip_fault(chip, "Timer 2 is started with a period of 0, whose effect TI does not state");
    catch_up(chip);
    charge_settle(chip);
    REG(address) = (uint8_t)(value | (runs ? RUNNING : 0));
    book_event(chip);
}

static void write_selection(chip_t *chip, uint16_t address, uint8_t value)
{
    if ((value & 7) > COMPARE2 || value >> 4 > COMPARE2)
        chip_fault(chip, "T2MSEL 0x%02X is reserved", value);
    else
        REG(address) = value;
}

static uint8_t latch_count(chip_t *chip)
{
    catch_up(chip);
    timer2_t seen = chip->state.timer2;
    const uint8_t low = (uint8_t)seen.ticks[COUNT];
    if (low == 0xFF && is_running(chip)) { /* erratum: the upper bytes are latched one tick late */
        seen.ticks[COUNT]++;
        settle(&seen);
    }
    chip->state.timer2.latched_ticks = seen.ticks[COUNT];
    if ((REG(T2CTRL) & LATCH_ALL) && REG(T2MSEL) >> 4 == COUNT)
        chip->state.timer2.latched_overflows = seen.overflows[COUNT];
    return low;
}

static uint8_t read_ticks(chip_t *chip, uint16_t address)
{
    const timer2_t *timer = &chip->state.timer2;
    const int which = REG(T2MSEL) & 7;
    if (which == COUNT && address == T2M0)
        return latch_count(chip);
    return (uint8_t)((which == COUNT ? timer->latched_ticks : timer->ticks[which]) >> 8 * (address - T2M0));
}

static uint8_t read_overflows(chip_t *chip, uint16_t address)
{
    timer2_t *timer = &chip->state.timer2;
    const int which = REG(T2MSEL) >> 4;
    if (which == COUNT && address == T2MOVF0 && !(REG(T2CTRL) & LATCH_ALL))
        timer->latched_overflows = timer->overflows[COUNT];
    const uint32_t value = which == COUNT ? timer->latched_overflows : timer->overflows[which];
    return (uint8_t)(value >> 8 * (address - T2MOVF0));
}

/* A value takes effect with its high byte. */
static void write_ticks(chip_t *chip, uint16_t address, uint8_t high)
{
    timer2_t *timer = &chip->state.timer2;
    const int which = REG(T2MSEL) & 7;
    const uint32_t value = (uint32_t)(high << 8 | REG(T2M0));
    (void)address;
    catch_up(chip);
    if (which == COUNT && is_running(chip))
        timer->at += value * TICK; /* a running timer is not set, but held for that many ticks */
    else if (which != CAPTURE)
        timer->ticks[which] = value;
    book_event(chip);
}

static void write_overflows(chip_t *chip, uint16_t address, uint8_t high)
{
    const int which = REG(T2MSEL) >> 4;
    (void)address;
    if (which != CAPTURE)
        chip->state.timer2.overflows[which] = (uint32_t)(high << 16 | REG(T2MOVF1) << 8 | REG(T2MOVF0));
}

static void clear_flags(chip_t *chip, uint16_t address, uint8_t value)
{
    REG(address) &= value;
    request(chip, REG(address));
}

static void write_mask(chip_t *chip, uint16_t address, uint8_t value)
{
    const uint8_t unmasked = value & (uint8_t)~REG(address);
    REG(address) = value;
    request(chip, REG(T2IRQF) & unmasked);
}

const register_spec_t timer2_registers[] = {
    {T2CTRL, 0x02, 0x0B, NULL, write_control},
    {T2MSEL, 0x00, 0x77, NULL, write_selection},
    {T2M0, 0x00, 0xFF, read_ticks, NULL},
    {T2M1, 0x00, 0xFF, read_ticks, write_ticks},
    {T2MOVF0, 0x00, 0xFF, read_overflows, NULL},
    {T2MOVF1, 0x00, 0xFF, read_overflows, NULL},
    {T2MOVF2, 0x00, 0xFF, read_overflows, write_overflows},
    {T2IRQF, 0x00, 0x3F, NULL, clear_flags},
    {T2IRQM, 0x00, 0x3F, NULL, write_mask},
    {T2EVTCFG, 0x00, 0x77, NULL, NULL},
    {0},
};
