"""The reader for micromouse text: rows of posts and horizontal walls, between rows of cells and vertical walls."""

import re

import numpy as np

from ecosim.kernels import Array
from ecosim.mazes.lines import Line, character_codes, check_characters, check_size, is_one_of, single_start
from ecosim.mazes.maze import Maze, cells_where, exits_from_openings

_POSTS = "oO+."
_INVALID = re.compile(f"[^-| SGFsgf{_POSTS}]")
_WALLED = re.compile(rf"\||[{_POSTS}]-+[{_POSTS}]")
# Its length is the number of characters from one post to the next.
_FIRST_CELL = re.compile(f"[{_POSTS}](?:-+| +)(?=[{_POSTS}])")


def is_row(text: str) -> bool:
    return bool(_WALLED.search(text)) and not _INVALID.search(text.strip())


def _resembles_row(text: str) -> bool:
    """Whether a line is a row, valid or mistyped. A line of dashes under a title is not."""
    symbols = "".join(text.split())
    drawn = sum(map(symbols.count, f"-|{_POSTS}"))
    return is_row(text) or (bool(re.search(rf"\||-[{_POSTS}]|[{_POSTS}]-", symbols)) and 3 * drawn >= 2 * len(symbols))


def _aligned(lines: list[Line]) -> tuple[list[Line], int]:
    """The rows, all of one length and indent, and the number of characters from post to post."""
    top = lines[0]
    indent, length = len(top.text) - len(top.text.lstrip()), len(top.text.strip())
    if not (cell := _FIRST_CELL.match(top.text, indent)):
        raise top.error("the top row must be posts and walls such as o---o---o")
    pitch = len(cell[0])
    check_size(top, (length - 1) // pitch, len(lines) // 2)
    if (length - 1) % pitch:
        raise top.error("the posts of the top row are not evenly spaced")
    rows = []
    for line in lines:
        text = line.text[indent : indent + length]
        if line.text[:indent].strip() or len(text) < length or line.text[indent + length :].strip():
            first, last = len(line.text) - len(line.text.lstrip()) + 1, len(line.text.rstrip())
            raise line.error(
                f"this row fills columns {first} to {last}, but the one on line {top.number} fills "
                f"{indent + 1} to {indent + length}"
            )
        rows.append(line.with_text(" " * indent + text))
        check_characters(rows[-1], _INVALID, "o or + (post), - or | (wall), S (start), G (goal) and space")
    return rows, pitch


def _check_positions(rows: list[Line], codes: Array, pitch: int) -> None:
    """Check that each character is one that may stand where it does. `pitch` is the distance from post to post."""
    valid = np.empty(codes.shape, np.bool_)
    valid[::2] = is_one_of(codes[::2], "- ")
    valid[1::2] = is_one_of(codes[1::2], "SGF ")
    # A post that no wall touches is often left out, and some files draw a straight wall through its posts.
    valid[::2, ::pitch] = is_one_of(codes[::2, ::pitch], f"{_POSTS}-| ")
    valid[1::2, ::pitch] = is_one_of(codes[1::2, ::pitch], "| ")
    for offset in range(2, pitch):
        valid[::2, offset::pitch] &= codes[::2, offset::pitch] == codes[::2, 1::pitch]
    if not valid.all():
        y, x = divmod(int(valid.argmin()), codes.shape[1])
        expected = [["a post", f"a wall of {pitch - 1} dashes or none"], ["| or a space", "S, G or a space"]]
        column = len(rows[y].text) - codes.shape[1] + x
        raise rows[y].error(f"column {column + 1} is wrong: it is the place for {expected[y % 2][x % pitch > 0]}")
    for row in rows[::2]:
        if not row.text.strip(" |"):
            raise row.error("a row of posts is missing above this row of cells")
    if len(rows) % 2 == 0 or len(rows) == 1:
        raise rows[-1].error("the maze ends here, without a bottom row of posts and walls")


def maze_lines(lines: list[Line]) -> list[Line]:
    return lines[next(index for index, line in enumerate(lines) if _resembles_row(line.text)) :]


def read(lines: list[Line]) -> Maze:
    rows, pitch = _aligned(maze_lines(lines))
    codes = character_codes(rows)[:, len(rows[0].text) - len(rows[0].text.lstrip()) :]
    _check_positions(rows, codes, pitch)
    exits = exits_from_openings(is_one_of(codes[2:-1:2, 1::pitch], " "), is_one_of(codes[1::2, pitch:-1:pitch], " "))
    height, width = exits.shape
    symbols = codes[1::2, :-1].reshape(height, width, pitch)
    start = single_start(np.max(is_one_of(symbols, "S"), axis=2), rows[1::2])
    goals = np.max(is_one_of(symbols, "GF"), axis=2)
    if not goals.any():
        goals[(height - 1) // 2 : height // 2 + 1, (width - 1) // 2 : width // 2 + 1] = True
    return Maze(exits, np.zeros(exits.shape, np.bool_), start or (0, height - 1), cells_where(goals))
