"""The tensors of a launch, as the engine's global memory."""

import ctypes
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ascend_sim._base import poison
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
from ascend_sim._engine.machine.state import FIRST_TENSOR, MAX_TENSORS, Buffer

REGION_SHIFT = 42
MAX_TENSOR_BYTES = 1 << 41


@dataclass
class GlobalArray:
    """One tensor argument."""

    name: str
    spec: Spec
    array: Array | None
    is_fresh: bool
    is_workspace: bool
    given: Tensor = None
    start: int = 0
    shadow: Array | None = None
    shadow_base: int = 0
    came_from_empty: bool = False

    @cached_property
    def host(self) -> int:
        return 0 if self.array is None else address_of(self.array)

    def adopt_shadow(self, bits: Array) -> None:
        """Follow which bytes are written in bits that outlive the launch."""
        self.shadow, self.shadow_base, self.came_from_empty = bits, self.start, True

    def unwritten_bytes(self) -> tuple[int, int, int] | None:
        """Return the first run of bytes that is still unwritten, and how many are in all."""
        if self.shadow is None:
            return None
        first, size = self.start - self.shadow_base, self.spec.nbytes
        whole = self.shadow[first // 8 : (first + size + 7) // 8]
        edges = np.unpackbits(whole[-1:], bitorder="little")[: (first + size - 1) % 8 + 1]
        if first % 8 == 0 and edges.all() and whole[:-1].min(initial=0xFF) == 0xFF:
            return None
        written = np.unpackbits(whole, bitorder="little")[first % 8 :][:size]
        missing = size - int(np.count_nonzero(written))
        start = int(written.argmin())
        return (
            (start, start + (int(written[start:].argmax()) or size - start), missing)
            if missing
            else None
        )


def _describe(name: str, value: object) -> GlobalArray:
    is_fresh = isinstance(value, Unwritten)
    is_workspace = (
        value.is_workspace if isinstance(value, Unwritten) else "workspace" in name.lower()
    )
    tensor = value.tensor if isinstance(value, Unwritten) else value
    spec = spec_of(tensor)
    array = None if lacks_data(tensor) else array_of(tensor)
    if array is not None and not array.flags.c_contiguous:
        raise UsageError(
            f"{name} is not contiguous (shape {array.shape}, strides {array.strides}); "
            "a kernel sees flat memory, so pass a contiguous copy"
        )
    if spec.nbytes > MAX_TENSOR_BYTES:
        raise UsageError(f"{name} has {spec.nbytes:,} bytes; the limit is {MAX_TENSOR_BYTES:,}")
    return GlobalArray(name, spec, array, is_fresh, is_workspace, tensor)


def _regions(tensors: list[GlobalArray]) -> list[list[GlobalArray]]:
    """Group the tensors that share host memory, so that they share addresses too."""
    regions: list[list[GlobalArray]] = []
    end = 0
    for tensor in sorted(tensors, key=lambda tensor: tensor.host):
        if tensor.array is not None and tensor.host < end:
            regions[-1].append(tensor)
        else:
            regions.append([tensor])
        end = max(end, tensor.host + tensor.spec.nbytes if tensor.host else 0)
    position = {id(tensor): index for index, tensor in enumerate(tensors)}
    return sorted(regions, key=lambda region: min(position[id(tensor)] for tensor in region))


class GlobalMemory:
    """Gives each tensor argument its addresses."""

    def __init__(self, given: dict[str, object]) -> None:
        if len(given) > MAX_TENSORS:
            raise UsageError(f"a kernel takes at most {MAX_TENSORS} tensors, not {len(given)}")
        self.tensors = [_describe(name, value) for name, value in given.items()]
        self.is_shape_only = any(tensor.array is None for tensor in self.tensors)
        self.has_values = not self.tensors or any(t.array is not None for t in self.tensors)
        self._regions = _regions(self.tensors)
        for index, region in enumerate(self._regions):
            for tensor in region:
                tensor.start = (index + 1 << REGION_SHIFT) + tensor.host - region[0].host
        self.pointers = {
            tensor.name: GlobalAddress._of(
                tensor.start,
                tensor.start + tensor.spec.nbytes,
                tags.tag_of(tensor.spec.dtype),
                owner,
            )
            for owner, tensor in enumerate(self.tensors, FIRST_TENSOR)
        }

    @property
    def largest_owner(self) -> int:
        """The first of the largest tensors, leaving workspaces aside."""
        sizes = [-1 if tensor.is_workspace else tensor.spec.nbytes for tensor in self.tensors]
        return FIRST_TENSOR + sizes.index(max(sizes)) if sizes else -1

    def tensor(self, owner: int) -> GlobalArray | None:
        index = owner - FIRST_TENSOR
        return self.tensors[index] if 0 <= index < len(self.tensors) else None

    def buffers(self, *, check: bool) -> ctypes.Array[Buffer]:
        """Return the engine's entries for the tensors."""
        if check and not self.is_shape_only:
            for region in self._regions:
                _give_shadow(region)
        read_only = {
            id(tensor)
            for region in self._regions
            if all(
                tensor.array is not None and not tensor.array.flags.writeable for tensor in region
            )
            for tensor in region
        }
        buffers = (Buffer * max(len(self.tensors), 1))()
        for tensor, buffer in zip(self.tensors, buffers, strict=False):
            buffer.start = tensor.start
            buffer.end = tensor.start + tensor.spec.nbytes
            buffer.host = tensor.host - tensor.start
            buffer.signature = 1 << (tensor.start >> REGION_SHIFT) % 63
            buffer.is_global = True
            buffer.is_read_only = id(tensor) in read_only
            buffer.is_workspace = tensor.is_workspace
            buffer.dtype = tags.tag_of(tensor.spec.dtype)
            if tensor.shadow is not None:
                buffer.shadow = address_of(tensor.shadow)
                buffer.shadow_base = tensor.shadow_base
            if tensor.array is None:
                buffer.unknown_start, buffer.unknown_end = buffer.start, buffer.end
        return buffers


def _give_shadow(region: list[GlobalArray]) -> None:
    first = region[0]
    if first.shadow is not None:
        return
    size = max(tensor.host + tensor.spec.nbytes for tensor in region) - first.host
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
