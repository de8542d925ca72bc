"""aclnnCrossEntropyLoss."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ascend_sim.dtypes import FLOAT32, FLOATS, INT64
from ascend_sim.opdef import (
    Example,
    KernelOp,
    Program,
    Reduction,
    Sample,
    Spec,
    Traits,
    Value,
    as_reduction,
    operator,
)
from ascend_sim.ops.common.class_indices import require_classes
from ascend_sim.references import cross_entropy_loss as reference
from ascend_sim.tiling.cross_entropy_loss import TARGET_DTYPES, tile

_KERNEL_OP = KernelOp(
    "cross_entropy_loss", tile, "ascend_sim.kernels.cross_entropy_loss:dispatch", is_pure=True
)


def _tensors(x: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample | None]:
    last_class = max((0, *x.shape)[-1] - 1, 0)
    target = Sample(Spec(x.shape[:1], INT64), 0, last_class)
    return {"input": Sample(x, -5.0, 5.0), "target": target, "weight": None}


@operator(
    Traits(
        aclnn_name="CrossEntropyLoss",
        outputs=("loss", "log_prob"),
        dtypes=dict.fromkeys(TARGET_DTYPES, FLOATS),
        reference=reference,
        index_inputs=("target",),
        example=Example(shape=(128, 32000), attrs={"reduction": "mean"}, tensors=_tensors),
        unused_attributes=("lse_square_scale_for_zloss", "return_zloss"),
        unused_outputs=("zloss", "lse_for_zloss"),
    )
)
def cross_entropy_loss(
    program: Program,
    input: Value,
    target: Value,
    weight: Value | None = None,
    reduction: int | str | None = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> tuple[Value, Value]:
    """The cross entropy of (N, C) logits against N class indices, and the log-probabilities.

    `weight` has C float32 values. The loss has shape (N,) with no reduction, and else (1,).
    """
    program.require_dtype(input, FLOATS)
    program.require_dtype(target, TARGET_DTYPES[program.soc.arch])
    if weight is not None:
        program.require_dtype(weight, (FLOAT32,))
    # It is the tiling that refuses an unknown reduction, with its own status.
    with suppress(TypeError, ValueError):
        reduction = str(as_reduction("mean" if reduction is None else reduction))
    attrs = {
        "reduction": reduction,
        "ignore_index": ignore_index,
        "label_smoothing": label_smoothing,
    }
    specs = [input.spec, target.spec, None if weight is None else weight.spec]
    plan = program.plan(_KERNEL_OP, specs, [], attrs)
    loss_shape = target.shape if reduction == str(Reduction.NONE) else (1,)
    loss = program.output("loss", Spec(loss_shape, input.dtype))
    log_prob = program.output("log_prob", input.spec)
    if (labels := target.values()) is not None:
        require_classes(program, target, labels, input.shape[1], ignore_index)
    # An empty tensor stands for the null pointer, so that one compiled kernel serves both cases.
    weight = weight or program.zeroed(Value("weight", Spec(0, FLOAT32)))
    program.launch(plan, [input, target, weight], [loss, log_prob])
    return loss, log_prob
