"""Turns preprocessed Ascend C into plain C++, and lists its kernels.

These need more than macros: `__global__`, `__bf16`, launches in triple angle brackets, tiling
keys, the struct that `GET_TILING_DATA` means, and 950's vector functions and shared arrays.
Every line stays where it is.
"""

import ctypes
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ascend_sim._base.findings import Site
from ascend_sim._frontends.cpp.diagnostics import error_at, is_users

_LINE_MARKER = re.compile(r'^# (\d+) "((?:[^"\\\n]|\\.)*)".*\n', re.MULTILINE)
_STRING = r"""R"(?P<fence>\w*)\((?s:.*?)\)(?P=fence)"|"(?:[^"\\\n]|\\.)*"|"""
_STRING += r"(?<![0-9A-Fa-f])'(?:[^'\\\n]|\\.)*'"
_GAP = r"(?:\s|^\#.*$)*"
_TOKEN = re.compile(
    rf"""^\#.*$|{_STRING}
    |\bnamespace\s+(?P<namespace>[\w:]+){_GAP}\{{|(?P<brace>[{{}}])|(?P<kernel>\b__global__\b)
    |(?P<launch>(?<!operator)<<<)|(?P<registered>__ascend_sim_registered__)
    |(?P<bfloat16>\b__bf16\b)|(?P<key_parameters>__ascend_sim_key_parameters__)
    |(?P<vector_function>\b__simd_vf__\b)|(?P<in_ub>\b__ubuf__\b)
    |(?P<key_test>\(\d+ULL\s*\+\s*__ascend_sim_key__\))\s*==\s*\((?P<key>[^()]*)
    """,
    re.MULTILINE | re.VERBOSE,
)
_ATTRIBUTE = r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)"
_KERNEL_NAME = re.compile(
    rf"(?:{_ATTRIBUTE}|^\#.*$|[^(])*?\b(?!__attribute__)(\w+)\s*\(", re.MULTILINE
)
_BODY = re.compile(rf"(?:{_GAP}(?:const|noexcept)\b)*{_GAP}\{{", re.MULTILINE)
_DECLARATOR = re.compile(r"(\w+)\s*((?:\[[^][]*\]\s*)*)")
_SHARED = re.compile(
    r"\s+(?P<type>[\w:<>\s]+?)\s+"
    r"(?P<names>\w+\s*(?:\[[^][]*\]\s*)*(?:,\s*\w+\s*(?:\[[^][]*\]\s*)*)*);"
)
_SHARED_PREFIX = re.compile(
    rf"{_GAP}(?P<words>(?:(?:(?P<external>extern)|static|volatile)\s+)*)\Z", re.MULTILINE
)
_PLAIN_CONDITION = re.compile(r"\s*(?:else\s+)?if\s*\([^<]*")
_KEY_LITERAL = re.compile(r"\s*(0[xX][\da-fA-F]+|[1-9]\d*|0)[uUlL]*\s*")
_UNCLASHING = "_kernel_"
_PLACEHOLDER = "__ascend_sim_tiling__"
_CLOSERS = {"(": ")", "<": ">", "[": "]", "{": "}"}


@dataclass(frozen=True)
class KernelDeclaration:
    name: str
    """With its namespaces."""
    parameters: list[str]
    template_parameters: list[str] | None
    """Each as it is declared."""

    @property
    def symbol(self) -> str:
        """Its name in a file of kernels. The chip has no C library for `index` to clash with."""
        return self.name + _UNCLASHING * hasattr(ctypes.CDLL("libm.so.6"), self.name)


@dataclass(frozen=True)
class Contents:
    """What a source declares."""

    kernels: list[KernelDeclaration]
    tiling_struct: str | None
    keys: list[int]
    """Those that it has branches for; none if any is not written as a number."""
    key_parameters: str | None
    """The name of the array that describes how a key holds template arguments."""


@dataclass(frozen=True)
class Translation:
    text: str
    files: list[str]
    contents: Contents


