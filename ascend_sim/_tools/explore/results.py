"""What an exploration returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ascend_sim._base.tables import FilePath, as_json, write_csv
from ascend_sim._runtime.records import Launch

_SHORT_US = 20
_TIE_MARGINS = {True: 0.10, False: 0.03}
"""How well the timing model ranks tilings, for short launches and for long ones."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """One point of the space."""

    params: Mapping[str, Any]
    time_us: float | None = None
    """Summed over its launches; None if it is rejected."""
    bottleneck: str | None = None
    rejected: str | None = None
    """The reason, if it cannot run or has a fault."""
    template: str | None = None
    block_dim: int | None = None
    ub_bytes: int | None = None
    data_dependent: bool = False
    index: int = 0
    """Its place in the order in which the space lists it."""


@dataclass(frozen=True)
class Exploration:
    """Every candidate, fastest first, with the rejected ones last."""

    candidates: Sequence[Candidate]
    baseline: Candidate | None = None
    """The default plan, for `explore_op`."""
    interrupted: bool = False
    """Whether Ctrl-C ended the search before every point was timed."""
    best_launches: Sequence[Launch] = field(default=(), repr=False)
    """The winner's launches, as the sanitizer confirmed them."""
    confirmed_by: str | None = None
    """What the winner's values were compared with; None if they were not."""
    gaps: Sequence[str] = ()
    """The parts of outputs that no candidate writes."""

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def ties(self) -> list[Candidate]:
        """The candidates that the model cannot tell from the best, which is among them."""
        return [candidate for candidate in self.candidates if self._is_tied(candidate)]

    @property
    def gain(self) -> float | None:
        """The baseline's time over the best's. It is an estimate, and 1 where the two tie."""
        if not (self.baseline and self.baseline.time_us and self.best.time_us):
            return None
        return 1.0 if self._is_tied(self.baseline) else self.baseline.time_us / self.best.time_us

    @property
    def largest_tile(self) -> int | None:
        """The largest value that fits, of the parameters that have "tile" in their name."""
        legal = [candidate.params for candidate in self.candidates if not candidate.rejected]
        sizes = [value for params in legal for name, value in params.items() if "tile" in name]
        return max((int(size) for size in sizes if hasattr(size, "__index__")), default=None)

    def _is_tied(self, candidate: Candidate) -> bool:
        if not self.best.time_us or candidate.time_us is None:
            return False
        margin = _TIE_MARGINS[self.best.time_us < _SHORT_US]
        return candidate.time_us <= self.best.time_us * (1 + margin)

    def rows(self, *, ranked: bool = True) -> list[dict[str, Any]]:
        """Return a row for each candidate, for `pandas.DataFrame`; ranked, or as tried."""
        ordered = (
            self.candidates if ranked else sorted(self.candidates, key=lambda each: each.index)
        )
        return [self._row(candidate) for candidate in ordered]

    def _row(self, candidate: Candidate) -> dict[str, Any]:
        figures = {
            "time_us": candidate.time_us,
            "bottleneck": candidate.bottleneck,
            "template": candidate.template,
            "block_dim": candidate.block_dim,
            "ub_bytes": candidate.ub_bytes,
            "tied_with_best": self._is_tied(candidate),
            "rejected": candidate.rejected,
        }
        return {**candidate.params} | figures | {**candidate.params}

    def as_dict(self) -> dict[str, Any]:
        return {
            "best": self._row(self.best) if self.candidates else None,
            "baseline": self.baseline and self._row(self.baseline),
            "gain": self.gain,
            "largest_tile": self.largest_tile,
            "interrupted": self.interrupted,
            "confirmed_by": self.confirmed_by,
            "gaps": list(self.gaps),
            "candidates": self.rows(),
        }

    def to_csv(self, path: FilePath) -> None:
        write_csv(self.rows(), path)

    def to_json(self, path: FilePath) -> None:
        Path(path).write_text(as_json(self.as_dict()), encoding="utf-8")

    def save_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page: the sweep, and the winner's launches."""
        from ascend_sim._report import exploration_page

        exploration_page(self).save(path)

    def _repr_html_(self) -> str:
        from ascend_sim._report import exploration_page

        return exploration_page(self).in_frame()

    def __str__(self) -> str:
        rejected = sum(candidate.rejected is not None for candidate in self.candidates)
        lines = [
            f"{len(self.candidates):,} candidates, {rejected:,} rejected"
            + ", interrupted" * self.interrupted
        ]
        if self.candidates and self.best.time_us:
            choice = ", ".join(f"{name}={value}" for name, value in self.best.params.items())
            lines.append(
                f"best: {choice or 'the default plan'} at {self.best.time_us:.2f} us, bound by "
                f"{self.best.bottleneck}; {len(self.ties) - 1:,} more tie with it"
            )
            lines.append(
                f"its values agree with {self.confirmed_by}"
                if self.confirmed_by
                else "its values are not confirmed"
            )
        lines += [f"every candidate {gap}" for gap in self.gaps]
        if self.gain and self.baseline:
            verdict = "a tie" if self.gain == 1 else f"an estimated gain of {self.gain:.2f}x"
            lines.append(f"default plan: {self.baseline.time_us:.2f} us, so {verdict}")
        if self.largest_tile:
            lines.append(f"largest tile that fits: {self.largest_tile:,}")
        return "\n".join(lines)
