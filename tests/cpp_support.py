"""What the tests of C++ share."""

import shutil
from pathlib import Path

import ascend_sim as sim

KERNELS = Path(__file__).parent / "cpp" / "kernels"
SCALE = Path(__file__).parent / "folders" / "ops" / "scale"
ROW_HEAD = SCALE.parent / "repository" / "math" / "row_head"


def kernels_of(name, **options):
    return sim.load_cpp(KERNELS / name, **options)


def written(folder, text, name="kernel.cpp", **options):
    """Load some kernels that can use `common.h`. Their first line is line 2."""
    (folder / name).write_text(f'#include "common.h"\n{text.lstrip()}', encoding="utf-8")
    return sim.load_cpp(folder / name, include_dirs=[KERNELS], **options)


def changed_copy(folder, target, *changes):
    """Copy an operator folder. Each change is a file in it, some text of that, and its stand-in."""
    shutil.copytree(folder, target)
    for name, old, new in changes:
        text = (target / name).read_text(encoding="utf-8")
        assert old in text
        (target / name).write_text(text.replace(old, new), encoding="utf-8")
    return target
