"""Adds casts to a program: the Cast operator's own, and those around another operator's launch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ascend_sim.dtypes import DType, listed, stored_as
from ascend_sim.opdef import KernelOp, Program, Spec, Status, Value
from ascend_sim.ops.common.aicpu_cast import cast_on_aicpu
from ascend_sim.ops.common.cautions import caution
from ascend_sim.tiling import cast, tensor_move
from ascend_sim.tiling.common.cast_routes import (
    EXACT_RANGES,
    TARGETS,
    UNDOCUMENTED_PAIRS,
    Route,
    route_of,
)

_CAST = KernelOp("cast", cast.tile, "ascend_sim.kernels.cast:dispatch", is_pure=True)
_TENSOR_MOVE = KernelOp(
    "tensor_move", tensor_move.tile, "ascend_sim.kernels.tensor_move:dispatch", is_pure=True
)


def cast_to(program: Program, value: Value, dtype: DType) -> Value:
    """Return `value` as `dtype`: itself if it already is, or else a temporary."""
    if value.dtype is dtype:
        return value
    return launch_cast(program, value, Value(value.name, Spec(value.shape, dtype)), is_main=False)


def cast_into(program: Program, value: Value, output: Value) -> Value:
    """Put `value` in `output`, and return that.

    If `value` is a temporary of the right type, the steps that make it write to `output` instead.
    """
    if value is output:
        return output
    if value.dtype is output.dtype and value.given is None:
        return program.redirect(value, output)
    return launch_cast(program, value, output, is_main=False)


def launch_promoted(
    program: Program,
    op: KernelOp,
    inputs: Sequence[Value],
    dtype: DType,
    output: Value,
    attrs: Mapping[str, Any],
) -> Value:
    """Cast the inputs to `dtype`, run a kernel on them, and cast its result to the output."""
    if output.size == 0:
        return output
    operands = [cast_to(program, value, dtype) for value in inputs]
    result = output if output.dtype is dtype else Value("result", Spec(output.shape, dtype))
    plan = program.plan(op, [value.spec for value in operands], [result.spec], attrs)
    program.launch(plan, operands, [result])
    return cast_into(program, result, output)


def launch_cast(program: Program, x: Value, y: Value, *, is_main: bool) -> Value:
    if x.size == 0:
        return y
    route = _route(program, x.dtype, y.dtype)
    source, target = (Spec(x.shape, stored_as(value.dtype)) for value in (x, y))
    if route is Route.AICPU:
        program.on_aicpu("cast", cast_on_aicpu, [x], [y])
    else:
        op = _TENSOR_MOVE if route is Route.COPY else _CAST
        attrs = {"dst_type": target.dtype.acl_id}
        program.launch(program.plan(op, [source], [target], attrs, is_main=is_main), [x], [y])
    _warn_if_inexact(program, x, (source.dtype, target.dtype))
    return y


def _route(program: Program, source: DType, target: DType) -> Route:
    arch = program.soc.arch
    route = route_of(arch, source, target)
    missing = f"{program.soc.name} has no cast from {source} to {target}"
    if route is None:
        others = tuple(dtype for dtype in TARGETS[arch] if route_of(arch, source, dtype))
        reason = f"{missing}; from {source} it casts to {listed(others) or 'nothing'}"
        raise program.refusal(reason, Status.ERR_INNER_NULLPTR)
    if program.device.strict and (source, target) in UNDOCUMENTED_PAIRS:
        reason = f"{missing} among its documented paths; Device(strict=False) allows it"
        raise program.refusal(reason, Status.ERR_INNER_NULLPTR)
    return route


def _warn_if_inexact(program: Program, x: Value, pair: tuple[DType, DType]) -> None:
    for exact in EXACT_RANGES:
        if program.soc.arch not in exact.archs or pair not in exact.pairs:
            continue
        if (values := x.values()) is None:
            return
        low, high = (
            extreme.reduce(values.real, axis=None).item() for extreme in (np.fmin, np.fmax)
        )
        is_low = low < exact.above if exact.below is None else low <= exact.above
        if is_low or (exact.below is not None and high >= exact.below):
            caution(
                program,
                f"on {program.soc.name}, a cast from {pair[0]} to {pair[1]} is exact only for "
                f"{exact}, and {x.name} holds {low if is_low else high}; the chip's result may "
                "differ from this one",
            )
