"""`check` finds planted faults with no test from the user, and stays quiet on a sound folder."""

import json
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from cpp_support import ROW_HEAD, SCALE, changed_copy
from typer.testing import CliRunner

import ascend_sim as sim
from ascend_sim._folders.folder import Folder
from ascend_sim._folders.loader import FolderOperator
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._tools.check import fillings
from ascend_sim._tools.check.unit_tests import calls_in
from ascend_sim._tools.cli import app
from ascend_sim.dtypes import DTYPES

pytestmark = pytest.mark.slow

HOST, KERNEL = "op_host/scale.cpp", "op_kernel/scale.cpp"
ROUNDED_STORE = (
    KERNEL,
    "DataCopyPad(yGm[start], result, exact)",
    "DataCopy(yGm[start], result, (count + 15) / 16 * 16)",
)


def checked(tmp_path, *changes, **options):
    (operator,) = sim.check(changed_copy(SCALE, tmp_path / "scale", *changes), **options).operators
    return operator


def test_a_sound_folder_is_clean_and_its_dead_key_is_named():
    result = sim.check(SCALE, reference=lambda x, factor: factor * x)
    (scale,) = result.operators
    assert (result.ok, scale.status, scale.findings) == (True, "clean", [])
    assert (scale.keys, scale.unreached_keys) == ([1, 2], [9])
    assert scale.calls > 100


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (ROUNDED_STORE, "out-of-bounds"),
        ((KERNEL, "start < end;", "start + 1 < end;"), "unwritten-output"),
        ((HOST, "(total + share - 1) / share", "std::max(total / share, 1U)"), "unwritten-output"),
        (
            (
                KERNEL,
                "start += tiling.tile",
                "start += tiling.tile + (end - start == tiling.tile + 1)",
            ),
            "unwritten-output",
        ),
        (
            (
                KERNEL,
                "buffers, tiling.tile * sizeof(T)",
                "buffers, tiling.tile * sizeof(T) * (sizeof(T) == 2 ? 16 : 1)",
            ),
            "ub-overflow",
        ),
        ((KERNEL, "(tiling.factor)", "(tiling.factor + GetBlockIdx())"), "wrong-result"),
        ((HOST, "(total + share - 1) / share", "total / (total / cores)"), "crash"),
    ],
)
def test_a_planted_fault_is_found(tmp_path, change, kind):
    operator = checked(tmp_path, change)
    assert operator.status == "findings"
    assert kind in [finding.kind for finding in operator.findings if finding.severity == "error"]


def test_a_tiling_that_never_ends_is_waited_for_once(tmp_path):
    loop = "for (volatile bool is_small = total < 999; is_small;) {}\n    ScaleTilingData tiling;"
    (finding,) = checked(tmp_path, (HOST, "ScaleTilingData tiling;", loop)).findings
    assert (finding.kind, "still running" in finding.message) == ("crash", True)


def test_a_folders_reference_is_compared_with(tmp_path):
    folder = changed_copy(SCALE, tmp_path / "scale", (KERNEL, "Muls(", "Adds("))
    assert sim.check(folder, max_calls=5).ok
    (folder / "reference.py").write_text("def reference(x, factor):\n    return factor * x\n")
    (finding,) = sim.check(folder, max_calls=5).operators[0].findings
    assert "differ from the reference" in finding.message


def test_a_failure_is_shrunk_and_its_line_reproduces_it(tmp_path):
    operator = checked(tmp_path, ROUNDED_STORE)
    command = shlex.split(operator.reproductions[0])
    assert "[1,1] out.y=" in command[-1]
    result = CliRunner().invoke(app, [*command[1:], "--json"])
    (again,) = json.loads(result.stdout)["operators"]
    assert (result.exit_code, again["calls"]) == (1, 1)
    assert again["findings"][0]["message"] == operator.findings[0].message


def test_the_line_that_reproduces_has_the_chip_and_the_rules_of_the_check(tmp_path):
    options = {"soc": sim.soc(cores=4), "suppress": iter(["core-race"]), "pedantic": True}
    operator = checked(tmp_path, ROUNDED_STORE, max_calls=12, **options)
    assert "--soc YOUR_CARD.toml --suppress=core-race --pedantic" in operator.reproductions[0]
    assert "core-race" not in {finding.kind for finding in operator.findings}
    result = CliRunner().invoke(app, ["check", str(SCALE), "--suppress=races"])
    assert result.exit_code == 2
    assert "cannot suppress 'races'" in result.stderr


def test_values_and_words_that_the_tiling_accepts_are_guessed():
    (row_head,) = sim.check(ROW_HEAD).operators
    assert (row_head.status, row_head.keys) == ("clean", [256, 262])
    assert row_head.unreached_keys == [0, 6]


