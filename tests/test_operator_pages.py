import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
TABLES = runpy.run_path(str(DOCS / "tables_operators.py"))


@pytest.mark.parametrize("page", TABLES["PAGES"])
def test_the_generated_tables_are_current(page):
    text = (DOCS / page).read_text()
    assert "<!-- table: " in text
    assert TABLES["refreshed"](text) == text, "run python docs/tables_operators.py"
