"""Finding the readings that the others contradict."""

from itertools import combinations

import numpy as np

from dtnd.calibration.machine import Floats

# A reading is a mistake when it is this many standard deviations from what the rest predict.
OUTLIER_SIGMAS = 5.0
# Another explanation is a rival unless its chi-squared is worse by this much (odds of 90 to 1).
_RIVAL_CHI2 = 9.0
_MOST_MISTAKES = 3
_LEAST_SPARE = 2.5  # with fewer spare readings left, almost anything fits


def explanations(surprises: Floats, precision: Floats, spare: float) -> list[tuple[int, ...]]:
    """Sets of readings that are mistaken: none, one set, or rivals that the data cannot tell apart.

    `precision` is the inverse of the surprises' covariance, and `spare` the number of readings
    that the fit does not use up. Every small set is tried, since one mistake can hide another.
    """
    misfit = precision @ surprises
    total = surprises @ misfit
    found: list[tuple[int, ...]] = []
    least_so_far, accepted = total, 0
    for size in range(1, min(_MOST_MISTAKES, int(spare - _LEAST_SPARE)) + 1):
        sets = np.array(list(combinations(range(len(surprises)), size)))
        inverses = np.linalg.inv(precision[sets[:, :, None], sets[:, None, :]])
        remaining = total - np.einsum("si,sij,sj->s", misfit[sets], inverses, misfit[sets])
        least = remaining.min()
        # A shaky hand is judged by its own scatter, so that it is not accused of typing errors.
        variance = max(1.0, least / (spare - size))
        if least_so_far - least > (size - accepted) * OUTLIER_SIGMAS**2 * variance:
            rivals = np.flatnonzero(remaining < least + _RIVAL_CHI2 * variance)
            found = [tuple(sets[index].tolist()) for index in rivals[np.argsort(remaining[rivals])]]
            least_so_far, accepted = least, size
    return found
