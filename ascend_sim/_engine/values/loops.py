"""The vector loops. Each is generated from its formula when a kernel first needs it."""

import ctypes

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir as llir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.operations import Op
from ascend_sim._base.tensors import address_of
from ascend_sim._compile import objects
from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import ADDRESS, WORD, offset_of
from ascend_sim._compile.routines import (
    ENGINE_SOURCES,
    bound_on_demand,
    export,
    exported,
    host_function,
    inline,
)
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.launch import DTYPE_COUNT
from ascend_sim._engine.machine.state import Job, Operand
from ascend_sim._engine.values.folds import FOLDS, fold_repeat
from ascend_sim._engine.values.formulas import FORMULAS
from ascend_sim._engine.values.lanes import DOUBLE
from ascend_sim._engine.values.steps import LANES, Row, Step, Variant

_FLAG_VALUES = 64
_LOOP = llir.FunctionType(llir.VoidType(), [ADDRESS])
_addresses = np.zeros((len(Op), _FLAG_VALUES, DTYPE_COUNT, DTYPE_COUNT), np.int64)
"""Sparse: only the pages of the loops in use are ever touched."""


def _step_through(builder: llir.IRBuilder, op: Op, variant: Variant, row: Row) -> None:
    in_full_steps = builder.and_(row.count, WORD(-LANES))
    with cgutils.for_range_slice(builder, WORD(0), in_full_steps, WORD(LANES)) as (position, _):
        step = Step(builder, variant, row, position, is_tail=False)
        step.store(FORMULAS[op](step))
    with builder.if_then(builder.icmp_signed("<", in_full_steps, row.count)):
        step = Step(builder, variant, row, in_full_steps, is_tail=True)
        step.store(FORMULAS[op](step))


def _generate(op: Op, variant: Variant) -> llvm.ModuleRef:
    module = llir.Module()
    function = llir.Function(module, _LOOP, objects.ENTRY)
    builder = llir.IRBuilder(function.append_basic_block())

    def field(offset: int, kind: llir.Type = WORD) -> llir.Value:
        place = builder.gep(function.args[0], [WORD(offset)])
        return builder.load(builder.bitcast(place, kind.as_pointer()))

    starts = [offset_of(Job, "operands") + slot * ctypes.sizeof(Operand) for slot in range(4)]
    hosts = [field(start + offset_of(Operand, "host"), ADDRESS) for start in starts]
    pitches = [field(start + offset_of(Operand, "pitch")) for start in starts]
    count = field(offset_of(Job, "count"))
    scalars = (
        field(offset_of(Job, "whole")),
        field(offset_of(Job, "real"), DOUBLE),
        field(offset_of(Job, "skew")),
    )
    do_row = fold_repeat if op in FOLDS and variant.mode else _step_through
    with cgutils.for_range(builder, field(offset_of(Job, "rows"))) as rows:
        offsets = [builder.mul(rows.index, pitch) for pitch in pitches]
        addresses = [builder.gep(host, [at]) for host, at in zip(hosts, offsets, strict=True)]
        do_row(builder, op, variant, Row(addresses, count, *scalars))
    builder.ret_void()
    return llvm.parse_assembly(str(module))


def _bind(slot: int) -> int:
    key = np.unravel_index((slot - address_of(_addresses)) // 8, _addresses.shape)
    op, flags, target, source = map(int, key)
    variant = Variant(flags, DTYPES[target], DTYPES[source])
    with global_compiler_lock:
        if not _addresses[key]:
            name = f"{Op(op).name} {variant}"
            _addresses[key] = objects.load(name, lambda: _generate(Op(op), variant), ENGINE_SOURCES)
    return int(_addresses[key])


export("loops", address_of(_addresses))
host_function("bind_loop", _bind)


def _emit_call(at: Emitter, job: llir.Value, key: llir.Value) -> None:
    address = bound_on_demand(at, at.builder.gep(exported(at, "loops"), [key]), "bind_loop")
    at.builder.call(at.builder.inttoptr(address, _LOOP.as_pointer()), [job])


@primitive(_emit_call)
def _call(job: Job, key: int) -> None: ...


@inline
def run_loop(job: Job, op: int, flags: int, target: int, source: int) -> None:
    """Apply an operation to `job.rows` rows of `job.count` elements at the operands' hosts."""
    variant = (op * _FLAG_VALUES + flags) * DTYPE_COUNT + tags.index_of(target)
    _call(job, variant * DTYPE_COUNT + tags.index_of(source))
