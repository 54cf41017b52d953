"""Starts the firmware: at boot, or from the button once mpremote has ended `main.py`."""

import gc
import json
import os

import micropython
import utime
from machine import Pin

from dtnd_firmware import panel
from dtnd_firmware.protocol import CONFIG_FILE, WIFI_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dtnd_firmware.wifi import Wifi

_LOADING_GARBAGE_BYTES = 12_000
_JUST_ON_MS = 2000  # the clock starts at power-on or a hard reset, and runs on through a soft one

_button: "Pin | None" = None
_press: int = panel.NOTHING
_starting = False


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
    global _press
    _press = _press or _measure(button)
    if _press and not _starting:
        # The whole firmware then runs inside this callback. It uses no callbacks of its own,
        # and its polling of the serial line keeps USB going.
        run()


def _measure(button: Pin) -> int:
    pressed_ms = utime.ticks_ms()
    utime.sleep_ms(panel.DEBOUNCE_MS)
    if button():
        return panel.NOTHING
    up_ms = 0
    while up_ms < panel.DEBOUNCE_MS:
        if utime.ticks_diff(utime.ticks_ms(), pressed_ms) >= panel.LONG_PRESS_MS:
            return panel.LONG
        utime.sleep_ms(5)
        up_ms = up_ms + 5 if button() else 0
    return panel.SHORT


def _start_wifi() -> "Wifi | None":
    """Whatever is wrong with the network, the plotter starts."""
    try:
        if WIFI_FILE in os.listdir():
            from dtnd_firmware.wifi import Wifi

            return Wifi()
    except Exception as error:
        print("No Wi-Fi:", repr(error))
    return None


def run() -> None:
    """Run the firmware until Ctrl-C. A press that comes while it loads is kept for it."""
    global _press, _starting
    _starting, was_off = True, not _press and utime.ticks_ms() < _JUST_ON_MS
    # The link takes Ctrl-C as a request, so that a drawing can brake and stay resumable.
    # The REPL switches it on again for whatever it runs next.
    micropython.kbd_intr(-1)
    # Collecting often keeps the code together, and the free heap in one piece for the rings.
    gc.threshold(_LOADING_GARBAGE_BYTES)  # type: ignore[attr-defined]
    wifi = _start_wifi()  # first: an ESP32's radio needs memory that the heap would grow into
    from dtnd_firmware.app import App
    from dtnd_firmware.buffers import fill_small_holes
    from dtnd_firmware.hardware import Hardware

    gc.threshold(-1)  # type: ignore[attr-defined]
    board = Hardware()
    try:
        app = App(board, was_off)
        app.link.wifi = wifi
        fill_small_holes()
        if _button:
            _button.irq(None)
        if _press:
            app.gestures.on_event(panel.PRESSED)
            app.gestures.on_event(_press)
        app.run()
    finally:
        _press, _starting = panel.NOTHING, False
        board.close()
        if wifi:
            wifi.close()
        arm()
