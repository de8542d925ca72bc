"""Collects what the cores' timelines recorded, for the timing model and for exploring."""

import ctypes

import numpy as np

from ascend_sim._base.tensors import Array
from ascend_sim._engine.machine.sampling import adds_up
from ascend_sim._engine.machine.scheduler import Outcome, rows_of
from ascend_sim._engine.machine.state import Line
from ascend_sim._engine.machine.storage import FIRST_TENSOR, Access, AccessKind, Traffic
from ascend_sim._runtime.memory import GlobalMemory
from ascend_sim._runtime.stores import Stores
from ascend_sim._timing.memory import TensorTraffic

_LINE_WORDS = ctypes.sizeof(Line) // 8
_COUNTERS = [name for name, *_ in Traffic._fields_]
_NOT_STORES = (
    AccessKind.READ,
    AccessKind.DIRTY_LINE,
    AccessKind.UNFLUSHED_LINE,
    AccessKind.STALE_READ,
)


def traffic_of(memory: GlobalMemory, outcome: Outcome) -> list[TensorTraffic]:
    counts = (outcome.shared.totals[index].traffic for index in range(len(memory.tensors)))
    return [
        TensorTraffic(
            tensor.spec.nbytes,
            tensor.is_workspace,
            **{name: getattr(traffic, name) for name in _COUNTERS},
        )
        for tensor, traffic in zip(memory.tensors, counts, strict=True)
    ]


def is_extrapolation_sound(memory: GlobalMemory, outcome: Outcome) -> bool:
    """Say whether all went well, and skipped turns moved each tensor a whole number of times."""
    shared = outcome.shared
    pairs = [(tensor, shared.totals[index]) for index, tensor in enumerate(memory.tensors)]
    extrapolated = [(tensor, total) for tensor, total in pairs if total.is_extrapolated]
    is_unusual = shared.has_reports or shared.has_output or shared.is_data_dependent
    if extrapolated and (is_unusual or shared.is_misled or outcome.stopped or outcome.raised):
        return False
    return all(
        tensor.is_workspace or adds_up(tensor.size, total.traffic.loaded, total.stored_bytes)
        for tensor, total in extrapolated
    )


def lines_of_core(outcome: Outcome, seat: int) -> Array:
    """Return a copy of the sums by line of one of the chip's cores."""
    tables = [rows_of(core.lines, Line) for core in outcome.cores if core.lines.count]
    if not tables:
        return np.empty(0)
    # NumPy moves rows of plain words many times faster than structures.
    words = [table.view(np.int64).reshape(len(table), _LINE_WORDS) for table in tables]
    chosen = [rows[table["seat"] == seat] for table, rows in zip(tables, words, strict=True)]
    return np.concatenate(chosen).ravel().view(tables[0].dtype)


def stores_of(memory: GlobalMemory, outcome: Outcome, *, has_places: bool) -> dict[str, Stores]:
    """`has_places` says that the cores have published their accesses, for the search for races."""
    stores = {}
    has_places = has_places and memory.is_shape_only
    cores = outcome.cores if has_places else ()
    published = [rows_of(core.published, Access) for core in cores]
    for owner, tensor in enumerate(memory.tensors, FIRST_TENSOR):
        total = outcome.shared.totals[owner - FIRST_TENSOR].stored_bytes
        places = None
        if total and has_places:
            own = np.concatenate([rows[rows["owner"] == owner] for rows in published])
            own = own[~np.isin(own["kind"], _NOT_STORES)]
            places = np.stack([own[name] for name in ("start", "length", "rows", "pitch")], axis=1)
        stores[tensor.name] = Stores(total, places)
    return stores
