"""How the engine's Python becomes machine code.

Numba types and lowers each function. Linking, optimising and caching happen here, once per
entry point, because Numba's own linker re-optimises a callee at every level that calls it.
"""
