#include "sink/commands.h"

#include <stddef.h>
#include <string.h>

#include "board/chip.h"
#include "board/uart.h"
#include "net/schedule.h"
#include "net/settings.h"
#include "sink/baselines.h"
#include "sink/clock.h"
#include "sink/leader.h"
#include "sink/models.h"
#include "sink/outbox.h"
#include "sink/pipeline.h"
#include "sink/relay.h"
#include "sink/replay.h"
#include "sink/selftest.h"
#include "sink/session.h"
#include "sink/survey.h"

#define HEADER ((const serial_header_t XDATA *)uart_input)
#define PAYLOAD(type) ((const type XDATA *)(uart_input + sizeof(serial_header_t)))
#define STALE_TICKS TICKS_OF_MS(100)

_Static_assert(UART_INPUT_BYTES >= SERIAL_MAX_PAYLOAD_BYTES + SERIAL_FRAMING_BYTES, "any frame fits");

static void send_status(void) STACKED
{
    serial_status_t XDATA *status = outbox_begin_frame(SERIAL_STATUS, sizeof *status);
    status->version = SERIAL_VERSION;
    status->fault = session.fault;
    status->reset_cause = chip_reset_cause();
    status->has_model = model.is_open;
    status->model_crc = model.crc32;
    status->key_name = settings.key_name;
    status->supply = chip_supply();
    status->idle_period = session.network.idle_period;
    status->time_ms = clock_ms_at(timer_now());
    memcpy(&status->config, &session.network.config, sizeof status->config);
    /* Holding off the interrupt for so long could make a beacon late, so copy until nothing has changed. */
    do
        memcpy(&status->counters, &leader_counters, sizeof leader_counters);
    while (memcmp(&status->counters, &leader_counters, sizeof leader_counters));
    outbox_end_frame();
}

static uint8_t start(void)
{
    if (HEADER->payload_bytes != sizeof(serial_start_t) ||
        !schedule_is_possible(&PAYLOAD(serial_start_t)->config))
        return SERIAL_RESULT_MALFORMED;
    session.is_streaming = true;
    session_run_network(PAYLOAD(serial_start_t));
    send_status();
    return SERIAL_RESULT_DONE;
}

static uint8_t end_push(void) STACKED
{
    uint8_t result = models_end_push();
    if (result == SERIAL_RESULT_DONE)
        baselines_erase();
    if (model.is_open)
        baselines_restore();
    pipeline_restart_time();
    return result;
}

static uint8_t push(void)
{
    static XDATA uint8_t end_result; /* kept for a host that missed it and asks again */
    if (HEADER->type == SERIAL_PUSH_BEGIN && session.fault != SERIAL_FAULT_SMALL_FLASH) {
        session_switch_to(TASK_PUSH);
        models_begin_push();
        return SERIAL_RESULT_DONE;
    }
    if (HEADER->type == SERIAL_PUSH_END && session.task == TASK_PUSH) {
        end_result = end_push();
        session_switch_to(TASK_PUSH_ENDED);
    }
    if (HEADER->type == SERIAL_PUSH_END && session.task == TASK_PUSH_ENDED)
        return end_result;
    if (session.task != TASK_PUSH)
        return SERIAL_RESULT_OUT_OF_TURN;
    if (HEADER->payload_bytes != sizeof(serial_chunk_t))
        return SERIAL_RESULT_MALFORMED;
    return models_add_chunk(PAYLOAD(serial_chunk_t)->offset, PAYLOAD(serial_chunk_t)->bytes);
}

