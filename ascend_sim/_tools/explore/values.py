"""Confirms with values that a tiling of an operator gives the right answer."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from ascend_sim._base.errors import KernelError, SimError
from ascend_sim._base.soc import Soc
from ascend_sim._base.tensors import spec_of
from ascend_sim._runtime.device import Device, Tiling
from ascend_sim._tools.calls import Output, near, run_beside_reference, samples_for, with_data
from ascend_sim.opdef import Operator

MAX_ELEMENTS = 1 << 24


class Confirmation(NamedTuple):
    """Why a tiling is rejected, or else what its values were compared with."""

    rejected: str | None = None
    basis: str | None = None


class ValueCheck:
    """One call with data: the user's arrays, and seeded ones in place of `Spec`s."""

    def __init__(
        self, op: Operator, arguments: Mapping[str, Any], soc: Soc, max_elements: int, seed: int = 0
    ) -> None:
        self._op = op
        self._arguments = arguments
        self._soc = soc
        self._max_elements = max_elements
        self._seed = seed

    def __call__(self, tiling: Tiling, largest: int) -> Confirmation:
        """`largest` is the number of elements in the largest tensor of the call's launches."""
        if largest > self._max_elements:
            return Confirmation()
        try:
            outputs = self._run(tiling)
        except SimError as error:
            # The default plan fails too if the made-up data does not suit the operator.
            return Confirmation(None if self._baseline is None else rejection_for(error))
        basis = "the reference"
        if self._op._traits.reference is None:
            if self._baseline is None or not tiling:
                return Confirmation()
            basis, pairs = "the default plan", zip(outputs, self._baseline, strict=True)
            outputs = [replace(own, expected=near(self._op, other.actual)) for own, other in pairs]
        for output in outputs:
            if misses := output.misses:
                return Confirmation(
                    f"wrong values: {misses:,} of the {spec_of(output.actual).size:,} elements of "
                    f"{output.name} differ from those of {basis}"
                )
        is_proof = not any(each.expected and each.expected.is_inconclusive for each in outputs)
        return Confirmation(basis=basis if is_proof else None)

    @cached_property
    def _data(self) -> dict[str, Any]:
        return with_data(samples_for(self._op, self._arguments), self._seed)

    @cached_property
    def _baseline(self) -> list[Output] | None:
        try:
            return self._run(None)
        except SimError:
            return None

    def _run(self, tiling: Tiling) -> list[Output]:
        fresh = {name: copy.deepcopy(self._data[name]) for name in self._op._updated}
        with Device(self._soc, tiling=tiling):
            return run_beside_reference(self._op, self._data | fresh)


def rejection_for(error: Exception) -> str:
    if isinstance(error, KernelError):
        return f"{error.findings[0].kind}: {error.findings[0].message}"
    return str(error) or type(error).__name__
