"""Finds a Python kernel's lines, and the names that they give its buffers."""

import ast
import linecache
import threading
from functools import lru_cache

from ascend_sim._base.findings import Site
from ascend_sim._base.forks import held_across_forks
from ascend_sim._engine.isa.forms import site_at
from ascend_sim._engine.machine.calls import caller_of

# CPython 3.11 raises SystemError when two threads build syntax trees at once.
_parser_lock = held_across_forks(threading.Lock())


def parse(source: str) -> ast.Module:
    """Return a file's syntax tree, which is empty if the file is not Python."""
    try:
        with _parser_lock:
            return ast.parse(source)
    except SyntaxError:
        return ast.Module([], [])


@lru_cache(maxsize=32)
def _names_by_line(source: str) -> dict[int, str]:
    names = {}
    for node in ast.walk(parse(source)):
        if not isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr):
            continue
        call = node.value
        if not isinstance(call, ast.Call):
            continue
        if isinstance(call.func, ast.Attribute) and call.func.attr == "init_buffer":
            keywords = [keyword.value for keyword in call.keywords if keyword.arg in ("que", "buf")]
            named = [*call.args[:1], *keywords]
        elif isinstance(node, ast.Expr):
            continue
        else:
            named = node.targets if isinstance(node, ast.Assign) else [node.target]
        for line in range(call.lineno, (call.end_lineno or call.lineno) + 1):
            names[line] = ast.unparse(named[0]) if named else ""
    return names


@lru_cache(maxsize=4096)
def _buffer_name(word: int) -> str:
    """Return the variable that the `init_buffer` or `LocalTensor` call on a line is about."""
    site = site_at(word)
    if site is None:
        return "the UB"
    name = _names_by_line("".join(linecache.getlines(site.file))).get(site.line)
    return name or f"the buffer of line {site.line}"


class PythonSources:
    """A Python kernel's site is the address of a text that names its line."""

    def site(self, word: int) -> Site | None:
        return site_at(word)

    def callers(self, word: int) -> tuple[Site, ...]:
        call = caller_of(word)
        site = site_at(call)
        return (site, *self.callers(call)) if site else ()

    def buffer_name(self, word: int) -> str:
        return _buffer_name(word)
