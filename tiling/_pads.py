"""What the pad gradients' tilings share."""

import operator
from enum import IntEnum
from typing import NamedTuple

from ascend_sim._base.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT32, INT64
from ascend_sim.tiling._plan import Request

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
