"""Loading any of the three floats as float32."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalTensor, LocalTensor, RoundMode, TPipe, TQue
from ascend_sim.asc.ext import has_data_copy_pad
from ascend_sim.kernels.common.moves import BLOCK_BYTES, MAX_COPY_ROWS, load, load_rows, round_up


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
    """Load rows as `fetch` does, each after `lead` zeros and filled to whole blocks with more.

    On 310P and 910, `lead` must be 0, and the filling is junk.
    """
    size = src.dtype.sizeof()
    pitch = round_up(lead + columns, BLOCK_BYTES // size)
    slot = inlet.que.alloc_tensor(src.dtype)
    if pitch == columns == src_pitch:
        load(slot, src, rows * pitch)
    elif has_data_copy_pad():
        zeros = asc.DataCopyPadExtParams(src.dtype, True, lead, pitch - lead - columns, 0)
        for first in range(0, rows, MAX_COPY_ROWS):
            count = min(rows - first, MAX_COPY_ROWS)
            params = asc.DataCopyExtParams(count, columns * size, (src_pitch - columns) * size)
            asc.data_copy_pad(slot[first * pitch :], src[first * src_pitch :], params, zeros)
    else:
        load_rows(slot, pitch, src, src_pitch, rows, columns)
    return _widened(inlet, slot, rows * pitch)
