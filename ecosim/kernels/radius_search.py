"""Finding every point within a radius, in a plain arena or on a torus, which is an arena whose opposite edges meet."""

import numpy as np

from ecosim.compiler.kernel import Array, bounds_checked, kernel, signed, span, subroutine, unsigned
from ecosim.kernels.bits import count_ones
from ecosim.kernels.grid import Grid, build_grid, ranks_near, rows_near
from ecosim.kernels.simd import WINDOW, inside

# The width and height of an arena that wraps round, or None for one that does not.
Torus = tuple[float, float] | None

# The grid; the points, as they are now; the radius; how far the grid is searched; the torus's width and height, which
# are infinite if there is none; room for the indices, and the offsets along x and y, that one search finds.
Neighbourhood = tuple[Grid, Array, float, float, float, float, Array, Array, Array]

PER_CELL = 1.0


@subroutine
def with_margin(distance: float) -> float:
    """How far to search the grid. The margin covers rounding and jitter, so the test of distance alone decides."""
    return distance * (1 + 1e-9) + 1e-9


@subroutine
def wrapped(coordinate: float, side: float) -> float:
    """Wrap a coordinate on a torus, so that it is from 0 up to `side`."""
    return coordinate if 0 <= coordinate < side else coordinate % side


@kernel
def neighbourhood(points: Array, radius: float, torus: Torus, slack: float) -> Neighbourhood:
    """Prepare to find `neighbours` among these points, each of which may move by up to `slack` in the meantime.

    `torus` is the width and height of an arena that wraps round, or None. On a torus, the points and the centres of the
    searches must be inside the arena.
    """
    width, height = (np.inf, np.inf) if torus is None else (float(torus[0]), float(torus[1]))
    reach = with_margin(radius + slack)
    found, offset_x, offset_y = np.empty(len(points), np.uint32), np.empty(len(points)), np.empty(len(points))
    return build_grid(points, PER_CELL), points, float(radius), reach, width, height, found, offset_x, offset_y


@subroutine
def shortest_offset(offset: float, side: float) -> float:
    """An offset along one axis of a torus, taken the shorter way round."""
    return offset - side * np.rint(offset * (1 / side))


@subroutine
def _collect(near: Neighbourhood, ranks: range, x: float, y: float, but: int, wraps: bool, count: int) -> int:
    """Append the near points among these ranks. Each is written and then kept or not, which needs no branch."""
    grid, points, radius, _, width, height, found, offset_x, offset_y = near
    for rank in ranks:
        index = grid[1][rank]
        dx, dy = points[index, 0] - x, points[index, 1] - y
        if wraps:
            dx, dy = shortest_offset(dx, width), shortest_offset(dy, height)
        found[count], offset_x[count], offset_y[count] = index, dx, dy
        count += unsigned((dx * dx + dy * dy <= radius * radius) & (index != but))
    return count


@subroutine
def _periodic_image(coordinate: float, reach: float, side: float) -> float:
    """The second centre from which a search that crosses an edge must look. It is the same if no edge is crossed."""
    if side == np.inf:
        return coordinate
    return coordinate + side if coordinate < reach else coordinate - side if coordinate + reach > side else coordinate


@subroutine
def neighbours(near: Neighbourhood, x: float, y: float, but: int) -> range:
    """Find the points within the radius of (x, y), and return a range with which `neighbour` gives each.

    `but` is the index of a point to leave out, or -1. The neighbourhood keeps the result until its next search, so each
    thread needs a neighbourhood of its own.
    """
    grid, _, _, reach, width, height, _, _, _ = near
    image_x, image_y, count = _periodic_image(x, reach, width), _periodic_image(y, reach, height), unsigned(0)
    if image_x == x and image_y == y:
        for row in rows_near(grid, y, reach):
            count = _collect(near, span(*ranks_near(grid, row, x, reach)), x, y, but, False, count)
        return span(0, count)
    # The second stretch of each axis begins no sooner than the first ends, so that no point is met twice.
    upper, lower = rows_near(grid, min(y, image_y), reach), rows_near(grid, max(y, image_y), reach)
    for rows in (upper, span(max(lower.start, upper.stop), lower.stop)):
        for row in rows:
            begin, end = ranks_near(grid, row, min(x, image_x), reach)
            count = _collect(near, span(begin, end), x, y, but, True, count)
            if image_x != x:
                begin, last = ranks_near(grid, row, max(x, image_x), reach)
                count = _collect(near, span(max(begin, end), last), x, y, but, True, count)
    return span(0, count)


