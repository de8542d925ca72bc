"""The table of chips. docs/reference/socs.md gives the source of each figure."""

import difflib
import json
import math
import operator
import tomllib
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

from ascend_sim._base.costs import A2_COSTS, A950_COSTS, Costs
from ascend_sim._base.errors import UsageError
from ascend_sim._base.features import checked_features, features_of
from ascend_sim._base.tables import FilePath

DEFAULT_SOC = "Ascend910B1"
WARP_SIZE = 32
BLOCK_BYTES = 32
REPEAT_BYTES = 256
MIB = 1 << 20
MAX_CORES = 1024
MAX_UB_BYTES = 16 * MIB


class Arch(Enum):
    """A core design. A2 and A3 share one."""

    A950 = "950"
    A2 = "A2"
    A310B = "310B"
    A310P = "310P"
    A910 = "910"


@dataclass(frozen=True, kw_only=True)
class Soc:
    """One chip. `sim.soc(name, **overrides)` makes one."""

    name: str
    family: str
    """The product family: 950, A3, A2, 310B, 310P or 910."""
    arch: Arch
    cores: int
    clock_mhz: float
    ub_bytes: int
    ub_reserved_bytes: int
    """The top of the UB, which some calls use as scratch."""
    l2_bytes: int
    sys_workspace_bytes: int
    costs: Costs
    features: frozenset[str] = field(default=frozenset(), repr=False)
    """How its cores differ from others'. By default, as those of its architecture do."""

    def __post_init__(self) -> None:
        features = checked_features(self.features or features_of(self.arch.value))
        object.__setattr__(self, "features", features)
        _require_within("cores", self.cores, 1, MAX_CORES)
        _require_within("ub_bytes", self.ub_bytes, 1024, MAX_UB_BYTES)
        _require_within("ub_reserved_bytes", self.ub_reserved_bytes, 0, MAX_UB_BYTES)
        _require_within("l2_bytes", self.l2_bytes, 1, 1 << 40)
        _require_within("sys_workspace_bytes", self.sys_workspace_bytes, 0, 1 << 40)
        for name, value in {"clock_mhz": self.clock_mhz, **vars(self.costs)}.items():
            is_duration = name.endswith(("_us", "_ns", "_cycles", "lockstep"))
            if not _is_amount(value) or (value == 0 and not is_duration):
                raise UsageError(f"{name} must be a positive number, not {value!r}")

    @property
    def usable_ub_bytes(self) -> int:
        """The UB that a kernel may fill and still make every call."""
        return max(self.ub_bytes - self.ub_reserved_bytes, 0)


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value) and value >= 0


def _require_within(name: str, value: object, low: int, high: int) -> None:
    if not (hasattr(value, "__index__") and low <= value.__index__() <= high):
        raise UsageError(f"{name} must be an integer from {low} to {high}, not {value!r}")


@dataclass(frozen=True)
class _Family:
    arch: Arch
    ub_bytes: int
    ub_reserved_bytes: int
    sys_workspace_mib: int
    costs: Costs
    costs_clock_mhz: int
    """The clock at which `costs` holds; a core's copy rates scale with it."""


_FAMILIES = {
    "950": _Family(Arch.A950, 253952, 0, 16, A950_COSTS, 1650),
    "A3": _Family(Arch.A2, 196608, 8448, 16, A2_COSTS, 1850),
    "A2": _Family(Arch.A2, 196608, 8448, 16, A2_COSTS, 1850),
    "310B": _Family(Arch.A310B, 253952, 0, 16, A2_COSTS, 1850),
    "310P": _Family(Arch.A310P, 262144, 8192, 2, A2_COSTS, 1850),
    "910": _Family(Arch.A910, 262144, 8192, 2, A2_COSTS, 1850),
}

# family, names, vector cores, MHz, L2 in MiB, streaming HBM rate relative to the family's costs
_BINS = (
    ("950", "950PR_9599", 72, 1800, 128, 1.0),
    ("950", "950PR_9589", 64, 1650, 128, 1.0),
    ("950", "950PR_9579", 56, 1650, 128, 1.0),
    ("950", "950PR_957b", 56, 1650, 112, 1400 / 1600),
    ("950", "950DT_9591", 72, 1800, 128, 4000 / 1600),
    ("950", "950DT_9581", 64, 1650, 128, 4000 / 1600),
    ("950", "950DT_9571", 56, 1650, 128, 4000 / 1600),
    ("A3", "910_9391 910_9392", 48, 1850, 192, 1.0),
    ("A3", "910_9381 910_9382", 48, 1800, 192, 1.0),
    ("A3", "910_9372", 40, 1800, 192, 1600 / 1800),
    ("A3", "910_9362 910_9363", 40, 1500, 168, 1600 / 1800),
    ("A2", "910B1", 48, 1850, 192, 1.0),
    ("A2", "910B2 910B2C", 48, 1800, 192, 1.0),
    ("A2", "910B3", 40, 1800, 192, 1.0),
    ("A2", "910B4", 40, 1650, 96, 770 / 1490),
    ("A2", "910B4-1", 40, 1650, 168, 770 / 1490),
    ("310B", "310B1 310B2 310B3", 1, 1224, 4, 21 / 1490),
    ("310B", "310B4", 1, 500, 4, 4 / 1490),
    ("310P", "310P1", 10, 1060, 16, 204 / 1490),
    ("310P", "310P3", 8, 1060, 16, 204 / 1490),
    ("310P", "310P5", 8, 800, 16, 204 / 1490),
    ("310P", "310P7", 8, 550, 16, 204 / 1490),
    ("910", "910A", 32, 1000, 32, 1024 / 1490),
    ("910", "910ProA", 32, 1100, 32, 1024 / 1490),
    ("910", "910PremiumA", 32, 1220, 32, 1024 / 1490),
    ("910", "910B", 30, 900, 32, 864 / 1490),
    ("910", "910ProB", 30, 1150, 32, 864 / 1490),
)


