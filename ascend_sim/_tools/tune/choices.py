"""What a leaf of a rule says: for some knobs, a value or a formula."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from ascend_sim._base.errors import UsageError
from ascend_sim._tools.explore.spaces import Point
from ascend_sim._tools.tune.facts import Facts


class Formula(NamedTuple):
    source: str
    """In terms of the facts and a constant `{}`, as Python, and as C++ with `/` for `//`."""
    value: Callable[[Any, int], int]
    constant_for: Callable[[Any, int], int]
    """Returns a constant with which a call gets this value, or a near one."""


def _power_of_two_from(value: int) -> int:
    return 1 << max(value - 1, 0).bit_length()


FORMULAS = {
    "a core for each share": Formula(
        "min(cores, (bytes - 1) // {} + 1)",
        lambda facts, share: min(facts["cores"], (facts["bytes"] - 1) // share + 1),
        lambda facts, cores: _power_of_two_from(facts["bytes"] // max(cores, 1)),
    ),
    "as many elements as fit": Formula(
        "{} // element_bytes",
        lambda facts, room: room // facts["element_bytes"],
        lambda facts, elements: elements * facts["element_bytes"],
    ),
    "as many rows as fit": Formula(
        "max({} // (width * element_bytes), 1)",
        lambda facts, room: max(room // (facts["width"] * facts["element_bytes"]), 1),
        lambda facts, rows: _power_of_two_from(rows * facts["width"] * facts["element_bytes"]),
    ),
    "whole rows, in so many tiles": Formula(
        "((rows - 1) // {} + 1) * width",
        lambda facts, tiles: ((facts["rows"] - 1) // tiles + 1) * facts["width"],
        lambda facts, elements: max(facts["elements"] // max(elements, 1), 1),
    ),
    "so many tiles in all": Formula(
        "(elements - 1) // {} + 1",
        lambda facts, tiles: (facts["elements"] - 1) // tiles + 1,
        lambda facts, elements: max(facts["elements"] // max(elements, 1), 1),
    ),
}
_OF_CORES, *_OF_SIZES = FORMULAS


class Setting(NamedTuple):
    knob: str
    constant: Any
    formula: str = ""

    def value(self, facts: Facts) -> Any:
        return FORMULAS[self.formula].value(facts, self.constant) if self.formula else self.constant


Choice: TypeAlias = tuple[Setting, ...]
DEFAULT: Choice = ()


def knobs_of(choice: Choice, facts: Facts) -> Point:
    return {setting.knob: setting.value(facts) for setting in choice}


def described(choice: Choice) -> str:
    texts = (
        f"{knob}={FORMULAS[formula].source.format(constant) if formula else repr(constant)}"
        for knob, constant, formula in choice
    )
    return ", ".join(texts) or "the default"


def generalised(winner: Point, facts: Facts) -> Iterator[Choice]:
    """Yield choices that might carry one call's best knobs over to others."""
    for knob, value in winner.items():
        if type(value) not in (int, float, bool, str):
            raise UsageError(f"a rule holds numbers and text, and the knob {knob} is {value!r}")
    plain = [Setting(*pair) for pair in sorted(winner.items())]

    def as_formula(setting: Setting, name: str) -> Setting:
        return Setting(setting.knob, FORMULAS[name].constant_for(facts, setting.constant), name)

    cores = [each for each in plain if each.knob == "cores"]
    kinds = tuple(each for each in plain if type(each.constant) is not int)
    others = [each for each in plain if each not in (*cores, *kinds)]
    sizes = [(), tuple(others), *((each,) for each in others)]
    for index, each in enumerate(others):
        formulas = [as_formula(each, name) for name in _OF_SIZES]
        sizes += [(*others[:index], formula, *others[index + 1 :]) for formula in formulas]
    for of_cores in (
        (),
        *((each,) for each in cores),
        *((as_formula(c, _OF_CORES),) for c in cores),
    ):
        yield from ((*kinds, *of_cores, *of_sizes) for of_sizes in sizes)