@subroutine
def _window(grid: Grid, first: int, end: int, x: float, y: float, radius: float, own_rank: int) -> int:
    """A bit for each of the `WINDOW` ranks from `first` on. It is set for a neighbour whose rank is below `end`."""
    wanted = (1 << min(end - first, WINDOW)) - 1
    own = 1 << signed(min(unsigned(own_rank - first), unsigned(WINDOW)))
    return int(inside(grid[0], first, x, y, radius) & wanted & ~own)


@subroutine
def count_in_grid(grid: Grid, x: float, y: float, radius: float, own_rank: int) -> int:
    """How many of the grid's points are within the radius of (x, y), leaving out the one at `own_rank`.

    It reads the grid's own copy of the points, which must be followed by room for `WINDOW` more.
    """
    reach, count = with_margin(radius), 0
    for row in rows_near(grid, y, reach):
        first, end = ranks_near(grid, row, x, reach)
        for start in range(signed(first), signed(end), WINDOW):
            count += count_ones(_window(grid, start, signed(end), x, y, radius, own_rank))
    return count


@subroutine
def collect_in_grid(
    grid: Grid, x: float, y: float, radius: float, own_rank: int, found: Array, offset_x: Array, offset_y: Array
) -> int:
    """Like `count_in_grid`, but also write the index of each point and the offset to it, as `neighbours` does."""
    points, reach, count = grid[0], with_margin(radius), unsigned(0)
    for row in rows_near(grid, y, reach):
        first, end = ranks_near(grid, row, x, reach)
        for start in range(signed(first), signed(end), WINDOW):
            bits = _window(grid, start, signed(end), x, y, radius, own_rank)
            while bits:
                rank = unsigned(start + count_ones(~bits & (bits - 1)))
                found[count], offset_x[count], offset_y[count] = grid[1][rank], points[rank, 0] - x, points[rank, 1] - y
                count, bits = count + unsigned(1), bits & (bits - 1)
    return signed(count)


@bounds_checked
def neighbour(near: Neighbourhood, each: int) -> tuple[int, float, float]:
    """One of the points that `neighbours` found: its index, and the shortest offset to it along x and y."""
    return near[6][each], near[7][each], near[8][each]


@kernel
def pairs_within(near: Neighbourhood, centres: Array, same: bool, max_pairs: int) -> tuple[Array, Array, Array, bool]:
    """Search from each of the centres, and return the centre's row, the neighbour's row and the offset of every pair.

    The last value is False, and the arrays are empty, if there are more than `max_pairs`. `same` says that the centres
    are the neighbourhood's own points.
    """
    total = 0
    for centre in range(len(centres)):
        total += len(neighbours(near, centres[centre, 0], centres[centre, 1], centre if same else -1))
        if total > max_pairs:
            return np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 2)), False
    rows, others, offsets, pair = np.empty(total, np.int64), np.empty(total, np.int64), np.empty((total, 2)), 0
    for centre in range(len(centres)):
        for each in neighbours(near, centres[centre, 0], centres[centre, 1], centre if same else -1):
            rows[pair] = centre
            others[pair], offsets[pair, 0], offsets[pair, 1] = neighbour(near, each)
            pair += 1
    return rows, others, offsets, True
