"""The job's log: the peaks of every window of ticks, and what happened. See docs/formats.md."""

import struct
from array import array

from dtnd_firmware import outcomes
from dtnd_firmware.block import Block, int32s
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.protocol import LOG_FILE
from dtnd_firmware.viper import const, micropython, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from dtnd_firmware.ports import Board

MAGIC = b"DTND-LOG"
VERSION = 1
HEADER = "<8sII9i"
HEADER_FIELDS = (
    "magic",
    "version",
    "path_crc",
    "ticks",
    "window_ticks",
    "tick_us",
    "anchor_x_q16",
    "anchor_y_q16",
    "span_q16",
    "left_step_q28",
    "right_step_q28",
    "rounding_shift",
)
# A window is nine int32s.
WINDOW_FIELDS = (
    "tick_and_pen",  # its last tick times two, plus one if the pen was down then
    "x_q16",  # that tick's sample and step counts
    "y_q16",
    "left_steps",
    "right_steps",
    "error_key",  # the error squared in Q32 or, from LARGE_ERROR up, that plus the square in Q12
    "rounding_key",  # half the rounding error squared, in units of 2 ** (rounding_shift - 28) mm
    "residual_q17",
    "counts",  # singular ticks << 16 | rate-limited ticks; each stops at 16383
)
WINDOW_WORDS = const(9)
LARGE_ERROR = const(1 << 28)
# An event is minus the length of its text, its tick, and the text: an outcome, a space, any detail.
EVENT = "<ii"
MODEL_EVENT = "model"  # lets the host map the log back to the wall

FULL_BUFFER_WINDOWS = const(1024)
_MOST_WINDOWS = const(7000)
_BUFFER_US = const(40_960_000)  # if it filled sooner, the windows could outrun a slow flash
_MOST_BYTES = const(280_000)
_SPARE_BYTES = const(20_000)  # littlefs needs free blocks to append at all
_WINDOWS_A_WRITE = const(56)  # under half a block, so that one write erases at most twice
_MOST_WAITING_EVENTS = const(16)

_TICK = const(0)
_DUE_TICK = const(1)
_WINDOW_TICKS = const(2)
_CLOSED = const(3)  # windows so far
_WRITTEN = const(4)
_ERROR_KEY = const(5)
_ROUNDING_KEY = const(6)
_RESIDUAL_Q17 = const(7)
_COUNTS = const(8)
_LEFT_HALF_STEP_Q28 = const(9)
_RIGHT_HALF_STEP_Q28 = const(10)
_ROUNDING_SHIFT = const(11)
_BUFFER_MASK = const(12)
_SLOTS = const(13)


