"""Takes a kernel and its arguments to the engine, and brings back a `Launch`."""
