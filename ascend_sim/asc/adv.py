"""The high-level API: calls that are made of basic instructions, and use a temporary buffer."""

from typing import NoReturn

from ascend_sim._engine.isa.adv.activations import (
    faster_gelu,
    faster_gelu_v2,
    geglu,
    gelu,
    reglu,
    sigmoid,
    silu,
    swiglu,
    swish,
)
from ascend_sim._engine.isa.adv.broadcast import broadcast
from ascend_sim._engine.isa.adv.circular import acos, asin, atan, cos, sin, tan
from ascend_sim._engine.isa.adv.exponentials import (
    acosh,
    asinh,
    atanh,
    cosh,
    exp,
    log,
    log2,
    log10,
    sinh,
    tanh,
)
from ascend_sim._engine.isa.adv.filters import MaskShape, drop_out, select
from ascend_sim._engine.isa.adv.flash import (
    SoftMaxParams,
    softmax_flash,
    softmax_flash_v2,
    softmax_flash_v3,
)
from ascend_sim._engine.isa.adv.formats import DataFormat, trans_data
from ascend_sim._engine.isa.adv.moments import (
    BatchNormShape,
    GroupNormShape,
    WelfordFinalizePara,
    WelfordUpdateParam,
    batch_norm,
    group_norm,
    welford_finalize,
    welford_update,
)
from ascend_sim._engine.isa.adv.norm_gradients import layer_norm_grad, layer_norm_grad_beta
from ascend_sim._engine.isa.adv.norms import (
    NormalizePara,
    NormShape,
    deep_norm,
    layer_norm,
    normalize,
    rmsnorm,
)
from ascend_sim._engine.isa.adv.powers import power
from ascend_sim._engine.isa.adv.quantisation import (
    AntiQuantShapeInfo,
    DequantParams,
    QuantConfig,
    anti_quant,
    dequant,
    quant,
)
from ascend_sim._engine.isa.adv.ranking import TopKInfo, top_k
from ascend_sim._engine.isa.adv.reductions import (
    MeanParams,
    ReducePattern,
    SumParams,
    mean,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    reduce_xor_sum,
    sum,
)
from ascend_sim._engine.isa.adv.reshaping import (
    PadParams,
    PadShape,
    UnPadParams,
    pad,
    transpose,
    un_pad,
)
from ascend_sim._engine.isa.adv.rounding import (
    axpy,
    ceil,
    clamp_max,
    clamp_min,
    floor,
    fmod,
    frac,
    round,
    sign,
    trunc,
)
from ascend_sim._engine.isa.adv.rounding import bitwise_xor as xor
from ascend_sim._engine.isa.adv.scratch import pop_stack_buffer
from ascend_sim._engine.isa.adv.sequences import CumSumInfo, arange, cum_sum, fill
from ascend_sim._engine.isa.adv.softmax import (
    SoftMaxShapeInfo,
    adjust_softmax_res,
    log_softmax,
    simple_softmax,
    softmax,
    softmax_grad,
    softmax_grad_front,
)
from ascend_sim._engine.isa.adv.special import digamma, erf, erfc, lgamma
from ascend_sim._engine.isa.enums import TransposeType
from ascend_sim._engine.isa.looped.calls import (
    fma,
    hypot,
    is_finite,
    is_inf,
    is_nan,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    rint,
    where,
)
from ascend_sim._engine.isa.radix import philox_random, radix_sort
from ascend_sim._frontends.python.tilings import RmsNormTiling, SoftmaxTiling

DropOutShapeInfo = SelectWithBytesMaskShapeInfo = MaskShape
BatchNormTiling = BatchNormShape
GroupNormTiling = GroupNormShape
LayerNormTiling = DeepNormTiling = NormShape
PadTiling = UnPadTiling = PadShape
LayerNormPara = NormalizePara
arith_progression = arange

__all__ = [
    "AntiQuantShapeInfo",
    "BatchNormTiling",
    "CumSumInfo",
    "DataFormat",
    "DeepNormTiling",
    "DequantParams",
    "DropOutShapeInfo",
    "GroupNormTiling",
    "LayerNormPara",
    "LayerNormTiling",
    "MeanParams",
    "NormalizePara",
    "PadParams",
    "PadTiling",
    "QuantConfig",
    "ReducePattern",
    "RmsNormTiling",
    "SelectWithBytesMaskShapeInfo",
    "SoftMaxParams",
    "SoftMaxShapeInfo",
    "SoftmaxTiling",
    "SumParams",
    "TopKInfo",
    "TransposeType",
    "UnPadParams",
    "UnPadTiling",
    "WelfordFinalizePara",
    "WelfordUpdateParam",
    "acos",
    "acosh",
    "adjust_softmax_res",
    "anti_quant",
    "arange",
    "arith_progression",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "axpy",
    "batch_norm",
    "broadcast",
    "ceil",
    "clamp_max",
    "clamp_min",
    "cos",
    "cosh",
    "cum_sum",
    "deep_norm",
    "dequant",
    "digamma",
    "drop_out",
    "erf",
    "erfc",
    "exp",
    "faster_gelu",
    "faster_gelu_v2",
    "fill",
    "floor",
    "fma",
    "fmod",
    "frac",
    "geglu",
    "gelu",
    "group_norm",
    "hypot",
    "is_finite",
    "is_inf",
    "is_nan",
    "layer_norm",
    "layer_norm_grad",
    "layer_norm_grad_beta",
    "lgamma",
    "log",
    "log2",
    "log10",
    "log_softmax",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "mean",
    "normalize",
    "pad",
    "philox_random",
    "pop_stack_buffer",
    "power",
    "quant",
    "radix_sort",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reduce_xor_sum",
    "reglu",
    "rint",
    "rmsnorm",
    "round",
    "select",
    "sigmoid",
    "sign",
    "silu",
    "simple_softmax",
    "sin",
    "sinh",
    "softmax",
    "softmax_flash",
    "softmax_flash_v2",
    "softmax_flash_v3",
    "softmax_grad",
    "softmax_grad_front",
    "sum",
    "swiglu",
    "swish",
    "tan",
    "tanh",
    "top_k",
    "trans_data",
    "transpose",
    "trunc",
    "un_pad",
    "welford_finalize",
    "welford_update",
    "where",
    "xor",
]


def _refuse(name: str) -> NoReturn:
    raise AttributeError(
        f"asc.adv.{name} is not supported: the simulator has the high-level calls of the vector "
        "cores that docs/reference/high-level.md lists, and none of the cube unit"
    )


# Hidden from type checkers, so that they still flag a misspelt name.
globals()["__getattr__"] = _refuse
