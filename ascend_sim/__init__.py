"""A simulator of Huawei Ascend vector cores: a kernel's values, its bugs and its time."""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ascend_sim._base.errors import (
        AclnnError,
        CompileError,
        KernelError,
        SimError,
        TilingError,
        UsageError,
    )
    from ascend_sim._base.findings import Finding, Site
    from ascend_sim._base.packed import Packed
    from ascend_sim._base.plan import Plan
    from ascend_sim._base.poison import empty
    from ascend_sim._base.soc import Soc, load_soc, soc
    from ascend_sim._base.spec import Spec
    from ascend_sim._folders.loader import load_op
    from ascend_sim._frontends.cpp.kernels import load_cpp
    from ascend_sim._runtime.comparison import Comparison, compare
    from ascend_sim._runtime.device import Device
    from ascend_sim._runtime.records import Launch
    from ascend_sim._tools.advice import Advice, Suggestion, advise
    from ascend_sim._tools.calibrate import Calibration, calibrate
    from ascend_sim._tools.check.results import Check, CheckedOperator
    from ascend_sim._tools.check.runner import check
    from ascend_sim._tools.explore import (
        Candidate,
        Exploration,
        compare_tilings,
        explore,
        explore_op,
    )
    from ascend_sim._tools.tune import Rule, load_rule, tune
    from ascend_sim._tools.verify import CaseResult, Verification, verify
    from ascend_sim.opdef import Operator, define_op

__all__ = [
    "AclnnError",
    "Advice",
    "Calibration",
    "Candidate",
    "CaseResult",
    "Check",
    "CheckedOperator",
    "Comparison",
    "CompileError",
    "Device",
    "Exploration",
    "Finding",
    "KernelError",
    "Launch",
    "Operator",
    "Packed",
    "Plan",
    "Rule",
    "SimError",
    "Site",
    "Soc",
    "Spec",
    "Suggestion",
    "TilingError",
    "UsageError",
    "Verification",
    "advise",
    "calibrate",
    "check",
    "compare",
    "compare_tilings",
    "define_op",
    "empty",
    "explore",
    "explore_op",
    "load_cpp",
    "load_op",
    "load_rule",
    "load_soc",
    "soc",
    "tune",
    "verify",
]

# Names are imported on first use, because pytest loads this package in every run for its plugin.
_HOMES = {
    "_base.errors": "AclnnError CompileError KernelError SimError TilingError UsageError",
    "_base.findings": "Finding Site",
    "_base.packed": "Packed",
    "_base.poison": "empty",
    "_base.soc": "Soc load_soc soc",
    "_base.spec": "Spec",
    "_folders.loader": "load_op",
    "_frontends.cpp.kernels": "load_cpp",
    "_runtime.comparison": "Comparison compare",
    "_runtime.device": "Device",
    "_tools.advice": "Advice Suggestion advise",
    "_tools.calibrate": "Calibration calibrate",
    "_tools.check.results": "Check CheckedOperator",
    "_tools.check.runner": "check",
    "_tools.explore": "Candidate Exploration compare_tilings explore explore_op",
    "_runtime.records": "Launch",
    "_tools.tune": "Rule load_rule tune",
    "_tools.verify": "CaseResult Verification verify",
    "_base.plan": "Plan",
    "opdef": "Operator define_op",
}
_SUBMODULES = ("aclnn", "asc", "dtypes", "ge", "opdef", "ops", "references", "testing", "tiling")


class _BesideThePackage:
    """Finds `kernels` and `tiling` in a clone whose symbolic links are plain files."""

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name not in (f"{__name__}.kernels", f"{__name__}.tiling"):
            return None
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])])


if (Path(__file__).parent / "kernels").is_file():
    sys.meta_path.insert(0, _BesideThePackage)


def _import_on_demand(name: str) -> object:
    if name in _SUBMODULES:
        return importlib.import_module(f"{__name__}.{name}")
    for module, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]


# Hidden from type checkers, so that they still flag a misspelt name.
globals()["__getattr__"] = _import_on_demand
