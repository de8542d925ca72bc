"""The tensors of a launch, as the engine's global memory."""

import ctypes
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ascend_sim._base import poison
from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import (
    Array,
    Tensor,
    Unwritten,
    address_of,
    array_of,
    lacks_data,
    spec_of,
)
from ascend_sim._engine.isa.tensors import GlobalAddress
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.storage import FIRST_TENSOR, MAX_TENSORS, Buffer

REGION_SHIFT = 42
MAX_TENSOR_BYTES = 1 << 41


@dataclass(slots=True)
class GlobalArray:
    """One tensor argument."""

    name: str
    spec: Spec
    array: Array | None
    is_fresh: bool
    is_workspace: bool
    given: Tensor
    host: int
    size: int
    """In bytes."""
    start: int = 0
    shadow: Array | None = None
    shadow_base: int = 0
    came_from_empty: bool = False

    def adopt_shadow(self, bits: Array) -> None:
        """Follow which bytes are written in bits that outlive the launch."""
        self.shadow, self.shadow_base, self.came_from_empty = bits, self.start, True

    def unwritten_bytes(self) -> tuple[int, int, int] | None:
        """Return the first run of bytes that is still unwritten, and how many are in all."""
        if self.shadow is None:
            return None
        first, size = self.start - self.shadow_base, self.size
        whole = self.shadow[first // 8 : (first + size + 7) // 8]
        last_bits = (2 << (first + size - 1) % 8) - 1
        if size and whole.item(-1) & last_bits == last_bits and _are_full(whole[:-1]):
            return None
        written = np.unpackbits(whole, bitorder="little")[first % 8 :][:size]
        missing = size - int(np.count_nonzero(written))
        if not missing:
            return None
        start = int(written.argmin())
        return start, start + (int(written[start:].argmax()) or size - start), missing


def _are_full(bits: Array) -> bool:
    """`argmin` starts several times faster than `min`."""
    return not bits.size or bits.item(bits.argmin()) == 0xFF


def _describe(name: str, value: object) -> GlobalArray:
    if isinstance(value, Unwritten):
        tensor, is_fresh, is_workspace = value.tensor, True, value.is_workspace
    else:
        tensor, is_fresh, is_workspace = value, False, "workspace" in name.lower()
    spec = spec_of(tensor)
    size = spec.nbytes
    array = None if lacks_data(tensor) else array_of(tensor)
    if array is not None and not array.flags.c_contiguous:
        raise UsageError(
            f"{name} is not contiguous (shape {array.shape}, strides {array.strides}); "
            "a kernel sees flat memory, so pass a contiguous copy"
        )
    if size > MAX_TENSOR_BYTES:
        raise UsageError(f"{name} has {size:,} bytes; the limit is {MAX_TENSOR_BYTES:,}")
    host = 0 if array is None else address_of(array)
    return GlobalArray(name, spec, array, is_fresh, is_workspace, tensor, host, size)


def _regions(tensors: list[GlobalArray]) -> list[list[GlobalArray]]:
    """Group the tensors that share host memory, so that they share addresses too."""
    regions: dict[int, list[GlobalArray]] = {}
    first = end = 0
    for host, position in sorted([(tensor.host, n) for n, tensor in enumerate(tensors)]):
        members = regions.pop(first) if host and host < end else []
        first = min(first, position) if members else position
        regions[first] = [*members, tensors[position]]
        end = max(end, host and host + tensors[position].size)
    return [regions[position] for position in sorted(regions)]


@lru_cache(maxsize=1024)
def _pointer(start: int, size: int, dtype: str, owner: int) -> GlobalAddress:
    return GlobalAddress._of(start, start + size, tags.tag_of(as_dtype(dtype)), owner)


class GlobalMemory:
    """Gives each tensor argument its addresses."""

    def __init__(self, given: dict[str, object]) -> None:
        if len(given) > MAX_TENSORS:
            raise UsageError(f"a kernel takes at most {MAX_TENSORS} tensors, not {len(given)}")
        self.tensors = list(map(_describe, given, given.values()))
        lacks_arrays = [tensor.array is None for tensor in self.tensors]
        self.is_shape_only = any(lacks_arrays)
        self.has_values = not (self.is_shape_only and all(lacks_arrays))
        self._regions = _regions(self.tensors)
        for number, region in enumerate(self._regions, 1):
            for tensor in region:
                tensor.start = (number << REGION_SHIFT) + tensor.host - region[0].host
        self.pointers = {
            tensor.name: _pointer(tensor.start, tensor.size, tensor.spec.dtype.name, owner)
            for owner, tensor in enumerate(self.tensors, FIRST_TENSOR)
        }

    @property
    def largest_owner(self) -> int:
        """The first of the largest tensors, leaving workspaces aside."""
        sizes = [-1 if tensor.is_workspace else tensor.size for tensor in self.tensors]
        return FIRST_TENSOR + sizes.index(max(sizes)) if sizes else -1

    def tensor(self, owner: int) -> GlobalArray | None:
        index = owner - FIRST_TENSOR
        return self.tensors[index] if 0 <= index < len(self.tensors) else None

    def buffers(self, *, check: bool) -> ctypes.Array[Buffer]:
        """Return the engine's entries for the tensors."""
        buffers = (Buffer * max(len(self.tensors), 1))()
        for region in self._regions:
            if check and not self.is_shape_only:
                _give_shadow(region)
            is_read_only = all(map(_is_read_only, region))
            for tensor in region:
                pointer = self.pointers[tensor.name]
                buffer = buffers[pointer._owner - FIRST_TENSOR]
                _fill_in(buffer, tensor)
                buffer.dtype = pointer._dtype
                buffer.is_shared = len(region) > 1
                buffer.is_read_only = is_read_only
        return buffers


def _is_read_only(tensor: GlobalArray) -> bool:
    return tensor.array is not None and not tensor.array.flags.writeable


def _fill_in(buffer: Buffer, tensor: GlobalArray) -> None:
    buffer.start = tensor.start
    buffer.end = tensor.start + tensor.size
    buffer.host = tensor.host - tensor.start
    buffer.signature = 1 << (tensor.start >> REGION_SHIFT) % 63
    buffer.is_global = True
    buffer.is_workspace = tensor.is_workspace
    if tensor.shadow is not None:
        buffer.shadow = address_of(tensor.shadow)
        buffer.shadow_base = tensor.shadow_base
    if tensor.array is None:
        buffer.unknown_start, buffer.unknown_end = buffer.start, buffer.end


def _give_shadow(region: list[GlobalArray]) -> None:
    first = region[0]
    if first.shadow is not None:
        return
    size = max([tensor.host + tensor.size for tensor in region]) - first.host
    is_poisoned = not first.is_fresh and poison.came_from_empty(first.host)
    if size == 0 or not (first.is_fresh or is_poisoned or any(t.is_workspace for t in region)):
        return
    shadow = np.zeros(size // 64 + 2, np.uint64).view(np.uint8)
    if is_poisoned:
        whole = np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(first.host))
        bits = poison.written_bits(
            whole.view(first.spec.dtype.numpy) if len(region) == 1 else whole
        )
        shadow[: bits.size] = bits
    elif not first.is_fresh:
        shadow[:] = 0xFF
    for tensor in region:
        tensor.shadow = shadow
        tensor.shadow_base = first.start
        tensor.came_from_empty = is_poisoned
