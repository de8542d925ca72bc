"""Stands in for pyasc's `asc.lib.runtime`. A launch here is over when its call returns."""

from ascend_sim._runtime.device import current_device


def current_stream(device_id: int | None = None) -> None:
    """Return a value to pass as a launch's stream, which is ignored."""


def synchronize(stream_handle: object = None, timeout: int = 0) -> None:
    """Return at once, as no launch is ever pending."""


def current_platform() -> str:
    return current_device().soc.name


def device_count() -> int:
    return 1


def is_model() -> bool:
    return True


def is_available() -> bool:
    return True
