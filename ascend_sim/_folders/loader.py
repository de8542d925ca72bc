"""`sim.load_op`: an `Operator` from a folder."""

import inspect
import operator
import threading
import uuid
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import Soc
from ascend_sim._base.tables import FilePath
from ascend_sim._base.tensors import array_of
from ascend_sim._folders.chip_build import ChipBuild, FolderPlan, registered_names
from ascend_sim._folders.folder import Folder, snake_case
from ascend_sim._folders.host import Host
from ascend_sim._folders.host_build import build_host
from ascend_sim._folders.prototype import Attribute, Port, Prototype
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._frontends.cpp.chips import FAMILIES, Family
from ascend_sim._runtime.device import current_device
from ascend_sim.opdef import (
    Dispatch,
    Example,
    KernelOp,
    Operator,
    Program,
    Sample,
    Spec,
    Traits,
    Value,
)
from ascend_sim.opdef._define import by_position, definition_of, tensor_parameter
from ascend_sim.opdef._names import plain
from ascend_sim.opdef._program import Operand, map_values, values_in

if TYPE_CHECKING:
    from ascend_sim._folders.kernel import Kernels


def _integer(value: Any) -> int:
    """An attribute that names a type holds its id."""
    whole = operator.index(value) if hasattr(value, "__index__") else as_dtype(value).acl_id
    if not -(1 << 63) <= whole < 1 << 63:
        raise ValueError
    return whole


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "Bool": bool,
    "Int": _integer,
    "Float": float,
    "String": str,
}


def _converted(kind: str, value: Any) -> Any:
    if kind.startswith("List"):
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return [_converted(kind.removeprefix("List"), item) for item in items]
    if kind == "String" and not isinstance(value, str):
        raise TypeError
    return _CONVERSIONS[kind](value)


class FolderOperator:
    """An operator of a folder. Its host code is built for each family of chips that it meets."""

    def __init__(self, folder: Folder, name: str | None, options: Options) -> None:
        self.folder = folder
        self._name = name
        self._options = options
        self._builds: dict[Family, ChipBuild] = {}
        self._kernels: dict[Family, Kernels] = {}
        self._lock = threading.Lock()

    def build(self, soc: Soc) -> ChipBuild:
        family = FAMILIES[soc.family]
        with self._lock:
            if family not in self._builds:
                host = Host(build_host(self.folder, family, self._options))
                self._builds[family] = ChipBuild(
                    self.folder, family, self._options, host, self._name
                )
        return self._builds[family]

    def names(self, soc: Soc) -> list[str]:
        """Return all the operators of the folder."""
        host = Host(build_host(self.folder, FAMILIES[soc.family], self._options))
        return registered_names(self.folder, host)

    def kernels(self, soc: Soc) -> "Kernels":
        # This imports Numba, which planning does without.
        from ascend_sim._folders.kernel import Kernels

        build = self.build(soc)
        if build.family not in self._kernels:
            self._kernels[build.family] = Kernels(build)
        return self._kernels[build.family]

    def _dispatch(self, soc: Soc, plan: Plan) -> Dispatch:
        from ascend_sim._folders.kernel import PlannedKernel

        assert isinstance(plan, FolderPlan)
        return Dispatch(PlannedKernel(self.kernels(soc), plan), ())

    def define(self, program: Program, arguments: Mapping[str, Any]) -> tuple[Operand, ...]:
        build = self.build(program.soc)
        prototype = build.prototype
        if build.family.compute_unit not in prototype.units:
            units = ", ".join(prototype.units) or "no chip"
            raise program.refusal(f"its OpDef names {units}, and not {build.family.compute_unit}")
        inputs = [arguments[port.name] for port in prototype.inputs]
        attrs = {
            each.name: _attribute(program, each, arguments[each.name])
            for each in prototype.attributes
        }
        specs = map_values(lambda value: value.spec, inputs)
        values = {
            index: map_values(Value.values, [inputs[index]])[0] for index in prototype.value_inputs
        }
        given = [
            arguments[port.name]
            if prototype.updated_input(port) is not None
            else program.given_output(port.name)
            for port in prototype.outputs
        ]
        inferred = build.infer(
            program.soc, specs, values, attrs, map_values(lambda value: value.spec, given)
        )
        outputs = [
            each if prototype.updated_input(port) is not None else _output(program, port, spec)
            for port, spec, each in zip(prototype.outputs, inferred, given, strict=True)
        ]
        sizes = [value.size for value in values_in(outputs)]
        if any(sizes) or not sizes or prototype.launches_empty:
            op = KernelOp(program.name, build.tile, partial(self._dispatch, program.soc))
            results = map_values(lambda value: value.spec, outputs)
            plan = program.plan(op, specs, results, attrs, input_values=values)
            # As on the chip, nothing keeps a kernel from writing to an input.
            updates = [value for value in values_in(inputs) if _is_writable(value)]
            program.launch(plan, inputs, outputs, updates=updates)
        return tuple(outputs)


