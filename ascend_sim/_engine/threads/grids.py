"""Stores that form a grid: a column for each thread, and a row for each turn of its loop.

They cannot race, so a count for each thread says all that the checks need. Any other access to
the tensor ends the grid, and its stores are then recorded one by one.
"""

from ascend_sim._compile.memory import address_of, fill_bytes
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.hazards import track
from ascend_sim._engine.checks.shadow import mark
from ascend_sim._engine.checks.unknowns import set_known
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import AccessKind
from ascend_sim._engine.threads.races import note_access
from ascend_sim._engine.threads.state import (
    GRIDS,
    WRITTEN,
    Grid,
    Use,
    described,
    is_element_of,
    unit_of,
)


@inline
def joins_grid(core: Core, owner: int, address: int, size: int) -> bool:
    """Add a store to its tensor's grid, if that is where it belongs."""
    unit = unit_of(core)
    grid = unit.grids[owner & (GRIDS - 1)]
    is_same_line = (unit.uses[owner] == Use.GRID) & (grid.site == core.site) & (grid.size == size)
    row = grid.rows[unit.current]
    is_next = address == grid.start + unit.current * size + row * grid.pitch
    if is_same_line & is_next & (grid.pitch > 0) & (address <= core.buffers[owner].end - size):
        grid.rows[unit.current] = row + 1
        return True
    return unit.uses[owner] <= Use.GRID and _shapes_grid(core, owner, address, size)


@routine
def _shapes_grid(core: Core, owner: int, address: int, size: int) -> bool:
    """A grid has its start from its first store, and its pitch from a thread's second."""
    unit, buffer = unit_of(core), core.buffers[owner]
    grid, thread = unit.grids[owner & (GRIDS - 1)], unit.current
    if not is_element_of(buffer, address, size):
        return False
    if unit.uses[owner] == Use.NONE:
        is_free = unit.open_grids >> (owner & (GRIDS - 1)) & 1 == 0
        is_plain = unit.meetings == 0 and not (unit.has_fence or buffer.is_read_only)
        if not (is_free and is_plain and buffer.is_global):
            return False
        unit.open_grids |= 1 << (owner & (GRIDS - 1))
        unit.uses[owner], unit.unwatched_reads[owner] = Use.GRID, WRITTEN
        grid.owner, grid.site, grid.size = owner, core.site, size
        grid.start, grid.pitch = address - thread * size, 0
        fill_bytes(address_of(grid.rows), 0, 8 * unit.count)
    depth = address - grid.start - thread * size
    if grid.site != core.site or grid.size != size or grid.pitch:
        return False
    if grid.rows[thread] == 1 and depth >= unit.count * size:
        grid.pitch = depth
    elif grid.rows[thread] or depth:
        return False
    grid.rows[thread] += 1
    return True


@routine
def _settle(core: Core, grid: Grid, first: int, end: int) -> Operand:
    """Note that some columns of one height are written, and return them."""
    buffer, rows = core.buffers[grid.owner], grid.rows[first]
    columns = described(core, grid.owner, grid.start + first * grid.size, (end - first) * grid.size)
    columns.pitch = grid.pitch
    buffer.store_site = grid.site
    buffer.stored_bytes += rows * columns.length
    if core.settings.check:
        mark(buffer, columns.address, columns.length, rows, grid.pitch, True)
    if core.settings.shape_only:
        set_known(core, columns, rows, False)
    return columns


@routine
def dissolve_grid(core: Core, owner: int) -> None:
    unit, site = unit_of(core), core.site
    grid, stamp = unit.grids[owner & (GRIDS - 1)], unit.stamp
    unit.open_grids &= ~(1 << (owner & (GRIDS - 1)))
    unit.uses[owner] = Use.WATCHED
    core.site = grid.site
    for thread in range(unit.started):
        if grid.rows[thread]:
            start = _settle(core, grid, thread, thread + 1).address
            unit.stamp = thread
            for row in range(grid.rows[thread] if core.settings.check else 0):
                address = start + row * grid.pitch
                note_access(core, owner, address, grid.size, AccessKind.WRITE, False)
    unit.stamp, core.site = stamp, site


@inline
def dissolve_grids(core: Core) -> None:
    """A grid does not know on which side of a meeting, or of a fence, each store was."""
    unit = unit_of(core)
    for slot in range(GRIDS if unit.open_grids else 0):
        if unit.open_grids >> slot & 1:
            dissolve_grid(core, unit.grids[slot].owner)


@routine
def hand_over_grids(core: Core) -> None:
    """Check each against the other pipes and cores, as an operand of the threads' call."""
    unit = unit_of(core)
    for slot in range(GRIDS):
        grid, first = unit.grids[slot], 0
        for end in range(1, unit.count + 1 if unit.open_grids >> slot & 1 else 0):
            if end == unit.count or grid.rows[end] != grid.rows[first]:
                if grid.rows[first]:
                    core.site = grid.site
                    columns = _settle(core, grid, first, end)
                    if core.settings.check:
                        track(core, columns, grid.rows[first], AccessKind.WRITE)
                first = end
