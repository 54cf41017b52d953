"""A machine as it was really built, and the ink that it leaves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtnd.geometry import Geometry
from dtnd.machine import kinematics
from dtnd.machine.backlash import follow_with_play
from dtnd.machine.map_arrays import map_points
from dtnd.machine.model import APART, PEN_BELOW, REACH, STRETCH, Model, ideal_sizes
from dtnd.mapping import IDEAL, Mapping
from dtnd.settings import Settings

Floats = NDArray[np.float64]

# Places in `Build.vector`. The model's numbers start at MODEL.
SPAN, DROP, OFFSET, LEFT_STEP, RIGHT_STEP, MODEL = range(6)
_EXACT_MM = 1e-9


class Build(NamedTuple):
    """All that decides where steps put the pen.

    A spool counts as its cable travel in one full step, so that a build stays true when the
    owner edits the nominal diameter or the microsteps.
    """

    span_mm: float
    home_drop_mm: float
    home_offset_mm: float
    left_full_step_mm: float
    right_full_step_mm: float
    model: Model = IDEAL

    @classmethod
    def of(cls, settings: Settings) -> "Build":
        machine = settings.machine
        left_mm, right_mm = (step * settings.motors.microsteps for step in settings.step_mm)
        sizes_mm = machine.span_mm, machine.home_drop_mm, machine.home_offset_mm
        return cls(*sizes_mm, left_mm, right_mm, settings.model)

    @classmethod
    def from_vector(cls, vector: Floats) -> "Build":
        return cls._make([*vector[:MODEL].tolist(), Model.from_numbers(vector[MODEL:].tolist())])

    @property
    def vector(self) -> Floats:
        return np.array([*self[:MODEL], *self.model.numbers])

    @property
    def geometry(self) -> Geometry:
        return Geometry(*_ideal_machines(self.vector[None])[0].tolist())

    def is_same(self, other: "Build") -> bool:
        """Equal, but for the last digits that a file drops."""
        return bool(np.allclose(self.vector, other.vector, rtol=1e-7))

    def full_steps(self, points_mm: Floats) -> Floats:
        """What settings with this build send the motors, as the rows left and right."""
        step_mm = self.left_full_step_mm, self.right_full_step_mm
        x_mm, y_mm = points_mm.T
        return np.array(Mapping(self.geometry, self.model).steps_at(x_mm, y_mm, step_mm))


def pen_places(builds: Floats, full_steps: Floats, lag_mm: float = 0.0) -> Floats:
    """Where each of these build vectors puts the pen, with the shape (builds, points, 2).

    Both cables come out `lag_mm` short, as backlash leaves them on the way down.
    """
    ideals = _ideal_machines(builds)
    left_x, right_x, anchor_y = ideals.T[..., None]
    left_mm, right_mm = (
        home_mm + builds[:, [LEFT_STEP + side]] * full_steps[side] - lag_mm
        for side, home_mm in enumerate(kinematics.lengths((left_x, right_x, anchor_y), 0.0, 0.0))
    )
    xs, ys = kinematics.position((left_x, right_x, anchor_y), left_mm, right_mm)
    map_points(ideals, builds[:, MODEL:].copy(), xs, ys, _EXACT_MM)
    return np.stack([xs, ys], axis=-1)


def place_jacobian(build: Floats, full_steps: Floats, lag_mm: float = 0.0) -> tuple[Floats, Floats]:
    """One build's places, and their change with each of its numbers: shape (points, 2, numbers)."""
    nudges = np.full(len(build), 1e-3)
    nudges[LEFT_STEP:MODEL] = 1e-6 * build[LEFT_STEP]
    nudges[MODEL + STRETCH : MODEL + REACH] = 1e-5
    places_mm = pen_places(np.vstack([build, build + np.diag(nudges)]), full_steps, lag_mm)
    return places_mm[0], np.moveaxis(places_mm[1:] - places_mm[0], 0, -1) / nudges


def _ideal_machines(builds: Floats) -> Floats:
    span_mm, drop_mm = ideal_sizes(*builds[:, [SPAN, DROP, MODEL + APART, MODEL + PEN_BELOW]].T)
    return np.column_stack(Geometry.around_home(span_mm, drop_mm, builds.T[OFFSET]))


class VirtualMachine:
    """Turns step counts into ink, for settings that hold a machine's true values."""

    def __init__(self, true_settings: Settings) -> None:
        self._settings = true_settings
        self._steps = [0.0, 0.0]  # of each spool; the gears start in the middle of their play

    def ink(self, left_steps: ArrayLike, right_steps: ArrayLike) -> tuple[Floats, Floats]:
        """The pen's x and y at each pair of counts. Each call goes on from the last."""
        return self._settings.position_at(self._turned(0, left_steps), self._turned(1, right_steps))

    def _turned(self, side: int, steps: ArrayLike) -> Floats:
        turned = np.array(steps, dtype=np.float64, ndmin=1)
        if play := self._settings.machine.backlash_mm / self._settings.step_mm[side]:
            self._steps[side] = follow_with_play(turned, self._steps[side], play / 2)
        return turned
