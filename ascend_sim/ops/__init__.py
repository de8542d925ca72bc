"""The op_api level. Each operator takes the aclnn inputs and attributes, and returns its outputs.

Tensors are NumPy arrays, CPU torch tensors or `Spec`s; an operator returns the kind it was given.
`out=` supplies the outputs. Every module of this package defines some of the operators.
"""

import importlib
import pkgutil

from ascend_sim.opdef import Operator

_modules = [
    importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
    if not module.ispkg
]
_operators = {
    member.name: member
    for module in _modules
    for member in vars(module).values()
    if isinstance(member, Operator)
}
# An operator takes the place of a module of the same name.
globals().update(_operators)
__all__ = sorted(_operators)


def __getattr__(name: str) -> Operator:
    raise AttributeError(f"there is no operator {name!r}; there are {', '.join(__all__)}")
