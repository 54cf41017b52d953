"""What the board remembers without power: where the gondola is, and any unfinished job."""

import json
import struct
from binascii import crc32

from dtnd_firmware import outcomes, protocol, sampler, tracker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.ports import Board

MAGIC = b"DTNDSTAT"
VERSION = 2
# Magic, version, `machine_crc`, homed, two step counts, two coil offsets and the outcome.
_PLACE = "<8sII5i16s"
# From version 2 on: `counting_crc`, the finished path's CRC-32, `_switches_crc` if the switches
# are learnt, their two step counts, the steps lost, and the two coil patterns at rest.
_MORE = "<3I6i"
# If there is a job: its path's CRC-32 and ticks, and the tick and layer reached. The state of the
# two kernels may follow. The file ends with the CRC-32 of all before it.
_JOB = "<I3i"
_SAMPLER_BYTES = 4 * sampler.SAVED_SLOTS
_KERNEL_BYTES = _SAMPLER_BYTES + 4 * tracker.SAVED_SLOTS


def read_config(board: "Board", name: str) -> "dict[str, Any]":
    with board.open(name, "rb") as file:
        config: dict[str, Any] = json.loads(file.read())
    if config["version"] != protocol.CONFIG_VERSION:
        raise ValueError("settings of another version")
    return config


def _read(board: "Board", name: str) -> "bytes | None":
    """The start of a file, which is empty if it cannot be read. None if there is no such file."""
    try:
        with board.open(name, "rb") as file:
            return file.read(512)
    except OSError as error:
        return None if error.args[:1] == (2,) else b""  # ENOENT


def _crc(numbers: "list[int]") -> int:
    return crc32(struct.pack("<%di" % len(numbers), *numbers))


def machine_crc(config: "dict[str, Any]") -> int:
    """A job cannot go on once this has changed."""
    numbers = [config[name] for name in ("anchor_x_q16", "anchor_y_q16", "span_q16")]
    return _crc(numbers + config["step_q28"] + config["patterns"][0] + config["patterns"][1])


def counting_crc(config: "dict[str, Any]") -> int:
    """While this is unchanged, a step count is the same turn of the same motor.

    A new spool diameter or span only corrects where that turn puts the pen.
    """
    pins, patterns = config["motor_pins"], config["patterns"]
    # Release 0.1 wrote the microsteps only in the host's copy, and only if they were not 2.
    motors = config if "microsteps" in config else config.get("settings", {}).get("motors", {})
    return _crc(pins[0] + pins[1] + patterns[0] + patterns[1] + [motors.get("microsteps", 2)])


def _switches_crc(config: "dict[str, Any]") -> int:
    switches = config.get("switches")
    return (
        counting_crc(config) ^ _crc(switches["pins"] + [switches["direction"]]) if switches else 0
    )


class Bookmark:
    """A place in one path file from which drawing can go on.

    Without `kernels`, the state of the sampler and the tracker, that place must be sought first.
    """

    def __init__(
        self, path_crc: int, ticks: int, tick: int, layer: int, kernels: bytes = b""
    ) -> None:
        self.path_crc = path_crc
        self.ticks = ticks
        self.tick = tick
        self.layer = layer
        self.kernels = kernels

    @staticmethod
    def of(
        header: "dict[str, int]", source: sampler.Sampler, follower: tracker.Tracker
    ) -> "Bookmark":
        kernels = source.state[: sampler.SAVED_SLOTS] + follower.state[: tracker.SAVED_SLOTS]
        return Bookmark(
            header["crc"], header["ticks"], source.tick(), source.layer(), bytes(kernels)
        )


