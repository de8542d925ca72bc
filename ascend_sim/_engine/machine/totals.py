"""Adds up what the blocks did to each tensor, so that Python need not ask every core."""

import ctypes

from ascend_sim._compile.memory import address_of, fill_bytes, words
from ascend_sim._compile.routines import inline
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import FIRST_TENSOR, Total, Traffic

_TRAFFIC_WORDS = ctypes.sizeof(Traffic) // 8


@inline
def _add_traffic(total: Traffic, part: Traffic) -> None:
    for index in range(_TRAFFIC_WORDS):
        words(address_of(total))[index] += words(address_of(part))[index]


@inline
def add_total(total: Total, part: Total) -> None:
    _add_traffic(total.traffic, part.traffic)
    total.stored_bytes += part.stored_bytes


@inline
def hand_in(core: Core) -> None:
    """Move the counts of the block that ends to the launch's totals, under the launch's mutex."""
    shared, count = core.shared[0], core.settings.tensor_count
    for tensor in range(count):
        buffer, total = core.buffers[FIRST_TENSOR + tensor], shared.totals[tensor]
        if shared.is_sampling:
            sample = shared.totals[(core.block.index + 1) * count + tensor]
            sample.traffic = buffer.traffic
            sample.stored_bytes = buffer.stored_bytes
        _add_traffic(total.traffic, buffer.traffic)
        total.stored_bytes += buffer.stored_bytes
        total.is_stored |= buffer.store_site != 0
        total.was_read_back |= buffer.was_read_back
        fill_bytes(address_of(buffer.traffic), 0, 8 * _TRAFFIC_WORDS)
        buffer.stored_bytes = 0
    shared.is_data_dependent |= core.is_data_dependent
    shared.has_reports |= core.reports.count != 0
    shared.has_output |= core.output.count != 0
    shared.has_published |= core.published.count != 0
    if core.block.index == 0:
        shared.first_core = address_of(core)
