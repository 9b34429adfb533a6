/* The memory map. Any address that no part of the model claims is a fault. */
#include "chip.h"

#include <string.h>

bool bus_sfr_is_active[256];

static const register_spec_t *specs[SFR_END - RX_FIFO_RAM];

static const register_spec_t *const REGISTER_LISTS[] = {
    memory_registers, interrupt_registers, clock_registers, timer1_registers,
    timer2_registers, uart_registers,      dma_registers,   flash_registers,
    aes_registers,    adc_registers,       random_registers, pin_registers,
    radio_registers,  slow_clock_registers,
};
#define LIST_COUNT (sizeof REGISTER_LISTS / sizeof *REGISTER_LISTS)

/* These lie inside the CPU, out of reach of MOVX and DMA. */
static const bool NOT_MIRRORED[256] = {
    [SP & 0xFF] = 1,    [DPL0 & 0xFF] = 1,  [DPH0 & 0xFF] = 1,   [DPL1 & 0xFF] = 1, [DPH1 & 0xFF] = 1,
    [DPS & 0xFF] = 1,   [PCON & 0xFF] = 1,  [TCON & 0xFF] = 1,   [S0CON & 0xFF] = 1, [S1CON & 0xFF] = 1,
    [IEN0 & 0xFF] = 1,  [IEN1 & 0xFF] = 1,  [IEN2 & 0xFF] = 1,   [IP0 & 0xFF] = 1,  [IP1 & 0xFF] = 1,
    [IRCON & 0xFF] = 1, [IRCON2 & 0xFF] = 1, [PSW & 0xFF] = 1,   [ACC & 0xFF] = 1,  [B & 0xFF] = 1,
};

void bus_init(void)
{
    for (size_t list = 0; list < LIST_COUNT; list++)
        for (const register_spec_t *spec = REGISTER_LISTS[list]; spec->address; spec++)
            specs[spec->address - RX_FIFO_RAM] = spec;
    for (int address = SFR_FIRST; address < SFR_END; address++) {
        const register_spec_t *spec = specs[address - RX_FIFO_RAM];
        bus_sfr_is_active[address & 0xFF] = !spec || spec->read || spec->write || spec->writable != 0xFF;
    }
}

void bus_map_code(chip_t *chip)
{
    memcpy(chip->code, chip->flash, BANK_BYTES);
    memcpy(chip->code + BANK_BYTES, chip->flash + REG(FMAP) * BANK_BYTES, BANK_BYTES);
}

void bus_reset(chip_t *chip)
{
    for (size_t list = 0; list < LIST_COUNT; list++)
        for (const register_spec_t *spec = REGISTER_LISTS[list]; spec->address; spec++)
            REG(spec->address) = spec->reset;
    chip->window = chip->flash;
    bus_map_code(chip);
}

static void fault_unmodelled(chip_t *chip, const char *access, uint16_t address)
{
    if (address >= SFR_FIRST && address < SFR_END)
        chip_fault(chip, "%s SFR 0x%02X, which is not modelled", access, address & 0xFF);
    else
        chip_fault(chip, "%s XDATA 0x%04X, which is not modelled", access, address);
}

uint8_t bus_read_register(chip_t *chip, uint16_t address)
{
    const register_spec_t *spec = specs[address - RX_FIFO_RAM];
    if (!spec) {
        fault_unmodelled(chip, "read of", address);
        return 0;
    }
    return spec->read ? spec->read(chip, address) : REG(address);
}

void bus_write_register(chip_t *chip, uint16_t address, uint8_t value)
{
    const register_spec_t *spec = specs[address - RX_FIFO_RAM];
    if (!spec)
        fault_unmodelled(chip, "write to", address);
    else if (spec->write)
        spec->write(chip, address, value & spec->writable);
    else
        REG(address) = (uint8_t)((REG(address) & ~spec->writable) | (value & spec->writable));
}

