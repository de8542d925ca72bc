"""CPython's own locks, which work without the GIL on every platform."""

import ctypes

from llvmlite import ir as llir
from numba.core import types

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.routines import call_c, export
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.machine.growing import python_api

_ACQUIRED = 1

python_api.PyThread_allocate_lock.restype = ctypes.c_void_p
export("acquire", ctypes.cast(python_api.PyThread_acquire_lock_timed, ctypes.c_void_p).value or 0)
export("release", ctypes.cast(python_api.PyThread_release_lock, ctypes.c_void_p).value or 0)


def new_lock(*, is_held: bool) -> int:
    lock: int = python_api.PyThread_allocate_lock()
    if is_held:
        python_api.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
    return lock


def free_lock(lock: int) -> None:
    python_api.PyThread_free_lock(ctypes.c_void_p(lock))


def _emit_acquire(at: Emitter, lock: llir.Value, microseconds: llir.Value) -> llir.Value:
    status = call_c(at, "ascend_sim.acquire", lock, microseconds, lock.type(0))
    narrow = at.builder.trunc(status, llir.IntType(32))
    return at.builder.icmp_signed("==", narrow, narrow.type(_ACQUIRED))


@primitive(_emit_acquire, types.boolean)
def acquire_within(lock: int, microseconds: int) -> bool: ...


@primitive(lambda at, lock: _emit_acquire(at, lock, lock.type(-1)), types.boolean)
def acquire(lock: int) -> bool: ...


@primitive(lambda at, lock: call_c(at, "ascend_sim.release", lock), types.int64)
def release(lock: int) -> int: ...
