"""What the tilings of the element-wise loss gradients share."""

import numpy as np

from ascend_sim.opdef import Reduction, Request, Shape, Spec
from ascend_sim.tiling.common.elementwise import Graph


def graph_for(gradient: Spec) -> Graph:
    """A gradient of one element has a variant of the kernel, with two buffers fewer."""
    return Graph(11 if gradient.shape in ((), (1,)) else 13)


def mean_factor(request: Request, shape: Shape) -> float:
    """Return what the gradient is scaled by: for a mean, 1 divided by each extent in float32."""
    factor = np.float32(1)
    if request.reduction() is Reduction.MEAN:
        if 0 in shape:
            raise request.refusal(f"a mean over the shape {shape} has no terms")
        for extent in shape:
            factor /= np.float32(extent)
    return float(factor)
