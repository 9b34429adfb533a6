/* The radio's registers, strobes and interrupts. The frames are in radio_rx.c and radio_tx.c. */
#include "chip.h"

#include <math.h>

#define RSSI_OFFSET_DB 73

enum { ISRXON = 0xE3, ISTXON = 0xE9, ISTXONCCA = 0xEA, ISFLUSHRX = 0xED, ISFLUSHTX = 0xEE, ISRFOFF = 0xEF };
enum { ENABLED_BY_RXON = 0x80, ENABLED_BY_TXON = 0x40 };

static uint16_t mask_register_of(uint16_t flag_register)
{
    return flag_register == RFIRQF0 ? RFIRQM0 : flag_register == RFIRQF1 ? RFIRQM1 : RFERRM;
}

static void request(chip_t *chip, uint16_t flag_register, uint8_t flags)
{
    if (!(flags & REG(mask_register_of(flag_register))))
        return;
    if (flag_register == RFERRF)
        interrupt_raise(chip, TCON, 0x02);
    else
        interrupt_raise(chip, S1CON, 0x03);
}

/* A flag that already stands asks for no second interrupt. */
void radio_flag(chip_t *chip, uint16_t flag_register, uint8_t flags)
{
    const uint8_t fresh = flags & (uint8_t)~REG(flag_register);
    REG(flag_register) |= flags;
    request(chip, flag_register, fresh);
}

static void clear_flags(chip_t *chip, uint16_t address, uint8_t value)
{
    REG(address) &= value;
    request(chip, address, REG(address));
    if (address != RFERRF) { /* these two share an interrupt */
        const uint16_t other = address == RFIRQF0 ? RFIRQF1 : RFIRQF0;
        request(chip, other, REG(other));
    }
}

static void write_mask(chip_t *chip, uint16_t address, uint8_t value)
{
    const uint16_t flag_register = address == RFIRQM0 ? RFIRQF0 : address == RFIRQM1 ? RFIRQF1 : RFERRF;
    const uint8_t unmasked = value & (uint8_t)~REG(address);
    REG(address) = value;
    request(chip, flag_register, REG(flag_register) & unmasked);
}

void radio_calibrate(chip_t *chip)
{
    const int step = REG(FREQCTRL) - 11;
    if (step < 0 || step % 5 || step / 5 >= CHANNEL_COUNT)
        chip_fault(chip, "FREQCTRL %d is not an 802.15.4 channel", REG(FREQCTRL));
    else
        chip->state.radio.channel = (uint8_t)(step / 5);
}

void radio_listen(chip_t *chip)
{
    radio_calibrate(chip);
    charge_settle(chip);
    chip->state.radio.mode = RADIO_RX;
    chip->state.radio.listening_from = chip->now + TURNAROUND_TIME;
}

/* Where the radio goes when it has nothing to send. */
void radio_rest(chip_t *chip)
{
    if (REG(RXENABLE)) {
        radio_listen(chip);
    } else {
        charge_settle(chip);
        chip->state.radio.mode = RADIO_OFF;
        radio_flag(chip, RFIRQF1, RF1_IDLE);
    }
}

bool radio_rssi_is_valid(const chip_t *chip)
{
    return chip->state.radio.mode == RADIO_RX && chip->now >= chip->state.radio.listening_from + RSSI_TIME;
}

uint8_t radio_rssi(const chip_t *chip, double dbm)
{
    const long raw = lround(dbm) - pins_rx_loss_db(chip) + pins_rx_gain_db(chip) + RSSI_OFFSET_DB +
                     chip->quirks.rssi_error_db;
    return (uint8_t)(raw < -128 ? -128 : raw > 127 ? 127 : raw);
}

static uint8_t read_rssi(chip_t *chip, uint16_t address)
{
    if (radio_rssi_is_valid(chip)) {
        const moment_t now = medium_time(chip, chip->now);
        const double milliwatts = medium_milliwatts(chip->medium, chip->index, chip->state.radio.channel,
                                                    NULL, now - RSSI_TIME, now);
        REG(address) = radio_rssi(chip, 10 * log10(milliwatts + NOISE_MILLIWATTS));
    }
    return REG(address);
}

