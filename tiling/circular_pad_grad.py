"""CircularPadGrad. The vendor's A2 templates move whole rows, so a row must fit a slot."""

import math
from dataclasses import replace
from typing import NamedTuple

from ascend_sim.opdef import (
    BLOCK_BYTES,
    Arch,
    Plan,
    Request,
    Spec,
    core_choices,
    fields_of,
    round_down,
    round_up,
    tile_choices,
)
from ascend_sim.tiling import pad_v3_grad
from ascend_sim.tiling.common import circular_huge_width
from ascend_sim.tiling.common.pads import DTYPE_CODES, Axis, pad_values

GUARD_ELEMS = 8
"""The cells on each side of a workspace row that catch the surplus of rounded-up adds."""

_KEY_BASE = {False: 200, True: 300}
_TEMPLATE_DIGITS = {"small": 1, "big": 2, circular_huge_width.TEMPLATE: 3}


class Tiling(NamedTuple):
    """In these names, "input" is the padded gradient, and "L" is depth."""

    inputH: int
    inputW: int
    outputH: int
    outputW: int
    left: int
    right: int
    top: int
    bottom: int
    front: int
    back: int
    inputL: int
    outputL: int
    perCoreTaskNum: int
    tailTaskNum: int
    workspaceLen: int
    # The vendor's kernel has these two built in.
    slotElems: int
    bufferNum: int


def tile(request: Request) -> Plan:
    if request.soc.arch is Arch.A950:
        attrs = {**request.attrs, "mode": "circular", "paddings_contiguous": True}
        return pad_v3_grad.tile(replace(request, attrs=attrs))
    if request.soc.arch is not Arch.A2:
        raise request.refusal("it exists only on A2, A3 and 950")
    x = request.input(0)
    request.require_dtype("x", x)
    depth, height, width = _axes(request, x)
    key_base = _KEY_BASE[not depth.is_bare] + 10 * DTYPE_CODES[x.dtype]
    if request.knobs.template == circular_huge_width.TEMPLATE:
        key = key_base + _TEMPLATE_DIGITS[circular_huge_width.TEMPLATE]
        return circular_huge_width.tile(request, x, (depth, height, width), key)
    cap = _width_cap(request, x)
    row = round_up(width.extent, BLOCK_BYTES // x.dtype.itemsize)
    slot, buffers = _slots(request, x, cap, row, width)

    plane_elems = height.extent * row
    limit = cap if request.knobs.tile_elems is None else slot + 1
    legal = ("small",) * (plane_elems < limit) + ("big", circular_huge_width.TEMPLATE)
    template = request.template(legal[0], legal)
    kept_rows = height.extent - max(height.leading, 0) - max(height.trailing, 0)
    workspace_len = (height.extent if template == "small" else kept_rows) * (row + 2 * GUARD_ELEMS)

    is_3d = not depth.is_bare
    planes = math.prod(max(extent, 1) for extent in x.shape[:-2])
    group = max(depth.extent, 1) if is_3d else 1
    jobs = planes // group
    block_dim = min(jobs, request.cores)
    tiling = Tiling(
        inputH=height.extent,
        inputW=width.extent,
        outputH=height.unpadded,
        outputW=width.unpadded,
        left=width.leading,
        right=width.trailing,
        top=height.leading,
        bottom=height.trailing,
        front=depth.leading,
        back=depth.trailing,
        inputL=depth.extent,
        outputL=depth.unpadded,
        perCoreTaskNum=jobs // request.cores * group,
        tailTaskNum=jobs % request.cores * group,
        workspaceLen=workspace_len,
        slotElems=slot,
        bufferNum=buffers,
    )
    fit = "fits one slot" if "small" in legal else "does not fit one slot"
    return Plan(
        op=request.op,
        template=template,
        tiling_key=key_base + _TEMPLATE_DIGITS[template],
        block_dim=block_dim,
        workspace_bytes=4 * planes * workspace_len + request.soc.sys_workspace_bytes,
        fields=fields_of(tiling),
        why=f"a row of {width.extent} is below the width cap of {cap}; a plane of "
        f"{height.extent} x {row} elements {fit} of {slot}, so the template is {template}; "
        f"{jobs} {'volumes' if is_3d else 'planes'} go whole to {block_dim} cores",
        knobs={
            "template": legal,
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(cap, BLOCK_BYTES // x.dtype.itemsize, row),
            "buffers": (1, 2),
        },
    )


def _axes(request: Request, x: Spec) -> tuple[Axis, Axis, Axis]:
    pads = pad_values(request)
    if len(pads) < 4 or x.ndim < 2:
        raise request.refusal(f"it needs rank 2 and 4 pads, not rank {x.ndim} and {len(pads)}")
    front, back, top, bottom, left, right = [0, 0, *pads][-6:]
    extents = (0, *x.shape)[-3:]
    axes = (
        Axis(extents[0], front, back),
        Axis(extents[1], top, bottom),
        Axis(extents[2], left, right),
    )
    expected = tuple(axis.unpadded for axis in axes)
    y = request.output(0)
    if y is not None and (y.ndim < 2 or (0, *y.shape)[-3:] != expected):
        raise request.refusal(f"y is {y.shape}, but x {x.shape} less its pads ends in {expected}")
    for axis in axes:
        added = max(axis.leading, 0) + max(axis.trailing, 0)
        are_both = axis.leading > 0 and axis.trailing > 0
        limit = 2 * axis.extent // 3 if are_both else axis.extent // 2
        if added > limit:
            raise request.refusal(
                f"pads ({axis.leading}, {axis.trailing}) on an axis of {axis.extent} wrap around "
                f"more than once: they may add at most {limit}"
            )
    return axes


def _slot_bytes_per_elem(x: Spec) -> int:
    """A 16-bit slot has a float32 twin, in which it is added."""
    return 4 if x.dtype.itemsize == 4 else 2 + 4


def _width_cap(request: Request, x: Spec) -> int:
    per_elem = _slot_bytes_per_elem(x)
    cap = request.soc.ub_bytes // 2 // per_elem
    if x.shape[-1] >= cap:
        twin = "" if per_elem == 4 else ", 2 for the element and 4 for its float32 copy"
        raise request.refusal(
            f"the gradient is {x.shape[-1]} wide, and a {x.dtype} row must be narrower than {cap}. "
            f"A whole row has to fit one slot: {request.soc.ub_bytes} bytes of UB / 2 slots / "
            f"{per_elem} bytes an element{twin}. Ascend 950 has no such cap, as it cuts rows "
            'into tiles, and so does the knob template="huge_width" here'
        )
    return cap


def _slots(request: Request, x: Spec, cap: int, row: int, width: Axis) -> tuple[int, int]:
    """Return the elements of a slot, and the number of slots."""
    per_block = BLOCK_BYTES // x.dtype.itemsize
    strips = sum(round_up(max(pad, 0), GUARD_ELEMS) for pad in (width.leading, width.trailing))
    needed = round_up(max(row, strips, 1), per_block)
    slot = round_down(request.knobs.tile_elems or cap, per_block)
    buffers = request.knobs.buffers or 2
    if slot < needed:
        if request.knobs.tile_elems:
            raise request.refusal(f"a slot of {slot} elements cannot hold a row of {needed}")
        # Where the cap is not whole blocks, the widest rows fit only a single, larger slot.
        slot, buffers = needed, request.knobs.buffers or 1
    if buffers > 2:
        raise request.refusal(f"the template has 1 or 2 buffers, not {buffers}")
    request.require_fit(buffers * slot * _slot_bytes_per_elem(x))
    return slot, buffers
