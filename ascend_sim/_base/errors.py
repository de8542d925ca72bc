"""The exceptions, and the aclnn statuses that they carry."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Self

from ascend_sim._base.findings import Finding


class Status(IntEnum):
    """The aclnn status codes, under the vendor's names without their `ACLNN_` prefix."""

    SUCCESS = 0
    ERR_PARAM_NULLPTR = 161001
    ERR_PARAM_INVALID = 161002
    ERR_RUNTIME_ERROR = 361001
    ERR_INNER = 561000
    ERR_INNER_INFERSHAPE_ERROR = 561001
    ERR_INNER_TILING_ERROR = 561002
    ERR_INNER_FIND_KERNEL_ERROR = 561003
    ERR_INNER_NULLPTR = 561103


class SimError(Exception):
    """The base of every error that ascend-sim raises."""


class UsageError(SimError, ValueError):
    """A name or value that the simulator does not know, such as an SoC or a dtype."""


class AclnnError(SimError):
    """An operator refused its arguments. `status` is what the aclnn call would return."""

    def __init__(self, message: str, status: int = Status.ERR_PARAM_INVALID) -> None:
        super().__init__(message)
        self.status = int(status)


class TilingError(AclnnError):
    """No tiling exists for these shapes on this SoC."""

    def __init__(self, message: str) -> None:
        super().__init__(message, Status.ERR_INNER_TILING_ERROR)


class KernelError(SimError):
    """A launch had at least one finding of severity "error"."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__("\n\n".join(str(finding) for finding in self.findings))

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[Finding, ...]]]:
        return type(self), (self.findings,)


class CompileError(KernelError):
    """A kernel uses something that the kernel language lacks."""
