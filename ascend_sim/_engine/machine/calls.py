"""The calls that led to a line of a Python kernel.

A site is the address of a text, with a context in its high bits. A context is the place, in one
table for the whole process, of the site of the call that is running.
"""

import numpy as np
from llvmlite import ir as llir
from numba.core import types

from ascend_sim._base.tensors import address_of
from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.memory import shift_down, words
from ascend_sim._compile.routines import export, exported, inline, routine
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.machine.current import current_core

_CONTEXT_SHIFT = 48
_PLACE_BITS = 15
_PROBES = 32
_MIXER = 0x1E37_79B9_7F4A_7C15

_table = np.zeros((1 << _PLACE_BITS), np.int64)
_table[0] = -1  # Context 0 is the launched kernel.
export("calls", address_of(_table))


@inline
def text_of(site: int) -> int:
    return site & (1 << _CONTEXT_SHIFT) - 1


def caller_of(site: int) -> int:
    """Return the site of the call that a site is in, or 0."""
    place = site >> _CONTEXT_SHIFT
    return int(_table[place]) if place else 0


@primitive(lambda at: at.builder.ptrtoint(exported(at, "calls"), WORD), types.int64)
def _table_address() -> int: ...


def _emit_claim(at: Emitter, address: llir.Value, site: llir.Value) -> llir.Value:
    place = at.builder.inttoptr(address, WORD.as_pointer())
    return at.builder.extract_value(at.builder.cmpxchg(place, WORD(0), site, "seq_cst"), 0)


@primitive(_emit_claim, types.int64)
def _claim(address: int, site: int) -> int:
    """Store a site in a word that is empty, and return what the word held."""


@inline
def _first_place(site: int) -> int:
    return shift_down(site * _MIXER, 64 - _PLACE_BITS)


@inline
def enter_call(text: int) -> int:
    """Enter a subroutine from the line that a text names, and return the context to go back to."""
    core = current_core()
    outer = core.context
    place = _first_place(text | outer)
    is_known = words(_table_address())[place] == text | outer
    core.context = place << _CONTEXT_SHIFT if is_known else context_within(text | outer)
    return outer


@routine
def context_within(site: int) -> int:
    """Return the context of a call. Once the table is full, that is its caller's."""
    for probe in range(_PROBES):
        place = _first_place(site) + probe & (1 << _PLACE_BITS) - 1
        held = words(_table_address())[place] or _claim(_table_address() + 8 * place, site)
        if held == 0 or held == site:
            return place << _CONTEXT_SHIFT
    return site >> _CONTEXT_SHIFT << _CONTEXT_SHIFT
