"""What the board remembers without power: where the gondola is, and any unfinished job."""

import struct
from binascii import crc32

from dtnd_firmware import outcomes, sampler, tracker
from dtnd_firmware.protocol import STATE_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dtnd_firmware.ports import Board

MAGIC = b"DTNDSTAT"
VERSION = 1
# Magic, version, a CRC-32 of the machine's settings, homed, two step counts, two coil offsets and
# the outcome. A job follows if there is one, then the CRC-32 of all before it.
_PLACE = "<8sII5i16s"
# The path's CRC-32, its ticks, the tick and layer reached, and the state of the two kernels.
_JOB = "<I3i%ds%ds" % (4 * sampler.SAVED_SLOTS, 4 * tracker.SAVED_SLOTS)


def machine_crc(config: "dict[str, Any]") -> int:
    """Step counts mean nothing once this has changed."""
    numbers = [config[name] for name in ("anchor_x_q16", "anchor_y_q16", "span_q16")]
    numbers += config["step_q28"] + config["patterns"][0] + config["patterns"][1]
    return crc32(struct.pack("<%di" % len(numbers), *numbers))


class Bookmark:
    """A place in one path file from which drawing can go on."""

    def __init__(
        self, path_crc: int, ticks: int, tick: int, layer: int, sampler: bytes, tracker: bytes
    ) -> None:
        self.path_crc = path_crc
        self.ticks = ticks
        self.tick = tick
        self.layer = layer
        self.sampler = sampler
        self.tracker = tracker


class Checkpoint:
    """The state file. littlefs replaces a file whole, so a power cut leaves old or new."""

    def __init__(self, board: "Board", config: "dict[str, Any]") -> None:
        self._board = board
        self._machine = machine_crc(config)
        self.homed = True
        self.steps = (0, 0)
        self.coil_offsets = (0, 0)
        self.outcome = outcomes.NONE
        self.bookmark: Bookmark | None = None
        try:
            with board.open(STATE_FILE, "rb") as file:
                data = file.read(512)
        except OSError:
            return
        # The file is first made before anything has moved, so an empty one is harmless.
        if data and not self._unpack(data):
            self.homed = False
            self.outcome = outcomes.POWER_CUT

    def _unpack(self, data: bytes) -> bool:
        place_bytes = struct.calcsize(_PLACE)
        job_bytes = len(data) - place_bytes - 4
        if job_bytes not in (0, struct.calcsize(_JOB)):
            return False
        if data[-4:] != struct.pack("<I", crc32(data[:-4])):
            return False
        magic, version, machine, homed, left, right, left_offset, right_offset, outcome = (
            struct.unpack_from(_PLACE, data)
        )
        if magic != MAGIC or version != VERSION:
            return False
        self.homed = bool(homed)
        self.coil_offsets = (left_offset, right_offset)
        self.outcome = outcome.rstrip(b"\0").decode()
        if machine == self._machine:
            self.steps = (left, right)
            if job_bytes:
                self.bookmark = Bookmark(*struct.unpack_from(_JOB, data, place_bytes))
        elif left or right:
            self.homed = False
            self.outcome = outcomes.OTHER_SETTINGS
        return True

    def declare_home(self) -> None:
        """Count from here. The coils keep their phase, so that the motors do not jump."""
        offsets, steps = self.coil_offsets, self.steps
        self.coil_offsets = (offsets[0] + steps[0] & 7, offsets[1] + steps[1] & 7)
        self.steps = (0, 0)
        self.homed = True

    def save(self, moving: bool = False) -> None:
        """While `moving`, write what will be true if this is the last write before a power cut."""
        numbers = (int(self.homed and not moving),) + self.steps + self.coil_offsets
        outcome = outcomes.POWER_CUT if moving else self.outcome
        data = struct.pack(_PLACE, MAGIC, VERSION, self._machine, *(numbers + (outcome.encode(),)))
        if job := self.bookmark:
            data += struct.pack(
                _JOB, job.path_crc, job.ticks, job.tick, job.layer, job.sampler, job.tracker
            )
        with self._board.open(STATE_FILE, "wb") as file:
            file.write(data + struct.pack("<I", crc32(data)))
