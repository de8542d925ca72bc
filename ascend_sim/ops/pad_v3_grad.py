"""PadV3Grad, and aclnn's reflection and replication gradients, which it and its kin compute."""

from collections.abc import Mapping, Sequence
from typing import Any

from ascend_sim import references
from ascend_sim.dtypes import (
    BFLOAT16,
    COMPLEX64,
    COMPLEX128,
    DTYPES,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    DType,
)
from ascend_sim.opdef import Arch, Example, Program, Sample, Shape, Spec, Traits, Value, operator
from ascend_sim.ops.common.conversions import cast_into, cast_to
from ascend_sim.ops.common.pad_routes import MAX_BAND_PAD, Pads, route, suits_planes, suits_volumes
from ascend_sim.ops.common.pads import (
    PadContract,
    checked_output,
    outermost_first,
    pad_example,
    require_single_wrap,
)
from ascend_sim.tiling.common.cast_routes import SOURCES
from ascend_sim.tiling.common.pad_shapes import infer_shape, pad_pairs
from ascend_sim.tiling.common.pads import Axis, Mode, max_rank, oversized_pads

_ARCHS = (Arch.A950, Arch.A2, Arch.A310P, Arch.A910)
_ACLNN_DTYPES = (*FLOATS, FLOAT64, COMPLEX64, COMPLEX128)
_GRAPH_DTYPES = _ACLNN_DTYPES + tuple(each for each in DTYPES if each.is_integer and each.library)
_MAX_REFLECTED_ROW_PAD = 3000
_MAX_REPLICATED_ROW_PAD = 7199
_EXAMPLE_SHAPES = {1: (8, 64, 4002), 2: (4, 8, 66, 1002), 3: (4, 8, 18, 34, 130)}


def _graph_tensors(x: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample]:
    return {"x": Sample(x)}


@operator(
    Traits(
        aclnn_name=None,
        outputs=("y",),
        dtypes=dict.fromkeys(_ARCHS, _GRAPH_DTYPES),
        reference=references.pad_v3_grad,
        example=Example(
            shape=(4, 8, 66, 1002),
            attrs={"paddings": (0, 0, 0, 0, 1, 1, 1, 1), "mode": "reflect"},
            tensors=_graph_tensors,
        ),
    )
)
def pad_v3_grad(
    program: Program,
    x: Value,
    paddings: object,
    mode: str = "reflect",
    paddings_contiguous: bool = True,
) -> Value:
    """The gradient of constant, edge, reflect, symmetric or circular padding of any axes.

    `paddings` is a sequence or an integer tensor with two values for each axis, outermost first:
    in pairs if `paddings_contiguous`, or else all leading pads and then all trailing ones.
    A negative pad crops.
    """
    program.require_dtype(x, _GRAPH_DTYPES)
    kind = Mode.__members__.get(str(mode).upper())
    if kind is None:
        modes = ", ".join(each.name.lower() for each in Mode)
        raise program.refusal(f"the mode is {mode!r}, not one of {modes}")
    shape = infer_shape(x.shape, paddings, paddings_contiguous)
    pads = pad_pairs(paddings, x.ndim, paddings_contiguous)
    if pads is None:
        raise program.refusal("paddings must have values; a Spec leaves the result's shape unknown")
    _require_legal_pads(program, x.shape, pads, kind)
    y = program.output("y", Spec(shape, x.dtype))
    if 0 in (x.size, y.size):
        return program.zeroed(y)
    if kind is Mode.CIRCULAR:
        require_single_wrap(program, shape, pads)
    if program.soc.arch is Arch.A950:
        route(program, x, y, pads, kind, is_fast=True)
    else:
        suits = suits_planes(pads) if x.ndim <= 4 else suits_volumes(pads, kind)
        route(program, x, y, pads, kind, is_fast=suits or kind is Mode.CIRCULAR, rank=4)
    return y


def _require_legal_pads(program: Program, shape: Shape, pads: Pads, mode: Mode) -> None:
    if mode is Mode.CIRCULAR and program.soc.arch not in (Arch.A950, Arch.A2):
        raise program.refusal(f"{program.soc.name} has no circular padding; 950, A2 and A3 do")
    if len(shape) > max_rank(mode):
        raise program.refusal(
            f"x has rank {len(shape)}, and {mode.name.lower()} padding takes {max_rank(mode)}"
        )
    for index, (extent, pair) in enumerate(zip(shape, pads, strict=True)):
        if pair != (0, 0) and (reason := oversized_pads(mode, Axis(extent, *pair))):
            raise program.refusal(f"on axis {index}, {reason}")


