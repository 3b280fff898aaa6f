"""Rangefinders: how far each ray of a fan runs before it meets a wall.

Eight rays are tested against an edge at once. numba does not vectorise so short a loop, so that part is written as
LLVM's instructions, which give the same bits on every processor.
"""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from ecosim.compiler.kernel import Array, span, subroutine, unsigned
from ecosim.kernels.simd import LANES, broadcast
from ecosim.kernels.walls import Walls, cell_of, hit_line

# With up to this many shapes, testing them all is quicker than finding the near ones in the grid.
FEW_SHAPES = 48

_NUMBERS = ir.VectorType(ir.DoubleType(), LANES)


class LanesType(types.Type):  # type: ignore[misc]
    """numba's type for a number for each of eight rays."""


_LANES = LanesType("lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _NUMBERS))


@intrinsic  # type: ignore[untyped-decorator]
def _filled(_: Any, value: Any) -> Any:
    """`_filled(value)` has that value in each lane."""
    return _LANES(types.float64), lambda context, builder, signature, given: broadcast(builder, given[0])


@intrinsic  # type: ignore[untyped-decorator]
def _with_lane(_: Any, lanes: Any, lane: Any, value: Any) -> Any:
    """`_with_lane(lanes, lane, value)` is a copy with that value in one lane."""

    def generate(context: Any, builder: Any, signature: Any, given: Sequence[Any]) -> Any:
        return builder.insert_element(given[0], given[2], given[1])

    return _LANES(_LANES, types.int64, types.float64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _lane(_: Any, lanes: Any, lane: Any) -> Any:
    """`_lane(lanes, lane)` is the value in one lane."""
    return types.float64(_LANES, types.int64), lambda context, builder, _, given: builder.extract_element(*given)


@intrinsic  # type: ignore[untyped-decorator]
def _cut(_: Any, shares: Any, dx: Any, dy: Any, ax: Any, ay: Any, bx: Any, by: Any) -> Any:
    """`_cut(shares, dx, dy, ax, ay, bx, by)` lowers the share of each ray that meets the edge from a to b any sooner.

    The rays run from the origin to (dx, dy). A ray meets the edge if its ends lie on opposite sides. Two edges that
    share an end agree about its side, so no ray slips through their joint.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Sequence[Any]) -> Any:
        def cross(x1: Any, y1: Any, x2: Any, y2: Any) -> Any:
            return builder.fsub(builder.fmul(x1, y2), builder.fmul(y1, x2))

        (nearest, *rays), ends, zero = given[:3], [broadcast(builder, each) for each in given[3:]], _NUMBERS(None)
        side_a, side_b = cross(*ends[:2], *rays), cross(*ends[2:], *rays)
        share = builder.fdiv(broadcast(builder, cross(*given[3:])), builder.fsub(side_a, side_b))
        is_between = builder.fcmp_ordered("<=", builder.fmul(side_a, side_b), zero)
        is_met = builder.and_(is_between, builder.fcmp_ordered(">=", share, zero))
        share = builder.select(is_met, share, _NUMBERS([1.0] * LANES))
        return builder.select(builder.fcmp_ordered("<", share, nearest), share, nearest)

    return _LANES(_LANES, _LANES, _LANES, *[types.float64] * 4), generate


@subroutine
def _cut_by_shape(shares: Any, dx: Any, dy: Any, count: int, shapes: Array, shape: int, x: float, y: float) -> Any:
    x1, y1, x2, y2 = shapes[shape, 0] - x, shapes[shape, 1] - y, shapes[shape, 2] - x, shapes[shape, 3] - y
    if shapes[shape, 5]:
        shares = _cut(_cut(shares, dx, dy, x1, y1, x2, y1), dx, dy, x2, y1, x2, y2)
        return _cut(_cut(shares, dx, dy, x2, y2, x1, y2), dx, dy, x1, y2, x1, y1)
    if not shapes[shape, 4]:
        return _cut(shares, dx, dy, x1, y1, x2, y2)
    for lane in range(count):
        share = hit_line(0.0, 0.0, _lane(dx, lane), _lane(dy, lane), shapes[shape, 4], x1, y1, x2, y2)
        shares = _with_lane(shares, lane, min(share, _lane(shares, lane)))
    return shares


@subroutine
def cast_rays(
    walls: Walls, x: float, y: float, ahead_x: float, ahead_y: float, directions: Array, shares: Array
) -> None:
    """For each ray from (x, y), write into `shares` the part of its length, from 0 to 1, that is clear of walls.

    (`ahead_x`, `ahead_y`) is the ray that points straight ahead, and all rays are as long as that one. `directions` has
    a unit vector for each ray: how far it points ahead, and how far to the right. `walls` is `world.walls`.
    """
    for first in range(0, len(directions), LANES):
        count, dx, dy, found = min(LANES, len(directions) - first), _filled(0.0), _filled(0.0), _filled(1.0)
        for lane in range(LANES):
            ray = unsigned(first + min(lane, count - 1))
            dx = _with_lane(dx, lane, directions[ray, 0] * ahead_x - directions[ray, 1] * ahead_y)
            dy = _with_lane(dy, lane, directions[ray, 0] * ahead_y + directions[ray, 1] * ahead_x)
        if walls is not None:
            shapes, starts, listed, per_unit, columns, rows = walls
            if len(shapes) <= FEW_SHAPES:
                for shape in range(len(shapes)):
                    found = _cut_by_shape(found, dx, dy, count, shapes, unsigned(shape), x, y)
            else:
                reach = math.sqrt(ahead_x * ahead_x + ahead_y * ahead_y)
                left, right = cell_of(x - reach, per_unit, columns), cell_of(x + reach, per_unit, columns)
                for row in range(cell_of(y - reach, per_unit, rows), cell_of(y + reach, per_unit, rows) + 1):
                    for entry in span(starts[row * columns + left], starts[row * columns + right + 1]):
                        found = _cut_by_shape(found, dx, dy, count, shapes, unsigned(listed[entry]), x, y)
        for lane in range(count):
            shares[unsigned(first + lane)] = _lane(found, lane)
