"""What play in the gears makes of a motor's travel."""

import numpy as np
from numpy.typing import NDArray

from dtnd.native.loader import kernel


@kernel
def follow_with_play(travel_mm: NDArray[np.float64], cable_mm: float, half_play_mm: float) -> float:
    """Replace the motor's travel by the cable's, which moves only once the play is taken up.

    The cable starts at `cable_mm`. Returns where it ends.
    """
    for index in range(len(travel_mm)):
        motor_mm = travel_mm[index]
        cable_mm = min(max(cable_mm, motor_mm - half_play_mm), motor_mm + half_play_mm)
        travel_mm[index] = cable_mm
    return cable_mm
