/* The flash controller: erase and write times, write limits, lock bits, and what a power cut leaves. */
#include "chip.h"

#include <string.h>

#define WORD_TIME (20 * MICROSECOND)
#define MAX_WORD_WRITES 8
#define MAX_PAGE_WRITES 1024
#define LOCK_BYTES 16
#define MARGIN 0.15 /* of an operation's time, for which a cell is neither 0 nor 1. A guess */

enum { BUSY = 0x80, FULL = 0x40, ABORTED = 0x20, CACHE_MODE = 0x0C, WRITE = 0x02, ERASE = 0x01 };

bool flash_is_busy(const chip_t *chip)
{
    return REG(FCTL) & BUSY;
}

static uint32_t target(const chip_t *chip)
{
    return (uint32_t)(REG(FADDRH) << 8 | REG(FADDRL)) * FLASH_WORD_BYTES;
}

static uint32_t target_page_start(const chip_t *chip)
{
    return target(chip) / FLASH_PAGE_BYTES * FLASH_PAGE_BYTES;
}

static void end_command(chip_t *chip, uint8_t outcome)
{
    REG(FCTL) = (REG(FCTL) & CACHE_MODE) | outcome;
    chip_schedule(chip, EVENT_FLASH, NEVER);
    bus_map_code(chip);
}

/* Ends the command unless its page can be changed. */
static bool check_target(chip_t *chip)
{
    const uint32_t page = target(chip) / FLASH_PAGE_BYTES;
    const uint8_t *lock_bits = chip->flash + chip->flash_bytes - LOCK_BYTES;
    if (target(chip) >= chip->flash_bytes)
        chip_fault(chip, "flash address 0x%05X is past the end of this chip's flash", target(chip));
    else if (page != chip->flash_bytes / FLASH_PAGE_BYTES - 1 && (lock_bits[page / 8] >> page % 8 & 1))
        return true;
    end_command(chip, ABORTED);
    return false;
}

static void begin_operation(chip_t *chip, moment_t duration)
{
    chip_schedule(chip, EVENT_FLASH, chip->now + duration);
    if (chip->on_flash_operation)
        chip->on_flash_operation();
    if (chip->flash_operations++ == chip->cut_at_flash_operation)
        chip_power_off(chip);
}

/* Each bit that was to change does so at a moment of its own. The cut finds from none to all of them done,
 * and leaves those marginal whose moment was near. */
static void cut_operation(chip_t *chip)
{
    const bool erasing = REG(FCTL) & ERASE;
    if (chip->quirks.cut_spoils_page) {
        random_fill(&chip->random, chip->flash + target_page_start(chip), FLASH_PAGE_BYTES);
        return;
    }
    const uint32_t start = erasing ? target_page_start(chip) : target(chip);
    const double progress = random_fraction(&chip->random) * (1 + 2 * MARGIN) - MARGIN;
    for (uint32_t place = 0; place < (erasing ? FLASH_PAGE_BYTES : FLASH_WORD_BYTES); place++) {
        uint8_t *byte = &chip->flash[start + place], *marginal = &chip->marginal[start + place];
        const int changing = erasing ? ~*byte | *marginal : (*byte | *marginal) & ~chip->state.flash.word[place];
        for (int bit = 1; bit < 0x100; bit <<= 1) {
            const double lead = (changing & bit) ? progress - random_fraction(&chip->random) : -1;
            if (lead > MARGIN / 2) {
                *byte = (uint8_t)(erasing ? *byte | bit : *byte & ~bit);
                *marginal &= (uint8_t)~bit;
            } else if (lead > -MARGIN / 2) {
                *marginal |= (uint8_t)bit;
                chip->has_marginal = true;
            }
        }
    }
}

static void draw_marginal_bits(chip_t *chip)
{
    chip->has_marginal = false;
    for (uint32_t address = 0; address < chip->flash_bytes; address++) {
        if (chip->marginal[address]) {
            chip->flash[address] ^= chip->marginal[address] & (uint8_t)random_next(&chip->random);
            chip->has_marginal = true;
        }
    }
}

/* For every reset. A marginal bit may read otherwise after each, until it is written to 0 or erased. */
void flash_interrupt(chip_t *chip)
{
    if (REG(FCTL) & (ERASE | FULL))
        cut_operation(chip);
    if (chip->has_marginal)
        draw_marginal_bits(chip);
}