def _attribute(program: Program, attribute: Attribute, value: Any) -> Any:
    try:
        return attribute.default if value is None else _converted(attribute.kind, value)
    except (TypeError, ValueError):
        raise program.refusal(
            f"{attribute.name} must be of the kind {attribute.kind}, not {value!r}"
        ) from None


def _output(program: Program, port: Port, spec: Any) -> Operand:
    return program.output_list(port.name, spec) if port.is_list else program.output(port.name, spec)


def _is_writable(value: Value) -> bool:
    return value.has_data and value.is_contiguous and array_of(value.given).flags.writeable


def _parameter(attribute: Attribute) -> inspect.Parameter:
    absent = inspect.Parameter.empty
    return inspect.Parameter(
        attribute.name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=absent if attribute.is_required else attribute.default,
        annotation=str if attribute.is_required and attribute.kind == "String" else absent,
    )


def operator_of(
    source: FolderOperator, soc: Soc, reference: Callable[..., Any] | None = None, **traits: Any
) -> Operator:
    """Make the operator, with the parameters that it has on a chip."""
    prototype, folder = source.build(soc).prototype, source.folder.path.name
    is_named_by_folder = folder.islower() and plain(folder) == plain(prototype.name)
    name = folder if is_named_by_folder else snake_case(prototype.name)
    tensors = [
        tensor_parameter(each.name, each.is_list, each.is_optional) for each in prototype.inputs
    ]
    attrs = list(map(_parameter, prototype.attributes))
    definition = definition_of(name, [*tensors, *attrs], source.define)
    vars(definition)["_spelling"] = f"{source.folder.path}:{prototype.name}"
    usual = next((each for column in prototype.columns for each in column.dtypes), Example.dtype)
    settings: dict[str, Any] = {
        "outputs": tuple(port.name for port in prototype.outputs),
        "output_lists": tuple(port.name for port in prototype.outputs if port.is_list),
        "aclnn_name": prototype.name,
        "reference": by_position(reference, [each.name for each in attrs]) if reference else None,
        "example": Example(dtype=usual, tensors=partial(_example_tensors, prototype)),
        "value_inputs": tuple(
            prototype.inputs[index].name for index in sorted(prototype.value_inputs)
        ),
    }
    return Operator(definition, Traits(**settings | traits))


def _example_tensors(prototype: Prototype, main: Spec, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Give each required input the main one's shape, and the type that goes with it."""
    column = next(iter(prototype.matching([main.dtype])), None)
    samples: dict[str, Any] = {}
    for port, dtype in zip(prototype.inputs, column.dtypes if column else (), strict=False):
        sample = Sample(
            Spec((1,) if port.is_scalar else main.shape, dtype),
            *((0, 0) if dtype.is_integer and dtype != main.dtype else ()),
        )
        samples[port.name] = (
            None if port.is_optional else [sample, sample] if port.is_list else sample
        )
    return samples


def load_op(
    folder: FilePath,
    *,
    name: str | None = None,
    reference: Callable[..., Any] | None = None,
    include_dirs: Iterable[FilePath] = (),
    defines: Mapping[str, object] | None = None,
) -> Operator:
    """Return the operator of a folder that has `op_host/` and `op_kernel/`.

    Its parameters, output shapes and plan come from the folder's C++. `name` chooses among several.
    `reference` takes NumPy arrays, with floats in float64, and the attributes by name.
    """
    path, options = Path(folder).resolve(), Options.of(include_dirs, defines)
    return _loaded(uuid.uuid4(), path, name, options, current_device().soc, reference)


_revivals: dict[uuid.UUID, Operator] = {}


def _revived(token: uuid.UUID, *arguments: Any) -> Operator:
    """Return the same operator each time that it is sent to a worker, so that it loads once."""
    if token not in _revivals:
        _revivals[token] = _loaded(token, *arguments)
    return _revivals[token]


def _loaded(
    token: uuid.UUID,
    path: Path,
    name: str | None,
    options: Options,
    soc: Soc,
    reference: Callable[..., Any] | None,
) -> Operator:
    rebuild = partial(_revived, token, path, name, options, soc, reference)
    return operator_of(FolderOperator(Folder(path), name, options), soc, reference, rebuild=rebuild)
