// Calls one kernel, with GP0 high meanwhile. The host has put the arguments in RAM.
#include <math.h>

#include "hardware/divider.h"
#include "hardware/gpio.h"
#include "hardware/sync.h"
#include "pico/float.h"

static inline int32_t floor_divide(int32_t dividend, int32_t divisor) {
    hw_divider_divmod_s32_start(dividend, divisor);
    hw_divider_pause();
    int32_t remainder = sio_hw->div_remainder;
    return (int32_t)sio_hw->div_quotient - (remainder != 0 && (remainder ^ divisor) < 0);
}

__attribute__((noinline))
#include "kernel.inc"

int main(void) {
    gpio_init(0);
    gpio_set_dir(0, GPIO_OUT);
    gpio_put(0, 1);
    kernel((const int32_t *)0x20010000);
    gpio_put(0, 0);
    for (;;) {
        __wfi();
    }
}
