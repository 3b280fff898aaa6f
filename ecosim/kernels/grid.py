"""Who is near whom: a grid of points made by a counting sort, and the searches on it.

A search costs little arithmetic and mostly mispredicted branches. So cells are tall, which leaves few rows
to visit, and points are tested a few at a time whether or not the row has ended: one too many does no harm.
"""

import math

import numpy as np

from ecosim.compiler.kernel import Array, in_place, kernel, rarely_called, signed, span, subroutine, unsigned
from ecosim.kernels.line_of_sight import horizon, in_sight
from ecosim.kernels.rng import uniform
from ecosim.kernels.simd import LANES, closest
from ecosim.kernels.walls import Walls, cell_of

# The points in cell order, then LANES of NaN; the index that each had; where each cell begins; the grid's left
# and top edges; columns per unit of length; columns; rows.
Grid = tuple[Array, Array, Array, float, float, float, int, int]
# The last five of those.
Layout = tuple[float, float, float, int, int]

# Only the points whose value, by place, is at most a limit. For None, numba compiles a search without the test.
Filter = tuple[Array, float] | None

TALL = 4.0
CHUNK = 3


@subroutine
def _extent(points: Array, axis: int) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for index in span(0, len(points)):
        value = points[index, axis]
        low, high = (value if value < low else low), (value if value > high else high)
    return low, high - low


@subroutine
def most_cells(count: int, per_cell: float) -> int:
    """How long `starts` must be for `fill_grid`, however the points lie."""
    return int(3 * count / per_cell) + 16


@in_place
def fill_grid(points: Array, per_cell: float, cells: Array, ordered: Array, order: Array, starts: Array) -> Layout:
    """`build_grid` into arrays that are at least as long as it would make them. `cells` is room to work in."""
    count = len(points)
    (left, width), (top, height) = _extent(points, 0), _extent(points, 1)
    per_unit, columns, rows = 1.0, 1, 1
    if 1e-100 < width + height < 1e100:
        share = per_cell / count
        per_unit = 1 / max(math.sqrt(width * height * share / TALL), width * share, height * share / TALL)
        columns, rows = int(width * per_unit) + 1, int(height * per_unit / TALL) + 1
    else:
        left = top = 0.0
    for cell in span(0, columns * rows + 1):
        starts[cell] = 0
    for index in span(0, count):
        row = cell_of(points[index, 1] - top, per_unit / TALL, rows)
        cells[index] = row * columns + cell_of(points[index, 0] - left, per_unit, columns)
        starts[cells[index]] += 1
    total = unsigned(0)
    for cell in span(0, columns * rows + 1):
        total += starts[cell]
        starts[cell] = total
    for back in span(0, count):
        index = unsigned(count - 1) - back
        starts[cells[index]] -= 1
        place = starts[cells[index]]
        order[place], ordered[place, 0], ordered[place, 1] = index, points[index, 0], points[index, 1]
    for place in range(count, count + LANES):
        ordered[place, 0] = ordered[place, 1] = np.nan
    return left, top, per_unit, columns, rows


@kernel
def build_grid(points: Array, per_cell: float) -> Grid:
    """Sort points into cells that hold about `per_cell` each, keeping their order within a cell."""
    count = len(points)
    cells, order, ordered = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty((count + LANES, 2))
    starts = np.empty(most_cells(count, per_cell), np.uint32)
    left, top, per_unit, columns, rows = fill_grid(points, per_cell, cells, ordered, order, starts)
    return ordered, order, starts, left, top, per_unit, columns, rows


@subroutine
def jittered(key: int, who: int, x: float, y: float) -> tuple[float, float]:
    """A point moved by a random hair. Of several on one spot, `nearest` would otherwise always find the first."""
    hair = 2e-11 * (uniform(key, who, -1) - 0.5)
    return x + hair, y + 0.618 * hair


@subroutine
def rows_near(grid: Grid, y: float, reach: float) -> range:
    """The grid's rows within `reach` of y."""
    top, per_unit, rows = grid[4], grid[5] / TALL, grid[7]
    return span(cell_of(y - reach - top, per_unit, rows), cell_of(y + reach - top, per_unit, rows) + 1)


