"""Copies in units of elements, and the small helpers that most kernels need."""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor

BLOCK_BYTES = 32
MAX_COPY_ROWS = 4095


@asc.jit
def round_up(value: int, multiple: int) -> int:
    return (value + multiple - 1) // multiple * multiple


@asc.jit
def global_tensor(address: GlobalAddress) -> GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def order(event: HardEvent) -> None:
    """Make one pipe wait for all that another has been given so far."""
    event_id = asc.get_tpipe_ptr().fetch_event_id(event)
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


@asc.jit
def load(dst: LocalTensor, src: GlobalTensor, count: int) -> None:
    params = asc.DataCopyExtParams(1, count * src.dtype.sizeof())
    asc.data_copy_pad(dst, src, params, asc.DataCopyPadExtParams(src.dtype))


@asc.jit
def store(dst: GlobalTensor, src: LocalTensor, count: int) -> None:
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, count * dst.dtype.sizeof()))


@asc.jit
def load_rows(
    dst: LocalTensor, dst_pitch: int, src: GlobalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    """Load a matrix. `dst_pitch` is whole blocks."""
    size = src.dtype.sizeof()
    gm_gap = (src_pitch - columns) * size
    ub_gap = (dst_pitch - columns) * size // BLOCK_BYTES
    for first in range(0, rows, MAX_COPY_ROWS):
        count = min(rows - first, MAX_COPY_ROWS)
        asc.data_copy_pad(
            dst[first * dst_pitch :],
            src[first * src_pitch :],
            asc.DataCopyExtParams(count, columns * size, gm_gap, ub_gap),
            asc.DataCopyPadExtParams(src.dtype),
        )


@asc.jit
def store_rows(
    dst: GlobalTensor, dst_pitch: int, src: LocalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    """Store a matrix. `src_pitch` is whole blocks."""
    size = dst.dtype.sizeof()
    ub_gap = (src_pitch - columns) * size // BLOCK_BYTES
    gm_gap = (dst_pitch - columns) * size
    for first in range(0, rows, MAX_COPY_ROWS):
        count = min(rows - first, MAX_COPY_ROWS)
        params = asc.DataCopyExtParams(count, columns * size, ub_gap, gm_gap)
        asc.data_copy_pad(dst[first * dst_pitch :], src[first * src_pitch :], params)
