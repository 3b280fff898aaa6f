"""The numbered lines of a maze file, and the checks that the formats share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecosim.common.errors import InputError
from ecosim.kernels import Array
from ecosim.mazes.maze import MAX_SIDE, Cell

MOST_LINES = 500_000


class Line(NamedTuple):
    origin: str
    number: int
    text: str

    def error(self, problem: str) -> InputError:
        """The problem must not quote the line: somebody else's world may have named a private file as its maze."""
        return InputError(f"{self.origin}: line {self.number}: {problem}")

    def holding(self, text: str) -> "Line":
        return Line(self.origin, self.number, text)


def filled_lines(text: str, origin: str) -> list[Line]:
    """Every line that is not blank. A spreadsheet saves a blank row as commas or semicolons."""
    texts = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n", MOST_LINES)
    if len(texts) > MOST_LINES and texts[-1]:
        raise Line(origin, len(texts), "").error(f"the limit is {MOST_LINES:,} lines")
    filled = re.compile(r"[^\s,;]").search
    return [Line(origin, number, each) for number, each in enumerate(texts, 1) if filled(each)]


def check_size(line: Line, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise line.error(f"the maze is {width} x {height} cells, but the limit is {MAX_SIDE} x {MAX_SIDE}")


def check_characters(line: Line, foreign: re.Pattern[str], choices: str) -> None:
    if found := foreign.search(line.text):
        raise line.error(f"the character in column {found.start() + 1} is not one of {choices}")


def characters(rows: Sequence[Line]) -> Array:
    """ASCII rows of one length, as a table of codes in upper case."""
    return np.frombuffer("".join(row.text for row in rows).encode("ascii").upper(), np.uint8).reshape(len(rows), -1)


def among(codes: Array, letters: str) -> Array:
    wanted = np.zeros(256, np.bool_)
    wanted[list(letters.encode("ascii"))] = True
    return np.asarray(wanted[codes])


def only_start(marked: Array, rows: Sequence[Line]) -> Cell | None:
    """The one marked cell, if any. There is a line in `rows` for each row of cells."""
    y, x = np.nonzero(marked)
    if len(y) > 1:
        raise rows[y[1]].error(f"a second start S; the first is on line {rows[y[0]].number}")
    return (int(x[0]), int(y[0])) if len(y) else None
