"""Reads a compiler's complaints, and puts the user's line and the likely cause first."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascend_sim._base.cache import cache_root
from ascend_sim._base.errors import CompileError
from ascend_sim._base.findings import Finding, Site
from ascend_sim._frontends.cpp.lacking import lacking_call, missing_header

PACKAGE = Path(__file__).parent
_HOST_SERVER = PACKAGE.parents[1] / "_folders"
_MAX_ERRORS = 5
_MAX_UNREAD_CHARACTERS = 2000

_LOCATED = re.compile(r"^(?:In file included from | +from )?(.+?):(\d+)(?::\d+)?[:,] *(.*)$")
_ERROR = re.compile(r"^(?:fatal )?error: (.*)")
_MISSING_HEADER = re.compile(r"'(.+)' file not found|^(.+): No such file or directory")
_UNDEFINED = re.compile(r"undefined (?:reference to `(.+)'|(?:hidden )?symbol: (.+))")
_UNKNOWN_NAMES = (
    re.compile(
        r"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<scope>.*?)'"
    ),
    re.compile(r"'(?P<name>\w+)' (?:is not a member of|in namespace) '(?P<scope>.*?)'"),
    re.compile(r"'(?:class |struct )?(?P<scope>.*?)'.* has no member named '(?P<name>\w+)'"),
    re.compile(r"'(?P<scope>AscendC)::(?P<name>\w+)' has not been declared"),
    re.compile(r"(?:undeclared identifier|unknown type name|no template named) '(?P<name>\w+)'"),
    re.compile(
        r"'(?P<name>\w+)' (?:(?:was not|has not been) declared|does not name a|is not a namespace)"
    ),
)


class MissingHeader(CompileError):
    """A compile error that a caller may cure by providing the header."""

    header = ""


class UndefinedSymbols(CompileError):
    """A link error that a caller may cure by adding the files that define some symbols."""

    symbols: Sequence[str] = ()


def own_path(file: str) -> str:
    """Return a file's plain path. One that the cache links to is the user's, wherever it is."""
    is_linked = Path(file).is_relative_to(cache_root())
    return os.path.realpath(file) if is_linked else os.path.normpath(file)


def is_users(file: str) -> bool:
    path = Path(own_path(file))
    is_ours = any(map(path.is_relative_to, (PACKAGE, _HOST_SERVER, cache_root().resolve())))
    is_system = "ziglang" in path.parts or file.startswith(("/usr/include", "/usr/bin", "/usr/lib"))
    return path.is_absolute() and not (is_ours or is_system)


def error_at(site: Site | None, message: str, hint: str = "") -> CompileError:
    sites = () if site is None else (site,)
    return CompileError([Finding(kind="unsupported", message=message, sites=sites, hint=hint)])


def compile_error(output: str) -> CompileError:
    errors = list(_errors(output))
    if not errors:
        return _link_error(output)
    for message, site in errors:
        if found := _MISSING_HEADER.search(message):
            header = found[1] or found[2]
            error = MissingHeader(error_at(site, *missing_header(header)).findings)
            error.header = header
            return error
    # What follows from a call that we lack is noise.
    lacking = {text: site for message, site in reversed(errors) if (text := _lacking(message))}
    chosen = list(lacking.items())[::-1] or list(dict.fromkeys(errors))
    return CompileError(
        finding for text, site in chosen[:_MAX_ERRORS] for finding in error_at(site, text).findings
    )


def _errors(output: str) -> Iterator[tuple[str, Site | None]]:
    """Yield each error with the user's line: its own, or else the one that led to it."""
    rows = [
        (Site(own_path(found[1]), int(found[2])), found[3])
        for line in output.splitlines()
        if (found := _LOCATED.match(line))
    ]
    for index, (site, text) in enumerate(rows):
        if not (error := _ERROR.match(text)):
            continue
        # GCC says what an instantiation is for before the error, and Clang after it.
        leads: list[Site] = []
        for other, note in reversed(rows[:index]):
            if not note.startswith(("required from", "in 'constexpr'")):
                break
            leads.insert(0, other)
        for other, note in rows[index + 1 :]:
            if not note.startswith("note:") and note:
                break
            leads.append(other)
        users = next((each for each in (site, *leads) if is_users(each.file)), None)
        yield error[1] if users else f"{error[1]} (at {site})", users


def _lacking(message: str) -> str | None:
    for pattern in _UNKNOWN_NAMES:
        if found := pattern.search(message):
            return lacking_call(found["name"], found.groupdict().get("scope"))
    return None


def _link_error(output: str) -> CompileError:
    names = dict.fromkeys(found[1] or found[2] for found in _UNDEFINED.finditer(output))
    if not names:
        return error_at(None, f"the compiler failed: {output[-_MAX_UNREAD_CHARACTERS:].strip()}")
    message = f"nothing defines {', '.join(list(names)[:_MAX_ERRORS])}"
    error = UndefinedSymbols(error_at(None, message, "give the file that does").findings)
    error.symbols = list(names)
    return error
