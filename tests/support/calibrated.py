"""A calibrated kit: its settings, and the same machine as the benchmark simulates it."""

import math

import numpy as np

from benchmarks.true_machine import Spool, TrueMachine
from dtnd.planning.plan import PlanOptions
from dtnd.settings_file import settings_from

AS_GIVEN = PlanOptions(as_is=True, keep_order=True)
MODEL = {
    "right_rise_mm": 8,
    "cords_apart_mm": 30,
    "pen_below_mm": 20,
    "mass_below_mm": 15,
    "pulley_radius_mm": 5,
    "stretch": 60 * 9.81e-3 / 400,
    "cord_weight": 2 / 60,
    "left_growth": 1000 * 0.2 / (2 * math.pi * 17.5**2),
}
CALIBRATED = settings_from({"model": MODEL})
SPOOL = Spool(17.5, 2 * math.pi / 4096)
TRUE = TrueMachine(
    (-253.5 + 436j, 253.5 + 444j),
    (SPOOL._replace(gain_a_turn=0.2), SPOOL),
    cords_apart=30,
    pen_below=20,
    mass_below=15,
    stiffness=400,
    cord_grams_a_metre=2,
    pulley_radius=5,
)
FRAME = np.array([(-140, -100), (140, -100), (140, 100), (-140, 100), (-140, -100)], float)
# The model simplifies the pulleys and the sag. A fit absorbs that, but typed values do not.
MODEL_MM = 0.25


def as_points(places):
    return np.column_stack([places.real, places.imag])
