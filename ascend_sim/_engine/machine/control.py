"""The bits of the control register that say what becomes of values out of range."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.routines import inline
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core

KEEPS_INFINITIES = 1 << 48
"""Without this bit, 16-bit floats saturate."""
WRAPS_INTEGERS = 1 << 59
STEERS_ALL_CASTS = 1 << 60
"""Without this bit, each cast says whether it saturates."""


@inline
def cast_operation(core: Core, dtype: int, asks_to_saturate: bool) -> int:
    """Choose what a cast on 950 makes of values that are out of a type's range."""
    changes = core.block.modes.control_changes
    if tags.is_float(dtype):
        saturates = (
            asks_to_saturate if changes & STEERS_ALL_CASTS else changes & KEEPS_INFINITIES != 0
        )
        return Op.CAST_SATURATED if saturates else Op.CAST
    saturates = asks_to_saturate if changes & STEERS_ALL_CASTS else changes & WRAPS_INTEGERS == 0
    return Op.CAST if saturates else Op.CAST_WRAPPED
