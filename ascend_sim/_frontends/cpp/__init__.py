"""Ascend C in C++: kernels, whole programs and operator folders, compiled for the host."""
