/* Opening a model, and turning a closed round into a fix. */
#include "state.h"

_Static_assert(sizeof(model_settings_t) % 4 == 0, "the host would pad the settings, and SDCC would not");

#ifdef KERNEL_ARENA_BYTES
XDATA kernel_state_t kernel;
static XDATA uint8_t arena[KERNEL_ARENA_BYTES];
#else
#define arena (kernel_instance->arena)
#endif

#define MISMATCH_VOTE 4096

/* Shares out the arena. shadowloc_codegen.budget predicts the same sum. */
static uint8_t lay_out_ram(void) STACKED
{
    bool is_map = kernel.method == MODEL_METHOD_MAP;
    uint16_t feature_bytes = is_map ? 256 : kernel.model.pair_count;
    uint16_t own_bytes = is_map ? sizeof(window_t) : 6 * kernel.model.pgfe_links;
    uint16_t pair_bytes = kernel.model.pair_count * sizeof(pair_t);
    uint16_t before_links = (is_map ? MAP_PAGES * 256 : 2 * feature_bytes) + own_bytes + pair_bytes;
    if (255UL + before_links + 3UL * kernel.model.link_count > sizeof arena)
        return KERNEL_TOO_LARGE;
    clear_bytes(arena, sizeof arena);
    bytes_t first = arena;
    kernel.pages = first + (uint8_t)(0 - (uint8_t)(uintptr_t)first);
    kernel.features[SHADOW] = is_map ? kernel.pages + 2 * 256 : kernel.pages;
    kernel.features[MOTION] = kernel.features[SHADOW] + feature_bytes;
    first = kernel.features[MOTION] + feature_bytes;
    kernel.window = (window_t XDATA *)first;
    kernel.pgfe_inputs = (int16_t XDATA *)first;
    kernel.pairs = (pair_t XDATA *)(first + own_bytes);
    kernel.links = (link_t XDATA *)(kernel.pages + before_links);
    kernel.notes = (int8_t XDATA *)(kernel.links + kernel.model.link_count);
    return KERNEL_OPENED;
}

uint8_t kernel_open(void)
{
    const model_header_t XDATA *header = (const model_header_t XDATA *)kernel_model_page(0);
    if (header->magic != MODEL_MAGIC)
        return KERNEL_NOT_A_MODEL;
    if (header->version != MODEL_VERSION)
        return KERNEL_OTHER_VERSION;
    clear_bytes((bytes_t)&kernel, sizeof kernel);
    kernel.method = header->method;
    kernel.node_count = header->node_count;
    kernel.channel_count = header->channel_count;
    copy_bytes((bytes_t)&kernel.model, (rom_t)(header + 1), sizeof kernel.model);
    if (!model_is_sound(header->size_bytes))
        return KERNEL_NOT_A_MODEL;
    if (kernel.model.most_people > KERNEL_MAX_PEOPLE || lay_out_ram() != KERNEL_OPENED)
        return KERNEL_TOO_LARGE;
    features_open();
    if (kernel.method == MODEL_METHOD_MAP)
        copy_bytes(kernel.pages + 256, table_row(&kernel.model.combine, 0), 256);
    kernel.misses.pages = kernel.pages;
    kernel.misses.pair_count = (uint8_t)kernel.model.pair_count;
    kernel.elapsed_ms = UINT16_MAX;
    return KERNEL_OPENED;
}

static int32_t to_mm(int16_t position) STACKED
{
    int32_t size = (int32_t)wide_product((uint16_t)(position < 0 ? -position : position), kernel.model.cell_mm);
    return position < 0 ? -size : size;
}

static void list_people(void) STACKED
{
    uint8_t number = 0;
    FOR_EACH_PLACE(person) {
        number++;
        if (person->presence == ABSENT)
            continue;
        int16_t x = belief_report(person, 0), y = belief_report(person, 1);
        if (is_ignored(x, y))
            continue;
        uint8_t place = kernel.fix.count++;
        kernel.fix.number[place] = number;
        kernel.fix.x_mm[place] = kernel.model.origin_mm[0] + to_mm(x);
        kernel.fix.y_mm[place] = kernel.model.origin_mm[1] + to_mm(y);
        if (kernel.fix.is_detailed) {
            uint32_t radius_mm = wide_product(belief_radius(person), kernel.model.cell_mm);
            kernel.fix.radius_mm[place] = radius_mm >> 16 ? UINT16_MAX : (uint16_t)radius_mm;
            kernel.fix.moving[place] = person->presence == RESTING ? person->stirs : person->evidence[MOTION] > 0;
        }
    }
}

static uint8_t locate(void) STACKED
{
    if (kernel.heard_pairs < 2 || kernel.heard_pairs < kernel.model.pair_count / 4)
        return KERNEL_STATUS_TOO_FEW_LINKS;
    /* Half of the rounds start a mismatch, but one alone only if it is the first. An eighth keep it up. */
    int16_t vote = kernel.misfits ? MISMATCH_VOTE : kernel.mismatch > 0 ? -MISMATCH_VOTE / 7 : -MISMATCH_VOTE;
    kernel.mismatch += clamp(smoothed(kernel.mismatch, vote) - kernel.mismatch, -MISMATCH_VOTE, 2 * MISMATCH_VOTE / 3);
    if (kernel.mismatch > 0) {
        kernel.elapsed_ms = 0;
        kernel.was_walked_away = false; /* whoever is there when it ends has not been seen to arrive */
        return KERNEL_STATUS_MISMATCH;
    }
    if (kernel.method == MODEL_METHOD_PGFE)
        pgfe_step();
    else
        tracking_step();
    modes_plan();
    list_people();
    kernel.elapsed_ms = 0;
    if (kernel.crowded_ms && kernel.awake_count + kernel.resting_count == kernel.model.most_people)
        return KERNEL_STATUS_CROWDED;
    if (kernel.fix.count)
        return KERNEL_STATUS_OK;
    /* Someone may be where the links are down. */
    return 2 * kernel.heard_pairs < kernel.model.pair_count ? KERNEL_STATUS_TOO_FEW_LINKS : KERNEL_STATUS_NOBODY;
}

const kernel_fix_t XDATA *kernel_locate(void)
{
    clear_bytes((bytes_t)&kernel.fix, sizeof kernel.fix);
    kernel.fix.is_detailed = kernel.method == MODEL_METHOD_MAP;
    kernel.fix.status = locate();
    return &kernel.fix;
}
