"""Runs the Python blocks of a page, and puts what each prints in the `output` block after it.

A C++ block whose first line is `// PATH` is saved there, and a diff block changes such a file.
`python docs/examples.py [PAGE...]` rewrites the pages in place.
"""

import contextlib
import io
import itertools
import os
import re
import runpy
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
_EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(\n```output\n.*?^```\n)?", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(r"^```(python\n|cpp\n// |diff\n--- )(.*?)^```$", re.DOTALL | re.MULTILINE)
_END_OF_BLOCK = "\f"


def script_of(text: str) -> str:
    """Return a page's blocks as one script."""
    return "".join(itertools.starmap(_statements, _BLOCK.findall(text)))


def _statements(opening: str, body: str) -> str:
    if opening.startswith("python"):
        return f"{body}print(end={_END_OF_BLOCK!r})\n\n"
    name, *lines = body.splitlines(keepends=True)
    saving = f"import pathlib; _file = pathlib.Path({name.strip()!r})\n"
    if opening.startswith("cpp"):
        saving += "_file.parent.mkdir(parents=True, exist_ok=True)\n"
        return f"{saving}_file.write_text({f'// {body}'!r})\n"
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    return f"{saving}_file.write_text(_file.read_text().replace({old!r}, {new!r}))\n"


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
