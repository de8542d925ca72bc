"""Gives the instructions the vendor's names, in namespace `AscendC`.

A call, struct or enumeration that our headers spell by hand, because the vendor's differs from
the engine's, is left to them. Every other follows from its definition, so a new instruction
reaches C++ with no further work.
"""

import re
from collections.abc import Container, Iterator
from enum import EnumType
from types import ModuleType
from typing import Any

from ascend_sim._engine.isa import enums
from ascend_sim._engine.isa.forms import Form
from ascend_sim._engine.isa.reg import enums as register_enums
from ascend_sim._engine.isa.simt import atomics, warps
from ascend_sim._frontends.cpp.declarations import (
    camel_case,
    is_parameter_struct,
    libraries,
    literal,
    operand_of,
    parameters_of,
)

_FAMILIES = {
    "Unary": "UNARY",
    "Binary": "BINARY",
    "WithScalar": "WITH_SCALAR",
    "RegUnary": "REG_UNARY",
    "RegBinary": "REG_BINARY",
    "RegWithScalar": "REG_WITH_SCALAR",
}
_NOT_THE_VENDORS = (
    "adv",
    "automatic",
    "looped",
    "native",
    "nd_copies",
    "radix",
    "output",
    "classes",
    "conversions",
    "features",
    "reg",
    "registers",
    "scalar_unit",
    "simt",
    "strided",
)
"""The modules of `isa` whose instructions Ascend C has no name for, or spells by hand."""
_PYTHONS_OWN = ("number", "ceildiv", "has_data_copy_pad", "ascend_is_aiv", "ascend_is_aic")
_TENSORS = ("LocalTensor", "GlobalTensor")


def vendor_name(name: str) -> str:
    return camel_case(name.removeprefix("bitwise_"), is_upper=True)


def _is_the_vendors(definition: object) -> bool:
    return str(definition.__module__).split(".")[3] not in _NOT_THE_VENDORS


def types_header(by_hand: str) -> str:
    """Return the enumerations, the parameter structs and the lists of the families' members."""
    library = libraries()[""]
    taken = {name.lower() for name in re.findall(r"(?:enum class|struct) (\w+)", by_hand)}
    lines = ["#pragma once", '#include "ascend_sim/instructions.h"', "namespace AscendC {"]
    lines += _enumerations(enums, taken)
    for name, cls in library.classes.items():
        if name.lower() not in taken and is_parameter_struct(cls) and _is_the_vendors(cls):
            lines.append(f"using ascend_sim::isa::{name};")
    lines += ["namespace Reg {", *_enumerations(register_enums, {"reducetype", "regtrait"}), "}}"]
    lines += ["namespace ascend_sim {", *_enumerations(atomics), *_enumerations(warps), "}"]
    members = [pair for each in libraries().values() for pair in each.members.items()]
    for family, macro in _FAMILIES.items():
        names = [name for name, each in members if type(each).__name__ == family]
        uses = " ".join(f"X({vendor_name(name)}, {name})" for name in names)
        lines.append(f"#define ASCEND_SIM_EACH_{macro}(X) {uses}")
    return "\n".join([*lines, ""])


def _enumerations(module: ModuleType, taken: Container[str] = ()) -> Iterator[str]:
    for name, enum in vars(module).items():
        is_own = isinstance(enum, EnumType) and len(enum) > 0 and name.lower() not in taken
        if is_own and (module is enums or enum.__module__ == module.__name__):
            yield f"enum class {name} {{ {', '.join(_enumerators(enum))} }};"


def _enumerators(enum: Any) -> list[str]:
    return [f"{name} = {literal(member)}" for name, member in enum.__members__.items()]


def calls_header(by_hand: str) -> str:
    used = set(re.findall(r"isa::(\w+)", by_hand))
    defined = {name.lower() for name in re.findall(r"^\w[\w ]* (\w+)\(", by_hand, re.MULTILINE)}
    lines = ["#pragma once", '#include "ascend_sim/kernel/tensors.h"', "namespace AscendC {"]
    for name, instruction in libraries()[""].functions.items():
        is_spelt = name in used or name in _PYTHONS_OWN or vendor_name(name).lower() in defined
        if not is_spelt and _is_the_vendors(instruction.forms[0].function):
            lines += dict.fromkeys(
                text for form in instruction.forms for text in _overload(name, form)
            )
    return "\n".join([*lines, "}\n"])


def _overload(name: str, form: Form) -> Iterator[str]:
    """Yield a template with a type for each tensor or dtype, if C++ can pass every operand."""
    types: list[str] = []
    parameters, arguments = [], []
    for parameter in parameters_of(form):
        carrier = form.carriers[parameter.name]
        operand, spelt = operand_of(carrier), camel_case(parameter.name)
        if operand is None:
            return
        if operand.type in (*_TENSORS, "DataType"):
            types.append(f"T{len(types)}")
        if operand.type == "DataType":
            arguments.append(f"ascend_sim::dtype_of<{types[-1]}>")
            continue
        if operand.type in _TENSORS:
            kind = f"const {operand.type}<{types[-1]}>&"
        elif operand.is_large or operand.type == "Member":
            kind = f"const ascend_sim::{'isa::' * hasattr(carrier, 'cls')}{operand.type}&"
        else:
            kind = operand.type
        has_default = parameter.default is not parameter.empty
        parameters.append(
            f"{kind} {spelt}{f' = {literal(parameter.default)}' if has_default else ''}"
        )
        arguments.append(spelt)
    result = operand_of(form.returns)
    if result is not None and not result.is_large:
        template = f"template <{', '.join(f'typename {each}' for each in types)}> " if types else ""
        yield (
            f"{template}inline {result.type} {vendor_name(name)}({', '.join(parameters)}) "
            f"{{ return isa::{name}({', '.join(arguments)}); }}"
        )
