import dataclasses
import json
import random
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

import ascend_sim as sim
from ascend_sim import ops, testing
from ascend_sim._reference.expected import Expected
from ascend_sim._tools.cli import app
from ascend_sim._tools.verify import draws, files

TTK = """testcase_name,op_name,input_shapes,input_dtypes,attributes,input_data_ranges,is_enabled
relu,leaky_relu_grad,"((4,9),(4,9))","('float16',)",{'negative_slope': 1e-04},"((-1,1,nan),)",1
pad,pad_v3_grad,"((3,9),(4,))","('float32','int64')","{'mode':'circular','paddings':[0,0,2,-1]}",,True
off,cast,"((4,),)","('float32',)",{'dst_type': 1},,False
other,mat_mul,"((4,),)","('float32',)",,,
"""
TILING = {
    "id": "tiled",
    "op": "circular_pad_grad",
    "arch": "arch22",
    "platform": {"cores": 8},
    "inputs": [{"shape": [3, 6, 6], "dtype": "float16"}],
    "attrs": {"paddings": [1, 1, 1, 1]},
    "expect": {"ok": True, "tiling_key": 221, "fields": {"outputW": 4}},
}


def atk_case(identity, shape=(2, 6, 6), pad=1):
    def tensor(extents, values):
        return {
            "name": "x",
            "type": "tensor",
            "dtype": "fp32",
            "shape": list(extents),
            "range_values": values,
        }

    padding = [{"name": "padding", "type": "attr_tuple", "dtype": "int", "range_values": pad}] * 4
    normal = {"name": "nd", "mean": [-5, 5], "std": [1, 2]}
    inputs = [
        tensor(shape, normal),
        tensor([shape[0], *(n - 2 * pad for n in shape[1:])], ["-inf", "inf"]),
        padding,
    ]
    return {
        "id": identity,
        "aclnn_name": "CircularPad2dBackward",
        "inputs": inputs,
        "standard": {"acc": "default"},
    }


ATK = json.dumps([atk_case(1), atk_case(2, (2, 4000, 4000)), atk_case(3, (2, 9, 9), 4), {"id": 4}])


