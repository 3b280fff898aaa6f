"""A maze as rows of text that `parse` reads again."""

import numpy as np

from ecosim.mazes.maze import Maze

# Wider thin-walled mazes are written with one character for a cell in place of three.
_MOST_ROOMY_CELLS = 32


def letter_rows(maze: Maze) -> list[str]:
    """For a maze of solid cells."""
    letters = np.where(maze.solid, "X", "O")
    for letter, cells in (("S", [maze.start] if maze.start else []), ("F", maze.goals)):
        for x, y in cells:
            letters[y, x] = letter
    return ["".join(row) for row in letters]


def micromouse_rows(maze: Maze) -> list[str]:
    """For a maze of thin walls."""
    (height, width), (down, right) = maze.exits.shape, maze.openings()
    side = 3 if width <= _MOST_ROOMY_CELLS else 1
    marks = ({maze.start: "S"} if maze.start else {}) | dict.fromkeys(maze.goals, "G")
    border = "+" + ("-" * side + "+") * width
    rows = [border]
    for y in range(height):
        ends = [" " if way else "|" for way in right[y]] + ["|"]
        rows.append("|" + "".join(marks.get((x, y), " ").center(side) + end for x, end in enumerate(ends)))
        if y < height - 1:
            rows.append("+" + "".join((" " if way else "-") * side + "+" for way in down[y]))
    return [*rows, border]
