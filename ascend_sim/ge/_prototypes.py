"""One kind of node: its inputs and attributes, its inference, and how it runs."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Prototype:
    """Both functions take the inputs and attributes by name, and return an item for each output.

    An input or an output may be a list, or None if it is absent.
    """

    name: str
    signature: inspect.Signature
    inputs: Sequence[str]
    outputs: Sequence[str]
    infer: Callable[..., Sequence[Any]]
    run: Callable[..., Sequence[Any]]
    lists: Sequence[str] = ()
    optional: Sequence[str] = ()

    @property
    def updated(self) -> list[str]:
        """The inputs that it changes in place."""
        return [name for name in self.outputs if name in self.inputs]


def each_of(function: Callable[[Any], Any], operand: Any) -> Any:
    """Apply a function to a tensor or to each of a list, and leave an absent one absent."""
    if isinstance(operand, list | tuple):
        return [function(item) for item in operand]
    return None if operand is None else function(operand)


def flattened(operands: Iterable[Any]) -> Iterator[Any]:
    for operand in operands:
        if isinstance(operand, list | tuple):
            yield from flattened(operand)
        elif operand is not None:
            yield operand
