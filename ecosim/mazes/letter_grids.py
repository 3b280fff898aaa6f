"""Grids of X for a wall, O for an open cell, S for the start and F for a finish."""

import re

from ecosim.common.wording import counted
from ecosim.mazes.lines import Line, among, characters, check_characters, check_size, only_start
from ecosim.mazes.maze import Maze, cells_where, exits_around

_LETTERS = "XOSFxosf"
_SEPARATORS = " \t\xa0,;\"'"
_WITHOUT_SEPARATORS = str.maketrans("", "", _SEPARATORS)
_FOREIGN = re.compile(f"[^{_LETTERS}{_SEPARATORS}]")
_JOINED = re.compile(f"[{_LETTERS}]{{2}}")
# A comment, or a size such as 10x10.
_CLEARLY_TITLE = re.compile(r"\s*(?:# +\w\w|[1-9][0-9]* ?[xX] ?[1-9])")
_EMPTY_CELL = re.compile(f"(?:^|[,;])[^{_LETTERS},;]*+[,;]")


def is_row(text: str) -> bool:
    return bool(text.strip(_SEPARATORS)) and not _FOREIGN.search(text.rstrip())


def _resembles_row(text: str, width: int) -> bool:
    """Whether a line above the first sound row could be a mistyped row. A zero is a common slip for O."""
    if _CLEARLY_TITLE.match(text):
        return False
    cells = text.translate(_WITHOUT_SEPARATORS)
    stretches = re.findall(f"[{_LETTERS}0]+", cells)
    right = sum(map(len, stretches))
    return (
        (len(cells) == width and len(cells) - right <= max(1, width // 2))
        or (len(cells) == width and len(set(cells)) == 1 and cells[0] not in "-=_~*")
        or (abs(len(cells) - width) <= 2 and 2 * right > len(cells))
        or 0 < 4 * len(cells) <= 5 * right
        or (width > 2 and any(len(stretch) == width for stretch in stretches))
    )


def _cells(line: Line) -> Line:
    text = line.text.rstrip().rstrip(_SEPARATORS)
    check_characters(line.holding(text), _FOREIGN, "X (wall), O (open), S (start) and F (finish)")
    cells = text.translate(_WITHOUT_SEPARATORS)
    check_size(line, len(cells), 1)
    if ("," in text or ";" in text) and _EMPTY_CELL.search(text):
        raise line.error("a cell is empty; write O for an open cell")
    if len(cells) < len(text.lstrip(_SEPARATORS)) and _JOINED.search(text):
        raise line.error("only some cells have a space or comma between them; write O for an open cell")
    return line.holding(cells)


def own_lines(lines: list[Line]) -> list[Line]:
    return lines[next(index for index, line in enumerate(lines) if is_row(line.text)) :]


def read(lines: list[Line]) -> Maze:
    first = len(lines) - len(own_lines(lines))
    width = len(_cells(lines[first]).text)
    for title in lines[:first]:
        if _resembles_row(title.text, width):
            choices = "X, O, S and F; if this line is a title and not a row, begin it with '# '"
            check_characters(title, _FOREIGN, choices)
    check_size(lines[-1], width, len(lines) - first)
    rows = [_cells(line) for line in lines[first:]]
    for row in rows:
        if len(row.text) != width:
            raise row.error(
                f"this row has {counted(len(row.text), 'cell')}, but the one on line {rows[0].number} has {width}"
            )
    codes = characters(rows)
    solid = among(codes, "X")
    return Maze(exits_around(solid), solid, only_start(among(codes, "S"), rows), cells_where(among(codes, "F")))
