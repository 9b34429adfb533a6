#include "board/timer.h"

#include <cc2530.h>

/* T2MSEL rests at SELECT_COUNT. */
#define SELECT_COUNT 0x00
#define SELECT_CAPTURE 0x11
#define SELECT_PERIOD 0x22
#define SELECT_COMPARE 0x03
#define LATCH_ALL_BYTES 0x08
#define RUN 0x01
#define COMPARE_FLAG 0x02
#define NO_EVENTS 0x77
#define LATE_TICKS TICKS_OF_US(40)

typedef union {
    uint32_t ticks;
    uint8_t bytes[4];
} reading_t;

static FAST reading_t reading;
FAST reading_t timer_alarm; /* not static, so that tests find it in the map and put it off */
static __bit late;

static void read_selected(void)
{
    reading.bytes[0] = T2M0;
    if (reading.bytes[0] == 0xFF) /* an erratum: the latched bytes may be those of the next tick */
        reading.bytes[0] = T2M0;
    reading.bytes[1] = T2M1;
    reading.bytes[2] = T2MOVF0;
    reading.bytes[3] = T2MOVF1;
}

void timer_start(void)
{
    T2EVTCFG = NO_EVENTS;
    /* TI does not say what the periods do at their reset value of 0. These are the nearest to 16 bits each. */
    T2MSEL = SELECT_PERIOD;
    T2M0 = 0xFF;
    T2M1 = 0xFF;
    T2MOVF0 = 0;
    T2MOVF1 = 0;
    T2MOVF2 = 1;
    T2MSEL = SELECT_COUNT;
    T2CTRL = LATCH_ALL_BYTES;
    T2CTRL = LATCH_ALL_BYTES | RUN;
    timer_set_alarm(0);
    T2IRQM = COMPARE_FLAG;
    T2IE = 1;
}

uint32_t timer_now(void) __critical
{
    read_selected();
    return reading.ticks;
}

void timer_begin_long_handler(void) __naked
{
    T2IE = 0;
    __asm__("reti"); /* returns to the handler, while the CPU takes it to have ended */
}

void timer_end_long_handler(void)
{
    T2IE = 1;
}

void timer_set_alarm(uint32_t ticks) STACKED
{
    timer_alarm.ticks = ticks;
    T2MSEL = SELECT_COMPARE;
    /* The count never comes to 0xFFFF, and may not match 0 as it wraps. Two ticks either way do no harm. */
    T2M0 = (timer_alarm.bytes[0] & 0xFC) | 0x02;
    T2M1 = timer_alarm.bytes[1];
    T2MSEL = SELECT_COUNT;
}

int32_t timer_until_alarm(void)
{
    read_selected();
    return timer_alarm.ticks - reading.ticks;
}

uint32_t timer_stop(void)
{
    T2CTRL = LATCH_ALL_BYTES;
    read_selected();
    return reading.ticks;
}

void timer_resume(uint32_t ticks) STACKED
{
    reading.ticks = ticks;
    T2M0 = reading.bytes[0] & 0xFE; /* the count never comes to 0xFFFF */
    T2M1 = reading.bytes[1];
    T2MOVF0 = reading.bytes[2];
    T2MOVF1 = reading.bytes[3];
    T2MOVF2 = 0;
    T2CTRL = LATCH_ALL_BYTES | RUN;
    T2IF = 1; /* the alarm may have passed unseen */
}

bool timer_alarm_is_due(void)
{
    T2IRQF = (uint8_t)~COMPARE_FLAG;
    read_selected();
    reading.ticks -= timer_alarm.ticks;
    if (reading.bytes[3] & 0x80)
        return false;
    late = reading.ticks > LATE_TICKS;
    return true;
}

bool timer_alarm_was_late(void)
{
    return late;
}

uint32_t timer_at_delimiter(void)
{
    T2MSEL = SELECT_CAPTURE;
    read_selected();
    T2MSEL = SELECT_COUNT;
    return reading.ticks;
}
