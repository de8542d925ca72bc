"""Runs clang-format and clang-tidy on our C++. With --fix, it formats the files instead."""

import subprocess
import sys
from pathlib import Path

import ascend_sim as sim
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._frontends.cpp.chips import chip_macros
from ascend_sim._frontends.cpp.headers import INCLUDE, generated_folder

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "ascend_sim"
TOOLS = Path(sys.executable).parent
# Between them and the native sources, these include every header.
UMBRELLAS = (
    "kernel_operator.h",
    "ascend_sim/kernel/operator.h",
    "acl/acl.h",
    "tikicpulib.h",
    "tiling/tiling_api.h",
)


def main() -> int:
    files = sorted(file for file in PACKAGE.rglob("*") if file.suffix in (".h", ".cpp"))
    if "--fix" in sys.argv:
        return subprocess.call([TOOLS / "clang-format", "-i", *files])
    chip = sim.soc("950")  # Only its kernels see all the headers.
    flags = [
        *("-x", "c++", "-std=gnu++17", "-Wno-pragma-once-outside-header"),
        *(f"-I{INCLUDE}", "-isystem", generated_folder()),
        *Options(defines=chip_macros(chip)).flags,
    ]
    units = [INCLUDE / name for name in UMBRELLAS]
    units += [file for file in files if file.suffix == ".cpp"]
    return subprocess.call([TOOLS / "clang-format", "--dry-run", "--Werror", *files]) or (
        subprocess.call([TOOLS / "clang-tidy", "--quiet", *units, "--", *flags])
    )


if __name__ == "__main__":
    sys.exit(main())
