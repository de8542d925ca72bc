"""The built-in operators under the vendor's IR names.

A rule refuses what is wrong on every chip. What is wrong on one is refused when the graph runs.
"""

import inspect
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from ascend_sim import ops
from ascend_sim._base.dtypes import FLOAT32, INT32, INT64, DType, as_dtype, listed
from ascend_sim._base.spec import Shape
from ascend_sim._base.tensors import Tensor, spec_of
from ascend_sim._runtime.device import current_device
from ascend_sim.ge._forms import (
    Form,
    broadcast_shape,
    merged,
    misfit,
    same_dtype,
    same_shape,
)
from ascend_sim.ge._prototypes import Prototype, each_of
from ascend_sim.opdef import Operator
from ascend_sim.ops.common.pad_replication import pad_v3_grad_replication, suits_replication
from ascend_sim.tiling.common.cast_routes import TARGETS
from ascend_sim.tiling.common.pad_shapes import UNKNOWN_EXTENT, UNKNOWN_RANK, infer_shape, pad_pairs
from ascend_sim.tiling.common.pads import Mode
from ascend_sim.tiling.nll_loss_grad import TARGET_DTYPES

Rule: TypeAlias = Callable[..., Any]

PROTOTYPES: dict[str, Prototype] = {}
PAD_MODES = {
    "CircularPadGrad": "circular",
    "PadV3GradReplicate": "edge",
    "PadV3GradReplication": "edge",
    "PadV4Grad": "reflect",
    "ReflectionPad3dGrad": "reflect",
}
"""The pad gradients that have only one mode."""

_KINDS: dict[object, type] = {float: numbers.Real, int: numbers.Integral, bool: numbers.Integral}
_REDUCTIONS = ("none", "mean", "sum")


