"""Stands in for pyasc's `asc.runtime.config`."""

from enum import Enum

from ascend_sim._base.soc import SOCS, soc
from ascend_sim._runtime.device import default_device


class Backend(Enum):
    Model = "Model"
    NPU = "NPU"


Platform = Enum("Platform", {chip.name.replace("-", "_"): chip.name for chip in SOCS})  # type: ignore[misc]


class KernelType(Enum):
    """The kinds of kernel that run on vector cores alone."""

    AIV_ONLY = 0
    MIX_AIV_HARD_SYNC = 2
    MIX_AIV_1_0 = 4


def set_platform(
    backend: Backend | str,
    soc_version: Platform | str | None = None,
    device_id: int | None = None,
    check: bool = True,
) -> None:
    """Choose the chip that launches outside any `with Device(...)` run on, on either backend."""
    Backend(backend)
    default_device.soc = soc() if soc_version is None else soc(Platform(soc_version).value)
