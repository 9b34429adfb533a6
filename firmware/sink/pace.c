#include "sink/pace.h"

#include "net/schedule.h"
#include "sink/leader.h"
#include "sink/session.h"

static XDATA uint8_t quiet_s, last_count;

void pace_restart(void)
{
    quiet_s = 0;
}

/* Rounds that are far apart show no motion, so a newcomer may show only in the count. A method that cannot tell
 * who moves keeps the site's rate while anyone is there. */
void pace_on_fix(const kernel_fix_t XDATA *fix) STACKED
{
    bool stirs = fix->count != last_count;
    last_count = fix->count;
    for (uint8_t i = 0; i < last_count; i++)
        stirs |= !fix->is_detailed || fix->moving[i];
    if (stirs)
        quiet_s = 0;
}

void pace_on_second(void)
{
    if (quiet_s < SCHEDULE_QUIET_S && session.is_locating)
        quiet_s++;
}

void pace_serve(void) STACKED
{
    if (!session.network.idle_period)
        return;
    if (quiet_s == SCHEDULE_QUIET_S)
        leader_try_period((uint16_t)(session.network.idle_period * (uint8_t)MODEL_IDLE_STEP_MS));
    else
        leader_try_period(session.network.config.round_period_ms);
}
