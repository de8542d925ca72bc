"""The folders in which a compiler finds our headers: those we wrote, and those we generate."""

import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

from ascend_sim._base.cache import cache_root
from ascend_sim._frontends.cpp.diagnostics import PACKAGE, MissingHeader
from ascend_sim._frontends.cpp.store import digest_of, product

T = TypeVar("T")
INCLUDE = PACKAGE / "include"

_KERNEL_HEADERS = (
    r"(?:(?:lib|adv_api|basic_api|simt_api|impl|utils)/[\w/]+"
    r"|kernel_(?:operator_\w+|struct_\w+|\w+_intf|common|tensor|tpipe|type|utils|log|macros|event))\.h"
)
_HOST_HEADERS = (
    r"(?:external/)?(?:register|graph|aclnn/opdev|exe_graph|runtime|base|toolchain)/[\w/]+\.h"
    r"|tiling/(?!platform/)[\w/]+\.h|ascendc/host_api/tiling/template_argument\.h"
)
_TILING_HELPERS = r"(?:tiling|lib|adv_api)/(?:\w+/\w+_tiling(?:_intf|data)?|tiling_api)\.h"
_UMBRELLAS = {
    _TILING_HELPERS: "tiling/tiling_api.h",
    _HOST_HEADERS: "ascend_sim/host.h",
    _KERNEL_HEADERS: "kernel_operator.h",
    r"acl/acl_(?:base|rt)\.h|acl/acl_base_rt\.h": "acl/acl.h",
    r"(?:tiling/)?platform/(?:platform_\w+|soc_spec)\.h": "platform/platform_ascendc.h",
    r"cpu_debug_launch\.h": "tikicpulib.h",
}
"""The vendor spreads over many headers what we have in a few."""


def folder_of(files: Mapping[str, str]) -> Path:
    """Return a folder that holds some generated files, by their relative paths."""

    def write(folder: Path) -> Iterable[str]:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return ()

    return product(("files", sorted(files.items())), write)


@cache
def _generated_files() -> dict[str, str]:
    # These import Numba, which an operator's host code does not need.
    from ascend_sim._frontends.cpp.declarations import instructions_header
    from ascend_sim._frontends.cpp.spellings import calls_header, types_header

    headers = sorted((INCLUDE / "ascend_sim" / "kernel").rglob("*.h"))
    by_hand = "".join(header.read_text(encoding="utf-8") for header in headers)
    return {
        "ascend_sim/instructions.h": instructions_header(),
        "ascend_sim/types.h": types_header(by_hand),
        "ascend_sim/calls.h": calls_header(by_hand),
    }


def generated_folder() -> Path:
    return folder_of(_generated_files())


def _aliases_folder() -> Path:
    return cache_root() / "cpp" / f"aliases-{digest_of(_UMBRELLAS)}"


def include_flags(*folders: Path) -> list[str]:
    """Return the flags for our headers, which come after the user's own."""
    return [
        flag
        for folder in (*folders, INCLUDE, _aliases_folder())
        for flag in ("-isystem", str(folder))
    ]


def with_aliases(compile_: Callable[[], T]) -> T:
    """Compile, and make each of the vendor's headers that it misses lead to one of ours."""
    while True:
        try:
            return compile_()
        except MissingHeader as error:
            if not _add_alias(error.header):
                raise


def _add_alias(header: str) -> bool:
    umbrella = next(
        (ours for theirs, ours in _UMBRELLAS.items() if re.fullmatch(theirs, header)), None
    )
    if umbrella is None:
        return False
    alias = _aliases_folder() / header
    alias.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=alias.parent, delete=False) as draft:
        draft.write(f"#include <{umbrella}>\n")
    Path(draft.name).replace(alias)
    return True
