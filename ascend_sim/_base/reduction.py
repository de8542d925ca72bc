"""How a loss combines its terms."""

import operator
from enum import IntEnum
from typing import Any


class Reduction(IntEnum):
    """The values are aclnn's. A tiling takes the name, in lower case."""

    NONE = 0
    MEAN = 1
    SUM = 2

    def __str__(self) -> str:
        return self.name.lower()


_BY_NAME = {str(reduction): reduction for reduction in Reduction}


def as_reduction(given: Any) -> Reduction:
    """Return the reduction that a name or a number means, or raise `ValueError` or `TypeError`."""
    if isinstance(given, str) and given in _BY_NAME:
        return _BY_NAME[given]
    return Reduction(operator.index(given))
