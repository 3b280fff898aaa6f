"""The folder that `--out` writes."""

import csv
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecosim.errors import InputError
from ecosim.saving import whole_file, writing

PEDIGREE = "pedigree.parquet"
# The same rows as an Arrow stream, while the run goes on or after it was killed.
UNFINISHED_PEDIGREE = "pedigree.arrows"


def check_folder(path: Path, overwrite: bool) -> None:
    """Make the folder, unless it holds something already."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not overwrite and any(path.iterdir()):
            raise InputError(f"{path}: that folder is not empty; choose another, or add --force to write into it")
    except FileExistsError:
        raise InputError(f"{path}: that is a file, but --out needs a folder") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def is_cause_of_death(metric: str) -> bool:
    """Such a metric has no column until the cause first strikes, and counts as 0 before that."""
    return ".deaths." in metric


def inert(text: str | None) -> str | None:
    """For a cell of a CSV file. A spreadsheet would run some texts as formulas."""
    return f"'{text}" if text and text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


class CsvTable:
    """Rows that go to disk as they come. A cause of death is 0 in the rows before it first appears."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.last: Mapping[str, float] = {}
        self._columns: list[str] = []
        with writing(path):
            path.write_bytes(b"")
            self._open()

    def _open(self) -> None:
        self._file = self.path.open("a", encoding="utf-8", newline="", buffering=1)
        self._writer = csv.writer(self._file)

    def add(self, row: Mapping[str, float]) -> None:
        with writing(self.path):
            if row.keys() != self.last.keys() and (added := [name for name in row if name not in self._columns]):
                self._widen(added)
            cells = (row.get(name, math.nan) for name in self._columns)
            self._writer.writerow(["" if math.isnan(cell) else cell for cell in cells])
        self.last = row

    def _widen(self, added: list[str]) -> None:
        self._file.close()
        self._columns += added
        draft = self.path.with_suffix(".part")
        with self.path.open(encoding="utf-8", newline="") as old, draft.open("w", encoding="utf-8", newline="") as new:
            reader, writer = csv.reader(old), csv.writer(new)
            next(reader, None)
            writer.writerow(self._columns)
            writer.writerows(row + ["0" if is_cause_of_death(name) else "" for name in added] for row in reader)
        draft.replace(self.path)
        self._open()

    def close(self) -> None:
        with writing(self.path):
            self._file.close()
