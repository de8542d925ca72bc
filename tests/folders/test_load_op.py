"""An operator folder is an operator like any other."""

import inspect
import json
import pickle
import shutil

import numpy as np
import pytest
from cpp_support import ROW_HEAD, SCALE, changed_copy
from support import assert_clean, assert_same_bits, random
from typer.testing import CliRunner

import ascend_sim as sim
from ascend_sim._tools.cli import app

HOST = "op_host/scale.cpp"
X = sim.Spec(200_000, "float32")


def scaled(x, factor):
    return factor * x


@pytest.fixture(scope="module")
def scale():
    return sim.load_op(SCALE, reference=scaled)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("shape", [(1,), (3, 1001), (0, 4)])
def test_it_runs_under_its_own_tiling(scale, shape, dtype):
    x = random(shape, dtype)
    with sim.Device() as device:
        assert_same_bits(scale(x, factor=0.5), x / 2)
    assert_clean(device)


def test_its_parameters_and_refusals_come_from_its_host_code(scale):
    assert str(inspect.signature(scale)) == "(x, factor=2.0, *, out=None)"
    with pytest.raises(sim.TilingError, match="the factor is 0"):
        scale(X, 0)
    with pytest.raises(sim.AclnnError, match=r"no combination of x int8; it takes \(float32\)"):
        scale(sim.Spec(8, "int8"))
    with sim.Device("310P"), pytest.raises(sim.AclnnError, match="names ascend910b"):
        scale(X)


def test_a_plan_has_the_structs_names_and_follows_the_card(scale):
    plan = scale.plan([X])
    assert dict(plan.fields) == {"total": 200_000, "share": 4176, "tile": 2048, "factor": 2.0}
    assert (plan.tiling_key, plan.block_dim) == (2, 48)
    larger = scale.plan([X], soc=sim.soc("A2", cores=20, ub_bytes=1536 << 10))
    assert (larger.fields["tile"], larger.tiling_key, larger.block_dim) == (16384, 1, 20)


def test_fields_the_key_and_the_blocks_can_be_overridden(scale):
    x = random(5000)
    with sim.Device(tiling={"tile": 64, "factor": 4.0, "tiling_key": 9}) as device:
        assert_same_bits(scale(x), 4 * x)
    assert device.launches[0].plan.tiling_key == 9
    with sim.Device(tiling={"tiling_key": 3}), pytest.raises(sim.KernelError, match="1, 2, 9"):
        scale(x)
    with pytest.raises(sim.TilingError, match=r"no knob tyle.*tile"):
        scale.plan([X], knobs={"tyle": 8})


def test_exploring_rejects_the_candidates_that_break(scale):
    found = sim.explore_op(scale, X, space={"tile": [256, 4096, 32768], "block_dim": [40, 48]})
    assert found.best.params == {"tile": 4096, "block_dim": 48}
    reasons = {tuple(each.params.values()): each.rejected for each in found.candidates}
    assert "too many" in reasons[32768, 48]
    assert reasons[4096, 40]


def test_it_is_verified_against_a_case_file(scale, tmp_path):
    rows = "testcase_name,op_name,input_shapes,input_dtypes\n" + 'odd,scale,"((33,7),)",float32\n'
    (tmp_path / "cases.csv").write_text(rows)
    (case,) = sim.verify(tmp_path / "cases.csv", ops=[scale], soc="A2").cases
    assert case.status == "passed", case.reason


def test_it_can_be_sent_to_a_worker(scale):
    assert pickle.loads(pickle.dumps(scale)).plan([X]) == scale.plan([X])


def test_the_command_line_takes_a_folder():
    result = CliRunner().invoke(app, ["run", str(SCALE), "x=float16[100]", "factor=3", "--json"])
    (launch,) = json.loads(result.stdout)["launches"]
    assert (result.exit_code, launch["plan"]["fields"]["factor"]) == (0, 3)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_an_open_repositorys_layout_with_template_keys_and_values(dtype):
    row_head, x = sim.load_op(ROW_HEAD), np.arange(700).reshape(100, 7).astype(dtype)
    with sim.Device() as device:
        assert_same_bits(row_head(x, np.array([5]), "ordered"), x[:, :5])
    plan = device.launches[0].plan
    assert dict(plan.fields) == {"input.rows": 100, "input.width": 7, "length": 5}
    assert "isOrdered=1" in plan.why
    with pytest.raises(sim.KernelError, match="pipe-hazard"):
        row_head(x, np.array([5]), "hasty")


def test_shared_code_that_registers_itself_is_linked(tmp_path):
    changes = [
        ("static ge::graphStatus Tile(", "int registered;\nstatic ge::graphStatus Tile("),
        ("const bool fits = ", "const bool fits = registered && "),
    ]
    tiling = "math/row_head/op_host/arch22/row_head_tiling.cpp"
    edits = [(tiling, *change) for change in changes]
    repository = changed_copy(ROW_HEAD.parents[1], tmp_path / "repository", *edits)
    (repository / "common/src").mkdir()
    (repository / "common/src/template.cpp").write_text(
        "extern int registered;\n"
        "#define REGISTER_TILING_TEMPLATE(op) static int entry = ++registered\n"
        'REGISTER_TILING_TEMPLATE("RowHead");\n'
    )
    x = random((1, 8))
    row_head = sim.load_op(repository / "math" / "row_head")
    assert_same_bits(row_head(x, np.array([5]), "ordered"), x[:, :5])


