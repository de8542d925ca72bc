"""Arrays on the C heap that grow as the engine appends to them."""

import ctypes

from ascend_sim._compile.layouts import Layout, layout
from ascend_sim._compile.memory import most, reallocate
from ascend_sim._compile.routines import export, routine


@layout
class Vector(Layout):
    """A growing array on the C heap."""

    data: int
    count: int
    capacity: int


@routine
def reserve(vector: Vector, count: int, item_bytes: int) -> None:
    """Make room for `count` items in all."""
    if count > vector.capacity:
        capacity = most(count, 2 * vector.capacity)
        data = reallocate(vector.data, capacity * item_bytes)
        if data == 0:
            raise MemoryError
        vector.data = data
        vector.capacity = capacity


@routine
def append(vector: Vector, item_bytes: int) -> int:
    """Return the address of a new last item."""
    reserve(vector, vector.count + 1, item_bytes)
    vector.count += 1
    return vector.data + (vector.count - 1) * item_bytes


python_api = ctypes.PyDLL(None, handle=ctypes.pythonapi._handle)
export("realloc", ctypes.cast(python_api.PyMem_RawRealloc, ctypes.c_void_p).value or 0)
