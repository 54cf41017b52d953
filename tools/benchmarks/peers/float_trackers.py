"""The tracker's law in floats, with its limits and its outputs, in two forms; and its rival.

MicroPython runs this file as it is, and `to_c` turns it into C, so it keeps to what both take.
Rates are displacements a tick, and positions are measured across and down from the left anchor.
`machine` holds span, anchor x, anchor y, Δ, Λ, the rate limit, and steps in a millimetre.
"""

from math import floor, sqrt

TYPE_CHECKING = False
if TYPE_CHECKING:
    floats = list[float]
    ints = list[int]
else:
    floats = ints = list

SINGULAR_DETERMINANT = 0.176
SINGULAR_EIGENVALUE = 1 / 64
POSE_MM = 0.25


def as_printed(machine: floats, count: int, xs: floats, ys: floats, lefts: floats, rights: floats,
               steps: ints, errors: floats, residuals: floats) -> None:  # fmt: skip
    """The paper's nine steps. H is symmetric, and its inverse is C·Cᵀ, so neither costs extra."""
    span, anchor_x, anchor_y = machine[0], machine[1], machine[2]
    delta, lam, limit, steps_per_mm = machine[3], machine[4], machine[5], machine[6]
    half_span, per_double_span = span * 0.5, 0.5 / span
    across, drop = -anchor_x, anchor_y
    left = home_left = sqrt(across * across + drop * drop)
    right = home_right = sqrt((across - span) * (across - span) + drop * drop)
    y1 = y2 = sum1 = sum2 = last_h11 = last_h12 = last_h22 = last_q1 = last_q2 = 0.0
    for i in range(count):
        c11, c12, c21, c22 = across / left, drop / left, (across - span) / right, drop / right
        determinant = c11 * c22 - c12 * c21
        if abs(determinant) >= SINGULAR_DETERMINANT:
            scale = 1.0 / determinant
            j11, j12, j21, j22 = c22 * scale, -c12 * scale, -c21 * scale, c11 * scale
        else:
            j11, j12, j21, j22 = c11 * 0.5, c21 * 0.5, c12 * 0.5, c22 * 0.5
        target_across, target_drop = xs[i] - anchor_x, anchor_y - ys[i]
        v1, v2 = target_across - across, target_drop - drop
        h11, h12, h22 = j11 * j11 + j21 * j21, j11 * j12 + j21 * j22, j12 * j12 + j22 * j22
        q1, q2 = j11 * v1 + j21 * v2, j12 * v1 + j22 * v2
        if i == 0:
            last_h11, last_h12, last_h22, last_q1, last_q2 = h11, h12, h22, q1, q2
        zeta1, zeta2 = h11 * y1 + h12 * y2 - q1, h12 * y1 + h22 * y2 - q2
        residuals[i] = abs(zeta1) if abs(zeta1) > abs(zeta2) else abs(zeta2)
        sum1 += zeta1
        sum2 += zeta2
        d11, d12, d22 = h11 - last_h11, h12 - last_h12, h22 - last_h22
        push1 = q1 - last_q1 - d11 * y1 - d12 * y2 - delta * zeta1 - lam * sum1
        push2 = q2 - last_q2 - d12 * y1 - d22 * y2 - delta * zeta2 - lam * sum2
        last_h11, last_h12, last_h22, last_q1, last_q2 = h11, h12, h22, q1, q2
        cosine = c11 * c21 + c12 * c22
        y1 += push1 + cosine * push2
        y2 += push2 + cosine * push1
        fastest = abs(y1) if abs(y1) > abs(y2) else abs(y2)
        if fastest > limit:
            scale = limit / fastest
            y1, y2, sum1, sum2 = y1 * scale, y2 * scale, 0.0, 0.0
        left += y1
        right += y2
        lefts[i], rights[i] = left, right
        steps[2 * i] = floor((left - home_left) * steps_per_mm + 0.5)
        steps[2 * i + 1] = floor((right - home_right) * steps_per_mm + 0.5)
        across = (left - right) * (left + right) * per_double_span + half_span
        drop = sqrt(abs((left - across) * (left + across)))
        errors[2 * i], errors[2 * i + 1] = target_across - across, drop - target_drop


