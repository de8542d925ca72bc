"""Signals from one core to others.

Each core counts epochs as a Lamport clock does: a wait puts it in a later epoch than the signal's.
The search for races compares accesses only within an epoch, so ordered ones are never compared.
"""

import ctypes
from collections.abc import Callable

from ascend_sim._compile.layouts import Layout, Pointer, layout, offset_of, pointer_to
from ascend_sim._compile.memory import address_of, fill_bytes, raise_to
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.data_cache import publish_unflushed
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.logs import publish_logs
from ascend_sim._engine.machine.budget import spend_on_wait
from ascend_sim._engine.machine.flags import resume_after_wait
from ascend_sim._engine.machine.growing import Vector, append, python_api, reserve
from ascend_sim._engine.machine.launch import MAX_GROUPS, Shared
from ascend_sim._engine.machine.locks import acquire, release
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PIPES, PipeIndex, Time
from ascend_sim._engine.machine.turns import wait_until, wake_others

FLAG_IDS = 16
EVENT_IDS = 64
# Each block has these channels.
ALL_FLAGS, PAIR_FLAGS, EVENTS, CHAIN = 0, FLAG_IDS, 2 * FLAG_IDS, 2 * FLAG_IDS + EVENT_IDS
_GROUPS = CHAIN + 1
_CHANNELS = _GROUPS + MAX_GROUPS

_MORE_BLOCKS_THAN_CORES = Fault(
    "deadlock",
    "{op} never ends: {0} blocks were launched on {1} cores, and the later ones cannot start",
    "launch at most one block per core",
)
_TOO_MANY_GROUPS = Fault("unsupported", "ascend-sim models {0} group barriers in a launch")


@layout
class Signal(Layout):
    epoch: int
    time: Time


@layout
class Channel(Layout):
    signals: Vector
    waits: int


_SIGNAL_BYTES, _CHANNEL_BYTES = ctypes.sizeof(Signal), ctypes.sizeof(Channel)
_COUNT_OFFSET = offset_of(Channel, "signals") + offset_of(Vector, "count")
_signals: Callable[[int], Pointer[Signal]] = pointer_to(Signal)
_channels: Callable[[int], Pointer[Channel]] = pointer_to(Channel)


def free_channels(shared: Shared) -> None:
    if shared.boards.data:
        python_api.PyMem_RawFree(ctypes.c_void_p(shared.boards.data))
    if shared.channels.data:
        channels = (Channel * shared.channels.count).from_address(shared.channels.data)
        for address in filter(None, (channel.signals.data for channel in channels)):
            python_api.PyMem_RawFree(ctypes.c_void_p(address))
        python_api.PyMem_RawFree(ctypes.c_void_p(shared.channels.data))


@inline
def begin_meeting(core: Core, op: int) -> None:
    """Start a call that needs other blocks to be running."""
    core.job.op = op
    if core.settings.block_dim > core.chip[0].cores:
        report(core, _MORE_BLOCKS_THAN_CORES, core.settings.block_dim, core.chip[0].cores)
    spend_on_wait(core)


@routine
def channel_of(core: Core, block: int, index: int) -> Channel:
    """Few launches signal, so the first that does makes the channels."""
    shared = core.shared[0]
    acquire(shared.mutex)
    shared.is_sampling = False
    if shared.channels.count == 0:
        shared.channels.count = core.settings.block_dim * _CHANNELS
        reserve(shared.channels, shared.channels.count, _CHANNEL_BYTES)
        fill_bytes(shared.channels.data, 0, shared.channels.count * _CHANNEL_BYTES)
    release(shared.mutex)
    return _channels(shared.channels.data)[block * _CHANNELS + index]


@routine
def group_of(core: Core, address: int) -> int:
    """Return which of each block's channels stands for the group barrier at an address."""
    shared = core.shared[0]
    acquire(shared.mutex)
    index = 0
    while index < MAX_GROUPS and shared.groups[index] != 0 and shared.groups[index] != address + 1:
        index += 1
    if index < MAX_GROUPS:
        shared.groups[index] = address + 1
    release(shared.mutex)
    if index == MAX_GROUPS:
        report(core, _TOO_MANY_GROUPS, MAX_GROUPS)
    return _GROUPS + index


@routine
def send(core: Core, channel: Channel, pipe: int) -> None:
    """Signal once a pipe's work so far is complete."""
    source, shared = core.block.pipes[pipe], core.shared[0]
    core.moment = source.seen
    core.moment[pipe] = source.issued
    core.moment[PipeIndex.S] = core.block.pipes[PipeIndex.S].issued
    publish_logs(core, core.moment)
    acquire(shared.mutex)
    signal = _signals(append(channel.signals, _SIGNAL_BYTES))[0]
    signal.epoch = core.block.epoch
    signal.time = core.block.pipes[PipeIndex.S].free
    raise_to(signal.time, source.free)
    raise_to(signal.time, source.done)
    release(shared.mutex)
    wake_others(core)


@routine
def receive(core: Core, channel: Channel, number: int) -> int:
    """Hold pipe S until a channel's signal of this number, from 1, and return its epoch."""
    shared = core.shared[0]
    acquire(shared.mutex)
    has_come = channel.signals.count >= number
    release(shared.mutex)
    if not has_come:
        wait_until(core, address_of(channel) + _COUNT_OFFSET, number, False)
    acquire(shared.mutex)
    signal = _signals(channel.signals.data)[number - 1]
    epoch = signal.epoch
    resume_after_wait(core, signal.time)
    release(shared.mutex)
    return epoch


@routine
def pass_epoch(core: Core, epoch: int) -> None:
    """Move on to a later epoch than this one. Accesses that no signal covered are in both."""
    if core.block.epoch <= epoch:
        fill_bytes(address_of(core.moment), 0, 8 * PIPES)
        publish_logs(core, core.moment)
        core.block.epoch = epoch + 1
        publish_unflushed(core)
