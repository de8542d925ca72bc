"""950's register-level loops, each as one step over rows of a tensor."""

from ascend_sim._engine.isa.registers import Rows, accumulate, broadcast, move

__all__ = ["Rows", "accumulate", "broadcast", "move"]
