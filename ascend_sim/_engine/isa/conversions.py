"""The Cast operator's conversion. Most of its instruction sequences are not published."""

from ascend_sim._base.operations import Op
from ascend_sim._engine.datapath.vectors import begin_vector, run_count
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction, pure
from ascend_sim._engine.isa.tensors import LocalTensor, bind_pair
from ascend_sim._engine.machine import tags


@pure
def bytes_of(dtype: DataType, count: int) -> int:
    """Return the bytes that `count` elements take, of a packed type too."""
    return tags.bytes_of(dtype._tag, count)


@instruction
def convert(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    """Convert between two types on pipe V, by the Cast operator's rules on every chip."""
    core = bind_pair(dst, src)
    begin_vector(core, Op.CONVERT, 2)
    run_count(core, count)
