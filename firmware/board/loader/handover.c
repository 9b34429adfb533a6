#include <cc2530.h>

#include "board/loader/loader.h"

#define FLASH_SIZE 0x70 /* in CHIPINFO0 */
#define FLASH_32_KB 0x10

extern volatile XDATA struct {
    uint32_t mark;
    uint8_t slot_high;
} loader_request;

uint8_t loader_running_slot(void)
{
    return DPH1 == LOADER_SECOND_SLOT >> 8;
}

bool loader_has_two_slots(void)
{
    return (CHIPINFO0 & FLASH_SIZE) > FLASH_32_KB;
}

void loader_restart(void)
{
    EA = 0;
    for (;;) {
    }
}

void loader_try(void)
{
    loader_request.slot_high = loader_running_slot() ? LOADER_FIRST_SLOT >> 8 : LOADER_SECOND_SLOT >> 8;
    loader_request.mark = LOADER_MARK;
    loader_restart();
}
