"""A path file on the host. Its samples come from the firmware's own sampler."""

import io
import json
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtnd.errors import DtndError
from dtnd.files.disk import read_bytes, write_bytes
from dtnd.geometry import Area, Geometry
from dtnd.machine.backlash import follow_with_play
from dtnd.machine.explain import explain
from dtnd.machine.model import Model
from dtnd.mapping import IDEAL, Mapping
from dtnd.native.firmware import compile_kernels
from dtnd.native.loader import kernel
from dtnd_firmware import outcomes, path_header
from dtnd_firmware.outcomes import JobError
from dtnd_firmware.sampler import END, LAYER, MOVE, PEN_FULLY_DOWN_Q24, SHORT_MOVE, STOP, Sampler

MAX_FILE_BYTES = 256_000_000
Q16 = 65536
PEN_TOUCHES_Q24 = PEN_FULLY_DOWN_Q24 // 2
UNCOMPENSATED = "uncompensated"  # a note: the samples ignore the backlash in the header
_PICTURE_ERROR_MM = 0.02
_PICTURE_POINTS = 4_000_000  # beyond this many, a picture thins its lines further


class Samples(NamedTuple):
    """One entry a tick, on the wall."""

    x_mm: NDArray[np.float64]
    y_mm: NDArray[np.float64]
    pen_down: NDArray[np.bool_]
    layer: NDArray[np.int64]


class Polylines(NamedTuple):
    """A picture of a path. Each line has the shape (points, 2), in millimetres."""

    strokes: list[NDArray[np.float64]]
    layer_of: NDArray[np.int64]  # of each stroke
    travel: list[NDArray[np.float64]]  # from home, between the strokes, and back


