"""Lets compiled code leave a call unfinished and come back to it, on the host thread's own stack.

The caller keeps a copy of the frames meanwhile. They return to the addresses that they had, so
stack walks, signal handlers and calls into Python see an ordinary stack.
"""

import sys

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import ADDRESS, WORD
from ascend_sim._compile.units import Emitter

CAN_JUMP = sys.platform != "win32"
"""The long jump of Windows unwinds the frames that it leaves."""
JUMP_WORDS = 64
"""Room for any platform's `jmp_buf`."""

_INT = llir.IntType(32)


class _ReturnsTwice(llir.values.FunctionAttributes):  # type: ignore[misc]
    _known = frozenset(("returns_twice",))


def _emit_mark(at: Emitter, place: llir.Value) -> llir.Value:
    builder = at.builder
    mark = cgutils.get_or_insert_function(
        builder.module, llir.FunctionType(_INT, [WORD]), "_setjmp"
    )
    mark.attributes = _ReturnsTwice(["returns_twice"])
    return builder.icmp_signed("!=", builder.call(mark, [place]), _INT(0))


@primitive(_emit_mark, types.boolean)
def mark_return(place: int) -> bool:
    """Note this point in `JUMP_WORDS` words. Return False now, and True after each jump to it."""


def _emit_jump(at: Emitter, place: llir.Value) -> None:
    signature = llir.FunctionType(llir.VoidType(), [WORD, _INT])
    jump = cgutils.get_or_insert_function(at.builder.module, signature, "_longjmp")
    at.builder.call(jump, [place, _INT(1)])


@primitive(_emit_jump)
def jump_to(place: int) -> None: ...


def _emit_stack_pointer(at: Emitter) -> llir.Value:
    signature = llir.FunctionType(ADDRESS, [])
    save = cgutils.get_or_insert_function(at.builder.module, signature, "llvm.stacksave")
    return at.builder.ptrtoint(at.builder.call(save, []), WORD)


@primitive(_emit_stack_pointer, types.int64)
def stack_pointer() -> int:
    """Return the lowest address of the current frame."""


def _emit_room(at: Emitter, size: llir.Value) -> llir.Value:
    return at.builder.ptrtoint(at.builder.alloca(llir.IntType(8), size), WORD)


@primitive(_emit_room, types.int64)
def stack_room(size: int) -> int:
    """Lengthen the current frame, and return the address of the new bytes."""
