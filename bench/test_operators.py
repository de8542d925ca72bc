"""Every operator at about 16M elements, with the sanitizer on, on 2 threads"""

from functools import lru_cache

import numpy as np
import pytest
from peers import THREADS, plain_copy, pytorch

import ascend_sim as sim
from ascend_sim._base.dtypes import as_dtype
from ascend_sim._tools.calls import example_call, with_data
from ascend_sim._tools.catalogue import BUILT_IN

SQUARE = (4096, 4096)
MEAN = {"reduction": "mean"}
PAD_SHAPES = {
    "1d": {"wide": (64, 16, 16000), "34": (4096, 120, 34)},
    "2d": {"wide": (4, 8, 32, 16000), "34": (128, 112, 34, 34)},
    "3d": {"wide": (2, 4, 10, 13, 16000), "34": (64, 24, 10, 34, 34)},
}
CASES = {
    **{
        f"{mode}_pad{rank}_backward:{label}": (shape, {})
        for mode in ("circular", "reflection", "replication")
        for rank, shapes in PAD_SHAPES.items()
        for label, shape in shapes.items()
        if (mode, rank) != ("circular", "1d")
    },
    "pad_v3_grad": ((4, 8, 13, 40004), {"mode": "reflect", "paddings": (0, 0, 0, 0, 1, 1, 2, 2)}),
    "leaky_relu_backward": (SQUARE, {}),
    "cast": (SQUARE, {}),
    "cross_entropy_loss": (SQUARE, MEAN | {"weight": None}),
    "mse_loss": (SQUARE, MEAN),
    "mse_loss_out": (SQUARE, MEAN),
    "multilabel_margin_loss": (SQUARE, MEAN),
    "l1_loss_backward": (SQUARE, MEAN),
    "smooth_l1_loss_backward": (SQUARE, MEAN),
    "soft_margin_loss_backward": (SQUARE, MEAN),
    "nll_loss_backward": (SQUARE, MEAN),
    "nll_loss2d_backward": ((16, 16, 256, 256), MEAN),
    "apply_adam_w_v2": (SQUARE, {}),
}
LABELS_PER_ROW = 4
SHAPE_ONLY_INPUTS = ("pad", "nll")
"""The operators that look only at the shape of `self`."""


@lru_cache(maxsize=1)
def prepared(case, dtype):
    name, (shape, given) = case.partition(":")[0], CASES[case]
    if name == "cast":
        given = {"dtype": "float16" if dtype == "float32" else "float32"}
    arguments = with_data(example_call(BUILT_IN[name], shape, as_dtype(dtype), given))
    if name == "multilabel_margin_loss":
        arguments["target"][:, LABELS_PER_ROW:] = -1
    return BUILT_IN[name], arguments, pytorch(name, arguments)


def moved_bytes(op, arguments, outputs):
    unread = "self" if any(word in op.name for word in SHAPE_ONLY_INPUTS) else None
    tensors = [*(value for name, value in arguments.items() if name != unread), *outputs]
    return sum(tensor.nbytes for tensor in tensors if isinstance(tensor, np.ndarray))


@pytest.mark.parametrize("soc", ["A2", "950"])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("case", CASES)
def test_operator(beside, case, dtype, soc):
    if (case, soc) == ("pad_v3_grad", "A2"):
        pytest.skip("on A2 it is reflection_pad2d_backward's kernel")
    op, arguments, (ordinary, with_output) = prepared(case, dtype)
    with sim.Device(soc, threads=THREADS):
        result = op(**arguments)
        outputs = result if isinstance(result, tuple) else (result,)
        given = {} if op._updated else {"out": result}
        copy = plain_copy(moved_bytes(op, arguments, outputs))
        peers = {"torch": ordinary, "torch out=": with_output, "copy": copy}
        beside(lambda: op(**arguments), rounds=3, reusing=lambda: op(**arguments, **given), **peers)