@subroutine
def places_near(grid: Grid, row: int, x: float, reach: float) -> tuple[int, int]:
    """Where in the grid's points those of one row within `reach` of x begin and end."""
    _, _, starts, left, _, per_unit, columns, _ = grid
    first = signed(row) * columns
    begin = unsigned(first + cell_of(x - reach - left, per_unit, columns))
    end = unsigned(first + cell_of(x + reach - left, per_unit, columns) + 1)
    return unsigned(starts[begin]), unsigned(starts[end])


@subroutine
def _scan(grid: Grid, walls: Walls, only: Filter, own: int, x: float, y: float, tried: float, reach: float) -> int:
    """The place of the nearest point within `reach`, or -1. Those nearer than `tried` are known to be hidden."""
    points = grid[0]
    found, least = -1, reach * reach
    for row in rows_near(grid, y, reach):
        first, end = places_near(grid, row, x, reach)
        while True:
            for offset in span(0, CHUNK):
                place = first + offset
                dx, dy = points[place, 0] - x, points[place, 1] - y
                squared = dx * dx + dy * dy
                nearer = (squared < least) & (signed(place) != own)
                if only is not None and nearer:
                    nearer = only[0][place] <= only[1]
                if walls is not None and nearer:
                    nearer = squared >= tried * tried and in_sight(walls, x, y, dx, dy)
                found, least = (signed(place) if nearer else found), (squared if nearer else least)
            first += unsigned(CHUNK)
            if first >= end:
                break
    return found


@subroutine
def bits_of(number: float) -> int:
    return unsigned(np.float64(number).view(np.uint64))


@subroutine
def _scan_open_field(grid: Grid, only: Filter, own: int, x: float, y: float, reach: float) -> int:
    """`_scan` where there are no walls. It takes two rows even if one would do, which leaves no branch to guess."""
    rows, chunk = rows_near(grid, y, reach), unsigned(0)
    limit = least = bits_of(reach * reach)
    for row in span(rows.start, max(rows.stop, rows.start + unsigned(2))):
        first, end = places_near(grid, min(signed(row), grid[7] - 1), x, reach)
        while True:
            key = closest(grid[0], first, own, x, y, only)
            chunk, least = (first if key < least else chunk), min(key, least)
            first += unsigned(LANES)
            if first >= end:
                break
    return signed(chunk + (least & unsigned(LANES - 1))) | -signed(least == limit)


@rarely_called
def _search_outwards(grid: Grid, walls: Walls, only: Filter, own: int, x: float, y: float, reach: float) -> int:
    _, _, _, left, top, per_unit, columns, rows = grid
    whole = abs(x - left) + abs(y - top) + (columns + TALL * rows) / per_unit
    # A grid of one cell says nothing about where its points are.
    radius = reach if columns * rows == 1 else min(TALL / per_unit, reach)
    tried, rounds = 0.0, 0
    while True:
        found, rounds = _scan(grid, walls, only, own, x, y, tried, radius), rounds + 1
        # One who is walled in would otherwise try the line to every point within reach.
        if walls is not None and found < 0 and rounds == 2 and reach > 2 * radius:
            reach = horizon(walls, x, y, min(reach, whole))
        if found >= 0 or not radius < min(reach, whole):
            return found
        tried, radius = radius, min(2 * radius, reach)


@subroutine
def hair(key: int) -> tuple[float, float]:
    """A tiny random offset. A search that starts that far away settles ties whatever the points' order."""
    return 1e-10 * (uniform(key, 0, 0) - 0.5), 1e-10 * (uniform(key, 0, 1) - 0.5)


@subroutine
def search(grid: Grid, walls: Walls, only: Filter, own: int, x: float, y: float, reach: float) -> int:
    """The index of the nearest point within `reach` and in sight, or -1. The one at the place `own` is left out."""
    if len(grid[1]) == 0:
        return -1
    reach += 1e-10  # for the hair
    if reach * grid[5] > TALL:
        found = _search_outwards(grid, walls, only, own, x, y, reach)
    elif walls is None:
        found = _scan_open_field(grid, only, own, x, y, reach)
    else:
        found = _scan(grid, walls, only, own, x, y, 0.0, reach)
    return int(signed(grid[1][found]) | (found >> 63))  # -1 stays -1, with no branch
