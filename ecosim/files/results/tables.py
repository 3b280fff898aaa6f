"""The names of the results in an `--out` folder, such as metrics.csv, and how numbers and text are written in CSV."""

import csv
import io
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from ecosim.common.errors import RunError
from ecosim.common.saving import free_name, reporting_write_errors, whole_file

WORLD, METRICS, SUMMARY, REPORT = "world.toml", "metrics.csv", "summary.json", "report.html"
START, INTERVENTIONS = "start.toml", "interventions.csv"
PEDIGREE = "pedigree.parquet"
# The same rows as an Arrow stream, while the run goes on or after it was killed.
UNFINISHED_PEDIGREE = "pedigree.arrows"


def is_cause_of_death(metric: str) -> bool:
    """Whether a metric counts the deaths of one cause. It has no column until the first such death, and is 0 before."""
    return ".deaths." in metric


def escape_formula(text: str | None) -> str | None:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{text}" if text and text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text


def csv_line(cells: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue().encode()


def _cell(number: float) -> str:
    """A whole number has no decimal point, so that a count reads the same from a run and from its replay."""
    return "" if math.isnan(number) else str(number).removesuffix(".0")


class CsvTable:
    """A CSV table writes rows of numbers to disk as they come, each whole or not at all.

    A cause of death is 0 in the rows before it first appears. A new column means replacing the file, which Windows
    refuses while somebody looks at it in a spreadsheet. The table then goes on under another name until it is closed.
    """

    def __init__(self, path: Path) -> None:
        self.path = self._wanted_path = path
        self._last_row_names: list[str] = []
        self._columns: list[str] = []
        with reporting_write_errors(path):
            self._file = path.open("wb", buffering=0)

    def add(self, row: Mapping[str, float]) -> None:
        with reporting_write_errors(self.path):
            if (names := [*row]) != self._last_row_names and (
                added := [name for name in row if name not in self._columns]
            ):
                self._add_columns(added)
            self._last_row_names = names
            line = f"{','.join([_cell(row.get(name, math.nan)) for name in self._columns])}\r\n".encode()
            end = self._file.tell()
            try:
                while line:
                    line = line[self._file.write(line) :]
            except OSError:
                self._file.truncate(end)  # a number that is cut short would read as another number
                raise

    def _add_columns(self, added: list[str]) -> None:
        self._file.close()
        header_bytes = len(csv_line(map(escape_formula, self._columns))) if self._columns else 0
        self._columns += added
        ending = "".join(",0" if is_cause_of_death(name) else "," for name in added).encode() + b"\r\n"

        def copy_to(path: Path) -> None:
            with whole_file(path) as new, self.path.open("rb") as old:
                new.write(csv_line(map(escape_formula, self._columns)))
                old.seek(header_bytes)
                new.writelines(line.removesuffix(b"\r\n") + ending for line in old)
            self.path = path

        try:
            copy_to(self.path)
        except RunError as error:
            if not isinstance(error.__context__, PermissionError):
                raise
            copy_to(free_name(self._wanted_path))
        self._file = self.path.open("ab", buffering=0)

    def close(self) -> None:
        with reporting_write_errors(self.path):
            self._file.close()
        if self.path != self._wanted_path:
            try:
                self.path = self.path.replace(self._wanted_path)
            except OSError:
                raise RunError(
                    f"{self._wanted_path} is open in another program, so the whole table is in {self.path}"
                ) from None
