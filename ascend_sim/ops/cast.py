"""aclnnCast."""

from ascend_sim.dtypes import (
    BOOL,
    COMPLEX32,
    COMPLEX64,
    COMPLEX128,
    FLOAT4_E1M2,
    FLOAT4_E2M1,
    INT4,
    DType,
    listed,
)
from ascend_sim.opdef import Example, Program, Sample, Spec, Status, Traits, Value, operator
from ascend_sim.ops.common.conversions import launch_cast
from ascend_sim.ops.common.promotion import require_max_rank
from ascend_sim.references import cast as reference
from ascend_sim.tiling.common.cast_routes import SOURCES, TARGETS

_CONTIGUOUS_ONLY = (BOOL, COMPLEX32, COMPLEX64, COMPLEX128, FLOAT4_E2M1, FLOAT4_E1M2)


@operator(
    Traits(
        aclnn_name="Cast",
        outputs=("out",),
        dtypes=SOURCES,
        reference=reference,
        example=Example(
            shape=(1024, 1024),
            attrs={"dtype": "float16"},
            tensors=lambda x, attrs: {"self": Sample(x, 0.0, 100.0)},
        ),
    )
)
def cast(program: Program, self: Value, dtype: DType) -> Value:
    """Convert to another dtype. Integers wrap, and NaN gives the integer 0.

    A type that neither NumPy nor torch has comes back as a `Packed` tensor.
    """
    soc = program.soc
    program.require_dtype(self, SOURCES[soc.arch])
    if dtype not in TARGETS[soc.arch]:
        raise program.refusal(f"dtype is {dtype}; {soc.name} takes {listed(TARGETS[soc.arch])}")
    require_max_rank(program, self)
    out = program.output("out", Spec(self.shape, dtype), any_dtype=True)
    if not self.is_contiguous:
        if out.dtype is INT4:
            raise program.refusal("self must be contiguous for a cast to int4")
        if program.device.strict and self.dtype in _CONTIGUOUS_ONLY:
            raise program.refusal(
                f"a {self.dtype} input must be contiguous; Device(strict=False) accepts any strides"
            )
    if self.size and out.dtype is not dtype:
        raise program.refusal(f"out is {out.dtype}, but dtype is {dtype}", Status.ERR_INNER_NULLPTR)
    return launch_cast(program, self, out, is_main=True)
