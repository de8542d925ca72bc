"""The op_kernel level: the built-in operators' per-core code, in the users' language.

Each kernel-level operator has a module whose `dispatch(plan)` picks the kernel for a plan.
"""
