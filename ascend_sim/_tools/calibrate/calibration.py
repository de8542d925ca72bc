"""`sim.calibrate`: a card whose estimates agree with a user's own measurements."""

import math
import numbers
import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from ascend_sim._base.errors import AclnnError, UsageError
from ascend_sim._base.soc import DEFAULT_SOC, Soc, card_text
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._base.tables import FilePath
from ascend_sim._base.tensors import Array
from ascend_sim._runtime.device import Device
from ascend_sim._tools.calibrate.fitting import fit
from ascend_sim._tools.calibrate.replays import replay_of
from ascend_sim._tools.calibrate.summaries import Call, rows_in, summary_in
from ascend_sim._tools.catalogue import Ops, own_operators
from ascend_sim.opdef import Operator

Launcher: TypeAlias = Callable[[], object]
CacheState: TypeAlias = Literal["cold", "warm"]

_MIN_ROWS = 3
_MAX_ROWS = 200
_FOLDS = 5
_DIGITS = 4


@dataclass(eq=False)
class _Measurement:
    name: str
    launch: Launcher
    time_us: float
    l2: CacheState
    _estimates: dict[Soc, float] = field(default_factory=dict)

    def on(self, soc: Soc) -> Device:
        with Device(soc, check=False, timing=True, l2=self.l2, trace_events=0) as device:
            device._profiles = False
            self.launch()
        return device

    def estimate_us(self, soc: Soc) -> float:
        if soc not in self._estimates:
            self._estimates[soc] = self.on(soc).time_us or 0.0
        return self._estimates[soc]


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """A fitted card, and how far to trust it."""

    soc: Soc
    changes: Mapping[str, tuple[float, float]]
    """Each constant that was fitted, before and after."""
    skipped: Mapping[str, int]
    """How many rows of the file were not used, for each reason."""
    _rows: Sequence[Mapping[str, Any]] = field(repr=False)

    @property
    def error_before(self) -> float:
        """The median relative error of the card that was given."""
        return self._median_error("before_us")

    @property
    def error_after(self) -> float:
        """The median relative error of fits that did not see the row that they are judged on."""
        return self._median_error("held_out_us")

    def rows(self) -> list[dict[str, Any]]:
        """Return each measurement, with its estimates before, when held out, and after."""
        return list(map(dict, self._rows))

    def save(self, path: FilePath) -> None:
        """Write the card, for `sim.load_soc` and `--soc`."""
        Path(path).write_text(card_text(self.soc), encoding="utf-8")

    def _median_error(self, column: str) -> float:
        errors = (abs(row[column] / row["measured_us"] - 1) for row in self._rows)
        return float(statistics.median(errors))

    def __str__(self) -> str:
        lines = [
            f"{self.soc.name}, {len(self._rows)} measurements: median error "
            f"{self.error_before:.1%} before, {self.error_after:.1%} on rows left out of the fit"
        ]
        lines += [f"  {name}: {old:g} -> {new:g}" for name, (old, new) in self.changes.items()]
        if not self.changes:
            lines.append("  the measurements support no change to any constant")
        return "\n".join(lines + _listing(self.skipped))


def _listing(skipped: Mapping[str, int]) -> list[str]:
    return [f"  {count} skipped: {reason}" for reason, count in skipped.items()]


