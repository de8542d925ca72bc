"""The time of a launch: its blocks' timelines, slowed by the memory that they share."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ascend_sim._base.costs import (
    EXTRAPOLATED_RANGE,
    MEASURED_TIMES_US,
    STAND_IN_RANGE,
    VALIDATED_RANGE,
)
from ascend_sim._base.soc import Soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._base.tensors import Array
from ascend_sim._timing.advice import Circumstances, advise
from ascend_sim._timing.lines import PIPE_NAMES, Lines, lines_of, short
from ascend_sim._timing.memory import TensorTraffic, demand_of
from ascend_sim._timing.trace import Recording, Trace

_BISECTIONS = 28
_SATURATED = 0.8
_NOTABLE = 0.05


@dataclass(frozen=True, kw_only=True)
class Timing:
    """A launch's estimated time, and the figures that explain it."""

    time_us: float
    launch_us: float
    """The part of `time_us` before the last block of the first wave starts."""
    pipe_us: Mapping[str, float]
    """The mean time that a core's pipes are busy. A copy counts from issue to completion."""
    core_us: tuple[float, ...]
    """The time that each core in use spends in its blocks."""
    bytes_read: int
    bytes_written: int
    hbm_bytes: int
    hbm_us: float
    l2_us: float
    roofline_us: float
    """No tiling of this traffic and this vector work on this chip can be faster."""
    cores: int
    is_validated: bool
    """Whether the model was compared with measurements of this SoC, of kernels made of these
    instructions, and of both shorter and longer launches."""
    _is_stand_in: bool = field(default=False, repr=False)
    """Whether the kernel is a built-in, which stands in for the vendor's."""
    _circumstances: Circumstances = field(default=Circumstances(), repr=False)
    shares: Array = field(repr=False, compare=False)
    """For each block: where in the largest tensor it starts and ends, and the bytes it moves."""
    trace: Trace = field(repr=False, compare=False)
    _lines: Callable[[], Lines] = field(default=Lines, repr=False, compare=False)

    @cached_property
    def lines(self) -> Lines:
        """A row for each source line and pipe, summed over the slowest core."""
        return self._lines()

    @property
    def range_us(self) -> tuple[float, float]:
        """Where a measurement is likely to fall, judging by the errors on kernels of this kind."""
        otherwise = STAND_IN_RANGE if self._is_stand_in else EXTRAPOLATED_RANGE
        low, high = VALIDATED_RANGE if self.is_validated else otherwise
        return low * self.time_us, high * self.time_us

    @property
    def bandwidth_gbps(self) -> float:
        return (self.bytes_read + self.bytes_written) / self.time_us / 1000

    @property
    def load_balance(self) -> float:
        """The mean over all of the chip's cores of the time in blocks, against the longest."""
        longest = max(self.core_us)
        return sum(self.core_us) / (self.cores * longest) if longest else 1.0

    @property
    def roofline_fraction(self) -> float:
        return self.roofline_us / self.time_us

    @property
    def bottleneck(self) -> str:
        """The name of a pipe, or "launch", "hbm" or "l2"."""
        longest = max(self.core_us)
        if self.launch_us > longest:
            return "launch"
        if max(self.hbm_us, self.l2_us) >= _SATURATED * longest:
            return "hbm" if self.hbm_us >= self.l2_us else "l2"
        return max(self.pipe_us, key=self.pipe_us.__getitem__)

    @property
    def advice(self) -> str:
        return advise(self, self._circumstances)

    def __str__(self) -> str:
        pipes = ", ".join(f"{name} {time:.2f}" for name, time in self.pipe_us.items())
        basis = "validated against measurements" if self.is_validated else "extrapolated"
        low, high = self.range_us
        return (
            f"time        {self.time_us:.2f} us ({basis}), likely {low:.1f} to {high:.1f}\n"
            f"pipes       {pipes} us\n"
            f"cores       {len(self.core_us)} of {self.cores}, {min(self.core_us):.2f} to "
            f"{max(self.core_us):.2f} us each, balance {self.load_balance:.0%}\n"
            f"traffic     {self.bytes_read:,} B read, {self.bytes_written:,} B written, "
            f"{self.bandwidth_gbps:.0f} GB/s\n"
            f"roofline    {self.roofline_us:.2f} us, {self.roofline_fraction:.0%} reached\n"
            f"bottleneck  {self.bottleneck}\n"
            f"{self._longest_stall}"
            f"advice      {self.advice}"
        )

    @property
    def _longest_stall(self) -> str:
        """Describe the longest wait of the pipe that sets the pace, if it is worth removing."""
        stalls = [row for row in self.lines if row.pipe in (self.bottleneck, "scalar")]
        row = max(stalls, key=lambda row: row.stall_us, default=None)
        if self.bottleneck not in self.pipe_us or not row or row.stall_us < _NOTABLE * self.time_us:
            return ""
        return (
            f"stall       {row.pipe} waits {row.stall_us:.2f} us at {short(row.site)}, "
            f"for {short(row.waits_for)}\n"
        )


def _weights(stretches: Sequence[float], stretch: float) -> list[float]:
    """Return how to mix the timelines to get the one at `stretch`."""
    upper = next(
        (n for n in range(1, len(stretches)) if stretch <= stretches[n]), len(stretches) - 1
    )
    share = (stretch - stretches[upper - 1]) / (stretches[upper] - stretches[upper - 1])
    weights = [0.0] * len(stretches)
    weights[upper - 1 : upper + 1] = 1 - share, share
    return weights