def test_a_finding_in_a_neighbours_header_has_that_files_line(tmp_path):
    change = ("math/shared/op_kernel/views.h", "    return tensor;", "    assert(false);")
    repository = changed_copy(ROW_HEAD.parents[1], tmp_path / "repository", change)
    with pytest.raises(sim.KernelError) as caught:
        sim.load_op(repository / "math" / "row_head")(random((1, 8)), np.array([5]), "ordered")
    assert caught.value.findings[0].sites == (sim.Site(str(repository / change[0]), 7),)


def test_the_folders_own_option_for_automatic_synchronisation(tmp_path):
    read = "        in.FreeTensor(source);"
    change = ("op_kernel/scale.cpp", read, f"        result.GetValue(0);\n{read}")
    folder = changed_copy(SCALE, tmp_path / "scale", change)
    sim.load_op(folder)(random(8))
    options = "add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)\n"
    (folder / "op_kernel" / "CMakeLists.txt").write_text(options)
    with pytest.raises(sim.KernelError, match="V_S"):
        sim.load_op(folder)(random(8))


def test_a_crash_of_the_tiling_is_told_with_its_line_and_survived(tmp_path):
    op = sim.load_op(changed_copy(SCALE, tmp_path / "scale", (HOST, "/ 96", "/ (total - 5)")))
    with pytest.raises(sim.TilingError, match=r"divides an integer by zero at .*scale\.cpp:22"):
        op.plan([sim.Spec(5, "float32")])
    assert op.plan([sim.Spec(101, "float32")]).fields["tile"] == 2048


def test_a_missing_helper_header_is_named_with_where_it_lives(tmp_path):
    change = (HOST, '#include "scale_tiling.h"', '#include "log/log.h"')
    with pytest.raises(sim.CompileError, match=r"(?s)log/log\.h is not found.*opbase"):
        sim.load_op(changed_copy(SCALE, tmp_path / "scale", change))


def test_a_folder_works_as_people_save_it(tmp_path):
    folder = shutil.copytree(SCALE, tmp_path / "我的 算子 #1")
    for file, encoding in zip(
        sorted(folder.rglob("*.*")), ("gbk", "utf-8-sig", "gbk"), strict=True
    ):
        file.write_text(f"// 缩放算子\n{file.read_text()}", encoding, newline="\r\n")
    assert_same_bits(sim.load_op(folder)(random(9)), 2 * random(9))


def test_another_chips_file_is_built_only_if_this_chip_calls_it(tmp_path):
    use = (HOST, "ubBytes / 96", "total > 100 ? Helper() : 64")
    declaration = (HOST, "namespace optiling {", "int Helper();\nnamespace optiling {")
    folder = changed_copy(SCALE, tmp_path / "scale", use, declaration)
    (folder / "op_host" / "scale_arch35.cpp").write_text("int Helper() { return broken; }")
    op = sim.load_op(folder)
    assert op.plan([sim.Spec(100, "float32")]).fields["tile"] == 64
    with pytest.raises(sim.CompileError, match="broken"):
        op.plan([X])
    (folder / "op_host" / "scale_arch35.cpp").write_text("int Helper() { return 128; }")
    assert sim.load_op(folder).plan([X]).fields["tile"] == 128


@pytest.mark.parametrize("is_asked", [False, True])
def test_an_initial_value_needs_the_tiling_to_ask_for_it(tmp_path, is_asked):
    changes = [
        ("op_host/scale.cpp", 'Output("y")', 'Output("y").InitValue(7)'),
        ("op_kernel/scale.cpp", "start < end;", "start < 0;"),
        (
            "op_host/scale.cpp",
            "context->SetTilingKey",
            f"context->SetNeedAtomic({int(is_asked)});context->SetTilingKey",
        ),
    ]
    scale = sim.load_op(changed_copy(SCALE, tmp_path / "scale", *changes))
    assert (scale(np.ones(16, "f4")) == 7).all() == is_asked


def test_an_output_may_be_told_to_have_the_first_inputs_type(tmp_path):
    changes = [
        (
            HOST,
            'Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT',
            'Input("x").DataType({ge::DT_FLOAT16',
        ),
        (
            HOST,
            "OP_ADD(",
            "IMPL_OP_INFERSHAPE(Scale).InferOutDataTypeSameWithFirstInput(); OP_ADD(",
        ),
    ]
    scale = sim.load_op(changed_copy(SCALE, tmp_path / "scale", *changes))
    column = scale.plan([sim.Spec(16, "float16")]).column
    assert column.dtypes == ("float16", "float16")
