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
_LEFT_SLACK_Q28 = const(14)  # the deadband after a step down, zero after a step up
_RIGHT_SLACK_Q28 = const(15)
_STARTED = const(16)
SAVED_SLOTS = const(17)
# What comes from the settings.
_ANCHOR_X_Q16 = const(17)
_ANCHOR_Y_Q16 = const(18)
_SPAN_Q9 = const(19)
_DELTA = const(20)  # both gains are at most 2 ** 11, scaled by 2 ** (10 + gain_shift)
_LAMBDA = const(21)
_GAIN_SHIFT = const(22)
_RATE_LIMIT_Q16 = const(23)  # at most 0.375 mm
_LEFT_STEP_Q28 = const(24)  # at most 0.5 mm
_RIGHT_STEP_Q28 = const(25)
_SLOTS = const(26)

_ONE_Q11 = const(2048)
_SINGULAR_Q11 = const(32)  # an eigenvalue of C·Cᵀ below 1/64, which is |det C| < 0.176
_REACH_Q16 = const(1 << 16)  # a farther target is approached 1 mm at a time
_WINDUP_Q16 = const(1 << 17)  # residuals stay below 2 mm
_MIN_DROP_Q16 = const(4 << 16)  # where Newton's step is taken if the cables pull level
_DEADBAND_Q28 = const(5 << 12)  # a motor reverses 0.08 µm late, so that noise cannot rattle it
_LIMITED = const(1)
_SINGULAR = const(1 << 16)