static bool channel_is_clear(chip_t *chip)
{
    return radio_rssi_is_valid(chip) && !chip->state.radio.incoming &&
           (int8_t)read_rssi(chip, RSSI) < (int8_t)REG(CCACTRL0);
}

static void strobe_transmit(chip_t *chip)
{
    if (chip->state.radio.mode == RADIO_TX || chip->state.radio.mode == RADIO_TX_UNDERFLOW)
        return;
    if (REG(FRMCTRL1) & 1)
        REG(RXENABLE) |= ENABLED_BY_TXON;
    radio_rx_abort(chip);
    radio_tx_start(chip);
}

static void strobe_off(chip_t *chip)
{
    if (chip->state.radio.mode == RADIO_OFF) {
        radio_flag(chip, RFERRF, RFERR_STROBE);
        return;
    }
    radio_rx_abort(chip);
    radio_tx_abort(chip);
    if (REG(RXENABLE))
        radio_flag(chip, RFIRQF0, RF0_RXMASKZERO);
    REG(RXENABLE) = 0;
    radio_rest(chip);
}

static void write_strobe(chip_t *chip, uint16_t address, uint8_t value)
{
    radio_t *radio = &chip->state.radio;
    (void)address;
    if (!clock_is_crystal(chip) || (REG(CLKCONSTA) & 7)) {
        chip_fault(chip, "the radio is strobed without the 32 MHz crystal clock");
        return;
    }
    switch (value) {
    case ISRXON:
        REG(RXENABLE) |= ENABLED_BY_RXON;
        radio_rx_abort(chip);
        radio_tx_abort(chip);
        radio_listen(chip);
        break;
    case ISTXON:
        strobe_transmit(chip);
        break;
    case ISTXONCCA:
        radio->sampled_cca = channel_is_clear(chip);
        if (radio->sampled_cca)
            strobe_transmit(chip);
        break;
    case ISFLUSHRX:
        radio_rx_flush(chip);
        if (radio->mode == RADIO_RX)
            radio_listen(chip);
        break;
    case ISFLUSHTX:
        radio->tx_count = 0;
        if (radio->mode == RADIO_TX_UNDERFLOW)
            radio_rest(chip);
        break;
    case ISRFOFF:
        strobe_off(chip);
        break;
    default:
        chip_fault(chip, "radio strobe 0x%02X is not modelled", value);
    }
}

static bool is_sending_frame(const radio_t *radio)
{
    return radio->outgoing && radio->outgoing->sent;
}

static uint8_t read_state(chip_t *chip, uint16_t address)
{
    const radio_t *radio = &chip->state.radio;
    (void)address;
    if (radio->mode == RADIO_RX)
        return radio->overflowed ? 17 : radio->incoming ? 7 : chip->now < radio->listening_from ? 2 : 6;
    if (radio->mode == RADIO_TX)
        return medium_time(chip, chip->now) < radio->outgoing->start ? 32 : 34;
    return radio->mode == RADIO_TX_UNDERFLOW ? 56 : 0;
}

static uint8_t read_status(chip_t *chip, uint16_t address)
{
    const radio_t *radio = &chip->state.radio;
    const bool fifo = radio->rx_count && !radio->overflowed, sfd = radio->incoming || is_sending_frame(radio);
    const bool locked =
        radio->mode == RADIO_RX ? chip->now >= radio->listening_from : read_state(chip, address) == 34;
    return (uint8_t)(fifo << 7 | radio_rx_fifop(chip) << 6 | sfd << 5 | channel_is_clear(chip) << 4 |
                     radio->sampled_cca << 3 | locked << 2 | (radio->mode == RADIO_TX) << 1 |
                     (radio->mode == RADIO_RX));
}

