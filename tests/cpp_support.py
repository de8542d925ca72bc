"""What the tests of C++ share."""

from pathlib import Path

import ascend_sim as sim

KERNELS = Path(__file__).parent / "cpp" / "kernels"


def kernels_of(name, **options):
    return sim.load_cpp(KERNELS / name, **options)


def written(folder, text, name="kernel.cpp", **options):
    """Load some kernels that can use `common.h`. Their first line is line 2."""
    (folder / name).write_text(f'#include "common.h"\n{text.lstrip()}', encoding="utf-8")
    return sim.load_cpp(folder / name, include_dirs=[KERNELS], **options)
