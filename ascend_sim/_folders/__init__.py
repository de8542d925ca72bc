"""Operator folders: `op_host/` computes the plan, and `op_kernel/` runs under it."""
