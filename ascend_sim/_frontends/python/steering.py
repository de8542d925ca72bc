"""Tells whether a function's floats can decide anything, which data in a shape-only launch lack."""

from collections.abc import Mapping

from llvmlite import ir as llir
from numba.core import ir, types

from ascend_sim._compile.layouts import field_place
from ascend_sim._compile.units import Emitter, assignments
from ascend_sim._engine.machine.current import emit_current_core
from ascend_sim._engine.machine.state import Core


def _has_float(kind: types.Type | None) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_has_float, kind))
    return isinstance(kind, types.Float)


def is_steered_by_floats(body: ir.FunctionIR, variables: Mapping[str, types.Type]) -> bool:
    """A float cannot reach a branch or an index until something else is made of it."""
    return any(
        not (_has_float(variables[each.target.name]) or variables[each.target.name] == types.none)
        and any(_has_float(variables.get(used.name)) for used in each.value.list_vars())
        for each in assignments(body)
        if isinstance(each.value, ir.Expr) and each.target.name in variables
    )


def emit_steering(at: Emitter) -> None:
    """Make the launch data-dependent, if threads have read floats that were not computed."""
    core = emit_current_core(at)
    dependent: llir.Value = field_place(at, core, Core, "is_data_dependent")
    unknown = at.builder.load(field_place(at, core, Core, "has_unknown_floats"))
    at.builder.store(at.builder.or_(at.builder.load(dependent), unknown), dependent)
