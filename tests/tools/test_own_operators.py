"""Every tool takes a user's operator as it takes a built-in."""

import json
import shlex
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import scaled_op
from scaled_op import PARTS, scaled
from typer.testing import CliRunner

import ascend_sim as sim
from ascend_sim._tools.cli import app

OP = f"{scaled_op.__file__}:scaled"
X = sim.Spec(1 << 18, "float32")
CASES = {
    "ttk.csv": "testcase_name,op_name,input_shapes,input_dtypes,attributes\n"
    "row,scale_by,\"((3,70),)\",\"('float16',)\",{'scale': 0.5}\n",
    "atk.json": json.dumps(
        [
            {
                "id": 1,
                "aclnn_name": "ScaleBy",
                "inputs": [
                    {"type": "tensor", "dtype": "fp32", "shape": [999], "range_values": [-5, 5]},
                    {"type": "attr", "dtype": "float", "range_values": 3},
                ],
            }
        ]
    ),
    "plans.jsonl": json.dumps(
        {
            "id": "plan",
            "op": "scale_by",
            "arch": "arch22",
            "platform": {"cores": 8},
            "inputs": [{"shape": [80], "dtype": "float16"}],
            "expect": {"ok": True, "block_dim": 8, "fields": {"share": 10}},
        }
    ),
}


def invoke(*words, status=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def document(*words, status=0):
    return json.loads(invoke(*words, "--json", status=status).stdout)


@pytest.fixture
def case_folder(tmp_path):
    for name, text in CASES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_exploring_sweeps_its_own_knobs(tmp_path):
    result = sim.explore_op(scaled, X, scale=3)
    assert result.best.params["chunk"] == 2048
    too_large = [each for each in result.candidates if each.params.get("chunk") == 1 << 20]
    assert {each.rejected.partition(":")[0] for each in too_large} == {"ub-overflow"}
    result.save_report(tmp_path / "report.html")
    assert "chunk" in (tmp_path / "report.html").read_text()
    (row,) = sim.compare_tilings(scaled, {"chunk": 2048}, [(X,)])
    assert row["gain"] > 1


def test_workers_get_an_operator_that_no_module_holds():
    unnamed = sim.define_op("unnamed", **PARTS | {"infer": lambda x, scale: x})
    space = {"chunk": [256, 2048]}
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        remote = sim.explore_op(unnamed, X, space=space, executor=pool)
    assert remote.rows() == sim.explore_op(unnamed, X, space=space).rows()


def test_the_commands_take_a_file_and_a_name(tmp_path):
    (plan,) = document("plan", OP, "scale=4", "--shape", "96", "--knob", "chunk=64")["plans"]
    assert plan["fields"] == {"size": 96, "share": 2, "tile": 64, "scale": 4.0}
    np.save(tmp_path / "x.npy", np.arange(500, dtype=np.float16))
    ran = document("run", OP, f"x={tmp_path / 'x.npy'}", "--report", tmp_path / "run.html")
    assert ran["outputs"] == [
        {"name": "y", "tensor": "float16[500]", "mismatches": 0, "largest_error": 0}
    ]
    best = document("explore", scaled_op.__file__, "--knob", "chunk=256,2048")["best"]
    assert best["chunk"] == 2048


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("x = 1", "op", "it has no operator 'op'; it has none"),
        ("\n1 / 0", "op", "ops.py:2: ZeroDivisionError"),
        ("def", "op", "SyntaxError"),
    ],
)
def test_a_file_without_the_operator_is_bad_usage(tmp_path, text, name, message):
    (tmp_path / "ops.py").write_text(text)
    assert message in document("plan", f"{tmp_path / 'ops.py'}:{name}", status=2)["error"]


def test_run_fails_a_wrong_kernel_and_says_when_there_is_no_reference(tmp_path):
    (tmp_path / "ops.py").write_text(
        "from scaled_op import PARTS, sim\n"
        "print('noise')\n"
        "off = sim.define_op('off', **PARTS | {'reference': lambda x, scale: x * scale * 1.001})\n"
        "bare = sim.define_op('bare', **PARTS | {'reference': None})\n"
    )
    assert document("run", f"{tmp_path / 'ops.py'}:off", status=1)["outputs"][0]["mismatches"]
    assert "not compared" in invoke("run", f"{tmp_path / 'ops.py'}:bare").stdout


def test_verify_takes_operators(case_folder):
    assert sim.verify(case_folder).skipped == 3
    result = sim.verify(case_folder, ops=[scaled])
    assert result.passed == 3
    assert document(*shlex.split(result.cases[0].command)[1:])["passed"] == 1
    assert document("verify", case_folder, "--op", OP)["passed"] == 3
    wrong = sim.define_op("scale_by", **PARTS | {"reference": lambda x, scale: x * scale * 1.01})
    assert sim.verify(case_folder, ops=[wrong]).failed == 2


def test_a_package_adds_names(case_folder, monkeypatch):
    package = case_folder / "mine-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[ascend_sim.operators]\nscale_by = scaled_op:scaled\nbroken = absent:op\n"
    )
    monkeypatch.syspath_prepend(case_folder)
    assert "scale_by" in [row["name"] for row in document("ops")]
    assert document("run", "scale_by")["ok"]
    assert sim.tiling.plan("scale_by", [X]).block_dim == 48
    assert sim.verify(case_folder).passed == 3
    assert "cannot load broken from absent:op" in document("run", "broken", status=2)["error"]
