"""Builds an operator's kernel for a plan's types and key, and launches it as the framework does."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ascend_sim._base.findings import Finding, Site
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Unwritten, array_of
from ascend_sim._folders.chip_build import ChipBuild, FolderPlan, items_of
from ascend_sim._folders.folder import snake_case, text_of
from ascend_sim._folders.prototype import Column, type_ids
from ascend_sim._frontends.cpp.builds import Options, Unit
from ascend_sim._frontends.cpp.diagnostics import MissingHeader, error_at
from ascend_sim._frontends.cpp.headers import INCLUDE, folder_of
from ascend_sim._frontends.cpp.kernels import CppKernel, CppSource, Recipe
from ascend_sim._frontends.cpp.store import product
from ascend_sim._frontends.cpp.structs import packed_fields
from ascend_sim._frontends.cpp.translation import KernelDeclaration
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.kernels import Invocation
from ascend_sim._runtime.launcher import Launchable
from ascend_sim.opdef._names import plain

_SHAPE_WORDS = 9
"""What a kernel writes for an output that it sizes: a rank, and up to 8 extents."""


class Kernels:
    """The builds of one operator's kernel."""

    def __init__(self, build: ChipBuild) -> None:
        self.chip_build = build
        prototype, folder, family = build.prototype, build.folder, build.family
        chosen = [prototype.config.get(f"{key}.value") for key in ("opFile", "opInterface")]
        self._names = [*filter(None, chosen), snake_case(prototype.name), folder.path.name]
        self.path = folder.kernel_source(family, self._names)
        self._auto_sync = folder.auto_sync(family, prototype.name)
        options = folder.compile_options(family, prototype.name)
        parts = [option[2:].partition("=") for option in options if option.startswith("-D")]
        self._defines = {name: value if equals else 1 for name, equals, value in parts}
        self._neighbours: dict[str, Path] = {}
        self._kernels: dict[object, tuple[CppKernel, Unit]] = {}

    def kernel(self, soc: Soc, plan: FolderPlan) -> tuple[CppKernel, Unit]:
        column, key = plan.column, plan.tiling_key
        assert column is not None
        while (soc, column, key) not in self._kernels:
            source = CppSource(self._recipe(column, key))
            try:
                unit = source._unit(soc)
            except MissingHeader as error:
                found = self.chip_build.folder.neighbour(error.header)
                if found is None or found[0] in self._neighbours:
                    raise
                self._neighbours[found[0]] = found[1]
            else:
                entry = self._entry(unit)
                self._kernels[soc, column, key] = (
                    CppKernel(source, entry.name, _arguments(entry, unit, key)),
                    unit,
                )
        return self._kernels[soc, column, key]

    def build(self, soc: Soc, plan: FolderPlan) -> None:
        """Compile ahead of the launch."""
        self.kernel(soc, plan)[0]._build(soc, debug=False)

    def keys(self, soc: Soc, plan: FolderPlan) -> Sequence[int]:
        """Return the keys that the kernel is written for, as far as they are known."""
        unit = self.kernel(soc, plan)[1]
        return plan.selected_keys if self._entry(unit).template_parameters else unit.contents.keys

    @property
    def site(self) -> Site:
        """The line of the `__global__` function."""
        before, found, _ = text_of(self.path).partition("__global__")
        return Site(str(self.path), before.count("\n") + 1 if found else 1)

    def _recipe(self, column: Column, key: int) -> Recipe:
        build, prototype = self.chip_build, self.chip_build.prototype
        types = {}
        for port, dtype, format_id in zip(
            prototype.ports, column.dtypes, column.formats, strict=True
        ):
            name = port.vendor_name.upper()
            types[f"DTYPE_{name}"] = f"ascend_sim::Element<{dtype.acl_id}>"
            types[f"ORIG_DTYPE_{name}"] = str(dtype.acl_id)
            types[f"FORMAT_{name}"] = str(format_id)
        struct = build.classes.registered_for(prototype.name, key)
        declarations = build.classes.declarations() if struct else ""
        generated = folder_of({"operator.h": _id_macros() + declarations})
        kernels = build.folder.path / "op_kernel"
        folders = [kernels, *_side_by_side(self._neighbours), *build.options.include_dirs]
        folders += build.folder.shared_folders(build.options.include_dirs)
        return Recipe(
            path=self.path,
            options=Options(
                include_dirs=tuple(folders),
                defines={**types, **self._defines, **build.options.defines},
            ),
            tiling_key=key,
            auto_sync=self._auto_sync,
            preludes=(INCLUDE / "ascend_sim/kernel/operator.h", generated / "operator.h"),
            tiling_struct=struct,
            has_framework=True,
        )

    def _entry(self, unit: Unit) -> KernelDeclaration:
        for name in self._names:
            for kernel in unit.contents.kernels:
                if plain(kernel.name.rpartition(":")[2]) == plain(name):
                    return kernel
        if len(unit.contents.kernels) != 1:
            raise error_at(None, f"{self.path} has no __global__ function named {self._names[0]}")
        return unit.contents.kernels[0]


