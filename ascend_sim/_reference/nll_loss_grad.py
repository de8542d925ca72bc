"""The gradient of the negative log-likelihood loss, for rows and for images."""

import numpy as np

from ascend_sim._base.dtypes import FLOAT32
from ascend_sim._base.reduction import Reduction, as_reduction
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import SMALLEST_NORMAL, Expected, epsilon, overflowed, widened


@np.errstate(all="ignore")
def nll_loss_backward(
    grad_output: Array,
    self: Array,
    target: Array,
    weight: Array,
    reduction: object,
    ignore_index: int,
    total_weight: Array,
) -> Expected:
    if self.size == 0:
        return Expected(np.zeros(self.shape))
    images, classes = self.shape[:2] if self.ndim > 1 else (1, self.size)
    exact = np.zeros((images, classes, self.size // (images * classes)))
    targets = target.reshape(-1)[: self.size // classes].reshape(images, -1).astype(np.int64)
    gradients = np.resize(widened(grad_output), targets.shape)
    if as_reduction(reduction) is Reduction.MEAN:
        gradients = overflowed(gradients / widened(total_weight).item())
    image, column = np.nonzero((targets != ignore_index) & (targets >= 0) & (targets < classes))
    chosen = targets[image, column]
    exact[image, chosen, column] = -widened(weight).reshape(-1)[chosen] * gradients[image, column]
    exact = exact.reshape(self.shape)
    slack = epsilon(FLOAT32) * (np.abs(exact) + SMALLEST_NORMAL * (exact != 0))
    return Expected(exact, np.nan_to_num(slack, posinf=0))
