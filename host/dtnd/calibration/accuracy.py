"""How wrong a drawing is: its worst error once it is shifted to fit best, but not turned."""

from typing import NamedTuple

import numpy as np

from dtnd.calibration.machine import Build, Floats, place_jacobian
from dtnd.calibration.posterior import UNSEEN_MM
from dtnd.geometry import Area

_MARGIN_STEP_MM = 5


def grid(area: Area, points_a_side: int = 9) -> Floats:
    across = np.linspace(area.left_mm, area.right_mm, points_a_side)
    up = np.linspace(area.bottom_mm, area.top_mm, points_a_side)
    return np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)


def worst_mm(errors_mm: Floats) -> Floats:
    """For errors of the shape (..., points, 2), the largest once their mean is taken off."""
    centred_mm = errors_mm - errors_mm.mean(axis=-2, keepdims=True)
    return np.asarray(np.linalg.norm(centred_mm, axis=-1).max(axis=-1))


def shape_jacobian(build: Floats, area: Area) -> Floats:
    """How errors grow with each number of the true build, after the best shift and turn.

    Its shape is (points, 2, numbers).
    """
    points_mm = grid(area)
    errors = place_jacobian(build, Build.from_vector(build).full_steps(points_mm))[1]
    errors -= errors.mean(axis=0)
    turn = (points_mm - area.centre_mm)[:, ::-1, None] * [[-1], [1]]
    return np.asarray(errors - turn * (turn * errors).sum(axis=(0, 1)) / (turn**2).sum())


class Belief(NamedTuple):
    """The build that goes into the settings, and those that the machine may really have."""

    build: Build
    kinds: list[tuple[Floats, Floats]]  # for each kind of machine: its mean, and draws round it

    def expected_error_mm(self, area: Area) -> float:
        return float(np.median(self.errors_mm(area)))

    def errors_mm(self, area: Area) -> Floats:
        """For each draw, the worst error in an area, with what no build explains."""
        points_mm = grid(area)
        full_steps, parts = self.build.full_steps(points_mm), []
        for mean, draws in self.kinds:
            places_mm, jacobian = place_jacobian(mean, full_steps)
            parts.append(places_mm - points_mm + np.moveaxis(jacobian @ (draws - mean).T, 2, 0))
        errors_mm = np.concatenate(parts)
        errors_mm += np.random.default_rng(0).normal(0, UNSEEN_MM, errors_mm.shape)
        return worst_mm(errors_mm)

    def trusted_area(self, paper: Area, safe: Area, most_mm: float) -> Area:
        """The sheet, widened inside the safe area while the expected error stays this low."""

        def widened(margin_mm: float) -> Area:
            wide = paper.inset(-margin_mm)
            return Area(*map(max, wide[:2], safe[:2]), *map(min, wide[2:], safe[2:]))

        good_mm, bad_mm = 0, int(2 * abs(np.subtract(safe, paper)).max())
        while bad_mm - good_mm > _MARGIN_STEP_MM:
            margin_mm = (good_mm + bad_mm) // 2
            if self.expected_error_mm(widened(margin_mm)) <= most_mm:
                good_mm = margin_mm
            else:
                bad_mm = margin_mm
        return widened(good_mm)
