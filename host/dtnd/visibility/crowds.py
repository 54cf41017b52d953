"""Patches for fills whose edges cross too often, as in a scatter plot of translucent dots.

Their faces are mostly smaller than the pen's tip. So the most crowded tiles are painted on a grid,
as a browser would paint them, and the rest of the picture stays exact.
"""

import numpy as np
import shapely

from dtnd.drawing.pictures import FAINT, rgb_of
from dtnd.drawing.strokes import Flags, Floats, Indices
from dtnd.visibility.areas import cropped, rings_of
from dtnd.visibility.grid import Grid
from dtnd.visibility.limits import MAX_CROSSINGS, MAX_GRID_SIDE
from dtnd.visibility.lines import Lines, grouped
from dtnd.visibility.patches import Coats, Patch, patches_of, shown_edges
from dtnd.visibility.scene import NEVER, Scene

_SAMPLES = 3  # along the side of a cell
_TILE = 8  # cells along the side of a tile
_EDGE_SAMPLES = 500_000


def crowded_patches(coats: Coats, edges: Lines, layers: Indices, scene: Scene) -> list[Patch]:
    """As `patches_of`."""
    tiles = Grid.around(edges.points, _TILE * scene.pen_width, MAX_GRID_SIDE // _TILE)
    is_crowded = _is_crowded(edges, tiles)
    calm = shapely.multipolygons(tiles.faces(np.where(is_crowded, -1, 0))[0])
    outside = coats._replace(areas=cropped(coats.areas, np.full(len(coats.areas), calm)))
    edges = shown_edges(outside, scene.on_slice)
    patches = patches_of(outside, edges, scene.painting.paper, layers, scene.on_slice)

    grid = Grid(tiles.corner, tiles.cell / _TILE, tiles.shape * _TILE)
    rgb, tops = _painted(coats, grid, scene)
    is_wanted = is_crowded.repeat(_TILE, axis=0).repeat(_TILE, axis=1) & (tops >= 0)
    kinds = layers * len(scene.palette) + scene.pens[coats.ranks]
    faces, labels = grid.faces(np.where(is_wanted, kinds[tops], -1))
    for kind, own in grouped(labels, np.arange(len(labels))):
        rank = coats.ranks[kinds == kind][-1]
        area = shapely.multipolygons(faces[own])
        patches.append(Patch(area, lambda points: rgb[grid.cells_of(points)], rank, 1))
    scene.grid_cells.append(grid.cell)
    return sorted(patches, key=lambda patch: patch.rank)


def _is_crowded(edges: Lines, tiles: Grid) -> Flags:
    """Lines of length L that lie at random in an area A cross about L² / (pi A) times."""
    along, spacing = np.linspace(0, edges.distances[-1], _EDGE_SAMPLES, retstep=True)
    places = np.interp(along, edges.distances, np.arange(len(edges.points)))
    lengths = np.zeros(tiles.shape)
    np.add.at(lengths, tiles.cells_of(edges.at(places)), spacing)
    crossings = (lengths / tiles.cell) ** 2 / np.pi
    rising = np.sort(crossings, axis=None)
    calm_count = np.searchsorted(np.cumsum(rising)[:-1], MAX_CROSSINGS / 10)
    return np.asarray(crossings >= rising[calm_count])


def _painted(coats: Coats, grid: Grid, scene: Scene) -> tuple[Floats, Indices]:
    """Each cell's mean colour, and its top coat that is not of the paper's colour, or else -1."""
    fine = Grid(grid.corner, grid.cell / _SAMPLES, grid.shape * _SAMPLES)
    paper, rings = rgb_of(scene.painting.paper), rings_of(coats.areas)
    from_paper, through = np.zeros((*fine.shape, 3)), np.ones(fine.shape)
    floors, tops = np.full(fine.shape, NEVER), np.full(fine.shape, -1)
    for coat, own in reversed(list(grouped(rings.owners, np.arange(len(rings))))):
        bounds = rings.bounds[own[0] : own[-1] + 2]
        outline = Lines(rings.points[bounds[0] : bounds[-1]], bounds - bounds[0], own)
        window, turns = fine.windings(outline, scene.on_slice)
        is_inside = turns % 2 == 1
        cells = np.argwhere(is_inside & (floors[window] > coats.ranks[coat]))
        cells += window[0].start, window[1].start
        at = cells[:, 0], cells[:, 1]
        np.minimum(floors[window], coats.floors[coat], out=floors[window], where=is_inside)
        rgba = coats.rgba_at(coat, fine.corner + (cells + 0.5) * fine.cell)
        from_paper[at] += through[at][:, None] * rgba[:, 3:] * (rgba[:, :3] - paper)
        through[at] *= 1 - rgba[:, 3]
        if coat in coats.fields or abs(rgba[:, :3] - paper).max() >= FAINT:
            tops[at] = np.maximum(tops[at], coat)
    blocks = grid.shape[0], _SAMPLES, grid.shape[1], _SAMPLES
    rgb = paper + from_paper.reshape(*blocks, 3).mean(axis=(1, 3))
    return rgb, tops.reshape(blocks).max(axis=(1, 3))
