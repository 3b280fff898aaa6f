"""The arena as a grid of cells whose opposite edges meet. A cell is one tile, and a layer is indexed [x, y].

A set of a cell's four sides is a number with a bit for each side, so `&` gives the sides that two sets share.
"""

import numpy as np

from ecosim.compiler.kernel import Array, bounds_checked, kernel, signed, span, subroutine, unsigned
from ecosim.kernels.rng import shuffled
from ecosim.kernels.walls import cell_of

Cell = tuple[int, int]

ALL_SIDES = 0b1111
"""The set of all four sides of a cell."""

_SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
# For each set of sides, twelve steps, since one, two, three or four sides can all share twelve equally.
_STEPS = np.array(
    [
        np.resize([step for side, step in enumerate(_SIDES) if sides >> side & 1] or [(0, 0)], (12, 2))
        for sides in range(ALL_SIDES + 1)
    ],
    np.int8,
)


@bounds_checked
def cell_at(layer: Array, points: Array, row: int) -> Cell:
    """The cell that `points[row]` is in, or the nearest cell if that point is outside the arena."""
    width, height = layer.shape
    return unsigned(cell_of(points[row, 0], 1.0, width)), unsigned(cell_of(points[row, 1], 1.0, height))


@bounds_checked
def move_to(points: Array, row: int, cell: Cell) -> None:
    """Put `points[row]` in the middle of a cell."""
    points[row, 0], points[row, 1] = signed(cell[0]) + 0.5, signed(cell[1]) + 0.5


@subroutine
def _wrap_index(index: int, step: int, cells: int) -> int:
    moved = unsigned(signed(index) + step)
    return moved if moved < unsigned(cells) else unsigned((step >> 63) & (cells - 1))


@subroutine
def beside(layer: Array, cell: Cell, dx: int, dy: int) -> Cell:
    """One of the eight cells around a cell, wrapping at the edges. `dx` and `dy` are each -1, 0 or 1."""
    width, height = layer.shape
    return _wrap_index(cell[0], dx, width), _wrap_index(cell[1], dy, height)


@subroutine
def sides_below(layer: Array, cell: Cell, limit: float) -> int:
    """The set of sides on which the next cell's value is below `limit`, as a number with a bit for each side."""
    if unsigned(cell[0]) >= unsigned(layer.shape[0]) or unsigned(cell[1]) >= unsigned(layer.shape[1]):
        raise IndexError("the cell is outside the arena")
    (x, y), (right, down), (left, up) = cell, beside(layer, cell, 1, 1), beside(layer, cell, -1, -1)
    across = (layer[right, y] < limit) + 4 * (layer[left, y] < limit)
    return across + 2 * (layer[x, down] < limit) + 8 * (layer[x, up] < limit)


@subroutine
def step_to_any(layer: Array, cell: Cell, sides: int, chance: float) -> Cell:
    """The next cell on a random one of these sides. With no sides it is the same cell.

    `chance` is the random number that picks the side, from 0 up to 1.
    """
    sides, pick = unsigned(sides & ALL_SIDES), min(unsigned(int(chance * 12)), unsigned(11))
    return beside(layer, cell, _STEPS[sides, pick, 0], _STEPS[sides, pick, 1])


@kernel
def headcount(layer: Array, points: Array) -> Array:
    """Count the points in each cell, in a new array of the layer's shape."""
    counts = np.zeros(layer.shape, np.int32)
    for row in span(0, len(points)):
        counts[cell_at(layer, points, row)] += 1
    return counts


@kernel
def occupants(key: int, layer: Array, points: Array) -> tuple[Array, Array]:
    """Queue the points of each cell in a random order.

    It returns two arrays: the first row in each cell, and the row that comes after each row. -1 stands for none, and
    the row after -1 is -1.
    """
    first, after = np.full(layer.shape, -1, np.int32), np.full(len(points) + 1, -1, np.int32)
    for row in shuffled(key, len(points)):
        cell = cell_at(layer, points, row)
        after[row], first[cell] = first[cell], row
    return first, after
