"""Makes a profiled launch again, from the little that its row records: no attribute is there."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ascend_sim import ops
from ascend_sim._base.dtypes import INT64
from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Spec
from ascend_sim._tools.calibrate.summaries import Call
from ascend_sim.ge._built_ins import PAD_MODES, PROTOTYPES
from ascend_sim.ge._probing import prototype_of
from ascend_sim.ge._prototypes import Prototype
from ascend_sim.opdef import Operator
from ascend_sim.opdef._names import plain

_BUILT_IN = {plain(name): prototype for name, prototype in PROTOTYPES.items()}
_UNRECORDED = {
    "PadV3Grad": "its mode",
    "NLLLossGrad": "its targets",
    "MultilabelMarginLoss": "its targets",
}
_ADAM_W_INPUTS = 5


def replay_of(call: Call, own: Iterable[Operator]) -> Callable[[], object]:
    """Return a function that launches a call shape-only, or raise `UsageError`."""
    wanted = plain(call.op_type)
    if op := next((each for each in own if plain(each.name) == wanted), None):
        return _with(prototype_of(op), call.inputs)
    if (prototype := _BUILT_IN.get(wanted)) is None:
        raise UsageError("there is no such operator; give yours with ops= or --op")
    if prototype.name in _UNRECORDED:
        raise UsageError(f"its time depends on {_UNRECORDED[prototype.name]}, which the row lacks")
    if prototype.name == "ApplyAdamWV2":
        return _adam_w(call)
    first, result = (call.inputs[0], call.outputs[0]) if call.outputs else (None, None)
    if first is None or result is None:
        raise UsageError("the row lacks its first input or its output")
    if prototype.name in PAD_MODES:
        return _with(prototype, [first, _even_pads(first, result)])
    if prototype.name == "Cast":
        return _with(prototype, call.inputs, dst_type=result.dtype)
    if prototype.name in ("CrossEntropyLoss", "MSELossV2", "MseLoss"):
        present = [each if each and each.size else None for each in call.inputs]
        # Our own kernels take the flags of a barrier after the operator's inputs.
        own_inputs = present[: len(prototype.inputs)]
        return _with(prototype, own_inputs, reduction="none" if result.size > 1 else "mean")
    return _with(prototype, call.inputs)


def _with(prototype: Prototype, inputs: Sequence[Any], **attrs: Any) -> Callable[[], object]:
    if prototype.lists:
        raise UsageError("it takes a list of tensors, whose length the row lacks")
    required = [name for name in prototype.inputs if name not in prototype.optional]
    names = prototype.inputs if len(inputs) > len(required) else required
    try:
        if len(inputs) > len(names):
            raise TypeError(f"the row has {len(inputs)} inputs, and the operator {len(names)}")
        bound = prototype.signature.bind(**dict(zip(names, inputs, strict=False)), **attrs)
    except TypeError as error:
        raise UsageError(str(error)) from None
    bound.apply_defaults()
    if absent := [name for name in required if bound.arguments[name] is None]:
        raise UsageError(f"the row lacks {absent[0]}")
    return partial(prototype.run, **bound.arguments)


def _even_pads(x: Spec, y: Spec) -> Any:
    totals = [padded - extent for padded, extent in zip(x.shape, y.shape, strict=False)]
    return np.array([(total // 2, total - total // 2) for total in totals], np.int64).ravel()


def _adam_w(call: Call) -> Callable[[], object]:
    """State that is updated in place may be listed as inputs, as outputs or as both."""
    inputs, outputs = (list(filter(None, side)) for side in (call.inputs, call.outputs))
    var = (outputs or inputs)[0]
    amsgrad = len(inputs) > _ADAM_W_INPUTS or len(outputs) > 3
    tensors = var, var, var, var if amsgrad else None, var, Spec(1, INT64)
    return partial(ops.apply_adam_w_v2, *tensors, 1e-3, 0.9, 0.999, 1e-2, 1e-8, amsgrad, False)
