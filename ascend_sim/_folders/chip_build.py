"""One operator of a folder, on one family of chips: its inference and its plans."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.errors import UsageError
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array
from ascend_sim._folders.folder import Folder
from ascend_sim._folders.host import Host, HostTensor, Node, Verb
from ascend_sim._folders.prototype import Column, Prototype, dtype_of_id
from ascend_sim._folders.tiling_classes import TilingClasses
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._frontends.cpp.chips import Family
from ascend_sim._frontends.cpp.structs import layout_of, unpacked_fields
from ascend_sim.opdef import AclnnError, Request, Status, core_choices
from ascend_sim.opdef._names import plain

Specs: TypeAlias = Sequence[Spec | list[Spec] | None]

_NO_KEY = (1 << 64) - 1
_STRUCT_NAME = re.compile(r"T = (.*?)[;\]]")


@dataclass(frozen=True, kw_only=True)
class FolderPlan(Plan):
    """A plan that a tiling function made, with what its kernel is built from."""

    data: bytes = field(default=b"", repr=False)
    """The tiling data as it was written. Changes to `fields` are laid over it."""
    layout: np.dtype[Any] | None = field(default=None, repr=False, compare=False)
    column: Column | None = field(default=None, repr=False)
    selected_keys: tuple[int, ...] = field(default=(), repr=False, compare=False)
    needs_clearing: bool = field(default=False, repr=False)


def items_of(operand: Any) -> list[Any]:
    return [] if operand is None else list(operand) if isinstance(operand, list) else [operand]


class ChipBuild:
    def __init__(
        self, folder: Folder, family: Family, options: Options, host: Host, name: str | None
    ) -> None:
        self.folder = folder
        self.family = family
        self.options = options
        self.host = host
        described = host.description["prototypes"]
        chosen = _chosen(folder, registered_names(folder, host), name)
        self.prototype = Prototype(chosen, described[chosen], family.compute_unit)
        self.classes = TilingClasses(host.description["classes"])
        self._layouts: dict[str, np.dtype[Any] | None] = {}

    def _refusal(self, reason: str, status: Status = Status.ERR_PARAM_INVALID) -> AclnnError:
        return AclnnError(f"{self.prototype.name}: {reason}", status)

    def columns_for(self, inputs: Specs, outputs: Specs) -> list[Column]:
        """Return the `OpDef`'s combinations that a call's types fit."""
        ports = self.prototype.ports
        given = [{spec.dtype for spec in items_of(each)} for each in (*inputs, *outputs)]
        for port, dtypes in zip(ports, given, strict=False):
            if len(dtypes) > 1:
                raise self._refusal(f"the tensors of {port.name} must have one type")
        found = self.prototype.matching([next(iter(dtypes), None) for dtypes in given])
        if not found:
            present = [index for index, dtypes in enumerate(given) if dtypes]
            call = ", ".join(f"{ports[index].name} {next(iter(given[index]))}" for index in present)
            rows = dict.fromkeys(
                tuple(column.dtypes[index] for index in present)
                for column in self.prototype.columns
            )
            takes = " or ".join(f"({', '.join(map(str, row))})" for row in list(rows)[:12])
            raise self._refusal(f"its OpDef has no combination of {call}; it takes {takes}")
        return found

    def infer(
        self,
        soc: Soc,
        inputs: Specs,
        values: Mapping[int, Array],
        attrs: Mapping[str, Any],
        given: Specs,
    ) -> list[Spec | list[Spec] | None]:
        """Return the outputs of a call. Those that are `given` stand where inference is silent."""
        prototype = self.prototype
        columns = self.columns_for(inputs, given)
        guesses = [self._guess(index, inputs, each) for index, each in enumerate(given)]
        column = self._by_inferred_types(columns, soc, inputs, guesses, attrs)
        dtypes = column.dtypes[len(inputs) :]
        shapes = [[spec.shape for spec in guess] for guess in guesses]
        if prototype.infers_shapes:
            node = self._node(
                soc,
                column,
                inputs,
                values,
                [[Spec((), each.dtype) for each in guess] for guess in guesses],
                attrs,
            )
            answers = iter(self.host.ask(Verb.INFER_SHAPES, node)["outputs"])
            inferred = [[tuple(next(answers)[1]) for _ in guess] for guess in guesses]
            shapes = [
                self._settled(index, *each)
                for index, each in enumerate(zip(inferred, shapes, given, strict=True))
            ]
        specs = [
            [Spec(shape, dtype) for shape in group]
            for group, dtype in zip(shapes, dtypes, strict=True)
        ]
        return [
            group if port.is_list else group[0]
            for port, group in zip(prototype.outputs, specs, strict=True)
        ]

    def _guess(self, index: int, inputs: Specs, given: Any) -> list[Spec]:
        """Return an output as it is given, or else like the input that it follows, or the first."""
        port, ports = self.prototype.outputs[index], self.prototype.inputs
        names = (port.said.get("shape_follows"), port.vendor_name)
        like = [
            each for each, other in zip(inputs, ports, strict=True) if other.vendor_name in names
        ]
        like += [each for each in inputs if isinstance(each, list) == port.is_list]
        specs = next(filter(None, map(items_of, (given, *like, *inputs))), [Spec((), "float32")])
        return specs if port.is_list else specs[:1]

    def _settled(
        self, index: int, inferred: list[Any], guessed: list[Any], given: Any
    ) -> list[Any]:
        """Return an output's shapes. Inference leaves them open where the kernel decides them."""
        port = self.prototype.outputs[index]
        if self.prototype.updated_input(port) is not None:
            return guessed
        if any(extent < 0 for shape in inferred for extent in shape):
            if given is None:
                raise self._refusal(
                    f"only the kernel knows the shape of {port.name}; give it in out="
                )
            return guessed
        # An output may be given in any shape with the same elements, as aclnn reshapes it.
        is_alike = list(map(math.prod, inferred)) == list(map(math.prod, guessed))
        is_unset = not any(inferred)
        return guessed if given is not None and (is_alike or is_unset) else inferred

    def _by_inferred_types(
        self,
        columns: list[Column],
        soc: Soc,
        inputs: Specs,
        outputs: Specs,
        attrs: Mapping[str, Any],
    ) -> Column:
        if (
            len({column.dtypes[len(inputs) :] for column in columns}) == 1
            or not self.prototype.infers_types
        ):
            return columns[0]
        answers = iter(
            self.host.ask(
                Verb.INFER_TYPES, self._node(soc, columns[0], inputs, {}, outputs, attrs)
            )["outputs"]
        )
        groups = [[dtype_of_id(next(answers)[0]) for _ in items_of(each)] for each in outputs]
        wanted = tuple(group[0] if group else None for group in groups)
        return next(
            (column for column in columns if column.dtypes[len(inputs) :] == wanted), columns[0]
        )

    def _node(
        self,
        soc: Soc,
        column: Column,
        inputs: Specs,
        values: Mapping[int, Array],
        outputs: Specs,
        attrs: Mapping[str, Any],
    ) -> Node:
        data = {
            index: np.ascontiguousarray(array).tobytes()
            for index, array in values.items()
            if isinstance(array, np.ndarray)
        }
        sides = [
            [
                HostTensor(dtype.acl_id, format_id, spec.shape, data.get(index))
                for spec in items_of(operand)
            ]
            for index, (operand, dtype, format_id) in enumerate(
                zip((*inputs, *outputs), column.dtypes, column.formats, strict=True)
            )
        ]
        listed = [
            (each.kind, attrs.get(each.name, each.default)) for each in self.prototype.attributes
        ]
        return Node(self.prototype.name, soc, sides[: len(inputs)], sides[len(inputs) :], listed)

    def tile(self, request: Request) -> FolderPlan:
        if not self.prototype.tiles:
            raise request.refusal("its host code registers no tiling function for this chip")
        ub_bytes = request.soc.ub_bytes
        told = request.knob(
            "ub_bytes",
            ub_bytes,
            [ub_bytes // share // 1024 * 1024 for share in (8, 4, 2)] + [ub_bytes],
        )
        soc = replace(request.soc, cores=request.cores, ub_bytes=told)
        column = self.columns_for(request.inputs, request.outputs)[0]
        answer = self.host.ask(
            Verb.TILE,
            self._node(
                soc, column, request.inputs, request.input_values, request.outputs, request.attrs
            ),
        )
        if answer["key"] == _NO_KEY:
            raise request.refusal("; ".join(answer["errors"]) or "its tiling key is invalid")
        data = bytes.fromhex(answer["data"])
        layout = self._layout(answer, len(data))
        settings = {"tiling_key": answer["key"], "block_dim": answer["blocks"]}
        fields = unpacked_fields(layout, data)
        knobs = {"cores": core_choices(request.soc), **request._declared}
        for name, value in request.knobs.chosen.items():
            for overridden in (fields, settings):
                if name in overridden and name not in knobs:
                    overridden[name], knobs[name] = value, (value,)
            if name not in knobs:
                raise request.refusal(
                    f"there is no knob {name}; there are {', '.join([*knobs, *settings, *fields])}"
                )
        key, blocks = (request._integer(name, value) for name, value in settings.items())
        arguments = ", ".join(answer["key_arguments"])
        chosen = f"key {answer['key']}{arguments and f' ({arguments})'}"
        return FolderPlan(
            op=request.op,
            template=f"key_{key}",
            tiling_key=key,
            block_dim=blocks,
            workspace_bytes=sum(answer["workspaces"]),
            fields=fields,
            why=f"Its tiling function chose {chosen} and {answer['blocks']} blocks.",
            knobs=knobs,
            data=data,
            layout=layout,
            column=column,
            selected_keys=tuple(answer["selected_keys"]),
            needs_clearing=bool(answer["needs_clearing"]),
        )

    def _layout(self, answer: Mapping[str, Any], size: int) -> np.dtype[Any]:
        """Return the struct that was written, or else plain words."""
        named = _STRUCT_NAME.search(answer["struct"])
        name = (
            answer["class"]
            or (named and named[1])
            or self.classes.registered_for(self.prototype.name, answer["key"])
        )
        if name and name not in self._layouts:
            layout = self.classes.layout(name)
            self._layouts[name] = (
                self.host.program.struct_layout(name) if layout is None else layout
            )
        layout = self._layouts.get(name or "")
        return (
            layout_of(size // 4 * 4, [("words", 0, "uint32", [size // 4])])
            if layout is None
            else layout
        )


def registered_names(folder: Folder, host: Host) -> list[str]:
    if not host.description["prototypes"]:
        raise UsageError(f"the host code of {folder.path} registers no operator with OP_ADD")
    return list(host.description["prototypes"])


def _chosen(folder: Folder, names: list[str], wanted: str | None) -> str:
    found = [name for name in names if plain(name) == plain(wanted or folder.path.name)]
    if not found and (wanted or len(names) > 1):
        problem = (
            f"no operator {wanted}" if wanted else "several operators, so name= must choose one"
        )
        raise UsageError(f"{folder.path} has {problem}; it has {', '.join(names)}")
    return (found or names)[0]