static bool is_ram(uint16_t address)
{
    return address < SRAM_BYTES || (address >= RX_FIFO_RAM && address < RADIO_RAM_END);
}

static bool is_register(uint16_t address)
{
    return (address >= RADIO_RAM_END && address < XREG_END) ||
           (address >= SFR_FIRST && address < SFR_END && !NOT_MIRRORED[address & 0xFF]);
}

uint8_t bus_read(chip_t *chip, uint16_t address)
{
    if (address >= BANK_BYTES)
        return chip->window[address - BANK_BYTES];
    if (is_ram(address) || address >= INFORMATION_PAGE)
        return REG(address);
    if (is_register(address))
        return bus_read_register(chip, address);
    chip_fault(chip, "read of XDATA 0x%04X, where nothing is mapped", address);
    return 0;
}

void bus_write(chip_t *chip, uint16_t address, uint8_t value)
{
    if (is_ram(address))
        REG(address) = value;
    else if (address >= INFORMATION_PAGE || address == P0 || address == P1 || address == P2)
        chip_fault(chip, "write to XDATA 0x%04X, which is read-only", address);
    else if (is_register(address))
        bus_write_register(chip, address, value);
    else
        chip_fault(chip, "write to XDATA 0x%04X, where nothing is mapped", address);
}

static void write_bank(chip_t *chip, uint16_t address, uint8_t value)
{
    const uint32_t bank = value & 7u;
    const bool code_moves = (REG(address) ^ value) & (address == FMAP ? 0x07 : MEMCTR_XMAP);
    if (bank * BANK_BYTES >= chip->flash_bytes) {
        chip_fault(chip, "flash bank %u is past the end of this chip's flash", bank);
        return;
    }
    REG(address) = value;
    chip->window = chip->flash + (REG(MEMCTR) & 7) * BANK_BYTES;
    if (code_moves) {
        bus_map_code(chip);
        chip->replan = true;
    }
}

static void write_sp(chip_t *chip, uint16_t address, uint8_t value)
{
    REG(address) = value;
    if (value > chip->peak_sp)
        chip->peak_sp = value;
}

static uint8_t read_psw(chip_t *chip, uint16_t address)
{
    return (uint8_t)((REG(address) & 0xFE) | __builtin_parity(REG(ACC)));
}

static uint8_t read_flash_size(chip_t *chip, uint16_t address)
{
    (void)address;
    const int size = __builtin_ctz(chip->flash_bytes / BANK_BYTES) + 1;
    return (uint8_t)(size << 4 | chip->is_cc2531 << 3 | 0x04);
}

static uint8_t read_chip_id(chip_t *chip, uint16_t address)
{
    (void)address;
    return chip->is_cc2531 ? 0xB5 : 0xA5;
}

const register_spec_t memory_registers[] = {
    {SP, 0x07, 0xFF, NULL, write_sp},
    {DPL0, 0x00, 0xFF, NULL, NULL},
    {DPH0, 0x00, 0xFF, NULL, NULL},
    {DPL1, 0x00, 0xFF, NULL, NULL},
    {DPH1, 0x00, 0xFF, NULL, NULL},
    {DPS, 0x00, 0x01, NULL, NULL},
    {PSW, 0x00, 0xFF, read_psw, NULL},
    {ACC, 0x00, 0xFF, NULL, NULL},
    {B, 0x00, 0xFF, NULL, NULL},
    {MPAGE, 0x00, 0xFF, NULL, NULL},
    {FMAP, 0x01, 0x07, NULL, write_bank},
    {MEMCTR, 0x00, 0x0F, NULL, write_bank},
    {CHVER, 0x24, 0x00, NULL, NULL},
    {CHIPID, 0x00, 0x00, read_chip_id, NULL},
    {CHIPINFO0, 0x00, 0x00, read_flash_size, NULL},
    {CHIPINFO1, 0x07, 0x00, NULL, NULL},
    {0},
};
