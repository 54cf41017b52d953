"""The tracker's law in floats, with its limits and its outputs, in two algebraic forms.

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
    """The form that the firmware uses, with no matrices: the best case for floats."""
    span, anchor_x, anchor_y = machine[0], machine[1], machine[2]
    delta, lam, limit, steps_per_mm = machine[3], machine[4], machine[5], machine[6]
    half_span, per_double_span = span * 0.5, 0.5 / span
    across, drop = -anchor_x, anchor_y
    left = home_left = sqrt(across * across + drop * drop)
    right = home_right = sqrt((across - span) * (across - span) + drop * drop)
    y1 = y2 = sum_common = sum_differ = next_common = next_differ = 0.0
    for i in range(count):
        target_across, target_drop = xs[i] - anchor_x, anchor_y - ys[i]
        go_across, go_down = target_across - across, (target_drop - drop) * drop
        wanted1 = (across * go_across + go_down) / left
        wanted2 = ((across - span) * go_across + go_down) / right
        cosine = (across * (across - span) + drop * drop) / (left * right)
        eigen_common, eigen_differ = 1.0 + cosine, 1.0 - cosine
        y1 -= wanted1
        y2 -= wanted2
        if eigen_common >= SINGULAR_EIGENVALUE:
            common = (y1 + y2) / eigen_common
        else:
            common = sum_common = next_common = 0.0
        if eigen_differ >= SINGULAR_EIGENVALUE:
            differ = (y1 - y2) / eigen_differ
        else:
            differ = sum_differ = next_differ = 0.0
        residuals[i] = abs(common) + abs(differ)
        sum_common += common
        sum_differ += differ
        if i == 0:
            next_common, next_differ = common, differ
        next_common -= delta * common + lam * sum_common
        next_differ -= delta * differ + lam * sum_differ
        common, differ = eigen_common * next_common, eigen_differ * next_differ
        y1, y2 = wanted1 + (common + differ) * 0.5, wanted2 + (common - differ) * 0.5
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
