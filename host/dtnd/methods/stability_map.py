"""How fast the plotter's loop settles, over any range of gains and ticks."""

import numpy as np
from numpy.typing import ArrayLike

from dtnd.machine.stability import characteristic
from dtnd.methods.checks import Array, require_positive


def decay_rates(gamma: ArrayLike, integral_gain: ArrayLike, tick_s: ArrayLike) -> Array:
    """The slowest transient's decay, per second: negative if it grows. Arguments broadcast."""
    gammas, integrals, ticks = (np.asarray(v, np.float64) for v in (gamma, integral_gain, tick_s))
    require_positive(gamma=gammas, integral_gain=integrals, tick_s=ticks)
    coefficients = np.stack(np.vectorize(characteristic)(gammas, integrals, ticks), axis=-1)
    companions = np.zeros((*coefficients.shape, 3)) + np.eye(3, k=-1)
    companions[..., 0, :] = -coefficients
    return np.asarray(-np.log(np.abs(np.linalg.eigvals(companions)).max(axis=-1)) / ticks)
