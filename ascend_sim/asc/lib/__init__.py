"""Stands in for pyasc's `asc.lib`."""

from ascend_sim.asc.lib import runtime

__all__ = ["runtime"]
