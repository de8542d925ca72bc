"""`calibrate` finds a card again from times that were made with it."""

import csv
import json
from functools import partial

import numpy as np
import pytest
from kernels_for_tests import combine
from scaled_op import scaled
from typer.testing import CliRunner

import ascend_sim as sim
from ascend_sim import ops
from ascend_sim._tools.cli import app

CARD = sim.soc("A2", hbm_gbps=1000.0, launch_us=2.0)


def add(total, blocks):
    combine[blocks](*[sim.Spec(total, "float32")] * 3, np.int64(total), 4096, 2)


def measured(calls, card=CARD, noise=0.0):
    rng, pairs = np.random.default_rng(0), []
    for call in calls:
        with sim.Device(card, timing=True) as device:
            call()
        pairs.append((call, device.time_us * (1 + noise * rng.standard_normal())))
    return pairs


SHORT = [partial(add, 4096 * blocks, blocks) for blocks in (1, 2, 4, 8, 16, 32)]
LONG = [partial(add, total << 22, 48) for total in (1, 2, 3, 4)]


def test_it_finds_the_constants_that_changed_and_no_others(tmp_path):
    pairs = measured(SHORT + LONG, noise=0.01)
    pairs[2] = pairs[2][0], 10 * pairs[2][1]
    result = sim.calibrate(pairs, "A2")
    assert result.changes.keys() == {"hbm_gbps", "launch_us"}
    assert vars(result.soc.costs) == pytest.approx(vars(CARD.costs), rel=0.05)
    assert result.error_after < 0.03 < 0.2 < result.error_before
    result.save(tmp_path / "card.toml")
    assert sim.load_soc(tmp_path / "card.toml") == result.soc


def test_short_launches_say_nothing_of_hbm():
    assert sim.calibrate(measured(SHORT), "A2").changes.keys() == {"launch_us"}


def test_noise_alone_changes_nothing_and_gains_nothing():
    result = sim.calibrate(measured(SHORT + LONG, sim.soc("A2"), noise=0.05), "A2")
    assert result.soc == sim.soc("A2")
    assert result.error_after >= result.error_before > 0.01


def test_a_row_is_judged_by_a_fit_that_did_not_see_it():
    result = sim.calibrate(measured(SHORT + LONG[:1]), "A2")
    alone = result.rows()[-1]
    assert alone["after_us"] == pytest.approx(alone["measured_us"], rel=0.02)
    assert alone["held_out_us"] < 0.9 * alone["measured_us"]


def test_a_saved_card_keeps_every_figure_of_the_given_one(tmp_path):
    given = sim.soc("950", cores=20, barrier_us=3, features=["hardware_barrier"])
    result = sim.calibrate(measured(SHORT[:3], given), given)
    result.save(tmp_path / "card.toml")
    assert sim.load_soc(tmp_path / "card.toml") == given


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(SHORT[0], 1.0)], "needs 3 different measurements or more, and has 1"),
        ([(SHORT[0], float("nan"))], "measurement 0 must be a function and a positive time"),
        ([(3.0, SHORT[0])], "must be a function"),
        ([(lambda: None, 1.0)], "launches no kernel"),
    ],
)
def test_bad_measurements_are_refused(pairs, message):
    with pytest.raises(sim.UsageError, match=message):
        sim.calibrate(pairs, "A2")


@pytest.fixture(scope="module")
def profile():
    def spec(*shape):
        return sim.Spec(shape, "float32")

    with sim.Device(CARD, timing=True) as device:
        for size in (64, 1 << 12, 1 << 23):
            ops.cast(spec(size), "bfloat16")
            ops.leaky_relu_backward(spec(size), spec(size), 0.1)
        ops.mse_loss(spec(8, 512), spec(8, 512), "mean")
        ops.l1_loss_backward(spec(), spec(4096), spec(4096), "mean")
        ops.circular_pad2d_backward(spec(2, 3, 10, 12), spec(2, 3, 8, 8), (2, 2, 1, 1))
        ops.cross_entropy_loss(spec(8, 100), sim.Spec(8, "int64"))
        x, step = spec(4096), sim.Spec(1, "int64")
        ops.apply_adam_w_v2(x, x, x, None, x, step, 0.1, 0.9, 0.9, 0.0, 1e-8, False, False)
        scaled(spec(512))
    return device.op_summary()


def saved(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_a_profile_gives_one_card_however_it_is_saved(profile, tmp_path):
    clean = sim.calibrate(saved(tmp_path / "clean.csv", profile), "A2", ops=[scaled])
    assert (len(clean.rows()), clean.skipped) == (len(profile), {})
    assert vars(clean.soc.costs) == pytest.approx(vars(CARD.costs), rel=0.02)

    renamed = {"OP Type": "Type", "Task Duration(us)": "Duration(us)", "Block Num": "Block Dim"}
    first = profile[0]
    others = [
        first | {"OP Type": "MatMulV2"},
        first | {"Task Type": "AI_CPU"},
        first | {"Input Shapes": "N/A"},
        first | {"Task Duration(us)": "N/A"},
    ]
    warm_up = [row | {"Task Duration(us)": 900} for row in profile]
    rows = [
        {renamed.get(name, name): f"{cell}\t" for name, cell in (row | {"Op Name": "层"}).items()}
        for row in (*warm_up, *profile, *others, *profile)
    ]
    (tmp_path / "PROF_1" / "output").mkdir(parents=True)
    saved(tmp_path / "PROF_1" / "output" / "op_summary_2026.csv", rows, "gbk")
    real = sim.calibrate(tmp_path / "PROF_1", "A2", ops=scaled)
    assert (real.soc, sum(real.skipped.values())) == (clean.soc, len(others))


@pytest.mark.parametrize("options", [{"delimiter": ";"}, {"encoding": "utf-16"}])
def test_a_file_that_is_no_summary_is_refused_with_the_cause(profile, tmp_path, options):
    with pytest.raises(sim.UsageError, match=r"no column 'OP Type'.*UTF-8, with commas"):
        sim.calibrate(saved(tmp_path / "other.csv", profile, **options), "A2")


def test_the_command_writes_a_card_and_counts_what_it_skips(profile, tmp_path):
    file, card = saved(tmp_path / "a.csv", [*profile[:4], profile[-1]], "utf-8-sig"), tmp_path / "c"
    done = CliRunner().invoke(app, ["calibrate", str(file), "--save", str(card), "--json"])
    document = json.loads(done.stdout)
    assert [reason.partition(":")[0] for reason in document["skipped"]] == ["ScaleBy"]
    assert sim.load_soc(card).costs.launch_us == document["changes"]["launch_us"][1]
