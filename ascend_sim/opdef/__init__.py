"""What operators are made of. The built-ins use nothing else.

`define_op` makes an operator of one launch. For several, decorate a function with `operator`: it
checks its arguments, and adds the launches of some `KernelOp`s to a `Program`.
"""

from ascend_sim._base.arith import ceil_div, last_piece, round_down, round_up
from ascend_sim._base.errors import AclnnError, Status, TilingError
from ascend_sim._base.packed import Packed
from ascend_sim._base.plan import Plan
from ascend_sim._base.reduction import Reduction, as_reduction
from ascend_sim._base.soc import BLOCK_BYTES, DEFAULT_SOC, REPEAT_BYTES, Arch, Soc
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Array, array_of, is_tensor, spec_of
from ascend_sim._reference.expected import Expected
from ascend_sim.opdef._define import define_op
from ascend_sim.opdef._installed import installed_operator
from ascend_sim.opdef._kernel_ops import Dispatch, KernelOp, for_template
from ascend_sim.opdef._operator import Operator, operator
from ascend_sim.opdef._program import Program, Value
from ascend_sim.opdef._records import fields_of, record_of
from ascend_sim.opdef._request import Request, core_choices, tile_choices
from ascend_sim.opdef._traits import Example, Sample, Traits

__all__ = [
    "BLOCK_BYTES",
    "DEFAULT_SOC",
    "REPEAT_BYTES",
    "AclnnError",
    "Arch",
    "Array",
    "Dispatch",
    "Example",
    "Expected",
    "KernelOp",
    "Operator",
    "Packed",
    "Plan",
    "Program",
    "Reduction",
    "Request",
    "Sample",
    "Shape",
    "Soc",
    "Spec",
    "Status",
    "TilingError",
    "Traits",
    "Value",
    "array_of",
    "as_reduction",
    "ceil_div",
    "core_choices",
    "define_op",
    "fields_of",
    "for_template",
    "installed_operator",
    "is_tensor",
    "last_piece",
    "operator",
    "record_of",
    "round_down",
    "round_up",
    "spec_of",
    "tile_choices",
]
