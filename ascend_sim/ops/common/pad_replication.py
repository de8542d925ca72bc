"""950's own PadV3GradReplication, which only a graph's node of that name reaches."""

from ascend_sim.dtypes import INT64
from ascend_sim.opdef import Arch, Program, Spec, Traits, Value, operator
from ascend_sim.ops.common.pad_routes import KERNEL_OPS, Pads
from ascend_sim.tiling.common.pad_replication_950 import DTYPES_950, MAX_PADDED_AXES
from ascend_sim.tiling.common.pad_shapes import infer_shape
from ascend_sim.tiling.common.pads import MAX_RANK


def suits_replication(arch: Arch, x: Spec, pads: Pads) -> bool:
    return (
        arch is Arch.A950
        and x.dtype in DTYPES_950
        and 1 <= x.ndim <= MAX_RANK
        and all(
            min(pair) >= 0 and sum(pair) < size for pair, size in zip(pads, x.shape, strict=True)
        )
        and not any(map(any, pads[:-MAX_PADDED_AXES]))
    )


@operator(Traits(outputs=("y",), dtypes={Arch.A950: DTYPES_950}))
def pad_v3_grad_replication(program: Program, x: Value, paddings: list[int]) -> Value:
    """The gradient of edge padding, where `suits_replication` holds."""
    y = program.output("y", Spec(infer_shape(x.shape, paddings, True), x.dtype))
    inputs = [x.spec, Spec(len(paddings), INT64)]
    op = KERNEL_OPS["pad_v3_grad_replication"]
    program.launch(program.plan(op, inputs, [y.spec], {"paddings": paddings}), [x], [y])
    return y