# The first two arguments are only there to get viper's registers.
@micropython.viper
def _summarise(i: int, x: int, state: ptr32, windows: ptr32, count: int, is_last: int,
               xs_q16: ptr32, ys_q16: ptr32, pens_q24: ptr32, left_steps: ptr32, right_steps: ptr32,
               left_phases_q28: ptr32, right_phases_q28: ptr32,
               errors_x_q16: ptr32, errors_y_q16: ptr32,
               residuals_q17: ptr32, cosines_q11: ptr32, flags: ptr32) -> int:  # fmt: skip
    error_peak = state[_ERROR_KEY]
    rounding_peak = state[_ROUNDING_KEY]
    residual_peak = state[_RESIDUAL_Q17]
    counts = state[_COUNTS]
    left_half_q28 = state[_LEFT_HALF_STEP_Q28]
    right_half_q28 = state[_RIGHT_HALF_STEP_Q28]
    shift = state[_ROUNDING_SHIFT]
    mask = state[_BUFFER_MASK]
    due_ticks = state[_DUE_TICK] - state[_TICK]
    small = 1 << 14
    large = LARGE_ERROR
    one_q22 = 1 << 22
    divided = divided_cosine_q11 = 0

    while count - i:
        x = errors_x_q16[i]
        y = errors_y_q16[i]
        key = large if (x + small | y + small) >> 15 else x * x + y * y
        if key >= large:
            x >>= 10
            y >>= 10
            key = large + (large if (x + small | y + small) >> 15 else x * x + y * y)
        if key > error_peak:
            error_peak = key

        # The pen's rounding error is J·r, and its square is rᵀ·H·r.
        x = left_phases_q28[i] - left_half_q28 >> shift
        y = right_phases_q28[i] - right_half_q28 >> shift
        cosine_q11 = cosines_q11[i]
        key = (x * x + y * y << 10) - x * cosine_q11 * y
        # Dividing is slow. At one angle, only a larger dividend than the last can make a peak.
        if divided - key >> 31 | cosine_q11 - divided_cosine_q11:
            divided = key
            divided_cosine_q11 = cosine_q11
            sine2_q11 = one_q22 - cosine_q11 * cosine_q11 >> 11
            key //= sine2_q11 if sine2_q11 > 0 else 1
            if key > rounding_peak:
                rounding_peak = key

        key = residuals_q17[i]
        if key > residual_peak:
            residual_peak = key
        key = flags[i]
        if key:
            counts += key
            counts -= counts >> 14 & 0x10001

        i += 1
        if i < due_ticks and (i < count or is_last == 0):
            continue
        # A full buffer makes the window longer and loses no peak. Its last place is for the end.
        if state[_CLOSED] - state[_WRITTEN] >= mask and (i < count or is_last == 0):
            continue
        at = (state[_CLOSED] & mask) * WINDOW_WORDS
        windows[at] = state[_TICK] + i << 1 | (1 if pens_q24[i - 1] >> 23 else 0)
        windows[at + 1] = xs_q16[i - 1]
        windows[at + 2] = ys_q16[i - 1]
        windows[at + 3] = left_steps[i - 1]
        windows[at + 4] = right_steps[i - 1]
        windows[at + 5] = error_peak
        windows[at + 6] = rounding_peak
        windows[at + 7] = residual_peak
        windows[at + 8] = counts
        state[_CLOSED] += 1
        error_peak = rounding_peak = residual_peak = counts = divided = 0
        due_ticks = i + state[_WINDOW_TICKS]

    state[_DUE_TICK] = state[_TICK] + due_ticks
    state[_TICK] += count
    state[_ERROR_KEY] = error_peak
    state[_ROUNDING_KEY] = rounding_peak
    state[_RESIDUAL_Q17] = residual_peak
    state[_COUNTS] = counts
    return count


class Windows:
    """The windows that wait in RAM to be written."""

    def __init__(self, config: "dict[str, Any]", capacity: int) -> None:
        # Not `int32s`, which needs twice the memory for a moment.
        self.buffer = array("i", range(WINDOW_WORDS * capacity))
        self._capacity = capacity
        self._state = state = int32s(_SLOTS)
        state[_BUFFER_MASK] = capacity - 1
        left_q28, right_q28 = config["step_q28"]
        state[_LEFT_HALF_STEP_Q28], state[_RIGHT_HALF_STEP_Q28] = left_q28 >> 1, right_q28 >> 1
        while max(left_q28, right_q28) >> state[_ROUNDING_SHIFT] >= 1000:
            state[_ROUNDING_SHIFT] += 1
        self.rounding_shift = state[_ROUNDING_SHIFT]

    def begin(self, tick: int, window_ticks: int) -> None:
        state = self._state
        for slot in range(_COUNTS + 1):
            state[slot] = 0
        state[_TICK], state[_WINDOW_TICKS] = tick, window_ticks
        state[_DUE_TICK] = tick + window_ticks

    def add(self, block: Block, count: int, is_last: bool) -> None:
        """Take in a tracked block. The last before a pause or the end closes its window."""
        _summarise(0, 0, self._state, self.buffer, count, int(is_last),
                   block.xs_q16, block.ys_q16, block.pens_q24, block.left_steps, block.right_steps,
                   block.left_phases_q28, block.right_phases_q28,
                   block.errors_x_q16, block.errors_y_q16,
                   block.residuals_q17, block.cosines_q11, block.flags)  # fmt: skip

    def tick(self) -> int:
        return self._state[_TICK]

    def waiting(self) -> int:
        return self._state[_CLOSED] - self._state[_WRITTEN]

    def take(self, most: int) -> memoryview:
        """The oldest windows. They must be written before the next `add`."""
        first = self._state[_WRITTEN] % self._capacity
        count = min(most, self.waiting(), self._capacity - first)
        self._state[_WRITTEN] += count
        return memoryview(self.buffer)[first * WINDOW_WORDS : (first + count) * WINDOW_WORDS]


