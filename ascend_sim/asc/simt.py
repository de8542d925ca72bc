"""950's SIMT threads, with each step taken by all the threads at once."""

from ascend_sim._engine.isa.classes import Cells, gather_by_class, scatter_by_class
from ascend_sim._engine.isa.registers import thread_load, thread_registers, thread_store

__all__ = [
    "Cells",
    "gather_by_class",
    "scatter_by_class",
    "thread_load",
    "thread_registers",
    "thread_store",
]
