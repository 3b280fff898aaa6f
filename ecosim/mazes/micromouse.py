"""Micromouse text: rows of posts and level walls, with rows of cells and upright walls between them."""

import re

import numpy as np

from ecosim.kernels import Array
from ecosim.mazes.lines import Line, among, characters, check_characters, check_size, only_start
from ecosim.mazes.maze import Maze, cells_where, exits_from_openings

_POSTS = "oO+."
_FOREIGN = re.compile(f"[^-| SGFsgf{_POSTS}]")
_WALLED = re.compile(rf"\||[{_POSTS}]-+[{_POSTS}]")
# Its length is the number of characters from one post to the next.
_FIRST_CELL = re.compile(f"[{_POSTS}](?:-+| +)(?=[{_POSTS}])")


def is_row(text: str) -> bool:
    return bool(_WALLED.search(text)) and not _FOREIGN.search(text.strip())


def _resembles_row(text: str) -> bool:
    """Whether a line is a row, sound or mistyped. A rule of dashes under a title is not."""
    marks = "".join(text.split())
    drawn = sum(map(marks.count, f"-|{_POSTS}"))
    return is_row(text) or (bool(re.search(rf"\||-[{_POSTS}]|[{_POSTS}]-", marks)) and 3 * drawn >= 2 * len(marks))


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
        rows.append(line.holding(" " * indent + text))
        check_characters(rows[-1], _FOREIGN, "o or + (post), - or | (wall), S (start), G (goal) and space")
    return rows, pitch


def _check_places(rows: list[Line], codes: Array, pitch: int) -> None:
    sound = np.empty(codes.shape, np.bool_)
    sound[::2] = among(codes[::2], "- ")
    sound[1::2] = among(codes[1::2], "SGF ")
    # A post that no wall touches is often left out, and some files draw a straight wall through its posts.
    sound[::2, ::pitch] = among(codes[::2, ::pitch], f"{_POSTS}-| ")
    sound[1::2, ::pitch] = among(codes[1::2, ::pitch], "| ")
    for offset in range(2, pitch):
        sound[::2, offset::pitch] &= codes[::2, offset::pitch] == codes[::2, 1::pitch]
    if not sound.all():
        y, x = divmod(int(sound.argmin()), codes.shape[1])
        expected = [["a post", f"a wall of {pitch - 1} dashes or none"], ["| or a space", "S, G or a space"]]
        column = len(rows[y].text) - codes.shape[1] + x
        raise rows[y].error(f"column {column + 1} is wrong: it is the place for {expected[y % 2][x % pitch > 0]}")
    for row in rows[::2]:
        if not row.text.strip(" |"):
            raise row.error("a row of posts is missing above this row of cells")
    if len(rows) % 2 == 0 or len(rows) == 1:
        raise rows[-1].error("the maze ends here, without a bottom row of posts and walls")


def own_lines(lines: list[Line]) -> list[Line]:
    return lines[next(index for index, line in enumerate(lines) if _resembles_row(line.text)) :]


def read(lines: list[Line]) -> Maze:
    rows, pitch = _aligned(own_lines(lines))
    codes = characters(rows)[:, len(rows[0].text) - len(rows[0].text.lstrip()) :]
    _check_places(rows, codes, pitch)
    exits = exits_from_openings(among(codes[2:-1:2, 1::pitch], " "), among(codes[1::2, pitch:-1:pitch], " "))
    height, width = exits.shape
    marks = codes[1::2, :-1].reshape(height, width, pitch)
    start = only_start(np.max(among(marks, "S"), axis=2), rows[1::2])
    goals = np.max(among(marks, "GF"), axis=2)
    if not goals.any():
        goals[(height - 1) // 2 : height // 2 + 1, (width - 1) // 2 : width // 2 + 1] = True
    return Maze(exits, np.zeros(exits.shape, np.bool_), start or (0, height - 1), cells_where(goals))
