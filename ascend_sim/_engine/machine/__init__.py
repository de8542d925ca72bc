"""Cores, their memory, queues and flags, and the blocks that run on them."""
