#include "board/probes/probes.h"

#include <cc2530.h>
#include <string.h>

#include "board/aes.h"
#include "board/chip.h"
#include "board/flash.h"
#include "board/front_end.h"
#include "board/timer.h"
#include "board/uart.h"
#include "board/wait.h"

#define AES_READY 0x08
#define TEST_CHANNEL 25
#define UNUSED_FRAME_TYPE 0x07
#define FLASH_TEST_BYTES 32

extern const CODE uint8_t aes_pauses[2];
void probe_aes_block(uint8_t XDATA *block);
void probe_loop(void);

static const CODE uint8_t any_key[AES_BLOCK_BYTES] = {1};

volatile XDATA bool probes_await_handler;
static XDATA bool uart_got_in;

/* By the sleep timer, so that it ends whatever Timer 2 does. A tick is 30.5 us. */
static void wait_sleep_ticks(uint16_t ticks) STACKED
{
    for (uint8_t last = ST0; ticks; ticks--) {
        while (ST0 == last) {
        }
        last++;
    }
}

static void encrypt(uint8_t XDATA *block, uint8_t which, uint8_t pauses, uint8_t text) STACKED
{
    aes_load_key(any_key);
    block[0] = block[1] = 0;
    block[which] = PROBES_MOST_PAUSES - pauses;
    block[2] = text;
    probe_aes_block(block);
}

/* Each try has a text of its own, or the last one's result might pass for the answer. */
static uint8_t least_pauses(uint8_t XDATA *blocks, uint8_t which) STACKED
{
    uint8_t least = PROBES_NEVER_RIGHT;
    for (uint8_t pauses = PROBES_MOST_PAUSES; least; least = pauses--) {
        encrypt(blocks, which, pauses, pauses);
        encrypt(blocks + AES_BLOCK_BYTES, which, PROBES_MOST_PAUSES, pauses);
        if (memcmp(blocks, blocks + AES_BLOCK_BYTES, AES_BLOCK_BYTES))
            break;
    }
    return least;
}

static void try_aes(probes_t XDATA *results, uint8_t XDATA *blocks) STACKED
{
    for (uint8_t which = 0; which < 2; which++) {
        results->aes_pauses_needed[which] = least_pauses(blocks, which);
        results->aes_pauses_made[which] = aes_pauses[which];
    }
    aes_load_key(any_key);
    aes_start(blocks);
    wait_sleep_ticks(4);
    results->aes_ready_before_read = ENCCS & AES_READY;
    aes_xor_result(blocks);
    wait_sleep_ticks(4);
    results->aes_ready_after_read = ENCCS & AES_READY;
}

static void time_timer_and_loop(probes_t XDATA *results) STACKED
{
    wait_sleep_ticks(1);
    uint32_t start = timer_now();
    wait_sleep_ticks(PROBES_SLEEP_TICKS);
    results->timer_ticks = timer_now() - start;

    uint16_t before = timer_now();
    uint16_t between = timer_now();
    probe_loop();
    uint16_t after = timer_now();
    results->loop_ticks = (after - between) - (between - before); /* less the time of reading the timer */
}

static uint16_t time_turnaround(radio_frame_t XDATA *frame) STACKED
{
    frame->length = 1;
    frame->bytes[0] = UNUSED_FRAME_TYPE;
    front_end_set_power(INT8_MIN);
    radio_tune(TEST_CHANNEL);
    radio_load(frame);
    WAIT_UNTIL((timer_now() & 0xC000) == 0x4000); /* well clear of the timer's wraps */
    uint16_t before = timer_now();
    radio_send();
    uint16_t after = timer_now();
    wait_sleep_ticks(20); /* the frame is over, and the receiver cannot yet have seen another's delimiter */
    radio_off();
    return (uint16_t)timer_at_delimiter() - before - (uint16_t)(after - before) / 2;
}

void probes_in_handler(void) STACKED
{
    uint8_t count = uart_input_count;
    URX0IF = 1;
    wait_sleep_ticks(2);
    uart_got_in = !URX0IF; /* entering its handler clears the flag */
    URX0IF = 0;
    uart_input_count = count;
    probes_await_handler = false;
}

void probes_run(probes_t XDATA *results, radio_frame_t XDATA *scratch) STACKED
{
    results->chip_id = CHIPID;
    results->chip_version = CHVER;
    results->chip_info = CHIPINFO0;

    chip_disable_interrupts();
    try_aes(results, scratch->bytes);
    time_timer_and_loop(results);
    results->turnaround_ticks = time_turnaround(scratch);
    chip_enable_interrupts();

    uart_got_in = false;
    probes_await_handler = true;
    wait_sleep_ticks(200); /* three of the timer's interrupts */
    probes_await_handler = false;
    results->uart_interrupts_timer = uart_got_in;
}

/* Half of the bytes go either side of the boundary between two pages. */
void probes_try_flash(probes_t XDATA *results, uint8_t XDATA *scratch, uint8_t page) STACKED
{
    flash_erase(page);
    uint32_t start = timer_now();
    flash_erase(page + 1);
    results->erase_ticks = timer_now() - start;

    for (uint8_t i = 0; i < FLASH_TEST_BYTES; i++)
        scratch[i] = i & 1 ? ~i : i;
    uint16_t offset = FLASH_PAGE_BYTES - FLASH_TEST_BYTES / 2;
    flash_write(page, offset, scratch, FLASH_TEST_BYTES);
    results->wrong_flash_bytes = 0;
    for (uint8_t i = 0; i < FLASH_TEST_BYTES; i++, offset++) {
        if (flash_view(page + offset / FLASH_PAGE_BYTES)[offset % FLASH_PAGE_BYTES] != scratch[i])
            results->wrong_flash_bytes++;
    }
}
