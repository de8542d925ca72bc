"""The manual: its examples run and print what it shows, and its tables and links are current."""

import contextlib
import re
import runpy
import subprocess
import sys
from pathlib import Path

import marked_tables
import pytest
import tables_coverage
import tables_language
import tables_operators
from typer.testing import CliRunner

from ascend_sim import asc
from ascend_sim._engine.isa.forms import Instruction
from ascend_sim._tools.cli import app

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLES = runpy.run_path(str(DOCS / "examples.py"))
TEXTS = {page: page.read_text(encoding="utf-8") for page in EXAMPLES["PAGES"]}


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name_of(page):
    return page.name


@pytest.mark.parametrize(
    "page", [page for page in TEXTS if "```python" in TEXTS[page]], ids=name_of
)
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path):
    fresh = EXAMPLES["refreshed"](TEXTS[page], tmp_path)
    assert fresh == TEXTS[page], "run python docs/examples.py"


def test_the_tutorials_tests_pass_on_two_chips(tmp_path):
    script = tmp_path / "test_tutorial.py"
    script.write_text(
        EXAMPLES["script_of"](TEXTS[DOCS / "tutorials/testing-kernels.md"]), encoding="utf-8"
    )
    plugin = ["-p", "no:ascend_sim", "-p", "ascend_sim._tools.pytest_plugin"]
    command = [sys.executable, "-m", "pytest", *plugin, "--ascend-soc", "A2,950", script.name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_softmax_tutorial_is_short_and_its_commands_run(tmp_path):
    text = TEXTS[DOCS / "tutorials/own-operators.md"]
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)
    assert "".join(blocks).count("\n") < 100
    EXAMPLES["refreshed"](text, tmp_path)
    (tmp_path / "softmax.py").write_text("".join(blocks[:2]), encoding="utf-8")
    commands = re.findall(r"^ascend-sim (.*)", text, re.M)
    assert len(commands) == 4
    with contextlib.chdir(tmp_path):
        for command in commands:
            result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("script", "page"),
    [
        pytest.param(script, page, id=page)
        for script in (tables_coverage, tables_language, tables_operators)
        for page in script.PAGES
    ],
)
def test_the_generated_tables_are_current(script, page):
    text = TEXTS[DOCS / page]
    assert "<!-- table: " in text
    fresh = marked_tables.refreshed(text, script.TABLES)
    assert fresh == text, f"run python docs/{script.__name__}.py"


def test_the_high_level_calls_are_listed_under_the_vendors_names():
    listed = set(re.findall(r"`(\w+)`", tables_coverage.TABLES["high_level"]()))
    assert {"AscendQuant", "Log2", "SoftMax"} <= listed


def test_every_instruction_is_in_the_reference():
    members = {name: getattr(asc, name) for name in asc.__all__}
    names = {
        name
        for name, member in members.items()
        if isinstance(member, Instruction)
        or isinstance(vars(type(member)).get("__call__"), Instruction)
    }
    headings = "".join(re.findall(r"^#### .*", TEXTS[DOCS / "reference/instructions.md"], re.M))
    assert {"add", "data_copy"} <= names <= set(re.findall(r"`(\w+)`", headings))


@pytest.mark.parametrize("page", TEXTS, ids=name_of)
def test_every_relative_link_resolves(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *pages = TEXTS
    links = [f"({page.relative_to(readme.parent).as_posix()})" for page in pages]
    assert [link for link in links if link not in TEXTS[readme]] == []