class Checkpoint:
    """The state file. littlefs replaces a file whole, so a power cut leaves old or new."""

    def __init__(self, board: "Board", config: "dict[str, Any]") -> None:
        self._board = board
        self._config = config
        self._crcs = machine_crc(config), counting_crc(config), _switches_crc(config)
        self.homed = True
        self.steps = (0, 0)
        self.coil_offsets = (0, 0)
        self.outcome = outcomes.NONE
        self.bookmark: Bookmark | None = None
        self.finished_crc = 0  # of the path that was last drawn to its end
        self.switch_steps: tuple[int, int] | None = None  # the counts at which the switches trip
        self.lost_steps = (0, 0)  # as the last touch of the switches found
        self._is_marked = _read(board, protocol.USED_FILE) is not None
        data = _read(board, protocol.STATE_FILE)
        # Release 0.1 left no mark, but its log shows as well that the board is not new.
        is_used = self._is_marked or data is not None or _read(board, protocol.LOG_FILE) is not None
        self.is_new = not is_used
        if not (self.is_new or self._unpack(data or b"")):
            self.homed, self.outcome = False, outcomes.NO_RECORD

    def _unpack(self, data: bytes) -> bool:
        data, crc, at = data[:-4], data[-4:], struct.calcsize(_PLACE)
        if len(data) < at or crc != struct.pack("<I", crc32(data)):
            return False
        magic, version, machine, homed, left, right, left_offset, right_offset, outcome = (
            struct.unpack_from(_PLACE, data)
        )
        more_at, at = at, at + struct.calcsize(_MORE) * (version > 1)
        kernels_at = at + struct.calcsize(_JOB)
        sizes = (at, kernels_at, kernels_at + _KERNEL_BYTES)
        if magic != MAGIC or not 1 <= version <= VERSION or len(data) not in sizes:
            return False
        self.homed, self.steps = bool(homed), (left, right)
        self.coil_offsets = (left_offset, right_offset)
        self.outcome = outcome.rstrip(b"\0").decode()
        is_counted_alike = machine == self._crcs[0]
        patterns = self._resting_patterns()
        if version > 1:
            more = struct.unpack_from(_MORE, data, more_at)
            is_counted_alike, self.finished_crc = more[0] == self._crcs[1], more[1]
            self.lost_steps, patterns = (more[5], more[6]), (more[7], more[8])
            if more[2] and more[2] == self._crcs[2] and self.are_switches_placed(more[3:5]):
                self.switch_steps = (more[3], more[4])
        if not is_counted_alike:
            if left or right:
                self.homed, self.steps, self.outcome = False, (0, 0), outcomes.OTHER_SETTINGS
            # A motor whose direction was reversed must still start from the phase it rests in.
            left_offset, right_offset = (
                table.index(pattern) & 7 if pattern in table else 0
                for table, pattern in zip(self._config["patterns"], patterns)
            )
            self.coil_offsets = (left_offset, right_offset)
        elif len(data) > at and machine == self._crcs[0]:
            self.bookmark = Bookmark(*(struct.unpack_from(_JOB, data, at) + (data[kernels_at:],)))
        return True

    def are_switches_placed(self, steps: "tuple[int, ...]") -> bool:
        """Whether switches that trip at these counts are where the settings say."""
        windows = self._config["switches"]["windows"]
        return all(min(windows[side]) <= steps[side] <= max(windows[side]) for side in (0, 1))

    def recount(self, steps: "tuple[int, int]") -> None:
        """This place has these counts. The coils keep their phase, so the motors do not jump."""
        left, right = (self.coil_offsets[n] + self.steps[n] - steps[n] & 7 for n in (0, 1))
        self.coil_offsets, self.steps, self.homed = (left, right), steps, True

    def save(self, moving: bool = False) -> None:
        """While `moving`, write what will be true if this is the last write before a power cut."""
        machine, counting, switches = self._crcs
        place = (machine, int(self.homed and not moving)) + self.steps + self.coil_offsets
        outcome = outcomes.POWER_CUT if moving else self.outcome
        more: tuple[int, ...] = (counting, self.finished_crc, switches if self.switch_steps else 0)
        more += (self.switch_steps or (0, 0)) + self.lost_steps + self._resting_patterns()
        data = struct.pack(_PLACE, MAGIC, VERSION, *(place + (outcome.encode(),)))
        data += struct.pack(_MORE, *more)
        if job := self.bookmark:
            data += struct.pack(_JOB, job.path_crc, job.ticks, job.tick, job.layer) + job.kernels
        data += struct.pack("<I", crc32(data))  # once the file is open, an error would empty it
        with self._board.open(protocol.STATE_FILE, "wb") as file:
            file.write(data)
        if not self._is_marked:
            self._board.open(protocol.USED_FILE, "wb").close()
            self._is_marked = True

    def _resting_patterns(self) -> "tuple[int, int]":
        tables = self._config["patterns"]
        left, right = (tables[n][self.steps[n] + self.coil_offsets[n] & 7] for n in (0, 1))
        return left, right
