"""950's register unit: the paths that data takes through the registers of a vector function."""
