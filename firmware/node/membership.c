#include "node/membership.h"

#include "board/chip.h"
#include "board/radio.h"
#include "net/schedule.h"
#include "node/health.h"

FAST uint8_t membership_rank;
XDATA uint8_t membership_admission;

static XDATA air_challenge_t challenge;
static XDATA uint8_t requests;
static XDATA air_frame_t incoming, outgoing; /* the readings gather in the outgoing report */

void membership_forget_readings(void) STACKED
{
    int8_t XDATA *reading = outgoing.body.report.rss_dbm;
    uint8_t left = sizeof outgoing.body.report.rss_dbm;
    do
        *reading++ = AIR_NOT_HEARD;
    while (--left);
}

void membership_reset(void)
{
    membership_admission = 0;
    requests = 0;
    membership_forget_readings();
    while (!radio_draw_random(challenge.bytes)) {
        /* Without noise there is no safe way to join. The watchdog ends this. */
    }
}

void membership_on_beacon(const air_notice_t XDATA *notice) STACKED
{
    uint8_t admitted = notice->admitted;
    /* Another board's challenge under this rank means a duplicate id: that board has the slot now. */
    if ((admitted & AIR_TICKET_MASK) && (admitted & AIR_RANK_MASK) == membership_rank)
        membership_admission = notice->echo == challenge.echo ? admitted : 0;
}

void membership_hear(uint8_t sender_rank) STACKED
{
    uint8_t sender = sender_rank;
    if (radio_receive(&incoming.raw) != RADIO_FRAME || sender == membership_rank ||
        membership_rank == SCHEDULE_NO_RANK || !air_open_report(&incoming, sender))
        return;
    if (sender > membership_rank)
        sender--;
    outgoing.body.report.rss_dbm[sender] = incoming.raw.rss_dbm;
}

/* After the first, requests go out at random, or two boards with one id would collide for ever. */
static bool wants_to_request(void) STACKED
{
    uint8_t toss = requests++;
    return !toss || (challenge.bytes[(toss >> 3) % AIR_CHALLENGE_BYTES] >> (toss & 7)) & 1;
}

static void seal_report(void)
{
    AIR_HEALTH_BYTE(outgoing, schedule.node_count) = health_take();
    air_seal_report(&outgoing, membership_admission);
}

static void seal_request(void) STACKED
{
    for (uint8_t i = 0; i < AIR_CHALLENGE_BYTES; i++)
        outgoing.body.join.challenge.bytes[i] = challenge.bytes[i];
    for (uint8_t i = 0; i < AIR_ADDRESS_BYTES; i++)
        outgoing.body.join.address[i] = chip_ieee_address()[i];
    air_seal_join(&outgoing, membership_rank);
}

bool membership_load_frame(void) STACKED
{
    bool has_frame = membership_admission || wants_to_request();
    if (has_frame) {
        if (membership_admission)
            seal_report();
        else
            seal_request();
        radio_load(&outgoing.raw);
    }
    membership_forget_readings();
    return has_frame;
}