def _make(name: str, family_name: str, cores: int, mhz: int, l2_mib: int, hbm: float) -> Soc:
    family = _FAMILIES[family_name]
    speed = mhz / family.costs_clock_mhz
    return Soc(
        name=f"Ascend{name}",
        family=family_name,
        arch=family.arch,
        cores=cores,
        clock_mhz=mhz,
        ub_bytes=family.ub_bytes,
        ub_reserved_bytes=family.ub_reserved_bytes,
        l2_bytes=l2_mib * MIB,
        sys_workspace_bytes=family.sys_workspace_mib * MIB,
        costs=replace(
            family.costs,
            hbm_gbps=family.costs.hbm_gbps * hbm,
            load_gbps=family.costs.load_gbps * speed,
            store_gbps=family.costs.store_gbps * speed,
        ),
    )


SOCS = tuple(
    _make(name, family, cores, mhz, l2_mib, hbm)
    for family, names, cores, mhz, l2_mib, hbm in _BINS
    for name in names.split()
)
FAMILY_SOCS = {
    "950": "Ascend950PR_9589",
    "A3": "Ascend910_9391",
    "A2": DEFAULT_SOC,
    "310B": "Ascend310B1",
    "310P": "Ascend310P3",
    "910": "Ascend910A",
}
"""The chip that a family's name stands for."""

_BY_NAME = {chip.name.lower(): chip for chip in SOCS}
_BY_NAME |= {family.lower(): _BY_NAME[name.lower()] for family, name in FAMILY_SOCS.items()}
_COST_NAMES = tuple(each.name for each in fields(Costs))
_FIGURE_NAMES = tuple(each.name for each in fields(Soc) if each.name not in ("family", "arch"))


def soc(name: str | Soc = DEFAULT_SOC, **overrides: Any) -> Soc:
    """Return a chip by its name or its family's, with any figure or cost constant replaced."""
    chip = name if isinstance(name, Soc) else _look_up(name)
    if not overrides:
        return chip
    if unknown := sorted(overrides.keys() - {*_FIGURE_NAMES, *_COST_NAMES}):
        known = ", ".join((*_FIGURE_NAMES, *_COST_NAMES))
        raise UsageError(f"an SoC has no figure named {unknown[0]!r}; it has {known}")
    constants = {key: overrides.pop(key) for key in _COST_NAMES if key in overrides}
    costs = replace(overrides.pop("costs", chip.costs), **constants)
    return replace(chip, costs=costs, **overrides)


def load_soc(path: FilePath, default: str | Soc = DEFAULT_SOC) -> Soc:
    """Read a chip from a TOML file: an optional `base` SoC, and the figures that differ from it."""
    try:
        figures = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        return soc(figures.pop("base", default), **figures)
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"{path}: {error}") from None


def card_text(chip: Soc) -> str:
    """Return the TOML that `load_soc` reads as this chip."""
    named = _BY_NAME.get(chip.name.lower())
    base = named if named and named.family == chip.family else _BY_NAME[chip.family.lower()]
    own, usual = (vars(each) | vars(each.costs) for each in (chip, base))
    figures = {"base": base.name} | {
        name: sorted(own[name]) if name == "features" else own[name]
        for name in (*_FIGURE_NAMES, *_COST_NAMES)
        if name not in ("name", "costs") and own[name] != usual[name]
    }
    spelt = partial(json.dumps, ensure_ascii=False, default=operator.index)
    return "".join(f"{name} = {spelt(value)}\n" for name, value in figures.items())


def _look_up(name: str) -> Soc:
    key = str(name).strip().lower()
    if key in _BY_NAME:
        return _BY_NAME[key]
    near = difflib.get_close_matches(f"ascend{key.removeprefix('ascend')}", _BY_NAME, n=3)
    nearest = f"the nearest are {', '.join(_BY_NAME[key].name for key in near)}; " if near else ""
    raise UsageError(f"unknown SoC {name!r}; {nearest}`ascend-sim socs` lists them all")
