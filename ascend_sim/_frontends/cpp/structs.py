"""The layout of a C++ struct, as the compiler's debugging data gives it, and its fields' values."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import BFLOAT16
from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Finding, overflow
from ascend_sim._frontends.cpp.compiler import Compiler
from ascend_sim._frontends.cpp.store import digest_of, product

PROBE = "ascend_sim_probe"
"""The pointer variable whose target `probed_layout` describes."""

_KINDS = {2: "b", 4: "f", 5: "i", 6: "i"}
"""NumPy's letter for DWARF's encodings of bool, floats and signed integers."""
_HALVES = {"Float16<5>": "float16", "Float16<8>": "bfloat16"}


def probed_layout(
    tool: Compiler, source: bytes, suffix: str, flags: Sequence[str] = (), reads: Iterable[str] = ()
) -> np.dtype[Any]:
    """Compile a source that defines `PROBE`, and return its target's members by dotted names."""
    complete = ["-fstandalone-debug"] if tool.is_clang else ["-femit-class-debug-always"]

    def build(folder: Path) -> Iterable[str]:
        text, code = folder / f"probe{suffix}", folder / "probe.so"
        text.write_bytes(source)
        # Linking spares us the relocations of an object file.
        making = ["-O0", "-g2", "-gdwarf-4", "-shared", "-nodefaultlibs"]
        tool.run(*tool.language_flags, *flags, *complete, *making, text, "-o", code)
        (folder / "layout").write_text(json.dumps(_read_layout(code)))
        text.unlink()
        code.unlink()
        return (*reads, __file__)

    folder = product(("layout", tool, flags, digest_of(source)), build)
    size, members = json.loads((folder / "layout").read_bytes())
    return layout_of(size, members)


def layout_of(size: int, members: Sequence[Sequence[Any]]) -> np.dtype[Any]:
    """Make a record type from each member's name, offset, element type and shape."""
    formats = [
        (BFLOAT16.numpy if element == "bfloat16" else element, tuple(shape))
        for _, _, element, shape in members
    ]
    names, offsets = [each[0] for each in members], [each[1] for each in members]
    return np.dtype({"names": names, "offsets": offsets, "formats": formats, "itemsize": size})


def _read_layout(code: Path) -> tuple[int, list[tuple[str, int, str, list[int]]]]:
    from elftools.elf.elffile import ELFFile

    with code.open("rb") as stream:
        (unit,) = ELFFile(stream).get_dwarf_info(relocate_dwarf_sections=False).iter_CUs()
        probe = next(each for each in unit.get_top_DIE().iter_children() if _name(each) == PROBE)
        struct = _type_of(_type_of(probe))
        return _size(struct), list(_members(struct, "", 0))


def _name(entry: Any) -> str:
    attribute = entry.attributes.get("DW_AT_name")
    return "" if attribute is None else str(attribute.value.decode(errors="replace"))


def _size(kind: Any) -> int:
    return (
        int(kind.attributes["DW_AT_byte_size"].value) if "DW_AT_byte_size" in kind.attributes else 8
    )


def _type_of(entry: Any) -> Any:
    kind = entry.get_DIE_from_attribute("DW_AT_type")
    is_alias = kind.tag in ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type")
    is_enum = kind.tag == "DW_TAG_enumeration_type" and "DW_AT_type" in kind.attributes
    return _type_of(kind) if is_alias or is_enum else kind


def _members(struct: Any, prefix: str, start: int) -> Iterator[tuple[str, int, str, list[int]]]:
    for member in struct.iter_children():
        place = member.attributes.get("DW_AT_data_member_location")
        if place is None or "DW_AT_bit_size" in member.attributes:
            continue
        kind, shape = _type_of(member), []
        while kind.tag == "DW_TAG_array_type":
            shape += [_extent(axis) for axis in kind.iter_children()]
            kind = _type_of(kind)
        name, offset = prefix + _name(member), start + place.value
        if kind.tag not in ("DW_TAG_structure_type", "DW_TAG_class_type") or _name(kind) in _HALVES:
            encoding = kind.attributes.get("DW_AT_encoding")
            letter = _KINDS.get(encoding.value if encoding else 0, "u")
            yield name, offset, _HALVES.get(_name(kind), f"{letter}{_size(kind)}"), shape
            continue
        for position, index in enumerate(np.ndindex(*shape)):
            path = name + "".join(f"[{each}]" for each in index)
            yield from _members(
                kind, f"{path}." if _name(member) else prefix, offset + position * _size(kind)
            )


def _extent(axis: Any) -> int:
    if count := axis.attributes.get("DW_AT_count"):
        return int(count.value)
    bound = axis.attributes.get("DW_AT_upper_bound")
    return int(bound.value) + 1 if bound else 0


def unpacked_fields(layout: np.dtype[Any], data: bytes) -> dict[str, Any]:
    record = np.ndarray((), layout, data.ljust(layout.itemsize, b"\0"))
    values = {name: np.asarray(record[name]) for name in layout.names or ()}
    return {
        name: tuple(value.ravel().tolist()) if value.ndim else value.item()
        for name, value in values.items()
    }


def packed_fields(
    layout: np.dtype[Any], fields: Mapping[str, Any], beneath: bytes = b""
) -> tuple[bytes, list[Finding]]:
    """Return a struct's bytes, and a finding for each integer that does not fit its member.

    What `beneath` has between and after the members is kept.
    """
    names = layout.names or ()
    if unknown := sorted(fields.keys() - set(names)):
        raise UsageError(f"the tiling struct has no field {unknown[0]}; it has {', '.join(names)}")
    if absent := [name for name in names if name not in fields]:
        raise UsageError(f"the tiling data lacks the field {absent[0]}")
    data = bytearray(beneath.ljust(layout.itemsize, b"\0"))
    record, findings = np.ndarray(1, layout, data), []
    for name in names:
        member = record[name].reshape(-1)
        values = np.array(fields[name], object).ravel()
        is_integer = member.dtype.kind in "iu"
        if len(values) > len(member) or not all(
            hasattr(each, "__index__" if is_integer else "__float__") for each in values
        ):
            raise UsageError(
                f"the field {name} holds {len(member)} {member.dtype}, not {fields[name]!r}"
            )
        wide = (
            np.array([int(each) % (1 << 64) for each in values], np.uint64)
            if is_integer
            else values.astype(float)
        )
        with np.errstate(over="ignore"):
            member[: len(values)] = wide.astype(member.dtype)
        findings += [
            overflow(name, int(given), member.dtype.name, kept)
            for given, kept in zip(values, member.tolist(), strict=False)
            if is_integer and given != kept
        ]
    return bytes(data), findings