def translate(
    text: str, tiling_key: int, tiling_struct: str | None, *, is_program: bool
) -> Translation:
    """Translate a preprocessor's output. `tiling_struct` stands if the source registers none."""
    edits: list[tuple[int, int, str]] = []
    kernels: dict[str, KernelDeclaration] = {}
    scopes: list[str] = []
    conditional: list[tuple[str, str]] = []
    tested_keys: list[str] = []
    key_parameters = None
    for token in _tokens(text):
        if token["namespace"] or token["brace"] == "{":
            scopes.append(token["namespace"] or "")
        elif token["brace"]:
            scopes = scopes[:-1]
        elif token["kernel"]:
            edits.append((*token.span(), " " * len(token[0])))
            kernel, name_end = _declaration(text, token.start(), scopes)
            kernels.setdefault(kernel.name, kernel)
            if kernel.symbol != kernel.name and not is_program:
                edits.append((name_end, name_end, _UNCLASHING))
        elif token["launch"]:
            edits += _launch_edits(text, token.start(), is_program)
        elif token["vector_function"]:
            edits += _scope_edits(text, token)
        elif token["in_ub"]:
            edits += _shared_edits(text, token, is_in_function=bool(scopes) and not scopes[-1])
        elif token["bfloat16"]:
            edits.append((*token.span(), "::bfloat16_t"))
        elif token["key_parameters"]:
            # A header with no guard may declare them twice.
            name = f"ascend_sim_key_parameters_{len(edits)}"
            edits.append((*token.span(), name))
            key_parameters = "::".join([*filter(None, scopes), name])
        elif token["key_test"]:
            tested_keys.append(token["key"])
            edits.append((*token.span("key_test"), _key_at(text, token.start(), tiling_key)))
        elif token["registered"]:
            (condition, *parts), end = _items(text, text.index("(", token.end()))
            edits.append(
                (token.start(), end, "static_assert(true);" + _breaks_in(text[token.start() : end]))
            )
            condition = condition.replace('"', "").replace("TILING_KEY_VAR", f"{tiling_key}ULL")
            if condition == "true":
                tiling_struct = ", ".join(parts)
            else:
                conditional.append((condition, ", ".join(parts)))
    for condition, struct in conditional:
        tiling_struct = f"std::conditional_t<({condition}), {struct}, {tiling_struct or 'void'}>"
    if tiling_struct is None and _PLACEHOLDER in text:
        raise error_at(
            _site_of(text, text.index(_PLACEHOLDER)),
            "GET_TILING_DATA does not know which struct to read",
            "add REGISTER_TILING_DEFAULT(Struct), or load the whole operator with load_op",
        )
    plain = _edited(text, edits).replace(_PLACEHOLDER, tiling_struct or "")
    files = dict.fromkeys(_file_of(name) for _, name in set(_LINE_MARKER.findall(text)))
    real = sorted(file for file in files if os.path.isfile(file))  # noqa: PTH113
    contents = Contents(list(kernels.values()), tiling_struct, _keys(tested_keys), key_parameters)
    return Translation(plain, real, contents)


def _key_at(text: str, position: int, tiling_key: int) -> str:
    """Read the key at run time wherever it need not be a constant, so that keys share a build."""
    statement = _LINE_MARKER.sub("", text[_statement_start(text, position) : position])
    is_plain = _PLAIN_CONDITION.fullmatch(statement)
    return "::ascend_sim::registers().tiling_key" if is_plain else f"{tiling_key}ULL"


def _keys(tested: list[str]) -> list[int]:
    literals = [found for each in tested if (found := _KEY_LITERAL.fullmatch(each))]
    return sorted({int(each[1], 0) for each in literals}) if len(literals) == len(tested) else []


def _statement_start(text: str, position: int) -> int:
    return max(text.rfind(mark, 0, position) for mark in ";{}") + 1


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """Yield what matters in the user's own files."""
    markers = list(_LINE_MARKER.finditer(text))
    is_wanted = {name: is_users(_file_of(name)) for name in {marker[2] for marker in markers}}
    ends = [*(marker.start() for marker in markers[1:]), len(text)]
    for marker, end in zip(markers, ends, strict=True):
        if is_wanted[marker[2]]:
            yield from _TOKEN.finditer(text, marker.end(), end)


def _file_of(quoted: str) -> str:
    return os.fsdecode(quoted.encode("latin-1").decode("unicode_escape").encode("latin-1"))


def _site_of(text: str, position: int) -> Site:
    *_, marker = _LINE_MARKER.finditer(text, 0, position)
    return Site(_file_of(marker[2]), int(marker[1]) + text.count("\n", marker.end(), position))


def _breaks_in(removed: str) -> str:
    """Return only the line breaks and markers of some text."""
    return re.sub(r"^(?!#).*$", "", removed, flags=re.MULTILINE)


def _items(text: str, opener: int) -> tuple[list[str], int]:
    """Return the comma-separated items in the brackets at a position, and where these end."""
    pending = [_CLOSERS[text[opener]]]
    items, start = [], opener + 1
    for found in re.compile(rf"^\#.*$|{_STRING}|[][(){{}}<>,]", re.MULTILINE).finditer(text, start):
        mark = found[0]
        while pending[-1] == ">" and mark in ")]}" and len(pending) > 1:
            pending.pop()  # That was a comparison.
        if mark == pending[-1]:
            pending.pop()
        elif mark in _CLOSERS:
            pending.append(_CLOSERS[mark])
        if not pending or (mark == "," and len(pending) == 1):
            items.append(" ".join(_LINE_MARKER.sub("", text[start : found.start()]).split()))
            start = found.end()
        if not pending:
            return [item for item in items if item], found.end()
    raise error_at(_site_of(text, opener), f"this {text[opener]} is never closed")


