"""Reads msprof's op_summary, or the PyTorch profiler's kernel_details, as calls and their times."""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ascend_sim._base.dtypes import find_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Spec

_SPELLINGS = {
    "OP Type": ("op type", "type"),
    "Task Duration(us)": ("task duration(us)", "duration(us)"),
    "Input Shapes": ("input shapes",),
    "Input Data Types": ("input data types",),
    "Output Shapes": ("output shapes",),
    "Output Data Types": ("output data types",),
}
_UNITS = ("task type", "accelerator core")
_ABSENT = ("dt_undefined", "undefined", "null", "")
NO_SHAPES = "the profile has no shapes for it; record them, with --task-time=l1 or level 1"


@dataclass(frozen=True)
class Call:
    """What a row tells of a launch. An absent tensor is None."""

    op_type: str
    inputs: tuple[Spec | None, ...]
    outputs: tuple[Spec | None, ...]


@dataclass(frozen=True)
class Row:
    op_type: str
    call: Call | None = None
    time_us: float = 0.0
    problem: str = ""


def summary_in(path: Path) -> Path:
    """Return the file itself, or the only one that a profiler's folder has."""
    if not path.is_dir():
        return path
    found = sorted(path.rglob("op_summary*.csv")) or sorted(path.rglob("kernel_details.csv"))
    if len(found) != 1:
        listing = "".join(f"\n  {file}" for file in found)
        raise UsageError(f"{path} has {len(found)} op_summary files; name one{listing}")
    return found[0]


def rows_in(path: Path) -> Iterator[Row]:
    try:
        # Only operators' own names may be other than ASCII, and those are not read.
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            lines = [[cell.strip() for cell in cells] for cells in csv.reader(file)]
    except (OSError, csv.Error) as error:
        raise UsageError(f"{path}: {error}") from None
    numbered = [(number, cells) for number, cells in enumerate(lines, 1) if any(cells)]
    header = [name.lower() for name in numbered[0][1]] if numbered else []
    columns = {name: _column(path, header, name) for name in _SPELLINGS}
    for number, cells in numbered[1:]:
        if len(cells) <= max(columns.values()) or any(cells[len(header) :]):
            raise UsageError(
                f"{path}, row {number}: it has {len(cells)} cells, and the header has {len(header)}"
            )
        units = [cell for name, cell in zip(header, cells, strict=False) if name in _UNITS]
        yield _row({name: cells[index] for name, index in columns.items()}, units)


def _column(path: Path, header: Sequence[str], name: str) -> int:
    for spelling in _SPELLINGS[name]:
        if spelling in header:
            return header.index(spelling)
    raise UsageError(
        f"{path}: the header has no column {name!r}; it starts {','.join(header)[:60]!r}. The file "
        "must be msprof's op_summary, in UTF-8, with commas as the separator and no title"
    )


def _row(cells: Mapping[str, str], units: Sequence[str]) -> Row:
    op_type = cells["OP Type"]
    try:
        if "AI_CPU" in units:
            raise UsageError("it ran on the AI CPU, which is not timed")
        inputs = tensors_in(cells["Input Shapes"], cells["Input Data Types"])
        outputs = tensors_in(cells["Output Shapes"], cells["Output Data Types"])
        if not any(inputs):
            raise UsageError(NO_SHAPES)
        return Row(op_type, Call(op_type, inputs, outputs), _duration(cells["Task Duration(us)"]))
    except UsageError as error:
        return Row(op_type, problem=str(error))


def _duration(text: str) -> float:
    try:
        time_us = float(text)
    except ValueError:
        time_us = math.nan
    if not 0 < time_us < math.inf:
        raise UsageError(f"its duration is {text!r}, not a positive number")
    return time_us


def tensors_in(shapes: str, dtypes: str) -> tuple[Spec | None, ...]:
    if "N/A" in (shapes, dtypes) or not dtypes:
        return ()
    extents, names = shapes.strip('"').split(";"), dtypes.strip('"').split(";")
    if len(extents) != len(names) or not re.fullmatch(r"[\d,; ]*", shapes.strip('"')):
        raise UsageError(f"its shapes, {shapes}, do not fit its types, {dtypes}")
    return tuple(map(_tensor, extents, names))


def _tensor(extents: str, name: str) -> Spec | None:
    if name.strip().lower() in _ABSENT:
        return None
    if (dtype := find_dtype(name)) is None:
        raise UsageError(f"it has a tensor of the unknown type {name}")
    return Spec(map(int, re.findall(r"\d+", extents)), dtype)
