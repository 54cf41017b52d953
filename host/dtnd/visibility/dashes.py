"""Dashed strokes become their dashes."""

import numpy as np

from dtnd.drawing.painting import Painting, Style
from dtnd.drawing.strokes import counted
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.limits import MAX_DASHES
from dtnd.visibility.lines import Lines


def dashed(lines: Lines, painting: Painting, narrowest_gap_mm: float) -> Lines:
    """Gaps that the pen would fill anyway are not worth a lift, and such a stroke stays solid."""
    gaps = np.array([_widest_gap(style) for style in painting.styles])[painting.style_of]
    is_dashed = (gaps * painting.scales > narrowest_gap_mm)[lines.owners]
    if not is_dashed.any():
        return lines
    solid, lines = lines.select(~is_dashed), lines.select(is_dashed)
    # Dashes are measured in the shape's own units.
    a, b, c, d = painting.matrices[lines.owners[lines.stroke_of_point], :4].T
    x, y = lines.points.T
    own = np.column_stack((d * x - c * y, a * y - b * x)) / (a * d - b * c)[:, None]
    # Each stroke starts one unit after the last, so that a distance names one place.
    distances = Lines(own, lines.bounds, lines.owners).distances + lines.stroke_of_point
    starts, ends = distances[lines.bounds[:-1]], distances[lines.bounds[1:] - 1]

    patterns = [style.dashes * (1 + len(style.dashes) % 2) for style in painting.styles]
    style_of = painting.style_of[lines.owners]
    pair_counts = np.array([len(pattern) // 2 for pattern in patterns])
    first_pairs, pairs = (np.cumsum(pair_counts) - pair_counts)[style_of], pair_counts[style_of]
    table = np.concatenate([np.cumsum((0, *one))[:-1].reshape(-1, 2) for one in patterns])
    periods = np.array([sum(pattern) for pattern in patterns])[style_of]
    offsets = np.array([style.dash_offset for style in painting.styles])[style_of] % periods
    counts = np.maximum(np.ceil((ends - starts + offsets) / periods), 1) * pairs
    if not counts.sum() <= MAX_DASHES:
        raise TooIntricateError(f"{MAX_DASHES:,} dashes")
    counts = counts.astype(np.int64)
    stroke = np.repeat(np.arange(len(counts)), counts)
    period, pair = np.divmod(counted(counts), pairs[stroke])
    spans = table[first_pairs[stroke] + pair]
    has_caps = np.array([style.cap != "butt" for style in painting.styles])[style_of]
    is_dot = (spans[:, 0] == spans[:, 1]) & has_caps[stroke]
    spans = spans + ((starts - offsets)[stroke] + period * periods[stroke])[:, None]
    low, high = np.maximum(spans[:, 0], starts[stroke]), np.minimum(spans[:, 1], ends[stroke])
    spans = np.column_stack((low, high))[(high > low + 1e-9) | (is_dot & (high == low))]
    return Lines.joined((solid, lines.cut(np.interp(spans, distances, np.arange(len(distances))))))


def _widest_gap(style: Style) -> float:
    return max((style.dashes * 2)[1::2], default=0.0)
