/* Runs a node on random air. Prints how many frames it was led to send, and how often it wrote to flash. */
#include "board/aes.h"
#include "board/chip.h"
#include "board/flash.h"
#include "board/led.h"
#include "board/loader/loader.h"
#include "board/sleep.h"
#include "board/timer.h"
#include "board/uart.h"
#include "fuzz.h"
#include "node/follower.h"
#include "node/health.h"
#include "node/membership.h"
#include "node/search.h"
#include "node/sleeper.h"
#include "node/updater.h"

static uint8_t flash[LOADER_SECOND_SLOT + LOADER_SLOT_BYTES];
static uint8_t running_slot;
static unsigned long flash_writes;
bool loader_on_trial;

/* Only the spare slot and the two marks may ever change. */
static uint8_t *changeable(unsigned address, unsigned count)
{
    unsigned spare = running_slot ? LOADER_FIRST_SLOT : LOADER_SECOND_SLOT;
    unsigned running = running_slot ? LOADER_SECOND_SLOT : LOADER_FIRST_SLOT;
    if (loader_on_trial)
        assert(address + FLASH_PAGE_BYTES == spare || address + FLASH_PAGE_BYTES == running);
    else
        assert(address + FLASH_PAGE_BYTES >= spare && address + count <= spare + LOADER_SLOT_BYTES);
    return flash + address;
}

const uint8_t *flash_view(uint8_t page)
{
    return flash + page * FLASH_PAGE_BYTES;
}

void flash_erase(uint8_t page)
{
    memset(changeable(page * FLASH_PAGE_BYTES, FLASH_PAGE_BYTES), 0xFF, FLASH_PAGE_BYTES);
}

void flash_write(uint8_t page, uint16_t offset, const uint8_t *bytes, uint16_t count)
{
    memcpy(changeable(page * FLASH_PAGE_BYTES + offset, count), bytes, count);
    flash_writes++;
}

uint8_t loader_running_slot(void)
{
    return running_slot;
}

bool loader_has_two_slots(void)
{
    return true;
}

void loader_restart(void) {}
void loader_try(void) {}
void chip_feed_watchdog(void) {}

sleep_times_t sleep_times;

void sleep_for(uint32_t ticks)
{
    sleep_times.waking = fuzz_byte();
    sleep_times.slept = ticks + sleep_times.waking;
}

bool led_exists(void)
{
    return false;
}

bool uart_is_quiet(void)
{
    return true;
}

uint32_t timer_stop(void)
{
    return fuzz_now_ticks;
}

void timer_resume(uint32_t ticks)
{
    fuzz_now_ticks = ticks;
}

void aes_load_key(const uint8_t *key)
{
    (void)key;
}

void chip_idle(void) {}

static void start_update(void)
{
    air_notice_t call = {.admitted = CONFIG_FIRST_CHANNEL};
    running_slot = fuzz_one_in(2);
    loader_on_trial = fuzz_one_in(4);
    membership_rank = fuzz_byte() % CONFIG_MAX_NODES;
    membership_admission = AIR_FIRST_TICKET | membership_rank;
    follower_is_in_step = !updater_follow_call(&call);
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    search_start(CONFIG_FIRST_CHANNEL, 0);
    for (long step = atol(argv[1]); step; step--) {
        fuzz_now_ticks += 50000;
        if (step % 2000 == 0)
            start_update();
        fuzz_is_updating = updater_is_active;
        fuzz_air();
        if (fuzz_one_in(100)) {
            health_on_second();
            search_on_second();
        }
        sleeper_rest();
        if (updater_is_active)
            (fuzz_one_in(500) ? updater_on_alarm : updater_on_frame)();
        else if (!follower_is_in_step)
            (fuzz_one_in(2) ? search_on_frame : search_on_alarm)();
        else
            (fuzz_one_in(200) ? follower_on_frame : follower_on_alarm)();
    }
    printf("%lu %lu\n", fuzz_frames_loaded, flash_writes);
    return 0;
}
