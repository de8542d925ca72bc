"""Estimated time as a gate in CI. An estimate is exact, so a small margin is enough."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ascend_sim import Device

MARGIN = 0.02
_PROPERTY = "ascend_time_us:"


def _read(path: Path) -> dict[str, float]:
    try:
        times = json.loads(path.read_text(encoding="utf-8-sig"))
        return {name: float(time) for name, time in times.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise pytest.UsageError(f"{path} is not a file that --ascend-save wrote: {error}") from None


class Times:
    """A session's recorded times. They travel in test reports, as xdist needs."""

    def __init__(self, save: Path | None, compare: Path | None) -> None:
        self._path = save
        self._baseline = _read(compare) if compare else {}
        # A run of some of the tests keeps the others' times.
        self._times = _read(save) if save and save.exists() and save.stat().st_size else {}

    def record(self, test: pytest.Item, device: "Device") -> float:
        __tracebackhide__ = True
        time = device.time_us
        if not time:
            pytest.fail("ascend_time needs a Device(timing=True) that has run a kernel")
        earlier = sum(name.startswith(_PROPERTY) for name, _ in test.user_properties)
        name = f"{test.nodeid} #{earlier + 1}" if earlier else test.nodeid
        test.user_properties.append((_PROPERTY + name, time))
        baseline = self._baseline.get(name)
        if baseline and time > baseline * (1 + MARGIN):
            pytest.fail(
                f"the estimate is {time:.2f} us, {time / baseline - 1:.1%} slower than the saved "
                f"{baseline:.2f} us; the limit is {MARGIN:.0%}"
            )
        return time

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            for name, time in report.user_properties:
                if name.startswith(_PROPERTY) and isinstance(time, float):
                    self._times[name.removeprefix(_PROPERTY)] = time

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._path and not hasattr(session.config, "workerinput"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps(self._times, indent=2, sort_keys=True)
            self._path.write_text(f"{text}\n", encoding="utf-8")
