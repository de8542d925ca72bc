"""The calls of the table: every operator at about 16M elements, in long rows and in short ones."""

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._tools.calls import example_call, with_data, with_labels
from ascend_sim._tools.catalogue import BUILT_IN

CHIPS = ("A2", "950")
DTYPES = ("float32", "float16", "bfloat16")
LABELS_PER_ROW = 4

_SQUARE = {"": (4096, 4096)}
_ODD = _SQUARE | {"odd": (4093, 4099)}
_CLASSES = {
    "4,096 classes": (4096, 4096),
    "1,000 classes": (16384, 1000),
    "100 classes": (163840, 100),
    # A2's cross-entropy refuses the 1.6M rows that would make 16M elements.
    "10 classes": (409600, 10),
}
_PLANES = {
    "1d": {"wide": (64, 16, 16000), "34": (4096, 120, 34)},
    "2d": {"wide": (4, 8, 32, 16000), "34": (128, 112, 34, 34), "7": (512, 640, 7, 7)},
    "3d": {"wide": (2, 4, 10, 13, 16000), "34": (64, 24, 10, 34, 34)},
}
_MEAN = {"reduction": "mean"}
_OPERATORS = {
    **{
        f"{mode}_pad{rank}_backward": (shapes, {})
        for mode in ("circular", "reflection", "replication")
        for rank, shapes in _PLANES.items()
        if (mode, rank) != ("circular", "1d")
    },
    "pad_v3_grad": (
        {"": (4, 8, 13, 40004)},
        {"mode": "reflect", "paddings": (0, 0, 0, 0, 1, 1, 2, 2)},
    ),
    "leaky_relu_backward": (_ODD, {}),
    "cast": (_ODD, {}),
    "cross_entropy_loss": (_CLASSES, _MEAN | {"weight": None}),
    "mse_loss": (_ODD, _MEAN),
    "mse_loss_out": (_SQUARE, _MEAN),
    "multilabel_margin_loss": (_CLASSES, _MEAN),
    "l1_loss_backward": (_SQUARE, _MEAN),
    "smooth_l1_loss_backward": (_SQUARE, _MEAN),
    "soft_margin_loss_backward": (_SQUARE, _MEAN),
    "nll_loss_backward": (_CLASSES, _MEAN),
    "nll_loss2d_backward": ({"": (16, 16, 256, 256), "odd": (8, 21, 321, 321)}, _MEAN),
    "apply_adam_w_v2": (_SQUARE, {}),
}
CASES = {
    f"{name}:{label}".rstrip(":"): (BUILT_IN[name], shape, given)
    for name, (shapes, given) in _OPERATORS.items()
    for label, shape in shapes.items()
}


def call_of(case, dtype="float32", shape=None, *, has_data=True):
    """Return a case's operator and arguments. Without data, only the labels have values."""
    op, own_shape, given = CASES[case]
    if op.name == "cast":
        given = {"dtype": "float16" if dtype == "float32" else "float32"}
    samples = example_call(op, shape or own_shape, as_dtype(dtype), given)
    arguments = with_data(samples) if has_data else with_labels(op, samples)
    if op.name == "multilabel_margin_loss":
        arguments["target"][:, LABELS_PER_ROW:] = -1
    return op, arguments
