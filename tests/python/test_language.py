"""What a kernel's source may say, and how the rest is refused."""

import ast
import dataclasses
import inspect
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from kernels_for_tests import combine
from on_core import findings_of, kinds
from support import assert_same_bits, random

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._runtime.device import default_device
from ascend_sim.asc.lib import runtime
from ascend_sim.asc.runtime import config


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32", "int16"])
@pytest.mark.parametrize("debug", [False, True])
def test_a_pyasc_kernel_runs_with_any_instruction_as_an_argument(dtype, debug):
    x, y = (random(5000, seed=seed) * 9 for seed in (0, 1))
    x, y, z = x.astype(dtype), y.astype(dtype), sim.empty(5000, dtype)
    with sim.Device(debug=debug) as device:
        combine[4, runtime.current_stream()](x, y, z, 5000, asc.ConstExpr(512), operation=asc.mul)
    assert_same_bits(z, x * y)
    layout = [(buffer.name, buffer.offset, buffer.size) for buffer in device.launches[0].ub]
    size = 1024 * x.itemsize
    assert layout == [("x_que", 0, size), ("y_que", size, size), ("z_que", 2 * size, size)]


def test_set_platform_chooses_the_default_chip(monkeypatch):
    monkeypatch.setattr(default_device, "soc", default_device.soc)
    config.set_platform(config.Backend.Model, config.Platform.Ascend910B4_1)
    assert runtime.current_platform() == "Ascend910B4-1"


class Inner(asc.Struct):
    scale = asc.Field(asc.float32, default=0.1)


class Outer(asc.Struct):
    count = asc.Field(dtype=asc.uint16, default=3)
    inner = asc.StructField(Inner)


class AsTuple(NamedTuple):
    count: int
    inner: Inner


@dataclasses.dataclass
class AsDataclass:
    count: int
    inner: Inner


@asc.jit
def read_tiling(out, tiling):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(out)
    tensor.set_value(0, tiling.count * tiling.inner.scale)


@pytest.mark.parametrize("cls", [Outer, AsTuple, AsDataclass])
def test_a_tiling_may_be_a_struct_a_named_tuple_or_a_dataclass(cls):
    out = np.zeros(1)
    read_tiling[1](out, cls(count=2, inner=Inner()))
    assert out[0] == 2 * float(np.float32(0.1))


@asc.jit
def change_fields(out, tiling, count):
    tiling.inner.scale = 4.0
    tiling.count = count
    params = asc.DataCopyParams()
    for step in [1, 2]:
        params.block_len = params.block_len + step
    read_tiling(out, Outer(tiling.count + params.block_len, tiling.inner))


@pytest.mark.parametrize("debug", [False, True])
def test_a_kernel_changes_its_own_copy_of_a_struct_and_widths_are_checked(debug):
    out, tiling = np.zeros(1), Outer(inner=Inner())
    assert findings_of(change_fields, out, tiling, 5, debug=debug) == ()
    assert (out[0], tiling.count) == (32, 3)
    (finding,) = findings_of(change_fields, out, tiling, 70000, debug=debug)
    assert "Outer.count is 70,000, which does not fit uint16" in finding.message
    assert finding.sites[0].source == "tiling.count = count"


@asc.jit
def arithmetic(a, b):
    return a * a, a // b, a / b


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (8, 2, []),
        (70000, 2, ["integer-overflow"]),
        (np.int64(70000), 2, []),
        (1 << 31, 2, ["integer-overflow"]),
        (7, 2, ["integer-division"]),
        (-7, 2, ["integer-division"] * 2),
        (1, 0, ["bad-parameter"]),
    ],
)
def test_integer_results_that_differ_from_pyascs_are_reported(a, b, expected):
    assert kinds(findings_of(arithmetic, a, b)) == expected


def wrong_form(x):
    asc.set_flag(asc.PipeID.PIPE_V)


def float_count(x):
    asc.duplicate(asc.LocalTensor(asc.float32), 0, 2.5)


def cube_unit(x):
    asc.mmad(x, x, x)


def unknown_name(x):
    return undefined  # noqa: F821


def numpy_call(x):
    return np.zeros(3)


def printing(x):
    print(x)


def unknown_method(x):
    x.sum()


def bad_operands(x):
    return x * 2


def alias(x):
    first = second = asc.GlobalTensor()
    first.set_global_buffer(x)
    return second


def later_alias(x):
    first = asc.GlobalTensor()
    second = first
    first.set_global_buffer(x)
    return second


@asc.jit
def point(tensor, x):
    tensor.set_global_buffer(x)


def parameter(x):
    point(asc.GlobalTensor(), x)


@asc.jit
def recursive(x):
    recursive(x)