def calibrate(
    measurements: FilePath | Iterable[tuple[Launcher, float]],
    soc: str | Soc = DEFAULT_SOC,
    *,
    l2: CacheState = "cold",
    ops: Ops = (),
) -> Calibration:
    """Fit those of a chip's cost constants that the measurements determine.

    Args:
        measurements: msprof's op_summary, as a file or in its folder. Or else pairs of a function,
            which launches on the current device and is called many times, and its time in µs.
        l2: The state of the cache in which they were taken.
        ops: Operators of your own that the file names.
    """
    base, skipped = Device(soc, l2=l2).soc, Counter[str]()
    if isinstance(measurements, str | os.PathLike):
        own = list(own_operators(ops).values())
        rows = _from_summary(summary_in(Path(measurements)), base, l2, own, skipped)
    else:
        rows = [_from_pair(index, pair, base, l2) for index, pair in enumerate(measurements)]
    if len(rows) < _MIN_ROWS:
        reason = f"a fit needs {_MIN_ROWS} different measurements or more, and has {len(rows)}"
        raise UsageError("\n".join([reason, *_listing(skipped)]))
    # Each fold then has short and long launches alike.
    ordered = sorted(rows, key=lambda row: row.time_us)
    held_out: dict[_Measurement, Soc] = {}
    for fold in range(min(_FOLDS, len(rows))):
        unseen = set(ordered[fold::_FOLDS])
        held_out |= dict.fromkeys(unseen, _fitted(base, [row for row in rows if row not in unseen]))
    card = _fitted(base, rows)
    pairs = {name: (old, getattr(card.costs, name)) for name, old in vars(base.costs).items()}
    return Calibration(
        soc=card,
        changes={name: (old, new) for name, (old, new) in pairs.items() if old != new},
        skipped=dict(skipped.most_common()),
        _rows=[
            {
                "name": row.name,
                "measured_us": row.time_us,
                "before_us": row.estimate_us(base),
                "held_out_us": row.estimate_us(held_out[row]),
                "after_us": row.estimate_us(card),
            }
            for row in rows
        ],
    )


def _scaled(base: Soc, factors: Mapping[str, float]) -> Soc:
    costs = {name: getattr(base.costs, name) * factor for name, factor in factors.items()}
    return look_up_soc(base, **{name: float(f"{new:.{_DIGITS}g}") for name, new in costs.items()})


def _errors(base: Soc, rows: Sequence[_Measurement], factors: Mapping[str, float]) -> Array:
    card = _scaled(base, factors)
    return np.array([row.estimate_us(card) / row.time_us - 1 for row in rows])


def _fitted(base: Soc, rows: Sequence[_Measurement]) -> Soc:
    return _scaled(base, fit(partial(_errors, base, rows)))


def _from_pair(index: int, pair: Any, soc: Soc, l2: CacheState) -> _Measurement:
    match pair:
        case (launch, numbers.Real() as time) if callable(launch) and 0 < float(time) < math.inf:
            row = _Measurement(f"measurement {index}", launch, float(time), l2)
        case _:
            raise UsageError(
                f"measurement {index} must be a function and a positive time in µs, not {pair!r}"
            )
    if not row.estimate_us(soc):
        raise UsageError(
            f"{row.name} launches no kernel on the current device; it must not open one of its own"
        )
    return row


def _from_summary(
    path: Path, soc: Soc, l2: CacheState, own: Sequence[Operator], skipped: Counter[str]
) -> list[_Measurement]:
    """The repeats of a call count as one measurement, at their median."""
    times: dict[Call, list[float]] = {}
    for row in rows_in(path):
        if row.call is None:
            skipped[f"{row.op_type}: {row.problem}"] += 1
        else:
            times.setdefault(row.call, []).append(row.time_us)
    found: list[_Measurement] = []
    for call, repeats in sorted(times.items(), key=lambda item: -len(item[1])):
        name = f"{call.op_type}({', '.join(map(str, call.inputs))})"
        try:
            if len(found) == _MAX_ROWS:
                raise UsageError(f"only the {_MAX_ROWS} most frequent calls are used")
            measured = _Measurement(name, replay_of(call, own), statistics.median(repeats), l2)
            _require_one_launch(measured.on(soc))
            found.append(measured)
        except (UsageError, AclnnError) as error:
            skipped[f"{call.op_type}: {error}"] += len(repeats)
    return found


def _require_one_launch(device: Device) -> None:
    if len(device.launches) != 1 or not device.time_us:
        raise UsageError("here it is not one launch on the vector cores")
