"""`print`, `asc.printf` and `asc.dump_tensor` in a Python kernel."""

import builtins
import ctypes
import inspect
import io
import operator
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import ir as llir
from numba.core import cgutils, ir, types

from ascend_sim._base.errors import UsageError
from ascend_sim._compile.callees import ArgTypes, Call, Callee, Values, refuse
from ascend_sim._compile.carriers import INTEGER, carrier_of, emit_text
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.units import Emitter, assignments, is_expression
from ascend_sim._engine.isa.forms import Form, Instruction
from ascend_sim._engine.isa.output import NoteKind, ValueKind, write_note, write_tensor
from ascend_sim._engine.machine.current import attached
from ascend_sim._frontends.python.statements import constant_of, origin_of, refusal
from ascend_sim._runtime.output import as_printf, texts_of

_write_note = cast(Instruction, write_note).forms[0]
_CARRIERS = {ValueKind.TEXT: carrier_of(str), ValueKind.REAL: carrier_of(float)}
_SAMPLES = {ValueKind.TEXT: "", ValueKind.INTEGER: 0, ValueKind.TRUTH: True, ValueKind.REAL: 0.0}


def _kind_of(given: types.Type) -> ValueKind:
    if isinstance(given, types.StringLiteral):
        return ValueKind.TEXT
    if isinstance(given, types.Boolean):
        return ValueKind.TRUTH
    if isinstance(given, types.Float):
        return ValueKind.REAL
    if INTEGER.accepts(given):
        return ValueKind.INTEGER
    raise refuse(
        f"a kernel prints numbers and string constants, not {types.unliteral(given)}; "
        "asc.dump_tensor prints a tensor, and Device(debug=True) anything"
    )


class _Printer(Callee):
    """Prints a fixed number of values by a format."""

    name = "print"

    def __init__(self, style: ValueKind, template: str, arity: int) -> None:
        self._style, self._template = style, template
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.parameters = inspect.Signature(
            [inspect.Parameter(f"value{index}", kind) for index in range(arity)]
        )

    def result_of(self, args: ArgTypes) -> types.Type:
        for given in args:
            _kind_of(given)
        return types.none

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        pairs = list(zip(args, values, strict=True))
        words = [WORD(int(self._style)), emit_text(at, self._template)]
        for given, value in pairs[self._style == ValueKind.PERCENT_FORMAT :]:
            kind = _kind_of(given)
            carrier = _CARRIERS.get(kind, INTEGER)
            word = at.builder.bitcast(carrier.convert(at, given, value), WORD)
            words += [WORD(int(kind)), word]
        place = cgutils.alloca_once_value(at.builder, cgutils.pack_array(at.builder, words))
        note = WORD(int(NoteKind.VALUES)), at.builder.ptrtoint(place, WORD), WORD(8 * len(words))
        return _write_note.emit(at, (types.int64,) * 3, note)


@contextmanager
def _echoed(name: str) -> Iterator[None]:
    """Show at once what a kernel that runs as Python prints, for the sake of a debugger."""
    core = attached()
    if core is None:
        raise UsageError(f"{name} works only inside a kernel")
    start = core.output.count
    yield
    builtins.print(*(text for _, text in texts_of(core, start)), sep="", end="", flush=True)


def _write_text(name: str, text: str) -> None:
    data = ctypes.create_string_buffer(text.encode(errors="replace"))
    with _echoed(name):
        _write_note(NoteKind.TEXT, ctypes.addressof(data), len(data) - 1)


class _Printf(Callee):
    """`printf(format, *values)`: write to `launch.output`, as C would."""

    name = "printf"

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        if keywords or not (args and isinstance(args[0], types.StringLiteral)):
            raise refuse("printf takes a string constant, and then values by position")
        template = args[0].literal_value
        try:
            as_printf(template, [_SAMPLES[_kind_of(given)] for given in args[1:]])
        except (TypeError, ValueError) as error:
            raise refuse(f"printf's values do not fit {template!r}: {error}") from None
        return Call(_Printer(ValueKind.PERCENT_FORMAT, template, len(args)), args, types.none)

    def __call__(self, template: str, *values: object) -> None:
        _write_text(self.name, as_printf(template, values))


class _DumpTensor(Callee):
    """`dump_tensor(tensor, desc, dump_size, shape_info)`: write elements to `launch.output`.

    The shape may be left out, or be just the `width` of a row.
    """

    name = "dump_tensor"

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        return cast(Instruction, write_tensor).resolve(args, keywords)

    @property
    def forms(self) -> list[Form]:
        return cast(Instruction, write_tensor).forms

    def __call__(self, *args: Any, **keywords: Any) -> None:
        with _echoed(self.name):
            write_tensor(*args, **keywords)


printf = _Printf()
dump_tensor = _DumpTensor()


def recorded_print(*values: object, file: Any = None, **options: Any) -> None:
    """Stand for `print` in a kernel that runs as Python."""
    text = io.StringIO() if file is None else file
    builtins.print(*values, file=text, **options)
    if file is None:
        _write_text("print", text.getvalue())


def rewrite_prints(body: ir.FunctionIR) -> None:
    """Turn each call of `print` into one of a printer that has its format."""
    for assignment in assignments(body):
        call = assignment.value
        if not is_expression(call, "call") or constant_of(body, call.func, None) is not print:
            continue
        options = {name: constant_of(body, value, ...) for name, value in call.kws}
        options.pop("flush", None)
        separator, end = options.pop("sep", " "), options.pop("end", "\n")
        if options or call.vararg or not (isinstance(separator, str) and isinstance(end, str)):
            raise refusal("print takes values, and string constants as sep and end", call.loc)
        pieces = [_pieces(body, argument) for argument in call.args]
        template = _escaped(separator).join("{}" * len(each) for each in pieces) + _escaped(end)
        call.args, call.kws = [piece for each in pieces for piece in each], ()
        origin_of(body, call.func).value = _Printer(
            ValueKind.BRACES_FORMAT, template, len(call.args)
        )


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _pieces(body: ir.FunctionIR, argument: ir.Var) -> Sequence[ir.Var]:
    """Return the constants and values of an f-string, which Numba would join at run time."""
    origin = origin_of(body, argument)
    if not _is_text(body, argument) or not isinstance(origin, ir.Expr):
        return [argument]
    if origin.op == "call":
        pieces = list(origin.args)
    else:
        pieces = [*_pieces(body, origin.lhs), *_pieces(body, origin.rhs)]
    for assignment in assignments(body):
        if assignment.value is origin:
            assignment.value = ir.Const(None, origin.loc)
    return pieces


def _is_text(body: ir.FunctionIR, variable: ir.Var) -> bool:
    origin = origin_of(body, variable)
    if is_expression(origin, "call"):
        return constant_of(body, origin.func, None) is str and len(origin.args) == 1
    if is_expression(origin, "binop") and origin.fn is operator.add:
        return _is_text(body, origin.lhs) and _is_text(body, origin.rhs)
    return isinstance(constant_of(body, variable, None), str)
