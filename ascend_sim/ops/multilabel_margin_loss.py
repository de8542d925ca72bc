"""aclnnMultilabelMarginLoss."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ascend_sim.dtypes import INT32, INT64
from ascend_sim.opdef import (
    Example,
    KernelOp,
    Program,
    Reduction,
    Sample,
    Shape,
    Spec,
    Traits,
    Value,
    operator,
)
from ascend_sim.ops.common.cautions import caution
from ascend_sim.ops.common.class_indices import first_where
from ascend_sim.ops.common.conversions import cast_to
from ascend_sim.ops.common.reduction_losses import launch_reducing, reduce_nothing
from ascend_sim.references import multilabel_margin_loss as reference
from ascend_sim.tiling.multilabel_margin_loss import DTYPES, tile

_KERNEL_OP = KernelOp(
    "multilabel_margin_loss",
    tile,
    "ascend_sim.kernels.multilabel_margin_loss:dispatch",
    is_pure=True,
)
_EXAMPLE_LABELS = 8
"""Labels drawn from so few classes and -1 make lists of about this length."""


def _classes(shape: Shape) -> int:
    return math.prod(shape[-1:])


def _tensors(x: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample]:
    last_label = min(_classes(x.shape), _EXAMPLE_LABELS) - 1
    return {"self": Sample(x), "target": Sample(Spec(x.shape, INT64), -1, last_label)}


@operator(
    Traits(
        aclnn_name="MultilabelMarginLoss",
        outputs=("out", "is_target"),
        dtypes=DTYPES,
        reference=reference,
        index_inputs=("target",),
        example=Example(shape=(256, 1000), attrs={"reduction": "mean"}, tensors=_tensors),
    )
)
def multilabel_margin_loss(
    program: Program, self: Value, target: Value, reduction: Reduction
) -> tuple[Value, Value]:
    """The hinge loss of each row's labels against its other classes, and a mask of the labels.

    `self` is (N, C) or (C,). A row of `target` lists class indices up to its first -1.
    """
    program.require_dtype(self, DTYPES[program.soc.arch])
    program.require_dtype(target, (INT32, INT64))
    if self.ndim > 2 or _classes(self.shape) == 0:
        raise program.refusal(
            f"self has shape {self.shape}; it must be (N, C) or (C,), with a class"
        )
    is_one_row = max(self.ndim, target.ndim) <= 1 and self.size == target.size
    if target.shape != self.shape and not is_one_row:
        raise program.refusal(f"target has shape {target.shape}, but self has {self.shape}")
    out = _loss_output(program, self, reduction)
    marks_shape = target.shape
    if self.size == 0 and (given := program.given_output("is_target")):
        marks_shape = given.shape if given.size == 0 and given.ndim <= 2 else marks_shape
    is_target = program.output("is_target", Spec(marks_shape, self.dtype))
    if self.size == 0:
        return reduce_nothing(program, out, reduction) if out.given is None else out, is_target
    if program.device.strict:
        _check_classes(program, target, _classes(self.shape))
    labels = cast_to(program, target, INT32)
    plan = program.plan(
        _KERNEL_OP,
        [self.spec, labels.spec],
        [out.spec, is_target.spec],
        {"reduction": str(reduction)},
    )
    launch_reducing(program, plan, [self, labels], [out, is_target])
    return out, is_target


def _loss_output(program: Program, x: Value, reduction: Reduction) -> Value:
    shape = x.shape[:-1] if reduction is Reduction.NONE else ()
    given = program.given_output("out")
    if shape == () and given is not None and given.shape == (1,):
        if program.device.strict:
            raise program.refusal(
                "out must have shape (), not (1,); Device(strict=False) accepts it"
            )
        shape = given.shape
    return program.output("out", Spec(shape, x.dtype))


def _check_classes(program: Program, target: Value, classes: int) -> None:
    values = target.values()
    if values is None or (values.min() >= -1 and values.max() < classes):
        return
    is_listed = np.logical_and.accumulate(np.atleast_1d(values != -1), axis=-1)
    if wrong := first_where(target, values, is_listed & ((values < 0) | (values >= classes))):
        caution(
            program,
            f"{wrong}, which is neither a class from 0 to {classes - 1} nor the -1 that ends a "
            "list; it is skipped, as on the chip",
        )
