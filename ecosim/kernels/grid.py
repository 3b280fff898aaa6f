"""A spatial grid of points, made by a counting sort, and the search for the nearest point on it.

A point's index is where it was in the array that the grid was built from, and its rank is where it is in the grid.

A search costs little arithmetic, and most of its time goes on mispredicted branches. So cells are tall, which leaves
few rows to visit. Where there are no walls, points are tested eight at a time, even past the end of a row: testing one
too many does no harm.
"""

import math

import numpy as np

from ecosim.compiler.kernel import Array, kernel, no_allocation, not_inlined, signed, span, subroutine, unsigned
from ecosim.kernels.line_of_sight import horizon, in_sight
from ecosim.kernels.rng import uniform
from ecosim.kernels.simd import LANES, closest
from ecosim.kernels.walls import WallGrid, Walls, cell_of

Grid = tuple[Array, Array, Array, float, float, float, int, int]
"""What `build_grid` returns.

It holds the points in cell order, followed by eight of NaN; the index that each had; where each cell begins; the grid's
left and top edges; its columns per unit of length; and its numbers of columns and rows.
"""
# The last five members of a grid.
GridGeometry = tuple[float, float, float, int, int]

# A value for each rank, and the largest that a search accepts. For None, numba compiles a search without the test.
ValueLimit = tuple[Array, float] | None

# A cell's height over its width.
CELL_ASPECT = 4.0


@subroutine
def _extent(points: Array) -> tuple[float, float, float, float]:
    """The left, top, width and height of the rectangle that holds the points."""
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for index in span(0, len(points)):
        x, y = points[index, 0], points[index, 1]
        left, right = (x if x < left else left), (x if x > right else right)
        top, bottom = (y if y < top else top), (y if y > bottom else bottom)
    return left, top, right - left, bottom - top


@subroutine
def max_cells(count: int, per_cell: float) -> int:
    """How long `starts` must be for `fill_grid`, however the points lie."""
    return int(3 * count / per_cell) + 16


@no_allocation
def fill_grid(
    points: Array, per_cell: float, ranks: Array, ordered: Array, order: Array, starts: Array
) -> GridGeometry:
    """Like `build_grid`, but into existing arrays that are large enough. `ranks` gets each point's rank."""
    count, cells = len(points), ranks  # it holds each point's cell until its rank is known
    left, top, width, height = _extent(points)
    per_unit, columns, rows = 1.0, 1, 1
    if 1e-100 < width + height < 1e100:
        share = per_cell / count
        per_unit = 1 / max(math.sqrt(width * height * share / CELL_ASPECT), width * share, height * share / CELL_ASPECT)
        columns, rows = int(width * per_unit) + 1, int(height * per_unit / CELL_ASPECT) + 1
    else:
        left = top = 0.0
    for cell in span(0, columns * rows + 1):
        starts[cell] = 0
    for index in span(0, count):
        row = cell_of(points[index, 1] - top, per_unit / CELL_ASPECT, rows)
        cells[index] = row * columns + cell_of(points[index, 0] - left, per_unit, columns)
        starts[cells[index]] += 1
    total = unsigned(0)
    for cell in span(0, columns * rows + 1):
        total += starts[cell]
        starts[cell] = total
    for back in span(0, count):
        index = unsigned(count - 1) - back
        cell = cells[index]
        rank = starts[cell] = ranks[index] = starts[cell] - unsigned(1)
        order[rank], ordered[rank, 0], ordered[rank, 1] = index, points[index, 0], points[index, 1]
    for rank in range(count, count + LANES):
        ordered[rank, 0] = ordered[rank, 1] = np.nan
    return left, top, per_unit, columns, rows


@kernel
def build_grid(points: Array, per_cell: float) -> Grid:
    """Sort points into cells that hold about `per_cell` each, keeping their order within a cell."""
    count = len(points)
    ranks, order, ordered = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty((count + LANES, 2))
    starts = np.empty(max_cells(count, per_cell), np.uint32)
    left, top, per_unit, columns, rows = fill_grid(points, per_cell, ranks, ordered, order, starts)
    return ordered, order, starts, left, top, per_unit, columns, rows


@subroutine
def jittered(key: int, entity: int, x: float, y: float) -> tuple[float, float]:
    """Move a point by a tiny random offset. Of several on one spot, a search would otherwise always find the first."""
    offset = 2e-11 * (uniform(key, entity, -1) - 0.5)
    return x + offset, y + 0.618 * offset


@subroutine
def rows_near(grid: Grid, y: float, reach: float) -> range:
    """The grid's rows within `reach` of y."""
    top, per_unit, rows = grid[4], grid[5] / CELL_ASPECT, grid[7]
    return span(cell_of(y - reach - top, per_unit, rows), cell_of(y + reach - top, per_unit, rows) + 1)


