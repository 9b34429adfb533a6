#include "fuzz.h"

#include <cc2530.h>

#include "board/aes.h"
#include "board/chip.h"
#include "board/timer.h"
#include "net/schedule.h"
#include "net/update.h"

uint8_t fuzz_byte(void)
{
    return (uint8_t)(rand() >> 8);
}

void fuzz_fill(void *bytes, size_t count)
{
    while (count--)
        ((uint8_t *)bytes)[count] = fuzz_byte();
}

bool fuzz_one_in(unsigned count)
{
    return (unsigned)rand() % count == 0;
}

void fuzz_config(config_t *config)
{
    fuzz_fill(config, sizeof *config);
    config->node_mask = fuzz_one_in(8) ? UINT32_MAX : config->node_mask >> fuzz_byte() % 32;
    config->channel_mask >>= fuzz_byte() % 17;
    config->first_node_id *= fuzz_one_in(4);
    config->round_period_ms = fuzz_one_in(4) ? config->round_period_ms : 0;
}

/* The cipher gives zeros, so a tag of zeros is genuine and random frames get past it. */

void aes_start(const uint8_t *block)
{
    for (int i = 0; i < AES_BLOCK_BYTES; i++)
        unused_register = block[i];
}

void aes_chain(const uint8_t *block)
{
    aes_start(block);
}

void aes_xor_result(uint8_t *block)
{
    aes_start(block);
}

volatile uint8_t unused_register, RXFIFOCNT, RFERRF;
unsigned long fuzz_frames_loaded;
static uint8_t fifo[128];
static unsigned fifo_read;

volatile uint8_t *fifo_register(void)
{
    return fifo_read < RXFIFOCNT ? &fifo[fifo_read++] : &unused_register;
}

void radio_read_fifo(radio_frame_t *frame)
{
    assert(frame->length >= 1 && fifo_read + frame->length + 2 <= RXFIFOCNT);
    for (unsigned i = 0; i < frame->length; i++)
        frame->bytes[i] = RFD;
}

void radio_write_fifo(const radio_frame_t *frame)
{
    assert(frame->length >= 1 && frame->length <= RADIO_MAX_FRAME_BYTES);
    fuzz_frames_loaded++;
}

bool fuzz_is_updating;

static uint8_t make_update_frame(update_frame_t *frame)
{
    static uint16_t number;
    update_command_t *command = (update_command_t *)frame->text;
    frame->header = fuzz_one_in(4) ? UPDATE_ANSWER : UPDATE_ORDER;
    frame->number = ++number;
    command->kind = fuzz_one_in(10) ? UPDATE_ASK + fuzz_byte() % 3 : command->kind >> fuzz_byte() % 16;
    command->kind = fuzz_one_in(500) ? UPDATE_LEAVE : command->kind;
    command->window %= 8;
    command->chunks = command->chunks >> fuzz_byte() % 16 << fuzz_byte() % 3;
    return sizeof *frame;
}

static uint8_t make_sound_frame(air_frame_t *frame)
{
    if (fuzz_is_updating)
        return make_update_frame((update_frame_t *)frame->body.bytes);
    if (fuzz_one_in(3)) {
        frame->body.header = AIR_BEACON;
        fuzz_config(&frame->body.beacon.notice.config);
        frame->body.beacon.notice.position &= fuzz_byte() & fuzz_byte();
        return sizeof(air_beacon_t);
    }
    if (fuzz_one_in(4)) {
        frame->body.header = AIR_JOIN;
        return sizeof(air_join_t);
    }
    frame->body.header = (frame->body.header & AIR_TICKET_MASK) | AIR_TYPE;
    return AIR_REPORT_BYTES(schedule.node_count);
}

void fuzz_air(void)
{
    fuzz_fill(fifo, sizeof fifo);
    fifo_read = 0;
    RXFIFOCNT = fuzz_byte() % (sizeof fifo + 1);
    RFERRF = fuzz_one_in(50) ? fuzz_byte() : 0;
    if (fuzz_one_in(3))
        return;
    uint8_t length = make_sound_frame((air_frame_t *)fifo);
    memset(fifo + 1 + length - CCM_TAG_BYTES, 0, CCM_TAG_BYTES);
    fifo[0] = length + 2;
    fifo[length + 2] |= 0x80;
    if (fuzz_one_in(4))
        fifo[fuzz_byte() % (length + 3)] = fuzz_byte();
    if (!fuzz_one_in(8))
        RXFIFOCNT = length + 3;
}

uint32_t fuzz_now_ticks;

const uint8_t *chip_ieee_address(void)
{
    static const uint8_t address[AIR_ADDRESS_BYTES];
    return address;
}

uint32_t timer_now(void)
{
    return fuzz_now_ticks += 100000; /* so that a wait ends */
}

uint32_t timer_at_delimiter(void)
{
    return fuzz_now_ticks;
}

void timer_set_alarm(uint32_t ticks)
{
    (void)ticks;
}

bool timer_alarm_was_late(void)
{
    return fuzz_one_in(20);
}

void chip_enable_interrupts(void) {}
void chip_disable_interrupts(void) {}

uint8_t chip_reset_cause(void)
{
    return 0;
}

uint8_t chip_supply(void)
{
    return fuzz_byte();
}

int32_t timer_until_alarm(void)
{
    return (int32_t)fuzz_byte() * 1000;
}
