"""A gradient that fades to nothing ends, for `fit`, where its ink does."""

from dataclasses import replace

import numpy as np
import shapely

from dtnd.drawing.strokes import Floats
from dtnd.geometry import Area
from dtnd.planning.placement import corners_of, extent_of
from dtnd.visibility.model import Region, Visible

_FAINTEST = 0.05  # the shader puts next to no ink on a paler tone
_MAX_SAMPLES = 500  # along a side of one region


def without_faded_margins(art: Visible, pen_mm: float) -> Visible:
    """`pen_mm` is the pen's width in the file's millimetres."""
    points_mm = [layer.points_mm for layer in art.layers]
    points_mm += [corners_of(Area(*one.area.bounds)) for one in art.regions if one.is_flat]
    ink_mm = _corners(points_mm)
    for region in art.regions:
        if not (len(ink_mm) and extent_of(ink_mm).holds(Area(*region.area.bounds))):
            ink_mm = _corners([ink_mm, *_inked_points(region, pen_mm)])
    if not len(ink_mm):
        return art
    box, regions = shapely.box(*extent_of(ink_mm)), []
    for region in art.regions:
        if box.covers(region.area):
            regions.append(region)
        elif kept := [part for part in shapely.get_parts(region.area & box) if part.area]:
            regions.append(replace(region, area=shapely.MultiPolygon(kept)))
    return replace(art, regions=tuple(regions))


def _corners(parts_mm: list[Floats]) -> Floats:
    points_mm = np.concatenate([np.empty((0, 2)), *parts_mm])
    return corners_of(extent_of(points_mm)) if len(points_mm) else points_mm


def _inked_points(region: Region, pen_mm: float) -> list[Floats]:
    """Points whose extent is that of its ink."""
    low_mm, high_mm = np.reshape(region.area.bounds, (2, 2))
    counts = np.minimum(np.ceil((high_mm - low_mm) / pen_mm), _MAX_SAMPLES).astype(int)
    step_mm = (high_mm - low_mm) / counts
    samples_mm = low_mm + (np.indices(counts).reshape(2, -1).T + 0.5) * step_mm
    samples_mm = samples_mm[shapely.contains_xy(region.area, *samples_mm.T)]
    inked_mm = samples_mm[region.tone_at(samples_mm) > _FAINTEST] if len(samples_mm) else samples_mm
    # The corners of its outline keep the spikes that fall between samples.
    outline_mm = shapely.get_coordinates(region.area)
    near_mm = np.clip([inked_mm - step_mm, inked_mm + step_mm], low_mm, high_mm).reshape(-1, 2)
    return [near_mm, outline_mm[region.tone_at(outline_mm) > _FAINTEST]]
