"""Finding the readings that the others contradict."""

from itertools import combinations

import numpy as np

from dtnd.calibration.machine import Floats

# A reading is accused when it is this many standard deviations from what the rest predict.
_OUTLIER_SIGMAS = 5.0
# Another explanation is a rival unless its chi-squared is worse by this much (odds of 90 to 1).
_RIVAL_CHI2 = 9.0
_MOST_MISTAKES = 3
_LEAST_CHECKS = 3  # with fewer spare readings left, almost anything fits


def explanations(residuals: Floats, jacobian: Floats, count: int) -> list[tuple[int, ...]]:
    """Sets of readings that are mistaken: none, one set, or rivals that the data cannot tell apart.

    The first `count` rows are readings and the rest are priors, all in standard deviations, near
    the true answer. Every small set is tried, since one mistake can hide another.
    """
    spare = np.eye(len(residuals)) - jacobian @ np.linalg.pinv(jacobian)
    misfit = spare @ residuals
    total = misfit @ misfit
    found: list[tuple[int, ...]] = []
    least_so_far, accepted = total, 0
    for size in range(1, _MOST_MISTAKES + 1):
        checks = count - jacobian.shape[1] - size
        if checks < _LEAST_CHECKS:
            break
        sets = np.array(list(combinations(range(count), size)))
        blocks = spare[sets[:, :, None], sets[:, None, :]]
        inverses = np.linalg.pinv(blocks, hermitian=True)
        remaining = total - np.einsum("si,sij,sj->s", misfit[sets], inverses, misfit[sets])
        least = remaining.min()
        # A shaky hand is judged by its own scatter, so that it is not accused of typing errors.
        variance = max(1.0, least / checks)
        if least_so_far - least > (size - accepted) * _OUTLIER_SIGMAS**2 * variance:
            rivals = np.flatnonzero(remaining < least + _RIVAL_CHI2 * variance)
            found = [tuple(sets[index].tolist()) for index in rivals[np.argsort(remaining[rivals])]]
            least_so_far, accepted = least, size
    return found
