"""The reference of instructions and of findings, made from their definitions.

`python docs/tables_language.py` rewrites the pages in place.
"""

import ast
import importlib
import inspect
import itertools
import pkgutil
import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, EnumType
from functools import cache
from types import ModuleType

from marked_tables import CHIPS, rewrite, table

from ascend_sim import _engine, _frontends, asc
from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.findings import KINDS
from ascend_sim._base.operations import TRAITS, RoundMode, cast_modes
from ascend_sim._base.soc import Arch
from ascend_sim._engine.checks.faults import _ENFORCED, _STOPS, Fault
from ascend_sim._engine.isa.forms import Instruction

# Some faults are declared in modules that only a launch or a built-in kernel imports.
for _package in (_engine, _frontends):
    for _module in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}."):
        importlib.import_module(_module.name)

PAGES = tuple(
    f"reference/{name}.md"
    for name in ("instructions", "findings", "high-level", "registers", "threads")
)
_PUBLIC = {name: getattr(asc, name) for name in asc.__all__}
_TOPICS = {
    "copies": "Copies",
    "arithmetic": "Arithmetic and masks",
    "casts": "Casts",
    "dequantisation": "Scaling into bytes",
    "fused_casts": "Arithmetic that narrows",
    "select": "Comparing and selecting",
    "reductions": "Reductions",
    "gathers": "Gathering and scattering",
    "layouts": "Rearranging",
    "sorting": "Sorting",
    "sync": "Flags, barriers, atomics and the data cache",
    "cross_core": "Flags and turns between cores",
    "pipe": "Buffers and queues",
    "tensors": "Tensors",
    "nd_copies": "950's copies through loops",
    "mutexes": "950's mutexes",
    "looped.calls": "950's arithmetic, in the count form",
    "automatic": "Tensors that need no flags",
    "adv.interpolation": "Interpolation",
    "dtypes": "Element types",
    "spr": "Special registers and hints",
    "system": "Blocks and scalars",
    "scalar_unit": "Bits and casts of scalars",
}
_HIGH_LEVEL_TOPICS = {
    "Element by element": "pieces rounding exponentials powers activations",
    "Along an axis": "reductions broadcast sequences ranking",
    "Softmax": "softmax flash",
    "Normalisation": "norms norm_gradients moments",
    "Quantisation, masks and layouts": "quantisation filters reshaping formats scratch",
    "On 950 only": "calls radix",
}
_REGISTER_TOPICS = {
    "handles": "Registers and barriers",
    "masks": "Masks",
    "loads": "Loads",
    "stores": "Stores",
    "arithmetic": "Arithmetic",
    "choices": "Comparing, choosing and filling",
    "casts": "Casts",
    "permutes": "Moving lanes",
    "reductions": "Reductions",
}
_THREAD_TOPICS = {"threads": "Threads", "atomics": "Atomic updates", "warps": "Warps"}
_HOST_FINDINGS = {"unwritten-output": "warning"}
"""The kinds that only the launcher makes, with no `Fault`."""


def _doc(member: object) -> str:
    return inspect.cleandoc(member.__doc__ or "")


def _default(value: object) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else str(value)


def _forms(instruction: Instruction) -> list[str]:
    def spelt(parameter: inspect.Parameter) -> str:
        is_required = parameter.default is parameter.empty
        return parameter.name if is_required else f"{parameter.name}={_default(parameter.default)}"

    lists = (form.parameters.parameters.values() for form in instruction.forms)
    texts = (
        ", ".join(spelt(each) for each in parameters if each.name not in ("self", "cls"))
        for parameters in lists
    )
    return list(dict.fromkeys(texts))


def _signatures(name: str, instruction: Instruction) -> str:
    return "".join(f"- `{name}({form})`\n" for form in _forms(instruction))


@cache
def _attribute_docs(module: str) -> dict[str, str]:
    body = ast.parse(inspect.getsource(importlib.import_module(module))).body
    return {
        ast.unparse(statement.targets[0]): following.value.value
        for statement, following in itertools.pairwise(body)
        if isinstance(statement, ast.Assign) and isinstance(following, ast.Expr)
    }


