/* Runs a sink on random air and random commands, over a kernel that checks its arguments.
 * Prints how many readings the kernel was given, and how many chunks were written to flash. */
#include <stddef.h>

#include "board/chip.h"
#include "board/flash.h"
#include "board/uart.h"
#include "fuzz.h"
#include "sink/clock.h"
#include "sink/commands.h"
#include "sink/crc32.h"
#include "sink/flash_map.h"
#include "sink/leader.h"
#include "sink/models.h"
#include "sink/outbox.h"
#include "sink/pace.h"
#include "sink/pipeline.h"
#include "sink/session.h"

#define NODES 5
#define CHANNELS 2

static uint8_t flash[FLASH_MAP_FIRST_SLOT + 2 * FLASH_MAP_SLOT_BYTES];
static unsigned long readings, flash_writes;

static uint8_t *stored(uint8_t page)
{
    assert(page >= FLASH_MAP_FIRST_SLOT / FLASH_PAGE_BYTES);
    return flash + page * FLASH_PAGE_BYTES;
}

const uint8_t *flash_view(uint8_t page)
{
    return stored(page);
}

void flash_erase(uint8_t page)
{
    memset(stored(page), 0xFF, FLASH_PAGE_BYTES);
}

void flash_write(uint8_t page, uint16_t offset, const uint8_t *bytes, uint16_t count)
{
    memcpy(stored(page) + offset, bytes, count);
    flash_writes++;
}

uint8_t uart_input[UART_INPUT_BYTES];
volatile uint8_t uart_input_count;

void uart_drop_input(uint8_t count)
{
    assert(count <= uart_input_count);
    uart_input_count -= count;
    memmove(uart_input, uart_input + count, uart_input_count);
}

bool uart_is_sending(void)
{
    return fuzz_one_in(2);
}

void uart_send(const uint8_t *bytes, uint8_t count)
{
    uint8_t copy[UINT8_MAX];
    assert(count);
    memcpy(copy, bytes, count);
}

void chip_feed_watchdog(void) {}
void selftest_run(void) {}

const char *chip_reset_name(void)
{
    return "power";
}

const char *power_on_explain(uint8_t fault)
{
    assert(fault);
    return "a fault";
}

bool chip_has_256_kb(void)
{
    return true;
}

uint8_t kernel_open(void)
{
    return KERNEL_OPENED;
}

void kernel_add_readings(uint8_t channel, uint8_t receiver, uint8_t first, uint8_t count,
                         const int8_t *rss_dbm)
{
    assert(channel < CHANNELS && receiver < NODES && count && first + count <= NODES);
    int8_t copy[NODES];
    memcpy(copy, rss_dbm, count);
    readings += count;
}

void kernel_end_round(uint16_t elapsed_ms)
{
    (void)elapsed_ms;
}

void kernel_drop_round(void) {}

const kernel_fix_t *kernel_locate(void)
{
    static kernel_fix_t fix;
    while (!fuzz_one_in(8)) {
        fuzz_air();
        leader_on_alarm();
        kernel_pause();
    }
    fuzz_fill(&fix, sizeof fix);
    fix.status %= KERNEL_STATUS_MISMATCH + 1;
    fix.count %= KERNEL_MAX_PEOPLE + 1;
    return &fix;
}

int8_t *kernel_baseline(void)
{
    static int8_t baseline[NODES * (NODES - 1) * CHANNELS];
    return baseline;
}

uint16_t kernel_baseline_bytes(void)
{
    return NODES * (NODES - 1) * CHANNELS;
}

static void store_model(void)
{
    model_header_t header = {.magic = MODEL_MAGIC,
                             .size_bytes = sizeof header,
                             .node_count = NODES,
                             .channel_count = CHANNELS,
                             .node_ids = {1, 2, 5, 9, 32},
                             .channels = {26, 11}};
    crc32_start();
    crc32_add((const uint8_t *)&header + 8, sizeof header - 8);
    header.crc32 = crc32_result();
    memcpy(flash + FLASH_MAP_FIRST_SLOT, &header, sizeof header);
}

/* Returns the payload's length. */
static uint8_t make_payload(uint8_t type, uint8_t *payload)
{
    switch (type) {
    case SERIAL_START:
        fuzz_config((config_t *)payload);
        if (fuzz_one_in(2))
            memcpy(payload, &model.config, sizeof model.config);
        return sizeof(serial_start_t);
    case SERIAL_PUSH_CHUNK:
        if (!fuzz_one_in(8))
            ((serial_chunk_t *)payload)->offset = fuzz_byte() % 2 * SERIAL_CHUNK_BYTES;
        return sizeof(serial_chunk_t);
    case SERIAL_REPLAY_ROWS:
        payload[0] %= CHANNELS + 1;
        payload[1] %= NODES + 1;
        return 2 + fuzz_byte() % 12 * NODES;
    case SERIAL_SURVEY:
        payload[0] %= 32;
        return sizeof(serial_survey_t);
    case SERIAL_CALL:
        payload[0] %= 32;
        return sizeof(serial_call_t);
    case SERIAL_RELAY:
        payload[0] %= 32;
        ((serial_relay_t *)payload)->listen_ms %= 16;
        return offsetof(serial_relay_t, orders) + fuzz_byte() % 4 * sizeof(update_frame_t);
    case SERIAL_ECHO:
        return SERIAL_ECHO_BYTES;
    default:
        return type == SERIAL_REPLAY_ROUND ? sizeof(serial_replay_round_t) : 0;
    }
}

static void fuzz_serial(void)
{
    uint8_t frame[SERIAL_MAX_PAYLOAD_BYTES + SERIAL_FRAMING_BYTES];
    serial_header_t *header = (serial_header_t *)frame;
    fuzz_fill(frame, sizeof frame);
    if (!fuzz_one_in(20))
        header->type %= SERIAL_RELAY + 2;
    header->payload_bytes %= SERIAL_MAX_PAYLOAD_BYTES + 1;
    if (!fuzz_one_in(5))
        header->payload_bytes = make_payload(header->type, frame + sizeof *header);
    uint8_t length = serial_finish_frame(frame);
    if (fuzz_one_in(10))
        frame[fuzz_byte() % length] = fuzz_byte();
    if (fuzz_one_in(20))
        length = fuzz_byte() % length;
    for (uint8_t i = 0; i < length && uart_input_count < UART_INPUT_BYTES; i++)
        uart_input[uart_input_count++] = frame[i];
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    store_model();
    session_start(SERIAL_FAULT_NONE);
    for (long step = atol(argv[1]); step; step--) {
        fuzz_now_ticks += 1u << (fuzz_byte() % 25);
        if (step / 1000 % 2 && fuzz_one_in(3))
            fuzz_serial();
        fuzz_is_updating = !leader_is_running;
        fuzz_air();
        leader_on_alarm();
        if (clock_second_passed()) {
            session_on_second();
            leader_on_second();
            pace_on_second();
            pipeline_on_second();
        }
        commands_serve();
        if (fuzz_one_in(4))
            pipeline_serve();
        pace_serve();
        outbox_flush();
    }
    printf("%lu %lu\n", readings, flash_writes);
    return 0;
}
