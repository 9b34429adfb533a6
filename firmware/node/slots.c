/* A slot is unmarked before anything in it changes, and marked only by the program that runs in it.
 * Nothing here touches a page with running code. So a power cut at any point leaves a whole program. */
#include "node/slots.h"

#include "board/aes.h"
#include "board/chip.h"
#include "board/flash.h"
#include "board/loader/loader.h"
#include "net/ccm.h"

#define MOST_CHUNKS (LOADER_SLOT_BYTES / UPDATE_CHUNK_BYTES)
#define BYTES_OF(chunks) (((chunks) << 5) - ((chunks) << 2)) /* an interrupt may not multiply */
#define SPARE ((uint8_t)(loader_running_slot() ^ 1))

_Static_assert(BYTES_OF(1) == UPDATE_CHUNK_BYTES, "the shifts multiply by a chunk's size");
_Static_assert(sizeof slots_missing * 8 >= MOST_CHUNKS, "each chunk has a bit");

XDATA uint8_t slots_missing[SLOTS_WINDOWS * UPDATE_WINDOW_BYTES];

static XDATA uint16_t program_bytes, chunks_left;
static XDATA uint8_t mac[UPDATE_MAC_BYTES];

static uint8_t first_page(uint8_t slot) STACKED
{
    return slot ? LOADER_SECOND_SLOT / FLASH_PAGE_BYTES : LOADER_FIRST_SLOT / FLASH_PAGE_BYTES;
}

static uint8_t mark_page(uint8_t slot) STACKED
{
    return first_page(slot) - 1;
}

bool slots_begin(const update_command_t XDATA *command) STACKED
{
    uint16_t chunks = command->chunks;
    if (!chunks || chunks > MOST_CHUNKS || (chunks & 3))
        return false;
    chunks_left = chunks;
    program_bytes = BYTES_OF(chunks);
    for (uint8_t i = 0; i < sizeof mac; i++)
        mac[i] = command->mac[i];
    for (uint8_t i = 0; i < sizeof slots_missing; i++) {
        slots_missing[i] = chunks >= 8 ? 0xFF : chunks ? 0x0F : 0;
        chunks = chunks >= 8 ? chunks - 8 : 0;
    }
    /* Also pages that read as erased: one whose erase was cut short may not stay so. */
    uint8_t last_page = first_page(SPARE) + (program_bytes - 1) / FLASH_PAGE_BYTES;
    for (uint8_t page = mark_page(SPARE); page <= last_page; page++) {
        chip_feed_watchdog();
        flash_erase(page);
    }
    return true;
}

/* CCM's CBC-MAC, of the flash itself. Its nonce is this update's epoch and the slot. */
static bool matches_mac(void) STACKED
{
    ccm_nonce.flags = UPDATE_MAC_FLAGS;
    ccm_nonce.counter = 0;
    ccm_nonce.sender = SPARE;
    ccm_nonce.count_high = program_bytes >> 8;
    ccm_nonce.count_low = program_bytes & 0xFF;
    aes_start((uint8_t XDATA *)&ccm_nonce);
    ccm_nonce.count_high = 0;
    const uint8_t XDATA *program = flash_view(first_page(SPARE));
    for (uint16_t offset = 0; offset < program_bytes; offset += AES_BLOCK_BYTES)
        aes_chain(program + offset);
    aes_xor_result(mac);
    uint8_t difference = 0;
    for (uint8_t i = 0; i < sizeof mac; i++)
        difference |= mac[i];
    return !difference;
}

uint8_t slots_add_chunk(const update_chunk_t XDATA *chunk) STACKED
{
    uint16_t index = chunk->index;
    uint8_t bit = 1 << (index & 7);
    if (index >= MOST_CHUNKS || !(slots_missing[index >> 3] & bit))
        return UPDATE_RECEIVING;
    slots_missing[index >> 3] ^= bit;
    flash_write(first_page(SPARE), BYTES_OF(index), chunk->bytes, UPDATE_CHUNK_BYTES);
    if (--chunks_left)
        return UPDATE_RECEIVING;
    return matches_mac() ? UPDATE_CHECKED : UPDATE_DAMAGED;
}

void slots_keep(void) STACKED
{
    static XDATA uint32_t mark;
    uint8_t page = mark_page(loader_running_slot());
    mark = LOADER_MARK;
    flash_write(page, 0, (const uint8_t XDATA *)&mark, sizeof mark);
    if (*(const uint32_t XDATA *)flash_view(page) != LOADER_MARK) {
        loader_restart();
        return;
    }
    flash_erase(mark_page(SPARE));
    loader_on_trial = false;
}
