"""Testing eight points at once, with the processor's vector instructions.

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
_NUMBER, _WORD = ir.DoubleType(), ir.IntType(64)
_WORDS = ir.VectorType(_WORD, LANES)


def _load(context: Any, builder: Any, kind: Any, array: Any, first: Any, count: int) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
    return builder.load(builder.bitcast(start, ir.VectorType(_NUMBER, count).as_pointer()), align=8)


def _shuffle(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(list(lanes)))


def _broadcast(builder: Any, value: Any) -> Any:
    return _shuffle(builder, builder.insert_element(ir.VectorType(value.type, 1)(None), value, _WORD(0)), [0] * LANES)


def _closest(_: Any, points: Any, first: Any, own: Any, x: Any, y: Any, value_limit: Any) -> Any:
    """`closest(points, first, own, x, y, value_limit)` tests the eight points from `first` on, which must all exist.

    It leaves out the point `own`. If `value_limit` is an array and a limit, it also leaves out the points whose value
    is above the limit. It returns the bits of the smallest squared distance, which sort as distances do, with the
    point's lane in place of the lowest three.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Sequence[Any]) -> Any:
        lanes, both = (
            _WORDS(list(range(LANES))),
            _load(context, builder, points, given[0], builder.shl(given[1], _WORD(1)), 2 * LANES),
        )
        dx, dy = (
            builder.fsub(_shuffle(builder, both, range(axis, 2 * LANES, 2)), _broadcast(builder, given[3 + axis]))
            for axis in (0, 1)
        )
        bits = builder.bitcast(builder.fadd(builder.fmul(dx, dx), builder.fmul(dy, dy)), _WORDS)
        counts = builder.icmp_signed("!=", lanes, _broadcast(builder, builder.sub(given[2], given[1])))
        if value_limit != types.none:
            values, limit = cgutils.unpack_tuple(builder, given[5], 2)
            values = _load(context, builder, value_limit[0], values, given[1], LANES)
            counts = builder.and_(counts, builder.fcmp_ordered("<=", values, _broadcast(builder, limit)))
        keys = builder.select(
            counts, builder.or_(builder.and_(bits, _WORDS([-LANES] * LANES)), lanes), _WORDS([-1] * LANES)
        )
        minimum = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORD, [_WORDS]), "llvm.vector.reduce.umin.v8i64"
        )
        return builder.call(minimum, [keys])

    return types.uint64(points, types.int64, types.int64, types.float64, types.float64, value_limit), generate


closest: Any = intrinsic(_closest)
