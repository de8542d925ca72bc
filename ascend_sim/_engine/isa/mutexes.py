"""950's mutexes, which pass a buffer from pipe to pipe in the order of the program."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import trailing_zeros
from ascend_sim._compile.routines import inline
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.isa.enums import PipeID
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.budget import spend
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import await_flag, post_flag
from ascend_sim._engine.machine.state import MUTEXES, Core
from ascend_sim._engine.machine.storage import PipeIndex

_USERS_MUTEXES = 28

_NO_SUCH_PIPE = Fault("bad-parameter", "a mutex needs one pipe of a vector core, not pipe {0}")
_LOCKED_TWICE = Fault(
    "deadlock", "mutex {0} is locked again before it is unlocked", "unlock it on its pipe first"
)
_NOT_LOCKED = Fault(
    "unpaired-flag", "mutex {0} is unlocked on {1:pipe}, which has not locked it", "lock it first"
)
_NONE_LEFT = Fault("bad-parameter", "all {0} mutexes are taken", "release one first")


@inline
def _begin(core: Core, pipe: PipeID, mutex_id: int) -> int:
    spend(core)
    require_support(core, Op.MUTEX, tags.UINT8)
    require_range(core, "the mutex id", mutex_id, 0, MUTEXES - 1)
    if pipe == PipeID.PIPE_MTE2 or pipe == PipeID.PIPE_MTE3:
        return PipeIndex.MTE2 if pipe == PipeID.PIPE_MTE2 else PipeIndex.MTE3
    if pipe != PipeID.PIPE_S and pipe != PipeID.PIPE_V:
        report(core, _NO_SUCH_PIPE, pipe)
    return PipeIndex.S if pipe == PipeID.PIPE_S else PipeIndex.V


@instruction
def mutex_lock(pipe: PipeID, mutex_id: int) -> None:
    """Hold a pipe until the work before the mutex's last unlock is complete."""
    core = current_core()
    index, block = _begin(core, pipe, mutex_id), core.block
    mutex = core.mutexes[mutex_id]
    if block.mutex_holders[mutex_id]:
        report(core, _LOCKED_TWICE, mutex_id, earlier_site=mutex.site)
    block.mutex_holders[mutex_id] = 1 + index
    if block.mutexes_used >> mutex_id & 1:
        await_flag(core, mutex, index)
    mutex.site = core.site


@instruction
def mutex_unlock(pipe: PipeID, mutex_id: int) -> None:
    """Let the next pipe have the mutex, once this one's work so far is complete."""
    core = current_core()
    index, block = _begin(core, pipe, mutex_id), core.block
    if block.mutex_holders[mutex_id] != 1 + index:
        report(core, _NOT_LOCKED, mutex_id, index)
    block.mutex_holders[mutex_id] = 0
    block.mutexes_used |= 1 << mutex_id
    post_flag(core, core.mutexes[mutex_id], index)


@instruction
def alloc_mutex_id() -> int:
    """Return a mutex that is not in use."""
    core = current_core()
    mutex_id = trailing_zeros(~core.block.mutexes_taken)
    if mutex_id >= _USERS_MUTEXES:
        report(core, _NONE_LEFT, _USERS_MUTEXES)
    core.block.mutexes_taken |= 1 << mutex_id
    return mutex_id


@instruction
def release_mutex_id(mutex_id: int) -> None:
    """Give a mutex back."""
    core = current_core()
    require_range(core, "the mutex id", mutex_id, 0, MUTEXES - 1)
    core.block.mutexes_taken &= ~(1 << mutex_id)
