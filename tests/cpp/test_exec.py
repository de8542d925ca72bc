"""`exec` builds and runs whole programs."""

import json
import subprocess
import sys

import pytest
from cpp_support import KERNELS

pytestmark = pytest.mark.slow

OLDER_MAIN = """
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void raw_copy(int32_t* x, int32_t* y, int32_t count);
int main() {
    auto* x = static_cast<int32_t*>(AscendC::GmAlloc(8));
    auto* y = static_cast<int32_t*>(AscendC::GmAlloc(8));
    x[0] = x[1] = 4;
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(raw_copy, 1, x, y, 2);
    return y[1];
}
"""
OLDER_KERNEL = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void raw_copy(int32_t* x, int32_t* y, int32_t count) {
    for (int32_t index = 0; index < count; ++index) { y[index] = x[index] + 1; }
}
"""


def execute(*arguments):
    command = [sys.executable, "-m", "ascend_sim", "exec", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def program(*arguments, flags=()):
    return execute(KERNELS / "program.asc", "-D", "STEP=2", *flags, "--", *arguments)


def test_a_program_prints_and_exits_as_it_would():
    done = program(128, 128, 7)
    assert (done.returncode, done.stdout) == (7, "first 3\n")
    assert "shifted on Ascend910B1: 2 blocks" in done.stderr
    assert "us estimated" in done.stderr


@pytest.mark.parametrize(
    ("allocated", "copied", "kind"), [(120, 128, "out-of-bounds"), (128, 100, "uninitialized-read")]
)
def test_allocations_have_bounds_and_start_unwritten(allocated, copied, kind):
    done = program(allocated, copied, flags=["--json"])
    finding = json.loads(done.stdout)["findings"][0]
    assert (done.returncode, finding["kind"]) == (1, kind)
    assert finding["sites"][-1]["file"].endswith("program.asc")


def test_the_older_style_in_two_files(tmp_path):
    (tmp_path / "main.cpp").write_text(OLDER_MAIN)
    (tmp_path / "kernel.cpp").write_text(OLDER_KERNEL)
    done = execute(tmp_path / "main.cpp", tmp_path / "kernel.cpp")
    assert done.returncode == 5, done.stderr


def test_a_crash_of_the_host_code_is_told():
    done = program()
    assert done.returncode == 139
    assert "host code ended with SIGSEGV" in done.stderr


def test_new_memory_holds_junk_unless_zeros_are_asked_for(tmp_path):
    (tmp_path / "main.cpp").write_text(OLDER_MAIN.replace("x[0] = x[1] = 4;", ""))
    (tmp_path / "kernel.cpp").write_text(OLDER_KERNEL.replace("+ 1", "+ 5"))
    files = tmp_path / "main.cpp", tmp_path / "kernel.cpp"
    assert "uninitialized-read" in execute(*files).stderr
    assert execute(*files, "--zero-memory").returncode == 5


def test_device_memory_starts_as_zeros_that_count_as_unwritten():
    done = program(128, 0)
    assert (done.stdout, "uninitialized-read" in done.stderr) == ("first 2\n", True)


def test_captured_work_runs_only_when_it_is_replayed(tmp_path):
    done = execute(KERNELS / "capture.asc", "--", tmp_path / "tasks.json")
    assert (done.returncode, done.stdout) == (0, "0 3\n"), done.stderr
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    assert [task["name"] for task in tasks] == ["count_up", "aclrtMemcpyAsync"]


def test_a_launch_of_four_items_runs_the_kernel_as_each_thread():
    done = execute(KERNELS / "threads.asc", "--soc", "950")
    assert (done.returncode, done.stdout) == (0, "1 20 121\n")
