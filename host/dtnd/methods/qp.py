"""A quadratic program at one instant, and the nearest point within its limits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dtnd.errors import DtndError
from dtnd.methods.checks import Array, InfeasibleError, checked, checked_each, require_ordered

_TOLERANCE = 1e-9


class QuadraticProgram(NamedTuple):
    """Minimise ½ yᵀ hessian y + linearᵀ y, optionally with equality_matrix y = equality_values."""

    hessian: ArrayLike
    linear: ArrayLike
    equality_matrix: ArrayLike | None = None
    equality_values: ArrayLike | None = None

    def optimality_system(self) -> tuple[Array, Array]:
        """S and q of the conditions S z = q, where z is y followed by the multipliers."""
        linear = checked("linear", self.linear, None)
        size = len(linear)
        if not size:
            raise DtndError("linear is empty. A problem needs at least one variable.")
        hessian = checked("hessian", self.hessian, size, size)
        if self.equality_matrix is None and self.equality_values is None:
            return hessian.copy(), -linear
        rows = checked("equality_matrix", self.equality_matrix, None, size)
        values = checked("equality_values", self.equality_values, len(rows))
        system = np.zeros((size + len(rows), size + len(rows)))
        system[:size, :size], system[size:, :size], system[:size, size:] = hessian, rows, rows.T
        return system, np.concatenate([-linear, values])


class Limits(NamedTuple):
    """lower ≤ matrix y ≤ upper. With no matrix they bound y itself. Bounds may be infinite."""

    lower: ArrayLike = -np.inf
    upper: ArrayLike = np.inf
    matrix: ArrayLike | None = None

    def half_spaces(self, size: int) -> tuple[Array, Array]:
        """The same limits as rows y ≤ bounds: every upper limit, then every lower one."""
        rows = np.eye(size) if self.matrix is None else checked("matrix", self.matrix, None, size)
        lower = checked_each("lower", self.lower, len(rows), allow_infinite=True)
        upper = checked_each("upper", self.upper, len(rows), allow_infinite=True)
        require_ordered("the limits", lower, upper)
        return np.concatenate([rows, -rows]), np.concatenate([upper, -lower])


def smallest_correction(
    hessian: Array, equalities: Array, rows: Array, room: Array
) -> tuple[Array, Array]:
    """Minimise ½ dᵀ hessian d with equalities d = 0 and rows d ≤ room, where some room is < 0.

    Returns d and each row's multiplier. Whitening leaves a least-distance problem, which is the
    dual of non-negative least squares (Lawson and Hanson's reduction).
    """
    from scipy.linalg import null_space
    from scipy.optimize import nnls

    conflict = InfeasibleError("No solution keeps every limit and equality. Widen the limits.")
    free = null_space(equalities) if len(equalities) else np.eye(len(hessian))
    if not free.size or room.min() == -np.inf:
        raise conflict
    curvatures, axes = np.linalg.eigh(free.T @ hessian @ free)
    # A direction that costs nothing is given a tiny cost, so that it can be whitened.
    whitener = free @ axes / np.sqrt(np.maximum(curvatures, 1e-12 * curvatures[-1] or 1.0))
    normals = rows @ whitener
    norms = np.linalg.norm(normals, axis=1)
    # A limit that the equalities alone decide cannot be helped by any correction.
    used = np.isfinite(room) & (norms > 1e-13 * np.abs(whitener).max() * np.abs(rows).max(axis=1))
    distances = room[used] / norms[used]
    correction, multipliers = np.zeros(len(hessian)), np.zeros(len(rows))
    if (scale := -distances.min(initial=0.0)) > 0:
        dual = -np.vstack([normals[used].T / norms[used], distances / scale])
        weights, miss = nnls(dual, np.eye(len(dual))[-1], maxiter=30 * len(distances))
        if miss < 1e-7:
            raise conflict
        multipliers[used] = weights * scale / (miss**2 * norms[used])
        # Solving on the active rows alone meets them to rounding, however ill the dual is scaled.
        active = multipliers > 0
        correction = whitener @ np.linalg.lstsq(normals[active], room[active])[0]
    if (rows @ correction - room).max() > _TOLERANCE * (1 - room.min()):
        raise conflict
    return correction, multipliers