@micropython.viper
def _track(state: ptr32, count: int, xs_q16: ptr32, ys_q16: ptr32,
           left_steps_out: ptr32, right_steps_out: ptr32,
           left_phases_q28: ptr32, right_phases_q28: ptr32,
           errors_x_q16: ptr32, errors_y_q16: ptr32,
           residuals_q17: ptr32, cosines_q11: ptr32, flags_out: ptr32) -> int:  # fmt: skip
    across = state[_ACROSS_Q16]
    drop = state[_DROP_Q16]
    left = state[_LEFT_Q16]
    right = state[_RIGHT_Q16]
    left_rate = state[_LEFT_RATE_Q16]
    right_rate = state[_RIGHT_RATE_Q16]
    sum_common = state[_SUM_COMMON_Q16]
    sum_differ = state[_SUM_DIFFER_Q16]
    next_common_q26 = state[_NEXT_COMMON_Q26]
    next_differ_q26 = state[_NEXT_DIFFER_Q26]
    left_steps = state[_LEFT_STEPS]
    right_steps = state[_RIGHT_STEPS]
    left_phase = state[_LEFT_PHASE_Q28]
    right_phase = state[_RIGHT_PHASE_Q28]
    started = state[_STARTED]
    anchor_x = state[_ANCHOR_X_Q16]
    anchor_y = state[_ANCHOR_Y_Q16]
    span_q9 = state[_SPAN_Q9]
    delta = state[_DELTA]
    lam = state[_LAMBDA]
    gain_shift = state[_GAIN_SHIFT]
    limit = state[_RATE_LIMIT_Q16]
    left_step = state[_LEFT_STEP_Q28]
    right_step = state[_RIGHT_STEP_Q28]
    span_q2 = span_q9 >> 7
    span_q3 = span_q9 >> 6
    # Locals, because viper builds a large literal afresh at every use.
    one = _ONE_Q11
    reach = _REACH_Q16
    windup = _WINDUP_Q16
    min_drop = _MIN_DROP_Q16
    deadband = _DEADBAND_Q28
    left_slack = state[_LEFT_SLACK_Q28]
    right_slack = state[_RIGHT_SLACK_Q28]

    i = 0
    while i < count:
        flags = 0
        # Step 3: the displacement to the next sample.
        target_across = xs_q16[i] - anchor_x
        target_drop = anchor_y - ys_q16[i]
        go_across = target_across - across
        go_drop = target_drop - drop
        while (go_across + reach | go_drop + reach) >> 17:
            go_across >>= 1
            go_drop >>= 1
            flags = _LIMITED

        # Step 1: C, as quarter millimetres over lengths, applied to that displacement.
        if drop < min_drop:
            drop = min_drop
        from_left_q2 = across >> 14
        from_right_q2 = from_left_q2 - span_q2
        drop_q2 = drop >> 14
        left_q2 = left >> 14
        right_q2 = right >> 14
        go_drop *= drop_q2
        left_wanted = (from_left_q2 * go_across + go_drop) // left_q2
        right_wanted = (from_right_q2 * go_across + go_drop) // right_q2
        cosine = (from_left_q2 * from_right_q2 + drop_q2 * drop_q2) // (left_q2 * right_q2 >> 11)

        # Steps 2, 4 and 5: the residual H·(y - C·v). H inverts C·Cᵀ, whose eigenvalues are
        # 1 ± cosine. The pseudoinverse leaves out the one that vanishes.
        eigen_common = one + cosine
        eigen_differ = one - cosine
        left_rate -= left_wanted
        right_rate -= right_wanted
        if eigen_common >= _SINGULAR_Q11:
            common = (left_rate + right_rate << 11) // eigen_common
        else:
            common = sum_common = next_common_q26 = 0
            flags |= _SINGULAR
        if eigen_differ >= _SINGULAR_Q11:
            differ = (left_rate - right_rate << 11) // eigen_differ
        else:
            differ = sum_differ = next_differ_q26 = 0
            flags |= _SINGULAR
        residual = (0 - common if common < 0 else common) + (0 - differ if differ < 0 else differ)
        residuals_q17[i] = residual

        # Step 6, through the paper's equation 21.
        sum_common += common
        sum_differ += differ
        if (
            residual
            | sum_common + windup
            | sum_differ + windup
            | (next_common_q26 >> 10) + windup
            | (next_differ_q26 >> 10) + windup
        ) >> 18:
            common = differ = sum_common = sum_differ = next_common_q26 = next_differ_q26 = 0
            flags |= _LIMITED
        if started == 0:
            next_common_q26 = common << 10
            next_differ_q26 = differ << 10
            started = 1
        next_common_q26 -= delta * common + lam * sum_common >> gain_shift
        next_differ_q26 -= delta * differ + lam * sum_differ >> gain_shift
        common = eigen_common * (next_common_q26 >> 11)
        differ = eigen_differ * (next_differ_q26 >> 11)
        left_rate = left_wanted + (common + differ >> 11)
        right_rate = right_wanted + (common - differ >> 11)

        # The clamp scales both cables, to keep the direction, and forgets the integral.
        fastest = 0 - left_rate if left_rate < 0 else left_rate
        other = 0 - right_rate if right_rate < 0 else right_rate
        if other > fastest:
            fastest = other
        if fastest > limit:
            scale_q16 = (limit << 16) // fastest
            left_rate = left_rate * scale_q16 >> 16
            right_rate = right_rate * scale_q16 >> 16
            flags |= _LIMITED
        if flags & _LIMITED:
            sum_common = sum_differ = next_common_q26 = next_differ_q26 = 0

        # Steps 7 and 8: integrate, and round cumulatively.
        left += left_rate
        left_phase += left_rate << 12
        if left_phase >= left_step + left_slack or left_phase < left_slack - deadband:
            left_slack = deadband if left_phase < 0 else 0
            steps = left_phase // left_step
            left_steps += steps
            left_phase -= steps * left_step
        right += right_rate
        right_phase += right_rate << 12
        if right_phase >= right_step + right_slack or right_phase < right_slack - deadband:
            right_slack = deadband if right_phase < 0 else 0
            steps = right_phase // right_step
            right_steps += steps
            right_phase -= steps * right_step

        # Step 9: forward kinematics, from squares in Q18. Exact across, one Newton step down.
        high = left >> 7
        left2_mod32 = high * high + (high * (left & 127) >> 6)
        high = right >> 7
        right2_mod32 = high * high + (high * (right & 127) >> 6)
        high = across >> 7
        excess_q18 = left2_mod32 - right2_mod32 + span_q9 * (span_q9 - high - high)
        across = (high << 7) + excess_q18 // span_q3
        high = across >> 7
        drop2_mod32 = left2_mod32 - high * high - (high * (across & 127) >> 6)
        high = drop >> 7
        excess_q18 = drop2_mod32 - high * high
        drop = (high << 7) + excess_q18 // (high >> 6)

        left_steps_out[i] = left_steps
        right_steps_out[i] = right_steps
        left_phases_q28[i] = left_phase
        right_phases_q28[i] = right_phase
        errors_x_q16[i] = target_across - across
        errors_y_q16[i] = drop - target_drop
        cosines_q11[i] = cosine
        flags_out[i] = flags
        i += 1

    state[_ACROSS_Q16] = across
    state[_DROP_Q16] = drop
    state[_LEFT_Q16] = left
    state[_RIGHT_Q16] = right
    state[_LEFT_RATE_Q16] = left_rate
    state[_RIGHT_RATE_Q16] = right_rate
    state[_SUM_COMMON_Q16] = sum_common
    state[_SUM_DIFFER_Q16] = sum_differ
    state[_NEXT_COMMON_Q26] = next_common_q26
    state[_NEXT_DIFFER_Q26] = next_differ_q26
    state[_LEFT_STEPS] = left_steps
    state[_RIGHT_STEPS] = right_steps
    state[_LEFT_PHASE_Q28] = left_phase
    state[_RIGHT_PHASE_Q28] = right_phase
    state[_LEFT_SLACK_Q28] = left_slack
    state[_RIGHT_SLACK_Q28] = right_slack
    state[_STARTED] = started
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
        state[_DELTA], state[_LAMBDA], state[_GAIN_SHIFT] = config["gains"]
        state[_RATE_LIMIT_Q16] = config["rate_limit_q16"]
        state[_LEFT_STEP_Q28], state[_RIGHT_STEP_Q28] = config["step_q28"]
        state[_LEFT_PHASE_Q28] = state[_LEFT_STEP_Q28] >> 1
        state[_RIGHT_PHASE_Q28] = state[_RIGHT_STEP_Q28] >> 1

    def track(self, block: Block, count: int) -> None:
        """Follow the block's first `count` samples, and fill in the rest of the block."""
        _track(
            self.state,
            count,
            block.xs_q16,
            block.ys_q16,
            block.left_steps,
            block.right_steps,
            block.left_phases_q28,
            block.right_phases_q28,
            block.errors_x_q16,
            block.errors_y_q16,
            block.residuals_q17,
            block.cosines_q11,
            block.flags,
        )

    def steps(self) -> "tuple[int, int]":
        return steps_of(self.state)

    def phases_q28(self) -> "tuple[int, int]":
        return self.state[_LEFT_PHASE_Q28], self.state[_RIGHT_PHASE_Q28]
