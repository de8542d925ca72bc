"""A chip as C++ sees it: the vendor's macros and names, and the figures of its card."""

import json
from typing import NamedTuple

from ascend_sim._base.soc import Soc


class Family(NamedTuple):
    npu_arch: int
    cce_aicore: int
    macros: tuple[str, ...]
    soc_version: int
    """The number of its `platform_ascendc::SocVersion`."""
    short_name: str
    vector_cores_per_cube: int
    folder: str
    """The subfolder that holds its code in the vendor's operators."""
    held_back_bytes: int = 0
    """How much less UB than the card's a real chip tells its tiling functions of."""

    @property
    def compute_unit(self) -> str:
        return self.short_name.lower()


_A2_MACROS = ("__DAV_C220__", "__DAV_C220_VEC__")
FAMILIES = {
    "950": Family(3510, 310, ("__DAV_C310__", "__DAV_C310_VEC__"), 4, "Ascend950", 2, "arch35"),
    "A3": Family(2201, 220, _A2_MACROS, 1, "Ascend910_93", 2, "arch22", 256),
    "A2": Family(2201, 220, _A2_MACROS, 1, "Ascend910B", 2, "arch22", 256),
    "310B": Family(3002, 300, ("__DAV_M300__",), 3, "Ascend310B", 1, "arch30"),
    "310P": Family(2002, 200, ("__DAV_M200__",), 2, "Ascend310P", 1, "arch20"),
    "910": Family(1001, 100, ("__DAV_C100__",), 0, "Ascend910", 1, "arch10"),
}


def figures_of(soc: Soc) -> tuple[int | str, ...]:
    """Return the fields of `ascend_sim::Chip`."""
    family = FAMILIES[soc.family]
    rates = (soc.costs.hbm_gbps, soc.costs.l2_gbps)
    return (
        family.npu_arch,
        family.soc_version,
        soc.cores,
        _cube_cores(soc),
        soc.ub_bytes,
        soc.l2_bytes,
        soc.sys_workspace_bytes,
        *(round(1000 * rate / soc.clock_mhz / soc.cores) for rate in rates),
        soc.name,
        family.short_name,
    )


def _cube_cores(soc: Soc) -> int:
    return max(soc.cores // FAMILIES[soc.family].vector_cores_per_cube, 1)


def chip_macros(soc: Soc) -> dict[str, object]:
    family = FAMILIES[soc.family]
    return {
        "__NPU_ARCH__": family.npu_arch,
        "__CCE_AICORE__": family.cce_aicore,
        **dict.fromkeys((*family.macros, "__DAV_VEC__"), 1),
        "ASCEND_SIM_UB_BYTES": soc.ub_bytes,
        "ASCEND_SIM_USABLE_UB_BYTES": soc.usable_ub_bytes,
        "ASCEND_SIM_SYSTEM_WORKSPACE_BYTES": soc.sys_workspace_bytes,
        "ASCEND_SIM_CHIP": ", ".join(map(json.dumps, figures_of(soc))),
        "ASCEND_SIM_SOC_NAME": json.dumps(soc.name),
        "ASCEND_SIM_CORES": soc.cores,
        "ASCEND_SIM_CUBE_CORES": _cube_cores(soc),
    }
