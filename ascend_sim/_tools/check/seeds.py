"""The calls that a folder's own files describe."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascend_sim._base.errors import UsageError
from ascend_sim._tools.calls import each_of
from ascend_sim._tools.check import unit_tests
from ascend_sim._tools.check.calls import Call, specs_in
from ascend_sim._tools.check.subject import Subject
from ascend_sim._tools.verify.cases import OperatorCase, Operators, Recipe, Skip
from ascend_sim._tools.verify.files import read_entries

_MAX_KEPT_VALUES = 64


def written_calls(subject: Subject) -> Iterator[Call]:
    folder = subject.build.folder
    # ATK cases are aclnn's. Where that is written by hand, it reshapes them before the kernel.
    for file in folder.files_for(subject.build.family):
        if file.suffix == ".csv" or (file.suffix == ".json" and not folder.has_own_aclnn):
            yield from _case_calls(subject, file)
        elif file.suffix == ".cpp" and file.is_relative_to(folder.path / "tests"):
            for call in unit_tests.calls_in(file, subject.prototype):
                if all(spec.size for spec in specs_in(call.inputs.values())):
                    yield call


def _case_calls(subject: Subject, file: Path) -> Iterator[Call]:
    try:
        entries = read_entries(file)
    except UsageError:
        return  # A folder has other JSON and CSV files too.
    op, operators = subject.op, Operators([subject.op])
    needed = {subject.prototype.inputs[index].name for index in subject.prototype.value_inputs}
    for entry in entries:
        with contextlib.suppress(Skip, LookupError, TypeError, ValueError, AttributeError):
            case = entry.read(operators)
            if isinstance(case, OperatorCase) and case.op is op:
                given = case.arguments.items()
                yield Call(
                    {
                        name: _operand(each, name in needed)
                        for name, each in given
                        if op._is_tensor(name)
                    },
                    {name: each for name, each in given if not op._is_tensor(name)},
                )


def _operand(given: Any, is_needed: bool) -> Any:
    if is_needed and isinstance(given, Recipe) and given.spec.size <= _MAX_KEPT_VALUES:
        return given.tensor()
    return each_of(Recipe, lambda recipe: recipe.spec, given)
