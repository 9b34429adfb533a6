/* Refuses a block whose sizes, indices or settings would lead the kernel outside the block, its own RAM or the
 * range of its numbers. shadowloc_codegen.proof bounds each sum for the blocks that codegen makes. */
#include "state.h"

#define TIME_MAX_MS 10000

static XDATA PER_THREAD uint32_t size_bytes;

static bool table_fits(table_ref_t table, uint16_t rows, uint16_t least_row_bytes) STACKED
{
    uint16_t row_bytes = table->row_bytes;
    if (row_bytes < least_row_bytes || row_bytes > MODEL_PAGE_BYTES || table->offset % 4 ||
        table->offset > MODEL_PAGE_BYTES - row_bytes || table->page_rows != MODEL_PAGE_BYTES / row_bytes ||
        table->first_page_rows != (MODEL_PAGE_BYTES - table->offset) / row_bytes)
        return false;
    uint16_t page = table->page;
    uint16_t end = table->offset + rows * row_bytes;
    if (rows > table->first_page_rows) {
        rows -= table->first_page_rows + 1;
        page += 1 + rows / table->page_rows;
        end = (rows % table->page_rows + 1) * row_bytes;
    }
    return page < 256 && (uint32_t)page * MODEL_PAGE_BYTES + end <= size_bytes;
}

static bool is_within(uint16_t value, uint16_t low, uint16_t high) STACKED
{
    return value >= low && value <= high;
}

static bool is_threshold(int16_t evidence) STACKED
{
    return evidence >= -THRESHOLD_MAX && evidence <= THRESHOLD_MAX;
}

static bool links_are_sound(void) STACKED
{
    uint16_t rows = PRODUCT(kernel.channel_count, kernel.node_count), links = 0;
    if (kernel.model.links.row_bytes % 4 || !table_fits(&kernel.model.links, rows, sizeof(link_row_t)) ||
        !table_fits(&kernel.model.baseline, rows, kernel.model.links.row_bytes / sizeof(link_entry_t)))
        return false;
    for (uint16_t index = 0; index < rows; index++) {
        const link_row_t XDATA *row = (const link_row_t XDATA *)table_row(&kernel.model.links, index);
        if (row->first_link != links || row->count >= kernel.node_count ||
            row->count >= kernel.model.links.row_bytes / sizeof(link_entry_t))
            return false;
        links += row->count;
        const link_entry_t XDATA *entry = (const link_entry_t XDATA *)(row + 1);
        for (uint8_t left = row->count; left; left--, entry++) {
            if (entry->sender >= kernel.node_count || entry->pair_offset % sizeof(pair_t) ||
                entry->pair_offset / sizeof(pair_t) >= kernel.model.pair_count)
                return false;
        }
    }
    return links == kernel.model.link_count;
}

static bool map_is_sound(void) STACKED
{
    uint16_t units = PRODUCT(kernel.model.cells[0], kernel.model.cells[1]);
    if (kernel.model.pair_count > MAP_MAX_PAIRS || !kernel.model.noise || !kernel.model.evidence_noise ||
        !is_within(kernel.model.belief_units, 1, WINDOW_UNITS) ||
        kernel.model.temper[SHADOW] + kernel.model.temper[MOTION] > 384 ||
        !is_within(kernel.model.velocity_ms, 4, TIME_MAX_MS) || kernel.model.diffusion > INT16_MAX / 2 ||
        kernel.model.lead > 1024 || kernel.model.apart > 4096 ||
        !table_fits(&kernel.model.units, units + 2, sizeof(unit_t) + kernel.model.pair_count) ||
        !table_fits(&kernel.model.stars, kernel.node_count, kernel.node_count) ||
        !table_fits(&kernel.model.combine, 1, 256))
        return false;
    while (units--) {
        if (((unit_ref_t)table_row(&kernel.model.units, units))->node >= kernel.node_count)
            return false;
    }
    for (uint8_t node = 0; node < kernel.node_count; node++) {
        rom_t star = table_row(&kernel.model.stars, node);
        if (*star >= kernel.node_count)
            return false;
        for (uint8_t left = *star; left; left--) {
            if (*++star >= kernel.model.pair_count)
                return false;
        }
    }
    return true;
}

static bool pgfe_is_sound(void) STACKED
{
    return is_within(kernel.model.pgfe_links, 1, kernel.model.pair_count) && kernel.model.pgfe_input_shift < 32 &&
           kernel.model.pgfe_output_shift < 32 && kernel.model.intercepts.row_bytes % 2 == 0 &&
           kernel.model.pgfe_weights.row_bytes % 4 == 0 &&
           table_fits(&kernel.model.intercepts, kernel.model.pair_count, 4) &&
           table_fits(&kernel.model.pgfe_weights, kernel.model.pgfe_hidden, 8 + 6 * kernel.model.pgfe_links) &&
           table_fits(&kernel.model.sigmoid, 1, 2 * (SIGMOID_STEPS + 1));
}

bool model_is_sound(uint32_t block_bytes) STACKED
{
    size_bytes = block_bytes;
    if (!is_within(kernel.node_count, 2, KERNEL_MAX_NODES) ||
        !is_within(kernel.channel_count, 1, KERNEL_MAX_CHANNELS) ||
        !is_within(kernel.model.pair_count, 1, PRODUCT(kernel.node_count, kernel.node_count - 1) / 2) ||
        !is_within(kernel.model.cells[0], 1, GRID_MAX_SIDE) || !is_within(kernel.model.cells[1], 1, GRID_MAX_SIDE) ||
        !is_within(kernel.model.gap_ms, 1, TIME_MAX_MS) || !is_within(kernel.model.evidence_ms, 1, TIME_MAX_MS) ||
        !is_within(kernel.model.change_max_db, 1, 63) || kernel.model.mismatch_half_db > 126 ||
        !kernel.model.most_people || kernel.model.origin_mm[0] / (1L << 30) || kernel.model.origin_mm[1] / (1L << 30) ||
        !is_threshold(kernel.model.enter) || !is_threshold(kernel.model.enter_moving) ||
        !is_threshold(kernel.model.leave) ||
        (kernel.model.ignored_edges && (kernel.model.ignored.row_bytes != sizeof(edge_t) ||
                                        !table_fits(&kernel.model.ignored, kernel.model.ignored_edges, 0))) ||
        !table_fits(&kernel.model.roots, 1, 2 * 256) || !links_are_sound())
        return false;
    if (kernel.method == MODEL_METHOD_MAP)
        return map_is_sound();
    return kernel.method == MODEL_METHOD_PGFE && pgfe_is_sound();
}
