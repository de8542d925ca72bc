"""A simulator of Huawei Ascend vector cores: a kernel's values, its bugs and its time."""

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
from ascend_sim._base.poison import empty
from ascend_sim._base.soc import Soc, soc
from ascend_sim._base.spec import Spec
from ascend_sim._device import Device
from ascend_sim._launch import Launch
from ascend_sim.tiling import Plan

__all__ = [
    "AclnnError",
    "CompileError",
    "Device",
    "Finding",
    "KernelError",
    "Launch",
    "Packed",
    "Plan",
    "SimError",
    "Site",
    "Soc",
    "Spec",
    "TilingError",
    "UsageError",
    "empty",
    "soc",
]
