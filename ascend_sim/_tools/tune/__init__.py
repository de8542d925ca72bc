"""From the best tiling of each call to a short rule for all of them."""

from ascend_sim._tools.tune.rule import Rule, load_rule
from ascend_sim._tools.tune.tuner import tune

__all__ = ["Rule", "load_rule", "tune"]
