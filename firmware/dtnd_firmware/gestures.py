"""What presses of the button mean."""

from dtnd_firmware import panel, protocol
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.viper import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dtnd_firmware.app import App
    from dtnd_firmware.ports import Board

_THREE_PRESSES_MS = const(2000)
_ONE_TOO_MANY_MS = const(700)  # a further press that comes this soon is part of the gesture
_HALTED_SLOWLY = (protocol.DRAWING, protocol.PAUSING)


class Gestures:
    """Any press halts any motion. A press starts something only if all of it was at rest."""

    def __init__(self, board: "Board", app: "App") -> None:
        self._board = board
        self._app = app
        self._button = panel.Button(board)
        self.presses = 0
        self._state_at_press = ""  # or none, if the press is only to be counted
        self._pressed_ms = self._muted_from_ms = self._muted_ms = 0
        self._series_ms: list[int] = []  # when the latest presses began, with the place unknown

    def mute(self, duration_ms: int) -> None:
        """For this long, presses at rest are only counted."""
        self._muted_from_ms, self._muted_ms = self._board.now_ms(), duration_ms
        self._series_ms = []

    def poll(self, now_ms: int) -> None:
        if self._muted_ms and elapsed_ms(now_ms, self._muted_from_ms) >= self._muted_ms:
            self._muted_ms = 0
        if event := self._button.poll(now_ms):
            self.on_event(event)
        elif self._series_ms and self._app.state != protocol.INTERRUPTED:
            self._series_ms = []
        elif self._series_ms and self._is_series_over(now_ms):
            # Only now is it certain that one press was not the first of three.
            if len(self._series_ms) == 1:
                self._command(protocol.FIND_HOME, [1])
            self._series_ms = []

    def on_event(self, event: int) -> None:
        app = self._app
        if event == panel.PRESSED:
            self.presses += 1
            self._pressed_ms, self._state_at_press = self._board.now_ms(), app.state
            # A move halts between two jabs at the button, and the second must not start a drawing.
            if self._muted_ms or (app.is_busy() and app.state not in _HALTED_SLOWLY):
                left_ms = self._muted_ms - elapsed_ms(self._pressed_ms, self._muted_from_ms)
                self.mute(max(left_ms, _ONE_TOO_MANY_MS))
            if app.is_busy():
                self._command(protocol.PAUSE, [])
            elif self._muted_ms:
                self._state_at_press = ""
        elif event == panel.LONG and self._state_at_press:
            self._series_ms = []
            self._command(protocol.STOP, [])
        elif self._state_at_press != app.state or app.is_busy():
            pass
        elif app.state == protocol.INTERRUPTED:
            self._series_ms = series_ms = self._series_ms[-2:] + [self._pressed_ms]
            if len(series_ms) == 3 and elapsed_ms(series_ms[2], series_ms[0]) <= _THREE_PRESSES_MS:
                self._command(protocol.HOME, [])
                self.mute(_ONE_TOO_MANY_MS)
        else:
            self._command(protocol.RESUME if app.state == protocol.PAUSED else protocol.DRAW, [])

    def _is_series_over(self, now_ms: int) -> bool:
        return not self._button.is_down and elapsed_ms(now_ms, self._pressed_ms) > _THREE_PRESSES_MS

    def _command(self, command: str, numbers: "list[int]") -> None:
        self._app.show_refusal(self._app.obey(command, numbers))
