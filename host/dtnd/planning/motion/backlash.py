"""Backlash compensation: each motor leads its cable by half the play."""

import numpy as np

from dtnd.planning.motion.limits import Floats
from dtnd.planning.motion.track import Track

_STILL_MM = 1e-9


def compensate(track: Track, leads_mm: Floats, backlash_mm: float) -> Track:
    """Return the motors' track for a track of the cables, with a take-up at each reversal.

    `leads_mm` is how far each motor is ahead at the start, and is updated to the end.
    """
    steps_mm = np.diff(track.cables_mm, axis=0)
    leads = np.vstack([leads_mm, np.sign(steps_mm) * backlash_mm / 2])
    # A cable that stands still keeps its lead.
    moving = np.vstack([[True, True], abs(steps_mm) > _STILL_MM])
    latest = np.maximum.accumulate(moving * np.arange(len(leads))[:, None])
    leads = np.take_along_axis(leads, latest, axis=0)
    leads_mm[:] = leads[-1]

    # Each point comes twice: with the lead that arrives there, and the one that leaves.
    leaving = np.vstack([leads[1:], leads[-1:]])
    motors_mm = np.stack([track.cables_mm + leads, track.cables_mm + leaving], axis=1)
    bounds = 2 * track.bounds
    # The take-up that a stroke starts with is done before the pen lands.
    bounds[1:-1:2] = np.minimum(bounds[1:-1:2] + 1, bounds[2::2])
    return Track(motors_mm.reshape(-1, 2)[:-1], bounds)


def centre(track: Track, home_mm: Floats) -> Track:
    """End a compensated track with the motors at home, and so in the middle of their play."""
    bounds = track.bounds.copy()
    bounds[-1] += 1
    return Track(np.vstack([track.cables_mm, home_mm]), bounds)
