"""PadV4Grad on A2: reflect padding of planes."""

from ascend_sim.dtypes import BFLOAT16, FLOAT16, FLOAT32
from ascend_sim.opdef import BLOCK_BYTES, Plan, Request, round_up
from ascend_sim.tiling.common.pad_models import BAND_LINES
from ascend_sim.tiling.common.pad_planes import Choice, Planes
from ascend_sim.tiling.common.pads import Mode

_RESERVED_BYTES = 11264
_MINI_ROWS = 128
_SHORT_ROWS = 64
_NARROW_COLUMNS = 128
_WORKSPACE_ROWS = 64
_END_ELEMS = 64
_EDGE_KEYS = {FLOAT32: 12, FLOAT16: 22}


def tile(request: Request) -> Plan:
    planes = Planes.of(request, (Mode.REFLECT, Mode.EDGE, Mode.CONSTANT), _RESERVED_BYTES)
    choice = _choose(planes)
    end_elems = _end_elems(planes) if choice.template == "w_only" else 0
    return planes.plan(choice, {"wPadCopyCount": end_elems})


def _end_elems(planes: Planes) -> int:
    """Return the elements at a row's end that hold a pad and all that it folds onto."""
    return round_up(2 * planes.widest_pad + 1, BLOCK_BYTES // planes.elem_bytes)


def _choose(planes: Planes) -> Choice:
    dtype, height, width = planes.x.dtype, planes.height.extent, planes.width.extent
    bands = _WORKSPACE_ROWS * round_up(width, BAND_LINES) * planes.elem_bytes
    if planes.mode is not Mode.REFLECT:
        key = _EDGE_KEYS.get(dtype, 0) if planes.mode is Mode.EDGE else 0
        return planes.without_kernel(key, bands)

    # Only bfloat16 is widened, which takes more buffers.
    is_widened = dtype is BFLOAT16
    parts = 6 if is_widened else 3
    mini_columns = 224 if dtype is FLOAT16 else 112
    if height <= _MINI_ROWS and width <= mini_columns:
        why = f"{planes.size} is within {_MINI_ROWS} x {mini_columns}"
        return Choice("mini", why, planes.rows(parts, _MINI_ROWS), 0)
    if planes.pads_only_height and height > _SHORT_ROWS:
        why = f"only the height has pads, and its {height} rows exceed {_SHORT_ROWS}"
        return Choice("h_only", why, planes.flat(12 if is_widened else 8), 0)
    if planes.pads_only_width and (dtype is FLOAT32 or width > _NARROW_COLUMNS):
        ends = _END_ELEMS if planes.widest_pad < BAND_LINES else _end_elems(planes)
        why = f"only the width has pads, in {planes.size}"
        factor = planes.flat(6 if is_widened else 4)
        return Choice("w_only", why, factor, 2 * planes.elem_bytes * ends)
    if height <= _SHORT_ROWS and width > mini_columns:
        why = f"{planes.size} has at most {_SHORT_ROWS} rows, wider than {mini_columns}"
        return Choice("short", why, planes.rows(parts, _SHORT_ROWS), bands)
    if height > _MINI_ROWS and width <= _NARROW_COLUMNS:
        why = f"{planes.size} has over {_MINI_ROWS} rows, at most {_NARROW_COLUMNS} wide"
        return Choice("narrow", why, planes.rows(parts, _NARROW_COLUMNS), bands)
    why = f"{planes.size} is neither short nor narrow"
    return Choice("general", why, planes.rows(8 if is_widened else 5, BAND_LINES), bands)