def _declaration(text: str, position: int, scopes: list[str]) -> tuple[KernelDeclaration, int]:
    """Return a kernel, and where its name ends."""
    named = _KERNEL_NAME.match(text, position)
    if named is None:
        raise error_at(_site_of(text, position), "__global__ must begin a function")
    parameters, _ = _items(text, named.end() - 1)
    names = [
        found[1]
        if (found := re.search(r"[\w>][\s*&]+(\w+)\s*(?:\[.*\])?\s*(?:=.*)?$", each))
        else f"argument {index}"
        for index, each in enumerate(parameters)
        if each != "void"
    ]
    template = re.compile(r"\btemplate\s*<").search(
        text, _statement_start(text, position), position
    )
    kernel = KernelDeclaration(
        "::".join([*filter(None, scopes), named[1]]),
        names,
        _items(text, template.end() - 1)[0] if template else None,
    )
    return kernel, named.end(1)


def _launch_edits(text: str, position: int, is_program: bool) -> list[tuple[int, int, str]]:
    """Make `kernel<<<config>>>(arguments)` a call that hands the kernel to the runtime."""
    closer = re.compile(r">>>\s*\(").search(text, position)
    if closer is None:
        raise error_at(_site_of(text, position), "this launch has no >>> and arguments")
    start = len(text[:position].rstrip())
    depth = 0
    while start and (depth or text[start - 1] in ">:_" or text[start - 1].isalnum()):
        start -= 1
        depth += (text[start] == ">") - (text[start] == "<")
    if not is_program:
        # Only the kernels are loaded, and the vendor's compiler skips host code for them too.
        end = closer.start() + 3
        return [(start, end, f" ::ascend_sim::refuse_launch{_breaks_in(text[start:end])}")]
    name = text[start:position].partition("<")[0].strip()
    return [
        (start, start, f' ::ascend_sim::launcher("{name}", [&](auto... values_) {{ '),
        (position, position + 3, "(values_...); }, "),
        (closer.start(), closer.start() + 3, ")"),
    ]


def _scope_edits(text: str, token: re.Match[str]) -> list[tuple[int, int, str]]:
    """Make the body of a `__simd_vf__` function a vector scope, however it is called."""
    edits = [(*token.span(), "")]
    named = _KERNEL_NAME.match(text, token.end())
    body = named and _BODY.match(text, _items(text, named.end() - 1)[1])
    if body:
        edits.append((body.end(), body.end(), " const ::ascend_sim::VectorScope vector_scope_;"))
    return edits


def _shared_edits(
    text: str, token: re.Match[str], *, is_in_function: bool
) -> list[tuple[int, int, str]]:
    """Make `__ubuf__ T name[N];` a reference to an array that a block's threads share.

    Anywhere else the word only qualifies what a pointer points to.
    """
    declared = _SHARED.match(text, token.end())
    start = _statement_start(text, token.start()) if declared else 0
    before = declared and _SHARED_PREFIX.match(text, start, token.start())
    if not (declared and before):
        return [(*token.span(), "")]
    if not (is_in_function or before["external"]):
        raise error_at(
            _site_of(text, token.start()),
            "ascend-sim has no variables in the UB outside a function, but for extern arrays",
            "declare it in the kernel, and pass a pointer",
        )
    parts, uses = [], []
    dynamic = f"static_cast<{declared['type']}*>(::ascend_sim::dynamic_shared_array())"
    for name, extents in _DECLARATOR.findall(declared["names"]):
        if not is_in_function:
            parts.append(f"static inline auto* {name}() {{ return {dynamic}; }}")
            uses += _calls_for_uses(text, name, declared.end())
        elif before["external"]:
            parts.append(f"auto* const {name} = {dynamic};")
        else:
            array = f"{declared['type']}{extents}"
            parts.append(f"auto& {name} = ::ascend_sim::shared<{array}>([] {{}});")
    breaks = _breaks_in(text[before.start("words") : declared.end()])
    declaration = " ".join(" ".join(parts).split()) + breaks
    return [(before.start("words"), declared.end(), declaration), *uses]


def _calls_for_uses(text: str, name: str, start: int) -> list[tuple[int, int, str]]:
    """Each block has its own array, so a global name for it has to become a call."""
    uses = re.compile(rf'"(?:\\.|[^"\\\n])*"|(?<![\w.])(?<!->)({name})\b').finditer(text, start)
    return [(use.end(), use.end(), "()") for use in uses if use[1]]


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    parts, position = [], 0
    for start, end, new in sorted(edits):
        parts += [text[position:start], new]
        position = end
    return "".join([*parts, text[position:]])
