"""The pytest plugin. It imports the simulator only when a test asks for a device."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ascend_sim import Device


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("ascend-sim").addoption(
        "--ascend-soc",
        action="append",
        metavar="SOC[,SOC...]",
        help="run each test that uses ascend_device or ascend_soc once on each of these chips",
    )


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
