"""Telling which format a maze file is in, and the error if it is in none.

Each format has a module with `read` and `maze_lines`.
"""

from types import ModuleType

from ecosim.app.plugin_settings import TextFile
from ecosim.mazes import letter_grids, micromouse, moving_ai, wall_lists
from ecosim.mazes.lines import Line, non_blank_lines
from ecosim.mazes.maze import Maze
from ecosim.mazes.wall_lists import WallList

_FORMAT_NAMES = "an X/O/S/F grid, micromouse text, a Moving AI map or a Lehman wall list"
_WITHOUT_HEADERS = micromouse, letter_grids, wall_lists


def _format_of(lines: list[Line], origin: str) -> ModuleType:
    """The module for the format of these lines. Its `maze_lines` leaves out titles and comments."""
    if not lines:
        raise Line(origin, 1, "").error(f"it is empty, but should be {_FORMAT_NAMES}")
    if moving_ai.has_header(lines):
        return moving_ai
    # The format with the most rows wins, so that neither a title nor a typo sends a file to the wrong reader.
    rows = [sum(each.is_row(line.text) for line in lines) for each in _WITHOUT_HEADERS]
    if not any(rows):
        raise lines[0].error(f"this line does not begin {_FORMAT_NAMES}, and no later line does")
    return _WITHOUT_HEADERS[rows.index(max(rows))]


def parse(text: str, origin: str) -> Maze | WallList:
    """Read the text of a maze file, and return a `Maze`, or a `WallList` for a Lehman wall list.

    The format is recognised from the text: a grid of X, O, S and F, micromouse text, a Moving AI map or a wall list. A
    mistake raises an `InputError` that gives `origin`, such as the file's name, and the line.
    """
    lines = non_blank_lines(text, origin)
    maze: Maze | WallList = _format_of(lines, origin).read(lines)
    return maze


def without_comments(file: TextFile | None) -> TextFile | None:
    """Check a maze file, and return it without its titles and comments. None is returned as it is.

    Use it as `pydantic.AfterValidator(without_comments)` on a setting of the type `ecosim.TextFile`. Replays and result
    folders then hold only the maze itself.
    """
    if file is None:
        return None
    lines = non_blank_lines(file.text, file.name)
    reader = _format_of(lines, file.name)
    reader.read(lines)
    return TextFile(name=file.name, text="".join(f"{line.text}\n" for line in reader.maze_lines(lines)))
