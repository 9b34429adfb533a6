/* The areas in which nobody is reported, such as round a fan. Whatever moves there is still followed. */
#include "state.h"

/* By the even-odd rule: how many edges lie to the right of the position. */
bool is_ignored(int16_t x, int16_t y) STACKED
{
    bool is_inside = false;
    for (uint16_t index = 0; index < kernel.model.ignored_edges; index++) {
        const edge_t XDATA *edge = (const edge_t XDATA *)table_row(&kernel.model.ignored, index);
        if (y < edge->low[1] || y >= edge->high[1])
            continue;
        int32_t across = ((int32_t)edge->high[0] - edge->low[0]) * (uint16_t)(y - edge->low[1]);
        if (across > ((int32_t)x - edge->low[0]) * (uint16_t)(edge->high[1] - edge->low[1]))
            is_inside = !is_inside;
    }
    return is_inside;
}
