"""Loading any of the three floats as float32."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalTensor, LocalTensor, RoundMode, TPipe, TQue
from ascend_sim.kernels.common.moves import (
    load,
    load_filled_rows,
)


class Inlet(NamedTuple):
    """A queue of slots in a tensor's type, and the buffer that a 16-bit slot is widened into."""

    que: TQue
    wide: LocalTensor


@asc.jit
def floats(pipe: TPipe, elems: int) -> LocalTensor:
    """Allocate a float32 buffer; none if `elems` is 0."""
    if elems == 0:
        return asc.LocalTensor(asc.float32)
    floats_buf = asc.TBuf()
    pipe.init_buffer(floats_buf, elems * asc.float32.sizeof())
    return floats_buf.get(asc.float32)


@asc.jit
def _widened(inlet: Inlet, slot: LocalTensor, count: int) -> tuple[LocalTensor, LocalTensor]:
    inlet.que.enque(slot)
    slot = inlet.que.deque(slot.dtype)
    if slot.dtype == asc.float32:
        return slot, slot
    asc.cast(inlet.wide, slot, RoundMode.CAST_NONE, count)
    return slot, inlet.wide


@asc.jit
def fetch(inlet: Inlet, src: GlobalTensor, count: int) -> tuple[LocalTensor, LocalTensor]:
    """Load elements. Return the slot to free, and its values in float32."""
    slot = inlet.que.alloc_tensor(src.dtype)
    load(slot, src, count)
    return _widened(inlet, slot, count)


@asc.jit
def fetch_rows(
    inlet: Inlet, src: GlobalTensor, src_pitch: int, rows: int, columns: int, lead: int
) -> tuple[LocalTensor, LocalTensor]:
    """Load rows as `load_filled_rows` does, and return what `fetch` does."""
    slot = inlet.que.alloc_tensor(src.dtype)
    pitch = load_filled_rows(slot, src, src_pitch, rows, columns, lead)
    return _widened(inlet, slot, rows * pitch)
