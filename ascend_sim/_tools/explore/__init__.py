"""Tiling exploration: time many candidates shape-only, and rank them."""

from ascend_sim._tools.explore.operators import compare_tilings, explore_op
from ascend_sim._tools.explore.results import Candidate, Exploration
from ascend_sim._tools.explore.search import explore

__all__ = ["Candidate", "Exploration", "compare_tilings", "explore", "explore_op"]
