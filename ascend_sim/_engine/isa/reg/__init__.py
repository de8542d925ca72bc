"""950's register-level instructions."""
