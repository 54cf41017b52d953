"""Lines among areas: what covers and clips leave of the lines, and what shows of the areas."""

from dataclasses import replace

import numpy as np
import shapely

from dtnd.drawing.curves import Flags, Floats, Indices
from dtnd.drawing.painting import NO_CLIP, Box
from dtnd.drawing.pictures import FAINT, LUMA, rgb_of
from dtnd.visibility.areas import cropped, rings_of, valid
from dtnd.visibility.coats import Painter
from dtnd.visibility.hiding import ANY_PEN, NO_AREA, Covers, Hider, Levels
from dtnd.visibility.lines import Lines
from dtnd.visibility.model import Region
from dtnd.visibility.patches import look_at, patches_of
from dtnd.visibility.scene import LIGHT_PAPER, Scene

_FAINT_EDGE, _PALE = 0.05, 0.25  # differences in red, green or blue


class Overlay:
    """`is_area` marks the ranks that count as areas, and `is_broad` the lines that also hide."""

    def __init__(self, scene: Scene, is_area: Flags, is_broad: Flags) -> None:
        self._scene, self._painter = scene, Painter(scene)
        self._coats, self._broad = self._painter.coats(is_area), self._painter.coats(is_broad)
        self._paper = scene.painting.paper
        self._patches = []
        if (is_area & (scene.is_ink | scene.varies)).any():
            layers = scene.painting.layer_of[self._coats.ranks // 2]
            self._patches = patches_of(self._coats, self._paper, layers, scene.on_slice)

    def shown(self, lines: Lines) -> Lines:
        """What is seen of the strokes' middle lines."""
        scene, coats, broad = self._scene, self._coats, self._broad
        if not len(lines):
            return lines
        clips = np.setdiff1d(scene.clip_of[lines.owners], NO_CLIP)
        crops = np.array([self._painter.stencil(clip).area for clip in clips], dtype=object)
        rings = rings_of(np.concatenate((crops, coats.covers, broad.covers)))
        none = np.full(len(clips), NO_AREA)
        covers = Covers(
            np.concatenate((none, coats.cover_floors, broad.cover_floors)),
            np.concatenate((none, coats.ranks, broad.ranks)),
            np.concatenate((none, np.full(len(coats.ranks), ANY_PEN), scene.pens[broad.ranks])),
        )
        crop_of = np.where(scene.clip_of == NO_CLIP, NO_AREA, np.searchsorted(clips, scene.clip_of))
        levels = Levels(np.arange(len(scene.pens)), scene.pens, crop_of)
        hider = Hider(rings, covers, scene.on_slice)
        hidden = hider.hidden(lines, levels, scene.tolerance / 2)
        flanks = self._flanks(lines.cut(hidden))
        flanks = flanks.cut(flanks.rest(hider.hidden(flanks, levels, scene.tolerance / 2)))
        flanks = flanks.select(flanks.lengths(flanks.whole) > 3 * scene.widths[flanks.owners // 2])
        return self._seen(Lines.joined((lines.without(hidden, scene.tolerance), flanks)))

    def crop(self, page_mm: Box) -> float:
        """Crop the areas. Returns the length of the edges that this cuts off."""
        areas = self._areas()
        inside = cropped(areas, np.full(len(areas), shapely.box(*page_mm)))
        self._patches = [
            patch._replace(area=area)
            for patch, area in zip(self._patches, inside, strict=True)
            if not area.is_empty
        ]
        # A fill that overhangs by less than the pen's width loses nothing that could be drawn.
        margin = self._scene.pen_width * np.array((-1, -1, 1, 1)) / 2
        edges = shapely.boundary(areas[inside != areas])
        return float(
            shapely.length(shapely.difference(edges, shapely.box(*page_mm + margin))).sum()
        )

    def edge_length_mm(self) -> float:
        return float(shapely.length(self._areas()).sum())

    def edges(self) -> Lines:
        """The areas' edges. Their owners are their ranks, plus the number of ranks."""
        scene, broad = self._scene, self._broad
        edges = rings_of(self._areas())
        ranks = np.array([patch.rank for patch in self._patches], dtype=np.int64)[edges.owners]
        edges = replace(edges, owners=ranks + len(scene.pens)).select(~scene.is_bitmap[ranks])
        # The line that is drawn for a broad stroke stands for the edges along its sides too.
        covers = rings_of(shapely.buffer(broad.covers, scene.tolerance, join_style="mitre"))
        hider = Hider(covers, Covers(broad.cover_floors, broad.ranks, broad.ranks), scene.on_slice)
        ranks = np.tile(np.arange(len(scene.pens)), 2)
        levels = Levels(ranks, np.full(len(ranks), ANY_PEN), np.full(len(ranks), NO_AREA))
        return edges.without(hider.hidden(edges, levels, scene.tolerance / 2), scene.pen_width)

    def with_contrast(self, lines: Lines) -> Lines:
        """Without the edges that look the same on both sides, such as seams and fading ends."""
        scene = self._scene
        is_edge = lines.owners >= len(scene.pens)
        if not is_edge.any():
            return lines

        def is_unseen(points: Floats, normals: Floats, _: Indices) -> Flags:
            contrast = self._contrast(points, normals * scene.tolerance)
            is_pale = (contrast >= _FAINT_EDGE) & (contrast < _PALE)
            wider = self._contrast(points[is_pale], normals[is_pale] * scene.pen_width / 3)
            contrast[is_pale] = wider  # a pale sliver does not show
            return contrast < _FAINT_EDGE

        edges, is_flat = lines.select(is_edge), not self._coats.fields
        unseen = edges.sampled((10 if is_flat else 1) * scene.pen_width, is_unseen)
        # A short gap would cost a lift, and the tip of a thin spike is worth drawing.
        unseen = unseen[(edges.lengths(unseen) > scene.pen_width) | edges.is_whole(unseen)]
        return Lines.joined((lines.select(~is_edge), edges.without(unseen, scene.pen_width / 2)))

    def regions(self) -> tuple[Region, ...]:
        scene, painting, regions = self._scene, self._scene.painting, []
        paper_luma = LUMA @ rgb_of(self._paper)
        for area, look, rank, coat_count in self._patches:
            if isinstance(look, str) and LUMA @ rgb_of(look) > paper_luma > LIGHT_PAPER:
                continue
            if coat_count > 1:  # close the hairline seams between neighbours
                area = area.buffer(scene.tolerance / 2, join_style="mitre")
                area = valid(np.array([area.buffer(-scene.tolerance / 2, join_style="mitre")]))[0]
            colour = str(scene.fill_palette[scene.pens[rank]])
            name = painting.groups[painting.layer_of[rank // 2]].name
            if not area.is_empty:
                regions.append(Region(area, colour, name, look, self._paper))
        return tuple(regions)

    def _areas(self) -> np.ndarray:
        return np.array([patch.area for patch in self._patches], dtype=object)

    def _beside(self, points: Floats, offsets: Floats) -> list[Floats]:
        both = np.concatenate((points + offsets, points - offsets))
        return np.split(look_at(self._patches, self._paper, both), 2)

    def _contrast(self, points: Floats, offsets: Floats) -> Floats:
        left, right = self._beside(points, offsets)
        return np.asarray(abs(left - right).max(axis=1))

    def _flanks(self, hidden: Lines) -> Lines:
        """Lines along both sides of wide strokes, which may show though their middles do not."""
        scene = self._scene
        widths = scene.widths[hidden.owners // 2]
        lines = hidden.select(
            (widths > 2 * scene.pen_width) & (hidden.lengths(hidden.whole) > widths)
        )
        sums = np.zeros_like(lines.points)
        for end in (0, 1):
            sums[lines.segments + end] += lines.normals(lines.segments)
        sums[np.append(lines.bounds[:-1], lines.bounds[1:] - 1)] *= 2
        mitres = 2 * sums / np.maximum((sums**2).sum(axis=1), 1)[:, None]
        widths = scene.widths[lines.owners // 2][lines.stroke_of_point, None]
        offsets = mitres * (widths - scene.pen_width) / 2
        return Lines.joined([replace(lines, points=lines.points + s * offsets) for s in (1, -1)])

    def _seen(self, lines: Lines) -> Lines:
        """Less the spans that fade out, are veiled, or lie on a fill of their own colour."""
        scene = self._scene
        faded = [clip for clip in set(scene.clip_of.tolist()) if self._painter.stencil(clip).fades]
        fades = scene.varies | np.isin(scene.clip_of, faded)
        looks = [patch.look for patch in self._patches if isinstance(patch.look, str)]
        blends = np.isin(scene.palette, looks)[scene.pens] & ~scene.varies
        coats = self._coats
        veils = np.flatnonzero((coats.floors > 0) & (coats.rgba[:, 3] > 0.5))
        is_veiled = np.arange(len(fades)) < coats.ranks[veils].max(initial=0)
        is_doubtful = (fades | blends | is_veiled)[lines.owners]
        if not is_doubtful.any():
            return lines

        def is_unseen(points: Floats, normals: Floats, ranks: Indices) -> Flags:
            rgba = np.column_stack((scene.rgb[ranks], scene.alpha[ranks]))
            order = np.argsort(ranks, kind="stable")
            for own in np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1):
                if fades[rank := ranks[own[0]]]:
                    rgba[own] = self._painter.field(rank)(points[own])
            tree = shapely.STRtree(shapely.points(points) if len(veils) else [])
            for veil in veils.tolist():
                under = tree.query(coats.areas[veil], "contains")
                under = under[ranks[under] < coats.ranks[veil]]
                rgba[under, 3] *= 1 - coats.rgba_at(veil, points[under])[:, 3]
            reach = scene.widths[ranks // 2, None] / 2 + scene.tolerance
            sides = np.stack(self._beside(points, normals * reach))
            return np.asarray(abs(sides - rgba[:, :3]).max(axis=(0, 2)) * rgba[:, 3] < FAINT)

        doubtful = lines.select(is_doubtful)
        unseen = doubtful.sampled(scene.pen_width / 2, is_unseen)
        unseen = unseen[(doubtful.lengths(unseen) > scene.pen_width) | doubtful.is_whole(unseen)]
        return Lines.joined((lines.select(~is_doubtful), doubtful.without(unseen, scene.tolerance)))
