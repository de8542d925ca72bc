"""Tiling data in its two forms: a plan's flat fields, and the record that a kernel takes."""

import keyword
from collections import namedtuple
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NoReturn, TypeVar, get_type_hints

from ascend_sim._base.errors import TilingError
from ascend_sim._base.plan import Plan

R = TypeVar("R")


def is_record_class(cls: object) -> bool:
    """Say whether this is a named tuple or an `asc.Struct`, without importing the language."""
    return isinstance(cls, type) and (
        hasattr(cls, "_declared") or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
    )


@cache
def _members(cls: Any) -> dict[str, Any]:
    """Return a record's fields, each with its class if that is known."""
    if issubclass(cls, tuple):
        return dict.fromkeys(cls._fields) | get_type_hints(cls)
    return {name: getattr(field, "cls", None) for name, field in cls._declared.items()}


def _items(record: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(record, Mapping):
        return iter(record.items())
    names = record._fields if isinstance(record, tuple) else record._declared  # type: ignore[attr-defined]
    return ((name, getattr(record, name)) for name in names)


def fields_of(record: object) -> dict[str, Any]:
    """Return a dict, a named tuple or a struct as a plan's fields. A nested one's are dotted."""
    flat: dict[str, Any] = {}
    for name, value in _items(record):
        if type(value) is not int and (isinstance(value, dict) or is_record_class(type(value))):
            flat |= {f"{name}.{inner}": item for inner, item in fields_of(value).items()}
        else:
            flat[name] = value
    return flat


def record_of(plan: Plan, cls: type[R], prefix: str = "") -> R:
    """Return those of a plan's fields that a named tuple or a struct has, as an instance of it."""
    values = {}
    for name, nested in _members(cls).items():  # type: ignore[arg-type]
        key = prefix + name
        if key in plan.fields:
            value = plan.fields[key]
            values[name] = tuple(value) if isinstance(value, list) else value
        elif is_record_class(nested):
            values[name] = record_of(plan, nested, f"{key}.")
        elif not _has_default(cls, name):
            raise TilingError(f"the {plan.template} plan of {plan.op} lacks the field {key}")
    return cls(**values)


def _has_default(cls: Any, name: str) -> bool:
    return name in cls._field_defaults if hasattr(cls, "_field_defaults") else hasattr(cls, name)


def tiling_data(plan: Plan, declared: type | None) -> object:
    """Return all of a plan's fields as attributes, in the class that the kernel declares if any."""
    cls = declared or plan.record
    if cls is None:
        return _named_tuple(plan, plan.fields)
    record: object = record_of(plan, cls)
    known = fields_of(record)
    if extra := [name for name in plan.fields if name not in known]:
        raise TilingError(
            f"the {plan.template} plan of {plan.op} has the field {extra[0]}, which the kernel's "
            f"{cls.__name__} lacks; it has {', '.join(known)}"
        )
    return record


def _named_tuple(plan: Plan, fields: Mapping[str, Any]) -> object:
    values: dict[str, Any] = {}
    for key, value in fields.items():
        name, dot, inner = str(key).partition(".")
        if not name.isidentifier() or name.startswith("_") or keyword.iskeyword(name):
            raise TilingError(f"the plan of {plan.op} has the field {key!r}, which is not a name")
        if dot:
            values.setdefault(name, {})[inner] = value
        else:
            values[name] = value
    items = (_named_tuple(plan, v) if isinstance(v, dict) else v for v in values.values())
    return _tuple_class(tuple(values))(*items)


@cache
def _tuple_class(names: tuple[str, ...]) -> Any:
    def missing(_: object, name: str) -> NoReturn:
        raise AttributeError(f"tiling has no field {name}; it has {', '.join(names) or 'none'}")

    return type("tiling", (namedtuple("tiling", names),), {"__getattr__": missing, "__slots__": ()})
