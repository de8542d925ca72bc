"""Host threads that wait, in compiled code and each with a core, for a launch to take them on."""

from collections.abc import Callable

from numba.core import types

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.memory import address_of
from ascend_sim._compile.routines import call_host, inline, routine
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.locks import acquire, release
from ascend_sim._engine.machine.state import Core

NO_THREAD = -1
_MOST_IDLE = 96
cores: Callable[[int], Pointer[Core]] = pointer_to(Core)
_launches: Callable[[int], Pointer[Shared]] = pointer_to(Shared)


@primitive(lambda at, launch: call_host(at, "start_thread", launch), types.int64)
def _start_thread(launch: int) -> int:
    """Return the address of a new thread's core, or `NO_THREAD`."""


@inline
def enlist(shared: Shared, core: Core) -> None:
    core.shared = _launches(address_of(shared))
    acquire(shared.mutex)
    core.next_core = shared.cores
    shared.cores = address_of(core)
    release(shared.mutex)


@routine
def recruit(shared: Shared) -> bool:
    """Set another thread to work on a launch, and say whether there was one."""
    crew = shared.crew[0]
    acquire(crew.mutex)
    address = crew.idle
    if address:
        crew.idle = cores(address)[0].next_core
        crew.idle_count -= 1
    release(crew.mutex)
    address = address or _start_thread(address_of(shared))
    if address == NO_THREAD:
        return False
    enlist(shared, cores(address)[0])
    release(cores(address)[0].sleep.gate)
    return True


@routine
def dismiss(shared: Shared, are_fit: bool) -> None:
    """Return the threads of a launch that is over to the crew, or else let them end."""
    crew = shared.crew[0]
    acquire(crew.mutex)
    while shared.cores:
        core = cores(shared.cores)[0]
        shared.cores = core.next_core
        core.shared = _launches(0)
        if core.has_thread and are_fit and crew.idle_count < _MOST_IDLE:
            core.next_core = crew.idle
            crew.idle = address_of(core)
            crew.idle_count += 1
        elif core.has_thread:
            release(core.sleep.gate)
    release(crew.mutex)
