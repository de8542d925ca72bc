"""Pointers into global memory, and typed views of it and of the UB."""

from numba.core import types

from ascend_sim._base.features import Feature
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.carriers import NO_STOP, Element, Number
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record, Value
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import (
    bits_of_number,
    number_of_bits,
    read_element,
    write_element,
)
from ascend_sim._engine.isa.dtypes import DataType, elements_of
from ascend_sim._engine.isa.enums import CacheMode, CacheRwMode, TPosition
from ascend_sim._engine.isa.forms import brief, form, instruction, mutator, pure
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import buffer_at, place
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import NO_BUFFER
from ascend_sim._engine.threads.accesses import load_bits, store_bits

_FAR = 1 << 50
"""An offset beyond every tensor. Larger ones are cut to it, so that no address wraps around."""

_BOUNDED_SLICE = Fault(
    "unsupported",
    "a tensor's slice has a start only, with no stop or step",
    "write tensor[start:], and give the length to the instruction",
)
NOT_VECTOR_MEMORY = Fault(
    "unsupported",
    "position {0} belongs to the cube unit, which is not modelled",
    "use VECIN, VECOUT or VECCALC",
)


class View(Value):
    """What the engine needs of any tensor: a range of a buffer, and an element type."""

    _address: int
    _end: int
    _dtype: int
    _owner: int

    def _elements(self) -> types.Type | None:
        return None if self._owner == NO_BUFFER else elements_of(self._dtype)

    @property
    @pure
    def dtype(self) -> DataType:
        return DataType._of(self._dtype)

    def __repr__(self) -> str:
        size = (self._end - self._address) * 8 // tags.bits_of(self._dtype)
        return f"<{type(self).__name__} of {size} {tags.dtype_of(self._dtype)}>"


@inline
def bounded(elems: int) -> int:
    return most(-_FAR, least(elems, _FAR))


@inline
def _moved(address: int, dtype: int, elems: int) -> int:
    return bounded(address + (bounded(elems) * tags.bits_of(dtype) >> 3))


@inline
def _start_of(index: slice) -> int:
    if index.stop != NO_STOP or index.step != 1:
        report(current_core(), _BOUNDED_SLICE)
    start: int = index.start
    return start


@inline
def bind(core: Core, slot: int, view: View) -> None:
    """Make a tensor an operand of the next instruction, with contiguous strides."""
    operand = core.job.operands[slot]
    operand.address = view._address
    operand.end = view._end
    operand.dtype = view._dtype
    operand.owner = view._owner
    operand.pitch = REPEAT_BYTES
    operand.block_pitch = BLOCK_BYTES


@inline
def bind_pair(dst: View, src: View) -> Core:
    """Make two tensors the destination and the first source, and return the core."""
    core = current_core()
    bind(core, 0, dst)
    bind(core, 1, src)
    return core


class GlobalAddress(View):
    """A kernel's tensor argument: a typed pointer. `pointer + n` is n elements further on."""

    @instruction
    def __add__(self, elems: int) -> "GlobalAddress":
        address = _moved(self._address, self._dtype, elems)
        return GlobalAddress._of(address, self._end, self._dtype, self._owner)

    @instruction
    def reinterpret_cast(self, dtype: DataType) -> "GlobalAddress":
        """Return the same address with another element type, as a C cast does."""
        return GlobalAddress._of(self._address, self._end, dtype._tag, self._owner)


