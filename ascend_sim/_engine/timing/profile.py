"""Sums each source line's time on each pipe, for each core of the chip."""

import ctypes
from collections.abc import Callable

from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.memory import (
    HASH_MULTIPLIER,
    add_scaled,
    address_of,
    fill_bytes,
    raise_to,
    shift_down,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.growing import append
from ascend_sim._engine.machine.state import LINE_CHAINS, Core, Line
from ascend_sim._engine.machine.storage import PipeIndex

_LINE_BYTES = ctypes.sizeof(Line)
_TIME_BYTES = 4 * 8
_ROUNDER = 2.0**36
"""Adding this and taking it away makes a time a multiple of 2^-16 ns. Sums of those are exact,
so they do not depend on which host thread ran which block."""
_lines: Callable[[int], Pointer[Line]] = pointer_to(Line)


@inline
def clear_profile(core: Core) -> None:
    fill_bytes(address_of(core.line_chains), 0, 8 * LINE_CHAINS)


@inline
def current_line(core: Core) -> Line:
    chain = shift_down((core.site + core.block.seat) * HASH_MULTIPLIER, 32) & LINE_CHAINS - 1
    link = core.line_chains[chain]
    while link:
        line = _lines(core.lines.data)[link - 1]
        if line.site == core.site and line.seat == core.block.seat:
            return line
        link = line.link
    return _new_line(core, chain)


@routine
def _new_line(core: Core, chain: int) -> Line:
    address = append(core.lines, _LINE_BYTES)
    fill_bytes(address, 0, _LINE_BYTES)
    line = _lines(address)[0]
    line.site = core.site
    line.seat = core.block.seat
    line.link = core.line_chains[chain]
    core.line_chains[chain] = core.lines.count
    return line


@inline
def _add_span(
    core: Core, total: Pointer[float], start: Pointer[float], end: Pointer[float]
) -> None:
    """Add the time from one moment to a later one, which is left in `core.span`."""
    add_scaled(core.span, end, -1.0, start)
    add_scaled(core.span, core.span, _ROUNDER, core.chip[0].ones)
    add_scaled(core.span, core.span, -_ROUNDER, core.chip[0].ones)
    add_scaled(total, total, 1.0, core.span)


@inline
def charge_scalar(core: Core, line: Line, nanoseconds: float) -> None:
    cost = line.costs[PipeIndex.S]
    cost.count += 1
    add_scaled(cost.busy, cost.busy, nanoseconds + _ROUNDER - _ROUNDER, core.chip[0].ones)


@inline
def charge_job(core: Core, start: Pointer[float], end: Pointer[float]) -> None:
    """Charge the current line for issuing the job, and for the job's time on its pipe."""
    job, line = core.job, current_line(core)
    charge_scalar(core, line, core.chip[0].issue_ns)
    line.costs[job.pipe].count += 1
    _add_span(core, line.costs[job.pipe].busy, start, end)
    core.block.pipes[job.pipe].site = core.site
    core.buffers[job.operands[0].owner].writer_site = core.site
    for index in range(job.arity):
        core.buffers[job.operands[index].owner].toucher_site = core.site


@routine
def put_wait_back(core: Core, until: Pointer[float]) -> None:
    """Replace the end of a wait by that of the last one at this site, or of none."""
    line = current_line(core)
    core.idle_until = until
    if line.waiter != core.block.index + 1:
        fill_bytes(address_of(line.last_wait), 0, _TIME_BYTES)
    add_scaled(until, line.last_wait, 0.0, line.last_wait)
    line.last_wait = core.idle_until
    line.waiter = core.block.index + 1


@inline
def hold(core: Core, pipe: int, until: Pointer[float], cause: int) -> None:
    """Keep a pipe from starting before a moment, for the sake of the line at `cause`."""
    free = core.block.pipes[pipe].free
    if core.settings.profiles and (until[0] > free[0] or until[3] > free[3]):
        _charge_stall(core, pipe, until, cause)
    raise_to(free, until)


@routine
def _charge_stall(core: Core, pipe: int, until: Pointer[float], cause: int) -> None:
    """Charge the current line for as long as the pipe has nothing to do."""
    held = core.block.pipes[pipe]
    core.idle_from = held.free
    raise_to(core.idle_from, held.done)
    raise_to(core.idle_from, core.block.pipes[PipeIndex.S].free)
    core.idle_until = until
    raise_to(core.idle_until, core.idle_from)
    cost = current_line(core).costs[pipe]
    _add_span(core, cost.stall, core.idle_from, core.idle_until)
    longest = core.span[0] + core.span[3]
    if longest > cost.longest_stall:
        cost.longest_stall = longest
        cost.waits_for = cause
