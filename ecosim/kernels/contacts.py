"""Which circles overlap, gathered into clusters that can be pushed apart independently."""

import numpy as np

from ecosim.kernels.compiler import Array, kernel, subroutine
from ecosim.kernels.grid import Grid, cells_near

# Circles that were pushed exactly apart must not count as overlapping again through rounding.
TIGHT = 1 - 1e-9
# A circle that overlaps this many others is in a pile. Listing every pair of a pile takes quadratic time.
PILE = 24
PILE_GROUP = 32


@subroutine
def _smaller_neighbours(grid: Grid, radius: Array, place: int, found: Array) -> int:
    """Write the places of the smaller circles that overlap the one at `place`, as many as `found` holds.

    The larger of each pair does the looking, so one giant does not widen everyone's search.
    """
    points, order, starts, _, _, _, columns, _ = grid
    x, y, own = points[place, 0], points[place, 1], radius[order[place]]
    cell, last, length = cells_near(grid, x, y, 2 * own)
    count = 0
    while cell <= last:
        for other in range(np.int64(starts[cell]), np.int64(starts[cell + length])):
            dx, dy = points[other, 0] - x, points[other, 1] - y
            squared = dx * dx + dy * dy
            if (squared < 4 * own * own) & (other != place):
                theirs = radius[order[other]]
                smaller = theirs < own or (theirs == own and other < place)
                if smaller and squared < TIGHT * (own + theirs) * (own + theirs):
                    found[count] = other
                    count += 1
                    if count == len(found):
                        return count
        cell += columns
    return count


@kernel
def flag_overlapping(start: int, stop: int, grid: Grid, radius: Array, flags: Array) -> None:
    """Flag the places, in the grid's order, of the circles that overlap a smaller one."""
    found = np.empty(1, np.int64)
    for place in range(start, stop):
        flags[place] = _smaller_neighbours(grid, radius, place, found) > 0


@subroutine
def _root(link: Array, member: int) -> int:
    while link[member] != member:
        link[member] = link[link[member]]
        member = link[member]
    return member


@kernel
def touching_bodies(grid: Grid, radius: Array, flags: Array, batch: int) -> tuple[Array, Array]:
    """The indices of all overlapping circles, cluster by cluster, and the bounds of batches of them.

    A batch holds whole clusters: one, or as many as fit in `batch`. Only a pile is cut, into small groups.
    """
    order = grid[1]
    number = np.zeros(len(order), np.int32)  # from 1, for the places that overlap anything
    places, link = np.empty(len(order) + 1, np.int32), np.empty(len(order) + 1, np.int32)
    piled = np.zeros(len(order) + 1, np.bool_)
    found = np.empty(PILE + 1, np.int64)
    members = 0
    for place in range(len(order)):
        if not flags[place]:
            continue
        found[0] = place
        count = _smaller_neighbours(grid, radius, place, found[1:])
        for other in found[: count + 1]:
            if number[other] == 0:
                members += 1
                number[other], places[members], link[members] = members, other, members
            link[_root(link, number[other])] = _root(link, number[place])
        piled[number[place]] = count == PILE
    sizes, piles = np.zeros(members + 1, np.int64), np.zeros(members + 1, np.int64)
    for member in range(1, members + 1):
        sizes[_root(link, member)] += 1
        piles[_root(link, member)] += piled[member]
    bounds, cursor = np.zeros(members + 2, np.int64), np.zeros(members + 1, np.int64)
    batches = filled = 0
    for root in range(1, members + 1):
        if sizes[root] == 0:
            continue
        is_pile = sizes[root] > PILE_GROUP and piles[root] * PILE > 2 * sizes[root]
        if filled > bounds[batches] and (is_pile or filled + sizes[root] - bounds[batches] > batch):
            batches += 1
            bounds[batches] = filled
        cursor[root] = filled
        filled += sizes[root]
        while is_pile and bounds[batches] < filled:
            batches += 1
            bounds[batches] = min(bounds[batches - 1] + PILE_GROUP, filled)
    if filled > bounds[batches]:
        batches += 1
        bounds[batches] = filled
    indices = np.empty(members, np.int64)
    for member in range(1, members + 1):
        root = _root(link, member)
        indices[cursor[root]] = order[places[member]]
        cursor[root] += 1
    return indices, bounds[: batches + 1]
