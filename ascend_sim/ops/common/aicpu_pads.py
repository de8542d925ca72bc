"""PadV3Grad on the AI CPU, which takes the types and pads that no vector kernel does."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.dtypes import as_dtype
from ascend_sim.opdef import Array
from ascend_sim.tiling.common.pads import Mode


def fold_on_aicpu(pads: Sequence[tuple[int, int]], mode: Mode, x: Array, y: Array) -> None:
    is_narrow_float = as_dtype(x.dtype).category == "float" and x.itemsize < 4
    values = x.astype(np.float32) if is_narrow_float else x
    with np.errstate(over="ignore", invalid="ignore"):
        for axis, (leading, trailing) in enumerate(pads):
            if leading or trailing:
                folded = _fold_first_axis(np.moveaxis(values, axis, 0), leading, trailing, mode)
                values = np.moveaxis(folded, 0, axis)
        y[...] = values


def _fold_first_axis(x: Array, leading: int, trailing: int, mode: Mode) -> Array:
    cropped = [(max(-leading, 0), max(-trailing, 0))] + [(0, 0)] * (x.ndim - 1)
    is_cropped = min(leading, trailing) < 0
    # Circular padding wraps what a negative pad has left; the other modes pad the whole axis.
    if is_cropped and mode is not Mode.CIRCULAR:
        x = np.pad(x, cropped)
    leading, trailing = max(leading, 0), max(trailing, 0)
    end = len(x) - trailing
    front, y, back = x[:leading], x[leading:end].copy(order="K"), x[end:]
    if mode is Mode.EDGE:
        y[0] += front.sum(axis=0, dtype=y.dtype)
        y[-1] += back.sum(axis=0, dtype=y.dtype)
    elif mode is Mode.CIRCULAR:
        y[len(y) - leading :] += front
        y[:trailing] += back
    elif mode is not Mode.CONSTANT:
        skipped = int(mode is Mode.REFLECT)
        y[skipped : skipped + leading] += front[::-1]
        y[::-1][skipped : skipped + trailing] += back
    return np.pad(y, cropped) if is_cropped and mode is Mode.CIRCULAR else y
