"""Arithmetic on two tensors whose result has a narrower type."""

from ascend_sim._base.dtypes import INT8
from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Mask
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.datapath.sweep import require_same_dtype, require_support
from ascend_sim._engine.datapath.vectors import begin_vector, run_count, run_repeats
from ascend_sim._engine.isa.arithmetic import set_binary_strides
from ascend_sim._engine.isa.casts import use_deq_scale
from ascend_sim._engine.isa.forms import form
from ascend_sim._engine.isa.params import BinaryRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core

_INT8 = tags.tag_of(INT8)

_OTHER_RESULT = Fault("unsupported", "{op} of {0:dtype} gives {1:dtype}, not {2:dtype}")


@routine
def _begin(op: int, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor) -> Core:
    core = bind_pair(dst, src0)
    bind(core, 2, src1)
    begin_vector(core, op, 3)
    require_support(core, op, src0._dtype)
    require_same_dtype(core, core.job.operands[1], core.job.operands[2])
    wanted = _INT8 if tags.bits_of(src0._dtype) == 16 else tags.FLOAT16
    if dst._dtype != wanted and not (op == Op.MUL_CAST and dst._dtype == tags.UINT8):
        report(core, _OTHER_RESULT, src0._dtype, wanted, dst._dtype)
    if op == Op.ADD_DEQ_RELU:
        use_deq_scale(core)
    return core


class Narrowing(Record):
    """`dst = f(src0, src1)` on pipe V, rounded to nearest in a type of half the width.

    A repeat has the sources' lanes, so a dense `dst` has a repeat stride of 4. A count
    always sets the mask.
    """

    _op: int

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int,
        is_set_mask: bool = True,
    ) -> None:
        run_count(_begin(self._op, dst, src0, src1), count)

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: BinaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None:
        core = _begin(self._op, dst, src0, src1)
        set_binary_strides(core, repeat_params, 2)
        run_repeats(core, mask, repeat_times, is_set_mask)


add_relu_cast = Narrowing(Op.ADD_RELU_CAST)
"""max(src0 + src1, 0)"""
sub_relu_cast = Narrowing(Op.SUB_RELU_CAST)
"""max(src0 - src1, 0)"""
mul_cast = Narrowing(Op.MUL_CAST)
"""src0 * src1; `dst` may be uint8 too"""
add_deq_relu = Narrowing(Op.ADD_DEQ_RELU)
"""max((src0 + src1) * scale, 0), where `set_deq_scale` gives the scale"""
