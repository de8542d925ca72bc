"""An SoC's facts, laid out for compiled code."""

from functools import lru_cache

from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.features import Feature, all_features
from ascend_sim._base.memos import Memo
from ascend_sim._base.operations import MEASURED_OPS, TRAITS, Op, cast_modes
from ascend_sim._base.soc import Arch, Soc
from ascend_sim._compile.routines import inline
from ascend_sim._engine.machine.launch import DTYPE_COUNT, Capability, Chip
from ascend_sim._engine.machine.state import EVENT_IDS, Core
from ascend_sim._engine.timing.timeline import STRETCHES

# Quirks of a chip's arithmetic. They share a word with an instruction's mode, which has 3 bits.
FLUSHES_SUBNORMALS = 8
SATURATES_FLOAT16 = 16
ESTIMATES = 32

_chips: Memo[Chip] = Memo()
_FLUSHING_OPS = (Op.EXP, Op.LN, Op.SQRT, Op.RSQRT, Op.DIV, Op.RECIPROCAL, Op.LOG2, Op.LOG10)


@inline
def has(core: Core, feature: int) -> bool:
    return core.chip[0].features >> feature & 1 == 1


def _quirks(features: frozenset[Feature], op: Op) -> int:
    flushes = Feature.FLUSHES_SUBNORMALS in features and op in _FLUSHING_OPS
    keeps_infinities = op in (Op.DUPLICATE, Op.SELECT, Op.CONVERT)
    saturates = Feature.SATURATES_FLOAT16 in features and not keeps_infinities
    estimates = Feature.COARSE_RECIPROCALS in features and op in (Op.RSQRT, Op.RECIPROCAL)
    return FLUSHES_SUBNORMALS * flushes | SATURATES_FLOAT16 * saturates | ESTIMATES * estimates


@lru_cache(maxsize=2 * len(Arch))
def _instruction_set(arch: Arch, features: frozenset[Feature]) -> Chip:
    chip = Chip(
        features=sum(1 << feature for feature in features),
        event_ids=EVENT_IDS if Feature.EIGHT_EVENT_IDS in features else 4,
    )
    index_of = {dtype.name: index for index, dtype in enumerate(DTYPES)}
    for op, traits in TRAITS.items():
        dtypes = sum(1 << index_of[dtype.name] for dtype in traits.dtypes[arch])
        cycles = traits.cycles_950 if Feature.REGISTER_VECTOR_UNIT in features else traits.cycles
        chip.capabilities[op] = Capability(
            dtypes, _quirks(features, op), op in MEASURED_OPS, *cycles
        )
    for (source, target), modes in cast_modes(arch).items():
        pair = index_of[source.name] * DTYPE_COUNT + index_of[target.name]
        chip.cast_modes[pair] = sum(1 << mode for mode in modes)
    for lane, stretch in enumerate(STRETCHES):
        chip.ones[lane] = 1.0
        chip.stretches[lane] = stretch
    return chip


def chip_of(soc: Soc) -> Chip:
    """A `Soc` is slow to hash."""
    return _chips.get(id(soc)) or _chips.keep(id(soc), _laid_out(soc), holding=soc)


@lru_cache(maxsize=64)
def _laid_out(soc: Soc) -> Chip:
    costs = soc.costs
    features = all_features(soc.arch.value, soc.features)
    chip = Chip.from_buffer_copy(_instruction_set(soc.arch, features))
    chip.cores = soc.cores
    chip.ub_bytes = soc.ub_bytes
    chip.usable_ub_bytes = soc.usable_ub_bytes
    chip.cycle_ns = 1000 / soc.clock_mhz
    chip.issue_ns = costs.issue_cycles * chip.cycle_ns
    chip.scalar_access_ns = costs.scalar_access_cycles * chip.cycle_ns
    chip.vector_fixed_ns = costs.vector_fixed_cycles * chip.cycle_ns
    chip.dma_issue_ns = costs.dma_issue_ns
    chip.burst_ns = costs.burst_ns
    chip.ragged_row_ns = costs.ragged_row_ns
    chip.load_ns_per_byte = 1 / (costs.load_gbps * costs.core_efficiency)
    chip.store_ns_per_byte = 1 / (costs.store_gbps * costs.core_efficiency)
    chip.store_latency_ns = costs.store_latency_ns
    chip.setup_ns = costs.setup_ns
    chip.barrier_ns = 1000 * costs.barrier_us
    chip.line_bytes = 1 << max(int(costs.line_bytes) - 1, 0).bit_length()
    return chip
