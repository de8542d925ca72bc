"""Geometry of accesses: sets of equal runs of bytes at a constant pitch."""

import ctypes
from collections.abc import Callable

from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.storage import Access

ACCESS_BYTES = ctypes.sizeof(Access)
accesses: Callable[[int], Pointer[Access]] = pointer_to(Access)


@inline
def set_pattern(access: Access, start: int, length: int, rows: int, pitch: int) -> None:
    """Describe an access, as one row if its rows leave no gaps."""
    is_solid = rows == 1 or pitch <= length
    access.start = start
    access.length = length + (rows - 1) * pitch if is_solid else length
    access.rows = 1 if is_solid else rows
    access.pitch = 0 if is_solid else pitch


@inline
def end_of(access: Access) -> int:
    return access.start + (access.rows - 1) * access.pitch + access.length


@inline
def _first_row_after(access: Access, address: int) -> int:
    """Return the first row that ends after `address`; it may be past the last."""
    behind = address - access.start - access.length
    if behind < 0:
        return 0
    return 1 if access.rows == 1 else behind // access.pitch + 1


@routine
def overlap(first: Access, second: Access) -> tuple[int, int]:
    """Return the first range of bytes that both touch; an empty one if there is none."""
    sparse, dense = (first, second) if first.pitch >= second.pitch else (second, first)
    if dense.rows == 1:
        sparse, dense = dense, sparse
    row = _first_row_after(sparse, dense.start)
    # At equal pitches the layout repeats, so two rows show all that there is.
    last_row = least(sparse.rows, row + 2) if sparse.pitch == dense.pitch else sparse.rows
    while row < last_row:
        start = sparse.start + row * sparse.pitch
        other_row = _first_row_after(dense, start)
        if other_row >= dense.rows:
            break
        other = dense.start + other_row * dense.pitch
        if other < start + sparse.length:
            return most(start, other), least(start + sparse.length, other + dense.length)
        row += 1
    return 0, 0


@inline
def absorb(kept: Access, other: Access) -> bool:
    """Grow `kept` to be exactly the union of the two, if one pattern can say that."""
    offset = other.start - kept.start
    if kept.rows == 1:
        if offset >= 0 and end_of(other) <= end_of(kept):
            return True
        if other.rows > 1:
            return False
        if -other.length <= offset <= kept.length:
            start = least(kept.start, other.start)
            set_pattern(kept, start, most(end_of(kept), end_of(other)) - start, 1, 0)
            return True
        if offset > 0 and other.length == kept.length:
            set_pattern(kept, kept.start, kept.length, 2, offset)
            return True
        return False
    if offset < 0 or (other.rows > 1 and other.pitch != kept.pitch):
        return False
    row = offset // kept.pitch
    column = offset - row * kept.pitch
    if row + other.rows <= kept.rows and column + other.length <= kept.length:
        return True
    if column == 0 and other.length == kept.length and row <= kept.rows:
        kept.rows = row + other.rows
        return True
    if row == 0 and other.rows == kept.rows and column <= kept.length:
        set_pattern(kept, kept.start, column + other.length, kept.rows, kept.pitch)
        return True
    return False
