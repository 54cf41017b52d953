"""From the bytes of an HPGL file to painted shapes: what each instruction does."""

import math
import re
from collections.abc import Callable

from dtnd.drawing.curves import Flatness
from dtnd.drawing.hpgl.frame import UNITS_PER_MM, stretched
from dtnd.drawing.hpgl.ink import LINE_TYPES, Ink
from dtnd.drawing.hpgl.instructions import Instruction, Instructions
from dtnd.drawing.hpgl.labels import Lettering
from dtnd.drawing.hpgl.plotter import Plotter, box_ring
from dtnd.drawing.model import Drawing, LeftOut, page_notes
from dtnd.errors import DtndError
from dtnd.files import limits

# Speed, force, media, line ends, fonts and queries, none of which moves the pen's line.
_HARMLESS = re.compile(
    "A[DHPS]|BP|C[AOSV]|EC|F[RS]|IM|LA|M[CGT]|N[PR]|O[A-Z]|P[PTW]|QL|S[ADST]|SS|T[LR]|V[ANS]|W[DU]"
)


def read_hpgl(data: bytes, flatness: Flatness, layer_mode: str, page: int) -> Drawing:
    if data.count(b",") > 2 * limits.MAX_POINTS:
        raise limits.too_much(f"{limits.MAX_POINTS:,} points")
    too_many = limits.too_much(f"{limits.MAX_HPGL_INSTRUCTIONS:,} instructions")
    if data.count(b";") > limits.MAX_HPGL_INSTRUCTIONS:
        raise too_many
    has_pens = re.search(rb"SP\s*0*[1-9]|PE[^;]{0,9}:", data, re.IGNORECASE) is not None
    job, instructions = _Job(Ink(has_pens), page), Instructions(data)
    name = ""
    try:
        for count, instruction in enumerate(instructions):
            if count > limits.MAX_HPGL_INSTRUCTIONS:
                raise too_many
            name = instruction.name
            job.run(instruction)
    except (ValueError, TypeError, IndexError, ArithmeticError) as error:
        at = instructions.offset
        line, column = data.count(b"\n", 0, at) + 1, at - data.rfind(b"\n", 0, at)
        problem = error if type(error) is ValueError else f"{name} has the wrong numbers"
        raise DtndError(
            f"line {line}, character {column}: {problem}. Correct it, or export the plot again."
        ) from error
    job.end_page()
    notes = (*page_notes(page, max(1, job.pages_done)), *job.notes)
    if job.unknown:
        notes += (LeftOut(f"Passed over: {', '.join(list(job.unknown)[:12])}."),)
    return job.ink.canvas.drawing(flatness, None, layer_mode, notes)


