"""The constants of the timing model. docs/reference/timing.md gives each one's source."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Costs:
    """What things cost on one chip. Rates are decimal GB/s."""

    launch_us: float
    block_us: float
    cold_core_us: float = 0.14
    """What each core in use adds to a launch that finds nothing of its own in L2."""
    barrier_us: float = 1.0
    hbm_gbps: float
    l2_gbps: float = 5200.0
    write_back_cost: float
    """What a byte written back to HBM costs, in bytes read from it."""
    load_gbps: float
    """One core's ceiling from GM to UB."""
    store_gbps: float
    core_efficiency: float = 0.79
    """The share of those ceilings that a stream of copies sustains."""
    dma_issue_ns: float
    burst_ns: float
    ragged_row_ns: float = 30.0
    """What a copy spends on each row that is not whole blocks."""
    lockstep: float = 0.5
    """The share of a core's time without a copy in which memory idles, as all cores do alike."""
    hbm_latency_ns: float = 300.0
    l2_latency_ns: float = 107.0
    store_latency_ns: float = 116.0
    line_bytes: float
    same_line_ns: float = 0.115
    """What each other core that reads the same line in step adds to a burst."""
    vector_fixed_cycles: float
    setup_ns: float = 300.0
    """What making the TPipe costs the scalar unit."""
    issue_cycles: float = 2.0
    scalar_access_cycles: float = 11.3


A2_COSTS = Costs(
    launch_us=0.57,
    block_us=0.041,
    hbm_gbps=1490.0,
    write_back_cost=1.46,
    load_gbps=220.0,
    store_gbps=187.0,
    dma_issue_ns=11.2,
    burst_ns=5.29,
    line_bytes=512,
    vector_fixed_cycles=24.0,
)
A950_COSTS = replace(
    A2_COSTS,
    launch_us=1.17,
    block_us=0.015,
    cold_core_us=0.005,
    hbm_gbps=1630.0,
    load_gbps=163.0,
    store_gbps=132.0,
    dma_issue_ns=23.7,
    ragged_row_ns=0.0,
    hbm_latency_ns=395.0,
    l2_latency_ns=130.0,
    line_bytes=128,
    vector_fixed_cycles=14.0,
)

MEASURED_TIMES_US = {
    "Ascend910B1": (47.78, 6909.6),
    "Ascend910B4": (0.66, 21.48),
    "Ascend950PR_9589": (172.996, 8924.021),
}
"""The shortest and the longest measured time of the vector kernels in bench/timing/ladders.csv."""

VALIDATED_RANGE = (0.91, 1.20)
"""Measured over estimated time, for nine in ten of the ladders' rows when left out of the fit."""
EXTRAPOLATED_RANGE = (0.86, 1.42)
"""The same for the vendor's operators, each run from its own source."""
STAND_IN_RANGE = (0.52, 2.0)
"""The same where a kernel of ours stood in for one whose instructions are not known."""
