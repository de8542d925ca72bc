"""`sim.compare`: whether a change helped, and where."""

from dataclasses import asdict
from typing import Any

from ascend_sim._base.errors import UsageError
from ascend_sim._base.tables import FilePath
from ascend_sim._runtime.device import Device
from ascend_sim._timing.comparison import changes, summary


class Comparison:
    """The times of two devices' launches, side by side."""

    def __init__(self, before: Device, after: Device) -> None:
        for name, device in (("before", before), ("after", after)):
            if not (isinstance(device, Device) and device.time_us):
                raise UsageError(
                    f"{name} must be a Device(timing=True) that has run a kernel, not {device!r}"
                )
        self._before, self._after = tuple(before.launches), tuple(after.launches)
        self._changes = tuple(changes(self._before, self._after))
        self.before_us, self.after_us = before.time_us or 0.0, after.time_us or 0.0

    @property
    def speedup(self) -> float:
        return self.before_us / self.after_us

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each launch, each of its pipes, and each line whose time changed."""
        return [asdict(change) | {"change_us": change.change_us} for change in self._changes]

    def save_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page: the changes, and then both runs."""
        from ascend_sim._report import comparison_page

        comparison_page(self._headline, self.rows(), self._before, self._after).save(path)

    @property
    def _headline(self) -> str:
        return f"{self.before_us:.2f} -> {self.after_us:.2f} us, a speedup of {self.speedup:.2f}"

    def __str__(self) -> str:
        return "\n".join([self._headline, *summary(self._changes)])

    def __repr__(self) -> str:
        return f"<Comparison {self._headline}>"


def compare(before: Device, after: Device) -> Comparison:
    """Say what changed between two timed devices, by launch, pipe and source line."""
    return Comparison(before, after)
