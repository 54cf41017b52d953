"""The PIO programs that play the step queue's words. step_queue.py counts on their cycles.

The delay is split into five fine bits and seven coarse ones, worth 32 cycles each.
"""
# The assembler lends these functions its own globals.
# ruff: noqa: F821
# mypy: disable-error-code="name-defined, untyped-decorator"

import rp2

# Where a machine can stand, in each program, while the word that it holds has yet to take effect.
LEVELS_PENDING = (1, 2, 3, 4, 5, 6, 7, 9, 10)
PULSES_PENDING = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 14, 15)


def levels(pin_count: int) -> object:
    """Waits, then puts the pattern on consecutive pins, all in one cycle."""

    @rp2.asm_pio(out_init=(rp2.PIO.OUT_LOW,) * pin_count, out_shiftdir=rp2.PIO.SHIFT_RIGHT)
    def program() -> None:
        label("next")
        pull()
        mov(x, osr)
        jmp(not_x, "end")
        out(y, 5)
        out(x, 7)
        jmp(x_dec, "coarse")
        wrap_target()
        label("fine")
        jmp(y_dec, "fine")
        out(pins, 4)
        jmp("next")
        label("end")
        irq(block, rel(4))
        label("coarse")
        jmp(x_dec, "coarse")[31]
        wrap()

    return program


def pulses(pulse_us: int) -> object:
    """Sets DIR, waits, then pulses STEP if the word asks for it."""

    @rp2.asm_pio(
        out_init=rp2.PIO.OUT_LOW, set_init=rp2.PIO.OUT_LOW, out_shiftdir=rp2.PIO.SHIFT_RIGHT
    )
    def program() -> None:
        label("next")
        pull()
        mov(x, osr)
        jmp(not_x, "end")
        out(y, 5)
        out(x, 7)
        out(pins, 1)
        jmp(x_dec, "coarse")
        wrap_target()
        label("fine")
        jmp(y_dec, "fine")
        out(x, 1)
        jmp(not_x, "idle")
        set(pins, 1)[pulse_us - 1]  # type: ignore[call-overload]
        set(pins, 0)  # type: ignore[call-overload]
        jmp("next")
        label("idle")
        jmp("next")[pulse_us + 1]
        label("end")
        irq(block, rel(4))
        label("coarse")
        jmp(x_dec, "coarse")[31]
        wrap()

    return program
