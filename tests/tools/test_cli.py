import json

import numpy as np
import pytest
from support import numpy_dtype, random
from typer.testing import CliRunner

from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim._tools.cli import app

PAD = "circular_pad2d_backward"


def invoke(*words, status=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def document(*words, status=0):
    return json.loads(invoke(*words, "--json", status=status).stdout)


def test_the_demo_fits_a_screen_and_shows_the_mission():
    text = invoke("demo").stdout
    assert len(text.splitlines()) <= 24
    assert all(
        words in text for words in ("Muls(tile", "big", "24576", "huge_width", "match the float64")
    )
    assert [step["ok"] for step in document("demo")["steps"]] == [True, False, True]


def test_listings():
    assert "Ascend310P3" in invoke("socs").stdout
    assert {row["name"]: row["cores"] for row in document("socs")}["Ascend910B1"] == 48
    assert [row["name"] for row in document("ops")] == sorted(BUILT_IN)
    assert "negative_slope" in invoke("ops").stdout


def test_plan():
    (plan,) = document("plan", PAD, "padding=2,2,1,1", "--shape", "4x66x40004", "--soc", "950")[
        "plans"
    ]
    assert (plan["template"], plan["fields"]["ubFactor"]) == ("huge_width", 15864)
    assert "why " in invoke("plan", PAD, "--knob", "cores=4").stdout
    kernel_level = document("plan", "circular_pad_grad", "x=fp16[2,34,34]", "paddings=0,0,1,1,1,1")
    assert kernel_level["plans"][0]["tiling_key"] == 221


@pytest.mark.parametrize("soc", ["A2", "950"])
@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_every_operator_runs_clean_and_matches_its_reference(name, soc):
    result = document("run", name, "--soc", soc, "--dtype", "fp16")
    assert result["ok"]
    assert result["outputs"]


def test_run_on_files_with_every_export(tmp_path):
    gradient = random((2, 6, 6), "bfloat16")
    np.save(tmp_path / "g.npy", gradient)
    exports = {name: tmp_path / name for name in ("trace", "op-summary", "report", "save.npz")}
    flags = [
        word for name, path in exports.items() for word in (f"--{name.removesuffix('.npz')}", path)
    ]
    text = invoke("run", PAD, f"grad_output={tmp_path}/g.npy:bfloat16", *flags).stdout
    assert "bfloat16[2, 4, 4]: matches" in text
    assert "bottleneck" in text
    assert all(path.stat().st_size for path in exports.values())
    saved = np.load(exports["save.npz"])["grad_input"].view(numpy_dtype("bfloat16"))
    assert saved[0, 1, 1] == gradient[0, 2, 2]


def test_run_shape_only_at_a_size_that_no_memory_holds():
    result = document("run", PAD, "--shape", "64,1024,65538", "--soc", "950", "--shape-only")
    assert result["time_us"] > 10_000


def test_explore_ranks_and_sweeps(tmp_path):
    knobs = ["--knob", "cores=1,48", "--knob", "tile_elems=1024:4097:1024"]
    result = document("explore", PAD, *knobs, "--csv", tmp_path / "rows.csv")
    assert (
        len(result["candidates"]) == len((tmp_path / "rows.csv").read_text().splitlines()) - 1 == 9
    )
    assert "default plan" in invoke("explore", PAD, *knobs).stdout
    sweep = invoke("explore", PAD, "--widths", "24575,24576", "--soc", "A2", "--soc", "950").stdout
    assert all(words in sweep for words in ("huge_width", "24576 wide"))
    assert "best" not in sweep


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("plan", PAD, "--shape", "1,4,30000"), 1, "narrower than 24576"),
        (("run", PAD, "--dtype", "int8"), 1, "int8"),
        (("run", PAD, "--knob", "buffers=9"), 1, "1 or 2 buffers"),
        (("run", "matmul"), 2, "no operator 'matmul'"),
        (("run", PAD, "--soc", "H100"), 2, "H100"),
        (("run", PAD, "--shape", "4,-1"), 2, "'4,-1'"),
        (("run", PAD, "pads=1"), 2, "no argument 'pads'"),
        (("run", PAD, "self=absent.npy"), 2, "absent.npy"),
        (("run", PAD, f"self={__file__}"), 2, "as a .npy file"),
        (("explore", PAD, "--knob", "cores=1:999999"), 2, "999,998 points"),
        (("verify", "absent.json"), 2, "absent.json"),
    ],
)
def test_an_error_is_one_message_and_an_exit_status(words, status, message):
    result = invoke(*words, status=status)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr
    assert message in document(*words, status=status)["error"]
