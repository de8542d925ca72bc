import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scaled_op import PARTS, kernel, scale_range, scaled, tile

import ascend_sim as sim
from ascend_sim import asc, opdef, tiling

X = np.arange(1000, dtype=np.float32)


def variant(**changes):
    return sim.define_op("variant", **PARTS | changes)


def planning(**changes):
    fields = {"size": 1000, "share": 1000, "tile": 256, "scale": 2.0}
    return lambda request: request.plan(**{"block_dim": 1, "fields": fields} | changes)


def test_an_operator_takes_inputs_then_attributes_and_out():
    out = sim.empty(1000, "float32")
    with sim.Device(timing=True) as device:
        assert scaled(X, 3, out=out) is out
        assert scaled(sim.Spec(1 << 22, "float16")) == sim.Spec(1 << 22, "float16")
    np.testing.assert_array_equal(out, 3 * X)
    np.testing.assert_array_equal(scaled(x=X), 2 * X)
    assert isinstance(sim.ops.cast, type(scaled))
    assert [launch.name for launch in device.launches] == ["scale_by"] * 2
    assert device.launches[0].plan.fields["scale"] == 3.0
    assert scaled(X[:0]).shape == (0,)


@pytest.mark.parametrize(
    "chosen", [{"chunk": 64, "cores": 5}, lambda *_: {"chunk": 64, "cores": 5}]
)
def test_knobs_have_any_name(chosen):
    with sim.Device(tiling=chosen) as device:
        np.testing.assert_array_equal(scaled(X), 2 * X)
    plan = device.launches[0].plan
    assert (plan.fields["tile"], plan.block_dim, plan.origin) == (64, 5, "custom")
    assert list(plan.knobs) == ["cores", "chunk"]


def test_an_unknown_or_ill_typed_knob_is_refused():
    with pytest.raises(sim.TilingError, match="no knob chonk; it has cores, chunk"):
        tiling.plan(scaled, [X], knobs={"chonk": 1})
    with pytest.raises(sim.TilingError, match="chunk must be an integer, not 'big'"):
        tiling.plan(scaled, [X], knobs={"chunk": "big"})


def test_plan_takes_any_operator():
    assert tiling.plan(scaled, [sim.Spec(80, "f32")], attrs={"scale": 5}, soc="310P").block_dim == 8
    assert tiling.plan(sim.ops.cast, [X], attrs={"dtype": "f16"}).op == "cast"


class Sizes(asc.Struct):
    size = asc.Field(asc.uint32)
    share = asc.Field(asc.uint32)
    tile = asc.Field(asc.uint16, default=256)
    scale = asc.Field(asc.float32)


@asc.jit
def declared_kernel(x, y, workspace, tiling: Sizes):
    scale_range(x, y, 0, tiling.size, tiling.tile, tiling.scale)


def test_fields_may_be_a_struct_whose_widths_are_checked():
    op = variant(tile=planning(fields=Sizes(size=1000, share=1000, scale=4.0)))
    with sim.Device(debug=True) as device:
        np.testing.assert_array_equal(op(X), 4 * X)
    assert device.launches[0].plan.fields["tile"] == 256
    widened = sim.Device(tiling=lambda plan, _: replace(plan, fields=plan.fields | {"tile": 70000}))
    with widened, pytest.raises(sim.KernelError, match=r"Sizes\.tile is 70,000"):
        op(X)


@pytest.mark.parametrize("kernels", [{"small": kernel}, lambda plan: kernel, "scaled_op:kernel"])
def test_the_kernel_may_be_chosen_from_the_plan(kernels):
    op = variant(kernel=kernels, tile=planning(template="small"))
    np.testing.assert_array_equal(op(X), 2 * X)


def test_the_kernel_gets_the_workspace_that_the_plan_asks_for():
    @asc.jit
    def through_workspace(x, y, workspace, tiling):
        bytes_gm = asc.GlobalTensor()
        bytes_gm.set_global_buffer(workspace)
        bytes_gm.set_value(tiling.last, 1)
        asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, bytes_gm)
        scale_range(x, y, 0, 1000, 256, 2.0)

    def writing(last):
        return variant(
            kernel=through_workspace, tile=planning(workspace_bytes=100, fields={"last": last})
        )

    with sim.Device(debug=True):
        writing(99)(X)
        with pytest.raises(sim.KernelError, match="out-of-bounds"):
            writing(100)(X)


@pytest.mark.parametrize("debug", [False, True])
def test_lists_optional_tensors_and_updates_in_place(debug):
    @asc.jit
    def each(xs, extra, state, ys, spare, new_state, workspace, tiling):
        for index in range(len(xs)):
            scale_range(xs[index], ys[index], 0, tiling.sizes[index], 256, 2.0)
        if extra is not None:
            scale_range(extra, spare, 0, 8, 256, 3.0)
        scale_range(state, new_state, 0, 8, 256, -1.0)

    op = sim.define_op(
        "each",
        inputs=["xs[]", "extra?", "state"],
        outputs=["ys[]", "spare?", "state"],
        infer=lambda xs, extra, state: (xs, extra, state),
        tile=lambda request: request.plan(
            block_dim=1, fields={"sizes": [spec.size for spec in request.inputs[0]]}
        ),
        kernel=each,
    )
    state, given = X[:8].copy(), [np.zeros(5, np.float32), np.zeros(1000, np.float32)]
    with sim.Device(debug=debug) as device:
        ys, spare, updated = op([X[:5], X], state=state)
        assert spare is None
        assert updated is state
        np.testing.assert_array_equal(state, -X[:8])
        _, spare, _ = op((X[:5], X), X[:8], state, out=(given, None))
    for results in (ys, given):
        np.testing.assert_array_equal(np.concatenate(results), 2 * np.concatenate([X[:5], X]))
    np.testing.assert_array_equal(spare, 3 * X[:8])
    sim.testing.assert_clean(device)


