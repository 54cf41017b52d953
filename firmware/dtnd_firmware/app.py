"""The main loop: turns presses and requests into the plotter's actions, and shows its state."""

from dtnd_firmware import buffers, outcomes, panel, protocol, self_test, states
from dtnd_firmware.checkpoint import read_config
from dtnd_firmware.gestures import Gestures
from dtnd_firmware.link import Link
from dtnd_firmware.panel import elapsed_ms
from dtnd_firmware.plotter import Plotter
from dtnd_firmware.replacement import replace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dtnd_firmware.ports import Board


class App:
    def __init__(self, board: "Board", was_off: bool = False) -> None:
        self._board = board
        self.link = Link(board, self)
        self._led = panel.Led(board)
        self.state = protocol.READY
        self._command, self._numbers = protocol.STATUS, [0]  # what began the present motion
        self._vias: list[tuple[int, int]] = []
        self.held_ms: int | None = None  # when a held move was last renewed
        self._tended_ms = 0
        self._fault = ""  # why there is no plotter
        self._must_restart = False
        self._was_off = was_off
        self.plotter: Plotter | None = None
        self._set_up()
        self.gestures = Gestures(board, self)
        self._allow_for_power_off()

    def _allow_for_power_off(self) -> None:
        """Once, as soon as there are usable settings to say whether the gondola stayed put."""
        if self._was_off and self.plotter:
            self._was_off = False
            if self._can_slip() and not self.plotter.checkpoint.is_new:
                self.obey(protocol.LOSE_PLACE, [])

    def _set_up(self) -> bool:
        """Read the settings and the checkpoint. False if that ran out of memory."""
        if self.plotter:
            self.plotter.free_buffers()
        self.plotter = self.link.output = None
        self._fault = outcomes.BAD_SETTINGS
        try:
            config = read_config(self._board, protocol.CONFIG_FILE)
            self.link.output = output = self._board.attach(config)
            plotter = buffers.largest_that_fits(
                config,
                output,
                lambda log_windows: Plotter(
                    self._board, config, output, self._tend, self._halt_outcome, log_windows
                ),
            )
            self._fault = outcomes.SELF_TEST
            self.plotter = plotter if self_test.passes() else None
        except Exception as error:  # whatever is wrong, stay up to say so
            print("Cannot start:", repr(error))
            if isinstance(error, MemoryError):
                self._fault = outcomes.NO_MEMORY
        self._show_rest()
        return self._fault != outcomes.NO_MEMORY

    def run(self) -> None:
        """Serve until Ctrl-C."""
        while not self.link.interrupted:
            self.serve()

    def serve(self) -> None:
        """Carry out the motion that the state calls for, or else wait a moment for one."""
        if not (self.is_busy() and self.plotter):
            self._board.sleep_ms(self._board.poll_ms)
            if self._must_restart:
                self._board.restart()
            if self._can_slip() and not self._board.has_supply():
                self.obey(protocol.LOSE_PLACE, [])
            self._tend()
            return
        try:
            self._carry_out(self.plotter)
        except Exception as error:
            self.plotter.recover(error)
            self._show_rest(self.plotter.checkpoint.outcome)

    def is_busy(self) -> bool:
        return self.state not in states.AT_REST

    def obey(self, command: str, numbers: "list[int]") -> str:
        """Check a command, and enter the state that it leads to. Returns the result."""
        required, bounds = protocol.ARGUMENTS.get(command, (1, ()))
        if not required <= len(numbers) <= len(bounds):
            return protocol.BAD_REQUEST
        if not all(low <= number <= high for number, (low, high) in zip(numbers, bounds)):
            return protocol.BAD_REQUEST
        if not self.plotter:
            return protocol.UNUSABLE
        numbers = numbers + [0] * (len(bounds) - len(numbers))
        result, state = states.after(self.state, command)
        moves = state != self.state
        if result == protocol.OK:
            result = self._admit(self.plotter, command, numbers, moves)
        if result == protocol.OK and moves:
            self._begin(state, command, numbers)
        return result

    def replace(self, names: "list[str]", force: bool) -> str:
        """Let staged files replace these, and take up any new settings."""
        result = (
            protocol.BUSY if self.is_busy() else replace(self._board, self.plotter, names, force)
        )
        if result == protocol.OK:
            self._vias = []
            self._show_rest()
            if protocol.CONFIG_FILE in names:
                # The heap may now be too broken up for the rings, though a fresh one is not.
                self._must_restart = not self._set_up()
                self._allow_for_power_off()
        return result

    def status(self) -> "tuple[object, ...]":
        """The reply's fields from `state` on."""
        state = protocol.STOPPING if self.state == states.BRAKING else self.state
        if self.plotter:
            return self.plotter.status(state, self.gestures.presses)
        return state, self._fault, 0, 0, 0, 0, 0, 0, 0, self.gestures.presses, 0, 0, 1, 0, 0, 0

    def show_refusal(self, result: str) -> None:
        """Tell an owner who has only the button why nothing happens."""
        if result == protocol.NO_SUPPLY:
            self._show_rest(outcomes.SUPPLY_LOST)

    def _admit(self, plotter: Plotter, command: str, numbers: "list[int]", moves: bool) -> str:
        """Do what needs no motion, and refuse what the table alone cannot judge."""
        checkpoint = plotter.checkpoint
        if command == protocol.LISTEN:
            self.gestures.mute(1000 * numbers[0])
        elif command == protocol.HOLD and self.held_ms is not None:
            self.held_ms = self._board.now_ms()
        elif command in (protocol.HOME, protocol.LOSE_PLACE):
            try:
                plotter.declare(is_home=command == protocol.HOME)
            except OSError as error:
                plotter.recover(error)
            self._show_rest()
        elif command == protocol.VIA:
            if numbers[0] > len(self._vias):
                return protocol.BAD_REQUEST
            self._vias[numbers[0] :] = [(numbers[1], numbers[2])]
        elif not moves or command in (protocol.PAUSE, protocol.STOP):
            pass
        elif not self._board.has_supply():
            return protocol.NO_SUPPLY
        elif command == protocol.RESUME:
            if not (checkpoint.bookmark or (checkpoint.finished_crc and any(numbers))):
                return protocol.NO_JOB
        elif command in (protocol.FIND_HOME, protocol.LEARN_SWITCHES):
            if not plotter.config.get("switches"):
                return protocol.NO_SWITCHES
            if command == protocol.FIND_HOME and not checkpoint.switch_steps:
                return protocol.NOT_LEARNT
        elif command in (protocol.MOVE, protocol.REEL):
            return self._admit_move(plotter, command, numbers)
        return protocol.OK

    def _admit_move(self, plotter: Plotter, command: str, numbers: "list[int]") -> str:
        """Leave the move's targets in `_vias`."""
        area, start = plotter.drive.area, plotter.checkpoint.steps
        if command == protocol.MOVE:
            left, right, _, flags, vias = numbers
            if vias > len(self._vias):
                return protocol.BAD_REQUEST
            targets = self._vias[:vias] + [(left, right)]
        else:
            side, steps, flags = numbers
            targets = [(start[0] + steps * (1 - side), start[1] + steps * side)]
        if plotter.checkpoint.homed and not flags & protocol.ANYWHERE:
            if not all(area.holds(target) for target in targets):
                return protocol.OUTSIDE_AREA
            is_one_leg = command == protocol.REEL and area.holds(start)
            if is_one_leg and area.route(start, targets) != targets:
                return protocol.OUTSIDE_AREA
        self._vias = targets
        self.held_ms = self._board.now_ms() if flags & protocol.HELD else None
        return protocol.OK

    def _begin(self, state: str, command: str, numbers: "list[int]") -> None:
        self._command, self._numbers, self.state = command, numbers, state
        if state != protocol.MOVING:
            self.held_ms = None
        self._led.show(state)

    def _carry_out(self, plotter: Plotter) -> None:
        """Do what the state calls for, and enter the next."""
        state, command, numbers = self.state, self._command, self._numbers
        checkpoint, config = plotter.checkpoint, plotter.config
        failure = ""
        if state == protocol.STOPPING:
            plotter.stop()
        elif state == protocol.STARTING:
            plotter.draw(command == protocol.RESUME, self._show_drawing, *numbers)
            wants_touch = checkpoint.switch_steps and config["switches"]["check_after_drawing"]
            if self.state == protocol.DRAWING and checkpoint.finished_crc and wants_touch:
                self._begin(protocol.HOMING, protocol.DRAW, [])
                return
        elif state == protocol.HOMING:
            plotter.find_home(learn=command == protocol.LEARN_SWITCHES)
            if checkpoint.outcome in outcomes.SWITCH_ERRORS:
                failure = checkpoint.outcome
            if self.state != protocol.HOMING:
                pass  # it was halted
            elif command == protocol.DRAW:
                plotter.log_lost_steps()
            elif any(numbers) and checkpoint.bookmark and not failure:
                self._begin(protocol.STARTING, protocol.RESUME, [])
                return
        elif command == protocol.MOVE:
            move = plotter.try_speed if numbers[3] & protocol.TRIAL else plotter.move
            move(plotter.drive.area.route(checkpoint.steps, self._vias), numbers[2])
        elif command == protocol.REEL:
            plotter.move(self._vias, plotter.drive.slow_percent)
        elif command == protocol.PEN:
            plotter.set_servo(numbers[0])
        elif command in (protocol.PEN_UP, protocol.PEN_DOWN):
            plotter.set_servo(config["pen_up_us" if command == protocol.PEN_UP else "pen_down_us"])
        if self.state == states.BRAKING:
            self._begin(protocol.STOPPING, protocol.STOP, [])
        else:
            self._show_rest(failure)

    def _can_slip(self) -> bool:
        """Whether only the motors' current holds the gondola at its known place."""
        plotter = self.plotter
        return bool(plotter and plotter.drive.slips_unpowered and plotter.checkpoint.homed)

    def _halt_outcome(self) -> str:
        if self.state not in states.HALTING:
            return ""
        return outcomes.CTRL_C if self.link.interrupted else outcomes.PAUSED

    def _tend(self) -> None:
        now_ms = self._board.now_ms()
        if elapsed_ms(now_ms, self._tended_ms) < 4 and self.is_busy():
            return
        self._tended_ms = now_ms
        self.gestures.poll(now_ms)
        is_let_go = self.held_ms is not None and elapsed_ms(now_ms, self.held_ms) > protocol.HOLD_MS
        self._led.poll(now_ms)
        if is_let_go:
            self.obey(protocol.PAUSE, [])
        self.link.poll(now_ms)
        if self.link.interrupted:
            self.obey(protocol.PAUSE, [])

    def _show_drawing(self) -> None:
        if self.state == protocol.STARTING:
            self._begin(protocol.DRAWING, self._command, self._numbers)

    def _show_rest(self, failure: str = "") -> None:
        self.state, self.held_ms = protocol.READY, None
        if not self.plotter:
            failure = self._fault
        elif not self.plotter.checkpoint.homed:
            self.state = protocol.INTERRUPTED
            # The need for homing comes first, unless it is the homing that failed.
            failure = failure if failure in outcomes.SWITCH_ERRORS else ""
        elif self.plotter.checkpoint.bookmark:
            self.state = protocol.PAUSED
        self._led.show(self.state, outcomes.blinks(failure))
