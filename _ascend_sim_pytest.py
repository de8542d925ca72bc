"""The pytest plugin. It is outside the package, so that other test runs import nothing more."""
