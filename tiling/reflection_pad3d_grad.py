"""ReflectionPad3dGrad on A2: reflect padding of volumes."""

from ascend_sim.dtypes import FLOAT32
from ascend_sim.opdef import (
    BLOCK_BYTES,
    REPEAT_BYTES,
    Plan,
    Request,
    Spec,
    fields_of,
    round_down,
    round_up,
)
from ascend_sim.tiling.common.pad_folds import (
    SINGLE,
    Folds,
    even_share,
    fit_buffers,
    require_result,
)
from ascend_sim.tiling.common.pad_models import (
    BAND_LINES,
    Layout,
    Slots,
    Template,
    asks_for_own_kernel,
    chosen_template,
    fit_in_bands,
)
from ascend_sim.tiling.common.pad_planes import require_a2_input
from ascend_sim.tiling.common.pads import DTYPE_CODES, Axis, Mode, axes_of

_RESERVED_BYTES = 16384
_TILING_OBJECT_BYTES = 1024
_FLAT_LINES = 2 * BAND_LINES
_KEY_DIGITS = {"small": 0, "mid": 1, "flat": 2, "big": 3}


def tile(request: Request) -> Plan:
    x = require_a2_input(request, 5)
    depth, height, width = axes = axes_of(request, x)[2:]
    require_result(request, x, axes)
    budget = round_down(request.soc.ub_bytes - _RESERVED_BYTES, BLOCK_BYTES) - _TILING_OBJECT_BYTES
    parts = 5 if x.dtype is FLOAT32 else 8
    factor = round_down(budget // parts, REPEAT_BYTES) // x.dtype.itemsize
    if factor <= 0:
        raise request.refusal(f"a UB of {request.soc.ub_bytes} bytes holds no tile")

    rows, columns = round_up(height.extent, BAND_LINES), round_up(width.extent, BAND_LINES)
    template, why = _choose(x, rows, columns, factor)
    key = 100 * DTYPE_CODES[x.dtype] + _KEY_DIGITS[template]
    unit, count = ("planes", depth.extent) if depth.is_bare else ("volumes", 1)
    jobs = x.shape[0] * x.shape[1] * count
    share = even_share(request, jobs)
    sums_per_core = _FLAT_LINES * max(rows, columns) if x.dtype is FLOAT32 else rows * columns
    buffers, knobs = fit_buffers(request, x, budget)
    fields = {
        **dict(zip(("batch", "channel", "depth", "height", "width"), x.shape, strict=True)),
        "alignDepth": 0,
        "alignHeight": rows,
        "alignWidth": columns,
        "outDepth": depth.unpadded,
        "outHeight": height.unpadded,
        "outWidth": width.unpadded,
        **dict.fromkeys(("alignOutDepth", "alignOutHeight", "alignOutWidth"), 0),
        "dPad1": depth.leading,
        "dPad2": depth.trailing,
        "hPad1": height.leading,
        "hPad2": height.trailing,
        "wPad1": width.leading,
        "wPad2": width.trailing,
        **fields_of(share),
        "ubFactorElement": factor,
        "tilingKey": key,
    }
    template, knobs = chosen_template(request, template, knobs)
    return Plan(
        op=request.op,
        template=template,
        tiling_key=key,
        block_dim=share.blockNum,
        workspace_bytes=4 * share.blockNum * sums_per_core + request.soc.sys_workspace_bytes,
        fields=fields | buffers,
        why=f"a plane of {height.extent} x {width.extent} {why}; "
        f"{jobs} {unit} go whole to {share.blockNum} cores",
        knobs=knobs,
    )


def _choose(x: Spec, rows: int, columns: int, factor: int) -> tuple[str, str]:
    if rows * columns <= factor:
        return "small", f"fits a buffer of {factor}"
    if min(x.shape[-2:]) <= _FLAT_LINES:
        return "flat", f"exceeds a buffer of {factor}, but has a side of at most {_FLAT_LINES}"
    if x.dtype is FLOAT32 and BAND_LINES * max(rows, columns) <= factor:
        return "mid", f"exceeds a buffer of {factor}, which holds {BAND_LINES} of its lines"
    return "big", f"exceeds a buffer of {factor}"


def folds_of(plan: Plan) -> Folds:
    fields = plan.fields
    depth, height, width = (
        Axis(fields[name], fields[f"{name[0]}Pad1"], fields[f"{name[0]}Pad2"])
        for name in ("depth", "height", "width")
    )
    jobs = fields["batch"] * fields["channel"]
    if depth.is_bare:
        jobs, depth = jobs * depth.extent, SINGLE
    share = fields["ncPerCore"], fields["tailNC"]
    return Folds(depth, height, width, int(Mode.REFLECT), jobs, *share)


def layout_of(plan: Plan) -> Layout | None:
    """Return None if our own kernel runs the plan."""
    folds, fields = folds_of(plan), plan.fields
    factor = fields["ubFactorElement"]
    is_roomy = factor >= _FLAT_LINES * _FLAT_LINES * 2
    if asks_for_own_kernel(plan) or not (is_roomy and fit_in_bands(*folds[:3])):
        return None
    is_narrow = plan.tiling_key // 100 != DTYPE_CODES[FLOAT32]
    slots = Slots(2, factor, factor, factor, factor * is_narrow)
    sums_bytes = 4 * fields["alignHeight"] * fields["alignWidth"] * is_narrow
    return Layout(int(Template[plan.template.upper()]), slots, 0, factor, sums_bytes)
