"""What each operator should give, in plain NumPy and float64. It shares no code with kernels."""
