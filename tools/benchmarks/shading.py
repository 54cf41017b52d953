"""Photos and fills through `dtnd plan`: how true the tone is, and how long it all takes."""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import resvg_py
from matplotlib.cbook import get_sample_data
from PIL import Image
from skimage import data

from benchmarks.processes import DTND, Cost, measure
from benchmarks.table import Options, Row
from benchmarks.tone import score
from dtnd.pathfile import PathFile, read_path
from dtnd.settings import Settings
from dtnd.shading.options import STYLES

_WIDTH_MM = 180
_TARGETS = {  # RMS, SSIM and minutes
    "lines": ("0.021 or less", "0.85 or more", "22 min or less"),
    "wave": ("0.021 or less", "", ""),
    "spiral": ("", "", ""),
    "crosshatch": ("0.05 or less", "", "25 min or less"),
    "sketch": ("0.08 or less", "", "30 min or less"),
}
_PAGE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="180mm" height="180mm" viewBox="0 0 180 180">'
)
POSTER = f"""{_PAGE}
  <linearGradient id="sky" x2="0" y2="1"><stop stop-color="#333"/>
    <stop offset="1" stop-color="#eee"/></linearGradient>
  <radialGradient id="ball" fx="0.3" fy="0.3"><stop stop-color="#fff"/>
    <stop offset="1" stop-color="#111"/></radialGradient>
  <rect x="10" y="10" width="160" height="80" fill="url(#sky)"/>
  <circle cx="135" cy="38" r="16" fill="#fff"/>
  <path d="M10,90 50,40 80,72 100,56 140,90z" fill="#555"/>
  <path d="M10,96 h70 v40 h-70z M25,106 h40 v20 h-40z" fill-rule="evenodd"/>
  <circle cx="140" cy="122" r="26" fill="url(#ball)"/>
  <rect x="88" y="96" width="20" height="40" fill="#ccc"/>
  <rect x="10" y="144" width="60" height="26" fill="#999"/>
  <rect x="50" y="152" width="120" height="12" fill-opacity="0.5"/>
</svg>"""


def run(options: Options) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield from _fills(folder)
        yield from _tone(folder, "photo", "three photos", _usual_photos(options))
        if not options.quick:
            yield from _tone(folder, "other_photo", "five other photos", _other_photos())
        yield from _speed(folder, options)


def _usual_photos(options: Options) -> list[Image.Image]:
    photos = data.astronaut(), data.camera(), data.chelsea()
    return [Image.fromarray(pixels) for pixels in photos[: 1 if options.quick else 3]]


def _other_photos() -> list[Image.Image]:
    photos = data.coffee(), data.rocket(), data.coins(), data.stereo_motorcycle()[0]
    portrait = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))
    return [*map(Image.fromarray, photos), portrait]


def _plan(folder: Path, *words: object) -> tuple[PathFile, Cost]:
    cost = measure(folder, DTND, "plan", *words, "-o", "out.path")
    return read_path(folder / "out.path"), cost


def _tone(folder: Path, key: str, what: str, photos: list[Image.Image]) -> Iterator[Row]:
    for number, photo in enumerate(photos):
        photo.save(folder / f"{number}.png")
    for style, targets in _TARGETS.items():
        figures = []
        for number, photo in enumerate(photos):
            path, _ = _plan(
                folder, f"{number}.png", "--fit", f"{_WIDTH_MM}x300mm", "--style", style
            )
            tone = score(photo, path.polylines().strokes, _WIDTH_MM)
            figures.append((*tone, path.duration_s / 60))
        names = ("rms", "RMS error", ""), ("ssim", "SSIM", ""), ("min", "drawing time", "min")
        for (short, name, unit), mean, target in zip(
            names, np.mean(figures, axis=0), targets, strict=True
        ):
            label = f"`{style}` on {what}: {name}"
            yield Row(f"{key}_{style}_{short}", label, mean, unit, target * (key == "photo"))


def _fills(folder: Path) -> Iterator[Row]:
    (folder / "poster.svg").write_text(POSTER)
    path, _ = _plan(folder, "poster.svg", "--keep-page")
    shown = resvg_py.svg_to_bytes(POSTER, width=1800, dpi=96, background="#ffffff")
    rms = score(Image.open(io.BytesIO(shown)), path.polylines().strokes, _WIDTH_MM).rms
    yield Row("poster_rms", "A poster's RMS error against resvg", rms, "", "0.06 or less")

    (folder / "disc.svg").write_text(f'{_PAGE}<circle cx="90" cy="90" r="50"/></svg>')
    path, _ = _plan(folder, "disc.svg")
    settings = Settings()
    machine = settings.machine
    sideways = math.sin(math.atan2(machine.span_mm / 2, machine.home_drop_mm))
    least_s = math.pi * 50**2 / settings.pen.width_mm * sideways / settings.limits.speed_mm_s
    label = "A solid 100 mm disc's time, over its ink's at top speed"
    yield Row("disc_time_ratio", label, path.duration_s / least_s, "", "1.3 or less")


def _speed(folder: Path, options: Options) -> Iterator[Row]:
    """A portrait of 11 megapixels with a sensor's noise, in the shape of the paper."""
    portrait = Image.fromarray(data.astronaut()[:, 80:432]).resize((2800, 4080))
    noise = np.random.default_rng(options.seed).integers(-6, 7, (4080, 2800, 1), np.int16)
    Image.fromarray((portrait + noise).clip(0, 255).astype(np.uint8)).save(folder / "phone.jpg")
    (folder / "wide.toml").write_text("[machine]\nspan_mm = 2000\nhome_drop_mm = 1300\n")
    for style in STYLES:
        most_s, words = 3 if style in ("lines", "wave") else 10, ("phone.jpg", "--style", style)
        _plan(folder, *words, "--fit", "a6")  # any compiling is done now
        _, cost = _plan(folder, *words, "--fit", "a4")
        label = f"`dtnd plan` of a phone's photo in `{style}`"
        yield Row(f"photo_{style}_a4_s", f"{label}, A4", cost.wall_s, "s", f"under {most_s} s")
        if not options.quick:
            _, cost = _plan(folder, *words, "--fit", "a0", "--config", "wide.toml")
            target = f"under {16 * most_s} s"
            yield Row(f"photo_{style}_a0_s", f"{label}, A0", cost.wall_s, "s", target)
            yield Row(f"photo_{style}_a0_mb", "… its memory", cost.peak_mb, "MB", "under 1000 MB")
    misses = [
        _plan(folder, "phone.jpg", "--fit", "a4", "--style", style, "--time", f"{minutes}min")[0]
        .duration_s / 60 / minutes - 1
        for style in ("lines", *(() if options.quick else ("wave", "crosshatch", "sketch")))
        for minutes in (10, 30)
    ]  # fmt: skip
    label = "The worst miss of `--time 10min` and `30min` on A4"
    yield Row("photo_time_miss", label, 100 * np.abs(misses).max(), "%", "5% or less")
