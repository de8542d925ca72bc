"""950's SIMT unit: the threads of a core, and their accesses to memory."""
