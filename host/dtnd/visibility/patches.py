"""Coats of paint become patches that do not overlap, each with the colour that is seen there.

The edges that are not hidden divide the plane into faces. A point inside each face tells which
coats lie there, and faces that look alike are merged.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from dtnd.drawing.pictures import FAINT, rgb_of
from dtnd.drawing.strokes import Floats, Indices
from dtnd.files.limits import MAX_POINTS
from dtnd.visibility.areas import Area, Areas, Locator, faces_of, merged_faces, rings_of
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.hiding import ANY_PEN, NO_AREA, Covers, Hider, Levels
from dtnd.visibility.lines import Lines, grouped
from dtnd.visibility.scene import NEVER

_JUST_INSIDE_MM = 1e-7
_COATS_AT_ONCE = 500


class Coats(NamedTuple):
    """Areas of paint in paint order. Each hides the ranks from its floor up to its own."""

    areas: Areas
    covers: Areas  # the part of each that hides lines
    ranks: Indices
    cover_floors: Indices
    floors: Indices  # NEVER if some of the area is translucent
    rgba: Floats
    fields: dict[int, Callable[[Floats], Floats]]  # RGBA at points, for coats that vary

    def rgba_at(self, coat: int, points: Floats) -> Floats:
        return self.fields[coat](points) if coat in self.fields else self.rgba[coat, None]


class Patch(NamedTuple):
    area: Area
    look: str | Callable[[Floats], Floats]  # #rrggbb, or RGB at points
    rank: int  # of its top coat that is not of the paper's colour
    coat_count: int  # that were merged into it
    stack: tuple[int, ...] = ()  # the ranks that show through one another there


def patches_of(
    coats: Coats, edges: Lines, paper: str, layers: Indices, on_slice: Callable[[], None]
) -> list[Patch]:
    """All that differs from the paper, in paint order. Coats of different layers stay apart.

    `edges` come from `shown_edges`.
    """
    if not len(edges):
        return []
    faces, inner_points = faces_of(edges)
    face_of, coat_of = _stacks(coats, inner_points, on_slice)
    bounds = np.searchsorted(face_of, np.arange(len(faces) + 1))
    paper_rgb = rgb_of(paper)
    seen = np.tile(paper_rgb, (len(faces), 1))
    level = np.arange(len(face_of)) - bounds[face_of]
    for _, pairs in grouped(level, np.arange(len(level))):
        seen[face_of[pairs]] = _over(coats.rgba[coat_of[pairs]], seen[face_of[pairs]])

    varies = np.isin(np.arange(len(coats.ranks)), list(coats.fields))
    is_ink = (abs(coats.rgba[:, :3] - paper_rgb).max(axis=1) >= FAINT) | varies
    top = np.full(len(faces), -1)
    np.maximum.at(top, face_of[is_ink[coat_of]], coat_of[is_ink[coat_of]])
    face_varies = np.bincount(face_of, varies[coat_of], len(faces)) > 0
    shows = (face_varies | (abs(seen - paper_rgb).max(axis=1) >= FAINT)) & (top >= 0)
    codes = (np.rint(255 * seen).astype(np.int64) @ (1 << 16, 1 << 8, 1)).tolist()
    alike: dict[tuple[int, str | tuple[int, ...]], list[int]] = defaultdict(list)
    for face in np.flatnonzero(shows).tolist():
        stack = coat_of[bounds[face] : bounds[face + 1]]
        key = tuple(stack.tolist()) if face_varies[face] else f"#{codes[face]:06x}"
        alike[layers[top[face]], key].append(face)
    patches = []
    for (_, key), found in alike.items():
        on_slice()
        look = key if isinstance(key, str) else partial(_seen_at, coats, key, paper_rgb)
        tops = set(top[found].tolist())
        ranks = tuple(coats.ranks[coat_of[bounds[found[0]] : bounds[found[0] + 1]]].tolist())
        area = merged_faces(faces[found])
        patches.append(Patch(area, look, coats.ranks[max(tops)], len(tops), ranks))
    return sorted(patches, key=lambda patch: patch.rank)


def seen_in(patches: Sequence[Patch], paper: str) -> Callable[[Floats], Floats]:
    """A function from rows of points to rows of RGB."""
    locator = Locator(np.array([patch.area for patch in patches], dtype=object))

    def rgb_at(points: Floats) -> Floats:
        seen = np.tile(rgb_of(paper), (len(points), 1))
        for number, inside in locator.pairs(points):
            look = patches[number].look
            seen[inside] = rgb_of(look) if isinstance(look, str) else look(points[inside])
        return seen

    return rgb_at


def shown_edges(coats: Coats, on_slice: Callable[[], None]) -> Lines:
    """Whole segments, so that they still cross the edges behind which they pass."""
    edges = rings_of(shapely.orient_polygons(coats.areas))  # the paint is on their left
    covers = edges.select(coats.floors[edges.owners] != NEVER)
    if len(coats.ranks) < 2 or not len(covers):
        return edges
    pens = np.full(len(coats.ranks), ANY_PEN)
    hider = Hider(covers, Covers(coats.floors, coats.ranks, pens), on_slice)
    levels = Levels(coats.ranks, pens, np.full(len(pens), NO_AREA))
    hidden = hider.hidden_beside(edges, edges.segments, levels, _JUST_INSIDE_MM)
    # The finest gap between two covers would let the face behind them run into its neighbour.
    return edges.cut(edges.rest(hidden[hidden[:, 1] - hidden[:, 0] == 1]))


def _stacks(coats: Coats, points: Floats, on_slice: Callable[[], None]) -> tuple[Indices, Indices]:
    """Pairs of a point and a coat that shows there, by point and then from the bottom up."""
    tree, found, count = shapely.STRtree(shapely.points(points)), [], 0
    floors = np.full(len(points), NEVER)  # the lowest rank that the coats so far hide
    batch = int(np.clip(MAX_POINTS // max(1, len(points)), 1, _COATS_AT_ONCE))
    for first in reversed(range(0, len(coats.ranks), batch)):
        on_slice()
        pairs = tree.query(coats.areas[first : first + batch])[::-1] + np.array([[0], [first]])
        pairs = pairs[:, floors[pairs[0]] > coats.ranks[pairs[1]]]
        shapely.prepare(own := coats.areas[first : first + batch])
        pairs = pairs[:, shapely.contains_xy(coats.areas[pairs[1]], *points[pairs[0]].T)]
        shapely.destroy_prepared(own)
        for inside, own in reversed(np.split(pairs, np.flatnonzero(np.diff(pairs[1])) + 1, axis=1)):
            shows = floors[inside] > coats.ranks[own]
            floors[inside] = np.minimum(floors[inside], coats.floors[own])
            found.append(np.stack((inside[shows], own[shows])))
            count += int(shows.sum())
        if count > 2 * MAX_POINTS:
            raise TooIntricateError("work in mixing its translucent fills")
    point_of, coat_of = np.hstack([np.empty((2, 0), dtype=np.int64), *found[::-1]])
    order = np.argsort(point_of, kind="stable")
    return point_of[order], coat_of[order]


def _seen_at(coats: Coats, stack: tuple[int, ...], paper: Floats, points: Floats) -> Floats:
    seen = np.tile(paper, (len(points), 1))
    for coat in stack:
        seen = _over(coats.rgba_at(coat, points), seen)
    return seen


def _over(rgba: Floats, under: Floats) -> Floats:
    return np.asarray(under + rgba[:, 3:] * (rgba[:, :3] - under))
