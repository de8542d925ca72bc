"""The operators that other packages name in the entry-point group `ascend_sim.operators`."""

from ascend_sim._base.errors import UsageError
from ascend_sim.opdef._operator import Operator

_GROUP = "ascend_sim.operators"


def installed_names() -> list[str]:
    from importlib import metadata

    return sorted(metadata.entry_points(group=_GROUP).names)


def installed_operator(name: str) -> Operator | None:
    """Import the operator that a package offers under this name, if one does."""
    from importlib import metadata

    for entry in metadata.entry_points(group=_GROUP, name=name):
        try:
            loaded = entry.load()
        except Exception as error:
            raise UsageError(f"cannot load {name} from {entry.value}: {error!r}") from error
        if not isinstance(loaded, Operator):
            raise UsageError(f"{entry.value}, the entry point of {name}, is not an operator")
        return loaded
    return None
