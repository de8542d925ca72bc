"""What the shared reflect and edge kernel is told: the work of each core, and its buffers."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ascend_sim.dtypes import FLOAT16, FLOAT32
from ascend_sim.opdef import (
    BLOCK_BYTES,
    Plan,
    Request,
    Spec,
    core_choices,
    fields_of,
    round_down,
    tile_choices,
)
from ascend_sim.tiling.common.pads import Axis, Mode, axes_of, mode_of, oversized_pads

SINGLE = Axis(1, 0, 0)
"""An axis that a job does not have."""

_STRIP_ELEMS = 2016
"""One column of 252 rows, a block each, which one vector instruction can add."""
_TILE_UNIT = 32


class Folds(NamedTuple):
    """A job is a volume of x with these axes. Each core takes a contiguous run of jobs."""

    depth: Axis
    height: Axis
    width: Axis
    mode: int
    jobs: int
    jobs_per_core: int
    busier_cores: int
    """The first cores, which take one job more."""


class Buffers(NamedTuple):
    """The fields that our kernel needs beyond the vendor's."""

    tileElems: int
    stripElems: int
    bufferNum: int


class Share(NamedTuple):
    """An even split of jobs, under the vendor's names."""

    blockNum: int
    ncPerCore: int
    tailNC: int


def even_share(request: Request, jobs: int) -> Share:
    if jobs <= request.cores:
        return Share(max(jobs, 1), 1, 0)
    return Share(request.cores, *divmod(jobs, request.cores))


def require_result(request: Request, x: Spec, axes: Sequence[Axis]) -> None:
    """Refuse a declared y whose last extents are not those of `axes` without their pads."""
    expected = tuple(axis.unpadded for axis in axes)
    y = request.output(0)
    if min(expected) < 0:
        raise request.refusal(f"x {x.shape} less its pads would end in {expected}")
    if y is not None and y.shape[-len(axes) :] != expected:
        raise request.refusal(f"y is {y.shape}, but x {x.shape} less its pads ends in {expected}")


def fit_buffers(
    request: Request, x: Spec, budget: int
) -> tuple[dict[str, Any], Mapping[str, Sequence[int]]]:
    """Return the kernel's buffers within `budget` bytes as plan fields, and its knobs."""
    size = x.dtype.itemsize
    widened = 0 if size == 4 else 4

    def tile_bytes(buffers: int) -> int:
        """Per element: the slots in and out, and for 16 bits a float32 twin of each kind."""
        return 2 * (buffers * size + widened)

    strip_bytes = 2 * size + widened

    def largest(buffers: int) -> int:
        beside_full_strips = (budget - _STRIP_ELEMS * strip_bytes) // tile_bytes(buffers)
        beside_short_strips = budget // (tile_bytes(buffers) + strip_bytes)
        return round_down(max(beside_full_strips, beside_short_strips), _TILE_UNIT)

    buffers = request.buffers()
    tile = request.tile_elems(max(largest(buffers), _TILE_UNIT), _TILE_UNIT)
    strip = min(tile, _STRIP_ELEMS)
    request.require_fit(tile * tile_bytes(buffers) + strip * strip_bytes, budget)
    knobs = {
        "cores": core_choices(request.soc),
        "tile_elems": tile_choices(max(largest(2), _TILE_UNIT), _TILE_UNIT),
        "buffers": (1, 2),
    }
    return fields_of(Buffers(tile, strip, buffers)), knobs


def tile_planes(request: Request) -> Plan:
    """Tile PadV3Grad on 310P and 910, whose tiling the vendor has not published."""
    x = request.input(0)
    request.require_dtype("x", x, (FLOAT32, FLOAT16))
    mode = mode_of(request)
    if mode is Mode.CIRCULAR:
        raise request.refusal("circular padding exists only on A2, A3 and 950")
    is_contiguous = request.attrs.get("paddings_contiguous", True)
    *outer, height, width = [SINGLE, SINGLE, *axes_of(request, x, is_contiguous=is_contiguous)]
    if not all(axis.is_bare for axis in outer):
        raise request.refusal("only the last two axes may have pads")
    if min(*height[1:], *width[1:]) < 0:
        raise request.refusal(f"pads {height[1:]} and {width[1:]} must not be negative")
    require_result(request, x, (height, width)[-x.ndim :])
    if reason := oversized_pads(mode, height) or oversized_pads(mode, width):
        raise request.refusal(reason)
    jobs = math.prod(axis.extent for axis in outer)
    if height.is_bare:
        jobs, height = jobs * height.extent, SINGLE
    # Rows shorter than a block are stored through a data cache, whose lines no cores may share.
    is_narrow = x.dtype.nbytes(width.unpadded) < BLOCK_BYTES
    share = Share(1, jobs, 0) if is_narrow else even_share(request, jobs)
    folds = Folds(SINGLE, height, width, int(mode), jobs, share.ncPerCore, share.tailNC)
    buffers, knobs = fit_buffers(request, x, request.soc.usable_ub_bytes)
    return Plan(
        op=request.op,
        template="planes",
        tiling_key=0,
        block_dim=share.blockNum,
        workspace_bytes=0,
        fields=fields_of(folds) | buffers,
        origin="generic",
        why=f"{jobs} {'rows' if height.is_bare else 'planes'} go whole to {share.blockNum} cores",
        knobs=knobs,
    )