@dataclass(frozen=True)
class PathFile:
    """The bytes of a path file, and what they say. `read_path` checks a file from elsewhere."""

    data: bytes

    @classmethod
    def pack(
        cls, fields: dict[str, int], notes: dict[str, Any], body: bytes, model: Model = IDEAL
    ) -> "PathFile":
        """Put a file together from the header's fields, less the two sizes."""
        version, text = 1, b""  # which older boards can draw too
        if model != IDEAL:
            version, text = 2, struct.pack("<I", model.crc)
            notes = {**notes, "model": model.text}
        text += json.dumps(notes, separators=(",", ":")).encode()
        text += b" " * (len(text) % 2)  # the body's words stay aligned
        fields = {**fields, "notes_bytes": len(text), "body_bytes": len(body)}
        rest = struct.pack(path_header.LAYOUT, *map(fields.get, path_header.FIELDS)) + text + body
        prefix = (path_header.MAGIC, version, zlib.crc32(rest))
        return cls(struct.pack(path_header.PREFIX, *prefix) + rest)

    @cached_property
    def header(self) -> dict[str, int]:
        return path_header.read_header(io.BytesIO(self.data))

    @cached_property
    def notes(self) -> dict[str, Any]:
        start = path_header.HEADER_BYTES + (4 if self.header["model_crc"] else 0)
        notes = json.loads(self.data[start : self._body_start] or b"{}")
        if not isinstance(notes, dict):
            raise JobError(outcomes.CORRUPT)
        return notes

    @property
    def tick_s(self) -> float:
        return self.header["tick_us"] / 1e6

    @property
    def duration_s(self) -> float:
        """The drawing time, less any waits for the owner."""
        return self.header["ticks"] * self.header["tick_us"] / 1e6

    @property
    def geometry(self) -> Geometry:
        """The ideal machine that the path was planned for."""
        return Geometry.from_header(self.header)

    @cached_property
    def mapping(self) -> Mapping:
        return Mapping(self.geometry, Model.from_text(str(self.notes.get("model", ""))))

    @property
    def compensated_mm(self) -> float:
        """The backlash that the samples make up for."""
        return 0.0 if self.notes.get(UNCOMPENSATED) else self.header["backlash_um"] / 1000

    @property
    def ideal_extent(self) -> Area:
        return Area(*(self.header[side.replace("_mm", "_q16")] / Q16 for side in Area._fields))

    @cached_property
    def extent(self) -> Area:
        """The rectangle on the wall that holds every sample, and home."""
        if self.mapping.is_identity:
            return self.ideal_extent
        points_mm = np.array(self.mapping.to_wall(*self._thinned[1].T))
        return Area(*points_mm.min(axis=1).tolist(), *points_mm.max(axis=1).tolist())

    @property
    def _body_start(self) -> int:
        return path_header.HEADER_BYTES + self.header["notes_bytes"]

    def save(self, path: Path | str) -> None:
        write_bytes(path, self.data)

    def raw_blocks(self, ticks: int = 65536) -> Iterator[NDArray[np.int32]]:
        """The ideal machine's integers, in the rows x (Q16), y (Q16) and pen level (Q24).

        Each block overwrites the last.
        """
        compile_kernels()
        sampler = Sampler(io.BytesIO(self.data), self.header, buffer_words=8192)
        block: Any = np.empty((3, ticks), np.int32)
        try:
            while sampler.status() != END and sampler.tick() <= self.header["ticks"]:
                if count := sampler.fill(block[0], block[1], block[2], ticks):
                    yield block[:, :count]
        except JobError as error:
            raise DtndError(explain(error.args[0])) from error
        if sampler.tick() != self.header["ticks"]:
            raise DtndError(explain(outcomes.CORRUPT))

    def blocks(self, ticks: int = 65536) -> Iterator[Samples]:
        """Every sample after home, in blocks of at most `ticks`."""
        done = 0
        for x_q16, y_q16, pen_q24 in self.raw_blocks(ticks):
            layer = self._layers_at(np.arange(done, done + len(x_q16)))
            done += len(x_q16)
            x_mm, y_mm = self.mapping.to_wall(x_q16 / Q16, y_q16 / Q16)
            yield Samples(x_mm, y_mm, pen_q24 >= PEN_TOUCHES_Q24, layer)

    def samples(self) -> Samples:
        """Every sample after home at once, at 25 bytes a tick."""
        none = Samples(np.empty(0), np.empty(0), np.empty(0, np.bool_), np.empty(0, np.int64))
        columns: list[Any] = [np.concatenate(c) for c in zip(none, *self.blocks(), strict=True)]
        return Samples(*columns)

    def polylines(self) -> Polylines:
        """The wanted drawing, thinned for a picture, with any backlash compensation undone."""
        ticks, points_mm, pen_down = self._thinned
        if backlash_mm := self.compensated_mm:
            cables_mm = np.array(self.geometry.lengths(*points_mm.T))
            for cable_mm in cables_mm:
                follow_with_play(cable_mm, cable_mm[0], backlash_mm / 2)
            points_mm = np.column_stack(self.geometry.position(*cables_mm))
        changes = np.flatnonzero(np.diff(pen_down)) + 1
        lines = np.split(np.column_stack(self.mapping.to_wall(*points_mm.T)), changes)
        return Polylines(lines[1::2], self._layers_at(ticks[changes[::2]]), lines[::2])

    def stroke_ticks(self) -> list[NDArray[np.int64]]:
        """The tick at which each point of `polylines().strokes` is reached."""
        ticks, _, pen_down = self._thinned
        return np.split(ticks + 1, np.flatnonzero(np.diff(pen_down)) + 1)[1::2]

    def layer_seconds(self) -> NDArray[np.float64]:
        """The time spent on each layer, by its number. The way home counts to the last."""
        starts, layers = self._layer_changes
        ticks = np.bincount(layers, np.diff(starts, append=self.header["ticks"]))
        return np.asarray(ticks * self.tick_s, np.float64)

    @cached_property
    def _thinned(self) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.bool_]]:
        """Home, evenly timed samples, and both samples of each change of the pen."""
        acceleration_mm_s2 = max(self.header["acceleration_um_s2"] / 1000, 1)
        stride = int(math.sqrt(8 * _PICTURE_ERROR_MM / acceleration_mm_s2) / self.tick_s)
        stride = max(stride, self.header["ticks"] // _PICTURE_POINTS + 1)
        ticks, rows, done = [np.array([-1])], [np.zeros((3, 1), np.int32)], 0
        for block in self.raw_blocks():
            changes = np.flatnonzero(np.diff(block[2] >= PEN_TOUCHES_Q24))
            kept = np.zeros(block.shape[1], np.bool_)
            kept[::stride] = kept[-1] = kept[changes] = kept[changes + 1] = True
            indices = np.flatnonzero(kept)
            ticks.append(done + indices)
            rows.append(block[:, indices])
            done += block.shape[1]
        table = np.concatenate(rows, axis=1)
        return np.concatenate(ticks), table[:2].T / Q16, table[2] >= PEN_TOUCHES_Q24

    def _layers_at(self, ticks: NDArray[np.int64]) -> NDArray[np.int64]:
        starts, layers = self._layer_changes
        return np.asarray(layers[np.searchsorted(starts, ticks, side="right") - 1])

    @cached_property
    def _layer_changes(self) -> NDArray[np.int64]:
        """The rows: first tick, layer. The sampler only tells the layer at a block's end."""
        words = np.frombuffer(self.data, "<u2", self.header["body_bytes"] // 2, self._body_start)
        changes = np.zeros((2, np.count_nonzero(words >> 12 == LAYER) + 1), np.int64)
        return changes[:, : _find_layers(words.astype(np.int32), changes)]


@kernel
def _find_layers(words: NDArray[np.int32], changes: NDArray[np.int64]) -> int:
    at, tick, count = 0, 0, 1
    while at < len(words):
        word = words[at]
        kind = word >> 12
        if word >= SHORT_MOVE:
            tick += (word >> 8 & 0x7F) + 1
        elif kind <= STOP:
            tick += word & 0xFFF
        elif kind == LAYER:
            changes[0, count], changes[1, count] = tick, word & 0xFFF
            count += 1
        at += 2 if word >= SHORT_MOVE else 3 if kind == MOVE else 1
    return count


def read_path(source: Path) -> PathFile:
    """Read a path file, and check it as the board would."""
    path = PathFile(read_bytes(Path(source), MAX_FILE_BYTES))
    try:
        path_header.check_crc(io.BytesIO(path.data), path.header, lambda: None)
        if path.mapping.model.crc != path.header["model_crc"] or path.geometry.span_mm <= 0:
            raise JobError(outcomes.CORRUPT)
    except JobError as error:
        raise DtndError(f"{source}: {explain(error.args[0])}") from error
    except (ValueError, RecursionError) as error:
        raise DtndError(f"{source}: {explain(outcomes.CORRUPT)}") from error
    return path


def path_of_log(log_file: Path, crc: int, named: Path | None = None) -> PathFile | None:
    """The path file that a log is of: the one named, or else any in the log's folder."""
    if named:
        if (path := read_path(named)).header["crc"] == crc:
            return path
        raise DtndError(f"{log_file} is the log of another drawing than {named}. Name its own.")
    for name in filter(Path.is_file, sorted(log_file.parent.glob("*.path"))):
        with suppress(OSError, JobError, DtndError), name.open("rb") as file:
            if path_header.read_header(file)["crc"] == crc:
                return read_path(name)
    return None
