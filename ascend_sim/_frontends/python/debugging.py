"""A kernel as plain Python, whose floats are float32 as those of compiled code are.

The function is compiled again from its source, with the left operand of each operator wrapped.
The operator itself stays in the kernel's frame, and every line keeps its number.
"""

import ast
import copy
import dis
import linecache
import operator
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from ascend_sim._compile.units import Function
from ascend_sim._engine.machine.current import attached
from ascend_sim._frontends.python.names import parse
from ascend_sim._frontends.python.printing import recorded_print

running = threading.local()
"""`options` are those of the launched kernel that this thread is running."""

_PLACEHOLDER = "\0scalars"
_FLOATS = (float, np.floating)
_NUMBERS = (int, np.integer, *_FLOATS)
_TELLING = ("BINARY_OP", "COMPARE_OP", "STORE_FAST", "LOAD_GLOBAL")


def _single(value: Any) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(float(value)))


def _in_float32(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    core = attached()
    if running.options.check_scalars and not (core and core.is_data_dependent):
        result = function(_single(left), _single(right))
    else:
        with np.errstate(all="ignore"):
            result = function(np.float64(_single(left)), np.float64(_single(right))).item()
    return _single(result) if isinstance(result, float) else result


class _Operand:
    """A number on the left of an operator."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @staticmethod
    def is_number(value: object) -> bool:
        return isinstance(value, _NUMBERS)

    @classmethod
    def wrap(cls, value: object) -> object:
        return cls(value) if isinstance(value, _NUMBERS) else value

    @staticmethod
    def printer(function: object) -> object:
        return recorded_print if function is print else function


def _method(function: Callable[[Any, Any], Any]) -> Callable[[_Operand, Any], Any]:
    def apply(self: _Operand, other: Any) -> Any:
        left, right = self.value, other.value if isinstance(other, _Operand) else other
        has_float = isinstance(left, _FLOATS) or isinstance(right, _FLOATS)
        if has_float and isinstance(right, _NUMBERS):
            return _in_float32(function, left, right)
        return function(left, right)

    return apply


_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
}
_COMPARISONS = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.GtE: "ge",
    ast.Gt: "gt",
}
for _name in (*_ARITHMETIC.values(), *_COMPARISONS.values()):
    setattr(_Operand, f"__{_name}__", _method(getattr(operator, _name)))


def _helper(name: str, operand: ast.expr) -> ast.expr:
    method = ast.Attribute(ast.Constant(_PLACEHOLDER), name, ast.Load())
    return ast.copy_location(ast.Call(method, [operand], []), operand)


def _is_literal(node: ast.expr) -> bool:
    """Python folds these itself, before either mode sees them."""
    return all(
        isinstance(each, ast.Constant | ast.BinOp | ast.UnaryOp | ast.operator | ast.unaryop)
        for each in ast.walk(node)
    )


class _Wrapper(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if not _is_literal(node):
            self.generic_visit(node)
            if type(node.op) in _ARITHMETIC:
                node.left = _helper("wrap", node.left)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if all(type(each) in _COMPARISONS for each in node.ops):
            node.left = _helper("wrap", node.left)
            node.comparators[:-1] = [_helper("wrap", each) for each in node.comparators[:-1]]
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if type(node.op) not in _ARITHMETIC or isinstance(node.target, ast.Subscript):
            return node
        current = copy.copy(node.target)
        current.ctx = ast.Load()
        result = ast.BinOp(_helper("wrap", current), node.op, node.value)
        assignment = ast.copy_location(ast.Assign([node.target], result), node)
        return ast.copy_location(ast.If(_helper("is_number", current), [assignment], [node]), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "pow" and len(node.args) == 2:
            node.args[0] = _helper("wrap", node.args[0])
        if isinstance(node.func, ast.Name) and node.func.id == "print":
            node.func = _helper("printer", node.func)
        return node


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@lru_cache(maxsize=32)
def _functions(source: str, file: str) -> dict[tuple[str, int], tuple[CodeType, CodeType]]:
    """Return a file's functions by name and line, each as it is written and as it is wrapped."""
    versions = []
    for transform in (ast.NodeTransformer(), _Wrapper()):
        tree = ast.fix_missing_locations(transform.visit(parse(source)))
        with warnings.catch_warnings(action="ignore"):
            module = compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        versions.append({(each.co_qualname, each.co_firstlineno): each for each in _codes(module)})
    written, wrapped = versions
    return {key: (code, wrapped[key]) for key, code in written.items() if key in wrapped}


def _gist(code: CodeType) -> object:
    """Return what tells an edited function from its old self, however each was compiled."""
    steps = [step.argval for step in dis.get_instructions(code) if step.opname in _TELLING]
    constants = [repr(each) for each in code.co_consts if not isinstance(each, CodeType)]
    return steps, constants, code.co_names, code.co_varnames, code.co_freevars


def _with_helpers(code: CodeType) -> CodeType:
    def filled(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _with_helpers(constant)
        return _Operand if isinstance(constant, str) and constant == _PLACEHOLDER else constant

    return code.replace(co_consts=tuple(map(filled, code.co_consts)))


def _from_source(function: Function) -> tuple[CodeType, CodeType] | None:
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    return _functions(source, code.co_filename).get((code.co_qualname, code.co_firstlineno))


def with_plain_asserts(function: Function) -> Function:
    """Undo pytest's rewriting of `assert`, which calls what no kernel can."""
    is_rewritten = any("@pytest_ar" in each.co_names for each in _codes(function.__code__))
    found = _from_source(function) if is_rewritten else None
    return function if found is None else _with_code(function, found[0])


def with_chip_floats(function: Function) -> Function:
    """Return the function as it is, if its source is missing or has been edited since."""
    found = _from_source(function)
    if found is None or _gist(found[0]) != _gist(function.__code__):
        return function
    return _with_code(function, _with_helpers(found[1]))


def _with_code(function: Function, code: CodeType) -> Function:
    twin = FunctionType(
        code,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    twin.__annotations__ = function.__annotations__
    return twin
