"""Case files as pytest parameters."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from ascend_sim._base.soc import Soc
from ascend_sim._tools.catalogue import Ops
from ascend_sim._tools.verify.cases import Entry
from ascend_sim._tools.verify.files import Paths
from ascend_sim._tools.verify.runner import DEFAULT_MAX_ELEMENTS, Runner, selected


@dataclass(frozen=True)
class PytestCase:
    _runner: Runner
    _entry: Entry

    def check(self) -> None:
        """Run the case, and fail or skip the test as `verify` would count it."""
        result = self._runner.run(self._entry)
        if result.status == "failed":
            pytest.fail(f"{result.reason}\nrerun: {result.command}", pytrace=False)
        if result.status != "passed":
            pytest.skip(result.reason)


def parameters(
    paths: Paths,
    soc: str | Soc | None = None,
    max_elements: int = DEFAULT_MAX_ELEMENTS,
    only: Collection[str] | None = None,
    ops: Ops = (),
    suppress: str | Collection[str] = (),
) -> list[Any]:
    runner = Runner.of(soc, max_elements, ops, suppress)
    return [
        pytest.param(PytestCase(runner, entry), id=f"{Path(entry.file).stem}-{entry.name}")
        for entry in selected(paths, only)
    ]
