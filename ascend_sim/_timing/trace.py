"""The instructions of a timed launch, each with its pipe, its time and its source line."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ascend_sim._base.findings import Site
from ascend_sim._base.operations import Op
from ascend_sim._base.tensors import Array

LANES = ("SCALAR", "VECTOR", "MTE2", "MTE3")
"""The pipes, as msprof names their lanes."""
SET_FLAG = -1
WAIT_FLAG = -2
_FLAG_NAMES = {SET_FLAG: "SET_FLAG", WAIT_FLAG: "WAIT_FLAG"}


@dataclass(frozen=True)
class Recording:
    """The first events of each block, as the engine wrote them."""

    events: Array
    counts: Array
    """How many events each block had, whether or not they were kept."""
    stretches: Sequence[float]
    site_at: Callable[[int], Site | None]


@dataclass(frozen=True)
class Slice:
    """One instruction on one pipe."""

    name: str
    block: int
    core: int
    lane: str
    start_us: float
    duration_us: float
    site: Site | None
    detail: int
    """The bytes of a copy, or which flag is set or waited for."""


@dataclass(frozen=True)
class Trace:
    """The slices of a launch, block by block in program order."""

    _recording: Recording
    _weights: Array
    _block_starts_us: Array
    _cores: int

    @property
    def dropped(self) -> int:
        """How many slices did not fit in `Device(trace_events=...)`."""
        return int((self._recording.counts - self._recording.events.shape[1]).clip(0).sum())

    def __iter__(self) -> Iterator[Slice]:
        recording = self._recording
        for block, count in enumerate(recording.counts):
            events = recording.events[block, :count]
            starts, ends = (events[edge] @ self._weights / 1000 for edge in ("start", "end"))
            for event, start, end in zip(
                events.tolist(), starts.tolist(), ends.tolist(), strict=True
            ):
                site, op, pipe, detail, *_ = event
                yield Slice(
                    name=_FLAG_NAMES.get(op) or Op(op).name.lower(),
                    block=block,
                    core=block % self._cores,
                    lane=LANES[pipe],
                    start_us=float(self._block_starts_us[block]) + start,
                    duration_us=max(end - start, 0.0),
                    site=recording.site_at(site),
                    detail=detail,
                )
