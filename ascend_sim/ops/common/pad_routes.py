"""Which kernel-level operator computes a pad gradient, by chip, mode, rank and pads."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

from ascend_sim.dtypes import FLOAT16, FLOAT32, FLOATS, INT64
from ascend_sim.opdef import Arch, KernelOp, Program, Spec, Value
from ascend_sim.ops.common.aicpu_pads import fold_on_aicpu
from ascend_sim.tiling import (
    circular_pad_grad,
    pad_v3_grad,
    pad_v3_grad_replicate,
    pad_v3_grad_replication,
    pad_v4_grad,
    reflection_pad3d_grad,
)
from ascend_sim.tiling.common.pads import Mode

Pads: TypeAlias = Sequence[tuple[int, int]]
"""(leading, trailing) for every axis, outermost first."""

MAX_BAND_PAD = 7
"""The vendor's A2 kernels fold borders in bands of 16 lines, which must hold 2 * pad + 1."""

KERNEL_OPS = {
    name: KernelOp(name, tile, f"ascend_sim.kernels.{name}:dispatch", is_pure=True)
    for name, tile in (
        ("circular_pad_grad", circular_pad_grad.tile),
        ("pad_v3_grad", pad_v3_grad.tile),
        ("pad_v3_grad_replicate", pad_v3_grad_replicate.tile),
        ("pad_v3_grad_replication", pad_v3_grad_replication.tile),
        ("pad_v4_grad", pad_v4_grad.tile),
        ("reflection_pad3d_grad", reflection_pad3d_grad.tile),
    )
}
_PLANE_RANK, _VOLUME_RANK = 4, 5
_A2_OPERATORS = {
    (Mode.REFLECT, _PLANE_RANK): "pad_v4_grad",
    (Mode.EDGE, _PLANE_RANK): "pad_v3_grad_replicate",
    (Mode.REFLECT, _VOLUME_RANK): "reflection_pad3d_grad",
    (Mode.EDGE, _VOLUME_RANK): "pad_v3_grad_replication",
}
_LARGEST_OLD_PLANES = {FLOAT32: (800, 1500), FLOAT16: (950, 3000)}
"""What the vector cores of 310P and 910 take."""


def suits_planes(pads: Pads) -> bool:
    """Say whether the vector kernels take these pads of the last two axes."""
    rows, columns = [(0, 0), *pads][-2:]
    return min(*rows, *columns) >= 0 and (rows == (0, 0) or max(*rows, *columns) <= MAX_BAND_PAD)


def suits_volumes(pads: Pads, mode: Mode) -> bool:
    return mode is Mode.EDGE or max(map(max, pads)) <= MAX_BAND_PAD


def route(
    program: Program, x: Value, y: Value, pads: Pads, mode: Mode, *, is_fast: bool, rank: int = 0
) -> None:
    """Add the launch that folds x into y.

    `is_fast` says that the pads suit a vector kernel. Its tiling sees at least `rank` axes.
    """
    added = max(rank - x.ndim, 0)
    x_spec, y_spec = (Spec((1,) * added + value.shape, value.dtype) for value in (x, y))
    all_pads = [(0, 0)] * added + list(pads)
    op = _operator(program.soc.arch, x_spec, all_pads, mode) if is_fast else None
    if op is None:
        program.on_aicpu("pad_v3_grad", partial(fold_on_aicpu, pads, mode), [x], [y])
        return
    attrs = {"paddings": [pad for pair in all_pads for pad in pair], "mode": mode.name.lower()}
    plan = program.plan(KERNEL_OPS[op], [x_spec, Spec(2 * x_spec.ndim, INT64)], [y_spec], attrs)
    program.launch(plan, [x], [y])


def _operator(arch: Arch, x: Spec, pads: Pads, mode: Mode) -> str | None:
    """Return the operator for the vector cores; None for the AI CPU."""
    if x.dtype not in FLOATS:
        return None
    if arch is Arch.A950:
        return "pad_v3_grad"
    foldable_axes = 3 if mode is Mode.CIRCULAR or x.ndim == _VOLUME_RANK else 2
    if any(pair != (0, 0) for pair in pads[:-foldable_axes]):
        return None
    if arch is Arch.A2:
        return "circular_pad_grad" if mode is Mode.CIRCULAR else _A2_OPERATORS.get((mode, x.ndim))
    rows, columns = _LARGEST_OLD_PLANES.get(x.dtype, (0, 0))
    is_small = x.ndim == _PLANE_RANK and x.shape[-2] <= rows and x.shape[-1] <= columns
    return "pad_v3_grad" if is_small else None
