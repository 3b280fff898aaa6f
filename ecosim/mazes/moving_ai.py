"""The reader for Moving AI maps: a header that gives the size, then rows of terrain. They have no start or goal."""

import re

from ecosim.common.wording import counted
from ecosim.mazes.lines import Line, character_codes, check_characters, check_size, is_one_of
from ecosim.mazes.maze import Maze, exits_around

_HEADER = re.compile(r"\s*(?:type\s+octile|(height|width)\s+([0-9]{1,18}))\s*", re.IGNORECASE | re.ASCII)
_INVALID = re.compile("[^.GS@OTWgsotw]")


def has_header(lines: list[Line]) -> bool:
    """It takes two lines of a header, since one such as 'width 10' may be the title of another kind of maze."""
    return sum(bool(_HEADER.fullmatch(line.text)) or _ends_header(line) for line in lines) > 1 and any(
        _ends_header(line) or "octile" in line.text.lower() for line in lines
    )


def _ends_header(line: Line) -> bool:
    return line.text.strip().lower() == "map"


def _size(header: list[Line], end: Line) -> tuple[int, int]:
    size: dict[str, int] = {}
    for line in header:
        if (found := _HEADER.fullmatch(line.text)) and found[1]:
            if found[1].lower() in size:
                raise line.error(f"the {found[1].lower()} is given twice")
            size[found[1].lower()] = int(found[2])
    for name in ("height", "width"):
        if not size.get(name):
            raise end.error(f"the header above needs a line such as '{name} 32', with a whole number above 0")
    check_size(end, size["width"], size["height"])
    return size["width"], size["height"]


def maze_lines(lines: list[Line]) -> list[Line]:
    end = max(index for index, line in enumerate(lines) if _ends_header(line))
    return [line for line in lines[:end] if _HEADER.fullmatch(line.text)] + lines[end:]


def read(lines: list[Line]) -> Maze:
    ends = [index for index, line in enumerate(lines) if _ends_header(line)]
    if not ends:
        last = next(line for line in reversed(lines) if _HEADER.fullmatch(line.text))
        raise last.error("the header must be followed by a line that says 'map'")
    width, height = _size(lines[: ends[-1]], lines[ends[-1]])
    rows = [line.with_text(line.text.strip()) for line in lines[ends[-1] + 1 :]]
    for row in rows[:height]:
        check_characters(row, _INVALID, ". G S (open) and @ O T W (solid)")
        if len(row.text) != width:
            raise row.error(
                f"this row has {counted(len(row.text), 'cell')}, but the header says that the width is {width}"
            )
    if len(rows) != height:
        line = rows[height] if len(rows) > height else lines[-1]
        raise line.error(f"the map has {counted(len(rows), 'row')}, but the header says that the height is {height}")
    solid = is_one_of(character_codes(rows), "@OTW")
    return Maze(exits_around(solid), solid, None, ())