def write(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def verdicts(path, **options):
    return [(case.name, case.status, case.time_us) for case in sim.verify(path, **options).cases]


def test_all_three_formats_in_a_folder(tmp_path):
    wrong = TILING | {"id": "wrong", "expect": {"ok": True, "block_dim": 9}}
    for name, text in {
        "a.json": ATK,
        "b.csv": TTK,
        "c.jsonl": f"{json.dumps(TILING)}\n\n{json.dumps(wrong)}\n{{",
    }.items():
        write(tmp_path, name, text)
    write(tmp_path, "notes.csv", "a,b\n1,2\n")
    cases = {case.name: case for case in sim.verify(tmp_path).cases}
    assert [name for name, case in cases.items() if case.status == "passed"] == [
        "1",
        "relu",
        "pad",
        "tiled",
    ]
    reasons = {
        "2": ("skipped", "above 16,777,216 elements"),
        "3": ("failed", "status 161002"),
        "4": ("failed", "a.json, case 4: it has no 'aclnn_name'"),
        "off": ("skipped", "disabled"),
        "other": ("skipped", "lacks the operator: mat_mul"),
        "wrong": ("failed", "block_dim is 3, not 9"),
        "line 4": ("failed", "c.jsonl, line 4"),
    }
    assert {
        name: (cases[name].status, words in cases[name].reason)
        for name, (_, words) in reasons.items()
    } == {name: (status, True) for name, (status, _) in reasons.items()}
    assert cases["2"].time_us > 100


def reordered(text):
    return "".join(
        f"{line.rpartition(',')[2]},{line.rpartition(',')[0]}\n" for line in text.splitlines()
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n").rstrip(),
        lambda text: "\n" + text.replace("\n", "\n\n,,,,,,\n"),
        lambda text: (
            text.replace("True", "TRUE").replace("False", "FALSE").replace("1e-04", "1.00E-04")
        ),
        lambda text: (
            text.replace("op_name", " OP_Name").replace("float", "FLOAT").replace("leaky", "Leaky")
        ),
        reordered,
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(tmp_path, save):
    assert verdicts(write(tmp_path, "saved.CSV", save(TTK))) == verdicts(
        write(tmp_path, "clean.csv", TTK)
    )


@pytest.mark.parametrize(
    ("name", "text", "encoding", "words"),
    [
        ("a.csv", TTK.replace(",", ";"), "utf-8", "a.csv, row 1: .* separator"),
        ("a.csv", "My cases\n" + TTK, "utf-8", "a.csv, row 1: .* title"),
        ("a.csv", TTK, "utf-16", "a.csv, row 1: .* UTF-8"),
        ("a.csv", TTK.replace("other", "é"), "cp1252", "a.csv, row 5: .* UTF-8"),
        ("a.csv", TTK + 'x,"open', "utf-8", "a.csv, row 6"),
        ("a.csv", TTK.replace("attributes", "op_name"), "utf-8", "op_name appears twice"),
        ("a.json", ATK[:-9], "utf-8", "a.json, line 1, column"),
        ("a.json", "[" * 10**5, "utf-8", "nested too deeply"),
        ("a.json", "[]", "utf-8", "no cases"),
        ("a.txt", TTK, "utf-8", "ends in .json"),
    ],
    ids=lambda value: value[:12],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(tmp_path, name, text, encoding, words):
    with pytest.raises(sim.UsageError, match=words):
        sim.verify(write(tmp_path, name, text, encoding))


def test_an_unknown_type_of_input_is_not_read_as_an_attribute(tmp_path):
    case = atk_case(1)
    case["inputs"][0]["type"] = "tensors"
    (tmp_path / "cases.json").write_text(json.dumps([case]))
    [result] = sim.verify(tmp_path).cases
    assert result.status == "failed"
    assert "not 'tensors'" in result.reason


def test_limits_on_file_size_and_elements(tmp_path, monkeypatch):
    (case,) = sim.verify(write(tmp_path, "a.json", json.dumps([atk_case(1, (10**9,) * 3)]))).cases
    assert "past the limit" in case.reason
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(sim.UsageError, match="larger than the limit"):
        sim.verify(tmp_path / "a.json")


def test_a_cell_is_never_evaluated(tmp_path):
    marker = tmp_path / "marker"
    text = TTK.replace("{'negative_slope': 1e-04}", f"open('{marker}'+'').write('')")
    first, second, *_ = sim.verify(write(tmp_path, "a.csv", text)).cases
    assert "a.csv, row 2: attributes" in first.reason
    assert (first.status, second.status, marker.exists()) == ("failed", "passed", False)


@pytest.mark.parametrize(
    ("offset", "slack", "outcome"),
    [
        (1.0, 0.0, ("failed", False)),
        (np.nan, 9.0, ("failed", False)),
        (0.05, 0.06, ("passed", True)),
    ],
)
def test_a_wrong_value_fails_with_the_worst_element_and_a_command(
    tmp_path, monkeypatch, offset, slack, outcome
):
    op = ops.circular_pad2d_backward
    traits = op._traits

    def spoiled(*arguments):
        exact = traits.reference(*arguments).exact
        exact[1, 2, 3] += offset
        return Expected(exact, slack + 1e-4)

    monkeypatch.setattr(op, "_traits", dataclasses.replace(traits, reference=spoiled))
    path = write(tmp_path, "it's.json", json.dumps([atk_case("a b; <c>\x01"), atk_case(2)]))
    case = sim.verify(path).cases[0]
    assert (case.status, case.by_bound) == outcome
    if case.status == "failed":
        assert "worst is at [1, 2, 3]" in case.reason
        words = [*shlex.split(case.command)[1:], "--json", "--junit", str(tmp_path / "out.xml")]
        rerun = CliRunner().invoke(app, words)
        assert (rerun.exit_code, json.loads(rerun.stdout)["failed"]) == (1, 1)
        assert (
            ElementTree.parse(tmp_path / "out.xml").find(".//failure/..").get("name")
            == "a b; <c>\ufffd"
        )


def test_cases_as_pytest_parameters(tmp_path):
    passing, large, _, broken = (
        each.values[0] for each in testing.vendor_cases(write(tmp_path, "a.json", ATK))
    )
    passing.check()
    with pytest.raises(pytest.skip.Exception, match="above"):
        large.check()
    with pytest.raises(pytest.fail.Exception, match="aclnn_name"):
        broken.check()


def test_a_ttk_range_plants_its_special_values_in_a_quarter_of_the_tensor():
    values = draws.ttk_range((-1, 1, np.nan, -0.0, np.inf))(
        sim.Spec(2000, "f32"), np.random.default_rng(0)
    )
    assert [np.isnan(values).sum(), np.isinf(values).sum(), (values == 0).sum()] == [100] * 3


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", TTK), ("a.json", ATK), ("a.jsonl", json.dumps(TILING))],
    ids=["ttk", "atk", "tiling"],
)
def test_fuzzed_files_end_in_results_or_clear_errors(tmp_path, name, text):
    rng = random.Random(0)
    pieces = [
        *"(){}[],:\"'\n-0\x00",
        "null",
        "None",
        "1e999",
        "nan",
        "99999999999999999999",
        "true",
        "",
    ]
    outcomes = set()
    for _ in range(300):
        start = rng.randrange(len(text))
        mutant = text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 1, 1, 2, 6]) :]
        try:
            result = sim.verify(
                write(tmp_path, name, mutant.replace("4000", "40")), max_elements=1000
            )
        except sim.UsageError as error:
            outcomes.add("refused" if name in str(error) else str(error))
        else:
            outcomes |= {
                case.status for case in result.cases if case.reason or case.status == "passed"
            }
    assert {"passed", "failed"} <= outcomes <= {"passed", "failed", "skipped", "refused"}


