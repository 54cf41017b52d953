"""Areas of paint, each cropped by its clips and masks."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from dtnd.drawing.painting import BLACK, NO_CLIP
from dtnd.drawing.pictures import FAINT, SOLID, inverse, moved, rgb_of
from dtnd.drawing.strokes import Flags, Floats, Indices
from dtnd.visibility.areas import NOTHING, Area, Areas, cropped, filled, stroked
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.limits import MAX_CLIPS, MAX_MASKS
from dtnd.visibility.patches import Coats, patches_of, seen_in, shown_edges
from dtnd.visibility.scene import NEVER, Scene

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # as masks weigh red, green and blue
Field = Callable[[Floats], Floats]  # from rows of points


class Stencil(NamedTuple):
    """What a clip lets through: something within `area`, and everything within `clear`."""

    area: Area = None
    clear: Area = None
    fades: tuple[Field, ...] = ()  # opacities that multiply


class Painter:
    """Makes the coats of a scene's ranks. Each clip is worked out once."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._stencils = scene, {NO_CLIP: Stencil()}
        kinds = [clip.kind for clip in scene.painting.clips]
        if len(kinds) > MAX_CLIPS or len(kinds) - kinds.count("path") > MAX_MASKS:
            raise TooIntricateError(f"{MAX_CLIPS:,} clips, of which {MAX_MASKS:,} may be masks")
        # On a grid, edges that differ only by rounding are the same edge.
        grid = 2.0 ** np.floor(np.log2(scene.tolerance / 64))
        points_mm = np.rint(scene.painting.points_mm / grid) * grid
        self._painting = painting = replace(scene.painting, points_mm=points_mm)
        self._stencil_areas = self._areas(np.repeat(painting.stencil_of != NO_CLIP, 2))
        for clip in range(len(painting.clips)):
            scene.on_slice()
            self.stencil(clip)

    def coats(self, is_wanted: Flags) -> Coats:
        ranks = np.flatnonzero(is_wanted)
        return self._coats(ranks, self._areas(is_wanted)[ranks])

    def field(self, rank: int, in_white: bool = False) -> Field:
        """A paint's RGBA at points, with its gradient or bitmap, and its masks."""
        scene = self._scene
        picture, fades = scene.paint(rank).picture, self.stencil(scene.clip_of[rank]).fades
        to_shape = inverse(tuple(self._painting.matrices[rank // 2]))

        def rgba_at(points: Floats) -> Floats:
            if picture:
                rgba = picture.rgba_at(moved(points, to_shape))
            else:
                rgba = np.tile((*scene.rgb[rank], 1), (len(points), 1))
            rgba[:, 3] *= scene.alpha[rank] * np.prod([fade(points) for fade in fades], axis=0)
            if in_white:
                rgba[:, :3] = 1
            return rgba

        return rgba_at

    def stencil(self, clip: int) -> Stencil:
        if clip not in self._stencils:
            own, outer = self._own_stencil(clip), self.stencil(self._painting.clips[clip].within)
            area, fades = _common(own.area, outer.area), own.fades + outer.fades
            clear = _common(own.clear, outer.clear) if fades else area
            self._stencils[clip] = Stencil(area, clear, fades)
        return self._stencils[clip]

    def _own_stencil(self, clip: int) -> Stencil:
        shapes, _, kind = self._painting.clips[clip]
        ranks = np.arange(2 * shapes.start, 2 * shapes.stop)
        ranks = ranks[
            (self._painting.stencil_of[ranks // 2] == clip) & (self._scene.alpha[ranks] > 0)
        ]
        if kind == "path":
            crops = [self.stencil(one).area for one in self._painting.clip_of[ranks // 2]]
            areas = list(map(_common, self._stencil_areas[ranks], crops))
            area = areas[0] if len(areas) == 1 else _union(areas)
            return Stencil(area, area)
        coats = self._coats(ranks, self._stencil_areas[ranks], in_white=kind == "alpha")
        edges = shown_edges(coats, self._scene.on_slice)
        patches = patches_of(
            coats, edges, BLACK, np.zeros(len(coats.ranks), int), self._scene.on_slice
        )
        values = [_LUMINANCE @ rgb_of(p.look) if isinstance(p.look, str) else 0.5 for p in patches]
        area, clear = (
            _union([p.area for p, value in zip(patches, values, strict=True) if value >= least])
            for least in (FAINT, SOLID)
        )
        if all(value >= SOLID or value < FAINT for value in values):
            return Stencil(area, area)
        rgb_at = seen_in(patches, BLACK)
        return Stencil(area, clear, (lambda points: rgb_at(points) @ _LUMINANCE,))

    def _areas(self, is_wanted: Flags) -> Areas:
        """For each rank."""
        scene, is_wanted = self._scene, is_wanted & (self._scene.alpha > 0)
        fills = filled(self._painting, is_wanted[::2], scene)
        strokes = stroked(self._painting, scene.strokes(is_wanted), scene.widths, scene.tolerance)
        return np.column_stack((fills, strokes)).ravel()

    def _coats(self, ranks: Indices, areas: Areas, in_white: bool = False) -> Coats:
        scene, painting = self._scene, self._painting
        stencils = [self.stencil(clip) for clip in painting.clip_of[ranks // 2].tolist()]
        areas = cropped(areas, np.array([one.area for one in stencils], dtype=object))
        rgba = np.column_stack((scene.rgb[ranks], scene.alpha[ranks]))
        if in_white:
            rgba[:, :3] = 1
        floors, covers = scene.floors[ranks], areas.copy()
        fields: dict[int, Field] = {}
        is_faded = np.array([bool(one.fades) for one in stencils], dtype=bool)
        for i in np.flatnonzero(scene.varies[ranks] | is_faded).tolist():
            fields[i] = self.field(ranks[i], in_white)
            if is_faded[i]:
                covers[i] = _common(areas[i], stencils[i].clear)
        covers[floors == NEVER] = NOTHING
        return Coats(areas, covers, ranks, floors, np.where(is_faded, NEVER, floors), rgba, fields)


def _common(area: Area, crop: Area) -> Area:
    return area if crop is None else cropped(np.array([area]), np.array([crop]))[0]


def _union(areas: list[Area]) -> Area:
    union = shapely.union_all(areas)
    return NOTHING if union.is_empty else union
