"""How much of the paper each pen must cover, to give a photo's colours."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from dtnd.drawing.pictures import LOOK_WEIGHTS, LUMA, is_dark, rgb_of
from dtnd.shading.options import ShadeOptions
from dtnd.shading.raster import Floats

_TABLE_SIZE = 17
_INK_PRICE = 0.001  # so that one dark pen is used before three light ones
_SWEEPS = 60


def adjusted(image: Image.Image, options: ShadeOptions, paper: str) -> Image.Image:
    """The colours to draw. What is transparent stays bare paper, however the rest is adjusted."""
    levels = np.linspace(0, 1, 256) ** 3**-options.brightness
    levels = np.clip(0.5 + (levels - 0.5) * 4**options.contrast, 0, 1)
    opaque = image.convert("RGB").point(np.rint(255 * levels).astype(int).tolist() * 3)
    if image.mode != "RGBA":
        return opaque
    return Image.composite(opaque, Image.new("RGB", image.size, paper), image.getchannel("A"))


def tone_of(image: Image.Image, paper: str) -> Image.Image:
    """For one pen: how far each grey is from the paper's, towards black or else white."""
    bare = float(LUMA @ rgb_of(paper))
    tones = np.clip((np.linspace(0, 1, 256) - bare) / ((bare < 0.5) - bare), 0, 1)
    return image.convert("L").point(np.rint(255 * tones).astype(int).tolist())


def separated(image: Image.Image, pens: Sequence[str], paper: str) -> list[Image.Image]:
    """A grey image for each pen, in which 255 is solid ink."""
    if len(pens) == 1:
        return [tone_of(image, paper)]
    levels = np.linspace(0, 1, _TABLE_SIZE)
    colours = np.stack(np.meshgrid(levels, levels, levels, indexing="ij")[::-1], -1).reshape(-1, 3)
    covers = covers_for(colours, np.array([rgb_of(pen) for pen in pens]), rgb_of(paper))
    tables = (ImageFilter.Color3DLUT(_TABLE_SIZE, np.repeat(one, 3).tolist()) for one in covers)
    return [image.filter(table).getchannel(0) for table in tables]


def covers_for(colours: Floats, inks: Floats, paper: Floats) -> Floats:
    """Each pen's cover for each colour, by least squares.

    The pens' lines cross at angles, so they overlap as if at random. The colour is then linear in
    each pen's cover, which can be solved exactly while the others are held.
    """
    covers = np.zeros((len(inks), len(colours)))
    for _ in range(_SWEEPS):
        for pen in np.argsort(inks @ LUMA):
            covers[pen] = 1
            solid = _mixed(covers, inks, paper)
            covers[pen] = 0
            bare = _mixed(covers, inks, paper)
            weighted = (solid - bare) @ LOOK_WEIGHTS
            gain = (weighted * (colours - bare)).sum(axis=1) - _INK_PRICE
            covers[pen] = np.clip(gain / ((weighted * (solid - bare)).sum(axis=1) + 1e-4), 0, 1)
    return covers


def _mixed(covers: Floats, inks: Floats, paper: Floats) -> Floats:
    """Ink on light paper filters what is under it. Ink for dark paper is paint, and hides it."""
    colours = np.tile(paper, (covers.shape[1], 1))
    for cover, ink in zip(covers, inks, strict=True):
        under_ink = ink if is_dark(paper) else colours * ink
        colours += cover[:, None] * (under_ink - colours)
    return colours
