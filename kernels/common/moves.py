"""Copies in units of elements, and the small helpers that most kernels need."""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, PipeID
from ascend_sim.asc.ext import has_data_copy_pad, move_scalars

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
def global_bytes(address: GlobalAddress) -> GlobalTensor:
    return global_tensor(address.reinterpret_cast(asc.uint8))


@asc.jit
def order(event: HardEvent) -> None:
    """Make one pipe wait for all that another has been given so far."""
    event_id = asc.get_tpipe_ptr().fetch_event_id(event)
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


@asc.jit
def load(dst: LocalTensor, src: GlobalTensor, count: int) -> None:
    """Load any number of elements. On 310P and 910 the scalar unit fetches the last part block."""
    if has_data_copy_pad():
        params = asc.DataCopyExtParams(1, count * src.dtype.sizeof())
        asc.data_copy_pad(dst, src, params, asc.DataCopyPadExtParams(src.dtype))
        return
    tail = count % (BLOCK_BYTES // src.dtype.sizeof())
    whole = count - tail
    if whole > 0:
        asc.data_copy(dst, src, whole)
    move_scalars(dst[whole:], src[whole:], tail)


@asc.jit
def store(dst: GlobalTensor, src: LocalTensor, count: int) -> None:
    """Store any number of elements, and nothing beyond them.

    310P and 910 copy only whole blocks, so there, unless `count` is such:
    - the last 32 bytes are stored again, which rules out atomic mode, and they are put together
      in the last block of `src`, which loses what it held beyond `count`;
    - less than one block goes through the data cache, so no later copy and no other core may
      write to the same 64-byte line.
    """
    if has_data_copy_pad():
        asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, count * dst.dtype.sizeof()))
        return
    per_block = BLOCK_BYTES // dst.dtype.sizeof()
    tail = count % per_block
    whole = count - tail
    if whole == 0:
        move_scalars(dst, src, count)
        return
    asc.data_copy(dst, src, whole)
    if tail > 0:
        last_block, repeated = src[whole:], per_block - tail
        move_scalars(last_block, src[whole - repeated :], per_block)
        asc.pipe_barrier(PipeID.PIPE_MTE3)
        asc.data_copy(dst[whole - repeated :], last_block, per_block)
        move_scalars(last_block, last_block[repeated:], tail)


@asc.jit
def load_rows(
    dst: LocalTensor, dst_pitch: int, src: GlobalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    """Load a matrix. `dst_pitch` is whole blocks."""
    if not has_data_copy_pad():
        for row in range(rows):
            load(dst[row * dst_pitch :], src[row * src_pitch :], columns)
        return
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
def load_filled_rows(
    dst: LocalTensor, src: GlobalTensor, src_pitch: int, rows: int, columns: int, lead: int
) -> int:
    """Load rows, each after `lead` zeros and filled to whole blocks with more. Return their pitch.

    On 310P and 910, `lead` must be 0, and the filling is junk.
    """
    size = src.dtype.sizeof()
    pitch = round_up(lead + columns, BLOCK_BYTES // size)
    if pitch == columns == src_pitch:
        load(dst, src, rows * pitch)
    elif has_data_copy_pad():
        zeros = asc.DataCopyPadExtParams(src.dtype, True, lead, pitch - lead - columns, 0)
        for first in range(0, rows, MAX_COPY_ROWS):
            count = min(rows - first, MAX_COPY_ROWS)
            params = asc.DataCopyExtParams(count, columns * size, (src_pitch - columns) * size)
            asc.data_copy_pad(dst[first * pitch :], src[first * src_pitch :], params, zeros)
    else:
        load_rows(dst, pitch, src, src_pitch, rows, columns)
    return pitch


@asc.jit
def store_rows(
    dst: GlobalTensor, dst_pitch: int, src: LocalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    """Store a matrix. `src_pitch` is whole blocks."""
    if not has_data_copy_pad():
        for row in range(rows):
            store(dst[row * dst_pitch :], src[row * src_pitch :], columns)
        return
    size = dst.dtype.sizeof()
    ub_gap = (src_pitch - columns) * size // BLOCK_BYTES
    gm_gap = (dst_pitch - columns) * size
    for first in range(0, rows, MAX_COPY_ROWS):
        count = min(rows - first, MAX_COPY_ROWS)
        params = asc.DataCopyExtParams(count, columns * size, ub_gap, gm_gap)
        asc.data_copy_pad(dst[first * dst_pitch :], src[first * src_pitch :], params)
