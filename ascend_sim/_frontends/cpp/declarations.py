"""Writes the engine's instructions as C++: `ascend_sim/instructions.h`.

Each form becomes a function of namespace `ascend_sim::isa` that calls the form's compiled
routine, the same one that a Python kernel calls.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import NoneType
from typing import Any, get_type_hints

from ascend_sim._base.dtypes import DTYPES
from ascend_sim._compile.carriers import MASK, NUMBER, Carrier, Items, carrier_of
from ascend_sim._compile.layouts import offset_of
from ascend_sim._compile.records import Record, Value
from ascend_sim._engine import isa
from ascend_sim._engine.isa.adv.calls import ALL, NO_TENSOR
from ascend_sim._engine.isa.forms import Form, Instruction
from ascend_sim._engine.isa.simt.threads import IN_UB
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import Origin
from ascend_sim._engine.registers.state import ALIGNMENT, REGISTER_HEAD_BYTES, Register
from ascend_sim._engine.registers.transfers import ANY_BUFFER

_METHODS = {
    "__new__": "make",
    "__call__": "operator()",
    "__getitem__": "at",
    "__add__": "plus",
    "sizeof": "size_of",
    "reinterpret_cast": "reinterpret",
}
_ORIGIN_SITE_OFFSET = offset_of(Register, "origin") + offset_of(Origin, "site")
_KEYWORDS = frozenset(("auto", "default", "double", "float", "int", "new", "register", "signed"))


def camel_case(name: str, *, is_upper: bool = False) -> str:
    first, *rest = name.strip("_").split("_")
    spelt = "".join([first.capitalize() if is_upper else first, *map(str.capitalize, rest)])
    return f"{spelt}_" if spelt in _KEYWORDS else spelt


@dataclass(frozen=True)
class Operand:
    """How C++ spells a carrier."""

    type: str
    words: Sequence[tuple[str, str]]
    """The C type of each machine word, and its expression with `{}` for the operand."""
    is_large: bool = False

    @property
    def parameter_type(self) -> str:
        return f"const {self.type}&" if self.is_large else self.type


_INTEGER = Operand("int64_t", [("int64_t", "{}")])
_PLAIN = {
    carrier_of(int): _INTEGER,
    carrier_of(bool): _INTEGER,
    carrier_of(float): Operand("double", [("double", "{}")]),
    carrier_of(str): Operand("const char*", [("const char*", "{}")]),
    carrier_of(NoneType): Operand("void", [("int64_t", "0")]),  # type: ignore[arg-type]
    NUMBER: Operand("Number", [("int64_t", "{}.whole"), ("double", "{}.real")], True),
    MASK: Operand(
        "Mask", [("int64_t", f"{{}}.{word}") for word in ("is_bits", "low", "high")], True
    ),
}


@cache
def operand_of(carrier: Carrier) -> Operand | None:
    """Return None for what only Python can pass, such as a slice."""
    if carrier in _PLAIN:
        return _PLAIN[carrier]
    if hasattr(carrier, "plain"):
        return operand_of(carrier.plain)
    if hasattr(carrier, "enum"):
        return Operand("Member", [("int64_t", "{}.value")])
    if isinstance(carrier, Items):
        parts = {f"[{index}]": item for index, item in enumerate(carrier.items)}
        item = operand_of(carrier.items[0]) if len(set(carrier.items)) == 1 else None
        return item and _compound(f"Array<{item.type}, {len(parts)}>", parts)
    if cls := getattr(carrier, "cls", None):
        parts = {f".{camel_case(name)}": part for name, part in cls._fields().items()}
        return _compound(cls.__name__, parts)
    return None


def _compound(name: str, parts: dict[str, Carrier]) -> Operand | None:
    words = []
    for path, carrier in parts.items():
        part = operand_of(carrier)
        if part is None:
            return None
        words += [(kind, text.replace("{}", f"{{}}{path}")) for kind, text in part.words]
    return Operand(name, words, True)


@dataclass
class Library:
    """The definitions of one namespace."""

    classes: dict[str, type[Value]] = field(default_factory=dict)
    functions: dict[str, Instruction] = field(default_factory=dict)
    members: dict[str, Record] = field(default_factory=dict)
    """The instructions that are members of a family."""


def _is_borrowed(value: object, module: str) -> bool:
    """Tell whether a module of a subpackage has imported this from outside that subpackage."""
    defined = value.forms[0].function if isinstance(value, Instruction) else value
    home = getattr(defined, "__module__", module).rpartition(".")[0]
    return home.startswith(f"{isa.__name__}.") and home != module.rpartition(".")[0]


@cache
def libraries() -> dict[str, Library]:
    """Return the instruction set by namespace: "" for `isa` itself, and one for each subpackage."""
    found: dict[str, Library] = {"": Library()}
    seen: set[int] = set()
    modules = pkgutil.walk_packages(isa.__path__, f"{isa.__name__}.")
    for module in sorted((each.name for each in modules), key=lambda name: (name.count("."), name)):
        namespace = module.removeprefix(isa.__name__).rpartition(".")[0].strip(".")
        library = found.setdefault(namespace, Library())
        for name, value in vars(importlib.import_module(module)).items():
            if name.startswith("_") or id(value) in seen or _is_borrowed(value, module):
                continue
            seen.add(id(value))
            if isinstance(value, Instruction):
                library.functions[value.forms[0].name] = value
            elif isinstance(value, Record) and any(_methods(type(value))):
                library.members[name] = value
            elif isinstance(value, type) and issubclass(value, Value) and value._fields():
                found[""].classes[name] = value
    return found


def parameters_of(form: Form) -> list[inspect.Parameter]:
    return [
        each for each in form.parameters.parameters.values() if each.name not in ("self", "cls")
    ]


def literal(value: Any) -> str:
    if isinstance(value, Value):
        return f"{{{', '.join(literal(getattr(value, name)) for name in value._fields())}}}"
    return repr(value if isinstance(value, float) else int(value))


def _default(form: Form, parameter: inspect.Parameter) -> str:
    """An operand that may be None has a value that stands for it."""
    carrier: Any = form.carriers[parameter.name]
    return literal(carrier.absent if parameter.default is None else parameter.default)


def _signatures(instruction: Instruction) -> Iterator[tuple[Form, str, list[str], list[str]]]:
    """Yield each form that C++ can call, its result, and its parameters bare and with defaults."""
    seen = set()
    for form in instruction.forms:
        parameters = parameters_of(form)
        operands = [operand_of(form.carriers[each.name]) for each in parameters]
        result = operand_of(form.returns)
        types = tuple(operand.parameter_type for operand in operands if operand)
        if result is None or len(types) < len(operands) or types in seen:
            continue
        seen.add(types)
        plain = [
            f"{kind} {camel_case(each.name)}" for kind, each in zip(types, parameters, strict=True)
        ]
        full = [
            text if each.default is each.empty else f"{text} = {_default(form, each)}"
            for text, each in zip(plain, parameters, strict=True)
        ]
        yield form, result.type.replace("Array<", "Results<"), plain, full


def _body(form: Form, result: str) -> str:
    words = []
    for name, carrier in form.carriers.items():
        operand = operand_of(carrier)
        assert operand is not None
        value = "(*this)" if name == "self" else camel_case(name)
        words += [(kind, text.format(value)) for kind, text in operand.words]
    kinds = "".join(f", {kind}" for kind, _ in words)
    values = "".join(f", {value}" for _, value in words)
    return (
        f'{{\n    static Routine routine_{{"{form._symbol}", nullptr}};\n'
        f"    {'int64_t' if result == 'void' else result} result_{{}};\n"
        "    const Call call_ = begin_call(routine_);\n"
        f"    using Code = int32_t (*)(void*, void**{kinds});\n"
        f"    end_call(reinterpret_cast<Code>(call_.code)(&result_, call_.failure{values}));\n"
        f"{'' if result == 'void' else '    return result_;'}}}\n"
    )


def _methods(cls: type[Value]) -> Iterator[tuple[str, Instruction]]:
    for name, member in vars(cls).items():
        member = getattr(member, "__func__", member)
        if isinstance(member, Instruction) and (name in _METHODS or not name.startswith("_")):
            yield _METHODS.get(name, name), member


def is_parameter_struct(cls: type[Value]) -> bool:
    """Say whether a class is a plain record of numbers, which C++ kernels can fill themselves."""
    hints = get_type_hints(cls).values()
    return issubclass(cls, Record) and not any(_methods(cls)) and set(hints) <= {int, bool}


def _struct(cls: type[Value]) -> str:
    name, base = cls.__name__, cls.__mro__[1]
    inherited = base._fields() if issubclass(base, Value) else {}
    lines = [f"struct {name}{f' : {base.__name__}' if inherited else ''} {{"]
    own = {key: carrier for key, carrier in cls._fields().items() if key not in inherited}
    for key, carrier in own.items():
        operand = operand_of(carrier)
        assert operand is not None
        default = f" = {literal(getattr(cls, key, 0))}" if is_parameter_struct(cls) else ""
        lines.append(f"    {operand.type} {camel_case(key)}{default};")
    if is_parameter_struct(cls):
        # Braces choose between the vendor's structs by the number of their fields.
        names = [camel_case(key) for key in own]
        parameters = ", ".join(f"int64_t {each}_" for each in names)
        fields = ", ".join(f"{each}({each}_)" for each in names)
        lines.append(f"    constexpr {name}() = default;")
        lines.append(f"    ASCEND_SIM_UNHOOKED constexpr {name}({parameters}) : {fields} {{}}")
    for method, instruction in _methods(cls):
        for _, result, _, full in _signatures(instruction):
            text = f"{result} {method}({', '.join(full)})"
            lines.append(f"    static {text};" if method == "make" else f"    {text} const;")
    return "\n".join([*lines, "};\n"])


def _in_order(classes: Sequence[type[Value]]) -> list[type[Value]]:
    """Put each class after its base, its fields and the classes that its methods' defaults need."""

    def depth(cls: Any) -> int:
        parts = [cls.__mro__[1], *(getattr(each, "cls", None) for each in cls._fields().values())]
        return max((depth(part) + 1 for part in parts if part in classes), default=0)

    return sorted(
        classes, key=lambda cls: (any(_methods(cls)) and issubclass(cls, Record), depth(cls))
    )


