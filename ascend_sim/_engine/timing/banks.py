"""What a vector instruction costs, with the conflicts between the UB's banks."""

from ascend_sim._base.features import Feature
from ascend_sim._base.remedies import Remedy
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.memory import count_ones, least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.timing.timeline import occupy

_GROUPS = 16
_BANK_SHIFT = 16
_BLOCKS = REPEAT_BYTES // BLOCK_BYTES


@inline
def _groups(operand: Operand, repeat: int) -> int:
    """Return a bit for each bank group that one repeat of an operand uses."""
    first = (operand.address + repeat * operand.pitch) >> 5
    if operand.block_pitch == BLOCK_BYTES:
        spread = 0xFF << (first & (_GROUPS - 1))
        return (spread | spread >> _GROUPS) & 0xFFFF
    groups = 0
    for block in range(_BLOCKS):
        groups |= 1 << ((first + block * (operand.block_pitch >> 5)) & (_GROUPS - 1))
    return groups


@inline
def _hinders_write(core: Core, source: Operand) -> bool:
    """Say whether a source is in the destination's banks, and out of step with it."""
    dst = core.job.operands[0]
    shares_bank = source.address >> _BANK_SHIFT == dst.address >> _BANK_SHIFT
    return shares_bank and (source.address - dst.address) & (REPEAT_BYTES - 1) != 0


@inline
def _passes(core: Core, repeat: int) -> int:
    """Return the cycles that one repeat needs to get its operands through the banks."""
    job = core.job
    passes = 1
    clashes = False
    read = 0
    for index in range(job.arity):
        operand = job.operands[index]
        if operand.dtype == tags.UINT1:
            continue
        groups = _groups(operand, repeat)
        if operand.block_pitch > BLOCK_BYTES:
            passes = most(passes, _BLOCKS // count_ones(groups))
        if index > 0:
            is_repeated = index > 1 and operand.address == job.operands[1].address
            clashes |= (read & groups != 0 and not is_repeated) or _hinders_write(core, operand)
            read |= groups
    return passes + clashes


@routine
def _mean_passes(core: Core, repeats: int) -> float:
    samples = least(repeats, _GROUPS)
    total = 0
    for repeat in range(samples):
        total += _passes(core, repeat)
    return total / samples


@inline
def _is_dense(core: Core) -> bool:
    """Say whether every repeat meets the banks as the first does, in 8 groups in a row."""
    irregular = 0
    for index in range(core.job.arity):
        operand = core.job.operands[index]
        strides = operand.block_pitch ^ BLOCK_BYTES | operand.pitch ^ REPEAT_BYTES
        irregular |= 0 if operand.dtype == tags.UINT1 else strides
    return irregular == 0


@inline
def _dense_operands_clash(core: Core) -> bool:
    job = core.job
    first = job.operands[1]
    clashes = False
    for index in range(1, job.arity):
        operand = job.operands[index]
        distance = operand.address - first.address
        shares_groups = distance != 0 and distance & (2 * REPEAT_BYTES - 1) != REPEAT_BYTES
        clashes |= operand.dtype != tags.UINT1 and (shares_groups or _hinders_write(core, operand))
    return clashes


@routine
def time_vector(core: Core, repeats: int, dtype: int) -> None:
    """Time the job as `repeats` repeats of `dtype`. Operand pitches are from repeat to repeat."""
    chip = core.chip[0]
    job = core.job
    capability = chip.capabilities[job.op]
    cycles = capability.cycles_16bit if tags.bits_of(dtype) <= 16 else capability.cycles
    # 950 computes in registers, and its conflicts have no published cost.
    has_banks = not has(core, Feature.REGISTER_VECTOR_UNIT)
    if has_banks and repeats > 0 and core.settings.remedy != Remedy.NO_BANK_CONFLICTS:
        passes = (
            1.0 + _dense_operands_clash(core) if _is_dense(core) else _mean_passes(core, repeats)
        )
        cycles = passes if passes > cycles else cycles
    occupy(core, chip.vector_fixed_ns + repeats * cycles * chip.cycle_ns, 0.0, 0)
