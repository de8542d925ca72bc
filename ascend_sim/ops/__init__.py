"""The op_api level. Each operator takes the aclnn inputs and attributes, and returns its outputs.

Tensors are NumPy arrays, CPU torch tensors or `Spec`s; an operator returns the kind it was given.
`out=` supplies the outputs. Every public module of this package defines some of the operators.
"""

import importlib
import pkgutil

from ascend_sim.ops._operator import OPERATORS, Operator

for _module in pkgutil.iter_modules(__path__):
    if not _module.name.startswith("_"):
        importlib.import_module(f"{__name__}.{_module.name}")

# An operator takes the place of a module of the same name.
globals().update(OPERATORS)
__all__ = sorted(OPERATORS)


def __getattr__(name: str) -> Operator:
    raise AttributeError(f"there is no operator {name!r}; there are {', '.join(__all__)}")
