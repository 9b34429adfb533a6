#include "sink/models.h"

#include <stddef.h>
#include <string.h>

#include "board/chip.h"
#include "board/flash.h"
#include "net/serial.h"
#include "sink/crc32.h"
#include "sink/flash_map.h"

#define SLOT_PAGES ((uint8_t)(FLASH_MAP_SLOT_BYTES / FLASH_PAGE_BYTES))
#define FIRST_SLOT ((uint8_t)(FLASH_MAP_FIRST_SLOT / FLASH_PAGE_BYTES))
#define SECOND_SLOT (FIRST_SLOT + SLOT_PAGES)
#define CHUNKS_PER_PAGE (FLASH_PAGE_BYTES / SERIAL_CHUNK_BYTES)
#define CHECKED_FROM offsetof(model_header_t, size_bytes)

_Static_assert(FLASH_MAP_SLOT_BYTES == (uint32_t)MODEL_SINK_PAGES * MODEL_PAGE_BYTES, "a slot holds a model");
#ifdef MODEL_ADDRESS
_Static_assert(MODEL_ADDRESS == FLASH_MAP_FIRST_SLOT, "a compiled-in model lies in the first slot");
#endif

XDATA model_facts_t model;

static XDATA uint8_t slot; /* the first page of the one in use */
static XDATA uint16_t pushed_chunks;

uint8_t models_spare_page(void)
{
    return slot == FIRST_SLOT ? SECOND_SLOT : FIRST_SLOT;
}

const uint8_t XDATA *kernel_model_page(uint8_t page)
{
    return flash_view(slot + page * (MODEL_PAGE_BYTES / FLASH_PAGE_BYTES));
}

const model_header_t XDATA *models_header(void)
{
    return (const model_header_t XDATA *)flash_view(slot);
}

uint8_t models_spare_end_page(void)
{
    return models_spare_page() + SLOT_PAGES;
}

static bool slot_is_whole(void) STACKED
{
    static XDATA uint32_t left;
    left = models_header()->size_bytes;
    if (models_header()->magic != MODEL_MAGIC || left < sizeof(model_header_t) || left > FLASH_MAP_SLOT_BYTES)
        return false;
    crc32_start();
    uint8_t skipped = CHECKED_FROM;
    for (uint8_t page = slot; left; page++) {
        uint16_t count = left < FLASH_PAGE_BYTES ? left : FLASH_PAGE_BYTES;
        left -= count;
        crc32_add(flash_view(page) + skipped, count - skipped);
        skipped = 0;
        chip_feed_watchdog();
    }
    return crc32_result() == models_header()->crc32;
}

static void read_config(const model_header_t XDATA *header) STACKED
{
    uint8_t i, cycle = 0;
    memset(&model.config, 0, sizeof model.config);
    for (i = 0; i < header->node_count; i++) {
        uint8_t bit = header->node_ids[i] - header->node_ids[0];
        if (bit >= CONFIG_MAX_NODES)
            return;
        model.config.node_mask |= (uint32_t)1 << bit;
    }
    for (uint8_t bit = 0; bit < CONFIG_MAX_CHANNELS; bit++) {
        for (i = 0; i < header->channel_count; i++) {
            if (header->channels[i] == (uint8_t)(CONFIG_FIRST_CHANNEL + bit)) {
                model.config.channel_mask |= 1u << bit;
                model.channel_index[cycle++] = i;
                break;
            }
        }
    }
    model.config.first_node_id = header->node_ids[0];
    model.config.round_period_ms = header->round_period_ms;
    model.config.tx_power_half_dbm = header->tx_power_half_dbm;
    model.idle_period = header->idle_period;
}

static uint8_t open_slot(uint8_t first_page) STACKED
{
    slot = first_page;
    model.is_open = false;
    if (!slot_is_whole())
        return SERIAL_RESULT_DAMAGED;
    switch (kernel_open()) {
    case KERNEL_OPENED:
        break;
    case KERNEL_OTHER_VERSION:
        return SERIAL_RESULT_OTHER_VERSION;
    case KERNEL_TOO_LARGE:
        return SERIAL_RESULT_TOO_LARGE;
    default:
        return SERIAL_RESULT_DAMAGED;
    }
    model.is_open = true;
    model.crc32 = models_header()->crc32;
    read_config(models_header());
    return SERIAL_RESULT_DONE;
}

void models_open(void)
{
    if (open_slot(FIRST_SLOT) != SERIAL_RESULT_DONE)
        open_slot(SECOND_SLOT);
}

void models_begin_push(void)
{
    pushed_chunks = 0;
}

uint8_t models_add_chunk(uint32_t offset, const uint8_t XDATA *bytes) STACKED
{
    if (offset >= FLASH_MAP_SLOT_BYTES)
        return SERIAL_RESULT_TOO_LARGE;
    if (offset % SERIAL_CHUNK_BYTES)
        return SERIAL_RESULT_MALFORMED;
    uint16_t chunk = offset / SERIAL_CHUNK_BYTES;
    if (chunk != pushed_chunks)
        return chunk < pushed_chunks ? SERIAL_RESULT_DONE : SERIAL_RESULT_OUT_OF_TURN;
    uint8_t page = models_spare_page() + chunk / CHUNKS_PER_PAGE;
    uint16_t page_offset = chunk % CHUNKS_PER_PAGE * SERIAL_CHUNK_BYTES;
    if (page_offset == 0)
        flash_erase(page);
    flash_write(page, page_offset, bytes, SERIAL_CHUNK_BYTES);
    pushed_chunks++;
    return SERIAL_RESULT_DONE;
}

uint8_t models_end_push(void) STACKED
{
    if (!pushed_chunks)
        return SERIAL_RESULT_OUT_OF_TURN;
    uint8_t old_slot = slot;
    uint8_t result = open_slot(models_spare_page());
    if (result == SERIAL_RESULT_DONE)
        flash_erase(old_slot);
    else
        open_slot(old_slot);
    return result;
}