def reduced(machine: floats, count: int, xs: floats, ys: floats, lefts: floats, rights: floats,
            steps: ints, errors: floats, residuals: floats) -> None:  # fmt: skip
    """The form that the firmware uses, which works C out again only every 0.25 mm."""
    span, anchor_x, anchor_y = machine[0], machine[1], machine[2]
    delta, lam, limit, steps_per_mm = machine[3], machine[4], machine[5], machine[6]
    half_span, per_double_span = span * 0.5, 0.5 / span
    across, drop = -anchor_x, anchor_y
    left = home_left = sqrt(across * across + drop * drop)
    right = home_right = sqrt((across - span) * (across - span) + drop * drop)
    y1 = y2 = sum_common = sum_differ = next_common = next_differ = 0.0
    pose_across = pose_drop = 0.0
    for i in range(count):
        if abs(across - pose_across) > POSE_MM or abs(drop - pose_drop) > POSE_MM:
            pose_across, pose_drop = across, drop
            c11, c12, c21, c22 = across / left, drop / left, (across - span) / right, drop / right
            cosine = c11 * c21 + c12 * c22
            eigen_common, eigen_differ = 1.0 + cosine, 1.0 - cosine
            if eigen_common >= SINGULAR_EIGENVALUE:
                inverse_common, half_common = 1.0 / eigen_common, eigen_common * 0.5
            else:
                inverse_common = half_common = sum_common = next_common = 0.0
            if eigen_differ >= SINGULAR_EIGENVALUE:
                inverse_differ, half_differ = 1.0 / eigen_differ, eigen_differ * 0.5
            else:
                inverse_differ = half_differ = sum_differ = next_differ = 0.0
        target_across, target_drop = xs[i] - anchor_x, anchor_y - ys[i]
        go_across, go_down = target_across - across, target_drop - drop
        wanted1, wanted2 = c11 * go_across + c12 * go_down, c21 * go_across + c22 * go_down
        y1 -= wanted1
        y2 -= wanted2
        common, differ = (y1 + y2) * inverse_common, (y1 - y2) * inverse_differ
        residuals[i] = abs(common) + abs(differ)
        sum_common += common
        sum_differ += differ
        if i == 0:
            next_common, next_differ = common, differ
        next_common -= delta * common + lam * sum_common
        next_differ -= delta * differ + lam * sum_differ
        common, differ = half_common * next_common, half_differ * next_differ
        y1, y2 = wanted1 + common + differ, wanted2 + common - differ
        fastest = abs(y1) if abs(y1) > abs(y2) else abs(y2)
        if fastest > limit:
            scale = limit / fastest
            y1, y2 = y1 * scale, y2 * scale
            sum_common = sum_differ = next_common = next_differ = 0.0
        left += y1
        right += y2
        lefts[i], rights[i] = left, right
        steps[2 * i] = floor((left - home_left) * steps_per_mm + 0.5)
        steps[2 * i + 1] = floor((right - home_right) * steps_per_mm + 0.5)
        across = (left - right) * (left + right) * per_double_span + half_span
        drop = sqrt(abs((left - across) * (left + across)))
        errors[2 * i], errors[2 * i + 1] = target_across - across, drop - target_drop


def inverse_kinematics(machine: floats, count: int, xs: floats, ys: floats, lefts: floats,
                       rights: floats, steps: ints, errors: floats,
                       residuals: floats) -> None:  # fmt: skip
    """What other firmware runs. It is not the paper's law, and has no clamp and nothing to log."""
    span, anchor_x, anchor_y, steps_per_mm = machine[0], machine[1], machine[2], machine[6]
    home_left = sqrt(anchor_x * anchor_x + anchor_y * anchor_y)
    home_right = sqrt((anchor_x + span) * (anchor_x + span) + anchor_y * anchor_y)
    for i in range(count):
        across, drop = xs[i] - anchor_x, anchor_y - ys[i]
        drop *= drop
        left, right = sqrt(across * across + drop), sqrt((across - span) * (across - span) + drop)
        lefts[i], rights[i] = left, right
        steps[2 * i] = floor((left - home_left) * steps_per_mm + 0.5)
        steps[2 * i + 1] = floor((right - home_right) * steps_per_mm + 0.5)
