"""Testing what walls hide from an observer."""

import math

from ecosim.compiler.kernel import not_inlined, subroutine
from ecosim.kernels.walls import MISS, Edge, WallGrid, first_edge

# A slit narrower than this many radians counts as shut.
MIN_GAP_ANGLE = 1e-7
MAX_EDGES = 64


@not_inlined
def _first_blocking_edge(walls: WallGrid, x: float, y: float, dx: float, dy: float) -> tuple[float, Edge]:
    """Like `first_edge`, for a long line. It follows the line a cell at a time, so a near wall ends the search."""
    _, _, _, per_unit, columns, rows = walls
    pieces = int(min(max(abs(dx), abs(dy)) * per_unit, columns + rows)) + 1
    dx, dy = dx / pieces, dy / pieces
    for piece in range(pieces):
        fraction, edge = first_edge(walls, x + piece * dx, y + piece * dy, dx, dy, 0.0)
        if fraction <= 1.0:
            return (piece + fraction) / pieces, edge
    return MISS, (0.0, 0.0, 0.0, 0.0)


@subroutine
def in_sight(walls: WallGrid, x: float, y: float, dx: float, dy: float) -> bool:
    return _first_blocking_edge(walls, x, y, dx, dy)[0] > 1.0


@not_inlined
def horizon(walls: WallGrid, x: float, y: float, reach: float) -> float:
    """A distance beyond which nothing is in sight, if walls stand all round within `reach`. Otherwise it is `reach`.

    It sweeps a full circle, each time looking just past the end of the wall that it last met.
    """
    dx, dy, furthest = 1.0, 0.0, 0.0
    for _ in range(MAX_EDGES):
        scale = reach / math.sqrt(dx * dx + dy * dy)
        fraction, (ax, ay, bx, by) = _first_blocking_edge(walls, x, y, dx * scale, dy * scale)
        ax, ay, bx, by = ax - x, ay - y, bx - x, by - y
        end_x, end_y = (bx, by) if ax * by > ay * bx else (ax, ay)
        if fraction > 1.0 or not (dx * end_y > dy * end_x and dx * (ay + by - end_y) <= dy * (ax + bx - end_x)):
            break
        furthest = max(furthest, fraction * reach, math.sqrt(end_x * end_x + end_y * end_y))
        if dy < 0 <= end_y:
            return min(furthest + 1e-6, reach)
        dx, dy = end_x - MIN_GAP_ANGLE * end_y, end_y + MIN_GAP_ANGLE * end_x
    return reach
