"""Finds the first instruction of a block that makes a NaN or an infinity from finite operands."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import fill_bytes, uint8s, uint16s, uint32s, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, text
from ascend_sim._engine.checks.shadow import find
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.state import Core, Operand

FINITE, INFINITE, NAN = range(3)

NOT_FINITE = Fault(
    "not-finite",
    "{op} makes {0:text} from finite operands, at {range} of {buffer}",
    "look for a division by zero, a root or logarithm of a negative number, or an overflow",
)


@routine
def class_of(host: int, dtype: int) -> int:
    """Say whether an element is finite. Those of fewer than 16 bits are not looked at."""
    if dtype == tags.FLOAT16:
        magnitude, infinity = uint16s(host)[0] & 0x7FFF, 0x7C00
    elif dtype == tags.BFLOAT16:
        magnitude, infinity = uint16s(host)[0] & 0x7FFF, 0x7F80
    elif dtype == tags.FLOAT32:
        magnitude, infinity = uint32s(host)[0] & 0x7FFF_FFFF, 0x7F80_0000
    elif dtype == tags.FLOAT64:
        magnitude, infinity = words(host)[0] & (1 << 63) - 1, 0x7FF << 52
    else:
        return FINITE
    return (magnitude >= infinity) + (magnitude > infinity)


@inline
def is_watching(core: Core) -> bool:
    return core.settings.nan_check and not core.block.has_made_nan


@routine
def note_finite_lanes(core: Core) -> bool:
    """Before the job runs, note the lanes whose operands are finite, if it could make others."""
    job = core.job
    has_scalar = Op.ADDS <= job.op <= Op.AXPY or job.op == Op.CREATE_VEC_INDEX
    if job.op == Op.DUPLICATE or job.op == Op.SELECT or (has_scalar and job.real - job.real != 0):
        return False
    reserve(core.finite_lanes, job.rows * job.count, 1)
    fill_bytes(core.finite_lanes.data, 1, job.rows * job.count)
    for index in range(1 - job.reads_dst, job.arity):
        source = job.operands[index]
        if tags.is_float(source.dtype) and tags.bits_of(source.dtype) < 16:
            return False
        for lane in range(job.rows * job.count):
            if class_of(source.host + _offset(core, source, lane), source.dtype) != FINITE:
                uint8s(core.finite_lanes.data)[lane] = 0
    return True


@inline
def _offset(core: Core, operand: Operand, lane: int) -> int:
    count = core.job.count
    return lane // count * operand.pitch + (lane % count * tags.bits_of(operand.dtype) >> 3)


@routine
def check_finite_lanes(core: Core) -> None:
    dst = core.job.operands[0]
    for lane in range(core.job.rows * core.job.count):
        if uint8s(core.finite_lanes.data)[lane] and is_watching(core):
            require_finite(core, dst, dst.address + _offset(core, dst, lane))


@routine
def require_finite(core: Core, dst: Operand, address: int) -> None:
    """Report a result of finite operands if it is not finite, unless one of them was unwritten."""
    buffer, end = core.buffers[dst.owner], address + tags.bytes_of(dst.dtype, 1)
    found = class_of(address + buffer.host, dst.dtype)
    if found == FINITE or (core.settings.check and find(buffer, address, end, False) < end):
        return
    core.block.has_made_nan = True
    name = text("a NaN") if found == NAN else text("an infinity")
    report(core, NOT_FINITE, name, 0, 0, 0, dst.owner, address, end, dst.dtype)
