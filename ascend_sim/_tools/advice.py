"""`sim.advise`: what some changes to a kernel would gain, found by simulating each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Site
from ascend_sim._base.remedies import Remedy
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._runtime.device import Device
from ascend_sim._timing.lines import Lines, LineTime, short
from ascend_sim._timing.model import Timing

_LEAST_SPEEDUP = 1.02
_TEXTS = {
    Remedy.SPARE_BUFFER: "give each queue one more buffer; {pipe} waits for one at {site}",
    Remedy.NO_BARRIERS: "replace the barriers of all pipes by flags, above all at {site}",
    Remedy.NO_BANK_CONFLICTS: "move the operands into different banks, above all at {site}",
}


@dataclass(frozen=True)
class Suggestion:
    """One change to one launch."""

    launch: str
    text: str
    site: Site
    before_us: float
    after_us: float
    is_bound: bool
    """Whether the change can gain at most this, since something must take the barriers' place."""

    @property
    def speedup(self) -> float:
        return self.before_us / self.after_us

    def __str__(self) -> str:
        return (
            f"{self.launch}: {self.before_us:.2f} -> {self.after_us:.2f} us, "
            f"{'at most ' * self.is_bound}{self.speedup:.2f} times as fast: {self.text}"
        )


class Advice(tuple[Suggestion, ...]):
    """The suggestions, the largest saving first."""

    def __str__(self) -> str:
        nothing = "More buffers, fewer barriers and other banks would each gain under 2%."
        return "\n".join(map(str, self)) or nothing


def advise(
    run: Callable[[], object],
    soc: str | Soc = DEFAULT_SOC,
    *,
    l2: Literal["cold", "warm"] = "cold",
) -> Advice:
    """Time `run` as it is, and again under each change that the simulator can make for you.

    `run` launches kernels or operators. It is called four times, with the sanitizer off.
    """

    def timed(remedy: Remedy) -> list[tuple[str, Timing]]:
        with Device(soc, check=False, timing=True, l2=l2, trace_events=0) as device:
            device._remedy = remedy
            run()
        return [(launch.name, launch.timing) for launch in device.launches if launch.timing]

    if not (present := timed(Remedy.NONE)):
        raise UsageError("run launched nothing on the vector cores of the current device")
    suggestions = []
    for remedy, text in _TEXTS.items():
        changed = timed(remedy)
        if [name for name, _ in changed] != [name for name, _ in present]:
            raise UsageError("run must make the same launches each time that it is called")
        for (name, before), (_, after) in zip(present, changed, strict=True):
            savings = _savings(remedy, before.lines, after.lines)
            _, row = max(savings, key=lambda each: each[0], default=(0.0, None))
            if row and before.time_us >= _LEAST_SPEEDUP * after.time_us:
                words = text.format(pipe=row.pipe, site=short(row.site))
                is_bound = remedy is Remedy.NO_BARRIERS
                suggestions.append(
                    Suggestion(name, words, row.site, before.time_us, after.time_us, is_bound)
                )
    return Advice(sorted(suggestions, key=lambda each: each.after_us - each.before_us))


def _savings(remedy: Remedy, before: Lines, after: Lines) -> Iterator[tuple[float, LineTime]]:
    """Yield the rows that a remedy acts on, each with the time that it no longer takes."""
    remaining = {(row.site, row.pipe): row.busy_us + row.stall_us for row in after}
    stores = {row.site for row in before if row.pipe == "mte3" and row.count}
    for row in before:
        if remedy is Remedy.SPARE_BUFFER:
            is_target = row.stall_us > 0 and (row.pipe == "mte2" or row.waits_for in stores)
        elif remedy is Remedy.NO_BARRIERS:
            is_target = row.stall_us > 0 and row.pipe == "scalar"
        else:
            is_target = row.count > 0 and row.pipe == "vector"
        if is_target:
            yield row.busy_us + row.stall_us - remaining.get((row.site, row.pipe), 0.0), row
