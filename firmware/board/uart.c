#include "board/uart.h"

#include <cc2530.h>

#include "board/dma.h"
#include "board/wait.h"

#define RX_PIN 0x04
#define TX_PIN 0x08
#define UART_MODE 0x80
#define RECEIVER 0x40
#define HIGH_STOP_BIT 0x02
#define BUSY 0x01
#define UART_TRIGGER 15
#define DATA_REGISTER 0x70C1
#define LOOKS_PER_BYTE 100 /* of 8 cycles or more, at 694 cycles a byte */

XDATA uint8_t uart_input[UART_INPUT_BYTES];
volatile FAST uint8_t uart_input_count;

static XDATA dma_descriptor_t transfer;

void uart_start(void)
{
    /* The rate comes first: in UART mode a new one would wait for a bit of the old, which is 33 ms. */
    U0BAUD = 216;
    U0GCR = 13;
    U0UCR = HIGH_STOP_BIT;
    U0CSR = UART_MODE;
    P0SEL |= TX_PIN;
    DMA_SET(transfer.target, DATA_REGISTER);
    transfer.trigger = UART_TRIGGER;
    transfer.options = DMA_STEP_SOURCE | DMA_ASSURED_PRIORITY;
    DMA1CFGH = (uint16_t)&transfer >> 8;
    DMA1CFGL = (uint16_t)&transfer & 0xFF;
}

void uart_listen(void)
{
    P0SEL |= RX_PIN;
    U0CSR = UART_MODE | RECEIVER;
    URX0IE = 1;
}

void uart_interrupt(void) __interrupt(UART_VECTOR) STACKED
{
    uint8_t byte = U0DBUF;
    if (uart_input_count < UART_INPUT_BYTES)
        uart_input[uart_input_count++] = byte;
}

void uart_drop_input(uint8_t count) STACKED
{
    uint8_t kept = 0;
    for (;;) {
        URX0IE = 0;
        if (count == uart_input_count)
            break;
        URX0IE = 1;
        uart_input[kept++] = uart_input[count++];
    }
    uart_input_count = kept;
    URX0IE = 1;
}

bool uart_is_sending(void)
{
    return DMAARM & DMA_UART_CHANNEL;
}

bool uart_is_quiet(void)
{
    return !uart_is_sending() && !(U0CSR & BUSY);
}

void uart_send(const uint8_t XDATA *bytes, uint8_t count) STACKED
{
    WAIT_UNTIL(!uart_is_sending());
    /* The DMA is done while its last byte still waits in the UART, where a new one would replace it. */
    uint8_t looks = LOOKS_PER_BYTE;
    while ((U0CSR & BUSY) && --looks) {
    }
    DMA_SET(transfer.source, bytes);
    transfer.count_low = count;
    DMA_ARM(DMA_UART_CHANNEL);
    DMAREQ = DMA_UART_CHANNEL;
}
