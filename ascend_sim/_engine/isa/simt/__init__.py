"""950's thread-level instructions."""