@pytest.mark.parametrize(
    ("function", "words", "line"),
    [
        (wrong_form, "event must be a HardEvent", "set_flag"),
        (float_count, "count must be an integer, not float64", "duplicate"),
        (cube_unit, "asc.mmad is not supported", "mmad"),
        (unknown_name, "undefined", "return undefined"),
        (numpy_call, "does not compile", "zeros"),
        (printing, "debug=True", "print"),
        (unknown_method, "no attribute 'sum'", "x.sum"),
        (bad_operands, "no mul", "x * 2"),
        (alias, "one object in pyasc", "set_global_buffer"),
        (later_alias, "one object in pyasc", "set_global_buffer"),
        (parameter, "parameter tensor", "tensor.set_global_buffer"),
        (recursive, "calls itself", "asc.jit"),
    ],
)
def test_a_kernel_that_does_not_compile_gets_one_message_with_its_line(function, words, line):
    kernel = function if isinstance(function, asc.Kernel) else asc.jit(function)
    with pytest.raises(sim.CompileError, match=words) as refusal:
        kernel[1](np.zeros(8))
    (finding,) = refusal.value.findings
    assert finding.sites[0].file == __file__
    assert line in finding.sites[0].source
    assert "numba" not in str(refusal.value).lower()


@pytest.mark.parametrize("function", [wrong_form, later_alias, parameter])
def test_debug_mode_refuses_the_same(function):
    with sim.Device(debug=True), pytest.raises(sim.CompileError):
        asc.jit(function)[1](np.zeros(8))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: arithmetic[1]("7", 2), "a is a str"),
        (lambda: arithmetic[1](7), "missing a required argument: 'b'"),
        (lambda: arithmetic[1.5](7, 2), r"arithmetic\[1.5\]"),
        (lambda: arithmetic(7, 2), r"arithmetic\[block_dim\]"),
        (lambda: arithmetic[1](np.zeros(8)[::2], 2), "a is not contiguous"),
        (lambda: asc.get_block_idx(), "only inside a kernel"),
        (lambda: asc.jit(unroll=True), "unroll"),
    ],
)
def test_a_bad_launch_is_refused(call, words):
    with pytest.raises(sim.UsageError, match=words):
        call()


def test_a_handle_may_change_until_it_has_a_second_name_and_masks_may_use_all_64_bits():
    @asc.jit
    def kernel(out):
        previous = asc.GlobalTensor()
        tile = asc.LocalTensor(asc.float16, tile_size=128)
        asc.duplicate(tile, 3.0, [2**64 - 1, 2**64 - 1], 1, 1, 8)
        for index in asc.static_range(3):
            current = asc.GlobalTensor()
            current.set_global_buffer(out + index)
            if index:
                previous.set_value(0, index * tile(127))
            previous = current

    out = np.zeros(3)
    kernel[1](out)
    assert out.tolist() == [3, 6, 0]


def test_a_failed_assertion_is_a_finding_with_its_line():
    @asc.jit
    def kernel(count):
        if count != 8:
            raise ValueError("count must be 8")

    (finding,) = findings_of(kernel, 7)
    assert "count must be 8" in finding.message
    assert finding.sites[0].source.startswith("raise")


def test_a_kernel_with_no_source_file_runs():
    namespace = {"asc": asc}
    source = "def kernel():\n    asc.TPipe().init_buffer(asc.TBuf(), 1 << 20)"
    exec(source, namespace)
    assert kinds(findings_of(asc.jit(namespace["kernel"]))) == ["ub-overflow"]


# pyasc's forms that need the cube unit's layouts, a register that we lack, or raw addresses.
NOT_MODELLED = {"intri_params", "slice_list1", "nd2nz_params", "vdeq", "sign_mode"}
OTHER_FORMS = {
    "compare(src0, src1, cmp_mode, mask, repeat_params, is_set_mask)",
    "select(dst, sel_mask, src0, repeat_times, repeat_params)",
    "select(dst, src0, src1, repeat_times, repeat_params, sel_mode)",
    "transpose(dst, src, shared_tmp_buffer, params)",
    *(f"set_atomic_{name}()" for name in ("add", "max", "min", "type")),
}


def forms_of(member):
    call = member if hasattr(member, "forms") else vars(type(member))["__call__"]
    is_declared = hasattr(call, "forms")
    forms = [form.parameters for form in call.forms] if is_declared else [inspect.signature(call)]
    return [[name for name in form.parameters if name != "self"] for form in forms]


def test_every_form_that_pyasc_declares_has_the_same_parameters_here():
    if "PYASC_SOURCE" not in os.environ:
        pytest.skip("set PYASC_SOURCE to the folder of pyasc's asc package")
    files = (Path(os.environ["PYASC_SOURCE"]) / "language" / "basic").glob("*.py")
    declared = [
        (node.name, [argument.arg for argument in node.args.args])
        for file in files
        for node in ast.parse(file.read_text(encoding="utf-8")).body
        if isinstance(node, ast.FunctionDef) and node.name in asc.__all__
        if any(ast.unparse(decorator) == "overload" for decorator in node.decorator_list)
    ]
    assert len(declared) > 150
    missing = set()
    for name, parameters in declared:
        ours = forms_of(getattr(asc, name))
        if parameters not in [form[: len(parameters)] for form in ours] and not NOT_MODELLED & {
            *parameters
        }:
            missing.add(f"{name}({', '.join(parameters)})")
    assert missing <= OTHER_FORMS
