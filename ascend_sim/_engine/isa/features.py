"""What the built-in kernels ask about the chip, where Ascend C would use the preprocessor."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core


@instruction
def has_long_select() -> bool:
    """Say whether one `select` can take new mask bits for each of its repeats."""
    return has(current_core(), Feature.LONG_SELECT)


@instruction
def has_mins_and_maxs() -> bool:
    return current_core().chip[0].capabilities[Op.MINS].dtypes != 0
