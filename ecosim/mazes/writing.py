"""Writing a maze as rows of text that `parse` can read back."""

import numpy as np

from ecosim.mazes.maze import Maze

# Wider thin-walled mazes are written with one character for a cell in place of three.
_MAX_WIDTH_WITH_WIDE_CELLS = 32


def letter_rows(maze: Maze) -> list[str]:
    """A maze of solid cells as a list of rows: X for a wall, O for an open cell, S for the start and F for a goal.

    Thin walls are not written. Join the rows with line breaks to get a text for `parse`.
    """
    letters = np.where(maze.solid, "X", "O")
    for letter, cells in (("S", [maze.start] if maze.start else []), ("F", maze.goals)):
        for x, y in cells:
            letters[y, x] = letter
    return ["".join(row) for row in letters]


def micromouse_rows(maze: Maze) -> list[str]:
    """A maze of thin walls as a list of rows of micromouse text, such as `+---+---+` and `| S G |`.

    Join the rows with line breaks to get a text for `parse`.
    """
    (height, width), (down, right) = maze.exits.shape, maze.openings()
    side = 3 if width <= _MAX_WIDTH_WITH_WIDE_CELLS else 1
    letters = ({maze.start: "S"} if maze.start else {}) | dict.fromkeys(maze.goals, "G")
    border = "+" + ("-" * side + "+") * width
    rows = [border]
    for y in range(height):
        ends = [" " if is_open else "|" for is_open in right[y]] + ["|"]
        rows.append("|" + "".join(letters.get((x, y), " ").center(side) + end for x, end in enumerate(ends)))
        if y < height - 1:
            rows.append("+" + "".join((" " if is_open else "-") * side + "+" for is_open in down[y]))
    return [*rows, border]
