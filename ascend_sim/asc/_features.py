"""What the built-in kernels ask about the chip, where Ascend C would use the preprocessor."""

from ascend_sim._base.operations import Op
from ascend_sim._engine.chip import ARCH_910
from ascend_sim._engine.state import current_core
from ascend_sim.asc._forms import instruction


@instruction
def has_long_select() -> bool:
    """Say whether one `select` can take new mask bits for each of its repeats."""
    return current_core().chip[0].arch != ARCH_910


@instruction
def has_mins_and_maxs() -> bool:
    return current_core().chip[0].capabilities[Op.MINS].dtypes != 0
