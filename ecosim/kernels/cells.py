"""The field as a torus of cells: squares of one tile, whose values are kept in arrays that are indexed [x, y].

A choice among a cell's four sides is a number with a bit for each, so `&` gives the sides that two choices share.
"""

import numpy as np

from ecosim.compiler.kernel import Array, checked, kernel, signed, span, subroutine, unsigned
from ecosim.kernels.rng import shuffled
from ecosim.kernels.walls import cell_of

Cell = tuple[int, int]

ALL_SIDES = 0b1111

_SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
# For each choice of sides, twelve steps, since one, two, three or four sides can all share twelve equally.
_STEPS = np.array(
    [
        np.resize([step for side, step in enumerate(_SIDES) if sides >> side & 1] or [(0, 0)], (12, 2))
        for sides in range(ALL_SIDES + 1)
    ],
    np.int8,
)


@checked
def cell_at(layer: Array, points: Array, row: int) -> Cell:
    """The cell that one of the points is in, or the nearest if it is off the field."""
    width, height = layer.shape
    return unsigned(cell_of(points[row, 0], 1.0, width)), unsigned(cell_of(points[row, 1], 1.0, height))


@checked
def move_to(points: Array, row: int, cell: Cell) -> None:
    """Put one of the points in the middle of a cell."""
    points[row, 0], points[row, 1] = signed(cell[0]) + 0.5, signed(cell[1]) + 0.5


@subroutine
def _round_the_edge(index: int, step: int, cells: int) -> int:
    moved = unsigned(signed(index) + step)
    return moved if moved < unsigned(cells) else unsigned((step >> 63) & (cells - 1))


@subroutine
def beside(layer: Array, cell: Cell, dx: int, dy: int) -> Cell:
    """One of the eight cells around a cell: `dx` and `dy` are each -1, 0 or 1."""
    width, height = layer.shape
    return _round_the_edge(cell[0], dx, width), _round_the_edge(cell[1], dy, height)


@subroutine
def sides_below(layer: Array, cell: Cell, limit: float) -> int:
    """The sides on which the next cell's value is below a limit."""
    if unsigned(cell[0]) >= unsigned(layer.shape[0]) or unsigned(cell[1]) >= unsigned(layer.shape[1]):
        raise IndexError("the cell is not on the field")
    (x, y), (right, down), (left, up) = cell, beside(layer, cell, 1, 1), beside(layer, cell, -1, -1)
    across = (layer[right, y] < limit) + 4 * (layer[left, y] < limit)
    return across + 2 * (layer[x, down] < limit) + 8 * (layer[x, up] < limit)


@subroutine
def step_to_any(layer: Array, cell: Cell, sides: int, chance: float) -> Cell:
    """The next cell on the one of these sides that a chance below 1 picks. With no sides it is the same cell."""
    sides, pick = unsigned(sides & ALL_SIDES), min(unsigned(int(chance * 12)), unsigned(11))
    return beside(layer, cell, _STEPS[sides, pick, 0], _STEPS[sides, pick, 1])


@kernel
def headcount(layer: Array, points: Array) -> Array:
    """An array as large as the layer, of how many of the points are in each cell."""
    counts = np.zeros(layer.shape, np.int32)
    for row in span(0, len(points)):
        counts[cell_at(layer, points, row)] += 1
    return counts


@kernel
def occupants(key: int, layer: Array, points: Array) -> tuple[Array, Array]:
    """The points of each cell, queued in a random order: the first row in each cell, and the row after each row.

    -1 stands for none, and the row after -1 is -1.
    """
    first, after = np.full(layer.shape, -1, np.int32), np.full(len(points) + 1, -1, np.int32)
    for row in shuffled(key, len(points)):
        cell = cell_at(layer, points, row)
        after[row], first[cell] = first[cell], row
    return first, after
