"""What the engine knows while a vector function runs."""

import ctypes
from collections.abc import Callable
from typing import Annotated

from ascend_sim._base.operations import Op
from ascend_sim._compile.layouts import Layout, Pointer, layout, offset_of, pointer_to
from ascend_sim._compile.memory import address_of
from ascend_sim._compile.routines import inline
from ascend_sim._engine.machine.state import Core, Job
from ascend_sim._engine.machine.storage import Origin

VECTOR_BYTES = 256
MASK_BYTES = VECTOR_BYTES // 8
MASK_WORDS = MASK_BYTES // 8
ALIGNMENT = 64
STREAMS = 32
MAKERS = 256
"""The lines of one Python function, with its helpers, that may make registers."""
GENERATIONS = 8
"""The registers from one such line that are alive together."""


@layout
class Register(Layout):
    """The engine's own are wide enough for a pair. A kernel's end where their data does."""

    serial: int
    padding: Annotated[Pointer[int], 7]
    """The host is much slower with data that lies across its cache lines."""
    origin: Origin
    """Where its unwritten bytes came from. A site of 0 means that nothing has written it."""
    written: Annotated[Pointer[int], 2 * MASK_WORDS]
    """A bit for each byte of a vector, or for each bit of a mask."""
    data: Annotated[Pointer[int], (2 * VECTOR_BYTES + ALIGNMENT) // 8]


REGISTER_HEAD_BYTES = offset_of(Register, "data")
REGISTER_PITCH = REGISTER_HEAD_BYTES + VECTOR_BYTES


@layout
class Stream(Layout):
    """The range of a buffer that one line has been loading or storing."""

    site: int
    owner: int
    dtype: int
    is_write: bool
    start: int
    end: int


@layout
class Storer(Layout):
    """The last store into a vector's length of the UB."""

    site: int
    register: int


@layout
class Maker(Layout):
    site: int
    function: int
    made: int


@layout
class RegisterUnit(Layout):
    result: Register
    zeros: Register
    joined: Annotated[Pointer[Register], 3]
    """Operands that are pairs, with their elements in one piece."""
    spare: Annotated[Pointer[Register], 4]
    job: Job
    active: Annotated[Pointer[int], 2 * MASK_WORDS]
    """The bytes of the lanes that the mask in hand selects."""
    decided: Annotated[Pointer[int], 2 * MASK_WORDS]
    """The bytes of the lanes whose mask bit is written."""
    function: int
    """The number of the vector function that is running."""
    site: int
    serial: int
    open_streams: int
    """A bit for each of `streams` that is in use."""
    streams: Annotated[Pointer[Stream], STREAMS]
    unordered: int
    """The address of a bit for each byte of the UB, set if stored since the last barrier."""
    unordered_start: int
    unordered_end: int
    storers: Pointer[Storer]
    held_tails: int
    """The unaligned stores whose last bytes still wait in a register."""
    held_site: int
    squeezed_bytes: int
    has_unknowns: bool
    """In a shape-only launch, whether the function has loaded values that were not computed."""
    loads: int
    stores: int
    cycles: Annotated[Pointer[float], len(Op)]
    makers: Annotated[Pointer[Maker], MAKERS]
    pool: int
    """The address of the registers that Python kernels make."""


UNIT_BYTES = ctypes.sizeof(RegisterUnit)
registers: Callable[[int], Pointer[Register]] = pointer_to(Register)
storers: Callable[[int], Pointer[Storer]] = pointer_to(Storer)
_units: Callable[[int], Pointer[RegisterUnit]] = pointer_to(RegisterUnit)


@inline
def aligned(address: int) -> int:
    return (address + ALIGNMENT - 1) & -ALIGNMENT


@inline
def unit_of(core: Core) -> RegisterUnit:
    return _units(aligned(core.register_unit.data))[0]


@inline
def bytes_at(register: Register, offset: int = 0) -> int:
    return address_of(register.data) + offset
