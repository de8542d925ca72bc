"""PadV3Grad on 950: one operator for every mode, with SIMD templates and a SIMT fallback."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ascend_sim.opdef import (
    BLOCK_BYTES,
    REPEAT_BYTES,
    Arch,
    Plan,
    Request,
    Spec,
    ceil_div,
    core_choices,
    fields_of,
    round_down,
    round_up,
    tile_choices,
)
from ascend_sim.tiling.common.pad_folds import tile_planes
from ascend_sim.tiling.common.pad_shapes import infer_shape as infer_shape
from ascend_sim.tiling.common.pads import (
    MAX_RANK,
    Axis,
    Mode,
    axes_of,
    max_rank,
    mode_of,
    oversized_pads,
    strides_of,
)

_WORKSPACE_BYTES = 16777216
_SIMT_MAX_ELEMS = 49152
_MAX_BUFFER_BYTES = 65536
_GATHER_MAX_WIDTH = 64
_GATHER_INDEX_BYTES = 1600
_MAX_UB_AXES = 4
_MIN_TILE_BYTES = 4096
_ENOUGH_CORES = 0.8
_KEY_BIG, _KEY_SIMT = 8, 16
_KEY_CUTS = {"simt": 0, "huge_width": 0, "normal": 32, "gather": 64}


class Tiling(NamedTuple):
    """In these names, "in" is the padded gradient. The arrays describe the merged axes."""

    dimNum: int
    ubAxis: int
    ubFactor: int
    ubPerCount: int
    ubTotalCount: int
    outTileSize: int
    additionTileSize: int
    inShape: tuple[int, ...]
    outShape: tuple[int, ...]
    inStride: tuple[int, ...]
    outStride: tuple[int, ...]
    leftPad: tuple[int, ...]
    rightPad: tuple[int, ...]
    # The vendor's kernels have these two built in.
    mode: int
    bufferNum: int


@dataclass(frozen=True)
class _Cut:
    """A tile is `factor` indices of y along `axis`, with all the inner axes whole."""

    template: str
    why: str
    axis: int = 0
    factor: int = 0
    buffer_elems: int = 0
    extra_bytes: int = 0


@dataclass(frozen=True)
class _Problem:
    request: Request
    mode: Mode
    x: Spec
    axes: list[Axis]

    @property
    def last(self) -> int:
        return len(self.axes) - 1

    @property
    def elem_bytes(self) -> int:
        return self.x.dtype.itemsize

    @property
    def is_mirror(self) -> bool:
        return self.mode in (Mode.REFLECT, Mode.SYMMETRIC)

    def tiles(self, axis: int, factor: int) -> int:
        outer = math.prod(outer_axis.unpadded for outer_axis in self.axes[:axis])
        return outer * ceil_div(self.axes[axis].unpadded, factor)

    def tile_bytes(self, axis: int, factor: int) -> int:
        return factor * math.prod(inner.extent for inner in self.axes[axis + 1 :]) * self.elem_bytes


def tile(request: Request) -> Plan:
    if request.soc.arch in (Arch.A310P, Arch.A910):
        return tile_planes(request)
    if request.soc.arch is not Arch.A950:
        raise request.refusal("950, 310P and 910 have it; A2 and A3 have an operator for each mode")
    x = request.input(0)
    mode = mode_of(request)
    problem = _Problem(request, mode, x, _merge(request, mode, _axes(request, mode, x)))
    cut = _choose(problem)
    per_core = tiles = 0
    block_dim = request.cores
    if cut.template != "simt":
        if request.knobs.tile_elems is None:
            cut = _spread(problem, cut)
        tiles = problem.tiles(cut.axis, cut.factor)
        per_core = ceil_div(tiles, request.cores)
        block_dim = ceil_div(tiles, per_core)
        cut = replace(cut, why=f"{cut.why}; {tiles} tiles go to {block_dim} cores, {per_core} each")
    tiling = _record(problem, cut, per_core, tiles)
    return Plan(
        op=request.op,
        template=cut.template,
        tiling_key=_key(problem, cut.template),
        block_dim=block_dim,
        workspace_bytes=_WORKSPACE_BYTES,
        fields=fields_of(tiling),
        why=cut.why,
        knobs=_knobs(problem, cut),
    )


def _axes(request: Request, mode: Mode, x: Spec) -> list[Axis]:
    if x.ndim > (limit := max_rank(mode)):
        raise request.refusal(f"x has rank {x.ndim}, and this mode takes at most {limit}")
    return axes_of(request, x, is_contiguous=request.attrs.get("paddings_contiguous", True))


def _merge(request: Request, mode: Mode, axes: Sequence[Axis]) -> list[Axis]:
    """Fold unpadded axes into their neighbours, and check the pads of the rest."""
    merged: list[Axis] = []
    follows_bare = False
    for axis in axes:
        if axis.is_bare and merged and (mode is Mode.CONSTANT or follows_bare):
            merged[-1] = Axis(*(value * axis.extent for value in merged[-1]))
            continue
        if reason := oversized_pads(mode, axis):
            raise request.refusal(reason)
        is_dropped = mode is not Mode.CONSTANT and axis.extent == axis.unpadded == 1
        follows_bare = axis.is_bare and not is_dropped
        if not is_dropped:
            merged.append(axis)
    for axis in merged:
        if max(axis.leading, axis.trailing) > axis.extent or axis.unpadded < 0:
            raise request.refusal(
                f"pads ({axis.leading}, {axis.trailing}) exceed their axis of {axis.extent}"
            )
    return merged or [Axis(1, 0, 0)]


def _simt_only(problem: _Problem) -> str | None:
    """Return why no SIMD template can run this input, if none can."""
    if not (problem.is_mirror or problem.mode is Mode.CIRCULAR):
        return f"{problem.mode.name.lower()} padding has only the SIMT template"
    if any(min(axis.leading, axis.trailing) < 0 for axis in problem.axes):
        return "only the SIMT template handles a negative pad"
    return "x is empty" if problem.x.size == 0 else None


def _choose(problem: _Problem) -> _Cut:
    request = problem.request
    if reason := _simt_only(problem):
        return _Cut("simt", reason)
    if problem.x.size <= _SIMT_MAX_ELEMS:
        cut = _Cut(
            "simt", f"x has {problem.x.size} elements, and up to {_SIMT_MAX_ELEMS} take SIMT"
        )
    else:
        cut = _choose_mirror(problem) if problem.is_mirror else _choose_circular(problem)
    template = request.template(cut.template, _legal_templates(problem, cut))
    if template == "huge_width" and request.knobs.chosen.keys() - {"cores"}:
        return _custom_huge_width(problem)
    return cut if template == cut.template else _Cut("simt", "one thread computes each element")


def _legal_templates(problem: _Problem, cut: _Cut) -> tuple[str, ...]:
    return (
        ("simt",)
        if _simt_only(problem)
        else tuple(dict.fromkeys((cut.template, "huge_width", "simt")))
    )


def _row_bytes_per_elem(problem: _Problem) -> int:
    """Return one buffer set's bytes: staging, a float32 accumulator and, for mirror, scratch."""
    return problem.elem_bytes + (8 if problem.is_mirror else 4)


