"""The op_host level: from shapes and an SoC to a template, a core count and tile sizes."""

from ascend_sim.tiling._plan import Plan
from ascend_sim.tiling._registry import operators, plan

__all__ = ["Plan", "operators", "plan"]