static uint8_t read_progress(chip_t *chip, uint16_t address)
{
    const radio_t *radio = &chip->state.radio;
    switch (address) {
    case RFD: return radio_rx_pop(chip);
    case RXFIRST: return REG(RX_FIFO_RAM + radio->rx_first);
    case RXFIFOCNT: return radio->rx_count;
    case TXFIFOCNT: return radio->tx_count;
    default: return radio_rssi_is_valid(chip);
    }
}

static void write_data(chip_t *chip, uint16_t address, uint8_t value)
{
    (void)address;
    radio_tx_push(chip, value);
}

static void write_frequency(chip_t *chip, uint16_t address, uint8_t value)
{
    if (chip->quirks.retune_deafens && chip->state.radio.mode == RADIO_RX && value != REG(address)) {
        radio_rx_abort(chip);
        chip->state.radio.listening_from = NEVER - RSSI_TIME;
    }
    REG(address) = value;
}

/* For registers of which only some settings are modelled. */
static void write_setting(chip_t *chip, uint16_t address, uint8_t value)
{
    const bool modelled = address == FRMCTRL0   ? value == 0x40 || value == 0x48 || value == 0x4C
                          : address == FRMCTRL1 ? value <= 1
                                                : value == REG(address);
    if (!modelled)
        chip_fault(chip, "the value 0x%02X in radio register 0x%04X is not modelled", value, address);
    REG(address) = value;
}

const register_spec_t radio_registers[] = {
    {RFST, 0xD0, 0xFF, NULL, write_strobe},
    {RFD, 0x00, 0xFF, read_progress, write_data},
    {RFIRQF0, 0x00, 0xFF, NULL, clear_flags},
    {RFIRQF1, 0x00, 0x3F, NULL, clear_flags},
    {RFERRF, 0x00, 0x7F, NULL, clear_flags},
    {RFIRQM0, 0x00, 0xFF, NULL, write_mask},
    {RFIRQM1, 0x00, 0x3F, NULL, write_mask},
    {RFERRM, 0x00, 0x7F, NULL, write_mask},
    {FSMSTAT0, 0x00, 0x00, read_state, NULL},
    {FSMSTAT1, 0x00, 0x00, read_status, NULL},
    {RSSI, 0x80, 0x00, read_rssi, NULL},
    {RSSISTAT, 0x00, 0x00, read_progress, NULL},
    {RXFIRST, 0x00, 0x00, read_progress, NULL},
    {RXFIFOCNT, 0x00, 0x00, read_progress, NULL},
    {TXFIFOCNT, 0x00, 0x00, read_progress, NULL},
    {RXENABLE, 0x00, 0x00, NULL, NULL},
    {FRMCTRL0, 0x40, 0xFF, NULL, write_setting},
    {FRMCTRL1, 0x01, 0x07, NULL, write_setting},
    {MDMCTRL0, 0x85, 0xFF, NULL, write_setting},
    {MDMCTRL1, 0x14, 0x3F, NULL, write_setting},
    {FRMFILT0, 0x0D, 0x7F, NULL, NULL},
    {FRMFILT1, 0x78, 0xFE, NULL, NULL},
    {SRCMATCH, 0x07, 0x07, NULL, NULL},
    {FREQCTRL, 0x0B, 0x7F, NULL, write_frequency},
    {TXPOWER, 0xF5, 0xFF, NULL, NULL},
    {TXCTRL, 0x69, 0x7F, NULL, NULL},
    {FIFOPCTRL, 0x40, 0x7F, NULL, NULL},
    {FSMCTRL, 0x01, 0x03, NULL, NULL},
    {CCACTRL0, 0xE0, 0xFF, NULL, NULL},
    {AGCCTRL1, 0x11, 0x3F, NULL, NULL},
    {TXFILTCFG, 0x0F, 0x0F, NULL, NULL},
    {FSCAL1, 0x03, 0x03, NULL, NULL},
    {0},
};