def _largest_below(value: int, multiple: int) -> int:
    """Return the largest multiple that is strictly less than `value`."""
    return round_down(value - 1, multiple)


def _row_capacity(problem: _Problem) -> int:
    """Return the elements of the longest huge-width tile that fits the UB twice."""
    unit = (REPEAT_BYTES if problem.is_mirror else BLOCK_BYTES) // problem.elem_bytes
    capacity = _largest_below(
        problem.request.soc.ub_bytes // (2 * _row_bytes_per_elem(problem)), unit
    )
    if capacity <= 0:
        raise problem.request.refusal(f"a UB of {problem.request.soc.ub_bytes} bytes holds no tile")
    return capacity


def _choose_circular(problem: _Problem) -> _Cut:
    size = min(_row_capacity(problem), _MAX_BUFFER_BYTES // problem.elem_bytes)
    width = problem.axes[-1].unpadded
    if round_up(width, BLOCK_BYTES // problem.elem_bytes) <= size:
        return _Cut("simt", f"a row of {width} fits a tile of {size}, and such rows take SIMT")
    why = f"a row of {width} exceeds a tile of {size}, so huge width cuts it"
    return _Cut("huge_width", why, problem.last, size, size)


def _choose_mirror(problem: _Problem) -> _Cut:
    elem_bytes, ub_bytes = problem.elem_bytes, problem.request.soc.ub_bytes
    lanes = REPEAT_BYTES // elem_bytes
    width = problem.axes[-1].extent
    padded = round_up(width, lanes)
    size = min(_row_capacity(problem), _MAX_BUFFER_BYTES // elem_bytes)
    if padded > size:
        why = f"a row of {width} exceeds a tile of {size}, so huge width cuts it"
        return _Cut("huge_width", why, problem.last, size, size)
    whole_row = _Cut(
        "huge_width", f"a tile of {size} holds one row of {width}", problem.last, width
    )
    if 2 * padded > size or problem.last == 0:
        return replace(whole_row, buffer_elems=size)
    if width <= _GATHER_MAX_WIDTH:
        room = _largest_below((ub_bytes - _GATHER_INDEX_BYTES) // (2 * elem_bytes + 16), lanes)
        why = f"rows of {width} are at most {_GATHER_MAX_WIDTH} wide, so they are gathered"
        return _slab(
            problem, _Cut("gather", why, extra_bytes=REPEAT_BYTES), room, width * elem_bytes
        )
    row_bytes = round_up(width * elem_bytes, BLOCK_BYTES)
    room = _largest_below((ub_bytes - row_bytes) // (4 * elem_bytes + 4), lanes)
    why = f"several rows of {width} fit a tile of {room}"
    cut = _slab(problem, _Cut("normal", why, extra_bytes=row_bytes), room, row_bytes)
    if cut.buffer_elems < 2 * padded:
        return replace(whole_row, buffer_elems=_row_capacity(problem), extra_bytes=row_bytes)
    return cut


def _slab(problem: _Problem, cut: _Cut, room_elems: int, row_bytes: int) -> _Cut:
    """Fit as large a slab of x as `room_elems` holds."""
    room = room_elems * problem.elem_bytes

    def slab_bytes(axis: int) -> int:
        return row_bytes * math.prod(inner.extent for inner in problem.axes[axis:-1])

    too_large = [axis for axis in range(problem.last) if slab_bytes(axis) >= room]
    axis = max(0, len(problem.axes) - _MAX_UB_AXES, *too_large)
    factor = min(problem.axes[axis].unpadded, room // slab_bytes(axis + 1))
    if factor <= 0:
        raise problem.request.refusal(f"a UB of {problem.request.soc.ub_bytes} bytes holds no tile")
    size = round_up(factor * slab_bytes(axis + 1), BLOCK_BYTES) // problem.elem_bytes
    return replace(cut, axis=axis, factor=factor, buffer_elems=size)


def _custom_huge_width(problem: _Problem) -> _Cut:
    request = problem.request
    buffers = request.knobs.buffers or 2
    if buffers > 2:
        raise request.refusal(f"the template has 1 or 2 buffers, not {buffers}")
    factor = request.knobs.tile_elems or min(
        _row_capacity(problem), _MAX_BUFFER_BYTES // problem.elem_bytes
    )
    size = round_up(factor, BLOCK_BYTES // problem.elem_bytes)
    request.require_fit(buffers * size * _row_bytes_per_elem(problem))
    return _Cut("huge_width", f"rows are cut into tiles of {factor}", problem.last, factor, size)


def _spread(problem: _Problem, cut: _Cut) -> _Cut:
    """Make the tiles smaller if that puts enough cores to work and gives none more tiles."""
    cores = problem.request.cores
    per_core = ceil_div(problem.tiles(cut.axis, cut.factor), cores)

    def is_busy(axis: int, factor: int) -> bool:
        return ceil_div(problem.tiles(axis, factor), per_core) >= _ENOUGH_CORES * cores

    axis, factor = best = cut.axis, cut.factor
    if is_busy(*best) or problem.tile_bytes(*best) <= _MIN_TILE_BYTES:
        return cut
    for _ in range(cores + len(problem.axes)):
        extent = problem.axes[axis].unpadded
        factor = ceil_div(extent, ceil_div(extent, factor))
        is_uneven = ceil_div(problem.tiles(axis, factor), cores) != per_core
        if is_uneven or problem.tile_bytes(axis, factor) < _MIN_TILE_BYTES:
            break
        best = axis, factor
        if is_busy(*best) or (factor == 1 and axis == problem.last):
            break
        axis, factor = (
            (axis, factor - 1) if factor > 1 else (axis + 1, problem.axes[axis + 1].unpadded)
        )
    axis, factor = best
    if cut.axis < axis < problem.last and factor >= problem.axes[axis].unpadded:
        axis, factor = axis - 1, 1
    if axis == problem.last and cut.template != "huge_width":
        size = round_up(problem.axes[-1].extent, REPEAT_BYTES // problem.elem_bytes)
        why = f"there are too few rows for {cores} cores, so huge width cuts them"
        return _Cut("huge_width", why, axis, factor, size, 2 * REPEAT_BYTES)
    return replace(cut, axis=axis, factor=factor)


def _record(problem: _Problem, cut: _Cut, per_core: int, tiles: int) -> Tiling:
    x_shape = [axis.extent for axis in problem.axes]
    y_shape = [axis.unpadded for axis in problem.axes]
    leading = [axis.leading for axis in problem.axes]
    trailing = [axis.trailing for axis in problem.axes]
    arrays = [x_shape, y_shape, strides_of(x_shape), strides_of(y_shape), leading, trailing]
    is_empty = problem.x.size == 0
    if is_empty:
        for array, first in zip(arrays, (0, math.prod(y_shape), 1, 1, 0, 0), strict=True):
            array[0] = first
    # Past the merged rank, the vendor leaves x's own extents in place.
    x_shape += problem.x.shape[len(x_shape) :]
    in_shape, out_shape, in_stride, out_stride, left, right = (
        (*array, *[0] * (MAX_RANK - len(array))) for array in arrays
    )
    return Tiling(
        dimNum=1 if is_empty else len(problem.axes),
        ubAxis=cut.axis,
        ubFactor=cut.factor,
        ubPerCount=per_core,
        ubTotalCount=tiles,
        outTileSize=cut.buffer_elems,
        additionTileSize=cut.extra_bytes,
        inShape=in_shape,
        outShape=out_shape,
        inStride=in_stride,
        outStride=out_stride,
        leftPad=left,
        rightPad=right,
        mode=int(problem.mode),
        bufferNum=problem.request.knobs.buffers or 2,
    )


def _key(problem: _Problem, template: str) -> int:
    largest = max(problem.x.size, math.prod(axis.unpadded for axis in problem.axes))
    has_wide_indices = largest >= (1 << 30 if problem.is_mirror else 1 << 31)
    if template == "huge_width" and problem.mode is Mode.CIRCULAR:
        has_wide_indices = False
    simt = _KEY_SIMT if template == "simt" else 0
    return problem.mode + _KEY_BIG * has_wide_indices + simt + _KEY_CUTS[template]


def _knobs(problem: _Problem, cut: _Cut) -> dict[str, Sequence[object]]:
    knobs: dict[str, Sequence[object]] = {
        "template": _legal_templates(problem, cut),
        "cores": core_choices(problem.request.soc),
    }
    if cut.template == "huge_width":
        knobs["tile_elems"] = tile_choices(
            _row_capacity(problem), BLOCK_BYTES // problem.elem_bytes
        )
        knobs["buffers"] = (1, 2)
    return knobs
