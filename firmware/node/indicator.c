#include "node/indicator.h"

#include "board/chip.h"
#include "board/led.h"
#include "board/uart.h"
#include "net/power_on.h"
#include "net/schedule.h"
#include "net/serial.h"
#include "net/settings.h"
#include "node/follower.h"
#include "node/health.h"
#include "node/membership.h"
#include "node/search.h"
#include "node/updater.h"

enum { REPORTING, SEARCHING, OTHER_KEY, NOT_IN_SITE, ASKING, UPDATING, NO_KEY, FAILED };

static const CODE struct {
    uint8_t flashes;
    const char CODE *text;
} states[] = {
    [REPORTING] = {1, "reporting"},
    [SEARCHING] = {2, "no beacon: is the sink running a network, and in reach?"},
    [OTHER_KEY] = {3, "hears only beacons under another key or firmware version"},
    [NOT_IN_SITE] = {4, "hears the sink, whose site has no node with this id"},
    [ASKING] = {4, "hears the sink, and is asking for its place"},
    [UPDATING] = {4, "hears the sink, and is taking an update"},
    [NO_KEY] = {5, 0},
    [FAILED] = {6, 0},
};

static XDATA char line[160];
static XDATA uint8_t length, step, shown_state;

static uint8_t find_state(uint8_t fault) STACKED
{
    if (fault)
        return fault == SERIAL_FAULT_NO_KEY ? NO_KEY : FAILED;
    if (updater_is_active)
        return UPDATING;
    if (!follower_is_in_step)
        return search_heard_other_key ? OTHER_KEY : SEARCHING;
    if (membership_rank == SCHEDULE_NO_RANK)
        return NOT_IN_SITE;
    return membership_admission ? REPORTING : ASKING;
}

static void print(const char CODE *text) STACKED
{
    while (*text)
        line[length++] = *text++;
}

static void print_digit(uint8_t digit) STACKED
{
    line[length++] = '0' + digit;
}

static void print_number(uint8_t number) STACKED
{
    if (number >= 10)
        print_number(number / 10);
    print_digit(number % 10);
}

static void print_supply(uint8_t steps) STACKED
{
    const uint8_t per_volt = 1000 / CHIP_SUPPLY_STEP_MV;
    uint8_t hundredths = (uint8_t)(steps % per_volt) * (uint8_t)(CHIP_SUPPLY_STEP_MV / 10);
    print_digit(steps / per_volt);
    print(".");
    print_digit(hundredths / 10);
    print_digit(hundredths % 10);
}

static void send_line(uint8_t fault) STACKED
{
    length = 0;
    print("shadowloc node");
    if (settings.has_key) {
        print(" ");
        print_number(settings.node_id);
    }
    print(": ");
    print(fault ? power_on_explain(fault) : states[shown_state].text);
    print(" (supply ");
    print_supply(health[AIR_HEALTH_SUPPLY]);
    print(" V, last reset: ");
    print(chip_reset_name());
    if (health[AIR_HEALTH_LATE_SLOTS])
        print(", late for its slot"); /* a node that always is cannot tell the sink */
    print(")\r\n");
    uart_send((const uint8_t XDATA *)line, length);
}

void indicator_step(uint8_t fault) STACKED
{
    if (!step && !uart_is_sending()) { /* after a long sleep, the steps come all at once */
        shown_state = find_state(fault);
        send_line(fault);
    }
    led_set(!(step & 1) && step / 2 < states[shown_state].flashes);
    if (++step == INDICATOR_STEPS)
        step = 0;
}
