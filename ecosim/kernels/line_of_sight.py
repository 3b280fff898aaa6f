"""What walls hide."""

import math

from ecosim.compiler.kernel import rarely_called, subroutine
from ecosim.kernels.walls import MISS, Edge, WallGrid, first_edge

# A slit narrower than this many radians counts as shut.
SLIT = 1e-7
MOST_EDGES = 64


@rarely_called
def _blocker(walls: WallGrid, x: float, y: float, dx: float, dy: float) -> tuple[float, Edge]:
    """Like `first_edge` for a long line, which is followed a cell at a time so that a near wall spares the rest."""
    _, _, _, per_unit, columns, rows = walls
    pieces = int(min(max(abs(dx), abs(dy)) * per_unit, columns + rows)) + 1
    dx, dy = dx / pieces, dy / pieces
    for piece in range(pieces):
        share, edge = first_edge(walls, x + piece * dx, y + piece * dy, dx, dy, 0.0)
        if share <= 1.0:
            return (piece + share) / pieces, edge
    return MISS, (0.0, 0.0, 0.0, 0.0)


@subroutine
def in_sight(walls: WallGrid, x: float, y: float, dx: float, dy: float) -> bool:
    return _blocker(walls, x, y, dx, dy)[0] > 1.0


@rarely_called
def horizon(walls: WallGrid, x: float, y: float, reach: float) -> float:
    """A distance beyond which nothing is in sight, if walls stand all round within `reach`; or else `reach`.

    It turns once about, each time looking just past the end of the wall that it last met.
    """
    dx, dy, furthest = 1.0, 0.0, 0.0
    for _ in range(MOST_EDGES):
        scale = reach / math.sqrt(dx * dx + dy * dy)
        share, (ax, ay, bx, by) = _blocker(walls, x, y, dx * scale, dy * scale)
        ax, ay, bx, by = ax - x, ay - y, bx - x, by - y
        end_x, end_y = (bx, by) if ax * by > ay * bx else (ax, ay)
        if share > 1.0 or not (dx * end_y > dy * end_x and dx * (ay + by - end_y) <= dy * (ax + bx - end_x)):
            break
        furthest = max(furthest, share * reach, math.sqrt(end_x * end_x + end_y * end_y))
        if dy < 0 <= end_y:
            return min(furthest + 1e-6, reach)
        dx, dy = end_x - SLIT * end_y, end_y + SLIT * end_x
    return reach
