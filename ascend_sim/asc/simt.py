"""950's SIMT threads. docs/reference/threads.md explains them."""

from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._engine.isa.simt.atomics import (
    atomic_add,
    atomic_and,
    atomic_cas,
    atomic_dec,
    atomic_exch,
    atomic_inc,
    atomic_max,
    atomic_min,
    atomic_or,
    atomic_sub,
    atomic_xor,
)
from ascend_sim._engine.isa.simt.threads import (
    Dim3,
    get_thread_idx,
    get_thread_num,
    laneid,
    syncthreads,
    threadfence,
)
from ascend_sim._engine.isa.simt.warps import (
    activemask,
    ballot,
    reduce_add,
    reduce_max,
    reduce_min,
    shfl,
    shfl_down,
    shfl_up,
    shfl_xor,
)
from ascend_sim._engine.isa.simt.warps import all_lanes as all
from ascend_sim._engine.isa.simt.warps import any_lane as any
from ascend_sim._engine.isa.system import get_block_idx, get_block_num
from ascend_sim._frontends.python.functions import threads_call as vf_call

__all__ = [
    "WARP_SIZE",
    "Dim3",
    "activemask",
    "all",
    "any",
    "atomic_add",
    "atomic_and",
    "atomic_cas",
    "atomic_dec",
    "atomic_exch",
    "atomic_inc",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_sub",
    "atomic_xor",
    "ballot",
    "get_block_idx",
    "get_block_num",
    "get_thread_idx",
    "get_thread_num",
    "laneid",
    "reduce_add",
    "reduce_max",
    "reduce_min",
    "shfl",
    "shfl_down",
    "shfl_up",
    "shfl_xor",
    "syncthreads",
    "threadfence",
    "vf_call",
]
