/* Only an admitted node follows a call: a beacon has echoed its challenge, so it knows that the epoch is the
 * present one. Orders open under that epoch alone, and in rising order, so none can be played back. */
#include "node/updater.h"

#include "board/chip.h"
#include "board/loader/loader.h"
#include "net/schedule.h"
#include "node/health.h"
#include "node/membership.h"
#include "node/search.h"
#include "node/slots.h"

#define FRAME ((update_frame_t XDATA *)frame.bytes)
#define CHUNK ((const update_chunk_t XDATA *)FRAME->text)
#define COMMAND ((const update_command_t XDATA *)FRAME->text)
#define ANSWER ((update_answer_t XDATA *)FRAME->text)
#define NOT_MEANT 0xFF
#define NETWORK_RESTART_TICKS TICKS_OF_MS(500)

_Static_assert(sizeof(update_frame_t) <= RADIO_MAX_FRAME_BYTES, "the radio takes a frame");
_Static_assert(sizeof(update_answer_t) == UPDATE_TEXT_BYTES, "an answer fills its frame");

FAST bool updater_is_active;

static XDATA radio_frame_t frame;
static XDATA uint16_t last_number;
static XDATA uint8_t state;
static XDATA bool answer_is_loaded;

static void await_order(void)
{
    answer_is_loaded = false;
    timer_set_alarm(timer_now() + TICKS_OF_MS(UPDATE_SILENCE_S * 1000));
}

static uint8_t first_state(void)
{
    if (loader_on_trial)
        return UPDATE_ON_TRIAL;
    if (!loader_has_two_slots())
        return UPDATE_ONE_SLOT;
    return health[AIR_HEALTH_SUPPLY] < UPDATE_LEAST_SUPPLY_MV / CHIP_SUPPLY_STEP_MV ? UPDATE_LOW_SUPPLY : UPDATE_IDLE;
}

bool updater_follow_call(const air_notice_t XDATA *notice) STACKED
{
    uint8_t channel = notice->admitted;
    if (!channel || (channel & AIR_TICKET_MASK) || !membership_admission)
        return false;
    radio_tune(channel);
    radio_listen();
    ccm_nonce.epoch[0] ^= UPDATE_EPOCH_BIT;
    last_number = 0;
    state = first_state();
    updater_is_active = true;
    await_order();
    return true;
}

static void search_again(void)
{
    updater_is_active = false;
    search_start(schedule.channels[0], NETWORK_RESTART_TICKS);
}

static void leave(void)
{
    if (state == UPDATE_CHECKED) {
        health_forget_resets();
        radio_off();
        loader_try();
    } else if (state == UPDATE_ON_TRIAL) {
        radio_off();
        loader_restart();
    }
    search_again();
}

/* The node's place among those that the command means. */
static uint8_t find_turn(void) STACKED
{
    uint32_t ranks = COMMAND->ranks;
    uint8_t turn = 0;
    for (uint8_t rank = membership_rank; rank; rank--, ranks >>= 1)
        turn += (uint8_t)ranks & 1;
    return (uint8_t)ranks & 1 ? turn : NOT_MEANT;
}

static void load_answer(uint8_t turn) STACKED
{
    uint32_t start_ticks = timer_at_delimiter() + TICKS_OF_US(UPDATE_FIRST_ANSWER_US);
    for (; turn; turn--)
        start_ticks += TICKS_OF_US(UPDATE_SLOT_US);
    const uint8_t XDATA *missing = slots_missing + (uint8_t)(COMMAND->window * (uint8_t)UPDATE_WINDOW_BYTES);
    for (uint8_t i = 0; i < UPDATE_WINDOW_BYTES; i++)
        ANSWER->missing[i] = missing[i];
    ANSWER->state = state;
    ANSWER->slot = loader_running_slot();
    ANSWER->board = updater_label.board;
    ANSWER->version = updater_label.version;
    FRAME->header = UPDATE_ANSWER;
    FRAME->number = ccm_nonce.sender = membership_admission;
    ccm_seal(FRAME->text, UPDATE_TEXT_BYTES);
    radio_load(&frame);
    answer_is_loaded = true;
    timer_set_alarm(start_ticks);
}

static void run_command(void) STACKED
{
    uint8_t turn = find_turn();
    uint16_t kind = COMMAND->kind;
    if (turn == NOT_MEANT)
        return;
    if (kind == UPDATE_ASK && COMMAND->window < SLOTS_WINDOWS) {
        load_answer(turn);
    } else if (kind == UPDATE_BEGIN && state <= UPDATE_DAMAGED && slots_begin(COMMAND)) {
        state = UPDATE_RECEIVING;
    } else if (kind == UPDATE_KEEP && state == UPDATE_ON_TRIAL) {
        slots_keep();
        state = first_state();
    } else if (kind == UPDATE_LEAVE) {
        leave();
    }
}

void updater_on_frame(void) STACKED
{
    if (radio_receive(&frame) != RADIO_FRAME || frame.length != sizeof(update_frame_t) ||
        FRAME->header != UPDATE_ORDER || FRAME->number <= last_number)
        return;
    ccm_nonce.counter = FRAME->number;
    ccm_nonce.sender = 0;
    if (!ccm_open(FRAME->text, UPDATE_TEXT_BYTES))
        return;
    last_number = FRAME->number;
    await_order();
    if (COMMAND->kind >= UPDATE_ASK)
        run_command();
    else if (state == UPDATE_RECEIVING)
        state = slots_add_chunk(CHUNK);
}

void updater_on_alarm(void)
{
    if (!answer_is_loaded) {
        search_again();
        return;
    }
    radio_send();
    await_order();
}
