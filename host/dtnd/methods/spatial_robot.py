"""A platform on four cables: its kinematics and its tensions, in SI units."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtnd.errors import DtndError
from dtnd.methods.checks import (
    Array,
    checked,
    require_not_negative,
    require_ordered,
    require_positive,
)

GRAVITY_M_S2 = 9.81
_DIFFERENCES = np.diff(np.eye(4), axis=0)
_CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])


class Cables(NamedTuple):
    """Arrays whose first axis is the cable. Directions point to the anchors: (4, 3, samples)."""

    lengths_m: Array
    directions: Array
    tensions_n: Array
    tension_room_n: Array  # one for each sample; negative where no tensions keep the limits

    @property
    def inclinations_deg(self) -> Array:
        return np.asarray(np.degrees(np.arcsin(np.abs(self.directions[:, 2]))))


@dataclass(frozen=True)
class CableRobot:
    """Four anchors, and a platform that only translates. z is up."""

    anchors_m: ArrayLike = ((0, 0, 10), (10, 0, 10), (10, 10, 10), (0, 10, 10))
    attachments_m: ArrayLike = tuple(map(tuple, (_CORNERS * 0.2 / math.sqrt(2)).tolist()))
    mass_kg: float = 5.0
    length_m: tuple[float, float] = (5.0, 15.0)
    tension_n: tuple[float, float] = (0.5, 150.0)
    max_tension_difference_n: float = 100.0
    tension_smoothing: float = 0.1
    max_inclination_spread_deg: float = 20.0
    resistance_ohm: float = 1.0
    torque_constant_nm_a: float = 0.1
    back_emf_v_s: float = 0.1
    pulley_radius_m: float = 0.05

    def __post_init__(self) -> None:
        if np.linalg.matrix_rank(self.pull_points_m[1:3] - self.pull_points_m[0]) < 2:
            raise DtndError("The first three anchors lie on one line. Spread them out.")
        require_ordered("length_m", *checked("length_m", self.length_m, 2))
        require_ordered("tension_n", *checked("tension_n", self.tension_n, 2))
        require_positive(
            mass_kg=self.mass_kg,
            length_m=np.array(self.length_m),
            max_tension_n=self.tension_n[1],
            max_tension_difference_n=self.max_tension_difference_n,
            max_inclination_spread_deg=self.max_inclination_spread_deg,
            resistance_ohm=self.resistance_ohm,
            torque_constant_nm_a=self.torque_constant_nm_a,
            pulley_radius_m=self.pulley_radius_m,
        )
        require_not_negative(
            min_tension_n=self.tension_n[0],
            tension_smoothing=self.tension_smoothing,
            back_emf_v_s=self.back_emf_v_s,
        )

    @cached_property
    def pull_points_m(self) -> Array:
        """Where the anchors would be if every cable met the platform's centre."""
        anchors = checked("anchors_m", self.anchors_m, 4, 3)
        return anchors - checked("attachments_m", self.attachments_m, 4, 3)

    @cached_property
    def tension_hessian(self) -> Array:
        return np.eye(4) + self.tension_smoothing * _DIFFERENCES.T @ _DIFFERENCES

    @cached_property
    def tension_limits(self) -> tuple[Array, Array, Array]:
        """lower, upper and rows of lower ≤ rows τ ≤ upper."""
        step = self.max_tension_difference_n
        lower, upper = np.array([self.tension_n] * 4 + [(-step, step)] * 3, dtype=np.float64).T
        return lower, upper, np.vstack([np.eye(4), _DIFFERENCES])

    def load_n(self, accelerations_m_s2: Array) -> Array:
        """The force that the cables must give together."""
        return np.asarray(self.mass_kg * (accelerations_m_s2 + np.array([0, 0, GRAVITY_M_S2])))

    def cables(self, positions_m: ArrayLike, accelerations_m_s2: ArrayLike | None = None) -> Cables:
        """The cables at each of some positions, with the best tensions in closed form."""
        positions = checked("positions_m", positions_m, None, 3)
        accelerations = np.zeros_like(positions)
        if accelerations_m_s2 is not None:
            accelerations = checked("accelerations_m_s2", accelerations_m_s2, len(positions), 3)
        # With the samples along the last axis, NumPy's inner loops are long.
        offsets = self.pull_points_m[:, :, None] - positions.T.copy()
        lengths = np.sqrt(np.einsum("cas,cas->cs", offsets, offsets))
        u = offsets / lengths[:, None]
        # Cramer's rule: τ = particular + s × null, where s is the fourth cable's tension.
        inverse = np.array([cross(u[1], u[2]), cross(u[2], u[0]), cross(u[0], u[1])])
        determinant = np.einsum("as,as->s", inverse[0], u[0])
        inverse /= np.copysign(np.maximum(np.abs(determinant), 1e-12), determinant)
        particular, null = np.zeros_like(lengths), np.ones_like(lengths)
        particular[:3] = np.einsum("cas,as->cs", inverse, self.load_n(accelerations).T.copy())
        null[:3] = -np.einsum("cas,as->cs", inverse, u[3])

        lower, upper, rows = self.tension_limits
        slopes, values = rows @ null, rows @ particular
        slopes[np.abs(slopes) < 1e-12] = 1e-12  # such a limit then holds for every s or for none
        first, second = (lower[:, None] - values) / slopes, (upper[:, None] - values) / slopes
        least, most = np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)
        weighted = self.tension_hessian @ null
        best = -np.einsum("cs,cs->s", weighted, particular) / np.einsum("cs,cs->s", weighted, null)
        fourth = np.where(least <= most, np.clip(best, least, most), (least + most) / 2)
        return Cables(lengths, u, particular + fourth * null, most - least)


def cross(a: Array, b: Array) -> Array:
    """The cross product along the first axis, without the copies that `np.cross` makes."""
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )
