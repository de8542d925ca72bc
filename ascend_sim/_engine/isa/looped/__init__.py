"""The calls on tensors that 950 builds from loops over registers."""
