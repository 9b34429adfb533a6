#include "sink/pipeline.h"

#include <stddef.h>
#include <string.h>

#include "board/chip.h"
#include "net/schedule.h"
#include "sink/baselines.h"
#include "sink/clock.h"
#include "sink/events.h"
#include "sink/leader.h"
#include "sink/models.h"
#include "sink/outbox.h"
#include "sink/pace.h"
#include "sink/session.h"
#include "sink/text.h"

#define SAVE_INTERVAL_S 3600

static XDATA uint8_t round_number;
static XDATA bool round_is_streamed; /* the host gets whole rounds only */
static XDATA bool kernel_has_round;
static XDATA uint32_t ended_ms, closed_ms; /* when the last round ended, and the last that the kernel took */
XDATA uint16_t pipeline_unsaved_s; /* not static, so that tests find it in the map and wind it on */

static void stream_report(void) STACKED
{
    uint8_t left = schedule.node_count - 1;
    serial_report_t XDATA *report =
        outbox_begin_frame(SERIAL_REPORT, offsetof(serial_report_t, rss_dbm) + left);
    report->round = round_number;
    report->cycle = events_oldest->cycle;
    report->rank = events_oldest->rank;
    report->health_topic = events_oldest->health_topic;
    report->health = AIR_HEALTH_BYTE(events_oldest->content.frame, schedule.node_count);
    report->heard_dbm = events_oldest->content.frame.raw.rss_dbm;
    const int8_t XDATA *from = events_oldest->content.frame.body.report.rss_dbm;
    int8_t XDATA *to = report->rss_dbm;
    do
        *to++ = *from++;
    while (--left);
    outbox_end_frame();
}

/* A node seals its report during the slot before its own, so only the senders before that slot are from
 * this cycle's channel. The rest are from the last cycle's. */
static void feed_kernel(void) STACKED
{
    uint8_t rank = events_oldest->rank, cycle = events_oldest->cycle;
    /* The report leaves out the node's own place, so from there on the senders line up with its bytes. */
    int8_t XDATA *late = (int8_t XDATA *)events_oldest->content.frame.body.bytes;
    uint8_t first_late = 0;
    if (rank) {
        first_late = rank - 1;
        if (first_late)
            kernel_add_readings(model.channel_index[cycle], rank, 0, first_late, late + 1);
        late += first_late;
        late[0] = late[1];
    }
    if (!cycle)
        cycle = schedule.channel_count;
    kernel_add_readings(model.channel_index[cycle - 1], rank, first_late, schedule.node_count - first_late,
                        late);
}

static void stream_join(void) STACKED
{
    serial_join_t XDATA *join = outbox_begin_frame(SERIAL_JOIN, sizeof *join);
    join->rank = events_oldest->rank;
    memcpy(join->address, events_oldest->content.frame.body.join.address, sizeof join->address);
    outbox_end_frame();
}

/* Serves the queue up to the end of a round. True if one is next. */
static bool serve_frames(void) STACKED
{
    for (; events_count; events_remove_oldest()) {
        uint8_t kind = events_oldest->kind;
        if (kind == EVENT_REPORT) {
            if (round_is_streamed)
                stream_report();
            if (session.is_locating)
                feed_kernel();
        } else if (kind != EVENT_JOIN) {
            return true;
        } else if (session.is_streaming) {
            stream_join();
        }
    }
    return false;
}

static void end_round(void) STACKED
{
    bool in_break = events_oldest->kind == EVENT_ROUND_BEFORE_BREAK;
    ended_ms = clock_ms_at(events_oldest->content.round_end_ticks);
    events_remove_oldest();
    if (round_is_streamed) {
        serial_round_t XDATA *round = outbox_begin_frame(SERIAL_ROUND, sizeof *round);
        round->round = round_number;
        round->time_ms = ended_ms;
        round->is_gathering = schedule.unpaused_rounds != 0;
        outbox_end_frame();
    }
    outbox_flush();
    round_number++;
    round_is_streamed = session.is_streaming;
    if (in_break && session.is_locating) {
        baselines_save();
        pipeline_unsaved_s = 0;
    }
}

void kernel_pause(void)
{
    chip_feed_watchdog(); /* after a gap, finding everyone on a large site takes about a second */
    /* A round that ends now gets no position. Making it wait would leave the queue too little room for the
     * time that closing it takes. Before a break it can wait, as no frames follow. */
    while (serve_frames() && events_oldest->kind == EVENT_ROUND) {
        end_round();
        kernel_drop_round();
        leader_counters.skipped_positions++;
    }
    outbox_flush();
}

static void locate(bool was_streamed) STACKED
{
    static XDATA uint32_t start_ticks, elapsed_ms;
    start_ticks = timer_now();
    elapsed_ms = kernel_has_round ? ended_ms - closed_ms : UINT16_MAX;
    closed_ms = ended_ms;
    kernel_has_round = true;
    kernel_end_round(elapsed_ms > UINT16_MAX ? UINT16_MAX : elapsed_ms);
    const kernel_fix_t XDATA *fix = kernel_locate();
    pace_on_fix(fix);
    if (was_streamed)
        pipeline_send_fix(fix, closed_ms, timer_now() - start_ticks);
    else if (!session.has_host)
        text_print_fix(fix, closed_ms);
}

void pipeline_send_fix(const kernel_fix_t XDATA *fix, uint32_t time_ms, uint32_t ticks) STACKED
{
    serial_fix_t XDATA *message = outbox_begin_frame(SERIAL_FIX, sizeof *message);
    message->time_ms = time_ms;
    message->inference_us = ticks / TICKS_PER_US;
    memcpy(&message->fix, fix, sizeof *fix);
    outbox_end_frame();
}

bool pipeline_serve(void) STACKED
{
    if (!session.is_streaming)
        round_is_streamed = false;
    if (!serve_frames())
        return false;
    bool was_streamed = round_is_streamed;
    end_round();
    if (session.is_locating)
        locate(was_streamed);
    return true;
}

void pipeline_discard(void)
{
    while (events_count)
        events_remove_oldest();
    if (session.is_locating)
        kernel_drop_round();
    round_number++;
    round_is_streamed = session.is_streaming;
}

void pipeline_restart_time(void)
{
    kernel_has_round = false;
}

void pipeline_on_second(void)
{
    if (pipeline_unsaved_s < SAVE_INTERVAL_S)
        pipeline_unsaved_s++;
    else if (session.is_locating)
        leader_announce_break();
}
