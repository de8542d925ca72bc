"""The one signature through which the engine calls any kernel."""

import sys
from collections.abc import Iterator

import llvmlite.binding as llvm
from llvmlite import ir as llir
from numba.core import types
from numba.core.datamodel import models
from numba.core.registry import cpu_target

from ascend_sim._compile import objects
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.units import Unit


def entry_module(unit: Unit) -> llvm.ModuleRef:
    """Link a kernel with a function that takes the address of its packed arguments."""
    context = cpu_target.target_context
    wrapper = context.create_module("entry")
    signature = context.call_conv.get_function_type(types.none, (types.int64,))
    function = llir.Function(wrapper, signature, objects.ENTRY)
    builder = llir.IRBuilder(function.append_basic_block())
    words = _words(builder, builder.inttoptr(function.args[-1], WORD.as_pointer()))
    values = [_unpack(builder, context.data_model_manager[kind], words) for kind in unit.args]
    context.call_internal(builder, unit.descriptor, unit.signature, values)
    context.call_conv.return_native_none(builder)
    module = unit.link()
    module.link_in(llvm.parse_assembly(str(wrapper)))
    return module


def _words(builder: llir.IRBuilder, first: llir.Value) -> Iterator[llir.Value]:
    for index in range(sys.maxsize):
        yield builder.load(builder.gep(first, [WORD(index)]))


def _unpack(
    builder: llir.IRBuilder, model: models.DataModel, words: Iterator[llir.Value]
) -> llir.Value:
    """Build a value from the next words; each of its scalars takes one."""

    def build(kind: llir.Type) -> llir.Value:
        if isinstance(kind, llir.Aggregate):
            value = kind(None)
            for index, element in enumerate(kind.elements):
                value = builder.insert_value(value, build(element), index)
            return value
        word = next(words)
        if isinstance(kind, llir.PointerType):
            return kind(None)
        return (
            builder.trunc(word, kind)
            if isinstance(kind, llir.IntType)
            else builder.bitcast(word, kind)
        )

    return build(model.get_value_type())
