"""An SoC's facts, laid out for compiled code."""

from functools import lru_cache

from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.operations import TRAITS, Op, cast_modes
from ascend_sim._base.soc import Arch, Soc
from ascend_sim._engine.state import DTYPE_COUNT, EVENT_IDS, Capability, Chip
from ascend_sim._engine.timeline import STRETCHES

ARCH_950, ARCH_A2, ARCH_310B, ARCH_310P, ARCH_910 = range(len(Arch))

# Quirks of a chip's arithmetic. They share a word with an instruction's mode, which has 3 bits.
FLUSHES_SUBNORMALS = 8
SATURATES_FLOAT16 = 16

_FLUSHING_OPS = (Op.EXP, Op.LN, Op.SQRT, Op.RSQRT, Op.DIV, Op.RECIPROCAL)


def _quirks(arch: Arch, op: Op) -> int:
    if arch is Arch.A950:
        return FLUSHES_SUBNORMALS if op in _FLUSHING_OPS else 0
    keeps_infinities = op in (Op.DUPLICATE, Op.SELECT, Op.CONVERT)
    return 0 if arch is Arch.A2 or keeps_infinities else SATURATES_FLOAT16


@lru_cache(maxsize=len(Arch))
def _instruction_set(arch: Arch) -> Chip:
    chip = Chip(arch=list(Arch).index(arch), event_ids=4 if arch is Arch.A910 else EVENT_IDS)
    index_of = {dtype.name: index for index, dtype in enumerate(DTYPES)}
    for op, traits in TRAITS.items():
        dtypes = sum(1 << index_of[dtype.name] for dtype in traits.dtypes[arch])
        cycles = traits.cycles_950 if arch is Arch.A950 else traits.cycles
        chip.capabilities[op] = Capability(dtypes, _quirks(arch, op), *cycles)
    for (source, target), modes in cast_modes(arch).items():
        pair = index_of[source.name] * DTYPE_COUNT + index_of[target.name]
        chip.cast_modes[pair] = sum(1 << mode for mode in modes)
    for lane, stretch in enumerate(STRETCHES):
        chip.ones[lane] = 1.0
        chip.stretches[lane] = stretch
    return chip


@lru_cache(maxsize=64)
def chip_of(soc: Soc) -> Chip:
    costs = soc.costs
    chip = Chip.from_buffer_copy(_instruction_set(soc.arch))
    chip.cores = soc.cores
    chip.ub_bytes = soc.ub_bytes
    chip.usable_ub_bytes = soc.usable_ub_bytes
    chip.cycle_ns = 1000 / soc.clock_mhz
    chip.issue_ns = costs.issue_cycles * chip.cycle_ns
    chip.scalar_access_ns = costs.scalar_access_cycles * chip.cycle_ns
    chip.vector_fixed_ns = costs.vector_fixed_cycles * chip.cycle_ns
    chip.dma_issue_ns = costs.dma_issue_ns
    chip.burst_ns = costs.burst_ns
    chip.load_ns_per_byte = 1 / (costs.load_gbps * costs.core_efficiency)
    chip.store_ns_per_byte = 1 / (costs.store_gbps * costs.core_efficiency)
    chip.store_latency_ns = costs.store_latency_ns
    chip.setup_ns = costs.setup_ns
    chip.barrier_ns = 1000 * costs.barrier_us
    chip.line_bytes = 1 << max(int(costs.line_bytes) - 1, 0).bit_length()
    return chip
