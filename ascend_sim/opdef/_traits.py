"""What there is to say about an operator, besides how it is planned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ascend_sim._base.dtypes import DType
from ascend_sim._base.errors import Status
from ascend_sim._base.soc import Arch
from ascend_sim._base.spec import Shape, Spec


@dataclass(frozen=True)
class Sample:
    """A tensor of an example, and the range to draw its values from."""

    spec: Spec
    low: float = -1.0
    high: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Example:
    """How tools make up a call from the shape and dtype of its main input."""

    shape: Shape = (256, 1024)
    dtype: object = "float32"
    attrs: Mapping[str, Any] = field(default_factory=dict)
    tensors: Callable[[Spec, Mapping[str, Any]], Mapping[str, Any]] = lambda main, attrs: {}
    """From the main input and the attributes to the tensor arguments: `Sample`s, arrays, lists of
    them or None. A required tensor that it leaves out is like the main input."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What the tools know of an operator."""

    outputs: tuple[str, ...]
    """An output with the name of an input is that input, updated in place."""
    output_lists: tuple[str, ...] = ()
    """The outputs that are lists of tensors."""
    aclnn_name: str | None = None
    """Without its prefix. ATK files name an operator by it."""
    dtypes: Mapping[Arch, tuple[DType, ...]] | None = None
    """The types of the main input on each architecture that has the operator; None for any."""
    reference: Callable[..., Any] | None = None
    """Takes the operator's arguments, with NumPy arrays for tensors. For each output it returns
    an array, or an `Expected` that bounds the error."""
    tolerance: float | None = None
    """The relative error allowed against a plain array. By default it follows from the dtype."""
    example: Example = field(default_factory=Example)
    value_inputs: tuple[str, ...] = ()
    """The inputs whose values decide shapes or the plan, so that a `Spec` cannot stand for them."""
    index_inputs: tuple[str, ...] = ()
    """The inputs whose values steer the kernel. The tools keep them in shape-only launches."""
    rebuild: Callable[[], Any] | None = None
    """Makes the operator again in another process. If it is given, a pickle holds only this."""
    null_status: Status = Status.ERR_PARAM_NULLPTR
    unused_attributes: tuple[str, ...] = ()
    """What aclnn takes after the operator's own parameters, and ignores."""
    unused_outputs: tuple[str, ...] = ()
    """What aclnn takes after the outputs: tensors that must be given, but are never written."""