def _family(cls: type, names: Sequence[str]) -> str:
    docs = _attribute_docs(cls.__module__)
    rows = [
        [f"`{name}`", f"`{docs[name]}`" if _is_formula(docs[name]) else docs[name]]
        for name in names
        if name in docs
    ]
    listing = f"\n{table(['`f`', 'Result'], rows)}" if rows else ""
    title = ", ".join(f"`{name}`" for name in names)
    return f"#### {title}\n\n{_doc(cls)}\n\n{_signatures('f', vars(cls)['__call__'])}{listing}"


def _is_formula(text: str) -> bool:
    return not re.search(r"[A-Z;`]| where ", text)


def _class(cls: type) -> str:
    rows = [
        [
            "<br>".join(
                f"`{cls.__name__ if name == '__new__' else f'.{name}'}({form})`"
                for form in _forms(member)
            ),
            _doc(member),
        ]
        for name, member in vars(cls).items()
        if isinstance(member, Instruction) and (name == "__new__" or not name.startswith("_"))
    ]
    return f"#### `{cls.__name__}`\n\n{_doc(cls)}\n\n{table(['Call', 'Notes'], rows)}"


def _entries(module: str, public: Mapping[str, object] = _PUBLIC) -> Iterator[str]:
    families: dict[type, list[str]] = {}
    entries = []
    for name, member in public.items():
        if isinstance(member, Instruction):
            if member.forms[0].function.__module__ == module:
                doc = f"{_doc(member)}\n\n" if member.__doc__ else ""
                entries.append(f"#### `{name}`\n\n{doc}{_signatures(name, member)}")
        elif inspect.isclass(member):
            has_calls = any(isinstance(each, Instruction) for each in vars(member).values())
            if member.__module__ == module and has_calls:
                entries.append(_class(member))
        elif type(member).__module__ == module and "__call__" in vars(type(member)):
            families.setdefault(type(member), []).append(name)
    yield from (_family(cls, names) for cls, names in families.items())
    yield from entries


def calls() -> str:
    return "".join(
        f"\n### {title}\n\n" + "\n".join(_entries(f"ascend_sim._engine.isa.{module}"))
        for module, title in _TOPICS.items()
    )


def _package_calls(namespace: ModuleType, package: str, topics: Mapping[str, str]) -> str:
    public = {name: getattr(namespace, name) for name in namespace.__all__}
    return "".join(
        f"\n### {title}\n\n"
        + "\n".join(_entries(f"ascend_sim._engine.isa.{package}.{module}", public))
        for module, title in topics.items()
    )


def register_calls() -> str:
    members = ((name, getattr(asc.reg, name)) for name in asc.reg.__all__)
    listed = _enum_table(members)
    return f"{_package_calls(asc.reg, 'reg', _REGISTER_TOPICS)}\n### Modes\n\n{listed}"


def thread_calls() -> str:
    return _package_calls(asc.simt, "simt", _THREAD_TOPICS)


def high_level() -> str:
    def row(name: str, member: object) -> list[str]:
        if isinstance(member, Instruction):
            return ["<br>".join(f"`{name}({form})`" for form in _forms(member)), _doc(member)]
        if not inspect.isclass(member):
            return [f"`{name}({_forms(vars(type(member))['__call__'])[0]})`", _doc(member)]
        return [f"`{name}({_fields(member)})`", _doc(member) if vars(member)["__doc__"] else ""]

    def section(title: str, modules: str) -> str:
        members = ((name, getattr(asc.adv, name)) for name in asc.adv.__all__)
        rows = [
            row(name, member)
            for name, member in sorted(members, key=lambda item: item[0][0].isupper())
            if _module_of(member) in modules.split() and not isinstance(member, EnumType)
        ]
        return f"\n### {title}\n\n{table(['Call', 'Notes'], rows)}"

    return "".join(itertools.starmap(section, _HIGH_LEVEL_TOPICS.items()))


def _module_of(member: object) -> str:
    definition = member.forms[0].function if isinstance(member, Instruction) else member
    return definition.__module__.rpartition(".")[2]


def _fields(cls: type) -> str:
    return ", ".join(
        f"{name}={_default(vars(cls)[name])}" if name in vars(cls) else name
        for name in cls._fields()
    )