class Log:
    """The log file. If the flash fails, the log is lost but the drawing goes on."""

    def __init__(
        self, board: "Board", config: "dict[str, Any]", capacity: int = FULL_BUFFER_WINDOWS
    ) -> None:
        self._board = board
        self._config = config
        self._events: list[bytes] = []
        self._capacity = capacity
        self.windows = Windows(config, capacity)

    def begin(self, path_crc: int, ticks: int, tick: int) -> None:
        """Start a job's log, or go on with it from `tick`."""
        header, size = self._existing()
        if not (tick and header and header["path_crc"] == path_crc and header["window_ticks"] > 0):
            room = (self._board.free_bytes() + size - _SPARE_BYTES) // (4 * WINDOW_WORDS)
            if room < 1:
                raise JobError(outcomes.FLASH_FULL)
            in_ram = -(-ticks // min(room, self._capacity - 1))
            streamed = max(
                -(-ticks // min(room, _MOST_WINDOWS)),
                _BUFFER_US // self._capacity // self._config["tick_us"],
            )
            header = {"window_ticks": max(1, min(in_ram, streamed))}
            self._create(path_crc, ticks, header["window_ticks"])
        self.windows.begin(tick, header["window_ticks"])

    def note(self, outcome: str, tick: int, detail: str = "") -> None:
        """Keep an event for the next write."""
        if outcome != outcomes.UNDERRUN or len(self._events) < _MOST_WAITING_EVENTS:
            text = (outcome + " " + detail[:200]).encode()
            self._events.append(struct.pack(EVENT, -len(text), tick) + text)

    def writes(self) -> "Iterator[None]":
        """Write what is waiting, yielding after each step that may stall the processor."""
        events, self._events = b"".join(self._events), []
        windows = self.windows.waiting()
        try:
            header, size = self._existing()
            if not header:
                self._create(0, 0, 1)
                yield
            if size + 4 * WINDOW_WORDS * windows + len(events) > _MOST_BYTES:
                return
            with self._board.open(LOG_FILE, "ab") as file:
                while windows > 0:
                    chunk = self.windows.take(min(windows, _WINDOWS_A_WRITE))
                    windows -= len(chunk) // WINDOW_WORDS
                    file.write(chunk)
                    yield
                if events:
                    file.write(events)
                    yield
        except OSError:
            pass
        yield

    def write_now(self) -> None:
        for _ in self.writes():
            pass

    def _existing(self) -> "tuple[dict[str, Any] | None, int]":
        """The header of the log on the flash, if it is one that we can add to, and its size."""
        try:
            with self._board.open(LOG_FILE, "rb") as file:
                head = file.read(struct.calcsize(HEADER))
                size = file.seek(0, 2)
        except OSError:
            return None, 0
        if size < struct.calcsize(HEADER) or head[:12] != struct.pack("<8sI", MAGIC, VERSION):
            return None, size
        return dict(zip(HEADER_FIELDS, struct.unpack(HEADER, head))), size

    def _create(self, path_crc: int, ticks: int, window_ticks: int) -> None:
        config = self._config
        fields = [MAGIC, VERSION, path_crc, ticks, window_ticks]
        fields += [config[name] for name in HEADER_FIELDS[5:9]]
        fields += config["step_q28"] + [self.windows.rounding_shift]
        with self._board.open(LOG_FILE, "wb") as file:
            file.write(struct.pack(HEADER, *fields))
            if "model" in config:
                text = (MODEL_EVENT + " " + config["model"]).encode()
                file.write(struct.pack(EVENT, -len(text), 0) + text)
