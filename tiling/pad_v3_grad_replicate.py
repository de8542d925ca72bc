"""PadV3GradReplicate on A2: edge padding of planes."""

from ascend_sim.opdef import Plan, Request, round_up
from ascend_sim.tiling.common.pad_models import BAND_LINES
from ascend_sim.tiling.common.pad_planes import Choice, Planes
from ascend_sim.tiling.common.pads import DTYPE_CODES, Mode

_RESERVED_BYTES = 32768
_SMALL_LINES = 64
_END_UNIT = 32
_ONE_ROW_KEY = 11111


def tile(request: Request) -> Plan:
    planes = Planes.of(request, (Mode.EDGE, Mode.REFLECT), _RESERVED_BYTES)
    end_elems = round_up(planes.widest_pad + 1, _END_UNIT)
    return planes.plan(_choose(planes, end_elems), {"wCalCount": end_elems})


def _choose(planes: Planes, end_elems: int) -> Choice:
    height, width = planes.height.extent, planes.width.extent
    bands = _SMALL_LINES * round_up(max(height, width), BAND_LINES) * planes.elem_bytes
    if planes.mode is not Mode.EDGE:
        return planes.without_kernel(0, bands)

    # Both 16-bit types are widened, which takes more buffers.
    is_widened = planes.elem_bytes == 2
    scale = 2 if is_widened else 1
    if planes.pads_only_height:
        return Choice("h_only", "only the height has pads", planes.flat(12 if is_widened else 8), 0)
    if planes.pads_only_width:
        factor = planes.flat(6 if is_widened else 2)
        return Choice(
            "w_only", "only the width has pads", factor, 2 * end_elems * planes.elem_bytes
        )
    if max(height, width) <= _SMALL_LINES:
        why = f"{planes.size} is within {_SMALL_LINES} x {_SMALL_LINES}"
        return Choice("mini", why, planes.flat(256 * scale), bands)
    if min(height, width) <= _SMALL_LINES:
        template, lines = ("short", "rows") if height <= _SMALL_LINES else ("narrow", "columns")
        why = f"{planes.size} has at most {_SMALL_LINES} {lines}"
        return Choice(template, why, planes.rows(3 * scale, _SMALL_LINES), bands)
    factor = planes.flat(64 * scale)
    if planes.height.unpadded == 1:
        key = _ONE_ROW_KEY * DTYPE_CODES[planes.x.dtype]
        return Choice("one_row", f"{planes.size} folds into one row", factor, bands, key)
    return Choice("general", f"{planes.size} exceeds {_SMALL_LINES} both ways", factor, bands)
