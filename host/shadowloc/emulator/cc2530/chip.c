/* Power, reset, and the loop that takes turns between instructions, interrupts and peripheral events. */
#include "chip.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void (*const EVENT_HANDLERS[EVENT_COUNT])(chip_t *) = {
    [EVENT_CLOCK] = clock_event,
    [EVENT_WAKE] = wake_event,
    [EVENT_SLEEP_TIMER] = sleep_timer_event,
    [EVENT_WATCHDOG] = watchdog_event,
    [EVENT_TIMER1] = timer1_event,
    [EVENT_TIMER2] = timer2_event,
    [EVENT_UART_TX] = uart_tx_event,
    [EVENT_UART_RX] = uart_rx_event,
    [EVENT_DMA] = dma_event,
    [EVENT_FLASH] = flash_event,
    [EVENT_AES] = aes_event,
    [EVENT_ADC] = adc_event,
    [EVENT_RADIO_TX] = radio_tx_event,
    [EVENT_RADIO_RX] = radio_rx_event,
    [EVENT_RADIO_SFD] = radio_sfd_event,
};

moment_t chip_time(const chip_t *chip, moment_t medium_moment)
{
    return medium_moment + (moment_t)((double)medium_moment * chip->clock_error);
}

moment_t medium_time(const chip_t *chip, moment_t chip_moment)
{
    return chip_moment - (moment_t)((double)chip_moment * chip->clock_error / (1 + chip->clock_error));
}

void chip_fault(chip_t *chip, const char *format, ...)
{
    char cause[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!chip->medium->fault[0])
        snprintf(chip->medium->fault, sizeof chip->medium->fault, "emulated chip %d, PC 0x%04X, %.6f s: %s",
                 chip->index, chip->pc, (double)medium_time(chip, chip->now) / (1e6 * MICROSECOND), cause);
    chip->replan = true;
}

void chip_init(chip_t *chip, medium_t *medium, int index)
{
    chip->medium = medium;
    chip->index = index;
    chip->random = random_next(&medium->random);
    chip->breakpoint = -1;
    chip->cut_at_flash_operation = -1;
    chip->now = chip_time(chip, medium->now);
    chip->next_event = NEVER;
    for (int event = 0; event < EVENT_COUNT; event++)
        chip->events[event] = NEVER;
    memset(chip->flash, 0xFF, sizeof chip->flash);
    memset(&REG(INFORMATION_PAGE), 0xFF, FLASH_PAGE_BYTES);
}

void chip_power_off(chip_t *chip)
{
    charge_settle(chip);
    flash_interrupt(chip);
    radio_tx_abort(chip);
    memset(&chip->state, 0, sizeof chip->state);
    bus_reset(chip);
    for (int event = 0; event < EVENT_COUNT; event++)
        if (event != EVENT_UART_RX) /* the host sends on regardless */
            chip->events[event] = NEVER;
    chip->powered = false;
    chip->replan = true;
}

void chip_reset(chip_t *chip, reset_cause_t cause)
{
    chip_power_off(chip);
    if (cause == RESET_POWER_ON)
        random_fill(&chip->random, chip->xdata, SRAM_BYTES);
    random_fill(&chip->random, &REG(RX_FIFO_RAM), RADIO_RAM_END - RX_FIFO_RAM);
    REG(SLEEPSTA) = (uint8_t)(cause << 3);
    chip->state.woke_at = chip->now;
    slow_clock_reset(chip);
    chip->state.lfsr = 0xFFFF;
    chip->state.code_word = UINT32_MAX;
    chip->pc = 0;
    chip->powered = true;
}

/* next_event may be too early, which costs only a look at the list, but never too late. */
void chip_schedule(chip_t *chip, event_t event, moment_t at)
{
    chip->events[event] = at;
    if (at < chip->next_event) {
        chip->next_event = at;
        chip->replan |= at < chip->slice_end;
    }
}

/* An instruction may end after an event was due. Its handler still sees the exact moment. */
void chip_run_events(chip_t *chip)
{
    const moment_t now = chip->now;
    for (;;) {
        int first = 0;
        moment_t at = chip->events[0];
        for (int event = 1; event < EVENT_COUNT; event++)
            if (chip->events[event] < at) {
                at = chip->events[event];
                first = event;
            }
        chip->next_event = at;
        if (at > now)
            break;
        chip->events[first] = NEVER;
        chip->now = at;
        EVENT_HANDLERS[first](chip);
    }
    chip->now = now;
}

static bool runs_from_sram(const chip_t *chip)
{
    return (REG(MEMCTR) & MEMCTR_XMAP) && chip->pc >= BANK_BYTES;
}

static bool is_stalled(const chip_t *chip)
{
    return !chip->powered || chip->state.hung || chip->state.asleep ||
           (flash_is_busy(chip) && !runs_from_sram(chip));
}

/* Runs instructions up to `stop`, or takes an interrupt. */
static void execute(chip_t *chip, moment_t stop, bool interrupt_due)
{
    const moment_t start = chip->now;
    chip->cycle_time = clock_cycle_time(chip);
    if (interrupt_due && !chip->state.interrupts.held_off) {
        interrupt_enter(chip);
    } else {
        const bool sram_mapped = REG(MEMCTR) & MEMCTR_XMAP;
        const bool single_step = interrupt_due || sram_mapped || chip->profiling || chip->breakpoint >= 0;
        const uint16_t address = chip->pc;
        if (sram_mapped)
            memcpy(chip->code + BANK_BYTES, chip->xdata, SRAM_BYTES);
        chip->state.interrupts.held_off = false;
        chip->state.idle = false;
        chip->fetch_wait_cycles = runs_from_sram(chip) ? 0 : chip->flash_wait_cycles;
        cpu_run(chip, single_step ? 1 : (int32_t)((stop - start - 1) / chip->cycle_time + 1));
        if (chip->profiling)
            chip->profile[address] += (uint64_t)((chip->now - start) / chip->cycle_time);
    }
    chip->cycles += (uint64_t)((chip->now - start) / chip->cycle_time);
    chip->busy_time += chip->now - start;
    chip->at_breakpoint = chip->pc == chip->breakpoint;
}

void chip_run(chip_t *chip, moment_t until)
{
    while (!chip->medium->fault[0] && !chip->at_breakpoint) {
        if (chip->next_event <= chip->now)
            chip_run_events(chip);
        if (chip->state.bitten)
            chip_reset(chip, RESET_WATCHDOG);
        if (chip->now >= until)
            break;
        const moment_t stop = chip->next_event < until ? chip->next_event : until;
        const bool interrupt_due = interrupt_is_due(chip);
        if (is_stalled(chip) || (chip->state.idle && !interrupt_due))
            chip->now = stop;
        else
            execute(chip, stop, interrupt_due);
    }
}