@subroutine
def ranks_near(grid: Grid, row: int, x: float, reach: float) -> tuple[int, int]:
    """The first and the end rank of the points in one row of the grid that may be within `reach` of x."""
    _, _, starts, left, _, per_unit, columns, _ = grid
    first = signed(row) * columns
    begin = unsigned(first + cell_of(x - reach - left, per_unit, columns))
    end = unsigned(first + cell_of(x + reach - left, per_unit, columns) + 1)
    return unsigned(starts[begin]), unsigned(starts[end])


@subroutine
def _scan_among_walls(
    grid: Grid,
    walls: WallGrid,
    value_limit: ValueLimit,
    own_rank: int,
    x: float,
    y: float,
    searched: float,
    reach: float,
) -> int:
    points = grid[0]
    found, minimum = -1, reach * reach
    for row in rows_near(grid, y, reach):
        first, end = ranks_near(grid, row, x, reach)
        for rank in span(first, end):
            dx, dy = points[rank, 0] - x, points[rank, 1] - y
            squared = dx * dx + dy * dy
            if not (searched * searched <= squared < minimum) or signed(rank) == own_rank:
                continue
            if value_limit is not None and not value_limit[0][rank] <= value_limit[1]:
                continue
            if in_sight(walls, x, y, dx, dy):
                found, minimum = signed(rank), squared
    return found


@subroutine
def bits_of(number: float) -> int:
    """The bits of a float. For numbers from 0 up, they sort as the numbers do."""
    return unsigned(np.float64(number).view(np.uint64))


@subroutine
def _scan_without_walls(grid: Grid, value_limit: ValueLimit, own_rank: int, x: float, y: float, reach: float) -> int:
    """Test eight points at a time. It visits two rows even if one would do, which saves a branch."""
    rows, chunk = rows_near(grid, y, reach), unsigned(0)
    limit = minimum = bits_of(reach * reach)
    for row in span(rows.start, max(rows.stop, rows.start + unsigned(2))):
        first, end = ranks_near(grid, min(signed(row), grid[7] - 1), x, reach)
        while True:
            key = closest(grid[0], first, own_rank, x, y, value_limit)
            chunk, minimum = (first if key < minimum else chunk), min(key, minimum)
            first += unsigned(LANES)
            if first >= end:
                break
    return signed(chunk + (minimum & unsigned(LANES - 1))) | -signed(minimum == limit)


@subroutine
def _scan(
    grid: Grid, walls: Walls, value_limit: ValueLimit, own_rank: int, x: float, y: float, searched: float, reach: float
) -> int:
    """The rank of the nearest point within `reach`, or -1. Those nearer than `searched` are known to be hidden."""
    if walls is None:
        return _scan_without_walls(grid, value_limit, own_rank, x, y, reach)
    return _scan_among_walls(grid, walls, value_limit, own_rank, x, y, searched, reach)


@not_inlined
def _search_outwards(
    grid: Grid, walls: Walls, value_limit: ValueLimit, own_rank: int, x: float, y: float, reach: float
) -> int:
    """Search in circles that double in size, for a reach that covers many cells."""
    _, _, _, left, top, per_unit, columns, rows = grid
    whole = abs(x - left) + abs(y - top) + (columns + CELL_ASPECT * rows) / per_unit
    # A grid of one cell says nothing about where its points are.
    radius = reach if columns * rows == 1 else min(CELL_ASPECT / per_unit, reach)
    searched, rounds = 0.0, 0
    while True:
        found, rounds = _scan(grid, walls, value_limit, own_rank, x, y, searched, radius), rounds + 1
        # An observer that is walled in would otherwise try the line to every point within reach.
        if walls is not None and found < 0 and rounds == 2 and reach > 2 * radius:
            reach = horizon(walls, x, y, min(reach, whole))
        if found >= 0 or not radius < min(reach, whole):
            return found
        searched, radius = radius, min(2 * radius, reach)


@subroutine
def tie_breaking_offset(key: int) -> tuple[float, float]:
    """A tiny random offset for the centre of a search, which settles ties whatever the order of the points."""
    return 1e-10 * (uniform(key, 0, 0) - 0.5), 1e-10 * (uniform(key, 0, 1) - 0.5)


@subroutine
def find_nearest(
    grid: Grid, walls: Walls, value_limit: ValueLimit, own_rank: int, x: float, y: float, reach: float
) -> int:
    """The index of the nearest point within `reach` and in sight, or -1. The point at `own_rank` is left out."""
    if len(grid[1]) == 0:
        return -1
    reach += 1e-10  # for the offsets that settle ties
    if reach * grid[5] > CELL_ASPECT:
        found = _search_outwards(grid, walls, value_limit, own_rank, x, y, reach)
    else:
        found = _scan(grid, walls, value_limit, own_rank, x, y, 0.0, reach)
    return int(signed(grid[1][found]) | (found >> 63))  # -1 stays -1, with no branch