static uint8_t replay(void) STACKED
{
    uint8_t size = HEADER->payload_bytes;
    if (!model.is_open)
        return SERIAL_RESULT_NO_MODEL;
    if (HEADER->type == SERIAL_REPLAY_BEGIN) {
        session_switch_to(TASK_REPLAY);
        replay_begin();
        return SERIAL_RESULT_DONE;
    }
    if (session.task != TASK_REPLAY)
        return SERIAL_RESULT_OUT_OF_TURN;
    if (HEADER->type == SERIAL_REPLAY_ROWS && size > offsetof(serial_rows_t, rss_dbm))
        return replay_add_rows(PAYLOAD(serial_rows_t), size - offsetof(serial_rows_t, rss_dbm));
    if (HEADER->type != SERIAL_REPLAY_ROUND || size != sizeof(serial_replay_round_t))
        return SERIAL_RESULT_MALFORMED;
    replay_end_round(PAYLOAD(serial_replay_round_t)->elapsed_ms);
    return SERIAL_RESULT_DONE;
}

static uint8_t survey(void)
{
    if (HEADER->payload_bytes != sizeof(serial_survey_t) ||
        (uint8_t)(PAYLOAD(serial_survey_t)->channel - CONFIG_FIRST_CHANNEL) >= CONFIG_MAX_CHANNELS)
        return SERIAL_RESULT_MALFORMED;
    session_switch_to(TASK_NONE);
    survey_channel(PAYLOAD(serial_survey_t));
    return SERIAL_RESULT_DONE;
}

static uint8_t echo(void)
{
    if (HEADER->payload_bytes != SERIAL_ECHO_BYTES)
        return SERIAL_RESULT_MALFORMED;
    memcpy(outbox_begin_frame(SERIAL_ECHOED, SERIAL_ECHO_BYTES), PAYLOAD(uint8_t), SERIAL_ECHO_BYTES);
    outbox_end_frame();
    return SERIAL_RESULT_DONE;
}

static uint8_t run_command(void)
{
    switch (HEADER->type) {
    case SERIAL_HELLO:
        session.is_streaming = false;
        send_status();
        return SERIAL_RESULT_DONE;
    case SERIAL_START:
        return start();
    case SERIAL_RELEASE:
        session_release();
        return SERIAL_RESULT_DONE;
    case SERIAL_PUSH_BEGIN:
    case SERIAL_PUSH_CHUNK:
    case SERIAL_PUSH_END:
        return push();
    case SERIAL_REPLAY_BEGIN:
    case SERIAL_REPLAY_ROWS:
    case SERIAL_REPLAY_ROUND:
        return replay();
    case SERIAL_SURVEY:
        return survey();
    case SERIAL_SELFTEST:
        session_switch_to(TASK_NONE);
        selftest_run();
        return SERIAL_RESULT_DONE;
    case SERIAL_ECHO:
        return echo();
    case SERIAL_CALL:
        return relay_call(PAYLOAD(serial_call_t), HEADER->payload_bytes);
    case SERIAL_RELAY:
        return relay_orders(PAYLOAD(serial_relay_t), HEADER->payload_bytes);
    default:
        return SERIAL_RESULT_MALFORMED;
    }
}

static void answer(uint8_t result) STACKED
{
    serial_result_t XDATA *message = outbox_begin_frame(SERIAL_RESULT, sizeof *message);
    message->sequence = HEADER->sequence;
    message->result = result;
    outbox_end_frame();
}

/* The start of a frame whose rest never came would swallow the next commands. */
static bool input_is_stale(uint8_t count) STACKED
{
    static XDATA uint8_t last_count;
    static XDATA uint32_t last_growth_ticks;
    if (count != last_count) {
        last_count = count;
        last_growth_ticks = timer_now();
    }
    return count && timer_now() - last_growth_ticks > STALE_TICKS;
}

void commands_serve(void) STACKED
{
    for (;;) {
        uint8_t count = uart_input_count;
        uint8_t length = serial_check_frame(uart_input, count);
        if (length == SERIAL_INCOMPLETE && !input_is_stale(count))
            return;
        if (length == SERIAL_INCOMPLETE || length == SERIAL_INVALID) {
            uart_drop_input(count); /* the host asks again */
            return;
        }
        /* A wire that loops the sink's own frames back must not start an endless exchange. */
        if (HEADER->type < SERIAL_STATUS) {
            session_hear_host();
            answer(run_command());
        }
        uart_drop_input(length);
    }
}
