"""The words of a command that shows a failure again."""

from collections.abc import Iterable

from ascend_sim._base.soc import SOCS, Soc


def chip_spelling(chip: Soc) -> str:
    """A chip with figures of its own has no name, so the reader must supply its card."""
    return chip.name if chip in SOCS else "YOUR_CARD.toml"


def finding_flags(suppress: Iterable[str], pedantic: bool | None = None) -> list[str]:
    return [*(f"--suppress={pattern}" for pattern in suppress), *["--pedantic"] * bool(pedantic)]
