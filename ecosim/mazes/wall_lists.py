"""The reader for Lehman wall lists, and the limits on their walls and coordinates.

A list has the number of walls, the start, a heading, the goal, then a wall on each line.
"""

import re
from dataclasses import dataclass

import numpy as np

from ecosim.kernels import Array
from ecosim.mazes.lines import Line

MAX_WALLS = 100_000
MAX_COORDINATE = 1e6

_NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_NUMBERS = re.compile(rf"\s*+{_NUMBER}(?:[\s,;]++{_NUMBER})*+[\s,;]*+(?:#.*)?")
_HEAD = (("the number of walls", 1), ("the start as x y", 2), ("the heading", 1), ("the goal as x y", 2))


@dataclass(frozen=True, eq=False)
class WallList:
    """A wall list is a course of thin walls at any angle, which `parse` gives for a file in Lehman's format.

    `segments` is an array with a row of x1, y1, x2 and y2 for each wall. `start` and `goal` are (x, y). All are in the
    file's own units. `heading` is the direction in which a robot starts, in degrees: 0 is right, and 90 is down.
    """

    segments: Array  # rows of x1, y1, x2, y2
    start: tuple[float, float]
    goal: tuple[float, float]
    heading: float = 0.0


def is_row(text: str) -> bool:
    return bool(_NUMBERS.fullmatch(text))


def _numbers(line: Line, meaning: str, count: int) -> list[float]:
    words = line.text.replace(",", " ").replace(";", " ").split(maxsplit=count)
    if len(words) != count or not is_row(line.text):
        raise line.error(f"a wall list needs {meaning} here")
    numbers = [float(word) for word in words]
    if max(map(abs, numbers)) > MAX_COORDINATE:
        raise line.error(f"a number is out of range; the limit is {MAX_COORDINATE:,.0f} either side of 0")
    return numbers


def maze_lines(lines: list[Line]) -> list[Line]:
    first = next(index for index, line in enumerate(lines) if is_row(line.text))
    rows = [line.with_text(line.text.partition("#")[0].rstrip()) for line in lines[first:]]
    return [row for row in rows if row.text]


def read(lines: list[Line]) -> WallList:
    rows = maze_lines(lines)
    head = [_numbers(row, *part) for row, part in zip(rows, _HEAD, strict=False)]
    if len(head) < len(_HEAD):
        raise rows[-1].error(f"the wall list ends here, without {_HEAD[len(head)][0]}")
    (count,), (start_x, start_y), (heading,), (goal_x, goal_y) = head
    if not (count.is_integer() and 0 <= count <= MAX_WALLS):
        raise rows[0].error(f"the number of walls must be a whole number up to {MAX_WALLS:,}")
    walls = rows[len(_HEAD) :]
    segments = [_numbers(wall, "a wall as x1 y1 x2 y2", 4) for wall in walls[: int(count) + 1]]
    if len(walls) != count:
        raise rows[0].error(f"this is not the number of walls, since the list has {len(walls):,}")
    return WallList(np.array(segments).reshape(-1, 4), (start_x, start_y), (goal_x, goal_y), heading)
