"""The kernel languages. Each hands the runtime a compiled kernel."""
