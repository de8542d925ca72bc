"""Tells what Numba could not compile in the kernel's own terms."""

import re
from collections.abc import Iterable

from numba.core import types

from ascend_sim._base.errors import CompileError
from ascend_sim._base.findings import Site
from ascend_sim._compile.callees import REFUSAL_MARK, ArgTypes
from ascend_sim._compile.units import Function
from ascend_sim._engine.isa.forms import compile_error

_COMPILE_HINT = (
    "a kernel may use numbers, tuples, if, for, while, asc calls and other @asc.jit functions"
)


def site_of(function: Function) -> Site:
    return Site(function.__code__.co_filename, function.__code__.co_firstlineno)


def explain(error: Exception, function: Function, args: ArgTypes = ()) -> CompileError:
    if isinstance(error, CompileError):
        return error
    loc = getattr(error, "loc", None)
    site = Site(loc.filename, loc.line) if loc and loc.line else site_of(function)
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    if REFUSAL_MARK in text:
        return compile_error(text.split(REFUSAL_MARK)[1], site)
    if missing := _missing_field(text, args):
        return compile_error(missing, site)
    message = f"{function.__name__} does not compile: {_gist(text)}"
    return compile_error(message, site, _COMPILE_HINT)


def _gist(text: str) -> str:
    """Return the sentence of a Numba error that says what is wrong."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("Failed in nopython")]
    if call := next((line for line in lines if line.startswith(">>>")), None):
        return "there is no " + re.sub(r"Literal\[(\w+)\]\(.*?\)", r"\1", call.removeprefix(">>> "))
    return re.sub(r", defined at .*", "", lines[0]) if lines else "unknown error"


def _missing_field(text: str, args: Iterable[types.Type]) -> str | None:
    """Explain a Numba error, if it is about a field that a tiling argument lacks."""
    for kind in args:
        if isinstance(kind, types.BaseNamedTuple):
            found = re.search(rf"Unknown attribute '(\w+)' of type {re.escape(str(kind))}", text)
            if found:
                owner, known = kind.instance_class.__name__, ", ".join(kind.fields) or "none"
                return f"{owner} has no field {found[1]}; it has {known}"
            if nested := _missing_field(text, kind):
                return nested
    return None
