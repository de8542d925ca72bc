"""What the pad gradients' tilings share."""

import math
import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ascend_sim.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT32, INT64
from ascend_sim.opdef import Request, Spec

MAX_RANK = 8
DTYPE_CODES = {FLOAT32: 1, FLOAT16: 2, BFLOAT16: 3}
"""The digit that an A2 tiling key has for each dtype."""


class Mode(IntEnum):
    """The forward pad, numbered as in 950's tiling key."""

    CONSTANT = 0
    EDGE = 1
    REFLECT = 2
    SYMMETRIC = 3
    CIRCULAR = 4


class Axis(NamedTuple):
    """One axis of x, the padded gradient. y is x without its pads."""

    extent: int
    leading: int
    trailing: int

    @property
    def unpadded(self) -> int:
        return self.extent - self.leading - self.trailing

    @property
    def is_bare(self) -> bool:
        return self.leading == self.trailing == 0


def pad_values(request: Request) -> list[int]:
    """Return the values of the paddings tensor, which tilings get as the attribute `paddings`."""
    if tensor := request.optional_input(1):
        request.require_dtype("paddings", tensor, (INT32, INT64))
    values = request.attrs.get("paddings")
    try:
        return [operator.index(value) for value in values]  # type: ignore[union-attr]
    except TypeError:
        raise request.refusal(f"paddings must be a list of integers, not {values!r}") from None


def mode_of(request: Request) -> Mode:
    name = request.attrs.get("mode", "reflect")
    if str(name).upper() not in Mode.__members__:
        modes = ", ".join(mode.name.lower() for mode in Mode)
        raise request.refusal(f"the mode is {name!r}, not one of {modes}")
    return Mode[name.upper()]


def max_rank(mode: Mode) -> int:
    return MAX_RANK if mode is Mode.CONSTANT else 5


def pairs_of(pads: Sequence[int], rank: int, *, is_contiguous: bool) -> list[tuple[int, int]]:
    """Return (leading, trailing) for each axis, from either layout of a paddings tensor."""
    leading, trailing = (pads[0::2], pads[1::2]) if is_contiguous else (pads, pads[rank:])
    return list(zip(leading[:rank], trailing[:rank], strict=True))


def axes_of(request: Request, x: Spec, *, is_contiguous: bool = True) -> list[Axis]:
    pads = pad_values(request)
    if len(pads) < 2 * x.ndim:
        raise request.refusal(f"rank {x.ndim} needs {2 * x.ndim} pads, not {len(pads)}")
    pairs = pairs_of(pads, x.ndim, is_contiguous=is_contiguous)
    return [Axis(extent, *pair) for extent, pair in zip(x.shape, pairs, strict=True)]


def oversized_pads(mode: Mode, axis: Axis) -> str | None:
    """Return why an axis of y cannot supply its pads, if it cannot."""
    if mode is Mode.EDGE:
        is_legal = axis.unpadded > 0 or axis.is_bare
    else:
        is_legal = max(axis.leading, axis.trailing) <= axis.unpadded - (mode is Mode.REFLECT)
    if is_legal or mode is Mode.CONSTANT:
        return None
    return (
        f"pads ({axis.leading}, {axis.trailing}) are too large for {mode.name.lower()} "
        f"padding of an axis of {axis.unpadded}"
    )


def strides_of(extents: Sequence[int]) -> list[int]:
    return [math.prod(extents[axis + 1 :]) for axis in range(len(extents))]
