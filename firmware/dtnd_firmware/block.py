"""The buffers through which the stages hand each other a block of ticks."""

from array import array


def int32s(count: int) -> "array[int]":
    return array("i", bytes(4 * count))


class Block:
    """One entry a tick in each array. Allocated once, so that drawing makes no garbage."""

    def __init__(self, ticks: int) -> None:
        self.capacity = ticks
        zeros = bytes(4 * ticks)  # not one for each, which would leave the free heap in pieces
        # From the sampler.
        self.xs_q16 = array("i", zeros)
        self.ys_q16 = array("i", zeros)
        self.pens_q24 = array("i", zeros)
        # From the tracker. A phase is how far the cable is into its step; half a step is exact.
        self.left_steps = array("i", zeros)
        self.right_steps = array("i", zeros)
        self.left_phases_q28 = array("i", zeros)
        self.right_phases_q28 = array("i", zeros)
        self.errors_x_q16 = array("i", zeros)
        self.errors_y_q16 = array("i", zeros)
        self.residuals_q17 = array("i", zeros)  # the larger component of the paper's residual
        self.cosines_q11 = array("i", zeros)  # of the angle between the cables
        self.flags = array("i", zeros)  # bit 0: rate-limited; bit 16: singular
