"""The main loop: turns presses and requests into the plotter's actions, and shows its state."""

import json

from dtnd_firmware import outcomes, panel, protocol, self_test
from dtnd_firmware.link import Link
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.plotter import Plotter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from dtnd_firmware.ports import Board

_MOST_STEPS = 1 << 23
# The bounds of each command's arguments.
_ARGUMENTS: "dict[str, tuple[tuple[int, int], ...]]" = {
    protocol.STATUS: (),
    protocol.DRAW: (),
    protocol.PAUSE: (),
    protocol.RESUME: (),
    protocol.STOP: (),
    protocol.HOME: (),
    protocol.MOVE: ((-_MOST_STEPS, _MOST_STEPS), (-_MOST_STEPS, _MOST_STEPS), (1, 300)),
    protocol.PEN: ((500, 2500),),
    protocol.LISTEN: ((0, 120),),
}


class App:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._link = Link(board, self._obey, self._status)
        self._led = panel.Led(board)
        self._action: Callable[[], None] | None = None  # what to do next
        self._busy = False
        self._press_began_idle = True
        self._press_is_only_counted = False
        self._presses = 0
        self._tended_ms = self._listen_from_ms = self._listen_ms = 0
        self._fault = outcomes.BAD_SETTINGS
        self.state = protocol.READY
        self.plotter = self._set_up()
        self._button = panel.Button(board)
        self._show_rest(failed=False)

    def _set_up(self) -> "Plotter | None":
        try:
            with self._board.open(protocol.CONFIG_FILE, "rb") as file:
                config = json.loads(file.read(4096))
            if config["version"] != protocol.CONFIG_VERSION:
                return None
            output = self._board.attach(config)
            self._link.between_bytes = output.poll
            plotter = Plotter(self._board, config, output, self._tend)
            self._fault = outcomes.SELF_TEST
            return plotter if self_test.passes() else None
        except Exception as error:  # whatever is wrong, stay up to say so
            print("Cannot start:", repr(error))
            return None

    def run(self) -> None:
        """Serve until Ctrl-C."""
        while not self._link.interrupted:
            self.serve()

    def serve(self) -> None:
        """Carry out the action that is waiting, or else wait a moment for one."""
        action, self._action = self._action, None
        if not (action and self.plotter):
            self._board.sleep_ms(self._board.poll_ms)
            self._tend()
            return
        failed, self.plotter.halt = False, ""
        try:
            action()
        except Exception as error:
            failed, self._action = True, None
            self.plotter.recover(error)
        if not self._action:
            self._show_rest(failed)

    def on_button(self, event: int) -> None:
        plotter = self.plotter
        if event == panel.PRESSED:
            self._presses += 1
            self._press_began_idle = not self._busy
            self._press_is_only_counted = self._listen_ms > 0 and not self._busy
        if not plotter or self._press_is_only_counted:
            return
        if event == panel.PRESSED and self._busy:
            self._obey(protocol.PAUSE, [])
        elif event == panel.LONG or (event == panel.SHORT and self._press_began_idle):
            # With no computer, a press is the only way to say that the gondola is back home.
            if self._press_began_idle and not (self._busy or plotter.checkpoint.homed):
                plotter.checkpoint.declare_home()
            resume = protocol.RESUME if plotter.checkpoint.bookmark else protocol.DRAW
            self._obey(protocol.STOP if event == panel.LONG else resume, [])

    def _tend(self) -> None:
        now_ms = self._board.now_ms()
        if elapsed_ms(now_ms, self._tended_ms) < 4:
            return
        self._tended_ms = now_ms
        if self._listen_ms and elapsed_ms(now_ms, self._listen_from_ms) >= self._listen_ms:
            self._listen_ms = 0
        if event := self._button.poll(now_ms):
            self.on_button(event)
        self._link.poll(now_ms)
        if self._link.interrupted and self.plotter and self.plotter.halt != outcomes.CTRL_C:
            self._halt(self.plotter, outcomes.CTRL_C, protocol.PAUSING)
        self._led.poll(now_ms)

    def _obey(self, command: str, numbers: "list[int]") -> str:
        bounds, plotter = _ARGUMENTS.get(command), self.plotter
        if bounds is None or len(numbers) != len(bounds):
            return protocol.BAD_REQUEST
        if not all(low <= number <= high for number, (low, high) in zip(numbers, bounds)):
            return protocol.BAD_REQUEST
        if command == protocol.STATUS:
            return protocol.OK
        if not plotter:
            return protocol.UNUSABLE
        if command == protocol.LISTEN:
            self._listen_from_ms, self._listen_ms = self._board.now_ms(), 1000 * numbers[0]
        elif command == protocol.PAUSE:
            if not self._busy:
                return protocol.OK if self.state == protocol.PAUSED else protocol.NO_JOB
            self._halt(plotter, outcomes.PAUSED, protocol.PAUSING)
        elif command == protocol.STOP:
            if self._busy and self.state != protocol.STOPPING:
                self._halt(plotter, outcomes.PAUSED, protocol.STOPPING)
            self._begin(plotter.stop, protocol.STOPPING)
        elif self._busy:
            return protocol.BUSY
        else:
            return self._obey_at_rest(plotter, command, numbers)
        return protocol.OK

    def _obey_at_rest(self, plotter: Plotter, command: str, numbers: "list[int]") -> str:
        if command == protocol.MOVE:
            self._begin(lambda: plotter.move(*numbers), protocol.MOVING)
        elif command == protocol.PEN:
            self._begin(lambda: plotter.set_servo(*numbers), protocol.MOVING)
        elif command == protocol.HOME:
            self._begin(plotter.declare_home, protocol.MOVING)
        elif command == protocol.RESUME and not plotter.checkpoint.bookmark:
            return protocol.NO_JOB
        elif not plotter.checkpoint.homed:
            return protocol.NOT_HOMED
        else:
            self._begin(
                lambda: plotter.draw(command == protocol.RESUME, self._show_drawing),
                protocol.STARTING,
            )
        return protocol.OK

    def _begin(self, action: "Callable[[], None]", state: str) -> None:
        self._action, self._busy = action, True
        self._show(state)

    def _halt(self, plotter: Plotter, outcome: str, state: str) -> None:
        plotter.halt = outcome
        # An action that has not begun gives way to one that does nothing.
        self._action = (lambda: None) if self._action else None
        self._show(state)

    def _show(self, state: str, error_blinks: int = 0) -> None:
        self.state = state
        self._led.show(state, error_blinks)

    def _show_drawing(self) -> None:
        self._show(protocol.DRAWING)

    def _show_rest(self, failed: bool) -> None:
        self._busy = False
        if not self.plotter:
            self._show(protocol.READY, outcomes.BLINKS[self._fault])
            return
        checkpoint = self.plotter.checkpoint
        state = protocol.PAUSED if checkpoint.bookmark else protocol.READY
        # The need for homing comes first: the next press takes this place as home.
        blinks = outcomes.BLINKS[checkpoint.outcome] if failed and checkpoint.homed else 0
        self._show(state if checkpoint.homed else protocol.INTERRUPTED, blinks)

    def _status(self) -> "tuple[object, ...]":
        plotter = self.plotter
        if not plotter:
            return (self.state, self._fault, 0, 0, 0, 0, 0, 0, 0, self._presses, 0)
        head = (self.state, plotter.checkpoint.outcome, int(plotter.checkpoint.homed))
        return head + plotter.progress() + (self._presses, plotter.underruns())
