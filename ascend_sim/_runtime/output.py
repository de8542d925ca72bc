"""Puts what a kernel printed into words."""

import ctypes
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ascend_sim._compile.carriers import as_float, text_at
from ascend_sim._engine.isa.output import MAX_BLOCK_BYTES, Dump, Note, NoteKind, ValueKind
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core

_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)(?:hh?|ll?|z)?([a-zA-Z%])")
_READERS: dict[int, Callable[[int], object]] = {
    ValueKind.PERCENT_FORMAT: text_at,
    ValueKind.BRACES_FORMAT: text_at,
    ValueKind.TEXT: text_at,
    ValueKind.INTEGER: int,
    ValueKind.TRUTH: bool,
    ValueKind.REAL: as_float,
}


def as_printf(template: str, values: Sequence[object]) -> str:
    """Format as C does. A misfit raises `TypeError` or `ValueError`."""

    def in_python(match: re.Match[str]) -> str:
        return f"%#{match[1]}x" if match[2] == "p" else f"%{match[1]}{match[2]}"

    return _CONVERSION.sub(in_python, template) % tuple(values)


def _formatted(payload: bytes) -> str:
    pairs = np.frombuffer(payload, np.int64).reshape(-1, 2).tolist()
    template, *values = (_READERS[kind](word) for kind, word in pairs)
    if pairs[0][0] == ValueKind.BRACES_FORMAT:
        return str(template).format(*values)
    try:
        return as_printf(str(template), values)
    except (ValueError, OverflowError):  # A NaN or an infinity has no %d.
        return f"{template} % {tuple(values)}\n"


def _dumped(payload: bytes) -> str:
    dump, data = Dump.from_buffer_copy(payload), payload[ctypes.sizeof(Dump) :]
    dtype = tags.dtype_of(dump.dtype)
    element = dtype.numpy if dtype.library else np.dtype(f"u{max(dtype.bits // 8, 1)}")
    values = np.frombuffer(data, element, dump.count)
    has_values = data[values.nbytes :]
    texts = [str(value) if known else "?" for value, known in zip(values, has_values, strict=True)]
    width = dump.width if dump.width > 0 else len(texts) or 1
    rows = [f"[{', '.join(texts[at : at + width])}]" for at in range(0, len(texts), width)]
    joined = ",\n ".join(rows)
    shortfall = f" (the tensor has {dump.count})" if dump.count < dump.asked else ""
    return (
        f"DumpTensor: desc={dump.desc}, addr={dump.offset:#x}, data_type={dtype}, "
        f"position={'GM' if dump.is_global else 'UB'}, dump_size={dump.asked}{shortfall}\n"
        f"{joined if len(rows) == 1 else f'[{joined}]'}\n"
    )


_RENDERERS: dict[int, Callable[[bytes], str]] = {
    NoteKind.TEXT: lambda payload: payload.decode(errors="replace"),
    NoteKind.VALUES: _formatted,
    NoteKind.TENSOR: _dumped,
    NoteKind.CUT: lambda _: f"[this block's output is cut at {MAX_BLOCK_BYTES >> 20} MiB]\n",
}


def texts_of(core: Core, start: int = 0) -> Iterator[tuple[int, str]]:
    """Yield the block and the text of each of a core's notes, from a byte offset on."""
    while start < core.output.count:
        note = Note.from_address(core.output.data + start)
        start += ctypes.sizeof(Note)
        payload = ctypes.string_at(core.output.data + start, note.size)
        yield note.block, _RENDERERS[note.kind](payload)
        start += note.size + 7 & -8


def output_of(cores: Iterable[Core], last_block: int) -> str:
    texts = (each for core in cores for each in texts_of(core) if each[0] <= last_block)
    return "".join(text for _, text in sorted(texts, key=lambda each: each[0]))
