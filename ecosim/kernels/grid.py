"""Who is near whom: a grid of points made by a counting sort, and the searches on it."""

import math

import numpy as np

from ecosim.kernels.chance import uniform
from ecosim.kernels.compiler import Array, kernel, subroutine
from ecosim.kernels.walls import Walls, cell_of, first_hit

# The points in cell order; the index that each had; where each cell begins; the grid's left and top edges;
# cells per unit of length; columns; rows.
Grid = tuple[Array, Array, Array, float, float, float, int, int]


@kernel
def build_grid(points: Array, per_cell: float) -> Grid:
    """Sort points into square cells that hold about `per_cell` each, keeping their order within a cell."""
    count = len(points)
    left = top = np.inf
    right = bottom = -np.inf
    for index in range(count):
        x, y = points[index, 0], points[index, 1]
        left, right = (x if x < left else left), (x if x > right else right)
        top, bottom = (y if y < top else top), (y if y > bottom else bottom)
    width, height = right - left, bottom - top
    per_unit, columns, rows = 1.0, 1, 1
    if 1e-100 < width + height < 1e100:
        share = per_cell / count
        per_unit = 1 / max(math.sqrt(width * height * share), max(width, height) * share)
        columns, rows = int(width * per_unit) + 1, int(height * per_unit) + 1
    else:
        left = top = 0.0
    cells = np.empty(count, np.uint32)
    for index in range(count):
        row = cell_of(points[index, 1] - top, per_unit, rows)
        cells[index] = row * columns + cell_of(points[index, 0] - left, per_unit, columns)
    starts = np.zeros(columns * rows + 1, np.uint32)
    for cell in cells:
        starts[cell] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total
    order, ordered = np.empty(count, np.uint32), np.empty((count, 2))
    for index in range(count - 1, -1, -1):
        starts[cells[index]] -= 1
        place = starts[cells[index]]
        order[place], ordered[place, 0], ordered[place, 1] = index, points[index, 0], points[index, 1]
    return ordered, order, starts, left, top, per_unit, columns, rows


@subroutine
def cells_near(grid: Grid, x: float, y: float, reach: float) -> tuple[int, int, int]:
    """The cells within `reach` along each axis: the first cell of the first and last rows, and their length."""
    _, _, _, left, top, per_unit, columns, rows = grid
    first = cell_of(x - reach - left, per_unit, columns)
    length = cell_of(x + reach - left, per_unit, columns) - first + 1
    first_row, last_row = cell_of(y - reach - top, per_unit, rows), cell_of(y + reach - top, per_unit, rows)
    return first_row * columns + first, last_row * columns + first, max(length, 0)


@subroutine
def nearest(grid: Grid, ids: Array, walls: Walls, key: int, seeker: int, x: float, y: float, reach: float) -> int:
    """The index of the nearest point within `reach` that is not the seeker and not behind a wall, or -1.

    Equally near points draw lots.
    """
    points, order, starts, _, _, per_unit, columns, rows = grid
    # A long reach is searched outwards, since the nearest point is seldom far.
    radius = min(reach, 2.0 / per_unit)
    while True:
        cell, last, length = cells_near(grid, x, y, radius)
        if length == columns and last - cell == (rows - 1) * columns:
            radius = reach
        found, least = -1, radius * radius
        while cell <= last:
            for place in range(starts[cell], starts[cell + length]):
                dx, dy = points[place, 0] - x, points[place, 1] - y
                squared = dx * dx + dy * dy
                if not squared <= least:
                    continue
                index = np.int64(order[place])
                if ids[index] == seeker:
                    continue
                tied = squared == least and found >= 0
                if tied and uniform(key, seeker, ids[index]) < uniform(key, seeker, ids[found]):
                    continue
                if len(walls[0]) == 0 or first_hit(walls, x, y, dx, dy, 0.0)[0] > 1.0:
                    found, least = int(index), squared
            cell += columns
        if found >= 0 or not radius < reach:
            return found
        radius = min(reach, 2.0 * radius)
