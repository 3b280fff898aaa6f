"""The reader for grids of letters: X for a wall, O for an open cell, S for the start and F for a finish."""

import re

from ecosim.common.wording import counted
from ecosim.mazes.lines import Line, character_codes, check_characters, check_size, is_one_of, single_start
from ecosim.mazes.maze import Maze, cells_where, exits_around

_LETTERS = "XOSFxosf"
_SEPARATORS = " \t\xa0,;\"'"
_WITHOUT_SEPARATORS = str.maketrans("", "", _SEPARATORS)
_INVALID = re.compile(f"[^{_LETTERS}{_SEPARATORS}]")
_JOINED = re.compile(f"[{_LETTERS}]{{2}}")
# A comment, or a size such as 10x10.
_CLEARLY_TITLE = re.compile(r"\s*(?:# +\w\w|[1-9][0-9]* ?[xX] ?[1-9])")
_EMPTY_CELL = re.compile(f"(?:^|[,;])[^{_LETTERS},;]*+[,;]")


def is_row(text: str) -> bool:
    return bool(text.strip(_SEPARATORS)) and not _INVALID.search(text.rstrip())


def _resembles_row(text: str, width: int) -> bool:
    """Whether a line above the first valid row could be a mistyped row, and not a title. O is often mistyped as 0."""
    if _CLEARLY_TITLE.match(text):
        return False
    cells = text.translate(_WITHOUT_SEPARATORS)
    runs = re.findall(f"[{_LETTERS}0]+", cells)
    valid = sum(map(len, runs))
    return (
        (len(cells) == width and len(cells) - valid <= max(1, width // 2))
        or (len(cells) == width and len(set(cells)) == 1 and cells[0] not in "-=_~*")
        or (abs(len(cells) - width) <= 2 and 2 * valid > len(cells))
        or 0 < 4 * len(cells) <= 5 * valid
        or (width > 2 and any(len(run) == width for run in runs))
    )


def _cells(line: Line) -> Line:
    """The row with one character for each cell, and no separators."""
    text = line.text.rstrip().rstrip(_SEPARATORS)
    check_characters(line.with_text(text), _INVALID, "X (wall), O (open), S (start) and F (finish)")
    cells = text.translate(_WITHOUT_SEPARATORS)
    check_size(line, len(cells), 1)
    if ("," in text or ";" in text) and _EMPTY_CELL.search(text):
        raise line.error("a cell is empty; write O for an open cell")
    if len(cells) < len(text.lstrip(_SEPARATORS)) and _JOINED.search(text):
        raise line.error("only some cells have a space or comma between them; write O for an open cell")
    return line.with_text(cells)


def maze_lines(lines: list[Line]) -> list[Line]:
    return lines[next(index for index, line in enumerate(lines) if is_row(line.text)) :]


def read(lines: list[Line]) -> Maze:
    first = len(lines) - len(maze_lines(lines))
    width = len(_cells(lines[first]).text)
    for title in lines[:first]:
        if _resembles_row(title.text, width):
            choices = "X, O, S and F; if this line is a title and not a row, begin it with '# '"
            check_characters(title, _INVALID, choices)
    check_size(lines[-1], width, len(lines) - first)
    rows = [_cells(line) for line in lines[first:]]
    for row in rows:
        if len(row.text) != width:
            raise row.error(
                f"this row has {counted(len(row.text), 'cell')}, but the one on line {rows[0].number} has {width}"
            )
    codes = character_codes(rows)
    solid = is_one_of(codes, "X")
    return Maze(
        exits_around(solid), solid, single_start(is_one_of(codes, "S"), rows), cells_where(is_one_of(codes, "F"))
    )
