"""The style `lines`: edges first, then lines that make up the tone around them."""

import numpy as np

from dtnd.drawing.strokes import bounds_of, counted
from dtnd.shading.ink import TONE_SIGMA, cover_of, inked, remaining_tone
from dtnd.shading.joins import joined
from dtnd.shading.lines.edit import edited
from dtnd.shading.lines.relax import relax
from dtnd.shading.lines.seed import seed_tracks
from dtnd.shading.lines.splice import spliced
from dtnd.shading.lines.tracks import Goal
from dtnd.shading.pace import move_s
from dtnd.shading.picture import Picture, Steps, fineness
from dtnd.shading.raster import Raster, blurred, values_at
from dtnd.shading.strokes import Strokes

_SECOND_PRICE = 0.15  # the squared error, summed over cells, that a second of drawing is worth
_ROUNDS, _STEPS_A_ROUND = 4, 5
_DETAIL_WEIGHT = 0.15  # from about 1 on, light tones break into dashes and dots
_SPLICE_REACH = 3.5  # cells
_CLEARANCE = 0.04
_HALO = 0.07
_CAP = (1 - np.pi / 4) / 2


def shade_lines(picture: Picture, effort: float, steps: Steps) -> Strokes:
    edges = picture.edges.worth(effort)
    tracks = engraved(picture.tone_for(effort, _HALO), edges, picture, effort, steps)
    return joined(Strokes.together([edges, _trimmed(tracks, edges, picture)]), picture, effort)


def engraved(
    tone: Raster, drawn: Strokes, picture: Picture, effort: float, steps: Steps
) -> Strokes:
    """The lines that bring what is drawn up to the tone."""
    steps.done(0.1)
    goal = _goal(tone, drawn, picture, effort)
    tracks = seed_tracks(remaining_tone(tone, cover_of(goal.under)), effort)
    for number in range(_ROUNDS):
        tracks = spliced(tracks, _SPLICE_REACH - 2.5 * fineness(effort))
        relax(tracks, goal, _STEPS_A_ROUND, steps.part(number + 1, _ROUNDS + 2).done)
        tracks = edited(tracks, goal)
    relax(tracks, goal, _STEPS_A_ROUND, steps.part(_ROUNDS + 1, _ROUNDS + 2).done)
    return _capped(tracks)


def stippled_tone(tone: Raster, drawn: Strokes, effort: float) -> Raster:
    """What to engrave between another style's lines: nothing, or given time, all that they lack."""
    as_drawn = blurred(cover_of(inked(tone.shape, drawn)), TONE_SIGMA) - 0.03
    return np.asarray(as_drawn + min(2 * fineness(effort), 1) * (tone - as_drawn))


def _capped(tracks: Strokes) -> Strokes:
    """Each point stands for a square cell of ink. A round end must go further to give as much."""
    counts = np.repeat(1 + (tracks.sizes == 1), tracks.sizes)
    capped = Strokes(np.repeat(tracks.points, counts, 0), bounds_of(counts)[tracks.bounds])
    capped.points[capped.ends, 0] += np.resize((-_CAP, _CAP), len(tracks.ends))
    return capped


def _goal(tone: Raster, drawn: Strokes, picture: Picture, effort: float) -> Goal:
    """In light places the lines stand back from the edges, which they would confuse."""
    pace, edges = picture.pace, cover_of(inked(tone.shape, picture.edges.worth(effort)))
    keep_clear = _CLEARANCE * picture.lightness * np.minimum(3 * blurred(edges, 1.5), 1)
    price = _SECOND_PRICE * 4 ** -max(effort, -2.0)
    cell_s = move_s(pace, 1, 0)
    slope_s = (move_s(pace, 1, 1) + move_s(pace, 1, -1)) / 2 - cell_s
    return Goal(
        tone=tone,
        under=inked(tone.shape, drawn),
        keep_clear=keep_clear,
        cell_price=price * cell_s,
        slope_price=price * slope_s,
        lift_price=price * pace.lift_s,
        shortest=round(float(np.interp(effort, (-2, 0, 0.6), (12, 4, 1)))),
        detail_weight=_DETAIL_WEIGHT * 25 ** fineness(effort),
    )


def _trimmed(tracks: Strokes, edges: Strokes, picture: Picture) -> Strokes:
    """A line that only just crosses an edge would fray it, so it stops on the edge."""
    on_edge = values_at(cover_of(inked(picture.grid.shape, edges)), tracks.points) > 0.4
    is_light = values_at(picture.tone, tracks.points) < 0.4
    from_start = counted(tracks.sizes)
    from_stop = np.repeat(tracks.sizes - 1, tracks.sizes) - from_start
    frays = np.zeros(len(on_edge), bool)
    for from_end, way in ((from_start, 1), (from_stop, -1)):
        for inwards in (1, 2):
            frays |= (from_end + inwards <= 2) & np.roll(on_edge, -way * inwards)
    return tracks.where(on_edge | ~(frays & is_light) | (from_start + from_stop < 6))
