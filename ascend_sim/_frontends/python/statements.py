"""Reading and writing the statements of Numba's IR."""

from typing import Any

from numba.core import errors, ir

from ascend_sim._compile.callees import refuse


def origin_of(body: ir.FunctionIR, value: Any) -> Any:
    """Follow a temporary back to the variable or expression that it holds."""
    while isinstance(value, ir.Var) and value.is_temp:
        definitions = body._definitions[value.name]
        if len(definitions) != 1:
            break
        value = definitions[0]
    return value


def constant_of(body: ir.FunctionIR, variable: ir.Var, otherwise: object) -> Any:
    origin = origin_of(body, variable)
    return origin.value if isinstance(origin, ir.Const | ir.Global | ir.FreeVar) else otherwise


def call(
    scope: ir.Scope, callee: object, args: list[ir.Var], target: ir.Var | None, loc: ir.Loc
) -> list[ir.Assign]:
    function = scope.make_temp(loc)
    return [
        ir.Assign(ir.Global("callee", callee, loc), function, loc),
        ir.Assign(ir.Expr.call(function, args, (), loc), target or scope.make_temp(loc), loc),
    ]


def refusal(reason: str, loc: ir.Loc) -> errors.TypingError:
    return errors.TypingError(str(refuse(reason)), loc=loc)
