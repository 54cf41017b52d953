"""Lines among areas: what covers and clips leave of the lines, and what shows of the areas."""

from dataclasses import replace

import numpy as np
import shapely

from dtnd.drawing.painting import NO_CLIP, Box
from dtnd.drawing.pictures import FAINT, LUMA, rgb_of
from dtnd.drawing.strokes import Flags, Floats, Indices
from dtnd.visibility.areas import NOTHING, Locator, cropped, rings_of, valid
from dtnd.visibility.coats import Painter
from dtnd.visibility.crowds import crowded_patches
from dtnd.visibility.errors import TooIntricateError
from dtnd.visibility.hiding import ANY_PEN, NO_AREA, Covers, Hider, Levels
from dtnd.visibility.lines import Lines, grouped
from dtnd.visibility.model import Region
from dtnd.visibility.patches import patches_of, seen_in, shown_edges
from dtnd.visibility.pen_choice import with_pens
from dtnd.visibility.scene import BAR_PEN_WIDTHS, LIGHT_PAPER, Scene

_FAINT_EDGE, _PALE = 0.05, 0.25  # differences in red, green or blue


class Overlay:
    """`is_area` marks the ranks that count as areas, and `is_broad` the lines that also hide."""

    def __init__(self, scene: Scene, is_area: Flags, is_broad: Flags, page_mm: Box | None) -> None:
        self._scene, self._painter = scene, Painter(scene)
        self._coats, self._broad = self._painter.coats(is_area), self._painter.coats(is_broad)
        self.cropped_mm = self._crop(page_mm) if page_mm else 0.0  # of the fills' edges
        self._paper = scene.painting.paper
        self._patches = []
        if (is_area & (scene.is_ink | scene.varies)).any():
            layers = scene.painting.layer_of[self._coats.ranks // 2]
            edges = shown_edges(self._coats, scene.on_slice)
            try:
                self._patches = patches_of(self._coats, edges, self._paper, layers, scene.on_slice)
            except TooIntricateError:
                if not scene.shaded:  # a grid keeps the tones, but not the edges
                    raise
                self._patches = crowded_patches(self._coats, edges, layers, scene)

    def shown(self, lines: Lines) -> Lines:
        """What is seen of the strokes' middle lines."""
        scene, coats, broad = self._scene, self._coats, self._broad
        if not len(lines):
            return lines
        clips = sorted(set(scene.clip_of[lines.owners].tolist()) - {NO_CLIP})
        is_bar = scene.widths[broad.ranks // 2] > BAR_PEN_WIDTHS * scene.pen_width
        crops = np.array([self._painter.stencil(clip).area for clip in clips], dtype=object)
        rings = rings_of(
            np.concatenate((crops, coats.covers, np.where(is_bar, broad.covers, NOTHING)))
        )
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

        rgb_at = seen_in(self._patches, self._paper)

        def contrast(points: Floats, offsets: Floats) -> Floats:
            return np.asarray(abs(rgb_at(points + offsets) - rgb_at(points - offsets)).max(axis=1))

        def is_unseen(points: Floats, normals: Floats, _: Indices) -> Flags:
            near = contrast(points, normals * scene.tolerance)
            pale = (near >= _FAINT_EDGE) & (near < _PALE)  # a pale sliver does not show
            near[pale] = contrast(points[pale], normals[pale] * scene.pen_width / 3)
            return near < _FAINT_EDGE

        edges = lines.select(is_edge).without_where(is_unseen, scene.pen_width, scene.pen_width / 2)
        return Lines.joined((lines.select(~is_edge), edges))

    def regions(self) -> tuple[Region, ...]:
        scene, painting, regions = self._scene, self._scene.painting, list[Region]()
        paper_luma = LUMA @ rgb_of(self._paper)
        for area, look, rank, coat_count, stack in self._patches:
            if isinstance(look, str) and LUMA @ rgb_of(look) > paper_luma > LIGHT_PAPER:
                continue
            if coat_count > 1:  # close the hairline seams between neighbours
                area = area.buffer(scene.tolerance / 2, join_style="mitre")
                area = valid(np.array([area.buffer(-scene.tolerance / 2, join_style="mitre")]))[0]
            name, pen = painting.groups[painting.layer_of[rank // 2]].name, scene.pens[rank]
            if not area.is_empty:
                region = Region(area, str(scene.fill_palette[pen]), name, look, self._paper)
                is_pure = look == scene.palette[pen]
                regions += [region] if is_pure else with_pens(region, stack, scene)
        return tuple(regions)

    def _crop(self, page_mm: Box) -> float:
        areas = self._coats.areas
        inside = cropped(areas, np.full(len(areas), shapely.box(*page_mm)))
        self._coats = self._coats._replace(areas=inside)
        # A fill that overhangs by less than the pen's width loses nothing that could be drawn.
        roomy = shapely.box(*page_mm).buffer(self._scene.pen_width / 2, join_style="mitre")
        is_cut = ~shapely.covers(roomy, areas) & self._scene.is_ink[self._coats.ranks]
        return float(
            shapely.length(shapely.difference(shapely.boundary(areas[is_cut]), roomy)).sum()
        )

    def _areas(self) -> np.ndarray:
        return np.array([patch.area for patch in self._patches], dtype=object)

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

        rgb_at, locator = seen_in(self._patches, self._paper), Locator(coats.areas[veils])

        def is_unseen(points: Floats, normals: Floats, ranks: Indices) -> Flags:
            rgba = np.column_stack((scene.rgb[ranks], scene.alpha[ranks]))
            for rank, own in grouped(ranks[fades[ranks]], np.flatnonzero(fades[ranks])):
                rgba[own] = self._painter.field(rank)(points[own])
            for veil, under in locator.pairs(points):
                under = under[ranks[under] < coats.ranks[veils[veil]]]
                rgba[under, 3] *= 1 - coats.rgba_at(veils[veil], points[under])[:, 3]
            offsets = normals * (scene.widths[ranks // 2, None] / 2 + scene.tolerance)
            sides = np.stack((rgb_at(points + offsets), rgb_at(points - offsets)))
            return np.asarray(abs(sides - rgba[:, :3]).max(axis=(0, 2)) * rgba[:, 3] < FAINT)

        seen = lines.select(is_doubtful).without_where(is_unseen, scene.pen_width, scene.tolerance)
        return Lines.joined((lines.select(~is_doubtful), seen))
