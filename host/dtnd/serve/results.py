"""What the workers hand back. static/types.d.ts has the page's side of each."""

from msgspec import Struct

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, bottom, right and top, in mm from home


class Placement(Struct, frozen=True):
    at: Point
    scale: float
    rotate: float


class ItemInk(Struct, frozen=True):
    """One item by itself, before its strokes are ordered."""

    key: str  # names the packed strokes
    kind: str  # "photo", "shapes" or "lines": which options apply
    made: Placement
    frame: Box
    box: Box
    colours: list[str]
    layers: list[str]  # what may be skipped
    is_shaded: bool
    is_cropped: bool
    paper: str


class Pass(Struct):
    """What one pen draws in one go."""

    colour: str
    name: str
    start_s: float
    duration_s: float


class Job(Struct, frozen=True):
    """A path file, or the parts of one plan."""

    key: str
    name: str
    parts: list[int]  # the CRC of each, by which the board names what it draws
    box: Box
    sheet: Box | None
    paper: str
    duration_s: float
    drawn_mm: float
    pens: list[Pass]


class Drawable(Struct, frozen=True):
    job: Job
    ink: bytes
    paths: list[bytes]


class Planned(Struct, frozen=True):
    drawable: Drawable
    shading_s: float
    left_out: list[str]
    assumed: list[str]


class Distance(Struct, frozen=True):
    pair: tuple[str, str]
    ends: tuple[Point, Point]


class Pattern(Struct, frozen=True):
    """A calibration sheet."""

    job: Job
    sheet: Box
    distances: list[Distance]
    gauge: list[float]
