"""Writes the last section of the architecture page, from the first paragraph of each module's docstring.

python -m tools.docs.source_map
"""

import ast
from itertools import groupby
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "ecosim"
PAGE = PACKAGE.parent / "docs/explanations/architecture.md"
HEADING = "## Every file\n"
INTRODUCTION = "These lines are the modules' own docstrings. `python -m tools.docs.source_map` writes this section."
# For files whose docstring is written for someone else.
DESCRIPTIONS = {"starter_mod.py": "The mod that `ecosim new NAME.py` copies."}


def _row(path: Path, package: str) -> str:
    docstring = ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))) or ""
    summary = DESCRIPTIONS.get(path.name) or docstring.partition("\n\n")[0].replace("\n", " ")
    name = path.relative_to(PACKAGE / package).as_posix()
    return f"| `{name}` | {summary} |"


def page() -> str:
    paths = sorted(PACKAGE.glob("*/**/*.py"), key=lambda path: (path.parent.parts, path.name))
    parts = [PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + HEADING, INTRODUCTION + "\n"]
    for package, members in groupby(paths, lambda path: path.relative_to(PACKAGE).parts[0]):
        rows = [_row(path, package) for path in members if path != PACKAGE / package / "__init__.py"]
        parts.append("\n".join([f"| In `ecosim/{package}/` | What it does |", "|---|---|", *rows, ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
