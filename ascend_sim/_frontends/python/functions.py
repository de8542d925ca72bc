"""`vf_call`: runs a subroutine as a vector function, or as each of a core's threads."""

import inspect
import sys
from collections.abc import Mapping
from typing import Any, cast

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile.callees import ArgTypes, Call, Callee, CalleeType, Values, refuse
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.isa.forms import Instruction
from ascend_sim._engine.isa.reg.handles import begin_function, end_function
from ascend_sim._engine.isa.simt.threads import (
    Dim3,
    run_threads,
    start_next_thread,
    start_threads,
)
from ascend_sim._frontends.python.jit import Kernel


def _emit_instruction(at: Emitter, instruction: object, args: ArgTypes, values: Values) -> None:
    cast(Instruction, instruction).forms[0].emit(at, args, values)


class _Launcher(Callee):
    """Takes a subroutine, then `own_parameters` of its own, and then the subroutine's."""

    name = "vf_call"
    own_parameters = 0

    def __init__(self, arity: int = 0) -> None:
        kind = inspect.Parameter.POSITIONAL_ONLY
        names = (f"argument{index}" for index in range(arity))
        self.parameters = inspect.Signature([inspect.Parameter(name, kind) for name in names])

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        is_named = len(args) > self.own_parameters and isinstance(args[0], CalleeType)
        if keywords or not (is_named and isinstance(args[0].callee, Kernel)):
            raise refuse(
                f"write vf_call{inspect.signature(cast(Any, self))}, with an @asc.jit function"
            )
        body, own, given = self._split(args)
        bound = body.resolve(given, {}).args
        if len(bound) != len(given):
            raise refuse(f"vf_call needs all the arguments of {body.name}")
        return Call(type(self)(len(args)), (args[0], *own, *bound), types.none)

    def _split(self, args: ArgTypes) -> tuple["Kernel[..., Any]", ArgTypes, ArgTypes]:
        return args[0].callee, args[1 : 1 + self.own_parameters], args[1 + self.own_parameters :]


class _VectorCall(_Launcher):
    """`vf_call(function, *args)`: run a subroutine that uses registers, as one instruction."""

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> None:
        body, _, given = self._split(args)
        _emit_instruction(at, begin_function, (), ())
        body.emit(at, given, values[1:])
        _emit_instruction(at, end_function, (), ())

    def __call__(self, function: "Kernel[..., None]", *args: object) -> None:
        caller = sys._getframe(1)
        cast(Instruction, begin_function).call_from(caller)
        function._call_from(caller, *args)
        cast(Instruction, end_function).call_from(caller)


class _ThreadsCall(_Launcher):
    """`vf_call(function, threads, *args)`: run a subroutine as each thread of a `Dim3`."""

    own_parameters = 1

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        call = super().resolve(args, keywords)
        if not Dim3.carrier().accepts(args[1]):
            raise refuse(f"vf_call(): threads must be a Dim3, not {types.unliteral(args[1])}")
        return call

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> None:
        body, (extents,), given = self._split(args)
        builder = at.builder
        packed = cgutils.alloca_once_value(
            builder, cgutils.make_anonymous_struct(builder, values[2:])
        )
        code = _thread_function(at, body, given, packed.type)
        addresses = [builder.ptrtoint(each, WORD) for each in (code, packed)]
        kinds = extents, types.int64, types.int64, types.int64
        _emit_instruction(at, run_threads, kinds, [values[1], *addresses, WORD(1)])

    def __call__(self, function: "Kernel[..., None]", threads: Dim3, *args: object) -> None:
        caller = sys._getframe(1)
        cast(Instruction, start_threads).call_from(caller, threads)
        while cast(Instruction, start_next_thread).call_from(caller):
            function._call_from(caller, *args)


def _thread_function(
    at: Emitter, body: "Kernel[..., Any]", args: ArgTypes, packed: llir.Type
) -> llir.Function:
    """Return code that calls a subroutine with the arguments at an address."""
    convention, module = at.context.call_conv, at.builder.module
    signature = convention.get_function_type(types.none, (types.int64,))
    function = llir.Function(module, signature, module.get_unique_name("thread"))
    function.linkage = "internal"
    builder = llir.IRBuilder(function.append_basic_block())
    fields = builder.load(builder.inttoptr(function.args[-1], packed))
    values = [builder.extract_value(fields, index) for index in range(len(args))]
    body.emit(Emitter(at.context, builder, at.loc), args, values)
    convention.return_native_none(builder)
    return function


vector_call = _VectorCall()
threads_call = _ThreadsCall()
