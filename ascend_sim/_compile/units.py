"""One Python function, lowered by Numba for one list of argument types."""

import dis
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from enum import EnumType, IntEnum
from types import CodeType, ModuleType
from typing import Any, TypeAlias

import llvmlite.binding as llvm
from llvmlite import ir as llir
from numba.core import bytecode, compiler, errors, interpreter, ir, postproc, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu_options import ParallelOptions
from numba.core.inline_closurecall import InlineClosureCallPass
from numba.core.ir_utils import build_definitions
from numba.core.registry import cpu_target

Function: TypeAlias = Callable[..., Any]
Rewrite: TypeAlias = Callable[[ir.FunctionIR], object]

_inlines = ContextVar("inlines", default=True)


@dataclass(frozen=True)
class Emitter:
    """Where code is being generated, and for which source line."""

    context: Any
    builder: llir.IRBuilder
    loc: ir.Loc | None = None

    @property
    def inlines(self) -> bool:
        """Whether this function can spare the compile time that optional inlining takes."""
        return _inlines.get()


@dataclass(frozen=True)
class Unit:
    """A lowered function that is not yet optimised or linked."""

    result: types.Type
    args: tuple[types.Type, ...]
    descriptor: Any
    library: Any
    variables: Mapping[str, types.Type]

    def call(self, at: Emitter, values: Sequence[llir.Value]) -> llir.Value:
        # `add_linking_library` would also compile the callee to machine code.
        at.context.active_code_library._linking_libraries.append(self.library)
        return at.context.call_internal(at.builder, self.descriptor, self.signature, values)

    @property
    def signature(self) -> Any:
        return self.result(*self.args)

    def link(self) -> llvm.ModuleRef:
        """Return one module that holds this function and all that it calls."""
        module = llvm.parse_assembly("")
        for part in _modules(self.library, set()):
            module.link_in(part, preserve=True)
        return module


def _modules(library: Any, seen: set[int]) -> Iterator[llvm.ModuleRef]:
    if id(library) in seen:
        return
    seen.add(id(library))
    if library._finalized:
        yield library._get_module_for_linking()
        return
    yield library._final_module
    for callee in library._linking_libraries:
        yield from _modules(callee, seen)


class _KeepsTemporaries(interpreter.Interpreter):  # type: ignore[misc]
    """Numba merges a temporary into the variable that takes it, even if `:=` uses it again."""

    def _remove_unused_temporaries(self) -> None:
        unused = self.assigner.unused_dests
        self.current_block.body = [
            each
            for each in self.current_block.body
            if not (
                isinstance(each, ir.Assign) and each.target.is_temp and each.target.name in unused
            )
        ]


def parse(function: Function) -> ir.FunctionIR:
    """Return a function's IR, with the functions that it defines and calls written out in it."""
    identity = bytecode.FunctionIdentity.from_function(function)
    names = [step.opname for step in dis.get_instructions(function.__code__)]
    stores_copy = any(a == "COPY" and b.startswith("STORE") for a, b in itertools.pairwise(names))
    reader = (_KeepsTemporaries if stores_copy else interpreter.Interpreter)(identity)
    body = reader.interpret(bytecode.ByteCode(identity))
    if any(isinstance(each, CodeType) for each in function.__code__.co_consts):
        InlineClosureCallPass(body, ParallelOptions(False), {}, False).run()
    postproc.PostProcessor(body).run(False)
    return body


def lower(
    function: Function,
    args: Sequence[types.Type],
    result: types.Type | None,
    rewrite: Rewrite,
    *,
    inline: bool = False,
    guarded: bool = False,
    inlines: bool = True,
) -> Unit:
    """Type and lower a function. `guarded` code has its divisions and array indices checked."""
    flags = compiler.Flags()
    flags.nrt = False
    flags.no_compile = True
    flags.no_cpython_wrapper = True
    flags.no_cfunc_wrapper = True
    flags.forceinline = inline
    flags.boundscheck = guarded
    flags.error_model = "python" if guarded else "numpy"
    with global_compiler_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", errors.NumbaWarning)
        body = parse(function)
        rewrite(body)
        body._definitions = build_definitions(body.blocks)
        token = _inlines.set(inlines)
        try:
            compiled = compiler.compile_ir(
                cpu_target.typing_context, cpu_target.target_context, body, args, result, flags, {}
            )
        finally:
            _inlines.reset(token)
    signature = compiled.signature
    return Unit(
        signature.return_type,
        signature.args,
        compiled.fndesc,
        compiled.library,
        compiled.fndesc.typemap,
    )


def assignments(body: ir.FunctionIR) -> Iterator[ir.Assign]:
    for _, block in sorted(body.blocks.items()):
        yield from block.find_insts(ir.Assign)


def is_expression(value: object, operation: str) -> bool:
    return isinstance(value, ir.Expr) and value.op == operation


def fold_names(body: ir.FunctionIR) -> None:
    """Replace `module.name` and `Enum.MEMBER` by their values, which Numba types much faster."""
    known: dict[str, object] = {}
    for assignment in assignments(body):
        value = assignment.value
        if is_expression(value, "getattr"):
            owner = known.get(value.value.name)
            if isinstance(owner, ModuleType | EnumType):
                try:
                    member = getattr(owner, value.attr)
                except AttributeError as error:
                    raise errors.TypingError(str(error), loc=value.loc) from None
                value = assignment.value = ir.Global(value.attr, member, value.loc)
        is_constant = isinstance(value, ir.Global | ir.FreeVar)
        if is_constant and len(body._definitions[assignment.target.name]) == 1:
            known[assignment.target.name] = value.value


def fold_to_integers(body: ir.FunctionIR) -> None:
    """Fold names, and make enum members and other named integers plain constants."""
    fold_names(body)
    for assignment in assignments(body):
        value = assignment.value
        is_named = isinstance(value, ir.Global) and isinstance(value.value, int | IntEnum)
        if is_named and not isinstance(value.value, bool):
            assignment.value = ir.Const(int(value.value), value.loc)
