"""Reads a TTK cell, which is a Python literal, without evaluating it."""

import ast
import math
import warnings
from typing import Any

from ascend_sim._tools.verify.cases import Malformed

MAX_NESTING = 4
_NAMES = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "none": None}


def parse_cell(text: str) -> Any:
    """Return a cell's value, with tuples for lists and text in lower case; None if it is empty."""
    if not text:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(text.lower(), mode="eval").body, MAX_NESTING)
    except (SyntaxError, RecursionError, MemoryError, TypeError):
        raise Malformed(f"{text[:80]!r} is not a literal") from None


def _value(node: ast.expr | None, depth: int) -> Any:
    if depth < 0:
        raise Malformed(f"a cell is nested more than {MAX_NESTING} deep")
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return value
        case ast.Name(id=name):
            # A spreadsheet may leave a lone word, such as a dtype, without its quotes.
            return _NAMES.get(name, name)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            magnitude = +_value(operand, depth - 1)
            return -magnitude if isinstance(sign, ast.USub) else magnitude
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return tuple(_value(item, depth - 1) for item in items)
        case ast.Dict(keys=keys, values=values):
            return {
                _value(key, 0): _value(item, depth - 1)
                for key, item in zip(keys, values, strict=True)
            }
    raise SyntaxError
