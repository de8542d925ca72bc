"""The pytest plugin. It imports the simulator only when a test asks for a device."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ascend_sim._tools.pytest_times import Times

if TYPE_CHECKING:
    from ascend_sim import Device

_TIMES = pytest.StashKey[Times]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascend-sim")
    group.addoption(
        "--ascend-soc",
        action="append",
        metavar="SOC[,SOC...]",
        help="run each test that uses ascend_device or ascend_soc once on each of these chips",
    )
    group.addoption(
        "--ascend-save", type=Path, metavar="FILE", help="store the times that ascend_time records"
    )
    group.addoption(
        "--ascend-compare",
        type=Path,
        metavar="FILE",
        help="fail a test whose ascend_time is over 2%% slower than the one in this file",
    )


def pytest_configure(config: pytest.Config) -> None:
    paths = (config.getoption(option) for option in ("--ascend-save", "--ascend-compare"))
    config.stash[_TIMES] = Times(*(path and path.absolute() for path in paths))
    config.pluginmanager.register(config.stash[_TIMES])


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    given = metafunc.config.getoption("--ascend-soc")
    marks = metafunc.definition.iter_markers("parametrize")
    has_own_choice = any("ascend_soc" in mark.args[0] for mark in marks if mark.args)
    if given and "ascend_soc" in metafunc.fixturenames and not has_own_choice:
        from ascend_sim import UsageError, soc

        try:
            names = [soc(name).name for names in given for name in names.split(",")]
        except UsageError as error:
            raise pytest.UsageError(f"--ascend-soc: {error}") from None
        metafunc.parametrize("ascend_soc", names)


@pytest.fixture
def ascend_soc() -> str:
    """The name of the chip under test."""
    from ascend_sim import soc

    return soc().name


@pytest.fixture
def ascend_device(ascend_soc: str) -> Iterator["Device"]:
    """A checked and timed device that is current for the whole test."""
    from ascend_sim import Device

    with Device(ascend_soc, timing=True) as device:
        yield device


@pytest.fixture
def ascend_time(request: pytest.FixtureRequest) -> Callable[["Device"], float]:
    """Records a timed device's estimate, for --ascend-save and --ascend-compare, and returns it."""
    return partial(request.config.stash[_TIMES].record, request.node)
