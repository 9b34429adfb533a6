#include "sink/relay.h"

#include <stddef.h>
#include <string.h>

#include "board/front_end.h"
#include "board/radio.h"
#include "board/timer.h"
#include "sink/events.h"
#include "sink/leader.h"
#include "sink/outbox.h"
#include "sink/session.h"

#define FRAME (&events_next->content.frame.raw) /* free while the network is stopped */
#define ORDER_BYTES ((uint8_t)sizeof(update_frame_t))

static bool is_channel(uint8_t channel) STACKED
{
    return (uint8_t)(channel - CONFIG_FIRST_CHANNEL) < CONFIG_MAX_CHANNELS;
}

uint8_t relay_call(const serial_call_t XDATA *call, uint8_t size) STACKED
{
    if (size != sizeof *call || !is_channel(call->channel))
        return SERIAL_RESULT_MALFORMED;
    if (!leader_is_running)
        return SERIAL_RESULT_OUT_OF_TURN;
    leader_call_nodes(call->channel);
    uint8_t XDATA *epoch = outbox_begin_frame(SERIAL_EPOCH, CCM_EPOCH_BYTES);
    memcpy(epoch, ccm_nonce.epoch, CCM_EPOCH_BYTES);
    outbox_end_frame();
    return SERIAL_RESULT_DONE;
}

static void listen_for(uint32_t ticks) STACKED
{
    for (uint32_t start = timer_now(); timer_now() - start < ticks;) {
        if (radio_overhear(FRAME) && FRAME->length == ORDER_BYTES && FRAME->bytes[0] == UPDATE_ANSWER) {
            memcpy(outbox_begin_frame(SERIAL_ANSWER, ORDER_BYTES), FRAME->bytes, ORDER_BYTES);
            outbox_end_frame();
        }
        outbox_flush();
    }
}

uint8_t relay_orders(const serial_relay_t XDATA *relay, uint8_t size) STACKED
{
    uint8_t left = size - offsetof(serial_relay_t, orders);
    if (left > sizeof relay->orders || left % ORDER_BYTES || !is_channel(relay->channel))
        return SERIAL_RESULT_MALFORMED;
    session_switch_to(TASK_NONE);
    front_end_set_power(relay->tx_power_half_dbm);
    radio_discard();
    radio_tune(relay->channel);
    for (const update_frame_t XDATA *order = relay->orders; left; left -= ORDER_BYTES) {
        FRAME->length = ORDER_BYTES;
        memcpy(FRAME->bytes, order++, ORDER_BYTES);
        FRAME->bytes[0] = UPDATE_ORDER;
        radio_load(FRAME);
        radio_send();
        listen_for(TICKS_OF_US(UPDATE_SLOT_US));
    }
    listen_for(TICKS_OF_MS(relay->listen_ms));
    radio_off();
    return SERIAL_RESULT_DONE;
}
