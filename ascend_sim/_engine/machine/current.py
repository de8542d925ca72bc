"""How an instruction finds the core that its host thread is running."""

import ctypes

from llvmlite import ir as llir
from numba.core import cgutils

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import ADDRESS, RefType
from ascend_sim._compile.routines import export, exported
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.machine.growing import python_api
from ascend_sim._engine.machine.state import Core

# CPython's thread-specific storage works without the GIL, on every platform.
python_api.PyThread_tss_alloc.restype = ctypes.c_void_p
python_api.PyThread_tss_get.restype = ctypes.c_void_p
_KEY = ctypes.c_void_p(python_api.PyThread_tss_alloc())
python_api.PyThread_tss_create(_KEY)
export("core_key", _KEY.value or 0)
export("get_core", ctypes.cast(python_api.PyThread_tss_get, ctypes.c_void_p).value or 0)


def attach(core: Core | None) -> None:
    """Make `core` the one that this thread's instructions run on."""
    python_api.PyThread_tss_set(_KEY, None if core is None else ctypes.byref(core))


def attached() -> Core | None:
    address = python_api.PyThread_tss_get(_KEY)
    return Core.from_address(address) if address else None


def emit_current_core(at: Emitter) -> llir.Value:
    key = exported(at, "core_key")
    signature = llir.FunctionType(ADDRESS, [key.type])
    lookup = cgutils.get_or_insert_function(at.builder.module, signature, "ascend_sim.get_core")
    # The answer never changes within a call, so LLVM may hoist and merge the look-ups.
    lookup.attributes.add("readnone")
    lookup.attributes.add("nounwind")
    return at.builder.call(lookup, [key])


@primitive(emit_current_core, RefType(Core))
def current_core() -> Core: ...
