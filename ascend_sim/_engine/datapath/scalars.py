"""Reads and writes of single elements by the scalar unit."""

from collections.abc import Callable

from llvmlite import ir as llir
from numba.core import types

from ascend_sim._base.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, DType
from ascend_sim._base.operations import Op
from ascend_sim._compile.callees import primitive
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.memory import (
    float32s,
    number,
    parts,
    uint8s,
    uint16s,
    uint32s,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.checks.data_cache import access_through_cache, bypass_cache
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.sweep import begin, note_written, touch_inline
from ascend_sim._engine.machine import polling, tags
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import NO_BUFFER, PipeIndex
from ascend_sim._engine.timing.timeline import time_scalar_access
from ascend_sim._engine.values.lanes import DOUBLE, Lanes
from ascend_sim._engine.values.rounding import decode, encode

_NOT_A_SCALAR = Fault(
    "unsupported",
    "the scalar unit cannot read or write {0:dtype}",
    "use reinterpret_cast to get at the bits",
)


def _decoder(dtype: DType) -> Callable[[int], float]:
    def generate(at: Emitter, bits: llir.Value) -> llir.Value:
        value = decode(Lanes.splat(at.builder, bits, 1).to_int(dtype.bits), dtype).to(DOUBLE)
        return at.builder.extract_element(value.value, WORD(0))

    @primitive(generate, types.float64)
    def decoder(bits: int) -> float: ...

    return decoder


def _encoder(dtype: DType) -> Callable[[float], int]:
    def generate(at: Emitter, value: llir.Value) -> llir.Value:
        bits = encode(Lanes.splat(at.builder, value, 1), dtype).to_int(64)
        return at.builder.extract_element(bits.value, WORD(0))

    @primitive(generate, types.int64)
    def encoder(value: float) -> int: ...

    return encoder


_from_float16, _from_bfloat16 = _decoder(FLOAT16), _decoder(BFLOAT16)
_from_float32, _from_float64 = _decoder(FLOAT32), _decoder(FLOAT64)
_to_float32, _to_float64 = _encoder(FLOAT32), _encoder(FLOAT64)
_to_float16, _to_bfloat16 = _encoder(FLOAT16), _encoder(BFLOAT16)


@inline
def nearest_float16(value: float) -> float:
    return _from_float16(_to_float16(value))


@inline
def peek_bits(host: int, size: int) -> int:
    if size <= 2:
        return uint8s(host)[0] if size == 1 else uint16s(host)[0]
    return uint32s(host)[0] if size == 4 else words(host)[0]


@inline
def poke_bits(host: int, size: int, bits: int) -> None:
    if size == 1:
        uint8s(host)[0] = bits
    elif size == 2:
        uint16s(host)[0] = bits
    elif size == 4:
        uint32s(host)[0] = bits
    else:
        words(host)[0] = bits


@inline
def wrap(value: int, dtype: int) -> int:
    """Return the value that an integer type makes of these bits."""
    unused = 64 - tags.bits_of(dtype)
    signed = value << unused >> unused
    return signed if tags.is_signed(dtype) or unused == 0 else value & ((1 << 64 - unused) - 1)


@inline
def number_of_bits(bits: int, dtype: int) -> Number:
    if not tags.is_float(dtype):
        return number(wrap(bits, dtype), 0.0)
    if tags.bits_of(dtype) == 16:
        return number(0, _from_float16(bits) if dtype == tags.FLOAT16 else _from_bfloat16(bits))
    return number(0, _from_float32(bits) if dtype == tags.FLOAT32 else _from_float64(bits))


@inline
def bits_of_number(value: Number, dtype: int) -> int:
    whole, real = parts(value)
    if not tags.is_float(dtype):
        return whole
    if tags.bits_of(dtype) == 16:
        return _to_float16(real) if dtype == tags.FLOAT16 else _to_bfloat16(real)
    return _to_float32(real) if dtype == tags.FLOAT32 else _to_float64(real)


@routine
def peek(host: int, dtype: int) -> Number:
    return number_of_bits(peek_bits(host, tags.bytes_of(dtype)), dtype)


@routine
def poke(host: int, dtype: int, value: Number) -> None:
    poke_bits(host, tags.bytes_of(dtype), bits_of_number(value, dtype))


@inline
def _aim(core: Core, index: int, is_write: bool) -> None:
    """Issue an access to an element of operand 0."""
    # A vector function has a scalar unit of its own, which is part of pipe V.
    pipe = PipeIndex.V if core.block.vector_depth else PipeIndex.S
    begin(core, Op.SET_VALUE if is_write else Op.GET_VALUE, pipe, 1)
    operand = core.job.operands[0]
    dtypes = core.chip[0].capabilities[Op.GET_VALUE].dtypes
    if operand.owner != NO_BUFFER and not dtypes >> tags.index_of(operand.dtype) & 1:
        report(core, _NOT_A_SCALAR, operand.dtype)
    operand.length = tags.bytes_of(operand.dtype)
    operand.address += index * operand.length


@inline
def _reach(core: Core, is_write: bool, is_cached: bool) -> bool:
    """Check and time the access, and say whether it may go ahead."""
    operand = core.job.operands[0]
    if not touch_inline(core, operand, 1, is_write):
        return False
    buffer = core.buffers[operand.owner]
    if core.settings.check and buffer.is_global and not buffer.is_read_only:
        if is_cached:
            access_through_cache(core, operand, is_write)
        elif core.block.cached_lines:
            bypass_cache(core, core.probe[0])
    if core.settings.timing and not core.block.vector_depth:
        time_scalar_access(core, operand, is_write)
    return True


@routine
def read_element(core: Core, index: int, is_cached: bool = True) -> Number:
    operand = core.job.operands[0]
    _aim(core, index, False)
    may_lag = (core.block.has_flushed or not is_cached) and _starts_waiting(core, operand)
    if not _reach(core, False, is_cached):
        return number(0, 0.0)
    if core.settings.check:
        require_written(core, operand, 1)
    if core.settings.shape_only and is_unknown(core, operand, 1):
        core.is_data_dependent = True
        return number(0, 0.0)
    if may_lag:
        return _before_others(core, operand)
    if operand.dtype == tags.FLOAT32:
        return number(0, float32s(operand.host)[0])
    return peek(operand.host, operand.dtype)


@routine
def _starts_waiting(core: Core, operand: Operand) -> bool:
    """Say whether a read past the cache is the first of what may be a poll of a flag."""
    buffer = core.buffers[operand.owner]
    if not buffer.is_global or buffer.is_read_only or not polling.can_poll(core):
        return False
    core.block.has_flushed = False
    return not polling.poll(core, operand.address)


@routine
def _before_others(core: Core, operand: Operand) -> Number:
    """Return an element as it was before the stores of other cores that nothing orders."""
    bits = peek_bits(operand.host, operand.length)
    found = polling.unordered_post(core, operand.address, False)
    poke_bits(core.scratch, operand.length, polling.posts(found)[0].old_bits if found else bits)
    return peek(core.scratch, operand.dtype)


@routine
def write_element(core: Core, index: int, value: Number, is_cached: bool = True) -> None:
    operand = core.job.operands[0]
    _aim(core, index, True)
    if not _reach(core, True, is_cached):
        return
    buffer = core.buffers[operand.owner]
    if buffer.is_global and polling.can_poll(core):
        polling.post(core, operand, peek_bits(operand.host, operand.length), is_cached)
    buffer.store_site = core.site
    buffer.stored_bytes += operand.length
    note_written(core, operand, 1, not buffer.is_global)
    if not (core.settings.shape_only and buffer.is_global):
        poke(operand.host, operand.dtype, value)
