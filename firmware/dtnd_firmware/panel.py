"""The button and the LED."""

from dtnd_firmware import protocol, states
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dtnd_firmware.ports import Board

NOTHING = const(0)
PRESSED = const(1)  # it has just gone down
SHORT = const(2)  # it has come up again
LONG = const(3)  # it has been down for two seconds

DEBOUNCE_MS = const(15)
LONG_PRESS_MS = const(1900)  # so that a press of two seconds always counts
_STALL_MS = const(40)  # a press can come and go in a longer gap between two polls
_SLOT_MS = const(100)

# One character for each tenth of a second.
_WORKING = b"#####....."
_BRAKING = b"#."
_PATTERNS = {
    protocol.READY: b"#",
    protocol.STARTING: _WORKING,
    protocol.DRAWING: _WORKING,
    protocol.MOVING: _WORKING,
    protocol.HOMING: _WORKING,
    protocol.PAUSING: _BRAKING,
    states.BRAKING: _BRAKING,
    protocol.STOPPING: _BRAKING,
    protocol.PAUSED: b"#...................",
    protocol.INTERRUPTED: b"##########..#.#.#...",
}


def elapsed_ms(now_ms: int, then_ms: int) -> int:
    return now_ms - then_ms & 0x3FFFFFFF


class Button:
    """Debounces the button. One that is down to begin with counts only once it has come up."""

    def __init__(self, board: "Board") -> None:
        self._board = board
        self._raw = self.is_down = self._reported = board.is_button_down()
        self._changed_ms = self._pressed_ms = self._polled_ms = board.now_ms()

    def poll(self, now_ms: int) -> int:
        raw = self._board.is_button_down()
        gap_ms, self._polled_ms = elapsed_ms(now_ms, self._polled_ms), now_ms
        if self._board.has_button_fallen() and gap_ms > _STALL_MS and not self.is_down:
            # One that is over already halts a motion, but may be noise, so it starts nothing.
            self._raw, self.is_down, self._reported = raw, True, not raw
            self._changed_ms = self._pressed_ms = now_ms
            return PRESSED
        if raw != self._raw:
            self._raw, self._changed_ms = raw, now_ms
        elif raw != self.is_down and elapsed_ms(now_ms, self._changed_ms) >= DEBOUNCE_MS:
            self.is_down = raw
            if raw:
                self._pressed_ms, self._reported = self._changed_ms, False
                return PRESSED
            return NOTHING if self._reported else SHORT
        elif raw and self.is_down and not self._reported:
            self._reported = elapsed_ms(now_ms, self._pressed_ms) >= LONG_PRESS_MS
            return LONG if self._reported else NOTHING
        return NOTHING


class Led:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._pattern = b"."
        self._since_ms = 0
        self._on: bool | None = None

    def show(self, state: str, error_blinks: int = 0) -> None:
        self._pattern = b"##.." * error_blinks + b"." * 10 if error_blinks else _PATTERNS[state]
        self._since_ms = self._board.now_ms()
        self.poll(self._since_ms)

    def poll(self, now_ms: int) -> None:
        slot = elapsed_ms(now_ms, self._since_ms) // _SLOT_MS
        on = self._pattern[slot % len(self._pattern)] == 0x23
        if on != self._on:
            self._on = on
            self._board.set_led(on)
