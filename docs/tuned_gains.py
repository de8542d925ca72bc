"""Rewrites the table of `tuning.md`: what a tuned rule gains for each built-in.

`python docs/tuned_gains.py [OPERATOR...]` takes about half an hour for them all.
"""

import math
import re
import sys
from pathlib import Path

import numpy as np

import ascend_sim as sim
from ascend_sim import ops
from ascend_sim._tools.tune.families import like

PAGE = Path(__file__).parent / "how-to" / "tuning.md"
CHIPS = ("Ascend910B1", "Ascend950PR_9589")
CALLS = 120
MAX_ELEMENTS = 1 << 22


def family(op: sim.Operator) -> list[dict[str, object]]:
    """Scale each extent of the operator's example by 1/16 to 4."""
    rng, calls = np.random.default_rng(0), []
    example = op._traits.example.shape
    while len(calls) < CALLS:
        shape = [max(round(n * 2 ** rng.uniform(-4, 2)), min(n, 6)) for n in example]
        if math.prod(shape) <= MAX_ELEMENTS:
            calls.append(like(op, sim.Spec(shape, str(rng.choice(["float16", "float32"]))), {}))
    return calls


def cells(op: sim.Operator, chip: str) -> str:
    rule = sim.tune(op, family(op), chip)
    gain = f"{rule.gain:.2f}" if rule.gain >= 1.005 else "none"
    return f"{gain} | {rule.worst:.2f} | {rule.distance - 1:.1%}"


if __name__ == "__main__":
    for name in sys.argv[1:] or ops.__all__:
        row = " | ".join(cells(getattr(ops, name), chip) for chip in CHIPS)
        line, text = f"| `{name}` | {row} |", PAGE.read_text(encoding="utf-8")
        PAGE.write_text(re.sub(rf"(?m)^\| `{name}` \|.*", line, text), encoding="utf-8")
        print(line, flush=True)