def _equilibrium(stretches: Sequence[float], spans: Sequence[float], demand_us: float) -> float:
    """Return the slowdown of copies at which it agrees with the memory's utilisation u.

    Copies are slowed by 1 / sqrt(1 - u * u), which is 1 on an idle chip and holds u below 1.
    """
    if demand_us == 0:
        return 1.0

    def excess(stretch: float, span: float) -> float:
        return span * math.sqrt(1 - stretch**-2) - demand_us

    last = len(stretches) - 1
    upper = next((n for n in range(1, last) if excess(stretches[n], spans[n]) > 0), last)
    first = stretches[upper - 1]
    slope = (spans[upper] - spans[upper - 1]) / (stretches[upper] - first)
    # Bisecting the inverse needs no upper limit on the stretch.
    low, high = 0.0, 1 / first
    for _ in range(_BISECTIONS):
        stretch = 2 / (low + high)
        if excess(stretch, spans[upper - 1] + slope * (stretch - first)) > 0:
            low = 1 / stretch
        else:
            high = 1 / stretch
    return 1 / high


def _without_copies_us(blocks: Array, stretches: Sequence[float]) -> Array:
    """Return the least time for which the slowest block has no copy in flight, by stretch."""
    slowest = blocks[blocks["end"][:, 0].argmax()]
    copying = sum(slowest["busy"][PIPE_NAMES.index(pipe)] for pipe in ("mte2", "mte3"))
    idle = (slowest["end"] - copying).clip(0) / 1000
    # What grows as memory slows is an access by SIMT threads, and no idleness.
    growth = max(idle[-1] - idle[-2], 0.0) / (stretches[-1] - stretches[-2])
    rest: Array = (idle - growth * np.array(stretches)).clip(0)
    return rest


def _schedule(durations: Array, soc: Soc) -> Array:
    """Return each block's start: blocks are dispatched one by one, and take the cores in turn."""
    dispatched = soc.costs.block_us * np.arange(1, len(durations) + 1)
    starts = np.repeat(dispatched[:, None], durations.shape[1], axis=1)
    for first in range(soc.cores, len(durations), soc.cores):
        wave = starts[first : first + soc.cores]
        before = slice(first - soc.cores, first - soc.cores + len(wave))
        np.maximum(wave, starts[before] + durations[before], out=wave)
    return starts


def _in_step_us(blocks: Array, soc: Soc) -> Array:
    """Return what each block loses to others that load the same lines in the same order."""
    hashes = blocks["address_hash"].tolist()
    sizes = Counter(hashes)
    others = np.minimum([sizes[each] for each in hashes], soc.cores) - 1
    delays: Array = others * blocks["bursts"] * soc.costs.same_line_ns / 1000
    return delays


def _is_like_a_measurement(soc: Soc, blocks: Array, time_us: float) -> bool:
    shortest, longest = MEASURED_TIMES_US.get(soc.name, (math.inf, 0.0))
    if not shortest <= time_us <= longest or soc != look_up_soc(soc.name):
        return False
    return len(blocks) <= soc.cores and not blocks["is_unmeasured"].any()


def estimate(
    soc: Soc,
    blocks: Array,
    tensors: Sequence[TensorTraffic],
    recording: Recording,
    lines_of_core: Callable[[int], Array],
    *,
    is_warm: bool,
    is_extrapolated: bool,
    has_spare_buffers: bool,
) -> Timing:
    """Time a launch from each block's totals, which hold a value for each of the stretches."""
    demand = demand_of(soc, tensors, is_warm=is_warm)
    in_step = _in_step_us(blocks, soc)
    durations = blocks["end"] / 1000 + in_step[:, None]
    starts = _schedule(durations, soc)
    spans = (starts + durations).max(axis=0)
    cores = min(len(blocks), soc.cores)
    # The blocks of the first wave start together, and so leave the memory idle together.
    in_use = spans - soc.costs.lockstep * _without_copies_us(blocks[:cores], recording.stretches)
    stretch = _equilibrium(recording.stretches, in_use.tolist(), demand.time_us)
    weights = np.array(_weights(recording.stretches, stretch))
    busy = blocks["busy"].sum(axis=0) / 1000
    pipes = busy @ weights / cores
    pipes[PIPE_NAMES.index("mte2")] += in_step.sum() / cores
    roofline = max(demand.time_us, busy[PIPE_NAMES.index("vector"), 0] / soc.cores)
    core_us = np.bincount(np.arange(len(blocks)) % cores, durations @ weights)
    moves_data = any(tensor.loaded or tensor.stored for tensor in tensors)
    start_us = soc.costs.launch_us + soc.costs.cold_core_us * cores * (moves_data and not is_warm)
    time_us = start_us + max(float(spans @ weights), roofline)
    return Timing(
        time_us=time_us,
        launch_us=start_us + soc.costs.block_us * cores,
        pipe_us=dict(zip(PIPE_NAMES, pipes.tolist(), strict=True)),
        core_us=tuple(core_us.tolist()),
        bytes_read=sum(tensor.loaded for tensor in tensors),
        bytes_written=sum(tensor.stored for tensor in tensors),
        hbm_bytes=round(demand.hbm_bytes),
        hbm_us=demand.hbm_us,
        l2_us=demand.l2_us,
        roofline_us=float(roofline),
        cores=soc.cores,
        is_validated=not is_extrapolated and _is_like_a_measurement(soc, blocks, time_us),
        _is_stand_in=is_extrapolated,
        _circumstances=Circumstances(
            has_spare_buffers=has_spare_buffers,
            has_bank_conflicts="register_vector_unit" not in soc.features,
            bypasses_l2=any(tensor.bypassed for tensor in tensors),
        ),
        shares=blocks[["share_start", "share_end", "share_bytes"]],
        trace=Trace(recording, weights, start_us + starts @ weights, soc.cores),
        _lines=partial(lines_of, lines_of_core(int(core_us.argmax())), weights, recording.site_at),
    )
