"""The options that describe an operator call and a chip, and how they are read."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
import typer

from ascend_sim._base.dtypes import DType, as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import DEFAULT_SOC, Soc, load_soc, soc
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Array, Tensor
from ascend_sim._runtime.device import Device
from ascend_sim._tools.calls import as_tensor, example_call
from ascend_sim._tools.catalogue import resolve_operator
from ascend_sim.opdef import Operator, Sample

OpName: TypeAlias = Annotated[
    str,
    typer.Argument(
        metavar="OP", help="One of `ascend-sim ops`, file.py:name, or an operator folder."
    ),
]
Assignments: TypeAlias = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME=VALUE]...",
        help="The operator's arguments: padding=1,1,2,2 or self=x.npy or weight=float32[10] "
        "or axes=int64[2]:0,1; "
        "a list of tensors is joined by +. The rest follow from --shape and --dtype.",
    ),
]
ShapeText: TypeAlias = Annotated[
    str | None, typer.Option("--shape", help="The main input's shape: 4,8,64,1002.")
]
DtypeName: TypeAlias = Annotated[
    str | None, typer.Option("--dtype", help="The main input's dtype. [default: float32]")
]
SocName: TypeAlias = Annotated[
    str, typer.Option("--soc", help="A chip, a family such as 950, or a .toml file of figures.")
]
Cores: TypeAlias = Annotated[int | None, typer.Option(help="Give the chip this many cores.")]
UbBytes: TypeAlias = Annotated[int | None, typer.Option(help="Give the chip a UB of this size.")]
KnobTexts: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--knob", metavar="NAME=VALUE", help="A knob of the tiling: cores=8."),
]
ReportPath: TypeAlias = Annotated[
    Path | None, typer.Option("--report", help="Write a self-contained HTML page.")
]
IncludeDirs: TypeAlias = Annotated[
    list[Path] | None, typer.Option("-I", metavar="DIR", help="A folder of C++ headers.")
]
Defines: TypeAlias = Annotated[
    list[str] | None, typer.Option("-D", metavar="NAME=VALUE", help="A C++ macro.")
]
Suppress: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--suppress", metavar="KIND[:FILE[:LINE]]", help="Findings to drop."),
]
Pedantic: TypeAlias = Annotated[
    bool | None,
    typer.Option(help="Whether a harmless finding is an error. [default: not in C++]"),
]
NanCheck: TypeAlias = Annotated[
    bool, typer.Option("--nan-check", help="Name the instruction that makes the first NaN.")
]
ShowLines: TypeAlias = Annotated[bool, typer.Option("--lines", help="Show the time by line.")]
Seed: TypeAlias = Annotated[int, typer.Option(min=0, help="For the random data.")]


class CacheState(StrEnum):
    COLD = "cold"
    WARM = "warm"


L2State: TypeAlias = Annotated[
    CacheState, typer.Option("--l2", help="The L2 cache at each launch.")
]

_SPEC = re.compile(r"(\w+)\[([\d,x ]*)\]")
_WORDS = {"true": True, "false": False, "none": None}


def chip_from(
    name: str = DEFAULT_SOC, cores: int | None = None, ub_bytes: int | None = None
) -> Soc:
    figures = {"cores": cores, "ub_bytes": ub_bytes}
    base = load_soc(name) if name.lower().endswith(".toml") else name
    return soc(base, **{key: value for key, value in figures.items() if value is not None})


def shape_from(text: str) -> Shape:
    extents = [part for part in re.split(r"[,x\s]+", text.strip("()[] ")) if part]
    if not all(extent.isdecimal() for extent in extents):
        raise UsageError(f"a shape is written like 4,8,64, not {text!r}")
    return tuple(map(int, extents))


def value_from(text: str) -> Any:
    """Read a number, a list of numbers or a truth value. Anything else stays text."""
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text


def pairs_from(texts: Iterable[str] | None) -> dict[str, str]:
    pairs = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise UsageError(f"{text!r} is not of the form NAME=VALUE")
        pairs[name.replace("-", "_")] = value
    return pairs


def knobs_from(texts: Iterable[str] | None) -> dict[str, Any] | None:
    return {name: value_from(text) for name, text in pairs_from(texts).items()} or None


def defines_from(texts: Iterable[str] | None) -> dict[str, str]:
    parts = (text.partition("=") for text in texts or ())
    return {name: value if equals else "1" for name, equals, value in parts}


def spec_from(text: str) -> Spec | None:
    match = _SPEC.fullmatch(text)
    return Spec(shape_from(match[2]), match[1]) if match else None


def _tensor_from(text: str) -> Any:
    if spec := spec_from(text):
        return Sample(spec)
    described, _, listed = text.partition(":")
    if spec := spec_from(described):
        try:
            values = np.array(value_from(f"[{listed}]"), spec.dtype.numpy)
            return values.reshape(spec.shape)
        except (TypeError, ValueError, OverflowError):
            raise UsageError(f"{described} takes {spec.size} values, not {listed}") from None
    if text.lower() == "none":
        return None
    # NumPy saves bfloat16 and float8 as raw bytes, so their type has to be named.
    path, _, dtype = text.rpartition(":") if ".npy:" in text else (text, "", "")
    try:
        with Path(path).open("rb") as file:
            array = np.lib.format.read_array(file)
        if array.dtype.kind == "V" and not dtype:
            raise ValueError(f"its dtype is raw bytes; name it, as in {path}:bfloat16")
        native = array.astype(array.dtype.newbyteorder("="), copy=False)
        return _retyped(native, as_dtype(dtype)) if dtype else native
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path} as a .npy file: {error}") from None


def _retyped(array: Array, dtype: DType) -> Tensor:
    """Take bytes as they are if they stand in for a type that NumPy lacks. Convert numbers."""
    is_stand_in = array.dtype.kind in "iu" and dtype.library != "numpy"
    if array.dtype.kind == "V" or (is_stand_in and array.itemsize == dtype.numpy.itemsize):
        return array.view(dtype.numpy)
    return as_tensor(array, dtype)


def tensors_from(text: str, is_list: bool) -> Any:
    if is_list and text.lower() != "none":
        return [_tensor_from(item) for item in text.split("+") if item]
    return _tensor_from(text)


def arguments_from(op: Operator, texts: Mapping[str, str]) -> dict[str, Any]:
    return {name: _argument_from(op, name, text) for name, text in texts.items()}


def _argument_from(op: Operator, name: str, text: str) -> Any:
    if op._is_tensor(name):
        return tensors_from(text, op._is_list(name))
    parameter = op._parameters.parameters.get(name)
    takes_text = parameter and (op._hints[name] is str or isinstance(parameter.default, str))
    return text if takes_text and text.lower() in _WORDS else value_from(text)


def operator_from(
    text: str, soc_name: str, include_dirs: Sequence[Path] | None, defines: Sequence[str] | None
) -> Operator:
    with Device(chip_from(soc_name)):
        return resolve_operator(text, include_dirs or (), defines_from(defines))


def call_from(
    op: Operator, assignments: Sequence[str] | None, shape: str | None, dtype: str | None
) -> dict[str, Any]:
    """Return an operator's arguments, with a `Sample` for each tensor that has no file."""
    given = arguments_from(op, pairs_from(assignments))
    extents = None if shape is None else shape_from(shape)
    return example_call(op, extents, as_dtype(dtype) if dtype else None, given)
