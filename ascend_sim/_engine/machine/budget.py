"""Stops a kernel that runs for too long, or that the user has interrupted."""

from ascend_sim._compile.layouts import offset_of
from ascend_sim._compile.memory import address_of, atomic_min, least, most
from ascend_sim._compile.routines import Halt, inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.state import Core

_POLL_INTERVAL = 1024
_INSTRUCTIONS_PER_WAIT = 1024
"""What putting a block to sleep and waking it costs the host, at most."""
_LEAST_WAITS = 1024
_LAST_BLOCK_OFFSET = offset_of(Shared, "last_block")

_RUNAWAY = Fault(
    "runaway",
    "this core is still running after {0} instructions and loop iterations",
    "look for a loop that never ends; if the work is real, raise Device(max_instructions=...)",
)
_ENDLESS_WAITS = Fault(
    "runaway",
    "this core is still running after {0} waits for other cores",
    "look for a loop that never ends; if the work is real, raise Device(max_instructions=...)",
)


@inline
def _stop_later_blocks(core: Core) -> None:
    """They would most likely spend their budgets on the same loop."""
    atomic_min(address_of(core.shared) + _LAST_BLOCK_OFFSET, core.block.index)


@routine
def refuel(core: Core) -> None:
    """Give the core its next share of the budget, once `core.fuel` is below 0."""
    if core.block.index > core.shared[0].last_block:
        raise Halt
    granted = least(_POLL_INTERVAL, core.settings.budget - core.block.spent)
    if granted <= 0:
        _stop_later_blocks(core)
        report(core, _RUNAWAY, core.settings.budget)
    core.block.spent += granted
    core.fuel += granted


@inline
def spend(core: Core) -> None:
    core.fuel -= 1
    if core.fuel < 0:
        refuel(core)


@inline
def spend_on_wait(core: Core) -> None:
    """Count a wait for other cores. All blocks take part in it, so they share one budget."""
    share = core.settings.budget // core.settings.block_dim
    limit = most(share // _INSTRUCTIONS_PER_WAIT, _LEAST_WAITS)
    core.block.waits += 1
    if core.block.waits > limit:
        _stop_later_blocks(core)
        report(core, _ENDLESS_WAITS, limit)
