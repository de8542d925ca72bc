"""Programs, commands and cards that were written for the release still work.

`released/` lists what that release, commit a69e1a6, offered. In `interface.txt`, parameters are
separated by spaces, and a default that is no plain literal is `...`.
"""

import inspect
import operator
import tomllib
from pathlib import Path

import pytest
import typer

import ascend_sim as sim
from ascend_sim._tools.cli import app

RELEASED = Path(__file__).with_name("released")


def lines_of(name):
    return (RELEASED / name).read_text(encoding="utf-8").splitlines()


def exists(path):
    owner, _, name = path.rpartition(".")
    found = operator.attrgetter(owner)(sim) if owner else sim
    return hasattr(found, name) or name in getattr(found, "__dataclass_fields__", ())


def signatures_of(call):
    """An instruction has one for each form, and a member of a family has the family's."""
    for instruction in (call, vars(type(call)).get("__call__")):
        if hasattr(instruction, "forms"):
            return [inspect.signature(form.function) for form in instruction.forms]
    return [inspect.signature(call)]


def takes(signature, released):
    """Say whether a signature keeps the order, the names and the defaults of some parameters."""
    positional, _, keywords = (part.split() for part in released.partition("*"))
    names = [each.partition("=")[0] for each in positional]
    required = [each for each in positional if "=" not in each]
    today = dict(signature.parameters)
    try:
        signature.bind(*required, **{each: 0 for each in keywords if "=" not in each})
        signature.bind(*names, **{each.partition("=")[0]: 0 for each in keywords})
    except TypeError:
        return False
    defaults = (each.split("=") for each in (*positional, *keywords) if "=" in each)
    return list(today)[: len(names)] == names and all(
        text == "..." or name not in today or repr(today[name].default) == text
        for name, text in defaults
    )


def test_every_name_is_still_there():
    paths = [line.partition("(")[0] for line in lines_of("interface.txt")]
    assert [path for path in paths if not exists(path)] == []


def test_every_call_takes_what_it_took():
    calls = [line.removesuffix(")").split("(") for line in lines_of("interface.txt") if "(" in line]
    broken = [
        (path, released)
        for path, released in calls
        if not any(takes(each, released) for each in signatures_of(operator.attrgetter(path)(sim)))
    ]
    assert broken == []


@pytest.mark.parametrize("line", lines_of("commands.txt"), ids=lambda line: line.split()[0])
def test_a_command_keeps_its_options(line):
    name, *options = line.split()
    command = typer.main.get_command(app).commands[name]
    assert {option for each in command.params for option in each.opts} >= set(options)


def test_a_card_with_every_figure_keeps_them_all():
    figures = tomllib.loads((RELEASED / "card.toml").read_text(encoding="utf-8"))
    chip = sim.load_soc(RELEASED / "card.toml")
    assert chip.name == figures.pop("base")
    assert figures.items() <= (vars(chip) | vars(chip.costs)).items()


def test_a_card_may_be_based_on_any_chip(tmp_path):
    card = tmp_path / "card.toml"
    for name in lines_of("chips.txt"):
        card.write_text(f'base = "{name}"\ncores = 2\n', encoding="utf-8")
        assert (sim.load_soc(card).name, sim.load_soc(card).cores) == (name, 2)
