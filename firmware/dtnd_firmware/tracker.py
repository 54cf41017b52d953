"""The paper's DTND tracker in 32-bit fixed point. docs/algorithm.md derives this form.

Rates are displacements a tick. The 2×2 matrices share the eigenvectors (1, 1) and (1, -1), so the
residual is kept as two scalars: `common` for both cables together, `differ` for their difference.
Only names that end in `_mod32` may overflow; they meet in small differences, which are exact.
"""

from dtnd_firmware.block import Block, int32s
from dtnd_firmware.viper import const, micropython, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What a checkpoint keeps.
_ACROSS_Q16 = const(0)  # the pen, from the left anchor
_DROP_Q16 = const(1)
_LEFT_Q16 = const(2)  # cable lengths
_RIGHT_Q16 = const(3)
_LEFT_RATE_Q16 = const(4)
_RIGHT_RATE_Q16 = const(5)
_SUM_COMMON_Q16 = const(6)  # the integral residual
_SUM_DIFFER_Q16 = const(7)
_NEXT_COMMON_Q26 = const(8)  # the residual that the new rates are to leave
_NEXT_DIFFER_Q26 = const(9)
_LEFT_STEPS = const(10)
_RIGHT_STEPS = const(11)
_LEFT_PHASE_Q28 = const(12)
_RIGHT_PHASE_Q28 = const(13)
_LEFT_EDGE_Q28 = const(14)  # the phase below which it steps down: zero, or a deadband less
_RIGHT_EDGE_Q28 = const(15)
_POSE_ACROSS_Q16 = const(16)  # where the pen was when C was last worked out
_POSE_DROP_Q16 = const(17)
_POSE_LEFT_Q16 = const(18)
_POSE_RIGHT_Q16 = const(19)
SAVED_SLOTS = const(20)
# What comes from the settings.
_ANCHOR_X_Q16 = const(20)
_ANCHOR_Y_Q16 = const(21)
_SPAN_Q9 = const(22)
_DELTA = const(23)  # both gains are at most 2 ** 11, scaled by 2 ** (10 + gain_shift)
_LAMBDA = const(24)
_GAIN_SHIFT = const(25)
_RATE_LIMIT_Q16 = const(26)  # at most 0.375 mm
_LEFT_STEP_Q28 = const(27)  # at most 0.5 mm
_RIGHT_STEP_Q28 = const(28)
_SLOTS = const(29)

_ONE_Q11 = const(2048)
_SINGULAR_Q11 = const(32)  # an eigenvalue of C·Cᵀ below 1/64, which is |det C| < 0.176
_NEAR_Q16 = const(1 << 14)  # C serves until the pen has moved a quarter of a millimetre
_REACH_BITS = const(16)  # in Q16: a farther target is approached 1 mm at a time
_WINDUP_BITS = const(17)  # in Q16: residuals stay below 2 mm
_UNSTARTED_Q26 = const(1 << 29)  # beyond that, so the first tick needs no test of its own
_MIN_DROP_Q16 = const(4 << 16)  # where Newton's step is taken if the cables pull level
_DEADBAND_Q28 = const(5 << 12)  # a motor reverses 0.08 µm late, so that noise cannot rattle it
_LIMITED = const(1)
_SINGULAR = const(1 << 16)