def _node(name: str, outputs: str, run: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Declare a node by its rule, whose keyword-only parameters are the attributes.

    `run` takes the same arguments, all by position.
    """

    def declare(rule: Rule) -> Rule:
        parameters = inspect.signature(rule).parameters.values()
        inputs = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]

        def infer(**arguments: Any) -> Sequence[Any]:
            for each in parameters:
                _check_attribute(each, arguments[each.name])
            return _one_for_each(rule(**arguments), outputs.split())

        def checked_run(**arguments: Any) -> Sequence[Any]:
            infer(**arguments | {each: each_of(_form_of, arguments[each]) for each in inputs})
            results = run(*(arguments[each.name] for each in parameters))
            return _one_for_each(results, outputs.split())

        PROTOTYPES[name] = Prototype(
            name=name,
            signature=inspect.Signature(
                [each.replace(annotation=each.empty) for each in parameters]
            ),
            inputs=inputs,
            outputs=outputs.split(),
            infer=infer,
            run=checked_run,
            optional=[each.name for each in parameters if each.default is None],
        )
        return rule

    return declare


def _check_attribute(parameter: inspect.Parameter, value: Any) -> None:
    if not isinstance(value, _KINDS.get(parameter.annotation, object)):
        raise misfit(f"{parameter.name} must be of type {parameter.annotation.__name__}: {value!r}")
    if parameter.name == "reduction" and value not in _REDUCTIONS:
        raise misfit(f"reduction is {value!r}, not one of {', '.join(_REDUCTIONS)}")


def _one_for_each(results: Any, outputs: Sequence[str]) -> list[Any]:
    given = list(results) if isinstance(results, tuple) else [results]
    return given + [None] * (len(outputs) - len(given))


def _form_of(tensor: Tensor) -> Form:
    spec = spec_of(tensor)
    return Form(spec.shape, spec.dtype)


def _on_any_chip(dtypes: Mapping[Any, Iterable[DType]] | None) -> tuple[DType, ...]:
    return tuple(dict.fromkeys(dtype for each in (dtypes or {}).values() for dtype in each))


def _require_dtype(name: str, dtype: DType, allowed: tuple[DType, ...]) -> None:
    if dtype not in allowed:
        raise misfit(f"{name} is {dtype}, not one of {listed(allowed)}")


def _main_dtype(op: Operator, **forms: Form) -> DType:
    dtype = same_dtype(**forms)
    _require_dtype(next(iter(forms)), dtype, _on_any_chip(op._traits.dtypes))
    return dtype


def _require_shape(name: str, form: Form, *allowed: Shape) -> Shape:
    """Return what is known of the shape, given that it is one of those allowed."""
    fitting = [shape for each in allowed if (shape := merged(form.shape, each)) is not None]
    if not fitting:
        raise misfit(f"{name} is {form}; its shape must be {' or '.join(map(str, allowed))}")
    return fitting[0] if len(fitting) == 1 else form.shape


def _of_rank(rank: int) -> Shape:
    return (UNKNOWN_EXTENT,) * rank


def _require_one_element(name: str, form: Form) -> None:
    if any(extent not in (1, UNKNOWN_EXTENT, *UNKNOWN_RANK) for extent in form.shape):
        raise misfit(f"{name} is {form}, and must have one element")


def _element_wise(op: Operator, **forms: Form) -> Form:
    return Form(broadcast_shape(**forms), _main_dtype(op, **forms))


@_node("Cast", "y", ops.cast)
def _cast(x: Form, *, dst_type: object) -> Form:
    _main_dtype(ops.cast, x=x)
    _require_dtype("dst_type", as_dtype(dst_type), _on_any_chip(TARGETS))
    return Form(x.shape, as_dtype(dst_type))


@_node("PadV3Grad", "y", ops.pad_v3_grad)
def _pad_v3_grad(
    x: Form, paddings: Form, *, mode: str = "reflect", paddings_contiguous: bool = True
) -> Form:
    dtype = _main_dtype(ops.pad_v3_grad, x=x)
    _require_dtype("paddings", paddings.dtype, (INT32, INT64))
    if str(mode).upper() not in Mode.__members__:
        raise misfit(f"mode is {mode!r}, not one of {', '.join(Mode.__members__).lower()}")
    if paddings.spec is None:
        return Form(x.shape if x.rank is None else _of_rank(x.rank), dtype)
    known = paddings.spec if paddings.value is None else paddings.value
    return Form(infer_shape(x.shape, known, paddings_contiguous), dtype)


def _pad_of_one_mode(x: Form, paddings: Form) -> Form:
    result: Form = _pad_v3_grad(x, paddings)
    return result


def _pad_of_idle_attributes(
    x: Form, paddings: Form, *, mode: str = "reflect", paddings_contiguous: bool = True
) -> Form:
    return _pad_of_one_mode(x, paddings)


def _run_pad(name: str, x: Tensor, paddings: Tensor, *_: object) -> Tensor:
    spec = spec_of(x)
    pads = pad_pairs(paddings, spec.ndim, True) if name == "PadV3GradReplication" else None
    if pads and suits_replication(current_device().soc.arch, spec, pads):
        return pad_v3_grad_replication(x, [pad for pair in pads for pad in pair])
    return ops.pad_v3_grad(x, paddings, PAD_MODES[name])


for _name in PAD_MODES:
    _has_attributes = _name in ("PadV4Grad", "PadV3GradReplicate")
    _node(_name, "y", partial(_run_pad, _name))(
        _pad_of_idle_attributes if _has_attributes else _pad_of_one_mode
    )


@_node("LeakyReluGrad", "backprops", ops.leaky_relu_backward)
def _leaky_relu_grad(gradients: Form, features: Form, *, negative_slope: float = 0.0) -> Form:
    return _element_wise(ops.leaky_relu_backward, gradients=gradients, features=features)


@_node("L1LossGrad", "y", ops.l1_loss_backward)
def _l1_loss_grad(grads: Form, predict: Form, label: Form, *, reduction: str = "mean") -> Form:
    return _element_wise(ops.l1_loss_backward, grads=grads, predict=predict, label=label)


def _run_smooth_l1(
    predict: Tensor, label: Tensor, dout: Tensor, sigma: float, reduction: str
) -> Tensor:
    return ops.smooth_l1_loss_backward(dout, predict, label, reduction, sigma)


@_node("SmoothL1LossGradV2", "gradient", _run_smooth_l1)
def _smooth_l1_loss_grad(
    predict: Form, label: Form, dout: Form, *, sigma: float = 1.0, reduction: str = "mean"
) -> Form:
    if not sigma >= 0:
        raise misfit(f"sigma must be 0 or more, not {sigma}")
    return _element_wise(ops.smooth_l1_loss_backward, predict=predict, label=label, dout=dout)


def _run_soft_margin(predict: Tensor, label: Tensor, dout: Tensor, reduction: str) -> Tensor:
    return ops.soft_margin_loss_backward(dout, predict, label, reduction)


@_node("SoftMarginLossGrad", "gradient", _run_soft_margin)
def _soft_margin_loss_grad(
    predict: Form, label: Form, dout: Form, *, reduction: str = "mean"
) -> Form:
    return _element_wise(ops.soft_margin_loss_backward, predict=predict, label=label, dout=dout)


def _squared_error(reduction: str, **forms: Form) -> Form:
    shape = same_shape(**forms)
    return Form(shape if reduction == "none" else (), _main_dtype(ops.mse_loss, **forms))


@_node("MSELossV2", "output", ops.mse_loss)
def _mse_loss_v2(input: Form, target: Form, *, reduction: str = "mean") -> Form:
    return _squared_error(reduction, input=input, target=target)


@_node("MseLoss", "y", ops.mse_loss)
def _mse_loss(predict: Form, label: Form, *, reduction: str = "mean") -> Form:
    return _squared_error(reduction, predict=predict, label=label)


def _run_nll(
    x: Tensor,
    y_grad: Tensor,
    target: Tensor,
    weight: Tensor,
    total_weight: Tensor,
    reduction: str,
    ignore_index: int,
) -> Tensor:
    op = ops.nll_loss2d_backward if spec_of(x).ndim == 4 else ops.nll_loss_backward
    return op(y_grad, x, target, weight, reduction, ignore_index, total_weight)


@_node("NLLLossGrad", "x_grad", _run_nll)
def _nll_loss_grad(
    x: Form,
    y_grad: Form,
    target: Form,
    weight: Form,
    total_weight: Form,
    *,
    reduction: str = "mean",
    ignore_index: int = -100,
) -> Form:
    floats = {"x": x, "y_grad": y_grad, "weight": weight, "total_weight": total_weight}
    dtype = _main_dtype(ops.nll_loss_backward, **floats)
    _require_dtype("target", target.dtype, TARGET_DTYPES)
    _require_shape("x", x, *map(_of_rank, (1, 2, 4)))
    _require_one_element("total_weight", total_weight)
    if reduction != "none" or x.rank == 1:
        _require_one_element("y_grad", y_grad)
    if x.rank == 1:
        _require_shape("weight", weight, x.shape)
    elif x.rank is not None:
        positions = _require_shape("target", target, x.shape[:1] + x.shape[2:])
        _require_shape("weight", weight, x.shape[1:2])
        if reduction == "none":
            _require_shape("y_grad", y_grad, positions)
    return Form(x.shape, dtype)


def _run_cross_entropy(*arguments: Any) -> Any:
    return ops.cross_entropy_loss(*arguments[:-2])


@_node("CrossEntropyLoss", "loss log_prob zloss lse_for_zloss", _run_cross_entropy)
def _cross_entropy_loss(
    input: Form,
    target: Form,
    weight: Form | None = None,
    *,
    reduction: str = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    lse_square_scale_for_zloss: float = 0.0,
    return_zloss: bool = False,
) -> tuple[Form, Form]:
    dtype = _main_dtype(ops.cross_entropy_loss, input=input)
    _require_dtype("target", target.dtype, (INT32, INT64))
    rows, classes = _require_shape("input", input, _of_rank(2))
    (rows,) = _require_shape("target", target, (rows,))
    if weight is not None:
        _require_dtype("weight", weight.dtype, (FLOAT32,))
        (classes,) = _require_shape("weight", weight, (classes,))
    return Form((rows if reduction == "none" else 1,), dtype), Form((rows, classes), dtype)


def _run_multilabel(x: Tensor, target: Tensor, reduction: str) -> tuple[Tensor, Tensor]:
    loss, is_target = ops.multilabel_margin_loss(x, target, reduction)
    return loss, ops.cast(is_target, INT32)


@_node("MultilabelMarginLoss", "y is_target", _run_multilabel)
def _multilabel_margin_loss(x: Form, target: Form, *, reduction: str = "mean") -> tuple[Form, Form]:
    dtype = _main_dtype(ops.multilabel_margin_loss, x=x)
    _require_dtype("target", target.dtype, (INT32,))
    _require_shape("x", x, *map(_of_rank, range(3)))
    shape = same_shape(x=x, target=target)
    rows = shape if shape == UNKNOWN_RANK else shape[:-1]
    return Form(rows if reduction == "none" else (), dtype), Form(shape, INT32)


def _run_adam_w(
    var: Tensor, m: Tensor, v: Tensor, grad: Tensor, step: Tensor, maximum: Tensor, *attributes: Any
) -> Any:
    return ops.apply_adam_w_v2(var, m, v, maximum, grad, step, *attributes)


@_node("ApplyAdamWV2", "var m v max_grad_norm", _run_adam_w)
def _apply_adam_w_v2(
    var: Form,
    m: Form,
    v: Form,
    grad: Form,
    step: Form,
    max_grad_norm: Form | None = None,
    *,
    lr: float = 0.1,
    beta1: float = 0.1,
    beta2: float = 0.1,
    weight_decay: float = 0.1,
    eps: float = 0.1,
    amsgrad: bool = False,
    maximize: bool = False,
) -> tuple[Form, ...]:
    state = {"var": var, "m": m, "v": v}
    _main_dtype(ops.apply_adam_w_v2, **state)
    if max_grad_norm is not None:
        state["max_grad_norm"] = max_grad_norm
    elif amsgrad:
        raise misfit("amsgrad needs max_grad_norm")
    _main_dtype(ops.apply_adam_w_v2, grad=grad)
    _require_dtype("step", step.dtype, (INT64, FLOAT32))
    _require_one_element("step", step)
    shape = same_shape(**state, grad=grad)
    return tuple(Form(shape, form.dtype) for form in state.values())
