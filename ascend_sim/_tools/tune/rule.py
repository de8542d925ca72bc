"""A fitted rule: a tiling, with its record, that can be stored and turned into source."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ascend_sim._base.errors import TilingError, UsageError
from ascend_sim._base.plan import Plan, Policy, TilingCall
from ascend_sim._base.tables import FilePath
from ascend_sim._tools.explore.spaces import Point
from ascend_sim._tools.tune import sources
from ascend_sim._tools.tune.choices import DEFAULT, Choice, Setting, knobs_of
from ascend_sim._tools.tune.facts import Domain, Facts, facts_of
from ascend_sim._tools.tune.trees import Split, Tree, path_of
from ascend_sim.opdef import Operator

_KIND = "ascend-sim tiling rule"
_FORMAT = 1


@dataclass(frozen=True, repr=False)
class Rule(Policy):
    """What `tune` returns. It is valid wherever a `tiling` is."""

    op: str
    _main: int
    """Which input of the main launch the sizes are those of."""
    _domain: Domain
    _tree: Tree
    _calls: Sequence[Mapping[str, Any]] = field(default=(), compare=False)
    skipped: Sequence[str] = field(default=(), compare=False)
    """Why each call that took no part did not."""

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each distinct call, for `pandas.DataFrame`."""
        return list(map(dict, self._calls))

    @property
    def gain(self) -> float:
        """The geometric mean of its speed-ups over the default, on calls left out of the fit."""
        return _mean([(row["gain"], row["count"]) for row in self._judged])

    @property
    def worst(self) -> float:
        """The least of those speed-ups."""
        return float(min(row["gain"] for row in self._judged))

    @property
    def distance(self) -> float:
        """The geometric mean of its times over the best tilings', on some of those calls."""
        searched = [row for row in self._judged if row["best_gain"]]
        return _mean([(row["best_gain"] / row["gain"], row["count"]) for row in searched])

    @property
    def _judged(self) -> list[Mapping[str, Any]]:
        return [row for row in self._calls if row["left_out"]]

    def _leaf(self, facts: Facts) -> tuple[tuple[bool, ...] | None, Choice]:
        return path_of(self._tree, facts) if facts in self._domain else (None, DEFAULT)

    def _knobs(self, facts: Facts) -> Point:
        return knobs_of(self._leaf(facts)[1], facts)

    def plan_for(self, call: TilingCall, tiled: Callable[[Mapping[str, Any]], Plan]) -> Plan:
        _require_for(self.op, call.operator, "this rule")
        knobs = self._knobs(facts_of(call, self._main))
        try:
            return tiled(knobs) if knobs else call.default
        except TilingError:
            return call.default

    def to_cpp(self) -> str:
        """Return a self-contained function for `op_host`, which gives the knobs of a call."""
        return sources.as_cpp(self.op, self._main, self._domain, self._tree)

    def to_python(self) -> str:
        """Return a function for a tiling function's module, which gives the knobs of a call."""
        return sources.as_python(self.op, self._main, self._domain, self._tree)

    def save(self, path: FilePath) -> None:
        content = {
            "op": self.op,
            "main": self._main,
            "domain": asdict(self._domain),
            "tree": _stored(self._tree),
            "calls": self._calls,
            "skipped": self.skipped,
        }
        document = {"kind": _KIND, "format": _FORMAT, "sha256": _digest(content), "rule": content}
        Path(path).write_text(json.dumps(document, indent=1), encoding="utf-8")

    def save_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page: which choice wins where, and by how much."""
        from ascend_sim._report import rule_page

        rule_page(str(self), self.rows()).save(path)

    def _repr_html_(self) -> str:
        from ascend_sim._report import rule_page

        return rule_page(str(self), self.rows()).in_frame()

    def __repr__(self) -> str:
        return f"<Rule for {self.op}: {self.gain:.2f}x>"

    def __str__(self) -> str:
        lines = [
            sources.as_text(self.op, self._main, self._domain, self._tree),
            f"On {len(self._judged):,} calls left out of the fit, the estimated gain is "
            f"{self.gain:.2f}x, and {self.worst:.2f}x at worst.",
            f"The rule takes {self.distance - 1:.1%} longer than the best tiling of each.",
        ]
        if self.skipped:
            lines.append(f"{len(self.skipped):,} calls took no part. The first: {self.skipped[0]}")
        return "\n".join(lines)


def _mean(weighted: Sequence[tuple[float, int]]) -> float:
    total = sum(count for _, count in weighted)
    return math.exp(sum(count * math.log(value) for value, count in weighted) / max(total, 1))


def _require_for(made_for: str, name: str, what: str) -> None:
    if made_for != name:
        raise UsageError(f"{what} was made for {made_for}, not for {name}")


def _stored(tree: Tree) -> object:
    if not isinstance(tree, Split):
        return tree
    return {**tree._asdict(), "if_true": _stored(tree.if_true), "if_false": _stored(tree.if_false)}


def _restored(stored: Any) -> Tree:
    if isinstance(stored, list):
        return tuple(map(Setting._make, stored))
    sides = _restored(stored["if_true"]), _restored(stored["if_false"])
    return Split(stored["fact"], stored["limit"], *sides)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def load_rule(path: FilePath, op: Operator | None = None) -> Rule:
    """Read what `Rule.save` wrote. With `op`, refuse a rule that was made for another operator."""
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged, or is no tiling rule: {error}") from None
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise UsageError(f"{path} is no tiling rule")
    if document.get("format") != _FORMAT:
        raise UsageError(
            f"{path} has format {document.get('format')!r}, and this version reads {_FORMAT}"
        )
    content = document.get("rule")
    if not isinstance(content, dict) or document.get("sha256") != _digest(content):
        raise UsageError(f"{path} is damaged: it does not match its checksum; tune again")
    if op is not None:
        _require_for(content["op"], op.name, str(path))
    domain, tree = Domain(**content["domain"]), _restored(content["tree"])
    return Rule(content["op"], content["main"], domain, tree, content["calls"], content["skipped"])
