"""`@asc.jit`: kernels that are written in Python."""