class _Job:
    def __init__(self, ink: Ink, page: int) -> None:
        self.ink, self._page, self.pages_done = ink, page, 0
        self.notes: dict[str, None] = {}
        self.unknown: dict[str, None] = {}
        self._plotter = plotter = Plotter(ink)
        self._line_types = dict(LINE_TYPES)
        self._colour_range = [0.0, 255.0] * 3
        self._label_characters = 0
        self._buffered_label = b""
        ink.is_on_page = page == 1
        self._set_defaults()
        frame = plotter.frame
        self._actions: dict[str, Callable[..., None]] = {
            "IN": self._initialise,
            "DF": self._set_defaults,
            "PG": self.end_page,
            "AF": self.end_page,
            "RO": self._rotate,
            "PS": frame.set_page,
            "IP": frame.set_points,
            "IR": frame.set_points_in_percent,
            "SC": frame.set_scaling,
            "IW": self._set_window,
            "SP": plotter.select_pen,
            "PC": self._set_colour,
            "CR": self._set_colour_range,
            "LT": self._set_line_type,
            "UL": self._define_line_type,
            "FT": self._set_fill,
            "CI": plotter.circle,
            "PM": plotter.polygon_mode,
            "EP": plotter.edge_polygon,
            "FP": plotter.fill_polygon,
            "CP": plotter.step_characters,
        }

    def run(self, instruction: Instruction) -> None:
        name, numbers, text = instruction
        plotter, is_relative = self._plotter, name[1] == "R" or name == "RT"
        if name in ("PU", "PD"):
            plotter.set_pen_down(name == "PD")
            plotter.move(numbers)
        elif name in ("PA", "PR"):
            plotter.is_relative = is_relative
            plotter.move(numbers)
        elif name == "PE":
            plotter.move_encoded(text)
        elif name in self._actions:
            self._actions[name](*numbers)
        elif name in ("AA", "AR"):
            plotter.arc(plotter.points(numbers[:2], is_relative)[0], *numbers[2:])
        elif name in ("AT", "RT"):
            points = plotter.points(numbers[:4], is_relative)
            plotter.arc_through(points[0], points[1], *numbers[4:])
        elif name in ("BZ", "BR"):
            plotter.bezier(numbers, is_relative)
        elif name in ("EA", "ER", "RA", "RR", "EW", "WG"):
            if "W" in name:
                plotter.wedge(*numbers)
            else:
                plotter.rectangle(*plotter.points(numbers, is_relative))
            plotter.edge_polygon() if name[0] == "E" else plotter.fill_polygon()
        elif name == "CT":
            plotter.chords_are_angles = not any(numbers)
        elif name == "PCL":
            if re.search(rb"\x1b\*b[^W\x1b]{1,20}W", text):
                self.notes[LeftOut("A picture in the printer's language is left out.")] = None
        elif not self._letter(*instruction) and not _HARMLESS.fullmatch(name):
            self.unknown[name] = None
        if plotter.frame.is_assumed and self.ink.has_marks:
            self.notes["The file names no paper, so it is scaled as on an A4 plotter."] = None

    def end_page(self, *_: float) -> None:
        self._plotter.set_pen_down(False)
        self.ink.flush()
        self.pages_done += self.ink.has_marks
        self.ink.has_marks, self.ink.is_on_page = False, self.pages_done + 1 == self._page

    def _letter(self, name: str, numbers: list[float], text: bytes) -> bool:
        """Returns whether this is an instruction about labels."""
        lettering, frame = self._plotter.lettering, self._plotter.frame
        if name in ("LB", "PB"):
            text = text if name == "LB" else self._buffered_label
            self._label_characters += len(text)
            if self._label_characters > limits.MAX_LABEL_CHARACTERS:
                raise limits.too_much(f"{limits.MAX_LABEL_CHARACTERS:,} characters in labels")
            self._plotter.label(text.decode("latin-1"))
        elif name == "BL":
            self._buffered_label = text
        elif name == "SI":
            lettering.set_size_cm(*numbers)
        elif name == "SR":
            lettering.set_size_in_percent(*numbers)
        elif name in ("DI", "DR"):
            scale = frame.p2 - frame.p1 if name == "DR" else 1 + 1j
            lettering.set_direction(stretched(complex(*numbers), scale))
            lettering.line_start = self._plotter.at
        elif name == "SL":
            lettering.slant = sum(numbers)
        elif name == "ES":
            lettering.extra = complex(*numbers)
        elif name == "LO":
            lettering.anchor = int(numbers[0]) if numbers else 1
        else:
            return name == "DT" or (name == "SM" and not text)
        return True

    def _initialise(self, *_: float) -> None:
        self._plotter.set_pen_down(False)
        self._rotate()
        self._plotter.at = 0j
        self._set_defaults()
        self._plotter.frame.set_points()

    def _set_defaults(self) -> None:
        plotter = self._plotter
        plotter.is_relative, plotter.chords_are_angles = False, True
        plotter.lettering = Lettering()
        plotter.frame.set_scaling()
        self._set_window()
        self._set_line_type()
        self._set_fill()

    def _rotate(self, degrees: float = 0) -> None:
        """The pen stays where it is on the paper."""
        if degrees % 90:
            raise ValueError("RO turns by 0, 90, 180 or 270 degrees")
        plotter, frame = self._plotter, self._plotter.frame
        plotter.dot()
        old_turn, old_shift = frame.to_paper
        frame.quarter_turns = int(degrees // 90) % 4
        turn, shift = frame.to_paper
        plotter.at = (plotter.at * old_turn + old_shift - shift) / turn
        self.ink.set_axes(turn, shift)
        if frame.quarter_turns and self.ink.is_on_page:
            self.notes[f"The file turns its plot by {degrees:g}° on the paper (RO)."] = None

    def _set_window(self, *corners: float) -> None:
        self.ink.set_window(box_ring(*self._plotter.points(corners, False)) if corners else ())

    def _set_colour_range(self, *numbers: float) -> None:
        self._colour_range = list(numbers) or [0.0, 255.0] * 3

    def _set_colour(self, pen: float | None = None, *rgb: float) -> None:
        self.ink.flush()
        if pen is None:
            self.ink.colours.clear()
        elif not rgb:
            self.ink.colours.pop(int(pen), None)
        else:
            blacks, whites = self._colour_range[::2], self._colour_range[1::2]
            shares = ((rgb[i] - blacks[i]) / (whites[i] - blacks[i]) for i in range(3))
            levels = bytes(round(255 * max(0, min(share, 1))) for share in shares)
            self.ink.colours[int(pen)] = f"#{levels.hex()}"

    def _define_line_type(self, number: float = 0, *lengths: float) -> None:
        if lengths and min(lengths) >= 0:
            self._line_types[abs(int(number))] = lengths[:20] + (0,) * (len(lengths[:20]) % 2)
        else:
            self._line_types = dict(LINE_TYPES)

    def _set_line_type(self, number: float = 0, length: float = 4, is_mm: float = 0) -> None:
        self.ink.flush()
        frame, pattern = self._plotter.frame, self._line_types.get(abs(int(number)), ())
        length *= UNITS_PER_MM if is_mm else abs(frame.p2 - frame.p1) / 100
        self.ink.dashes = tuple(length * part / sum(pattern) for part in pattern if length > 0)

    def _set_fill(self, kind: float = 1, option: float = 0, angle_deg: float = 0) -> None:
        frame, angle = self._plotter.frame, math.radians(angle_deg)
        self.ink.shade = max(0, min(option / 100, 1)) if kind == 10 else 1.0
        self.ink.hatch = None
        if kind in (3, 4):
            spacing = abs(option * frame.scale.real) or abs(frame.p2 - frame.p1) / 100
            self.ink.hatch = spacing, (angle, angle + math.pi / 2)[: int(kind) - 2]
