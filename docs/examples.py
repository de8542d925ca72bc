"""Runs the Python blocks of a page, and puts what each prints in the `output` block after it.

`python docs/examples.py [PAGE...]` rewrites the pages in place.
"""

import contextlib
import io
import os
import re
import runpy
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
_EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(\n```output\n.*?^```\n)?", re.DOTALL | re.MULTILINE)
_END_OF_BLOCK = "\f"


def script_of(text: str) -> str:
    """Return a page's blocks as one script."""
    return "".join(
        f"{match[1]}print(end={_END_OF_BLOCK!r})\n\n" for match in _EXAMPLE.finditer(text)
    )


def refreshed(text: str, folder: Path) -> str:
    """Run a page in a folder. Its script is a file there, so that findings show their lines."""
    script = folder / "example.py"
    script.write_text(script_of(text), encoding="utf-8")
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(script), run_name="example")
    outputs = iter(printed.getvalue().replace(f"{folder}{os.sep}", "").split(_END_OF_BLOCK))

    def with_output(match: re.Match[str]) -> str:
        output = next(outputs)
        return f"```python\n{match[1]}```\n\n```output\n{output}```\n" if match[2] else match[0]

    return _EXAMPLE.sub(with_output, text)


if __name__ == "__main__":
    for page in list(map(Path, sys.argv[1:])) or PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            fresh = refreshed(page.read_text(encoding="utf-8"), Path(scratch))
        page.write_text(fresh, encoding="utf-8")
