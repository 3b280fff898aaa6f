"""Finding the circles that overlap, and gathering them into clusters that the physics plugin can push apart
independently.
"""

import numpy as np

from ecosim.compiler.kernel import Array, kernel, no_allocation, signed, span, subroutine, unsigned
from ecosim.kernels.grid import Grid, bits_of, ranks_near, rows_near
from ecosim.kernels.simd import LANES, closest

# Circles that were pushed exactly apart must not count as overlapping again through rounding.
OVERLAP_TOLERANCE = 1 - 1e-9
# A circle that overlaps this many others is in a pile. Listing every pair of a pile takes quadratic time.
PILE_CONTACTS = 24
PILE_BATCH_SIZE = 32


@subroutine
def _smaller_neighbours(grid: Grid, radius: Array, rank: int, found: Array) -> int:
    """Write the ranks of the smaller circles that overlap the one at `rank`, up to as many as `found` holds.

    The larger circle of each pair does the searching, so one giant does not widen everyone's search.
    """
    points, order = grid[0], grid[1]
    x, y, own = points[rank, 0], points[rank, 1], radius[order[rank]]
    count = 0
    for row in rows_near(grid, y, 2 * own):
        first, end = ranks_near(grid, row, x, 2 * own)
        for other in range(signed(first), signed(end)):
            dx, dy = points[other, 0] - x, points[other, 1] - y
            theirs = radius[order[other]]
            smaller = (theirs < own) | ((theirs == own) & (other < rank))
            found[count] = other
            count += signed(smaller & (dx * dx + dy * dy < OVERLAP_TOLERANCE * (own + theirs) * (own + theirs)))
            if count == len(found):
                return count
    return count


@no_allocation
def flag_crowded(start: int, stop: int, grid: Grid, radius: Array, flags: Array) -> None:
    """Flag each circle that has another's centre within its own diameter, as a first step of `touching_bodies`.

    It covers the ranks from `start` to `stop` of the grid, and `flags` is in the grid's order.
    """
    points, order = grid[0], grid[1]
    for rank in span(start, stop):
        x, y, reach = points[rank, 0], points[rank, 1], 2 * radius[order[rank]]
        minimum = limit = bits_of(reach * reach)
        for row in rows_near(grid, y, reach):
            first, end = ranks_near(grid, row, x, reach)
            while True:
                minimum = min(minimum, closest(points, first, rank, x, y, None))
                first += unsigned(LANES)
                if first >= end or minimum < limit:
                    break
        flags[rank] = minimum < limit


@subroutine
def _find_root(parent: Array, member: int) -> int:
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member


@kernel
def touching_bodies(grid: Grid, radius: Array, flags: Array, batch: int) -> tuple[Array, Array]:
    """Return the indices of all overlapping circles, cluster by cluster, and the bounds that cut them into batches.

    A batch holds whole clusters: one, or as many as fit in `batch` circles. Only a dense pile is cut into small groups.
    """
    order = grid[1]
    number = np.zeros(len(order), np.int32)  # from 1, for the ranks that overlap anything
    ranks, parent = np.empty(len(order) + 1, np.int32), np.empty(len(order) + 1, np.int32)
    piled = np.zeros(len(order) + 1, np.bool_)
    found = np.empty(PILE_CONTACTS + 1, np.int64)
    members = 0
    for rank in range(len(order)):
        if not flags[rank]:
            continue
        found[0] = rank
        count = _smaller_neighbours(grid, radius, rank, found[1:])
        if count == 0:
            continue
        for other in found[: count + 1]:
            if number[other] == 0:
                members += 1
                number[other], ranks[members], parent[members] = members, other, members
            parent[_find_root(parent, number[other])] = _find_root(parent, number[rank])
        piled[number[rank]] = count == PILE_CONTACTS
    sizes, piles = np.zeros(members + 1, np.int64), np.zeros(members + 1, np.int64)
    for member in range(1, members + 1):
        sizes[_find_root(parent, member)] += 1
        piles[_find_root(parent, member)] += piled[member]
    bounds, cursor = np.zeros(members + 2, np.int64), np.zeros(members + 1, np.int64)
    batches = filled = 0
    for root in range(1, members + 1):
        if sizes[root] == 0:
            continue
        is_pile = sizes[root] > PILE_BATCH_SIZE and piles[root] * PILE_CONTACTS > 2 * sizes[root]
        if filled > bounds[batches] and (is_pile or filled + sizes[root] - bounds[batches] > batch):
            batches += 1
            bounds[batches] = filled
        cursor[root] = filled
        filled += sizes[root]
        while is_pile and bounds[batches] < filled:
            batches += 1
            bounds[batches] = min(bounds[batches - 1] + PILE_BATCH_SIZE, filled)
    if filled > bounds[batches]:
        batches += 1
        bounds[batches] = filled
    indices = np.empty(members, np.int64)
    for member in range(1, members + 1):
        root = _find_root(parent, member)
        indices[cursor[root]] = order[ranks[member]]
        cursor[root] += 1
    return indices, bounds[: batches + 1]
