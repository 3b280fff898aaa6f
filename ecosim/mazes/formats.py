"""Telling the formats of maze file apart."""

from collections.abc import Callable

from ecosim.mazes import letter_grids, micromouse, moving_ai, wall_lists
from ecosim.mazes.lines import Line, filled_lines
from ecosim.mazes.maze import Maze
from ecosim.mazes.wall_lists import WallList

_KINDS = "an X/O/S/F grid, micromouse text, a Moving AI map or a Lehman wall list"
_FORMATS: list[tuple[Callable[[str], bool], Callable[[list[Line]], Maze | WallList]]] = [
    (micromouse.is_row, micromouse.read),
    (letter_grids.is_row, letter_grids.read),
    (wall_lists.is_row, wall_lists.read),
]


def parse(text: str, origin: str) -> Maze | WallList:
    """The maze in the text of a file. An `InputError` names `origin` and the line."""
    lines = filled_lines(text, origin)
    if not lines:
        raise Line(origin, 1, "").error(f"it is empty, but should be {_KINDS}")
    if moving_ai.has_header(lines):
        return moving_ai.read(lines)
    # Most rows decide, so that neither a title nor a typo sends a file to the wrong reader.
    rows = [sum(is_row(line.text) for line in lines) for is_row, _ in _FORMATS]
    if not any(rows):
        raise lines[0].error(f"{lines[0].excerpt} does not begin {_KINDS}, and nor does any later line")
    _, read = _FORMATS[rows.index(max(rows))]
    return read(lines)
