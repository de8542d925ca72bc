"""Graph mode: inference when a node is added, and results when the graph runs."""

import weakref

import numpy as np
import pytest
from scaled_op import PARTS, scaled
from support import assert_same_bits, random

import ascend_sim as sim
from ascend_sim import ge, ops, tiling
from ascend_sim.ge._built_ins import PROTOTYPES

X, Y, ONE = random((6, 40)), random((6, 40), seed=1), np.ones(1, "f4")
IMAGE, VOLUME = random((2, 3, 10, 12)), random((1, 2, 6, 10, 12))
CLASSES, WEIGHT = np.arange(6), np.abs(random(40))
LABELS = np.where(np.arange(40) < 3, np.arange(40), -1).astype("i4") * np.ones((6, 1), "i4")
PADS, DEEP_PADS = [0, 0, 0, 0, 1, 2, 3, 1], [0, 0, 0, 0, 1, 1, 1, 2, 3, 1]


def padded(x, pads, mode):
    return (x, pads), {}, lambda: ops.pad_v3_grad(x, pads, mode)


def adam_w():
    state = X.copy(), Y.copy(), np.abs(Y), None
    return ops.apply_adam_w_v2(*state, Y, ONE, 0.01, 0.1, 0.1, 0.1, 0.1, False, False)


def multilabel():
    loss, is_target = ops.multilabel_margin_loss(X, LABELS, "none")
    return loss, is_target.astype("i4")


CALLS = {
    "Cast": ((X,), {"dst_type": 1}, lambda: X.astype("f2")),
    "PadV3Grad": ((IMAGE, PADS), {"mode": "edge"}, padded(IMAGE, PADS, "edge")[2]),
    "CircularPadGrad": padded(IMAGE, PADS, "circular"),
    "PadV4Grad": padded(IMAGE, PADS, "reflect"),
    "PadV3GradReplicate": padded(IMAGE, PADS, "edge"),
    "PadV3GradReplication": padded(VOLUME, DEEP_PADS, "edge"),
    "ReflectionPad3dGrad": padded(VOLUME, DEEP_PADS, "reflect"),
    "LeakyReluGrad": ((X, Y[0]), {"negative_slope": 0.5}, lambda: np.where(Y[0] > 0, X, X / 2)),
    "L1LossGrad": ((ONE, X, Y), {}, lambda: ops.l1_loss_backward(ONE, X, Y, "mean")),
    "SmoothL1LossGradV2": (
        (X, Y, ONE),
        {"sigma": 0.5, "reduction": "sum"},
        lambda: ops.smooth_l1_loss_backward(ONE, X, Y, "sum", 0.5),
    ),
    "SoftMarginLossGrad": ((X, Y, ONE), {}, lambda: ops.soft_margin_loss_backward(ONE, X, Y, 1)),
    "MSELossV2": ((X, Y), {}, lambda: ops.mse_loss(X, Y, "mean")),
    "MseLoss": ((X, Y), {"reduction": "none"}, lambda: (X - Y) ** 2),
    "NLLLossGrad": (
        (X, ONE, CLASSES, WEIGHT, 2 * ONE),
        {"ignore_index": 2},
        lambda: ops.nll_loss_backward(ONE, X, CLASSES, WEIGHT, "mean", 2, 2 * ONE),
    ),
    "CrossEntropyLoss": (
        (X, CLASSES, WEIGHT),
        {"reduction": "none", "label_smoothing": 0.1},
        lambda: ops.cross_entropy_loss(X, CLASSES, WEIGHT, "none", -100, 0.1),
    ),
    "MultilabelMarginLoss": ((X, LABELS), {"reduction": "none"}, multilabel),
    "ApplyAdamWV2": ((X, Y, np.abs(Y), Y, ONE), {"lr": 0.01}, adam_w),
}


def present(outputs):
    return [each for each in outputs if each is not None] if type(outputs) is tuple else [outputs]


def built(kind, hide):
    """Return the graph of one call, its outputs and its tensors. A list stands for a constant."""
    inputs, attrs, _ = CALLS[kind]
    graph = ge.Graph("one")
    nodes = [
        graph.const(each) if type(each) is list else graph.data(f"x{n}", hide(each), each.dtype)
        for n, each in enumerate(inputs)
    ]
    outputs = present(graph.op(kind, *nodes, **attrs))
    graph.set_outputs(*outputs)
    return graph, outputs, [each.copy() for each in inputs if type(each) is not list]


