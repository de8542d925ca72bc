"""Refuses a class index that is out of range, which is undefined on the chip."""

import numpy as np

from ascend_sim.opdef import Array, Program, Value


def first_where(target: Value, values: Array, is_wrong: Array) -> str | None:
    """Return the position and value of the first wrong class index, if there is one."""
    if not is_wrong.any():
        return None
    position = tuple(map(int, np.unravel_index(is_wrong.argmax(), values.shape)))
    return f"{target.name}{list(position) or ''} is {values[position]}"


def require_classes(
    program: Program,
    target: Value,
    values: Array,
    classes: int,
    ignore_index: int,
    remedy: str = "",
) -> None:
    """`values` are those of `target` that the kernel reads."""
    is_wrong = ((values < 0) | (values >= classes)) & (values != ignore_index)
    if wrong := first_where(target, values, is_wrong):
        raise program.refusal(
            f"{wrong}, which is neither a class from 0 to {classes - 1} nor ignore_index "
            f"({ignore_index}){remedy}"
        )
