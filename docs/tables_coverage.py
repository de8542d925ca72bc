"""Which Ascend C calls run on which chip, made from their definitions.

`python docs/tables_coverage.py` rewrites the page in place.
"""

import re
from collections.abc import Iterator
from functools import cache
from types import ModuleType

from marked_tables import CHIPS, rewrite, table

from ascend_sim import asc
from ascend_sim._base.features import Feature, all_features, features_of
from ascend_sim._base.operations import TRAITS, Op
from ascend_sim._base.soc import Arch
from ascend_sim._engine.isa.forms import Instruction
from ascend_sim._frontends.cpp.headers import INCLUDE, generated_folder
from ascend_sim._frontends.cpp.spellings import vendor_name

PAGES = ("reference/coverage.md",)
_PACKAGES_OF_950 = ("reg", "simt", "looped")
_BORROWED = {
    Op.CAST_DEQUANT: "cast_deq",
    Op.SORT32: "sort concat extract",
    Op.MRG_SORT: "get_mrg_sort_result",
    Op.SELECT: "get_cmp_mask set_cmp_mask",
    Op.WHOLE_REDUCE_SUM: "repeat_reduce_sum",
    Op.ND_COPY: "set_loop_mode_para reset_loop_mode_para",
    Op.MUTEX: "alloc_mutex_id release_mutex_id mutex_lock mutex_unlock",
    Feature.HARDWARE_BARRIER: "cross_core_set_flag cross_core_wait_flag",
    Feature.SOFTWARE_BARRIER: "sync_all",
    Feature.DATA_CACHE_CONTROL: "data_cache_clean_and_invalid",
    Feature.COUNTER_MODE: "set_mask_count",
}
"""The calls that depend on an operation, or a feature, of another name."""


@cache
def _header_names() -> set[str]:
    headers = [*generated_folder().rglob("calls.h"), *generated_folder().rglob("types.h")]
    headers += (INCLUDE / "ascend_sim").rglob("*.h")
    text = "".join(header.read_text(encoding="utf-8") for header in headers)
    code = re.sub(r"//.*", "", text)
    return set(re.findall(r"\b[A-Z]+[a-z]\w*", code)) - {"Number"}


def _spelling(name: str) -> str | None:
    """Return a call's C++ name, which may be irregular. Python's own calls have none."""
    regular = vendor_name(name)
    spellings = (regular.lower(), f"ascend{regular.lower()}")
    alike = sorted(each for each in _header_names() if each.lower() in spellings)
    return regular if regular in alike else next(iter(alike), None)


def _has(arch: Arch, need: Op | Feature) -> bool:
    if isinstance(need, Feature):
        return need in all_features(arch.value, features_of(arch.value))
    return bool(TRAITS[need].dtypes[arch])


def _chips(name: str, module: str) -> list[Arch]:
    package = module.split(".")[3]
    if package in _PACKAGES_OF_950:
        return [Arch.A950]
    if package == "adv":
        return list(Arch)  # It is made of other instructions than the one of its name.
    own = Op.__members__.get(name.removeprefix("set_").upper())
    needs = [need for need, names in _BORROWED.items() if name in names.split()]
    if own in TRAITS and any(TRAITS[own].dtypes.values()):
        needs.append(own)
    return [arch for arch in Arch if all(_has(arch, need) for need in needs)]


def _calls(namespace: ModuleType) -> Iterator[tuple[str, str]]:
    """Yield the name and the module of each call."""
    for name in namespace.__all__:
        member = getattr(namespace, name)
        if isinstance(member, Instruction):
            yield name, member.forms[0].function.__module__
        elif isinstance(vars(type(member)).get("__call__"), Instruction):
            yield name, type(member).__module__


def _rows(namespace: ModuleType) -> dict[tuple[Arch, ...], set[str]]:
    rows: dict[tuple[Arch, ...], set[str]] = {}
    for name, module in _calls(namespace):
        if spelling := _spelling(name):
            rows.setdefault(tuple(_chips(name, module)), set()).add(spelling)
    return rows


def _listed(names: set[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def basic() -> str:
    groups = sorted(_rows(asc).items(), key=lambda row: (-len(row[0]), min(row[1])))
    rows = (
        [*("yes" if arch in chips else "no" for arch in Arch), _listed(names)]
        for chips, names in groups
    )
    return table([*CHIPS.values(), "Calls"], rows)


def _names(namespace: ModuleType, *, of_950_alone: bool) -> str:
    rows = _rows(namespace).items()
    chosen = (names for chips, names in rows if (chips == (Arch.A950,)) == of_950_alone)
    return f"{_listed(set().union(*chosen))}\n"


def threads() -> str:
    """Give the C names of all but the calls that ask which thread this is."""
    names = {f"asc_{name}" for name, _ in _calls(asc.simt) if not name.startswith(("get_", "lane"))}
    return f"{_listed(names)}\n"


TABLES = {
    "basic": basic,
    "high_level": lambda: _names(asc.adv, of_950_alone=False),
    "high_level_950": lambda: _names(asc.adv, of_950_alone=True),
    "registers": lambda: _names(asc.reg, of_950_alone=True),
    "threads": threads,
}


if __name__ == "__main__":
    rewrite(PAGES, TABLES)
