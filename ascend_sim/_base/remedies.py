"""The changes to a kernel whose effect a launch can simulate without the change being made."""

from enum import IntEnum


class Remedy(IntEnum):
    NONE = 0
    SPARE_BUFFER = 1
    """Each wait to reuse a buffer ends when the wait before it, on the same line, would have."""
    NO_BARRIERS = 2
    NO_BANK_CONFLICTS = 3
