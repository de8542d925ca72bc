"""What the models of the vendor's A2 reflect and edge templates are told, and when they apply."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ascend_sim.dtypes import FLOAT16, FLOAT32
from ascend_sim.opdef import Plan, Request
from ascend_sim.tiling.common.pad_folds import Folds
from ascend_sim.tiling.common.pads import DTYPE_CODES, Axis, Mode

BAND_LINES = 16
"""The rows or columns that the vendor's kernels transpose at a time."""
OWN_TEMPLATE = "folds"
"""Our own kernel, under the vendor's split of the work."""

Knobs = Mapping[str, Sequence[Any]]

_MIN_FACTOR = 64
"""A vector copy can shift a buffer by lines only if each is a whole repeat."""


class Template(IntEnum):
    MINI = 0
    NARROW = 1
    SHORT = 2
    GENERAL = 3
    H_ONLY = 4
    W_ONLY = 5
    SMALL = 6
    FLAT = 7
    MID = 8
    BIG = 9


class Slots(NamedTuple):
    """The UB: two queues in the type of x, and two buffers of float32."""

    copies: int
    input_elems: int
    output_elems: int
    turned_elems: int
    wide_elems: int


class Layout(NamedTuple):
    template: int
    slots: Slots
    lines: int
    """The rows of a buffer; in `w_only`, the elements that each end of a row takes."""
    pitch: int
    """Its columns; in a volume's templates, all its elements."""
    workspace_bytes: int
    """For each core."""


def chosen_template(request: Request, vendors: str, own_knobs: Knobs) -> tuple[str, Knobs]:
    """Return the template that is asked for, and its knobs.

    Only our kernel has tiles and buffers, so it stands in when either knob is set.
    """
    template = request.template(vendors, (vendors, OWN_TEMPLATE))
    is_own = template == OWN_TEMPLATE or request.knobs.tile_elems or request.knobs.buffers
    knobs = own_knobs if is_own else {"cores": own_knobs["cores"]}
    return template, {"template": (vendors, OWN_TEMPLATE), **knobs}


def asks_for_own_kernel(plan: Plan) -> bool:
    return "buffers" in plan.knobs


def fit_in_bands(*axes: Axis) -> bool:
    return all(0 <= 2 * pad < BAND_LINES for axis in axes for pad in axis[1:])


def plane_layout(plan: Plan, f: Folds) -> Layout | None:
    """Return None if our own kernel runs the plan."""
    name, factor = plan.template.upper(), plan.fields["ubFactorElement"]
    code, is_edge = plan.tiling_key // 1000, f.mode == Mode.EDGE
    if asks_for_own_kernel(plan) or name not in Template.__members__:
        return None
    # Reflection sums float16 as it is, which rounds a corner twice, and has no room to widen it.
    if code == DTYPE_CODES[FLOAT16] and not is_edge:
        return None
    template, is_narrow = Template[name], code != DTYPE_CODES[FLOAT32]
    if factor < _MIN_FACTOR or not _suits(template, f, factor, is_narrow):
        return None
    side = 64 if is_edge else 128
    lines, pitch = {
        Template.MINI: (side, factor),
        Template.NARROW: (factor, side),
        Template.SHORT: (64, factor),
        Template.GENERAL: (BAND_LINES, factor),
        Template.H_ONLY: (2, factor),
        Template.W_ONLY: (plan.fields.get("wCalCount", 1), factor),
    }[template]
    elems = lines * pitch
    if template is Template.W_ONLY:
        ends = 2 * lines if is_edge else factor
        slots = Slots(2, ends, factor, 0, ends * is_narrow)
    elif template is Template.H_ONLY:
        sums = factor * (is_narrow and is_edge)
        slots = Slots(2, elems, elems, sums, (elems - sums) * is_narrow)
    else:
        slots = Slots(1 + (template is Template.GENERAL), elems, elems, elems, elems * is_narrow)
    return Layout(int(template), slots, lines, pitch, plan.fields["workspacePerCore"])


def _suits(template: Template, f: Folds, factor: int, is_narrow: bool) -> bool:
    """Say whether the pads are ones that the vendor's kernel folds rightly."""
    pads = (*f.height[1:], *f.width[1:])
    if min(pads) < 0:
        return False
    if template is Template.MINI:
        return f.width.extent <= factor
    if template not in (Template.H_ONLY, Template.W_ONLY):
        return fit_in_bands(f.height, f.width)
    if f.mode == Mode.EDGE:
        return template is Template.H_ONLY or 16 * (max(pads) + 32) <= factor
    if template is Template.H_ONLY:
        return sum(pads) + 2 <= f.height.unpadded
    return not is_narrow and sum(pads) + 2 <= min(f.width.unpadded, factor // 2 - BAND_LINES)