# Three things here are for viper's sake. It keeps only the first two arguments in registers: they
# are the index and `side_q9`, each side in turn of the triangles that step 9 solves. It rebuilds a
# large constant at every use, so those are in variables. And it compares slowly, so shifts test
# ranges: `((a >> n) + 1 | (b >> n) + 1) >> 1` is true if a or b lies outside ±2 ** n, and
# `(a | b) >> 31` if either is negative.
@micropython.viper
def _track(i: int, side_q9: int, state: ptr32, count: int, xs_q16: ptr32, ys_q16: ptr32,
           left_steps_out: ptr32, right_steps_out: ptr32,
           left_phases_q28: ptr32, right_phases_q28: ptr32,
           errors_x_q16: ptr32, errors_y_q16: ptr32,
           residuals_q17: ptr32, cosines_q11: ptr32, flags_out: ptr32) -> int:  # fmt: skip
    across_q16 = state[_ACROSS_Q16]
    drop_q16 = state[_DROP_Q16]
    left_q16 = state[_LEFT_Q16]
    right_q16 = state[_RIGHT_Q16]
    left_rate_q16 = state[_LEFT_RATE_Q16]
    right_rate_q16 = state[_RIGHT_RATE_Q16]
    sum_common_q16 = state[_SUM_COMMON_Q16]
    sum_differ_q16 = state[_SUM_DIFFER_Q16]
    next_common_q26 = state[_NEXT_COMMON_Q26]
    next_differ_q26 = state[_NEXT_DIFFER_Q26]
    left_steps = state[_LEFT_STEPS]
    right_steps = state[_RIGHT_STEPS]
    left_phase_q28 = state[_LEFT_PHASE_Q28]
    right_phase_q28 = state[_RIGHT_PHASE_Q28]
    left_edge_q28 = state[_LEFT_EDGE_Q28]
    right_edge_q28 = state[_RIGHT_EDGE_Q28]
    anchor_x_q16 = state[_ANCHOR_X_Q16]
    anchor_y_q16 = state[_ANCHOR_Y_Q16]
    span_q9 = state[_SPAN_Q9]
    delta = state[_DELTA]
    lam = state[_LAMBDA]
    gain_shift = state[_GAIN_SHIFT]
    limit_q16 = state[_RATE_LIMIT_Q16]
    left_step_q28 = state[_LEFT_STEP_Q28]
    right_step_q28 = state[_RIGHT_STEP_Q28]
    span_q3 = span_q9 >> 6
    min_drop_q9 = _MIN_DROP_Q16 >> 7
    deadband_q28 = _DEADBAND_Q28
    left_width_q28 = left_step_q28 + deadband_q28 - 1
    right_width_q28 = right_step_q28 + deadband_q28 - 1

    while i < count:
        # Step 1: the rows of C, from lengths in quarter millimetres.
        near_across_q16 = state[_POSE_ACROSS_Q16] - _NEAR_Q16
        near_drop_q16 = state[_POSE_DROP_Q16] - _NEAR_Q16
        pose_drop_q16 = state[_POSE_DROP_Q16]
        if pose_drop_q16 < min_drop_q9 << 7:
            pose_drop_q16 = _MIN_DROP_Q16
        left_q2 = state[_POSE_LEFT_Q16] >> 14
        left_across_q14 = state[_POSE_ACROSS_Q16] // left_q2
        left_drop_q14 = pose_drop_q16 // left_q2
        right_q2 = state[_POSE_RIGHT_Q16] >> 14
        right_across_q14 = (state[_POSE_ACROSS_Q16] - (span_q9 << 7)) // right_q2
        right_drop_q14 = pose_drop_q16 // right_q2
        cosine_q11 = left_across_q14 * right_across_q14 + left_drop_q14 * right_drop_q14 >> 17

        # Steps 2 and 4: H inverts C·Cᵀ, whose eigenvalues are 1 ± cosine. The pseudoinverse
        # leaves out the one that vanishes.
        pose_flags = 0
        if _ONE_Q11 + cosine_q11 >= _SINGULAR_Q11:
            inverse_common_q8 = (1 << 19) // (_ONE_Q11 + cosine_q11)
            eigen_common_q11 = (1 << 19) // inverse_common_q8
        else:
            inverse_common_q8 = eigen_common_q11 = sum_common_q16 = 0
            pose_flags = _SINGULAR
        if _ONE_Q11 - cosine_q11 >= _SINGULAR_Q11:
            inverse_differ_q8 = (1 << 19) // (_ONE_Q11 - cosine_q11)
            eigen_differ_q11 = (1 << 19) // inverse_differ_q8
        else:
            inverse_differ_q8 = eigen_differ_q11 = sum_differ_q16 = 0
            pose_flags = _SINGULAR

        while count - i:
            # Step 3: the displacement to the next sample, and the cables' share of it.
            flags = pose_flags
            target_across_q16 = xs_q16[i] - anchor_x_q16
            target_drop_q16 = anchor_y_q16 - ys_q16[i]
            go_across_q16 = target_across_q16 - across_q16
            go_drop_q16 = target_drop_q16 - drop_q16
            while ((go_across_q16 >> _REACH_BITS) + 1 | (go_drop_q16 >> _REACH_BITS) + 1) >> 1:
                go_across_q16 >>= 1
                go_drop_q16 >>= 1
                flags |= _LIMITED
            left_wanted_q16 = left_across_q14 * go_across_q16 + left_drop_q14 * go_drop_q16 >> 14
            right_wanted_q16 = right_across_q14 * go_across_q16 + right_drop_q14 * go_drop_q16 >> 14

            # Step 5: the residual H·(y - C·v), and its sum.
            common_q16 = (
                left_rate_q16 - left_wanted_q16 + right_rate_q16 - right_wanted_q16
            ) * inverse_common_q8 >> 8
            differ_q16 = (
                left_rate_q16 - left_wanted_q16 - right_rate_q16 + right_wanted_q16
            ) * inverse_differ_q8 >> 8
            sum_common_q16 += common_q16
            sum_differ_q16 += differ_q16
            residual_q17 = (common_q16 >> 31 ^ common_q16) + (differ_q16 >> 31 ^ differ_q16)
            residuals_q17[i] = residual_q17

            # Step 6, through the paper's equation 21.
            if (
                residual_q17 >> _WINDUP_BITS
                | (sum_common_q16 >> _WINDUP_BITS) + 1
                | (sum_differ_q16 >> _WINDUP_BITS) + 1
                | (next_common_q26 >> _WINDUP_BITS + 10) + 1
                | (next_differ_q26 >> _WINDUP_BITS + 10) + 1
            ) >> 1:
                if next_common_q26 == _UNSTARTED_Q26 and residual_q17 >> _WINDUP_BITS == 0:
                    next_common_q26 = common_q16 << 10
                    next_differ_q26 = differ_q16 << 10
                else:
                    common_q16 = differ_q16 = sum_common_q16 = sum_differ_q16 = 0
                    next_common_q26 = next_differ_q26 = 0
                    flags |= _LIMITED
            next_common_q26 -= delta * common_q16 + lam * sum_common_q16 >> gain_shift
            next_differ_q26 -= delta * differ_q16 + lam * sum_differ_q16 >> gain_shift
            common_rate_q27 = (next_common_q26 >> 11) * eigen_common_q11
            differ_rate_q27 = (next_differ_q26 >> 11) * eigen_differ_q11
            left_rate_q16 = (common_rate_q27 + differ_rate_q27 >> 11) + left_wanted_q16
            right_rate_q16 = (common_rate_q27 - differ_rate_q27 >> 11) + right_wanted_q16

            # The clamp scales both cables, to keep the direction, and forgets the integral.
            # The first test is rough, as `a >> 31 ^ a` is |a| or one less.
            if (((left_rate_q16 >> 31 ^ left_rate_q16) - limit_q16
                 & (right_rate_q16 >> 31 ^ right_rate_q16) - limit_q16) >> 31) + 1:  # fmt: skip
                faster_q16 = 0 - left_rate_q16 if left_rate_q16 < 0 else left_rate_q16
                if right_rate_q16 > faster_q16 or 0 - right_rate_q16 > faster_q16:
                    faster_q16 = 0 - right_rate_q16 if right_rate_q16 < 0 else right_rate_q16
                if faster_q16 > limit_q16:
                    scale_q16 = (limit_q16 << 16) // faster_q16
                    left_rate_q16 = left_rate_q16 * scale_q16 >> 16
                    right_rate_q16 = right_rate_q16 * scale_q16 >> 16
                    flags |= _LIMITED
            if flags & _LIMITED:
                sum_common_q16 = sum_differ_q16 = next_common_q26 = next_differ_q26 = 0

            # Steps 7 and 8: integrate, and round cumulatively.
            left_q16 += left_rate_q16
            left_phase_q28 = (left_rate_q16 << 12) + left_phase_q28
            past_edge_q28 = left_phase_q28 - left_edge_q28
            if (left_width_q28 - past_edge_q28 | past_edge_q28) >> 31:
                left_edge_q28 = (past_edge_q28 >> 31 & deadband_q28) - deadband_q28
                new_steps = left_phase_q28 // left_step_q28
                left_steps += new_steps
                left_phase_q28 -= new_steps * left_step_q28
            right_q16 += right_rate_q16
            right_phase_q28 = (right_rate_q16 << 12) + right_phase_q28
            past_edge_q28 = right_phase_q28 - right_edge_q28
            if (right_width_q28 - past_edge_q28 | past_edge_q28) >> 31:
                right_edge_q28 = (past_edge_q28 >> 31 & deadband_q28) - deadband_q28
                new_steps = right_phase_q28 // right_step_q28
                right_steps += new_steps
                right_phase_q28 -= new_steps * right_step_q28

            # Step 9: forward kinematics, from squares in Q18. Exact across, one Newton step down.
            side_q9 = left_q16 >> 7
            left2_mod32 = ((left_q16 & 127) * side_q9 >> 6) + side_q9 * side_q9
            side_q9 = right_q16 >> 7
            right2_mod32 = ((right_q16 & 127) * side_q9 >> 6) + side_q9 * side_q9
            side_q9 = across_q16 >> 7
            excess_q18 = (span_q9 - side_q9 - side_q9) * span_q9 + left2_mod32 - right2_mod32
            across_q16 = excess_q18 // span_q3 + (side_q9 << 7)
            side_q9 = across_q16 >> 7
            across2_mod32 = ((across_q16 & 127) * side_q9 >> 6) + side_q9 * side_q9
            side_q9 = drop_q16 >> 7
            if side_q9 - min_drop_q9 >> 31:
                side_q9 = min_drop_q9
            excess_q18 = 0 - side_q9 * side_q9 + left2_mod32 - across2_mod32
            drop_q16 = excess_q18 // (side_q9 >> 6) + (side_q9 << 7)

            left_steps_out[i] = left_steps
            right_steps_out[i] = right_steps
            left_phases_q28[i] = left_phase_q28
            right_phases_q28[i] = right_phase_q28
            errors_x_q16[i] = target_across_q16 - across_q16
            errors_y_q16[i] = drop_q16 - target_drop_q16
            cosines_q11[i] = cosine_q11
            flags_out[i] = flags
            i += 1
            if (across_q16 - near_across_q16 | drop_q16 - near_drop_q16) >> 15:
                state[_POSE_ACROSS_Q16] = across_q16
                state[_POSE_DROP_Q16] = drop_q16
                state[_POSE_LEFT_Q16] = left_q16
                state[_POSE_RIGHT_Q16] = right_q16
                break

    state[_ACROSS_Q16] = across_q16
    state[_DROP_Q16] = drop_q16
    state[_LEFT_Q16] = left_q16
    state[_RIGHT_Q16] = right_q16
    state[_LEFT_RATE_Q16] = left_rate_q16
    state[_RIGHT_RATE_Q16] = right_rate_q16
    state[_SUM_COMMON_Q16] = sum_common_q16
    state[_SUM_DIFFER_Q16] = sum_differ_q16
    state[_NEXT_COMMON_Q26] = next_common_q26
    state[_NEXT_DIFFER_Q26] = next_differ_q26
    state[_LEFT_STEPS] = left_steps
    state[_RIGHT_STEPS] = right_steps
    state[_LEFT_PHASE_Q28] = left_phase_q28
    state[_RIGHT_PHASE_Q28] = right_phase_q28
    state[_LEFT_EDGE_Q28] = left_edge_q28
    state[_RIGHT_EDGE_Q28] = right_edge_q28
    return count


