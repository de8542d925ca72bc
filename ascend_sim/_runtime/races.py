"""Puts the cores' accesses to global memory in order, for the engine's search for races."""

import numpy as np

from ascend_sim._base.tensors import Array, address_of
from ascend_sim._compile.layouts import offset_of
from ascend_sim._engine.checks import races
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.patterns import ACCESS_BYTES
from ascend_sim._engine.machine.scheduler import rows_of
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import Access, AccessKind
from ascend_sim._runtime.memory import REGION_SHIFT

_START, _LENGTH, _ROWS, _PITCH, _KIND, _BLOCK, _EPOCH = (
    offset_of(Access, name) // 8
    for name in ("start", "length", "rows", "pitch", "kind", "block", "epoch")
)
_FEW_RIVALS = 128


def search_races(shared: Shared) -> None:
    """Add the races to the reports of one of the cores."""
    if not shared.has_published:
        return
    core = Core.from_address(shared.cores)
    spans = np.zeros(2 * shared.settings.tensor_count * shared.settings.block_dim, np.int64)
    races.collect_contested(shared, core.contested, address_of(spans))
    if not core.contested.count:
        return
    # NumPy moves rows of plain words many times faster than structures.
    entries = rows_of(core.contested, Access).view(np.int64).reshape(-1, ACCESS_BYTES // 8)
    regions = entries[:, _START] >> REGION_SHIFT
    is_written = np.bincount(regions, entries[:, _KIND] != AccessKind.READ) > 0
    entries = _with_sparse_ones_split(entries[is_written[regions]])
    entries = entries[np.lexsort((entries[:, _BLOCK], entries[:, _START], entries[:, _EPOCH]))]
    scratch = np.zeros(races.KINDS * (len(entries) + 1), np.int64)
    core.block.first_report = core.reports.count
    races.find_races(core, address_of(entries), len(entries), address_of(scratch))
    shared.has_reports |= core.reports.count > 0


def _with_sparse_ones_split(entries: Array) -> Array:
    """Split into rows each access that has fewer of them than others start within its span.

    The search compares an access with all of those, which would take quadratic time.
    """
    starts, rows = entries[:, _START], entries[:, _ROWS]
    if len(entries) <= _FEW_RIVALS or rows.max() == 1:
        return entries
    ends = starts + (rows - 1) * entries[:, _PITCH] + entries[:, _LENGTH]
    # A search is many times faster if what it looks for is nearly in order.
    order = np.argsort(starts)
    ordered, rivals = starts[order], np.empty_like(starts)
    rivals[order] = np.searchsorted(ordered, ends[order]) - np.searchsorted(ordered, ordered)
    is_split = rivals > np.maximum(rows, _FEW_RIVALS)
    counts = rows[is_split]
    split = np.repeat(entries[is_split], counts, axis=0)
    row = np.arange(len(split)) - np.repeat(np.cumsum(counts) - counts, counts)
    split[:, _START] += row * split[:, _PITCH]
    split[:, _ROWS], split[:, _PITCH] = 1, 0
    return np.concatenate([entries[~is_split], split])
