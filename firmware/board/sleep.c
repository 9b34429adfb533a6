#include "board/sleep.h"

#include <cc2530.h>

#include "board/front_end.h"
#include "board/radio.h"

#define IDLE_MODE 0x04
#define POWER_MODE_2 0x06
#define LOAD_READY 0x01
#define SLOW_CLOCK_HIGH 0x01
#define ON_FAST_RC 0x40
#define COUNT_MASK 0xFFFFFFUL

XDATA sleep_times_t sleep_times;

/* After PM2 the count is right only from the next rising edge on. The watchdog bounds all waits here. */
static uint32_t count_at_next_edge(void) STACKED
{
    while (SLEEPSTA & SLOW_CLOCK_HIGH) {
    }
    while (!(SLEEPSTA & SLOW_CLOCK_HIGH)) {
    }
    uint32_t count = ST0; /* which latches the others */
    count |= (uint16_t)ST1 << 8;
    return count | (uint32_t)ST2 << 16;
}

static void set_compare(uint32_t count) STACKED
{
    ST2 = count >> 16;
    ST1 = count >> 8;
    ST0 = count;
    while (!(STLOAD & LOAD_READY)) {
    }
}

/* The instruction after the one that sleeps runs before any handler, so the sleep timer needs none. It must not
 * start on a 4-byte boundary. Of two copies that lie 6 bytes apart, one is always right. */
static void halt(void) __naked
{
    __asm__("    setb _EA\n"
            "    mov  a,#1$\n"
            "    anl  a,#3\n"
            "    jz   2$\n"
            "    mov  _PCON,#1\n"
            "1$: clr  _EA\n"
            "    ret\n"
            "2$: mov  _PCON,#1\n"
            "    clr  _EA\n"
            "    ret");
}

void sleep_for(uint32_t ticks) STACKED
{
    uint8_t enabled_1 = IEN1, enabled_2 = IEN2;
    uint32_t start = count_at_next_edge();
    set_compare(start + ticks);
    IEN1 = IEN2 = 0;
    STIF = 0;
    STIE = 1;
    SLEEPCMD = POWER_MODE_2;
    halt();
    SLEEPCMD = IDLE_MODE;
    STIE = 0;
    IEN1 = enabled_1;
    IEN2 = enabled_2;
    while (CLKCONSTA & ON_FAST_RC) {
    }
    front_end_start(); /* its pins have lost their signals */
    radio_discard();
    sleep_times.slept = (count_at_next_edge() - start) & COUNT_MASK;
    sleep_times.waking = sleep_times.slept - ticks;
}
