"""Keep the pen down between strokes, where the link would hardly show."""

import math

import numpy as np

from dtnd.drawing.links import Chains, link_cheapest
from dtnd.shading.ink import cover_of, inked
from dtnd.shading.picture import Picture
from dtnd.shading.raster import values_at
from dtnd.shading.strokes import Strokes, near_pairs

_REACH = 8.0  # cells; a longer link saves little over a lift
_SAMPLES = 12
_MAX_FRESH = (-2, 0, 2.5), (2.8, 0.7, 0)  # at each effort, the cells of bare paper a link may ink


def joined(strokes: Strokes, picture: Picture, effort: float) -> Strokes:
    ends = strokes.points[strokes.ends]
    # Where ends are crowded, near ones are enough.
    reach = min(_REACH, math.sqrt(3 * picture.tone.size / max(len(ends), 1)))
    one, other = near_pairs(ends, reach)
    links = ends[other] - ends[one]
    shares = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    along = (ends[one, None] + shares[:, None] * links[:, None]).reshape(-1, 2)
    bare = 1 - values_at(cover_of(inked(picture.grid.shape, strokes)), along)
    lengths = np.hypot(*links.T)
    fresh = bare.reshape(-1, _SAMPLES).mean(axis=1) * lengths
    hidden = fresh < np.interp(effort, *_MAX_FRESH)
    costs = (fresh + lengths / _REACH)[hidden]
    chains = Chains.unlinked(len(ends))
    return strokes.chained(link_cheapest(chains, one[hidden], other[hidden], costs))
