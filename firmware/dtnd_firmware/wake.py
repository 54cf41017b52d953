"""Starts the firmware: at boot, or from the button once mpremote has ended `main.py`."""

import gc
import json

import micropython
import utime
from machine import Pin

from dtnd_firmware import panel
from dtnd_firmware.protocol import CONFIG_FILE

_button: "Pin | None" = None


def arm() -> None:
    """Let a press start the firmware while the REPL has the board."""
    global _button
    try:
        with open("/" + CONFIG_FILE) as file:
            _button = Pin(json.load(file)["button_pin"], Pin.IN, Pin.PULL_UP)
    except (OSError, ValueError, KeyError, TypeError):
        return  # `run` reports bad settings
    _button.irq(_on_press, Pin.IRQ_FALLING)


def _on_press(button: Pin) -> None:
    # The whole firmware then runs inside this callback. It uses no callbacks of its own,
    # and its polling of the serial line keeps USB going.
    pressed_ms = utime.ticks_ms()
    utime.sleep_ms(panel.DEBOUNCE_MS)
    if button():
        return
    up_ms = 0
    while up_ms < panel.DEBOUNCE_MS:
        if utime.ticks_diff(utime.ticks_ms(), pressed_ms) >= panel.LONG_PRESS_MS:
            run(panel.LONG)
            return
        utime.sleep_ms(5)
        up_ms = up_ms + 5 if button() else 0
    run(panel.SHORT)


def run(press: int = panel.NOTHING) -> None:
    """Run the firmware until Ctrl-C."""
    if _button:
        _button.irq(None)
    # The link takes Ctrl-C as a request, so that a drawing can brake and stay resumable.
    # The REPL switches it on again for whatever it runs next.
    micropython.kbd_intr(-1)
    from dtnd_firmware.app import App
    from dtnd_firmware.hardware import Hardware

    gc.collect()
    board = Hardware()
    try:
        app = App(board)
        app.on_button(press)
        app.run()
    finally:
        board.close()
        arm()