def _id_macros() -> str:
    """A kernel has the ids as macros, for `#if`."""
    return "".join(f"#define {name} {number}\n" for name, number in type_ids().items())


def _side_by_side(folders: Mapping[str, Path]) -> list[Path]:
    """Return include folders from which `../name/`, and `../../name/`, lead to each of these."""

    def link(root: Path) -> tuple[()]:
        (root / "_" / "_").mkdir(parents=True)
        for name, folder in folders.items():
            (root / name).symlink_to(folder)
        return ()

    if not folders:
        return []
    root = product(("neighbours", sorted(folders.items())), link)
    return [root, root / "_", root / "_" / "_"]


def _arguments(entry: KernelDeclaration, unit: Unit, key: int) -> str:
    """Return the template arguments that a key holds, for the compiler to work out."""
    if not entry.template_parameters:
        return ""
    if unit.contents.key_parameters is None:
        raise error_at(
            None, f"{entry.name} is a template, and no ASCENDC_TPL_ARGS_DECL declares its arguments"
        )
    arguments = []
    for index, declared in enumerate(entry.template_parameters):
        kind = re.sub(r"\s*\b\w+\s*(?:=.*)?$", "", declared)
        value = f"ascend_sim::key_argument({unit.contents.key_parameters}, {key}ULL, {index})"
        is_type = kind in ("typename", "class")
        arguments.append(
            f"ascend_sim::Element<{value}>"
            if is_type
            else value
            if kind == "auto"
            else f"static_cast<{kind}>({value})"
        )
    return f"<{', '.join(arguments)}>"


class PlannedKernel(Launchable):
    """An operator's kernel under one plan. It takes the inputs, the outputs and a workspace."""

    def __init__(self, kernels: Kernels, plan: FolderPlan) -> None:
        self.name = plan.op
        self._kernels = kernels
        self._plan = plan

    def invoke(
        self, args: Sequence[object], keywords: Mapping[str, object], device: Device
    ) -> Invocation:
        plan, prototype = self._plan, self._kernels.chip_build.prototype
        assert plan.layout is not None
        kernel, unit = self._kernels.kernel(device.soc, plan)
        missing = []
        if (
            unit.contents.keys
            and not plan.selected_keys
            and plan.tiling_key not in unit.contents.keys
        ):
            keys = ", ".join(map(str, unit.contents.keys))
            message = f"the tiling key is {plan.tiling_key}, and the kernel has branches for {keys}"
            hint = "the chip would find no kernel to run"
            missing.append(
                Finding(
                    kind="bad-parameter", message=message, sites=(self._kernels.site,), hint=hint
                )
            )
        *tensors, workspace = args
        # The generated aclnn call fills only on request. The runtime of a written one always does.
        fills = plan.needs_clearing or self._kernels.chip_build.folder.has_own_aclnn
        for index, port in enumerate(prototype.outputs, len(prototype.inputs)):
            if fills and "initial" in port.said:
                tensors[index] = _initialised(tensors[index], port.said["initial"])
        if sized := sum(port.is_sized_by_kernel for port in prototype.outputs):
            tensors.append(np.zeros(sized * _SHAPE_WORDS, np.uint64))
        data, overflows = packed_fields(plan.layout, plan.fields, plan.data)
        invocation = kernel.invoke([*tensors, workspace, data], {}, device)
        return replace(invocation, findings=[*missing, *overflows, *invocation.findings])


def _initialised(output: Any, value: float) -> Any:
    """Fill an output that the `OpDef` has the framework fill."""
    tensors = [each.tensor if isinstance(each, Unwritten) else each for each in items_of(output)]
    for tensor in tensors:
        if not isinstance(tensor, Spec):
            array_of(tensor)[...] = value
    return tensors if isinstance(output, list) else next(iter(tensors), None)
