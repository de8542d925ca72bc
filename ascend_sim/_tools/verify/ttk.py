"""TTK CSV: a case a row, of the kernel level, with inputs in the kernel's order."""

import csv
import io
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import FAMILY_SOCS
from ascend_sim._reference.standards import Standard
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim._tools.verify import draws
from ascend_sim._tools.verify.cases import (
    Draw,
    Entry,
    Malformed,
    OperatorCase,
    Operators,
    Recipe,
    Skip,
    checked_spec,
)
from ascend_sim._tools.verify.cells import parse_cell
from ascend_sim.opdef import Operator

_REQUIRED = ("testcase_name", "op_name", "input_shapes", "input_dtypes")
_MEAN = {"reduction": "mean"}


@dataclass(frozen=True)
class _Kernel:
    """How a kernel-level operator's inputs and attributes are those of an operator of ours."""

    operator: str
    inputs: str
    """The vendor's names in order, each with `:ours` where that differs."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)


_KERNELS = {
    "cast": _Kernel("cast", "x:self", renamed={"dst_type": "dtype"}),
    "leaky_relu_grad": _Kernel(
        "leaky_relu_backward", "gradients:grad_output features:self", {"negative_slope": 0.0}
    ),
    "pad_v3_grad": _Kernel("pad_v3_grad", "x paddings"),
    "circular_pad_grad": _Kernel("pad_v3_grad", "x paddings", {"mode": "circular"}),
    "l1_loss_grad": _Kernel(
        "l1_loss_backward", "grads:grad_output predict:self label:target", _MEAN
    ),
    "mse_loss": _Kernel("mse_loss", "predict:self label:target", _MEAN),
    "mse_loss_v2": _Kernel("mse_loss", "input:self target", _MEAN),
    "multilabel_margin_loss": _Kernel("multilabel_margin_loss", "x:self target", _MEAN),
    "smooth_l1_loss_grad_v2": _Kernel(
        "smooth_l1_loss_backward",
        "predict:self label:target dout:grad_output",
        _MEAN | {"beta": 1.0},
        {"sigma": "beta"},
    ),
    "soft_margin_loss_grad": _Kernel("soft_margin_loss_backward", "self target grad_output", _MEAN),
    "nll_loss_grad": _Kernel(
        "nll_loss_backward",
        "x:self y_grad:grad_output target weight total_weight",
        _MEAN | {"ignore_index": -100},
    ),
    "cross_entropy_loss": _Kernel("cross_entropy_loss", "input target weight"),
    "apply_adam_w_v2": _Kernel(
        "apply_adam_w_v2",
        "var m v grad step max_grad_norm",
        {"max_grad_norm": None, "amsgrad": False, "maximize": False},
    ),
}


def entries(file: str, text: str) -> Iterator[Entry]:
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    header: list[str] = []
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if not any(row):
                continue
            place = f"row {reader.line_num}"
            if header:
                name = dict(zip(header, row, strict=False)).get("testcase_name") or place
                yield Entry(file, name, place, partial(_read, header, row))
            else:
                header = _checked_header(f"{file}, {place}", row)
    except csv.Error as error:
        raise UsageError(f"{file}, row {reader.line_num}: {error}") from None
    if not header:
        raise UsageError(f"{file}, row 1: the file is empty")


def _checked_header(place: str, row: list[str]) -> list[str]:
    header = [name.lower() for name in row]
    if missing := [name for name in _REQUIRED if name not in header]:
        raise UsageError(
            f"{place}: the header has no column {missing[0]}; it starts {row[0][:60]!r}. The first "
            "row must name the columns, with commas as the separator and no title above it"
        )
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UsageError(f"{place}: the column {twice[0]} appears twice")
    return header


def _read(header: Sequence[str], cells: Sequence[str], operators: Operators) -> OperatorCase:
    if len(cells) < len(header) or any(cells[len(header) :]):
        raise Malformed(f"it has {len(cells)} cells, and the header has {len(header)}")
    row = dict(zip(header, cells, strict=False))

    def cell(column: str) -> Any:
        try:
            return parse_cell(row.get(column, ""))
        except ValueError as error:
            raise Malformed(f"{column}: {error}") from None

    if cell("is_enabled") not in (None, True, False):
        raise Malformed(f"is_enabled is {row['is_enabled']!r}, not True or False")
    if cell("is_enabled") == 0:
        raise Skip("the case is disabled")
    if not row["op_name"]:
        raise Malformed("op_name is empty")
    kernel, op = _kernel_named(row["op_name"], operators)
    attributes = dict(cell("attributes") or {})
    tensors = _tensors(
        kernel, cell("input_shapes"), cell("input_dtypes"), cell("input_data_ranges"), attributes
    )
    if op is BUILT_IN["nll_loss_backward"] and tensors["self"].spec.ndim == 4:
        op = BUILT_IN["nll_loss2d_backward"]
    given = {kernel.renamed.get(name, name): value for name, value in attributes.items()}
    if unknown := given.keys() - {*op._parameters.parameters, *op._traits.unused_attributes}:
        raise Malformed(f"attributes: {row['op_name']} has no attribute {min(map(str, unknown))}")
    merged = {**kernel.defaults, **given, **tensors}
    if "paddings" in tensors and not op._is_tensor("paddings"):
        merged["paddings"] = _listed_pads(tensors["paddings"])
    arguments = {name: value for name, value in merged.items() if name in op._parameters.parameters}
    seed = zlib.crc32(row["testcase_name"].lower().encode())
    stated = cell("output_shapes")
    shapes = _shapes_in("output_shapes", stated) if stated else ()
    dtypes = _for_each(cell("output_dtypes"), len(shapes) or 1, holds_tuples=False)
    standard = Standard("relative")
    return OperatorCase(op, arguments, standard, FAMILY_SOCS["950"], seed, shapes, dtypes)


def _shapes_in(column: str, shapes: Any) -> tuple[Any, ...]:
    if not isinstance(shapes, tuple):
        raise Malformed(f"{column} is {shapes!r}, not a tuple of shapes")
    return shapes if any(isinstance(shape, tuple) for shape in shapes) else (shapes,)


def _kernel_named(name: str, operators: Operators) -> tuple[_Kernel, Operator]:
    op = operators.users(name)
    if op is None and (kernel := _KERNELS.get(name.lower())):
        return kernel, operators.users(kernel.operator) or BUILT_IN[kernel.operator]
    op = op or operators.installed(name)
    if op is None:
        raise Skip("the simulator lacks the operator", name)
    return _Kernel(op.name, " ".join(filter(op._is_tensor, op._parameters.parameters))), op


def _listed_pads(paddings: Recipe) -> list[int]:
    if paddings.spec.size > 32:
        raise Malformed(f"paddings has {paddings.spec.size} values")
    values: list[int] = (
        paddings.draw(paddings.spec, np.random.default_rng(0)).astype(int).ravel().tolist()
    )
    return values


def _for_each(values: Any, count: int, *, holds_tuples: bool) -> list[Any]:
    """Spread a column over the inputs. A single entry applies to all, with or without its tuple."""
    is_bare = not isinstance(values, tuple) or (
        holds_tuples and not any(isinstance(item, tuple) for item in values)
    )
    entries = (values,) if is_bare else values
    return [*entries * count][:count] if len(entries) == 1 else [*entries, *[None] * count][:count]


def _tensors(
    kernel: _Kernel, shapes: Any, dtypes: Any, ranges: Any, attributes: dict[str, Any]
) -> dict[str, Any]:
    """Return each input's recipe. An attribute with an input's name is taken as its values."""
    shapes = _shapes_in("input_shapes", shapes)
    names = [name.split(":") for name in kernel.inputs.split()]
    if len(shapes) > len(names):
        raise Malformed(f"input_shapes has {len(shapes)} shapes, for {len(names)} inputs")
    columns = (
        _for_each(dtypes, len(shapes), holds_tuples=False),
        _for_each(ranges, len(shapes), holds_tuples=True),
    )
    tensors: dict[str, Any] = {}
    for name, shape, dtype, bounds in zip(names, shapes, *columns, strict=False):
        values = attributes.pop(name[0], None)
        draw = draws.ttk_range(bounds or ()) if values is None else draws.constant(values)
        tensors[name[-1]] = _recipe(shape, dtype, draw)
    return tensors


def _recipe(shape: Any, dtype: Any, draw: Draw) -> Recipe | list[Any] | None:
    """A tuple of shapes in a shape's place is a list of tensors."""
    if isinstance(shape, tuple) and any(isinstance(item, tuple) for item in shape):
        dtypes = _for_each(dtype, len(shape), holds_tuples=False)
        return [_recipe(*pair, draw) for pair in zip(shape, dtypes, strict=True)]
    return None if shape is None else Recipe(checked_spec(shape, dtype), draw)
