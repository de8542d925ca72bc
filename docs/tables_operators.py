"""The tables of the operator pages, made from the data that the code uses.

`python docs/tables_operators.py` rewrites them in place.
"""

import inspect
from collections.abc import Sequence

from marked_tables import CHIPS, rewrite, table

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
_MARKS = {Route.COPY: "=", Route.VECTOR: "V", Route.AICPU: "c", None: ""}


def _names(dtypes: Sequence[DType]) -> str:
    if len(dtypes) > 6:
        return f"{len(dtypes)} types"
    return " ".join(dtype.short_name for dtype in dtypes) or "no"


def support() -> str:
    rows = (
        [f"`{name}`", *(_names(op._traits.dtypes.get(arch, ())) for arch in Arch)]
        for name, op in sorted(BUILT_IN.items())
    )
    return table(["Operator", *CHIPS.values()], rows)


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
    return table(["Name", "Short", "Vendor's name", "Id", "Bits", "Held as"], rows)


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
    return table(["from \\ to", *(target.short_name for target in targets)], rows)


def cast_matrices() -> str:
    chips: dict[str, list[str]] = {}
    for arch in Arch:
        chips.setdefault(_matrix(arch), []).append(CHIPS[arch])
    return "".join(f"\n### {', '.join(names)}\n\n{matrix}" for matrix, names in chips.items())


def exact_ranges() -> str:
    rows = (
        [
            ", ".join(CHIPS[arch] for arch in exact.archs),
            ", ".join(sorted(f"{a.short_name} to {b.short_name}" for a, b in exact.pairs)),
            str(exact),
        ]
        for exact in EXACT_RANGES
    )
    return table(["Chips", "Casts", "Exact for"], rows)


def aclnn_calls() -> str:
    rows = []
    for _, op in sorted(BUILT_IN.items()):
        if op._traits.aclnn_name:
            name = f"aclnn{op._traits.aclnn_name}"
            signature = inspect.signature(getattr(aclnn, f"{name}GetWorkspaceSize"))
            rows.append([f"`{name}`", ", ".join(signature.parameters)])
    return table(["Second phase", "Arguments of the first phase"], rows)


TABLES = {
    make.__name__: make for make in (support, dtypes, cast_matrices, exact_ranges, aclnn_calls)
}


if __name__ == "__main__":
    rewrite(PAGES, TABLES)
