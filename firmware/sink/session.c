#include "sink/session.h"

#include <string.h>

#include "board/chip.h"
#include "net/schedule.h"
#include "sink/baselines.h"
#include "sink/leader.h"
#include "sink/models.h"
#include "sink/pace.h"
#include "sink/pipeline.h"
#include "sink/text.h"

XDATA session_t session;

static XDATA uint8_t host_silent_s;

static void open_model(void)
{
    models_open();
    if (model.is_open)
        baselines_restore();
    pipeline_restart_time();
}

void session_switch_to(uint8_t task) STACKED
{
    leader_stop();
    pipeline_discard();
    session.is_locating = false;
    memset(&session.network, 0, sizeof session.network);
    if (session.task == TASK_REPLAY && task != TASK_REPLAY)
        open_model();
    session.task = task;
}

/* The period makes no difference to the readings, so the model serves with any. */
static bool suits_model(const config_t XDATA *config) STACKED
{
    return model.is_open && config->node_mask == model.config.node_mask &&
           config->first_node_id == model.config.first_node_id && config->channel_mask == model.config.channel_mask &&
           config->tx_power_half_dbm == model.config.tx_power_half_dbm;
}

static void start_epoch(void)
{
    pace_restart();
    if (leader_start(&session.network.config, !session.network.roll_call))
        return;
    session.fault = SERIAL_FAULT_RADIO;
    session_switch_to(TASK_NONE);
}

void session_run_network(const serial_start_t XDATA *network) STACKED
{
    if (session.fault || !memcmp(network, &session.network, sizeof *network))
        return;
    session_switch_to(TASK_NETWORK);
    memcpy(&session.network, network, sizeof *network);
    session.is_locating = suits_model(&network->config);
    start_epoch();
}

void session_release(void)
{
    static XDATA serial_start_t own_network;
    session.has_host = false;
    session.is_streaming = false;
    memcpy(&own_network.config, &model.config, sizeof model.config);
    own_network.idle_period = model.idle_period;
    if (model.is_open && schedule_is_possible(&model.config) && !session.fault)
        session_run_network(&own_network);
    else
        session_switch_to(TASK_NONE);
}

void session_start(uint8_t fault) STACKED
{
    session.fault = chip_has_256_kb() ? fault : SERIAL_FAULT_SMALL_FLASH;
    if (chip_has_256_kb())
        open_model();
    session_release();
}

void session_hear_host(void)
{
    session.has_host = true;
    host_silent_s = 0;
}

void session_on_second(void)
{
    if (session.task == TASK_NETWORK && !leader_is_running) {
        pipeline_discard();
        start_epoch();
    }
    if (session.has_host && ++host_silent_s > SERIAL_HOST_TIMEOUT_S)
        session_release();
    if (!session.has_host && session.task == TASK_NONE)
        text_print_trouble(session.fault);
}
