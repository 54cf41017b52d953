"""How wrong a drawing looks: its error once it is shifted and turned to fit best."""

from collections.abc import Callable

import numpy as np

from dtnd.calibration.machine import Build, Floats
from dtnd.geometry import Area

# How far a kit assembled with care may be from its settings, as one standard deviation.
_LENGTH_SIGMA_MM = 20.0
_SPOOL_SIGMA = 0.05


def prior_sigmas(build: Build) -> Floats:
    """The uncertainty of each of a build's numbers before anything is measured."""
    return np.array([*[_LENGTH_SIGMA_MM] * 3, *(_SPOOL_SIGMA * step for step in build[3:])])


def jacobian_at(function: Callable[[Build], Floats], build: Build) -> Floats:
    """A column for each of the build's numbers, in units of its prior sigma."""
    nudge = 1e-4
    columns = [
        function(Build(*(build + change))) - function(Build(*(build - change)))
        for change in np.diag(prior_sigmas(build) * nudge)
    ]
    return np.stack(columns, axis=-1) / (2 * nudge)


def grid(area: Area, points_a_side: int = 9) -> Floats:
    across = np.linspace(area.left_mm, area.right_mm, points_a_side)
    up = np.linspace(area.bottom_mm, area.top_mm, points_a_side)
    return np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)


def aligned_errors(wanted_mm: Floats, drawn_mm: Floats) -> Floats:
    """Each drawn point's offset from the wanted one, after the best shift and turn of them all."""
    wanted, drawn = ((points - points.mean(axis=0)) @ [1, 1j] for points in (wanted_mm, drawn_mm))
    errors = drawn * np.exp(1j * np.angle(np.vdot(drawn, wanted))) - wanted
    return np.column_stack([errors.real, errors.imag])


def worst_error_mm(true: Build, believed: Build, area: Area) -> float:
    """The largest aligned error in an area, on a machine whose settings hold another build."""
    points_mm = grid(area)
    return float(np.hypot(*aligned_errors(points_mm, true.lands(points_mm, believed)).T).max())


def error_jacobian(build: Build, area: Area) -> Floats:
    """How the aligned errors in an area grow with a build's errors. Shape (points, 2, 5)."""
    points_mm = grid(area)
    return jacobian_at(lambda true: aligned_errors(points_mm, true.lands(points_mm, build)), build)


def expected_error_mm(build: Build, covariance: Floats, area: Area) -> float:
    """The median worst error in an area, over builds as uncertain as the covariance says."""
    draws = np.linalg.cholesky(covariance) @ np.random.default_rng(0).normal(size=(len(build), 400))
    return float(np.median(np.linalg.norm(error_jacobian(build, area) @ draws, axis=1).max(axis=0)))
