"""What the losses that reduce to a scalar share."""

import math

from ascend_sim.dtypes import INT32
from ascend_sim.opdef import BLOCK_BYTES, Arch, Plan, Program, Reduction, Spec, Value


def launch_reducing(
    program: Program, plan: Plan, inputs: list[Value], outputs: list[Value]
) -> None:
    """Add a launch whose kernel takes one more input: the flags of a software barrier."""
    polling_cores = 0 if program.soc.arch in (Arch.A950, Arch.A2) else plan.block_dim
    flags = program.zeroed(Value("flags", Spec(polling_cores * BLOCK_BYTES // 4, INT32)))
    program.launch(plan, [*inputs, flags], outputs, updates=[flags])


def reduce_nothing(program: Program, out: Value, reduction: Reduction) -> Value:
    """Fill an output with the reduction of no terms: NaN for a mean, and 0 for a sum."""
    value = math.nan if reduction is Reduction.MEAN else 0.0
    if out.size:
        program.on_aicpu("fill", lambda array: array.fill(value), [], [out])
    return out