class GlobalTensor(View):
    """A view of global memory. `tensor[k:]` is the view from element k on."""

    _size: int
    _bypasses_l2: bool

    @instruction
    def __new__(cls) -> "GlobalTensor":
        """Make a tensor that points nowhere until `set_global_buffer` is called."""
        return GlobalTensor._of(0, 0, tags.UINT8, NO_BUFFER, 0, False)

    @mutator
    @instruction
    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int = 0) -> "GlobalTensor":
        """Point at `buffer`. As on the chip, the size is not enforced; the argument's own is."""
        return GlobalTensor._of(
            buffer._address, buffer._end, buffer._dtype, buffer._owner, buffer_size, False
        )

    @mutator
    @instruction
    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> "GlobalTensor":
        """With `CACHE_MODE_DISABLE`, loads through this tensor leave nothing in the L2 cache."""
        bypasses = mode == CacheMode.CACHE_MODE_DISABLE and rw_mode != CacheRwMode.WRITE
        return GlobalTensor._of(
            self._address, self._end, self._dtype, self._owner, self._size, bypasses
        )

    @form
    def __getitem__(self, index: slice) -> "GlobalTensor":
        return _global_view(self, _start_of(index))

    @form
    def __getitem__(self, index: int) -> "GlobalTensor":
        return _global_view(self, index)

    @instruction
    def get_size(self) -> int:
        """Return the size that `set_global_buffer` was given, in elements."""
        return self._size

    @instruction
    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        address = _moved(self._address, self._dtype, offset)
        return GlobalAddress._of(address, self._end, self._dtype, self._owner)

    @brief
    @instruction
    def get_value(self, offset: int) -> Element:
        """Read one element on pipe S, through the core's data cache of 64-byte lines."""
        return _read(self, offset)

    @brief
    @instruction
    def set_value(self, offset: int, value: Number) -> None:
        """Write one element on pipe S. Its whole 64-byte line goes back to memory later."""
        _write(self, offset, value)

    __call__ = get_value


class ShapeInfo(Record):
    """The rows and the columns of a tensor."""

    shape: tuple[int, int]


class LocalTensor(View):
    """A view of the UB. `tensor[k:]` is the view from element k on."""

    @form
    def __new__(
        cls, dtype: DataType, pos: TPosition = TPosition.VECIN, addr: int = 0, tile_size: int = 0
    ) -> "LocalTensor":
        """Place a tensor of `tile_size` elements at byte `addr` of the UB, with no TPipe."""
        core = current_core()
        if not TPosition.VECIN <= pos <= TPosition.VECCALC:
            report(core, NOT_VECTOR_MEMORY, pos)
        require_range(core, "addr", addr, 0, MAX_COUNT)
        require_range(core, "tile_size", tile_size, 0, MAX_COUNT)
        size = (tags.bytes_of(dtype._tag, tile_size) + BLOCK_BYTES - 1) & -BLOCK_BYTES
        owner = place(core, addr, size) if size else NO_BUFFER
        core.buffers[owner].position = pos
        return LocalTensor._of(addr, addr + size, dtype._tag, owner)

    @form
    def __new__(cls) -> "LocalTensor":
        return LocalTensor._of(0, 0, tags.UINT8, NO_BUFFER)

    @form
    def __getitem__(self, index: slice) -> "LocalTensor":
        address = _moved(self._address, self._dtype, _start_of(index))
        return LocalTensor._of(address, self._end, self._dtype, self._owner)

    @form
    def __getitem__(self, index: int) -> "LocalTensor":
        address = _moved(self._address, self._dtype, index)
        return LocalTensor._of(address, self._end, self._dtype, self._owner)

    @instruction
    def get_size(self) -> int:
        """Return the number of elements."""
        return _bytes_of(self) * 8 // tags.bits_of(self._dtype)

    @instruction
    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        """Give the buffer a shape, for a softmax whose tiling has none."""
        buffer = current_core().buffers[self._owner]
        buffer.rows, buffer.columns = shape_info.shape

    @instruction
    def get_length(self) -> int:
        """Return the number of bytes."""
        return _bytes_of(self)

    @instruction
    def get_phy_addr(self, offset: int = 0) -> int:
        """Return the byte address in the UB."""
        return _moved(self._address, self._dtype, offset)

    @mutator
    @instruction
    def set_size(self, size: int = 0) -> "LocalTensor":
        """Make the view `size` elements long. It still cannot reach past its buffer."""
        return _resized(self, _moved(self._address, self._dtype, size))

    @mutator
    @instruction
    def set_buffer_len(self, data_len: int) -> "LocalTensor":
        """Make the view `data_len` bytes long. On 950, it may still reach that many elements."""
        end = self._address + bounded(data_len)
        if not has(current_core(), Feature.REGISTER_VECTOR_UNIT):
            return _resized(self, end)
        reach = most(_moved(self._address, self._dtype, data_len), end)
        return _resized(self, reach, reach - end)

    @mutator
    @instruction
    def set_addr_with_offset(self, src: "LocalTensor", offset: int) -> "LocalTensor":
        """Become the view of `src` from its element `offset` on, and keep this element type."""
        address = _moved(src._address, src._dtype, offset)
        return LocalTensor._of(address, src._end, self._dtype, src._owner)

    @instruction
    def get_position(self) -> int:
        """Return the `TPosition` of the tensor's buffer."""
        return current_core().buffers[self._owner].position

    @instruction
    def set_user_tag(self, tag: int = 0) -> None:
        """Attach a number to the buffer, so that it passes through a queue with the tensor."""
        current_core().buffers[self._owner].user_tag = tag

    @instruction
    def get_user_tag(self) -> int:
        return current_core().buffers[self._owner].user_tag

    @instruction
    def reinterpret_cast(self, dtype: DataType) -> "LocalTensor":
        """Return the same bytes with another element type."""
        return LocalTensor._of(self._address, self._end, dtype._tag, self._owner)

    @instruction
    def get_value(self, index: int) -> Element:
        """Read one element on pipe S. It needs no alignment."""
        return _read(self, index)

    @instruction
    def set_value(self, index: int, value: Number) -> None:
        """Write one element on pipe S, rounded to the tensor's type."""
        _write(self, index, value)

    __call__ = get_value


