"""The numbered lines of a maze file, the limit on their number, and the errors that all formats share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecosim.common.errors import InputError
from ecosim.kernels import Array
from ecosim.mazes.maze import MAX_SIDE, Cell

MAX_LINES = 500_000


class Line(NamedTuple):
    """A line of a maze file has its text, its number from 1, and in `origin` the name of the file."""

    origin: str
    number: int
    text: str

    def error(self, problem: str) -> InputError:
        """An error about this line.

        `problem` must not quote it, since somebody else's world may name a private file.
        """
        return InputError(f"{self.origin}: line {self.number}: {problem}")

    def with_text(self, text: str) -> "Line":
        return Line(self.origin, self.number, text)


def non_blank_lines(text: str, origin: str) -> list[Line]:
    """Every line that is not blank. A spreadsheet saves a blank row as commas or semicolons."""
    texts = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n", MAX_LINES)
    if len(texts) > MAX_LINES and texts[-1]:
        raise Line(origin, len(texts), "").error(f"the limit is {MAX_LINES:,} lines")
    has_content = re.compile(r"[^\s,;]").search
    return [Line(origin, number, each) for number, each in enumerate(texts, 1) if has_content(each)]


def check_size(line: Line, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise line.error(f"the maze is {width} x {height} cells, but the limit is {MAX_SIDE} x {MAX_SIDE}")


def check_characters(line: Line, invalid: re.Pattern[str], choices: str) -> None:
    if found := invalid.search(line.text):
        raise line.error(f"the character in column {found.start() + 1} is not one of {choices}")


def character_codes(rows: Sequence[Line]) -> Array:
    """The upper-case ASCII codes of rows of equal length, as an array with a row for each."""
    return np.frombuffer("".join(row.text for row in rows).encode("ascii").upper(), np.uint8).reshape(len(rows), -1)


def is_one_of(codes: Array, letters: str) -> Array:
    wanted = np.zeros(256, np.bool_)
    wanted[list(letters.encode("ascii"))] = True
    return np.asarray(wanted[codes])


def single_start(marked: Array, rows: Sequence[Line]) -> Cell | None:
    """The (x, y) of the one cell that is `marked`, or None. `rows` has the line of each row of cells, for an error."""
    y, x = np.nonzero(marked)
    if len(y) > 1:
        raise rows[y[1]].error(f"a second start S; the first is on line {rows[y[0]].number}")
    return (int(x[0]), int(y[0])) if len(y) else None