def structures() -> str:
    rows = (
        [f"`{name}({_fields(cls)})`", _doc(cls)]
        for name, cls in _PUBLIC.items()
        if name.endswith(("Params", "ParamsExt", "Info", "SrcList", "Loop"))
    )
    return table(["Structure", "Notes"], rows)


def enums() -> str:
    return _enum_table(_PUBLIC.items())


def _enum_table(members: Iterable[tuple[str, object]]) -> str:
    rows = (
        [f"`{name}`", ", ".join(cls.__members__)]
        for name, cls in members
        if isinstance(cls, EnumType)
    )
    return table(["Enum", "Members"], rows)


def dtypes() -> str:
    groups: dict[tuple[str, ...], list[str]] = {}
    for op, traits in TRAITS.items():
        name = op.name.lower()
        name = f"set_{name}" if name.startswith("atomic") else name
        if any(traits.dtypes.values()) and (name in _PUBLIC or hasattr(asc.LocalTensor, name)):
            cells = tuple(
                " ".join(each.short_name for each in DTYPES if each in traits.dtypes[arch]) or "no"
                for arch in Arch
            )
            groups.setdefault(cells, []).append(f"`{name}`")
    rows = ([", ".join(names), *cells] for cells, names in groups.items())
    return table(["Instructions", *CHIPS.values()], rows)


def casts() -> str:
    modes = {arch: cast_modes(arch) for arch in Arch}
    groups: dict[tuple[str, ...], list[str]] = {}
    for source, target in modes[Arch.A950]:
        cells = tuple(
            " ".join(
                mode.name.removeprefix("CAST_").lower()
                for mode in RoundMode
                if mode in modes[arch][source, target]
            )
            or "no"
            for arch in Arch
        )
        groups.setdefault(cells, []).append(f"{source.short_name}→{target.short_name}")
    rows = ([", ".join(pairs), *cells] for cells, pairs in groups.items())
    return table(["Casts", *CHIPS.values()], rows)


def _faults(kind: str) -> list[Fault]:
    faults = (fault for fault in Fault.by_id.values() if fault.kind == kind)
    return sorted(faults, key=lambda fault: (fault.message, fault.hint))


def _for_errors(faults: Sequence[Fault], trait: int) -> str:
    having = [bool(fault & trait) for fault in faults]
    return "no" if not any(having) else "yes" if all(having) else "most"


def kinds() -> str:
    def row(kind: str) -> list[str]:
        faults = _faults(kind)
        severity = " or ".join(sorted({fault.severity for fault in faults})) or _HOST_FINDINGS[kind]
        traits = (_for_errors(faults, trait) for trait in (_STOPS, _ENFORCED))
        return [f"[`{kind}`](#{kind})", KINDS[kind], severity, *traits]

    head = ["Kind", "Fault", "Severity", "Stops the core", "Reported with `check=False`"]
    return table(head, map(row, KINDS))


def _with_placeholders(text: str) -> str:
    def placeholder(field: str | None, spec: str | None) -> str:
        if field in (None, "layout"):
            return ""
        name = field if not field.isdigit() else spec if spec.isalpha() else "n"
        return "…" if name == "text" else f"*{name}*"

    parts = string.Formatter().parse(text)
    return "".join(literal + placeholder(field, spec) for literal, field, spec, _ in parts)


def messages() -> str:
    def section(kind: str) -> str:
        rows = [
            [
                _with_placeholders(fault.message)
                + " (a warning)" * (fault.severity == "warning")
                + " (may be harmless)" * bool(fault.excuse),
                _with_placeholders(fault.hint),
            ]
            for fault in _faults(kind)
        ]
        summary = f"{KINDS[kind][0].upper()}{KINDS[kind][1:]}.\n"
        return f"\n### {kind}\n\n{table(['Message', 'Hint'], rows) if rows else summary}"

    return "".join(map(section, KINDS))


TABLES = {
    make.__name__: make
    for make in (
        calls,
        structures,
        enums,
        dtypes,
        casts,
        kinds,
        messages,
        high_level,
        register_calls,
        thread_calls,
    )
}


if __name__ == "__main__":
    rewrite(PAGES, TABLES)
