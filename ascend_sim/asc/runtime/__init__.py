"""Stands in for pyasc's `asc.runtime`."""

from ascend_sim.asc.runtime import config

__all__ = ["config"]
