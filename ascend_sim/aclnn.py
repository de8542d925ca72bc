"""The vendor's two-phase calls, which return statuses instead of raising.

Every operator of `ops` that aclnn has gives this module two functions:

    status, workspace_size, executor = aclnnXxxGetWorkspaceSize(*inputs, *attributes, *outputs)
    status = aclnnXxx(workspace, workspace_size, executor, stream)
"""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ascend_sim import ops
from ascend_sim._base.errors import AclnnError, SimError, Status
from ascend_sim._base.tensors import is_tensor, spec_of
from ascend_sim.opdef._operator import Operator, PlannedCall

_recent_error: ContextVar[str] = ContextVar("recent_error", default="")


@dataclass(eq=False)
class aclOpExecutor:
    """A planned call. It keeps its tensors and its device until it has run."""

    _operator: Operator
    _call: PlannedCall | None = field(repr=False)
    _is_repeatable: bool = False


def aclGetRecentErrMsg() -> str:
    """Return the text of the last failure in this thread or task; empty if there was none."""
    return _recent_error.get()


def aclSetAclOpExecutorRepeatable(executor: aclOpExecutor | None) -> int:
    """Let an executor run any number of times, until `aclDestroyAclOpExecutor`."""
    try:
        _live("aclSetAclOpExecutorRepeatable", executor)[0]._is_repeatable = True
    except AclnnError as error:
        return _failure(error)
    return Status.SUCCESS.value


def aclDestroyAclOpExecutor(executor: aclOpExecutor | None) -> int:
    """Release an executor and its tensors."""
    try:
        _live("aclDestroyAclOpExecutor", executor)[0]._call = None
    except AclnnError as error:
        return _failure(error)
    return Status.SUCCESS.value


def _failure(error: SimError) -> int:
    _recent_error.set(str(error))
    return error.status if isinstance(error, AclnnError) else Status.ERR_RUNTIME_ERROR.value


def _live(name: str, executor: object) -> tuple[aclOpExecutor, PlannedCall]:
    if executor is None:
        raise AclnnError(f"{name}: executor is None", Status.ERR_PARAM_NULLPTR)
    if not isinstance(executor, aclOpExecutor):
        raise AclnnError(f"{name}: {executor!r} is not an executor")
    if executor._call is None:
        raise AclnnError(f"{name}: this executor was already used; plan the call again")
    return executor, executor._call


def _require_workspace(name: str, workspace: Any, size: object, needed: int) -> None:
    if needed and workspace is None:
        reason = f"{name}: workspace is None, but the call needs {needed} bytes"
        raise AclnnError(reason, Status.ERR_PARAM_NULLPTR)
    if not hasattr(size, "__index__") or size.__index__() < needed:
        raise AclnnError(f"{name}: workspace_size is {size!r}, but the call needs {needed} bytes")
    if not needed:
        return
    try:
        held = spec_of(workspace).nbytes if is_tensor(workspace) else memoryview(workspace).nbytes
    except TypeError:
        kind = type(workspace).__name__
        raise AclnnError(f"{name}: workspace must be a tensor or a buffer, not a {kind}") from None
    if held < needed:
        raise AclnnError(f"{name}: workspace has {held} bytes, but the call needs {needed}")


def _first_phase(name: str, op: Operator) -> Callable[..., tuple[int, int, aclOpExecutor | None]]:
    traits = op._traits
    own = tuple(op._parameters.parameters)
    outputs = op._new_outputs
    names = (*own, *traits.unused_attributes, *outputs, *traits.unused_outputs)
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(each, kind) for each in names])

    def get_workspace_size(*args: Any, **keywords: Any) -> tuple[int, int, aclOpExecutor | None]:
        given = signature.bind(*args, **keywords).arguments
        try:
            for output in (*outputs, *traits.unused_outputs):
                if given[output] is None:
                    raise AclnnError(f"{op.name}: {output} is None", traits.null_status)
            out = [given[output] for output in outputs] or None
            call = op._plan([given[each] for each in own], {}, out)
        except SimError as error:
            return _failure(error), 0, None
        return Status.SUCCESS.value, call.program._workspace_bytes, aclOpExecutor(op, call)

    vars(get_workspace_size)["__signature__"] = signature
    get_workspace_size.__doc__ = (
        f"Check and plan `ops.{op.name}` on the current device, and write nothing.\n\n"
        "Return the status, the workspace's size in bytes and an executor."
    )
    return _named(get_workspace_size, name)


def _second_phase(name: str, op: Operator) -> Callable[..., int]:
    def run(
        workspace: Any, workspace_size: int, executor: aclOpExecutor | None, stream: object = None
    ) -> int:
        try:
            live, call = _live(name, executor)
            if live._operator is not op:
                raise AclnnError(f"{name}: the executor is one of {live._operator.name}")
            _require_workspace(name, workspace, workspace_size, call.program._workspace_bytes)
            if not live._is_repeatable:
                live._call = None
            call.run()
        except SimError as error:
            return _failure(error)
        return Status.SUCCESS.value

    run.__doc__ = f"Run a planned `ops.{op.name}` to its end, and return the status."
    return _named(run, name)


def _named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    return function


def _derived() -> dict[str, Any]:
    names: dict[str, Any] = {f"ACLNN_{status.name}": status.value for status in Status}
    for op in (getattr(ops, name) for name in ops.__all__):
        if op._traits.aclnn_name:
            name = f"aclnn{op._traits.aclnn_name}"
            names[f"{name}GetWorkspaceSize"] = _first_phase(f"{name}GetWorkspaceSize", op)
            names[name] = _second_phase(name, op)
    return names


globals().update(_derived())
__all__ = sorted(name for name in globals() if name.startswith(("acl", "ACLNN_")))


def __getattr__(name: str) -> Any:
    raise AttributeError(f"aclnn has no {name!r}; it has {', '.join(__all__)}")