def _definitions(library: Library) -> Iterator[str]:
    classes = _in_order([cls for cls in library.classes.values() if operand_of(carrier_of(cls))])
    yield from (f"struct {cls.__name__};" for cls in classes)
    yield from map(_struct, classes)
    for cls in classes:
        for method, instruction in _methods(cls):
            for form, result, plain, _ in _signatures(instruction):
                head = f"{result} {cls.__name__}::{method}({', '.join(plain)})"
                constness = "" if method == "make" else " const"
                yield f"ASCEND_SIM_UNHOOKED inline {head}{constness} {_body(form, result)}"
    for name, instruction in library.functions.items():
        for form, result, _, full in _signatures(instruction):
            head = f"{result} {name}({', '.join(full)})"
            yield f"ASCEND_SIM_UNHOOKED inline {head} {_body(form, result)}"
    for name, member in library.members.items():
        yield f"inline constexpr {type(member).__name__} {name}{literal(member)};"


def instructions_header() -> str:
    lines = ["#pragma once", '#include "ascend_sim/engine.h"', "namespace ascend_sim {"]
    lines.append("namespace tags {")
    lines += [f"constexpr int64_t {each.name.upper()} = {tags.tag_of(each)};" for each in DTYPES]
    lines.append("}\nnamespace layout {")
    lines.append(f"constexpr int64_t SITE_OFFSET = {offset_of(Core, 'site')};")
    lines.append(f"constexpr int64_t REGISTER_HEAD_BYTES = {REGISTER_HEAD_BYTES};")
    lines.append(f"constexpr int64_t REGISTER_ALIGNMENT = {ALIGNMENT};")
    lines.append(f"constexpr int64_t ORIGIN_SITE_OFFSET = {_ORIGIN_SITE_OFFSET};")
    lines.append(f"constexpr int64_t WRITTEN_OFFSET = {offset_of(Register, 'written')};")
    lines.append(f"constexpr int64_t ANY_BUFFER = {ANY_BUFFER};")
    lines.append(f"constexpr int64_t IN_UB = {IN_UB};\n}}")
    for namespace, library in libraries().items():
        lines += [f"namespace isa{namespace and f'::{namespace}'} {{", *_definitions(library), "}"]
    lines.append(f"namespace isa::adv {{\nconstexpr int64_t ALL = {ALL};")
    lines.append(f"constexpr LocalTensor NO_TENSOR{literal(NO_TENSOR)};\n}}")
    return "\n".join([*lines, "}\n"])


@cache
def _forms_by_symbol() -> dict[str, Form]:
    instructions = [
        instruction
        for library in libraries().values()
        for instruction in (
            *library.functions.values(),
            *(method for cls in library.classes.values() for _, method in _methods(cls)),
        )
    ]
    return {form._symbol: form for instruction in instructions for form in instruction.forms}


def routine_address(symbol: str) -> int:
    """Return the code of the form that a declaration names, compiled if need be."""
    return _forms_by_symbol()[symbol].address()