def test_every_built_in_has_a_node():
    assert CALLS.keys() == PROTOTYPES.keys()
    helpers = {"broadcastto", "reducefirstaxis", "tensormove"}
    kernels = {name.replace("_", "") for name in tiling.operators()} - helpers
    assert kernels <= {name.lower() for name in PROTOTYPES}


@pytest.mark.parametrize("kind", CALLS)
def test_a_node_infers_and_computes_what_its_operator_does(kind):
    expected = present(CALLS[kind][2]())
    graph, outputs, tensors = built(kind, np.shape)
    for node, result, wanted in zip(outputs, graph.run(*tensors), expected, strict=True):
        assert (node.shape, node.dtype.name) == (wanted.shape, wanted.dtype.name)
        assert_same_bits(result, wanted)


@pytest.mark.parametrize("hide", [lambda x: (-1, *x.shape[1:]), lambda x: (-2,)])
@pytest.mark.parametrize("kind", CALLS)
def test_what_is_inferred_from_less_is_still_true(kind, hide):
    graph, outputs, tensors = built(kind, hide)
    results = graph.run(*(sim.Spec(each.shape, each.dtype) for each in tensors))
    for node, result in zip(outputs, results, strict=True):
        if node.shape != (-2,):
            assert all(n in (-1, m) for n, m in zip(node.shape, result.shape, strict=True))


def shape_of(kind, *shapes, **attrs):
    graph = ge.Graph()
    nodes = [graph.data(f"x{n}", shape, "float32") for n, shape in enumerate(shapes)]
    return graph.op(kind, *nodes, **attrs).shape


def test_unknown_extents_take_what_the_other_inputs_tell():
    assert shape_of("LeakyReluGrad", (-1, 1, -1, -1), (8, 5, 1)) == (-1, 8, 5, -1)
    assert shape_of("LeakyReluGrad", (-2,), (8,)) == (-2,)
    assert shape_of("MseLoss", (-1, 4), (3, -1), reduction="none") == (3, 4)
    assert shape_of("MseLoss", (-2,), (-2,)) == ()


def test_pads_are_known_only_from_a_constant():
    graph = ge.Graph()
    x, pads = graph.data("x", (-1, 3, 10, 12), "float32"), graph.data("pads", (8,), "int64")
    assert graph.op("PadV3Grad", x=x, paddings=graph.const(PADS)).shape == (-1, 3, 7, 8)
    late = graph.op("PadV3Grad", x, pads)
    graph.set_outputs(late)
    assert late.shape == (-1,) * 4
    assert graph.run(IMAGE, pads=np.array(PADS))[0].shape == (2, 3, 7, 8)


def test_each_run_is_tiled_for_its_shapes_and_chip_into_one_launch_list():
    graph = ge.Graph()
    x = graph.op("Cast", graph.data("x", (-1, 16), "float16"), dst_type=0)
    graph.set_outputs(graph.op("MSELossV2", graph.op(scaled, x, scale=3), x))
    with sim.Device("A2", timing=True) as device:
        (loss,) = graph.run(np.ones((2, 16), "f2"))
        graph.run(sim.Spec((1 << 14, 16), "float16"))
    assert loss == 4
    assert [each.name for each in device.launches] == ["cast", "scale_by", "mse_loss_v2"] * 2
    assert device.launches[0].block_dim < device.launches[3].block_dim
    with sim.Device("310B"), pytest.raises(sim.AclnnError, match=r"node 'MSELossV2_3'.*310B"):
        graph.run(sim.Spec((2, 16), "float16"))


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda g, x: g.op("Cats", x), "'Cats'.*did you mean Cast"),
        (lambda g, x: g.op("Cast", x), "'Cast_1'.*dst_type"),
        (lambda g, x: g.op("Cast", x, dtype=0, name="up"), "'up'.*no input or attribute 'dtype'"),
        (lambda g, x: g.op("Cast", x, dst_type=99), "Cast_1.*unknown dtype 99"),
        (lambda g, x: g.op("Cast", X, dst_type=0), "x must be a node.*const"),
        (lambda g, x: g.op("Cast", ge.Graph().const(X), dst_type=0), "another graph"),
        (lambda g, x: g.op("Cast", x, dst_type=0, name="x"), "name is taken"),
        (lambda g, x: g.op("LeakyReluGrad", x, g.const(X)), "do not broadcast.*features"),
        (lambda g, x: g.op("LeakyReluGrad", x, g.const(1.0)), "add a Cast"),
        (lambda g, x: g.op("LeakyReluGrad", x, x, negative_slope="a"), "negative_slope must"),
        (lambda g, x: g.op("MseLoss", x, x, reduction="max"), "reduction is 'max'"),
        (lambda g, x: g.op("PadV3Grad", x, g.const([0, 0, 9, 9])), "exceed the extent 16"),
        (lambda g, x: g.op("CrossEntropyLoss", x, g.const([[1]])), r"target is int64\[1, 1\]"),
        (lambda g, x: g.op("ApplyAdamWV2", g.const(X), x, x, x, x), "cannot be a constant"),
        (lambda g, x: g.op(scaled, x, scale="a"), "scale_by_1.*scale must be a number"),
        (lambda g, x: g.data("y", (-2, 3), "float32"), "'y'.*unknown rank"),
        (lambda g, x: g.const(sim.Spec(3, "int32")), "needs values"),
        (lambda g, x: g.set_outputs(None), "output 0 must be a node"),
    ],
)
def test_a_wrong_node_is_refused_by_name_and_leaves_the_graph_whole(add, message):
    graph = ge.Graph("g")
    x = graph.data("x", (-1, 16), "float32")
    with pytest.raises(sim.SimError, match=message):
        add(graph, x)
    graph.set_outputs(x)
    with sim.Device() as device:
        assert graph.run(ones := np.ones((2, 16), "f4"))[0] is ones
    assert not device.launches


