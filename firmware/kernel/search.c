/* Where a newcomer may be. A round has time for only some of the units, so the search goes on from round to round. */
#include "state.h"

/* The R2 sequence, which spreads any number of points evenly over a square. */
#define COLUMN_STEP 49471U
#define ROW_STEP 37345U

static void try_cell(uint8_t column, uint8_t row) STACKED
{
    kernel_pause();
    int16_t score = likelihood_score(column, row);
    if (score > kernel.found_score && kernel.bonus != OFF_FLOOR) {
        kernel.found_score = score;
        kernel.found[0] = column;
        kernel.found[1] = row;
    }
}

/* Returns the best score, and leaves its cell in kernel.found. */
int16_t search_floor(bool is_motion_needed) STACKED
{
    kernel.found_score = INT16_MIN;
    kernel.is_motion_needed = is_motion_needed;
    /* After a gap there is time, and the more pairs there are, the sharper the peak that must be found.
     * There is some too when the first person is about to be admitted, who must not start at a false peak. */
    uint16_t left = kernel.model.scan_units;
    if (kernel.after_gap)
        left = kernel.model.pair_count;
    else if (!kernel.awake_count && kernel.candidate_motion > kernel.model.enter_moving)
        left *= 4;
    for (; left; left--) {
        kernel.scan[0] += COLUMN_STEP;
        kernel.scan[1] += ROW_STEP;
        try_cell((uint8_t)(PRODUCT(kernel.scan[0] >> 8, kernel.model.cells[0]) >> 8),
                 (uint8_t)(PRODUCT(kernel.scan[1] >> 8, kernel.model.cells[1]) >> 8));
    }
    kernel.is_motion_needed = false;
    return kernel.found_score;
}