def test_an_infinity_is_within_the_bound_only_where_the_slack_reaches_the_overflow():
    expected = Expected(np.array([-65519.999, -65519.0, 65519.999]), slack=0.01)
    assert expected.misses(np.full(3, -np.inf, np.float16)).tolist() == [False, True, True]


def run_command(*words):
    return CliRunner().invoke(app, ["verify", *map(str, words)], catch_exceptions=False)


def test_a_run_that_checks_nothing_fails_with_the_reason(tmp_path):
    misspelt = write(tmp_path, "a.json", json.dumps([atk_case(1) | {"aclnn_name": "CirclePad"}]))
    result = run_command(misspelt)
    assert result.exit_code == 1
    assert "nothing was checked: the simulator lacks the operator: CirclePad" in result.stdout
    path = write(tmp_path, "b.json", json.dumps([atk_case(1)]))
    result = run_command(path, "--soc", "910")
    assert (result.exit_code, "Ascend910A does not take" in result.stdout) == (1, True)
    assert run_command(path, "--max-elements", 0).exit_code == 0
    assert run_command(tmp_path).exit_code == 0


def test_a_case_that_expects_an_error_passes_only_if_it_is_refused(tmp_path):
    cases = [atk_case(1, (2, 9, 9), 4), atk_case(2)]
    text = json.dumps([case | {"expected_error_msg": "bad pad"} for case in cases])
    results = sim.verify(write(tmp_path, "a.json", text)).cases
    assert [case.status for case in results] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("shapes", "dtypes", "reason"),
    [
        ("((4,),)", "float16", ""),
        ("((5,),)", "float16", "has shape (4,), and output_shapes says (5,)"),
        ("((2,2),)", "", "output_shapes says (2, 2)"),
        ("", "int8", "is float16, and output_dtypes says int8"),
    ],
)
def test_the_outputs_that_a_row_states_are_checked(tmp_path, shapes, dtypes, reason):
    text = (
        "testcase_name,op_name,input_shapes,input_dtypes,attributes,output_shapes,output_dtypes\n"
        f"""a,cast,"((4,),)",float32,{{'dst_type': 1}},"{shapes}",{dtypes}\n"""
    )
    (case,) = sim.verify(write(tmp_path, "a.csv", text)).cases
    assert (case.status, reason in case.reason) == ("failed" if reason else "passed", True)


@pytest.mark.parametrize(
    "change",
    [
        {"expect": {}},
        {"expect": {"fields": {}}},
        {"expect": {"ok": False}, "platform": {"core": 8}},
    ],
)
def test_a_tiling_case_that_could_not_fail_is_invalid(tmp_path, change):
    assert sim.verify(write(tmp_path, "a.jsonl", json.dumps(TILING | change))).failed == 1


def test_a_bound_too_loose_to_prove_anything_is_inconclusive(tmp_path, monkeypatch):
    op = ops.circular_pad2d_backward
    traits = op._traits

    def loose(*arguments):
        exact = traits.reference(*arguments).exact
        return Expected(2 * exact, 2 * np.abs(exact))

    monkeypatch.setattr(op, "_traits", dataclasses.replace(traits, reference=loose))
    result = sim.verify(write(tmp_path, "a.json", json.dumps([atk_case(1)])))
    assert (result.passed, result.failed, result.inconclusive, result.ok) == (0, 0, 1, False)


def test_the_files_that_macos_adds_are_passed_over(tmp_path):
    write(tmp_path, "a.jsonl", json.dumps(TILING))
    for name in ("._a.jsonl", "._b.csv"):
        write(tmp_path, name, "\0\5\x16\xb0", "latin-1")
    assert str(sim.verify(tmp_path)) == "1 passed, 0 failed, 0 skipped"


def test_the_command_that_reruns_a_case_names_the_card(tmp_path):
    card = write(tmp_path, "my card.toml", "cores = 3")
    path = write(tmp_path, "a.json", json.dumps([{"id": 4}]))
    assert f"--soc '{card}'" in run_command(path, "--soc", card).stdout
    assert "--soc YOUR_CARD.toml" in sim.verify(path, sim.load_soc(card)).cases[0].command


def test_the_command_that_reruns_a_case_suppresses_the_same_findings(tmp_path):
    path = write(tmp_path, "a.json", json.dumps([{"id": 4}]))
    pattern = "core-race:my kernel.py:3"
    command = sim.verify(path, suppress=pattern).cases[0].command
    assert f"--suppress={pattern}" in shlex.split(command)
    (parameter,) = testing.vendor_cases(path, suppress=pattern)
    with pytest.raises(pytest.fail.Exception, match=f"--suppress={pattern}"):
        parameter.values[0].check()