def _is_fast(arch: Arch, mode: Mode, padded_axes: int, dtype: DType, pads: Pads) -> bool:
    """Say whether an entry point sends these pads to the vector cores."""
    if padded_axes > 1:
        return suits_planes(pads) if padded_axes == 2 else suits_volumes(pads, mode)
    smaller, larger = sorted(pads[-1])
    if mode is Mode.REFLECT:
        return smaller >= 0 and larger <= _MAX_REFLECTED_ROW_PAD
    is_limited = arch is not Arch.A950 and dtype is FLOAT32
    return smaller >= 0 and not (is_limited and larger > _MAX_REPLICATED_ROW_PAD)


def _is_upcast(mode: Mode, padded_axes: int, dtype: DType, *, is_fast: bool) -> bool:
    """Say whether an entry point casts to float32 before the operator, and back after it."""
    if dtype not in (FLOAT16, BFLOAT16):
        return False
    if padded_axes == 1:
        return is_fast
    if padded_axes == 2:
        return mode is Mode.REFLECT or dtype is BFLOAT16
    return not is_fast


def _backward(
    program: Program,
    mode: Mode,
    padded_axes: int,
    grad_output: Value,
    self: Value,
    padding: Sequence[int],
) -> Value:
    contract = PadContract(
        padded_axes=padded_axes,
        limits_pads=mode is Mode.REFLECT,
        unbatched_may_be_empty=mode is Mode.REFLECT and padded_axes < 3,
    )
    grad_input = checked_output(program, contract, _ACLNN_DTYPES, grad_output, self, padding)
    pads = outermost_first(padding, self.ndim)
    is_fast = _is_fast(program.soc.arch, mode, padded_axes, self.dtype, pads)
    if padded_axes == 2 and self.dtype is BFLOAT16 and not is_fast:
        raise program.refusal(
            f"in bfloat16, no pad may be negative, and none may exceed {MAX_BAND_PAD} unless top "
            f"and bottom are 0; padding is {padding}"
        )
    if grad_output.size == 0:
        return program.zeroed(grad_input)
    rank = 5 if padded_axes == 3 else 4
    can_cast = self.dtype in SOURCES[program.soc.arch]
    if not (can_cast and _is_upcast(mode, padded_axes, self.dtype, is_fast=is_fast)):
        route(program, grad_output, grad_input, pads, mode, is_fast=is_fast, rank=rank)
        return grad_input
    sums = Value(grad_input.name, Spec(self.shape, FLOAT32))
    widened = cast_to(program, grad_output, FLOAT32)
    route(program, widened, sums, pads, mode, is_fast=is_fast, rank=rank)
    return cast_into(program, sums, grad_input)


def _traits(mode: Mode, padded_axes: int) -> Traits:
    is_reflect = mode is Mode.REFLECT
    return Traits(
        aclnn_name=f"{'Reflection' if is_reflect else 'Replication'}Pad{padded_axes}dBackward",
        outputs=("grad_input",),
        dtypes=dict.fromkeys(_ARCHS, _ACLNN_DTYPES),
        reference=(
            references.reflection_pad_backward
            if is_reflect
            else references.replication_pad_backward
        ),
        example=pad_example(_EXAMPLE_SHAPES[padded_axes], padded_axes),
    )


@operator(_traits(Mode.REFLECT, 1))
def reflection_pad1d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of reflection padding of the last axis.

    `padding` is (left, right); a negative pad crops.
    Only the shape and dtype of `self` matter. Each pad is smaller than its axis.
    """
    return _backward(program, Mode.REFLECT, 1, grad_output, self, padding)


@operator(_traits(Mode.REFLECT, 2))
def reflection_pad2d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of reflection padding of the last two axes.

    `padding` is (left, right, top, bottom); a negative pad crops.
    Only the shape and dtype of `self` matter. Each pad is smaller than its axis.
    """
    return _backward(program, Mode.REFLECT, 2, grad_output, self, padding)


@operator(_traits(Mode.REFLECT, 3))
def reflection_pad3d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of reflection padding of the last three axes.

    `padding` is (left, right, top, bottom, front, back); a negative pad crops.
    Only the shape and dtype of `self` matter. Each pad is smaller than its axis.
    """
    return _backward(program, Mode.REFLECT, 3, grad_output, self, padding)


@operator(_traits(Mode.EDGE, 1))
def replication_pad1d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of replication (edge) padding of the last axis.

    `padding` is (left, right); a negative pad crops.
    Only the shape and dtype of `self` matter.
    """
    return _backward(program, Mode.EDGE, 1, grad_output, self, padding)


@operator(_traits(Mode.EDGE, 2))
def replication_pad2d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of replication (edge) padding of the last two axes.

    `padding` is (left, right, top, bottom); a negative pad crops.
    Only the shape and dtype of `self` matter.
    """
    return _backward(program, Mode.EDGE, 2, grad_output, self, padding)


@operator(_traits(Mode.EDGE, 3))
def replication_pad3d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of replication (edge) padding of the last three axes.

    `padding` is (left, right, top, bottom, front, back); a negative pad crops.
    Only the shape and dtype of `self` matter.
    """
    return _backward(program, Mode.EDGE, 3, grad_output, self, padding)