def test_shapes_and_plans_may_depend_on_values():
    @asc.jit
    def head(x, count, y, workspace, tiling):
        scale_range(x, y, 0, tiling.count, 256, 1.0)

    op = sim.define_op(
        "head",
        inputs=["x", "count"],
        outputs=["y"],
        value_inputs=["count"],
        infer=lambda x, count: sim.Spec(count[0], x.dtype),
        tile=lambda request: request.plan(block_dim=1, fields={"count": request.values(1)[0]}),
        kernel=head,
    )
    np.testing.assert_array_equal(op(X, np.array([7])), X[:7])
    assert sim.explore_op(op, X, np.array([7])).best.rejected is None
    with pytest.raises(sim.AclnnError, match="needs the values of count"):
        op(X, sim.Spec(1, "int64"))


def test_an_operator_of_several_launches():
    step = opdef.KernelOp("scale_by", tile, kernel)

    @opdef.operator(opdef.Traits(outputs=("y",)))
    def squared(program: opdef.Program, x: opdef.Value, scale: float) -> opdef.Value:
        half, y = opdef.Value("half", x.spec), program.output("y", x.spec)
        for source, target in ((x, half), (half, y)):
            plan = program.plan(step, [x.spec], [x.spec], {"scale": scale}, is_main=target is y)
            program.launch(plan, [source], [target])
        return y

    with sim.Device(tiling={"chunk": 64}) as device:
        np.testing.assert_array_equal(squared(X, 3), 9 * X)
    assert [launch.plan.fields["tile"] for launch in device.launches] == [256, 64]


def undecorated(x, y, workspace, tiling):
    pass


MISTAKES = [
    ({"kernel": scale_range}, r"called with \(x, y, workspace, tiling\), but it takes \(x, y, fi"),
    ({"kernel": undecorated}, "undecorated is not a kernel; does it lack @asc.jit"),
    ({"kernel": {"big": kernel}}, "no kernel for 'default'; it has big"),
    ({"infer": lambda x: x}, r"infer is called with \(x, scale=...\), but it takes \(x\)"),
    ({"infer": lambda x, scale: x.shape}, "infer must return a Spec for y"),
    ({"infer": lambda x, scale: (x, x)}, r"a Spec for each output \(y\)"),
    ({"reference": lambda: 0}, "reference is called with"),
    ({"tile": lambda request: None}, r"tile must return request.plan\(...\), not None"),
    ({"tile": planning(block_dim=49)}, "block_dim is 49, but a plan takes 1 to 48"),
    ({"tile": planning(block_dim=0)}, "block_dim is 0"),
    ({"tile": planning(block_dim=2.5)}, "block_dim must be an integer, not 2.5"),
    ({"tile": planning(fields={"size": 1})}, "tiling has no field share; it has size"),
    ({"tile": planning(fields={"a b": 1})}, "'a b', which is not a name"),
    ({"tile": planning(fields={"size": 1}), "kernel": declared_kernel}, "lacks the field share"),
    (
        {
            "tile": planning(fields={"size": 1, "share": 1, "scale": 1.0, "rows": 1}),
            "kernel": declared_kernel,
        },
        "has the field rows, which the kernel's Sizes lacks",
    ),
    ({"inputs": "x"}, r"a list of names, such as \['x'\]"),
    ({"inputs": ["x", "x"]}, "the name x is used twice"),
    ({"inputs": ["lambda"]}, "'lambda' cannot be the name"),
    ({"value_inputs": ["z"]}, "there is no input 'z'"),
    ({"dtypes": ["float16"]}, "x is float32; Ascend910B1 takes float16"),
    ({"dtypes": {"950": ["float32"]}}, "Ascend910B1 does not have it; 950 do"),
]


@pytest.mark.parametrize(("changes", "message"), MISTAKES)
def test_a_mistake_is_told_in_the_users_terms(changes, message):
    with pytest.raises(sim.SimError, match=message) as caught:
        variant(**changes)(X)
    assert not any(word in str(caught.value) for word in ("ascend_sim.", "numba", "int64", "Tuple"))


def test_operators_pickle_by_name_by_value_or_as_they_say():
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    assert pickle.loads(pickle.dumps(sim.ops.cast)) is sim.ops.cast
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(variant()))(X), 2 * X)
    assert pickle.loads(pickle.dumps(variant(rebuild=dict))) == {}


def test_defining_and_planning_do_not_import_numba():
    script = """
import sys, ascend_sim as sim
op = sim.define_op("f", inputs=["x"], outputs=["y"], infer=lambda x: x, kernel="later:kernel",
                   tile=lambda request: request.plan(block_dim=3, fields={}))
assert sim.tiling.plan(op, [sim.Spec(4, "f32")]).block_dim == 3
assert sim.tiling.plan(sim.ops.cast, [sim.Spec(4, "f32")], attrs={"dtype": "f16"})
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
