"""What the scripts that generate the manual's tables share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ascend_sim._base.soc import Arch

CHIPS = {arch: "A2, A3" if arch is Arch.A2 else arch.value for arch in Arch}
_MARKED = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end of table -->)", re.DOTALL)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(_cell, cells))} |\n" for cells in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def refreshed(text: str, tables: Mapping[str, Callable[[], str]]) -> str:
    """Return a page with each of its marked tables made again."""
    return _MARKED.sub(lambda match: match[1] + tables[match[2]]() + match[3], text)


def rewrite(pages: Iterable[str], tables: Mapping[str, Callable[[], str]]) -> None:
    for page in (Path(__file__).parent / name for name in pages):
        page.write_text(refreshed(page.read_text(encoding="utf-8"), tables), encoding="utf-8")
