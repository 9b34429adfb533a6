/* UART0 on P0.2 (in) and P0.3 (out), 460800 baud, 8N1. It sends by DMA and receives by interrupt. */
#ifndef UART_H
#define UART_H

#include "portable.h"

#define UART_VECTOR 2
#define UART_INPUT_BYTES 144

/* Bytes gather here until they are dropped. Those that find no room are lost. */
extern XDATA uint8_t uart_input[UART_INPUT_BYTES];
extern volatile FAST uint8_t uart_input_count;

/* For sending. uart_listen() then turns the receiver on. */
void uart_start(void);
void uart_listen(void);

void uart_drop_input(uint8_t count) STACKED;

bool uart_is_sending(void);

/* Whether the last bit has left too. */
bool uart_is_quiet(void);

/* Waits for the last bytes to leave, then starts on these, which must stay as they are meanwhile. */
void uart_send(const uint8_t XDATA *bytes, uint8_t count) STACKED;

#ifdef __SDCC
void uart_interrupt(void) __interrupt(UART_VECTOR) STACKED;
#endif

#endif