def test_an_index_that_we_made_up_raises_no_alarm(tmp_path):
    index = 'Input("at").ParamType(REQUIRED).DataTypeList({ge::DT_INT32});\n        Output("y")'
    use = "assert(GetBlockNum() == 1 || reinterpret_cast<int32_t*>(at)[1] == 0);"
    changes = [
        (HOST, 'Output("y")', index),
        (KERNEL, "void scale(GM_ADDR x,", "void scale(GM_ADDR x, GM_ADDR at,"),
        (KERNEL, "GET_TILING_DATA", f"{use} GET_TILING_DATA"),
    ]
    assert checked(tmp_path, *changes, max_calls=20).status == "clean"


def test_the_calls_of_a_folders_own_tiling_tests_are_read(tmp_path):
    (tmp_path / "test.cpp").write_text("""
TEST_F(Tiling, listed) {
    int64_t length[1] = {3};
    gert::TilingContextPara para("RowHead",
        {{{{4, 2 * 8}, {4, 2 * 8}}, ge::DT_FLOAT, ge::FORMAT_ND},
         {{{1}, {1}}, ge::DT_INT64, ge::FORMAT_ND, true, length}},
        {{{{4, 3}, {4, 3}}, ge::DT_FLOAT, ge::FORMAT_ND}},
        {gert::TilingContextPara::OpAttr("mode", Any::CreateFrom<std::string>("hasty"))}, &info);
}
TEST_F(Tiling, computed) { gert::TilingContextPara para("RowHead", Inputs(n), Outputs(n)); }
TEST_F(Tiling, faked) {
    gert::StorageShape x = {{5, 9}, {5, 9}};
    gert::StorageShape one({1}, {1});
    auto holder = gert::TilingContextFaker().InputShapes({&x, &one}).OutputShapes({&x})
        .NodeInputTd(0, ge::DT_INT16, f, f).NodeInputTd(1, ge::DT_INT64, f, f)
        .NodeOutputTd(0, ge::DT_INT16, f, f).NodeAttrs({{"mode", Any::CreateFrom<int>(-1)}});
}""")
    prototype = FolderOperator(Folder(ROW_HEAD), None, Options()).build(sim.soc()).prototype
    assert list(map(str, calls_in(tmp_path / "test.cpp", prototype))) == [
        "x=float32[4,16] length=int64[1]:3 out.y=float32[4,3] mode=hasty",
        "x=int16[5,9] length=int64[1] out.y=int16[5,9] mode=-1",
    ]


def test_one_broken_folder_stops_no_other_and_ci_can_read_the_results(tmp_path):
    shutil.copytree(SCALE, tmp_path / "a sound")
    changed_copy(SCALE, tmp_path / "b <faulty>", ROUNDED_STORE)
    changed_copy(
        SCALE, tmp_path / "c", (HOST, "const uint32_t cores", "const uint32_t cores cores")
    )
    changed_copy(SCALE, tmp_path / "d", (HOST, "ascend910b", "ascend310p"))
    changed_copy(SCALE, tmp_path / "e", (HOST, "factor == 0", "true"))
    files = ["--junit", "junit.xml", "--sarif", "found.sarif", "--max-calls", "30", "--json"]
    command = [sys.executable, "-m", "ascend_sim", "check", ".", *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    statuses = [each["status"] for each in json.loads(done.stdout)["operators"]]
    assert statuses == ["clean", "findings", "not-built", "not-for-soc", "not-run"]
    assert (done.returncode, "[5/5]" in done.stderr) == (1, True)
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(each) for each in ("tests", "failures", "errors", "skipped")] == list("5121")
    first = json.loads((tmp_path / "found.sarif").read_bytes())["runs"][0]["results"][0]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "b%20%3Cfaulty%3E/op_kernel/scale.cpp"},
        "region": {"startLine": 30},
    }


def test_the_word_none_stays_a_word_for_an_attribute_that_takes_text(tmp_path):
    change = ("math/row_head/op_host/arch22/row_head_tiling.cpp", '"ordered"', '"none"')
    repository = changed_copy(ROW_HEAD.parents[1], tmp_path / "repository", change)
    call = "x=float32[3,8] length=int64[1]:5 mode=none"
    result = CliRunner().invoke(app, ["check", str(repository), "--call", call])
    assert (result.exit_code, "clean, 1 call" in result.stdout) == (0, True)


def test_a_guess_that_may_be_nonsense_gives_one_error_and_says_so(tmp_path):
    operator = checked(
        tmp_path,
        (HOST, "tiling.set_total(total)", "tiling.set_total(total + 9)"),
        (HOST, "(total + share - 1) / share", "(total + 8 + share) / share"),
    )
    assert (operator.status, operator.calls, len(operator.findings)) == ("findings", 1, 1)
    assert "every call that was guessed fails" in operator.reason


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_type_has_values_to_fill_with(dtype):
    assert fillings._pool(0, dtype, True).any()
