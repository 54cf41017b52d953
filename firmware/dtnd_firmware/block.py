"""The buffers through which the stages hand each other a block of ticks."""

from array import array


def int32s(count: int) -> "array[int]":
    return array("i", bytes(4 * count))


class Block:
    """One entry a tick in each array. Allocated once, so that drawing makes no garbage."""

    def __init__(self, ticks: int) -> None:
        self.capacity = ticks
        # From the sampler.
        self.xs_q16 = int32s(ticks)
        self.ys_q16 = int32s(ticks)
        self.pens_q24 = int32s(ticks)
        # From the tracker. A phase is how far the cable is into its step; half a step is exact.
        self.left_steps = int32s(ticks)
        self.right_steps = int32s(ticks)
        self.left_phases_q28 = int32s(ticks)
        self.right_phases_q28 = int32s(ticks)
        self.errors_x_q16 = int32s(ticks)
        self.errors_y_q16 = int32s(ticks)
        self.residuals_q17 = int32s(ticks)  # the larger component of the paper's residual
        self.cosines_q11 = int32s(ticks)  # of the angle between the cables
        self.flags = int32s(ticks)  # bit 0: rate-limited; bit 16: singular
