/* The sink. The timer's interrupt leads the network and queues what it hears. The main loop passes that on
 * to the host and the kernel, and serves the host. */
#include "board/chip.h"
#include "board/probes/probes.h"
#include "board/timer.h"
#include "board/uart.h"
#include "net/power_on.h"
#include "sink/clock.h"
#include "sink/commands.h"
#include "sink/leader.h"
#include "sink/outbox.h"
#include "sink/pace.h"
#include "sink/pipeline.h"
#include "sink/session.h"
#include "sink/text.h"

void timer_interrupt(void) INTERRUPT_AT(TIMER_VECTOR) STACKED
{
    timer_begin_long_handler();
    while (timer_alarm_is_due())
        leader_on_alarm();
    if (probes_await_handler)
        probes_in_handler();
    timer_end_long_handler();
}

void main(void)
{
    power_on_start();
    uint8_t fault = power_on_check(uart_input); /* free until the receiver is on */
    uart_listen();
    chip_enable_interrupts();
    text_print_start();
    outbox_flush();
    session_start(fault);
    for (;;) {
        chip_feed_watchdog();
        if (clock_second_passed()) {
            session_on_second();
            leader_on_second();
            pipeline_on_second();
            pace_on_second();
        }
        commands_serve();
        bool located = pipeline_serve();
        pace_serve();
        outbox_flush();
        if (!located)
            chip_idle();
    }
}
