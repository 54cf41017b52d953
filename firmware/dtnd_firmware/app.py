"""The main loop: turns presses and requests into the plotter's actions, and shows its state."""

import json

from dtnd_firmware import outcomes, panel, protocol, self_test, states
from dtnd_firmware.link import Link
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.plotter import Plotter

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        self._command, self._numbers = protocol.STATUS, [0]  # what began the present motion
        self._presses = 0
        self._tended_ms = self._listen_from_ms = self._listen_ms = 0
        self._fault = outcomes.BAD_SETTINGS
        self.state = self._state_at_press = protocol.READY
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
            plotter = Plotter(self._board, config, output, self._tend, self._halt_outcome)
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
        """Carry out the motion that the state calls for, or else wait a moment for one."""
        if self.state in states.AT_REST or not self.plotter:
            self._board.sleep_ms(self._board.poll_ms)
            self._tend()
            return
        try:
            self._carry_out(self.plotter)
        except Exception as error:
            self.plotter.recover(error)
            self._show_rest(failed=True)
            return
        if self.state == states.BRAKING:
            self._show(protocol.STOPPING)
        else:
            self._show_rest(failed=False)

    def _carry_out(self, plotter: Plotter) -> None:
        if self.state == protocol.STOPPING:
            plotter.stop()
        elif self.state == protocol.STARTING:
            plotter.draw(self._command == protocol.RESUME, lambda: self._show(protocol.DRAWING))
        elif self.state in states.HALTING:
            pass  # before it began
        elif self._command == protocol.MOVE:
            plotter.move(*self._numbers)
        elif self._command == protocol.PEN:
            plotter.set_servo(*self._numbers)
        else:
            plotter.declare_home()

    def _halt_outcome(self) -> str:
        if self.state not in states.HALTING:
            return ""
        return outcomes.CTRL_C if self._link.interrupted else outcomes.PAUSED

    def on_button(self, event: int) -> None:
        plotter, at_rest = self.plotter, self.state in states.AT_REST
        if event == panel.PRESSED:
            self._presses += 1
            self._state_at_press = "" if self._listen_ms and at_rest else self.state
            if not at_rest:
                self._obey(protocol.PAUSE, [])
        elif plotter and self._state_at_press:
            # With no computer, a press is the only way to say that the gondola is back home.
            if self.state == self._state_at_press == protocol.INTERRUPTED:
                plotter.declare_home()
                self._show_rest(failed=False)
            if event == panel.LONG:
                self._obey(protocol.STOP, [])
            elif self._state_at_press in states.AT_REST:
                self._obey(protocol.RESUME if plotter.checkpoint.bookmark else protocol.DRAW, [])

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
        if self._link.interrupted:
            self._obey(protocol.PAUSE, [])
        self._led.poll(now_ms)

    def _obey(self, command: str, numbers: "list[int]") -> str:
        bounds = _ARGUMENTS.get(command)
        if bounds is None or len(numbers) != len(bounds):
            return protocol.BAD_REQUEST
        if not all(low <= number <= high for number, (low, high) in zip(numbers, bounds)):
            return protocol.BAD_REQUEST
        if command == protocol.STATUS:
            return protocol.OK
        if not self.plotter:
            return protocol.UNUSABLE
        if command == protocol.LISTEN:
            self._listen_from_ms, self._listen_ms = self._board.now_ms(), 1000 * numbers[0]
            return protocol.OK
        result, state = states.after(self.state, command)
        if state != self.state:
            self._command, self._numbers = command, numbers
            self._show(state)
        return result

    def _show(self, state: str, error_blinks: int = 0) -> None:
        self.state = state
        self._led.show(state, error_blinks)

    def _show_rest(self, failed: bool) -> None:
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
        state = protocol.STOPPING if self.state == states.BRAKING else self.state
        head = (state, plotter.checkpoint.outcome, int(plotter.checkpoint.homed))
        return head + plotter.progress() + (self._presses, plotter.underruns())
