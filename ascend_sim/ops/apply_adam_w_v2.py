"""aclnnApplyAdamWV2."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ascend_sim.dtypes import FLOAT32, FLOATS, INT64
from ascend_sim.opdef import (
    Arch,
    Example,
    KernelOp,
    Program,
    Sample,
    Spec,
    Status,
    Traits,
    Value,
    array_of,
    operator,
)
from ascend_sim.ops.common.conversions import cast_into, cast_to
from ascend_sim.ops.common.promotion import floats_on, require_max_rank
from ascend_sim.references import apply_adam_w_v2 as reference
from ascend_sim.tiling.apply_adam_w_v2 import tile

_KERNEL_OP = KernelOp(
    "apply_adam_w_v2", tile, "ascend_sim.kernels.apply_adam_w_v2:dispatch", is_pure=True
)


def _example_tensors(var: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample | None]:
    return {
        "var": Sample(var),
        "m": Sample(var),
        "v": Sample(var, 0.0, 1.0),
        "max_grad_norm": Sample(var, 0.0, 1.0) if attrs["amsgrad"] else None,
        "grad": Sample(var),
        "step": Sample(Spec(1, INT64), 0, 100),
    }


@operator(
    Traits(
        aclnn_name="ApplyAdamWV2",
        outputs=("var", "m", "v", "max_grad_norm"),
        dtypes=floats_on(Arch.A950, Arch.A2),
        reference=reference,
        example=Example(
            shape=(1024, 1024),
            attrs={
                "lr": 1e-3,
                "beta1": 0.9,
                "beta2": 0.999,
                "weight_decay": 1e-2,
                "eps": 1e-8,
                "amsgrad": False,
                "maximize": False,
            },
            tensors=_example_tensors,
        ),
    )
)
def apply_adam_w_v2(
    program: Program,
    var: Value,
    m: Value,
    v: Value,
    max_grad_norm: Value | None,
    grad: Value,
    step: Value,
    lr: float,
    beta1: float,
    beta2: float,
    weight_decay: float,
    eps: float,
    amsgrad: bool,
    maximize: bool,
) -> tuple[Value, ...]:
    """One step of AdamW, in place. It returns `var`, `m`, `v` and any `max_grad_norm`.

    `step` is the number of updates already done, and is not changed. `max_grad_norm` is AMSGrad's
    running maximum of `v`; nothing is clipped.
    """
    if amsgrad and max_grad_norm is None:
        raise program.refusal("amsgrad needs max_grad_norm", Status.ERR_PARAM_NULLPTR)
    results = (var, m, v) if max_grad_norm is None else (var, m, v, max_grad_norm)
    updated = results if amsgrad else results[:3]
    _check(program, results, grad, step)
    _require_apart(program, updated)
    if var.size == 0:
        return results

    # Kernels exist for one type throughout, and for float32 state with 16-bit gradients.
    has_kernel = var.dtype is m.dtype is v.dtype and var.dtype in (grad.dtype, FLOAT32)
    has_kernel &= all(value.dtype is grad.dtype for value in updated[3:])
    gradient, *state = (
        value if has_kernel else cast_to(program, value, FLOAT32) for value in (grad, *updated)
    )
    inputs = [*state[:3], gradient, step, *state[3:]]
    attrs = {"lr": lr, "beta1": beta1, "beta2": beta2, "weight_decay": weight_decay, "eps": eps}
    attrs |= {"amsgrad": amsgrad, "maximize": maximize}
    input_specs, output_specs = ([value.spec for value in values] for values in (inputs, state))
    program.launch(
        program.plan(_KERNEL_OP, input_specs, output_specs, attrs), inputs, [], updates=state
    )
    for value, original in zip(state, updated, strict=True):
        cast_into(program, value, original)
    return results


def _check(program: Program, state: Sequence[Value], grad: Value, step: Value) -> None:
    var = state[0]
    for value in (*state, grad):
        program.require_dtype(value, FLOATS)
        if value.shape != var.shape:
            raise program.refusal(f"{value.name} has shape {value.shape}, but var has {var.shape}")
    for value in (*state[1:3], grad):
        if value.dtype is not var.dtype and program.device.strict:
            raise program.refusal(
                f"{value.name} is {value.dtype}, but var is {var.dtype}; "
                "Device(strict=False) accepts mixed dtypes"
            )
    require_max_rank(program, var)
    program.require_dtype(step, (INT64, FLOAT32))
    if step.size != 1:
        raise program.refusal(f"step must have one element, not shape {step.shape}")


def _require_apart(program: Program, updated: Sequence[Value]) -> None:
    for first, second in combinations([value for value in updated if value.has_data], 2):
        if np.shares_memory(array_of(first.given), array_of(second.given)):
            raise program.refusal(f"{first.name} and {second.name} share memory")