/* The twin, which has as much flash, is left as a power cut would now leave the chip. */
void flash_copy_cut(chip_t *twin, const chip_t *chip)
{
    chip_power_off(twin);
    flash_forget_writes(twin, 0, twin->flash_bytes);
    memcpy(twin->flash, chip->flash, chip->flash_bytes);
    memcpy(twin->marginal, chip->marginal, chip->flash_bytes);
    twin->has_marginal = chip->has_marginal;
    twin->state.flash = chip->state.flash;
    memcpy(twin->xdata + FCTL, chip->xdata + FCTL, FADDRH - FCTL + 1);
    chip_power_off(twin);
}

void flash_forget_writes(chip_t *chip, uint32_t start, uint32_t count)
{
    memset(chip->zeroed_twice + start, 0, count);
    memset(chip->marginal + start, 0, count);
    memset(chip->word_writes + start / FLASH_WORD_BYTES, 0, count / FLASH_WORD_BYTES);
    for (uint32_t page = start / FLASH_PAGE_BYTES; page * FLASH_PAGE_BYTES < start + count; page++)
        chip->page_writes[page] = 0;
}

static void erase_page(chip_t *chip)
{
    memset(chip->flash + target_page_start(chip), 0xFF, FLASH_PAGE_BYTES);
    flash_forget_writes(chip, target_page_start(chip), FLASH_PAGE_BYTES);
}

static void program_word(chip_t *chip)
{
    const uint32_t start = target(chip);
    if (++chip->word_writes[start / FLASH_WORD_BYTES] > MAX_WORD_WRITES)
        chip_fault(chip, "the flash word at 0x%05X is written more than 8 times between erases", start);
    if (++chip->page_writes[start / FLASH_PAGE_BYTES] > MAX_PAGE_WRITES)
        chip_fault(chip, "the flash page of 0x%05X is written more than 1024 times between erases", start);
    for (uint32_t address = start; address < start + FLASH_WORD_BYTES; address++) {
        const uint8_t zeros = (uint8_t)~(chip->state.flash.word[address - start] | chip->quirks.worn_bits);
        if (zeros & chip->zeroed_twice[address])
            chip_fault(chip, "a flash bit at 0x%05X is written to 0 more than twice between erases", address);
        chip->zeroed_twice[address] |= zeros & (uint8_t)~chip->flash[address];
        chip->flash[address] &= (uint8_t)~zeros;
        chip->marginal[address] &= (uint8_t)~zeros;
    }
    if (!++REG(FADDRL))
        REG(FADDRH)++;
}

static void await_word(chip_t *chip)
{
    REG(FCTL) &= (uint8_t)~FULL;
    chip->state.flash.filled = 0;
    chip_schedule(chip, EVENT_FLASH, chip->now + WORD_TIME);
    dma_trigger(chip, TRIGGER_FLASH);
}

void flash_event(chip_t *chip)
{
    if (REG(FCTL) & FULL) {
        program_word(chip);
        await_word(chip);
        return;
    }
    if (REG(FCTL) & ERASE)
        erase_page(chip);
    end_command(chip, 0); /* a write ends when its next word is late */
}

static void write_control(chip_t *chip, uint16_t address, uint8_t value)
{
    if (flash_is_busy(chip))
        return;
    if ((value & ERASE) && (value & WRITE)) {
        chip_fault(chip, "a flash erase and write in one command are not modelled");
        return;
    }
    REG(address) = (REG(address) & ABORTED) | (value & CACHE_MODE);
    if (!(value & (ERASE | WRITE)) || !check_target(chip))
        return;
    REG(address) = BUSY | value;
    chip->replan = true;
    if (value & ERASE)
        begin_operation(chip, (moment_t)(chip->quirks.erase_ms * 1000 * MICROSECOND));
    else
        await_word(chip);
}

static void write_data(chip_t *chip, uint16_t address, uint8_t value)
{
    flash_controller_t *controller = &chip->state.flash;
    (void)address;
    if ((REG(FCTL) & (WRITE | FULL)) != WRITE)
        return;
    controller->word[controller->filled++] = value;
    if (controller->filled < FLASH_WORD_BYTES) {
        dma_trigger(chip, TRIGGER_FLASH);
    } else if (check_target(chip)) {
        REG(FCTL) |= FULL;
        begin_operation(chip, WORD_TIME);
    }
}

static void write_address(chip_t *chip, uint16_t address, uint8_t value)
{
    if (flash_is_busy(chip))
        chip_fault(chip, "the flash address is changed during an erase or a write");
    else
        REG(address) = value;
}

const register_spec_t flash_registers[] = {
    {FCTL, 0x04, 0x0F, NULL, write_control},
    {FADDRL, 0x00, 0xFF, NULL, write_address},
    {FADDRH, 0x00, 0xFF, NULL, write_address},
    {FWDATA, 0x00, 0xFF, NULL, write_data},
    {0},
};
