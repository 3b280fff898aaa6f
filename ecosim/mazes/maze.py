"""The class `Maze`, a grid of square cells: the limit on its width and height, and its walls as shapes."""

from dataclasses import dataclass

import numpy as np

from ecosim.kernels import Array

UP = 1
"""The bit of `Maze.exits` for a move to the cell above, at y - 1."""
DOWN = 2
"""The bit of `Maze.exits` for a move to the cell below, at y + 1."""
LEFT = 4
"""The bit of `Maze.exits` for a move to the cell at x - 1."""
RIGHT = 8
"""The bit of `Maze.exits` for a move to the cell at x + 1."""
MAX_SIDE = 2048  # cells

Cell = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Maze:
    """A maze is a grid of square cells. Its walls are solid cells, or thin walls between two cells.

    A cell is `(x, y)`, counted from the top left, but arrays are indexed `[y, x]`. `exits` holds the moves that are
    possible from each cell, as a sum of `UP`, `DOWN`, `LEFT` and `RIGHT`. `solid` is true for a cell that is a wall.
    `start` is a cell or None, and `goals` is a tuple of cells, which may be empty.
    """

    exits: Array  # uint8: the bits of the moves that are possible from each cell
    solid: Array  # bool
    start: Cell | None
    goals: tuple[Cell, ...]

    def openings(self) -> tuple[Array, Array]:
        """Two boolean arrays: whether the way down from each cell is open, and whether the way to the right is.

        The first lacks the bottom row and the second the last column. `exits_from_openings` turns them back into exits.
        """
        return self.exits[:-1] & DOWN != 0, self.exits[:, :-1] & RIGHT != 0

    def wall_shapes(self) -> Array:
        """The walls as an array with a row of x1, y1, x2, y2, radius and box for each shape.

        The unit is one cell, and the cell (x, y) spans x to x + 1 and y to y + 1. `box` is 1 for a rectangle of solid
        cells and 0 for a thin wall, and `radius` is 0. A maze with no solid cell has its outer border among the thin
        walls.
        """
        free, thin_walled = ~self.solid, not self.solid.any()
        downwards, rightwards = self.openings()
        horizontal, vertical = free[:-1] & free[1:] & ~downwards, free[:, :-1] & free[:, 1:] & ~rightwards
        y, left, right = _runs(np.pad(horizontal, ((1, 1), (0, 0)), constant_values=thin_walled))
        x, top, bottom = _runs(np.pad(vertical.T, ((1, 1), (0, 0)), constant_values=thin_walled))
        boxes = _rectangles(self.solid)
        shapes = np.zeros((len(boxes) + len(y) + len(x), 6))
        shapes[:, :4] = np.vstack([boxes, np.column_stack([left, y, right, y]), np.column_stack([x, top, x, bottom])])
        shapes[: len(boxes), 5] = 1
        return shapes


def _runs(flags: Array) -> tuple[Array, Array, Array]:
    """The row, first column and end column of each unbroken run of true flags."""
    rows, columns = np.nonzero(np.diff(flags, axis=1, prepend=False, append=False))
    return rows[::2], columns[::2], columns[1::2]


def _rectangles(solid: Array) -> Array:
    """The runs of solid cells, each joined with the equal runs right below it."""
    runs = np.stack(_runs(solid))
    y, left, right = runs[:, np.lexsort(runs)]
    first = np.ones(len(y), np.bool_)
    first[1:] = (np.diff(y) != 1) | (np.diff(left) != 0) | (np.diff(right) != 0)
    return np.column_stack([left[first], y[first], right[first], y[np.roll(first, -1)] + 1])


def exits_from_openings(down: Array, right: Array) -> Array:
    """The array `exits` of a maze, from two boolean arrays such as `Maze.openings` gives.

    `down` says where the way down from a cell is open, and has the shape (height - 1, width). `right` says where the
    way to the right is open, and has the shape (height, width - 1).
    """
    exits = np.zeros((len(right), down.shape[1]), np.uint8)
    exits[:-1] |= down * np.uint8(DOWN)
    exits[1:] |= down * np.uint8(UP)
    exits[:, :-1] |= right * np.uint8(RIGHT)
    exits[:, 1:] |= right * np.uint8(LEFT)
    return exits


def exits_around(solid: Array) -> Array:
    """The array `exits` of a maze whose only walls are its solid cells."""
    free = ~solid
    return exits_from_openings(free[:-1] & free[1:], free[:, :-1] & free[:, 1:])


def cells_where(flags: Array) -> tuple[Cell, ...]:
    y, x = np.nonzero(flags)
    return tuple(zip(x.tolist(), y.tolist(), strict=True))
