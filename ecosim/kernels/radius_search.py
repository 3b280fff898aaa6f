"""Every point within a radius, on a plain field or on a torus, whose opposite edges meet."""

import numpy as np

from ecosim.compiler.kernel import Array, checked, kernel, span, subroutine, unsigned
from ecosim.kernels.grid import Grid, build_grid, places_near, rows_near

# The width and height of a field that wraps round, or None for one that does not.
Torus = tuple[float, float] | None

# The grid; the points, as they are now; the radius; how far the grid is searched; the torus's width and height, which
# are infinite if there is none; room for the indices, and the offsets along x and y, that one search finds.
Neighbourhood = tuple[Grid, Array, float, float, float, float, Array, Array, Array]

PER_CELL = 1.0


@subroutine
def wrapped(coordinate: float, side: float) -> float:
    """A coordinate on a torus, brought back to between 0 and `side`."""
    return coordinate if 0 <= coordinate < side else coordinate % side


@kernel
def neighbourhood(points: Array, radius: float, torus: Torus, slack: float) -> Neighbourhood:
    """Prepare to find `neighbours` among points, each of which may move up to `slack` in the meantime.

    On a torus the points, and the places that are searched from, must be on the field.
    """
    width, height = (np.inf, np.inf) if torus is None else (float(torus[0]), float(torus[1]))
    # The margin is for rounding, so that the test of distance alone decides who is a neighbour.
    reach = (radius + slack) * (1 + 1e-9) + 1e-9
    found, along_x, along_y = np.empty(len(points), np.uint32), np.empty(len(points)), np.empty(len(points))
    return build_grid(points, PER_CELL), points, float(radius), reach, width, height, found, along_x, along_y


@subroutine
def shortest(offset: float, side: float) -> float:
    """An offset along one axis of a torus, taken the shorter way round."""
    return offset - side * np.rint(offset * (1 / side))


@subroutine
def _collect(near: Neighbourhood, places: range, x: float, y: float, but: int, wraps: bool, count: int) -> int:
    """Each point is written down, and kept only if it is near: a branch here would often be mispredicted."""
    grid, points, radius, _, width, height, found, along_x, along_y = near
    for place in places:
        index = grid[1][place]
        dx, dy = points[index, 0] - x, points[index, 1] - y
        if wraps:
            dx, dy = shortest(dx, width), shortest(dy, height)
        found[count], along_x[count], along_y[count] = index, dx, dy
        count += unsigned((dx * dx + dy * dy <= radius * radius) & (index != but))
    return count


@subroutine
def _image(coordinate: float, reach: float, side: float) -> float:
    """Where else a search that crosses an edge must look from. It is the same place if none is crossed."""
    if side == np.inf:
        return coordinate
    return coordinate + side if coordinate < reach else coordinate - side if coordinate + reach > side else coordinate


@subroutine
def neighbours(near: Neighbourhood, x: float, y: float, but: int) -> range:
    """Find the points within the radius of (x, y), `but` the one of this index, or -1. `neighbour` gives each.

    The neighbourhood keeps them until its next search, so each thread needs its own.
    """
    grid, _, _, reach, width, height, _, _, _ = near
    image_x, image_y, count = _image(x, reach, width), _image(y, reach, height), unsigned(0)
    if image_x == x and image_y == y:
        for row in rows_near(grid, y, reach):
            count = _collect(near, span(*places_near(grid, row, x, reach)), x, y, but, False, count)
        return span(0, count)
    # The second stretch of each axis begins no sooner than the first ends, so that no point is met twice.
    upper, lower = rows_near(grid, min(y, image_y), reach), rows_near(grid, max(y, image_y), reach)
    for rows in (upper, span(max(lower.start, upper.stop), lower.stop)):
        for row in rows:
            begin, end = places_near(grid, row, min(x, image_x), reach)
            count = _collect(near, span(begin, end), x, y, but, True, count)
            if image_x != x:
                begin, last = places_near(grid, row, max(x, image_x), reach)
                count = _collect(near, span(max(begin, end), last), x, y, but, True, count)
    return span(0, count)


@checked
def neighbour(near: Neighbourhood, each: int) -> tuple[int, float, float]:
    """One of those that `neighbours` found: its index, and the shortest way to it."""
    return near[6][each], near[7][each], near[8][each]


@kernel
def pairs_within(near: Neighbourhood, seekers: Array, same: bool, most: int) -> tuple[Array, Array, Array, bool]:
    """The seeker, neighbour and offset of each pair, and whether they were no more than `most`; if not, none.

    `same` says that the seekers are the neighbourhood's own points.
    """
    total = 0
    for seeker in range(len(seekers)):
        total += len(neighbours(near, seekers[seeker, 0], seekers[seeker, 1], seeker if same else -1))
        if total > most:
            return np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 2)), False
    rows, others, offsets, pair = np.empty(total, np.int64), np.empty(total, np.int64), np.empty((total, 2)), 0
    for seeker in range(len(seekers)):
        for each in neighbours(near, seekers[seeker, 0], seekers[seeker, 1], seeker if same else -1):
            rows[pair] = seeker
            others[pair], offsets[pair, 0], offsets[pair, 1] = neighbour(near, each)
            pair += 1
    return rows, others, offsets, True
