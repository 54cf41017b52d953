"""The pens for an area whose colour is not that of one paint: a gradient, or a mixture.

A pen can only be thinned by bare paper, so it must be as strong as the area's strongest part.
Where that is too much to ask, black goes over it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from dtnd.drawing.painting import BLACK, WHITE
from dtnd.drawing.pictures import LOOK_WEIGHTS, LUMA, Gradient, colour_of, pen_for, rgb_of
from dtnd.drawing.strokes import Floats
from dtnd.visibility.areas import Area
from dtnd.visibility.model import Region, tones_of
from dtnd.visibility.scene import LIGHT_PAPER, Scene

_SAMPLES = 16  # along each side of an area's box
_MOST_STOPS = 8  # of one gradient, as candidates
_LEAST_GAIN = 0.03  # in RMS, to leave the lowest colour, whose pen its neighbours have too
_DARK = 0.5  # the brightest of red, green and blue
_PALEST_SHADOW = 0.08  # in RMS tone
_SHADOW_PRICE = 0.1  # a second pass takes time, and its lines show


def with_pens(region: Region, ranks: tuple[int, ...], scene: Scene) -> Iterator[Region]:
    """The region in the pen that suits its look, of those of these paints, and then any shadow."""
    paper = region.paper
    seen = region.seen_at(np.zeros((1, 2)) if region.is_flat else _points_in(region.area))
    own = [*scene.fill_palette[scene.pens[list(ranks)]].tolist(), region.colour]
    usual = next((pen for pen in own if pen not in (BLACK, WHITE)), region.colour)
    stops = _stops(ranks, scene)
    # Bright colours that mix do not call for one more pen. On darker paper, inks are opaque.
    is_dark = (np.vstack([scene.rgb[list(ranks)], stops]).max(axis=1) < _DARK).any()
    is_dark |= scene.is_bitmap[list(ranks)].any()
    may_shade = is_dark and LUMA @ rgb_of(paper) > LIGHT_PAPER

    def trial(pen: str) -> tuple[float, bool]:
        """What this pen costs, and whether it needs a shadow."""
        inked = _inked(seen, pen, paper)
        tones = _shadow_tones(seen, inked)
        depth = float(np.sqrt(np.mean(tones**2)))
        depth = depth if may_shade and depth > _PALEST_SHADOW else 0.0
        miss = (inked * (1 - tones) if depth else inked) - seen
        rms = float(np.sqrt(((miss @ LOOK_WEIGHTS) * miss).sum(axis=1).mean()))
        return rms + _SHADOW_PRICE * depth + _LEAST_GAIN * (pen != usual), depth > 0

    others = scene.fill_pens(stops, [*map(colour_of, stops)]).tolist()
    trials = {pen: trial(pen) for pen in dict.fromkeys([*own, pen_for(paper), *others])}
    pen = min(trials, key=lambda pen: trials[pen][0])
    _, needs_shadow = trials[pen]
    yield replace(region, colour=pen)
    if needs_shadow:
        look = partial(_shadow_at, region, pen)
        flat = colour_of(look(np.zeros((1, 2)))[0]) if region.is_flat else None
        yield replace(region, colour=BLACK, look=flat or look, over=pen)


def _stops(ranks: tuple[int, ...], scene: Scene) -> Floats:
    """Rows of RGB."""
    pictures = (scene.paint(rank).picture for rank in ranks)
    stops = (one.stops[:, :3] for one in pictures if isinstance(one, Gradient))
    return np.vstack([np.empty((0, 3)), *(one[:: 1 + len(one) // _MOST_STOPS] for one in stops)])


def _inked(seen: Floats, pen: str, paper: str) -> Floats:
    """The nearest that one pen comes."""
    return rgb_of(paper) + tones_of(seen, pen, paper)[:, None] * (rgb_of(pen) - rgb_of(paper))


def _shadow_tones(seen: Floats, inked: Floats) -> Floats:
    """A column of the share that black must cover, where the ink falls short.

    It is judged by the brightest of red, green and blue, so that a change of hue gets no black.
    """
    shares = (seen.max(axis=1) + 1e-6) / (inked.max(axis=1) + 1e-6)
    return np.asarray(np.maximum(1 - shares, 0)[:, None])


def _shadow_at(region: Region, pen: str, points: Floats) -> Floats:
    seen = region.seen_at(points)
    return rgb_of(region.paper) * (1 - _shadow_tones(seen, _inked(seen, pen, region.paper)))


def _points_in(area: Area) -> Floats:
    """Spread over it, however thin it is."""
    low, high = np.reshape(area.bounds, (2, 2))
    grid = low + (high - low) * (np.indices((_SAMPLES, _SAMPLES)).reshape(2, -1).T + 0.5) / _SAMPLES
    inside = grid[shapely.contains_xy(area, *grid.T)]
    return np.vstack([inside, shapely.get_coordinates(shapely.point_on_surface(area))])
