"""Launches as a whole: threads, processes, interruption, the cache and the SoC table."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels_for_tests import combine
from on_core import findings_of, kinds
from support import A950, assert_same_bits, random

import ascend_sim as sim
from ascend_sim import asc, ops
from ascend_sim._base.soc import SOCS


@asc.jit
def sum_over_cores(x, total, rounds):
    x_gm, total_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + 64 * asc.get_block_idx())
    total_gm.set_global_buffer(total)
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)
    asc.data_copy(tile, x_gm, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for turn in range(rounds):
        if turn:
            asc.sync_all()
        asc.set_atomic_add(asc.float32)
        asc.data_copy(total_gm, tile, 64)
        asc.set_atomic_none()


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("rounds", [1, 3])
def test_atomic_sums_run_in_block_order_on_any_number_of_threads(threads, rounds):
    x, total = random((48, 64)), np.zeros(64, "f4")
    with sim.Device(threads=threads):
        sum_over_cores[48](x, total, rounds)
    assert_same_bits(total, sum([*x] * rounds, np.zeros(64, "f4")))


def test_findings_and_times_do_not_depend_on_threads():
    def launch(threads):
        x = np.zeros(20000, "f4")
        with sim.Device(threads=threads, timing=True) as device, pytest.raises(sim.KernelError):
            combine[100](x, x[:9000], x[8:], 20000, 64)
        return device.launches[0].findings, device.launches[0].timing

    assert launch(1) == launch(2) == launch(5)


@asc.jit
def endless(limit):
    turn = 0
    while turn != limit:
        turn = (turn + 1) % 7


def test_a_loop_with_no_instruction_is_a_runaway():
    (finding,) = findings_of(endless, 9, blocks=48, max_instructions=100_000)
    assert (finding.kind, finding.core, finding.count) == ("runaway", 0, 1)
    assert kinds(findings_of(endless, 3)) == []


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_stops_a_launch_and_the_device_goes_on():
    endless[1](3)
    threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with sim.Device(max_instructions=1 << 60) as device:
        with pytest.raises(KeyboardInterrupt):
            endless[48](9)
        endless[48](3)
    assert len(device.launches) == 2


def pad_checksum(seed):
    gradient = random((4, 10, 10), seed=seed)
    with sim.Device(A950 if seed % 2 else "A2") as device:
        result = ops.circular_pad2d_backward(gradient, np.zeros((4, 8, 8), "f4"), (1, 1, 1, 1))
    return result.tobytes(), len(device.launches)


@pytest.mark.parametrize("method", ["threads", "fork", "spawn"])
def test_operators_work_from_threads_and_from_other_processes(method):
    expected = list(map(pad_checksum, range(8)))
    if method == "threads":
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(pad_checksum, range(8))) == expected
        return
    gradient, x = random((4, 10, 10)), np.zeros((4, 8, 8), "f4")
    with multiprocessing.get_context(method).Pool(1) as pool:
        result = pool.apply_async(ops.circular_pad2d_backward, (gradient, x, (1, 1, 1, 1)))
        assert result.get(120).tobytes() == expected[0][0]


def test_launches_keep_no_tensor_and_no_new_thread():
    x, total = random((8, 64)), np.zeros(64, "f4")
    sum_over_cores[8](x, total, 2)
    threads = threading.active_count()
    with sim.Device(timing=True) as device:
        for _ in range(300):
            sum_over_cores[8](x, total, 2)
    alive = weakref.ref(x)
    del x
    time.sleep(0.05)
    gc.collect()
    assert alive() is None
    assert len(device.launches) == 300
    assert threading.active_count() <= threads + 16


def run_in_new_process(cache):
    code = "from ascend_sim._engine.machine.calls import context_within as f; print(f(0) >> 48)"
    environment = os.environ | {"ASCEND_SIM_CACHE": str(cache)}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_a_damaged_or_unwritable_cache_heals_itself(tmp_path):
    run_in_new_process(tmp_path)
    (file,) = tmp_path.glob("*/*")
    size = file.stat().st_size
    file.write_bytes(file.read_bytes()[: size // 2])
    run_in_new_process(tmp_path)
    assert file.stat().st_size == size
    run_in_new_process(file / "not-a-folder")


def test_planning_imports_neither_numba_nor_ml_dtypes():
    code = (
        "import sys; from ascend_sim._tools.cli import app;"
        "app(['plan', 'circular_pad2d_backward', '--dtype', 'bf16'], standalone_mode=False);"
        "sys.exit('numba' in sys.modules or 'ml_dtypes' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_socs_by_any_case_family_or_file(tmp_path):
    assert {chip.family for chip in SOCS} == {"950", "A3", "A2", "310B", "310P", "910"}
    assert sim.soc("ASCEND910b1") is sim.soc("a2") is sim.soc()
    assert sim.soc("Ascend910B").family == "910"
    card = tmp_path / "card.toml"
    card.write_text('base = "Ascend910B3"\nhbm_gbps = 1100\ncores = 20\n', encoding="utf-8-sig")
    assert sim.load_soc(card) == sim.soc("Ascend910B3", hbm_gbps=1100, cores=20)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sim.Device("Ascend910C1"), "'Ascend910C1'; the nearest are .*Ascend910B1"),
        (lambda: sim.soc(cores=0), "cores must be an integer from 1"),
        (lambda: sim.soc(hbm_gbps=float("nan")), "hbm_gbps must be a positive number"),
        (lambda: sim.soc(core=4), "no figure named 'core'"),
        (lambda: sim.Device(l2="hot"), "'hot'"),
        (lambda: sim.Device(threads=0), "threads"),
        (lambda: sim.Spec((2, -1), "float32"), "negative"),
        (lambda: sim.Spec(2, "float24"), "'float24'"),
        (lambda: sim.load_soc("absent.toml"), "absent.toml"),
    ],
)
def test_bad_settings_name_the_value(make, words):
    with pytest.raises(sim.UsageError, match=words):
        make()


def test_dtypes_have_many_spellings():
    assert {sim.Spec(1, name) for name in ("FP16", "half", "FLOAT16", np.float16)} == {
        sim.Spec(1, "f16")
    }


@pytest.mark.parametrize(
    "error",
    [
        sim.TilingError("wide"),
        sim.AclnnError("null", 161001),
        sim.KernelError([sim.Finding(kind="runaway", message="m")]),
    ],
)
def test_errors_survive_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_a_card_that_lists_its_features_keeps_those_of_its_architecture(tmp_path):
    card = tmp_path / "card.toml"
    card.write_text('base = "A2"\nfeatures = ["hardware_barrier", "empty_masks"]')
    chip = sim.load_soc(card)
    assert chip.features == {"hardware_barrier", "empty_masks"}
    with sim.Device(chip, debug=True) as device:
        asc.jit(lambda: (asc.set_mask_count(), asc.set_mask_norm(), asc.reset_mask()))[1]()
    assert device.launches[0].findings == ()
