"""One step of AdamW, with a bound on what float32 arithmetic may lose on the way."""

import numpy as np

from ascend_sim._base.dtypes import FLOAT32
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import (
    SMALLEST_NORMAL,
    Expected,
    epsilon,
    overflowed,
    single,
    widened,
)

_EPSILON = epsilon(FLOAT32)


def _correction(beta: float, t: float) -> tuple[Array, Array]:
    """Return 1 - beta ** t, and its relative error in float32."""
    power = overflowed(np.power(beta, t))
    return 1 - power, _EPSILON * (np.nan_to_num(np.abs(power / (1 - power))) + 1)


def _finite(slack: Array) -> Array:
    """A bound that is not finite belongs to a result that is not, and that has to match."""
    return np.nan_to_num(slack, posinf=0, neginf=0)


def _sum(first: Array, second: Array) -> Array:
    return overflowed(overflowed(first) + overflowed(second))


@np.errstate(all="ignore")
def apply_adam_w_v2(
    var: Array,
    m: Array,
    v: Array,
    max_grad_norm: Array | None,
    grad: Array,
    step: Array,
    lr: float,
    beta1: float,
    beta2: float,
    weight_decay: float,
    eps: float,
    amsgrad: bool,
    maximize: bool,
) -> tuple[Expected, ...]:
    lr, beta1, beta2, weight_decay, eps = map(single, (lr, beta1, beta2, weight_decay, eps))
    var, m, v, g = widened(var), widened(m), widened(v), widened(grad) * (-1 if maximize else 1)
    t = single(single(step.item()) + 1)

    # A2 and 950 use these two forms, which differ where a term is infinite.
    new_m, other_m = _sum(m, _sum(g, -m) * (1 - beta1)), _sum(beta1 * m, (1 - beta1) * g)
    m_terms = np.abs(m) * (1 + abs(beta1)) + (np.abs(g) + np.abs(m)) * abs(1 - beta1)
    m_slack = _finite(2 * _EPSILON * (m_terms + SMALLEST_NORMAL))
    v_terms = beta2 * v, (1 - beta2) * overflowed(g * g)
    new_v = _sum(*v_terms)
    v_slack = _finite(2 * _EPSILON * (np.abs(v_terms[0]) + np.abs(v_terms[1]))) + SMALLEST_NORMAL
    maximum = None if max_grad_norm is None else widened(max_grad_norm)
    second = np.maximum(maximum, new_v) if amsgrad and maximum is not None else new_v

    first_correction, first_error = _correction(beta1, t)
    second_correction, second_error = _correction(beta2, t)
    scale = 1 / np.sqrt(second_correction)
    root = np.sqrt(second) * scale
    root_slack = (np.sqrt(second + v_slack) - np.sqrt(np.maximum(second - v_slack, 0))) * scale
    denominator = root + eps
    least = np.abs(denominator) * (1 - _EPSILON) - root_slack - root * (second_error + 2 * _EPSILON)
    step_size, decayed = lr / first_correction, var * (1 - lr * weight_decay)
    new_var, other_var = (
        _sum(decayed, -step_size * overflowed(each / denominator)) for each in (new_m, other_m)
    )
    size = np.fmin(np.abs(new_m), np.abs(other_m))
    most = (size + m_slack) / least * (1 + first_error + 2 * _EPSILON) + SMALLEST_NORMAL
    var_slack = _finite(np.abs(step_size) * (most - size / np.abs(denominator)))
    var_slack += _finite(
        2 * _EPSILON * (np.abs(var) * (1 + abs(lr * weight_decay)) + SMALLEST_NORMAL)
    )
    # 950 takes a subnormal moment for 0, which beside an infinite factor gives NaN.
    may_vanish = (size < SMALLEST_NORMAL + m_slack) & np.isinf(step_size)
    may_vanish |= (np.abs(second) < v_slack) & np.isinf(scale)
    may_be_negative = (np.abs(second) < v_slack) & (np.minimum(*v_terms) < 0)
    is_unbounded = (least <= 0) | may_be_negative | may_vanish

    results = (
        Expected(new_var, var_slack, other_var, is_unbounded),
        Expected(new_m, m_slack, other_m),
        Expected(new_v, v_slack),
    )
    if maximum is None:
        return results
    return *results, Expected(second, v_slack) if amsgrad else Expected(maximum)
