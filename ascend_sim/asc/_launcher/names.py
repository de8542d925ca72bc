"""Finds the name that a kernel's source gives a buffer."""

import ast
import linecache
import threading
from functools import lru_cache

from ascend_sim._base.findings import Site

# CPython 3.11 raises SystemError when two threads build syntax trees at once.
_parser_lock = threading.Lock()


@lru_cache(maxsize=32)
def _names_by_line(source: str) -> dict[int, str]:
    names = {}
    try:
        with _parser_lock:
            tree = ast.parse(source)
    except SyntaxError:
        return {}
    for node in ast.walk(tree):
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


def buffer_name(site: Site | None) -> str:
    """Return the variable that the `init_buffer` or `LocalTensor` call on a line is about."""
    if site is None:
        return "the UB"
    name = _names_by_line("".join(linecache.getlines(site.file))).get(site.line)
    return name or f"the buffer of line {site.line}"
