"""Testing many points at once, with the processor's vector instructions.

numba does not vectorise so short a loop, so this is written as LLVM's instructions. They give the same bits on every
processor, whatever the width of its vectors.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
# The points that `inside` tests. One row of a search seldom has more, so the processor can predict the loop around it.
WINDOW = 24
_NUMBER, _WORD = ir.DoubleType(), ir.IntType(64)
_WORDS = ir.VectorType(_WORD, LANES)


def _load(context: Any, builder: Any, kind: Any, array: Any, first: Any, count: int) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
    return builder.load(builder.bitcast(start, ir.VectorType(_NUMBER, count).as_pointer()), align=8)


def _shuffle(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(list(lanes)))


def broadcast(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(ir.VectorType(value.type, 1)(None), value, _WORD(0)), [0] * LANES)


def _squared_distances(context: Any, builder: Any, kind: Any, points: Any, first: Any, centre: Sequence[Any]) -> Any:
    """From the centre to each of the eight points from `first` on."""
    both = _load(context, builder, kind, points, builder.shl(first, _WORD(1)), 2 * LANES)
    dx, dy = (
        builder.fsub(_shuffle(builder, both, range(axis, 2 * LANES, 2)), broadcast(builder, centre[axis]))
        for axis in (0, 1)
    )
    return builder.fadd(builder.fmul(dx, dx), builder.fmul(dy, dy))


def _closest(_: Any, points: Any, first: Any, own: Any, x: Any, y: Any, value_limit: Any) -> Any:
    """`closest(points, first, own, x, y, value_limit)` tests the eight points from `first` on, which must all exist.

    It leaves out the point `own`. If `value_limit` is an array and a limit, it also leaves out the points whose value
    is above the limit. It returns the bits of the smallest squared distance, which sort as distances do, with the
    point's lane in place of the lowest three.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Sequence[Any]) -> Any:
        lanes = _WORDS(list(range(LANES)))
        bits = builder.bitcast(_squared_distances(context, builder, points, given[0], given[1], given[3:5]), _WORDS)
        counts = builder.icmp_signed("!=", lanes, broadcast(builder, builder.sub(given[2], given[1])))
        if value_limit != types.none:
            values, limit = cgutils.unpack_tuple(builder, given[5], 2)
            values = _load(context, builder, value_limit[0], values, given[1], LANES)
            counts = builder.and_(counts, builder.fcmp_ordered("<=", values, broadcast(builder, limit)))
        keys = builder.select(
            counts, builder.or_(builder.and_(bits, _WORDS([-LANES] * LANES)), lanes), _WORDS([-1] * LANES)
        )
        minimum = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORD, [_WORDS]), "llvm.vector.reduce.umin.v8i64"
        )
        return builder.call(minimum, [keys])

    return types.uint64(points, types.int64, types.int64, types.float64, types.float64, value_limit), generate


def _inside(_: Any, points: Any, first: Any, x: Any, y: Any, radius: Any) -> Any:
    """`inside(points, first, x, y, radius)` tests the `WINDOW` points from `first` on, which must all exist.

    It returns a bit for each, which is set if the point is in the circle or on its edge.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Sequence[Any]) -> Any:
        bits, limit = _WORD(0), broadcast(builder, builder.fmul(given[4], given[4]))
        for skipped in map(_WORD, range(0, WINDOW, LANES)):
            squared = _squared_distances(context, builder, points, given[0], builder.add(given[1], skipped), given[2:4])
            eight = builder.bitcast(builder.fcmp_ordered("<=", squared, limit), ir.IntType(LANES))
            bits = builder.or_(bits, builder.shl(builder.zext(eight, _WORD), skipped))
        return bits

    return types.int64(points, types.int64, types.float64, types.float64, types.float64), generate


closest: Any = intrinsic(_closest)
inside: Any = intrinsic(_inside)
