"""The tables of the operator pages, made from the data that the code uses.

`python docs/tables_operators.py` rewrites them in place.
"""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascend_sim import aclnn
from ascend_sim._base.dtypes import DTYPES, QUANTISED, DType
from ascend_sim._base.soc import Arch
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim.tiling.common.cast_routes import (
    EXACT_RANGES,
    SOURCES,
    TARGETS,
    UNDOCUMENTED_PAIRS,
    Route,
    route_of,
)

PAGES = ("operators/overview.md", "operators/cast.md", "how-to/aclnn.md")
_MARKED = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end of table -->)", re.DOTALL)
_MARKS = {Route.COPY: "=", Route.VECTOR: "V", Route.AICPU: "c", None: ""}


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _chips(arch: Arch) -> str:
    return "A2, A3" if arch is Arch.A2 else arch.value


def _names(dtypes: Sequence[DType]) -> str:
    if len(dtypes) > 6:
        return f"{len(dtypes)} types"
    return " ".join(dtype.short_name for dtype in dtypes) or "no"


def support() -> str:
    rows = (
        [f"`{name}`", *(_names(op._traits.dtypes.get(arch, ())) for arch in Arch)]
        for name, op in sorted(BUILT_IN.items())
    )
    return _table(["Operator", *map(_chips, Arch)], rows)


def dtypes() -> str:
    rows = (
        [
            f"`{dtype.name}`",
            dtype.short_name,
            dtype.vendor_name,
            str(dtype.acl_id),
            str(dtype.bits),
            {"numpy": "NumPy", "ml_dtypes": "ml_dtypes", None: "`Packed`"}[dtype.library],
        ]
        for dtype in DTYPES
    )
    return _table(["Name", "Short", "Vendor's name", "Id", "Bits", "Held as"], rows)


def _matrix(arch: Arch) -> str:
    sources, targets = (
        [dtype for dtype in side[arch] if dtype not in QUANTISED] for side in (SOURCES, TARGETS)
    )

    def mark(source: DType, target: DType) -> str:
        is_undocumented = (source, target) in UNDOCUMENTED_PAIRS
        return _MARKS[route_of(arch, source, target)] + "\\*" * is_undocumented

    rows = (
        [f"**{source.short_name}**", *(mark(source, target) for target in targets)]
        for source in sources
    )
    return _table(["from \\ to", *(target.short_name for target in targets)], rows)


def cast_matrices() -> str:
    chips: dict[str, list[str]] = {}
    for arch in Arch:
        chips.setdefault(_matrix(arch), []).append(_chips(arch))
    return "".join(f"\n### {', '.join(names)}\n\n{matrix}" for matrix, names in chips.items())


def exact_ranges() -> str:
    rows = (
        [
            ", ".join(map(_chips, exact.archs)),
            ", ".join(sorted(f"{a.short_name} to {b.short_name}" for a, b in exact.pairs)),
            str(exact),
        ]
        for exact in EXACT_RANGES
    )
    return _table(["Chips", "Casts", "Exact for"], rows)


def aclnn_calls() -> str:
    rows = []
    for _, op in sorted(BUILT_IN.items()):
        if op._traits.aclnn_name:
            name = f"aclnn{op._traits.aclnn_name}"
            signature = inspect.signature(getattr(aclnn, f"{name}GetWorkspaceSize"))
            rows.append([f"`{name}`", ", ".join(signature.parameters)])
    return _table(["Second phase", "Arguments of the first phase"], rows)


_TABLES = {
    table.__name__: table for table in (support, dtypes, cast_matrices, exact_ranges, aclnn_calls)
}


def refreshed(text: str) -> str:
    return _MARKED.sub(lambda match: match[1] + _TABLES[match[2]]() + match[3], text)


if __name__ == "__main__":
    for page in (Path(__file__).parent / name for name in PAGES):
        page.write_text(refreshed(page.read_text()))
