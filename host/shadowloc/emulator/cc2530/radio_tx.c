/* The transmitter. It takes each byte from the FIFO only when the air needs it. */
#include "chip.h"

void radio_tx_push(chip_t *chip, uint8_t value)
{
    radio_t *radio = &chip->state.radio;
    if (radio->tx_count == FIFO_BYTES)
        radio_flag(chip, RFERRF, RFERR_TX_OVERFLOW);
    else
        REG(TX_FIFO_RAM + radio->tx_count++) = value;
}

void radio_tx_start(chip_t *chip)
{
    radio_t *radio = &chip->state.radio;
    radio_calibrate(chip);
    const moment_t start = chip->now + (moment_t)(chip->quirks.turnaround_us * MICROSECOND);
    frame_t *frame = medium_add(chip->medium, chip->index, radio->channel, medium_time(chip, start));
    frame->tx_power = REG(TXPOWER);
    frame->loss_db = pins_tx_loss_db(chip);
    radio->outgoing = frame;
    charge_settle(chip);
    radio->mode = RADIO_TX;
    chip_schedule(chip, EVENT_RADIO_TX, start + PREAMBLE_TIME);
}

/* Takes the carrier off the air. The caller says what the radio does next. */
void radio_tx_abort(chip_t *chip)
{
    radio_t *radio = &chip->state.radio;
    if (radio->outgoing) {
        radio->outgoing->end = medium_time(chip, chip->now);
        radio->outgoing = NULL;
        chip_schedule(chip, EVENT_RADIO_TX, NEVER);
    }
}

/* Comes at the end of the SFD, and then at the end of each byte. */
void radio_tx_event(chip_t *chip)
{
    radio_t *radio = &chip->state.radio;
    frame_t *frame = radio->outgoing;
    const int length = frame->bytes[0];
    if (!frame->sent) {
        timer2_capture(chip);
        radio_flag(chip, RFIRQF0, RF0_SFD);
    } else if (frame->sent > length) {
        frame->whole = true;
        radio_tx_abort(chip);
        radio_flag(chip, RFIRQF1, RF1_TXDONE);
        radio_rest(chip);
        return;
    }
    if (!frame->sent || frame->sent <= length - CRC_BYTES) {
        if (frame->sent >= radio->tx_count) {
            radio_tx_abort(chip);
            radio->mode = RADIO_TX_UNDERFLOW;
            radio_flag(chip, RFERRF, RFERR_TX_UNDERFLOW);
            return;
        }
        frame->bytes[frame->sent] = REG(TX_FIFO_RAM + frame->sent);
    }
    if (frame->bytes[0] <= CRC_BYTES || frame->bytes[0] >= FIFO_BYTES)
        chip_fault(chip, "a frame is sent with the length %d, outside 3 to 127", frame->bytes[0]);
    frame->sent++;
    chip_schedule(chip, EVENT_RADIO_TX, chip->now + BYTE_TIME);
}
