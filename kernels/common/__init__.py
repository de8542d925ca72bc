"""What several of the built-in kernels share. It is there to read and copy, and may change."""
