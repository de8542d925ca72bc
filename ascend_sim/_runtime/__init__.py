"""Devices, and the launch of a compiled kernel of any language."""
