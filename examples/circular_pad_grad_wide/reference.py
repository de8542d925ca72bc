"""What the operator should give: each element of x is added where the pad copied it from."""

import numpy as np


def reference(x, paddings):
    for count, (leading, trailing) in enumerate(zip(paddings[::2], paddings[1::2], strict=True)):
        axis = x.ndim - 1 - count
        x = np.moveaxis(x, axis, 0)
        kept = len(x) - max(leading, 0) - max(trailing, 0)
        places = (np.arange(len(x)) - max(leading, 0)) % kept + max(-leading, 0)
        y = np.zeros((len(x) - leading - trailing, *x.shape[1:]))
        np.add.at(y, places, x)
        x = np.moveaxis(y, 0, axis)
    return x