@routine
def _resized(tensor: LocalTensor, end: int, slack: int = 0) -> LocalTensor:
    buffer = current_core().buffers[tensor._owner]
    if tensor._end != buffer.resized_end:
        buffer.former_end = tensor._end
    buffer.resized_end, buffer.resized_slack = end, slack
    return LocalTensor._of(tensor._address, end, tensor._dtype, tensor._owner)


@inline
def _bytes_of(tensor: LocalTensor) -> int:
    buffer = current_core().buffers[tensor._owner]
    slack = buffer.resized_slack if tensor._end == buffer.resized_end else 0
    return tensor._end - slack - tensor._address


@routine
def tensor_at(address: int, dtype: int) -> LocalTensor:
    """Return the rest of the latest buffer that holds an address of the UB."""
    core = current_core()
    owner = buffer_at(core, address)
    return LocalTensor._of(address, core.buffers[owner].end, dtype, owner)


@inline
def _global_view(tensor: GlobalTensor, start: int) -> GlobalTensor:
    address = _moved(tensor._address, tensor._dtype, start)
    size = most(tensor._size - start, 0)
    return GlobalTensor._of(
        address, tensor._end, tensor._dtype, tensor._owner, size, tensor._bypasses_l2
    )


@inline
def _read(tensor: View, index: int) -> Element:
    core = current_core()
    if core.block.is_in_threads:
        address, size = _moved(tensor._address, tensor._dtype, index), tags.bytes_of(tensor._dtype)
        bits = load_bits(core, tensor._owner, address, size, tags.is_float(tensor._dtype))
        return number_of_bits(bits, tensor._dtype)
    bind(core, 0, tensor)
    return read_element(core, bounded(index))


@inline
def _write(tensor: View, index: int, value: Number) -> None:
    core = current_core()
    if core.block.is_in_threads:
        address, size = _moved(tensor._address, tensor._dtype, index), tags.bytes_of(tensor._dtype)
        store_bits(core, tensor._owner, address, size, bits_of_number(value, tensor._dtype))
        return
    bind(core, 0, tensor)
    write_element(core, bounded(index), value)
