"""The high-level API. Each call issues basic instructions, so its checks and times follow."""
