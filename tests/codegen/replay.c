/* A program of a user's: it knows only shadowloc.h. Rounds come in, and fixes go out as rows of int32_t.
 * On a computer they pass through stdin and stdout, and on an 8051 through fixed places in its RAM. */
#include "shadowloc.h"

typedef struct {
    uint32_t elapsed_ms;
    int8_t rss_dbm[SHADOWLOC_CHANNEL_COUNT][SHADOWLOC_NODE_COUNT][SHADOWLOC_NODE_COUNT];
} round_t;

#define RESULT_WORDS (2 + 5 * SHADOWLOC_MAX_PEOPLE)

#ifdef __SDCC
static volatile __xdata __at(TURN_ADDRESS) uint8_t is_waiting;
static __xdata __at(RESULT_ADDRESS) int32_t result[RESULT_WORDS];
static __xdata __at(ROUND_ADDRESS) round_t given;

static bool take_round(void)
{
    for (is_waiting = 1; is_waiting;) {
    }
    return true;
}
#define give_result()
#else
#include <stdio.h>
static int32_t result[RESULT_WORDS];
static round_t given;
#define take_round() fread(&given, sizeof given.elapsed_ms + sizeof given.rss_dbm, 1, stdin)
#define give_result() fwrite(result, sizeof result, 1, stdout)
#endif

int main(void)
{
    static shadowloc_fix_t fix;
    shadowloc_locate(0, &fix);
    if (fix.status != SHADOWLOC_STATUS_TOO_FEW_LINKS || shadowloc_add_readings(0, 0, given.rss_dbm[0][0]))
        return 1;
    if (!shadowloc_start() || shadowloc_add_readings(SHADOWLOC_CHANNEL_COUNT, 0, given.rss_dbm[0][0]) ||
        shadowloc_add_readings(0, SHADOWLOC_NODE_COUNT, given.rss_dbm[0][0]))
        return 2;
    while (take_round()) {
        for (uint8_t receiver = SHADOWLOC_NODE_COUNT; receiver--;) { /* not the order that the host takes */
            for (uint8_t channel = 0; channel < SHADOWLOC_CHANNEL_COUNT; channel++)
                shadowloc_add_readings(channel, receiver, given.rss_dbm[channel][receiver]);
        }
        shadowloc_locate(given.elapsed_ms, &fix);
        int32_t *word = result;
        *word++ = fix.status;
        *word++ = fix.count;
        for (const shadowloc_person_t *person = fix.people; person != fix.people + fix.count; person++) {
            *word++ = person->number;
            *word++ = person->x_mm;
            *word++ = person->y_mm;
            *word++ = person->radius_mm;
            *word++ = person->moving;
        }
        give_result();
    }
    return 0;
}
