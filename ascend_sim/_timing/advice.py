"""What to try next, among the things that a launch does not do already."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

_BALANCED = 0.8
_OVERLAPPED = 0.7
_CONCURRENT = 1.25
"""Pipes that are together busy for this many times a core's time do overlap."""


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    has_spare_buffers: bool = False
    has_bank_conflicts: bool = False
    bypasses_l2: bool = False


class Figures(Protocol):
    """What advice needs of a `Timing`."""

    @property
    def bottleneck(self) -> str: ...
    @property
    def load_balance(self) -> float: ...
    @property
    def pipe_us(self) -> Mapping[str, float]: ...
    @property
    def core_us(self) -> tuple[float, ...]: ...
    @property
    def cores(self) -> int: ...


def advise(timing: Figures, facts: Circumstances) -> str:
    bottleneck, cores = timing.bottleneck, len(timing.core_us)
    if bottleneck in timing.pipe_us:
        if timing.load_balance < _BALANCED:
            parts = "more, equal" if cores < timing.cores else "equal"
            return (
                f"The chip's cores are {timing.load_balance:.0%} occupied ({cores} "
                f"of {timing.cores} in use): split the work into {parts} parts."
            )
        mean_us = sum(timing.core_us) / cores
        share = timing.pipe_us[bottleneck] / mean_us
        if share < _OVERLAPPED:
            overlaps = sum(timing.pipe_us.values()) > _CONCURRENT * mean_us
            remedy = (
                "look in the trace for the barriers and flags that hold them, or try another tile"
                if facts.has_spare_buffers or overlaps
                else "use double buffering"
            )
            return (
                f"The busiest pipe works only {share:.0%} of the time, so the pipes wait for "
                f"each other: {remedy}."
            )
    return _for_bottleneck(timing, facts)


def _for_bottleneck(timing: Figures, facts: Circumstances) -> str:
    cores = len(timing.core_us)
    fewer_blocks = "use fewer blocks, or " if cores > 1 else ""
    more_cores = ", or use more cores" if cores < timing.cores else ""
    bypass = "" if facts.bypasses_l2 else ", or bypass L2 for data that is read once"
    banks = ", and offset sources by 256 bytes to clear the banks" * facts.has_bank_conflicts
    copies = f"set the pace: make each copy larger and its rows aligned{more_cores}."
    return {
        "launch": f"Launching costs more than the work: {fewer_blocks}fuse kernels.",
        "hbm": f"HBM is saturated, so only less traffic helps: fuse kernels{bypass}.",
        "l2": "L2 is saturated, so only less traffic helps: keep data in the UB between steps.",
        "scalar": "The scalar unit sets the pace: replace element accesses by vector calls, or "
        "use larger tiles.",
        "vector": f"The vector unit sets the pace: make fewer passes{banks}.",
        "mte2": f"Loads {copies}",
        "mte3": f"Stores {copies}",
    }[timing.bottleneck]
