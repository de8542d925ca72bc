"""Warnings about input that an operator accepts, though its documentation excludes it."""

import sys
import warnings

from ascend_sim.opdef import Program


def caution(program: Program, text: str) -> None:
    """Warn at the nearest line outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("ascend_sim."):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{program.name}: {text}", RuntimeWarning, stacklevel=level)
