"""The float64 references of the built-in operators. Each returns an `Expected` for an output."""

from ascend_sim._reference.adam_w import apply_adam_w_v2
from ascend_sim._reference.cast import cast
from ascend_sim._reference.elementwise import (
    l1_loss_backward,
    leaky_relu_backward,
    smooth_l1_loss_backward,
    soft_margin_loss_backward,
)
from ascend_sim._reference.nll_loss_grad import nll_loss_backward
from ascend_sim._reference.pads import (
    circular_pad_backward,
    pad_v3_grad,
    reflection_pad_backward,
    replication_pad_backward,
)
from ascend_sim._reference.reduction_losses import (
    cross_entropy_loss,
    mse_loss,
    mse_loss_out,
    multilabel_margin_loss,
)

__all__ = [
    "apply_adam_w_v2",
    "cast",
    "circular_pad_backward",
    "cross_entropy_loss",
    "l1_loss_backward",
    "leaky_relu_backward",
    "mse_loss",
    "mse_loss_out",
    "multilabel_margin_loss",
    "nll_loss_backward",
    "pad_v3_grad",
    "reflection_pad_backward",
    "replication_pad_backward",
    "smooth_l1_loss_backward",
    "soft_margin_loss_backward",
]
