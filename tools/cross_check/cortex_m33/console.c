// The AN505's first UART, which the port does not know.
#include <stddef.h>
#include <stdint.h>

#include "uart.h"

enum { DATA, STATE, CONTROL, BAUD_DIVIDER = 4 };
enum { SENDING = 1, RECEIVING = 2 };
static volatile uint32_t *const uart = (uint32_t *)0x50200000;

void uart_init(void) {
    uart[BAUD_DIVIDER] = 16;
    uart[CONTROL] = SENDING | RECEIVING;
}

int uart_rx_chr(void) {
    return uart[STATE] & RECEIVING ? (int)uart[DATA] : UART_RX_NO_CHAR;
}

void uart_tx_strn(const char *text, size_t length) {
    while (length--) {
        while (uart[STATE] & SENDING) {
        }
        uart[DATA] = *text++;
    }
}
