"""Seeded files of every kind that owners bring, small and large."""

from collections.abc import Callable
from pathlib import Path

import ezdxf
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.random import Generator
from PIL import Image
from skimage import data

from benchmarks import sketches
from dtnd.drawing.strokes import Floats

Maker = Callable[[Generator, int, Path], Path]  # of a file in this folder, with so many things
_PAGE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="200mm" viewBox="0 0 200 200">'
)


def _gcode(strokes: Floats, target: Path) -> Path:
    with target.open("w") as file:
        for stroke in strokes:
            first, *rest = (f"X{x:.3f} Y{y:.3f}\n" for x, y in stroke.tolist())
            file.write(f"G0 {first}G1 Z-1\nG1 {'G1 '.join(rest)}G0 Z5\n")
    return target


def _csv(strokes: Floats, target: Path) -> Path:
    with target.open("w") as file:
        file.write("stroke,x,y\n")
        for number, stroke in enumerate(strokes):
            file.writelines(f"{number},{x:.3f},{y:.3f}\n" for x, y in stroke.tolist())
    return target


def _hpgl(strokes: Floats, target: Path) -> Path:
    with target.open("w") as file:
        for stroke in np.rint(strokes * 40).astype(int):
            first, *rest = (f"{x},{y}" for x, y in stroke.tolist())
            file.write(f"PU{first};PD{','.join(rest)};")
    return target


def _dxf(strokes: Floats, target: Path) -> Path:
    document = ezdxf.new(units=ezdxf.units.MM)
    for stroke in strokes.round(3):
        document.modelspace().add_lwpolyline(stroke)
    document.saveas(target)
    return target


def _pdf(strokes: Floats, target: Path) -> Path:
    figure = Figure((12, 12))
    figure.add_axes((0, 0, 1, 1)).add_collection(LineCollection(list(strokes))).axes.autoscale()
    figure.savefig(target)
    return target


def _strokes(write: Callable[[Floats, Path], Path], suffix: str) -> Maker:
    return lambda rng, count, folder: write(sketches.scribbles(rng, count), folder / f"x.{suffix}")


def _page(elements: list[str], folder: Path) -> Path:
    (target := folder / "x.svg").write_text(f"{_PAGE}{''.join(elements)}</svg>")
    return target


def _fills(rng: Generator, count: int, folder: Path) -> Path:
    """Grey discs that hide one another."""
    places, radii = rng.uniform(10, 190, (count, 2)), rng.uniform(20, 160, count) / count**0.5
    discs = zip(places, radii, rng.integers(16, size=count), strict=True)
    circle = '<circle cx="{:.3f}" cy="{:.3f}" r="{:.3f}" fill="#{:03x}"/>'
    return _page([circle.format(*at, r, 0x111 * grey) for at, r, grey in discs], folder)


def _blend(rng: Generator, count: int, folder: Path) -> Path:
    """A gradient as old clip art has it: each disc a little smaller and darker than the last."""
    x, y = rng.uniform(90, 110, 2)
    circle = '<circle cx="{:.3f}" cy="{:.3f}" r="{:.3f}" fill="#{:06x}"/>'
    shares = np.linspace(1, 0, count, endpoint=False)
    return _page([circle.format(x, y, 80 * s, 0x10101 * int(240 * s)) for s in shares], folder)


def _text(rng: Generator, count: int, folder: Path) -> Path:
    rows, letters = round((count / 2) ** 0.5), list("etaoinshrdlucmfwypg    ")
    line = '<text x="2" y="{:.2f}" font-size="{:.2f}">{}</text>'
    texts = ("".join(rng.choice(letters, 2 * rows)) for _ in range(rows))
    size = 190 / rows
    return _page([line.format(size * n, size, one) for n, one in enumerate(texts, 1)], folder)


def _photo(rng: Generator, count: int, folder: Path) -> Path:
    side = round(count**0.5)
    picture = np.asarray(Image.fromarray(data.immunohistochemistry()).resize((side, side)))
    noisy = picture + rng.integers(-6, 7, (side, side, 1), np.int16)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(target := folder / "x.jpg")
    return target


# Each kind's maker, what it counts, and how many make a small and a large file.
KINDS: dict[str, tuple[Maker, str, int, int]] = {
    "svg": (_strokes(sketches.write_svg, "svg"), "strokes", 300, 100_000),
    "gcode": (_strokes(_gcode, "gcode"), "strokes", 300, 100_000),
    "csv": (_strokes(_csv, "csv"), "strokes", 300, 100_000),
    "hpgl": (_strokes(_hpgl, "hpgl"), "strokes", 300, 100_000),
    "dxf": (_strokes(_dxf, "dxf"), "strokes", 300, 100_000),
    "pdf": (_strokes(_pdf, "pdf"), "strokes", 300, 100_000),
    "fills": (_fills, "discs", 30, 5000),
    "blend": (_blend, "discs", 30, 2000),
    "text": (_text, "letters", 50, 5000),
    "photo": (_photo, "pixels", 250_000, 24_000_000),
}
