"""Telling the formats of maze file apart."""

from types import ModuleType

from ecosim.app.plugin import TextFile
from ecosim.mazes import letter_grids, micromouse, moving_ai, wall_lists
from ecosim.mazes.lines import Line, filled_lines
from ecosim.mazes.maze import Maze
from ecosim.mazes.wall_lists import WallList

_KINDS = "an X/O/S/F grid, micromouse text, a Moving AI map or a Lehman wall list"
_WITHOUT_HEADERS = micromouse, letter_grids, wall_lists


def _format_of(lines: list[Line], origin: str) -> ModuleType:
    """The module whose `read` gives the maze in these lines, and whose `own_lines` leaves out titles and comments."""
    if not lines:
        raise Line(origin, 1, "").error(f"it is empty, but should be {_KINDS}")
    if moving_ai.has_header(lines):
        return moving_ai
    # Most rows decide, so that neither a title nor a typo sends a file to the wrong reader.
    rows = [sum(each.is_row(line.text) for line in lines) for each in _WITHOUT_HEADERS]
    if not any(rows):
        raise lines[0].error(f"it does not begin {_KINDS}, and nor does any later line")
    return _WITHOUT_HEADERS[rows.index(max(rows))]


def parse(text: str, origin: str) -> Maze | WallList:
    """The maze in the text of a file. An `InputError` names `origin` and the line."""
    lines = filled_lines(text, origin)
    maze: Maze | WallList = _format_of(lines, origin).read(lines)
    return maze


def without_comments(file: TextFile | None) -> TextFile | None:
    """A sound file without its titles and comments. As a setting's validator, it keeps those out of stored worlds."""
    if file is None:
        return None
    lines = filled_lines(file.text, file.name)
    reader = _format_of(lines, file.name)
    reader.read(lines)
    return TextFile(name=file.name, text="".join(f"{line.text}\n" for line in reader.own_lines(lines)))