def test_a_run_checks_its_tensors_and_what_was_unknown():
    graph = ge.Graph("g")
    x, y = (graph.data(name, (-1, 40), "float32") for name in "xy")
    with pytest.raises(sim.UsageError, match="set_outputs"):
        graph.run(X, Y)
    graph.set_outputs(graph.op("MseLoss", x, y, name="loss"))
    with pytest.raises(sim.UsageError, match=r"each of \(x, y\)"):
        graph.run(X, x=Y)
    with pytest.raises(sim.AclnnError, match=r"'y'.*float32\[-1, 40\].*float32\[40, 6\]"):
        graph.run(X, Y.T)
    with pytest.raises(sim.AclnnError, match=r"'loss'.*must be equal"):
        graph.run(X, Y[:1])


def test_a_constant_keeps_the_values_that_it_was_given():
    graph, values = ge.Graph(), np.ones(4, "f4")
    graph.set_outputs(graph.const(values))
    values[0] = graph.run()[0][1] = 7
    assert graph.run()[0].tolist() == [1] * 4


def test_a_tensor_is_dropped_after_its_last_use():
    made, alive = [], []

    def infer(x, scale):
        if isinstance(x, np.ndarray):
            made.append(weakref.ref(x))
            alive.append(sum(each() is not None for each in made))
        return x

    graph = ge.Graph()
    node = graph.data("x", 8, "float32")
    watching = sim.define_op("watching", **PARTS | {"infer": infer}, value_inputs=["x"])
    for _ in range(6):
        node = graph.op(watching, node)
    graph.set_outputs(node)
    made.clear()
    assert graph.run(np.ones(8, "f4"))[0].tolist() == [64] * 8
    assert max(alive[-6:]) <= 2


def own(infer, **parts):
    return sim.define_op("own", **PARTS | {"infer": infer, "reference": None} | parts)


def test_an_operator_of_ones_own_infers_through_unknown_extents():
    pooled = own(lambda x, scale: sim.Spec((-(-x.shape[0] // 1024), 2 * x.shape[1]), "float16"))
    assert shape_of(pooled, (-1, 5)) == (-1, 10)
    assert shape_of(pooled, (3, 5)) == (1, 10)
    assert shape_of(pooled, (-2,)) == (-2,)
    assert shape_of(own(lambda x, scale: sim.Spec(x.shape[0] - x.shape[1], "f32")), (-1, -1)) == (
        -1,
    )
    with pytest.raises(sim.AclnnError, match=r"own_1.*no extents that were tried"):
        shape_of(pooled, (-1,))


def test_its_tiling_waits_for_the_run():
    def tile(request):
        raise request.refusal("too wide")

    graph = ge.Graph(ops=[own(lambda x, scale: x, tile=tile)])
    graph.set_outputs(graph.op("Own", graph.data("x", (6, 40), "float32")))
    with pytest.raises(sim.TilingError, match=r"'own_1'.*too wide"):
        graph.run(X)


def test_its_value_inputs_are_known_from_constants():
    filled = own(lambda x, scale: sim.Spec(x.tolist(), "float32"), value_inputs=["x"])
    graph = ge.Graph()
    assert graph.op(filled, graph.const([3, 4])).shape == (3, 4)
    assert graph.op(filled, graph.data("extents", 2, "int64")).shape == (-1, -1)
