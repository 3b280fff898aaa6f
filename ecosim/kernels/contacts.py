"""Which circles overlap, gathered into clusters that can be pushed apart independently."""

import numpy as np

from ecosim.compiler.kernel import Array, in_place, kernel, signed, span, subroutine, unsigned
from ecosim.kernels.grid import Grid, bits_of, places_near, rows_near
from ecosim.kernels.simd import LANES, closest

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
    points, order = grid[0], grid[1]
    x, y, own = points[place, 0], points[place, 1], radius[order[place]]
    count = 0
    for row in rows_near(grid, y, 2 * own):
        first, end = places_near(grid, row, x, 2 * own)
        for other in range(signed(first), signed(end)):
            dx, dy = points[other, 0] - x, points[other, 1] - y
            theirs = radius[order[other]]
            smaller = (theirs < own) | ((theirs == own) & (other < place))
            found[count] = other
            count += signed(smaller & (dx * dx + dy * dy < TIGHT * (own + theirs) * (own + theirs)))
            if count == len(found):
                return count
    return count


@in_place
def flag_crowded(start: int, stop: int, grid: Grid, radius: Array, flags: Array) -> None:
    """Flag the places, in the grid's order, of the circles that have another's centre within their diameter."""
    points, order = grid[0], grid[1]
    for place in span(start, stop):
        x, y, reach = points[place, 0], points[place, 1], 2 * radius[order[place]]
        least = limit = bits_of(reach * reach)
        for row in rows_near(grid, y, reach):
            first, end = places_near(grid, row, x, reach)
            while True:
                least = min(least, closest(points, first, place, x, y, None))
                first += unsigned(LANES)
                if first >= end or least < limit:
                    break
        flags[place] = least < limit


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
        if count == 0:
            continue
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