def steps_of(state: ptr32) -> "tuple[int, int]":
    return state[_LEFT_STEPS], state[_RIGHT_STEPS]


class Tracker:
    """The tracker's state, at rest at home to begin with."""

    def __init__(self, config: "dict[str, Any]") -> None:
        self.state = state = int32s(_SLOTS)
        state[_ANCHOR_X_Q16] = config["anchor_x_q16"]
        state[_ANCHOR_Y_Q16] = state[_DROP_Q16] = config["anchor_y_q16"]
        state[_ACROSS_Q16] = -config["anchor_x_q16"]
        state[_SPAN_Q9] = config["span_q9"]
        state[_LEFT_Q16], state[_RIGHT_Q16] = config["home_lengths_q16"]
        state[_POSE_ACROSS_Q16:SAVED_SLOTS] = state[_ACROSS_Q16:_LEFT_RATE_Q16]
        state[_NEXT_COMMON_Q26] = _UNSTARTED_Q26
        state[_DELTA], state[_LAMBDA], state[_GAIN_SHIFT] = config["gains"]
        state[_RATE_LIMIT_Q16] = config["rate_limit_q16"]
        state[_LEFT_STEP_Q28], state[_RIGHT_STEP_Q28] = config["step_q28"]
        state[_LEFT_PHASE_Q28] = state[_LEFT_STEP_Q28] >> 1
        state[_RIGHT_PHASE_Q28] = state[_RIGHT_STEP_Q28] >> 1

    def place(
        self, across_q16: int, drop_q16: int, lengths_q16: "list[int]", before_q16: "list[int]"
    ) -> None:
        """Leave home for a point that has these cable lengths, and had those a tick before."""
        state = self.state
        state[_ACROSS_Q16], state[_DROP_Q16] = across_q16, drop_q16
        for side, length_q16 in enumerate(lengths_q16):
            travel_q28 = length_q16 - state[_LEFT_Q16 + side] << 12
            travel_q28 += state[_LEFT_PHASE_Q28 + side]
            steps, phase_q28 = divmod(travel_q28, state[_LEFT_STEP_Q28 + side])
            state[_LEFT_STEPS + side], state[_LEFT_PHASE_Q28 + side] = steps, phase_q28
            state[_LEFT_Q16 + side] = length_q16
            state[_LEFT_RATE_Q16 + side] = length_q16 - before_q16[side]
        state[_POSE_ACROSS_Q16:SAVED_SLOTS] = state[_ACROSS_Q16:_LEFT_RATE_Q16]

    def track(self, block: Block, count: int) -> None:
        """Follow the block's first `count` samples, and fill in the rest of the block."""
        _track(0, 0, self.state, count, block.xs_q16, block.ys_q16,
               block.left_steps, block.right_steps, block.left_phases_q28, block.right_phases_q28,
               block.errors_x_q16, block.errors_y_q16,
               block.residuals_q17, block.cosines_q11, block.flags)  # fmt: skip

    def steps(self) -> "tuple[int, int]":
        return steps_of(self.state)

    def phases_q28(self) -> "tuple[int, int]":
        return self.state[_LEFT_PHASE_Q28], self.state[_RIGHT_PHASE_Q28]
