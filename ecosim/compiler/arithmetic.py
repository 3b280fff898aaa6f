"""Arithmetic for users' code, where numba's own would give another result than Python, or would hide an error."""

import math
import operator
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from ecosim.compiler.routines import native, routine

_NUMBER = ir.DoubleType()
_SPLIT_FACTOR = 2.0**27 + 1


def _define_c_pow(base: Any, exponent: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_NUMBER, [_NUMBER, _NUMBER]), "pow")
        function.attributes.add("nobuiltin")
        return builder.call(function, values)

    return types.float64(types.float64, types.float64), generate


@native(_define_c_pow)
def _c_pow(base: float, exponent: float) -> float:
    """Call C's `pow`, as Python does. numba would turn `x ** 3` into multiplications, which round differently."""
    return math.pow(base, exponent)


def _float_power(base: float, exponent: float) -> float:
    result = _c_pow(base, exponent)
    if not math.isfinite(result) and math.isfinite(base) and math.isfinite(exponent):
        if base == 0:
            raise ZeroDivisionError("0 cannot be raised to a negative power")
        if math.isnan(result):
            raise ValueError("a negative number cannot be raised to a fractional power")
        raise OverflowError("a power is too large")
    return result


def _define_power(base: Any, exponent: Any) -> Any:
    """Define `**`. Python gives a float for `2 ** -1`, so only a constant exponent from 0 up gives an int."""
    is_whole = isinstance(base, types.Integer) and getattr(exponent, "literal_value", -1) >= 0
    if not is_whole and all(isinstance(each, types.Float | types.Integer) for each in (base, exponent)):
        kinds, callee = (types.float64, types.float64), routine(cast(FunctionType, _float_power))
        return types.float64(*kinds), lambda context, builder, _, values: callee.emit(context, builder, kinds, values)
    usual = cpu_target.typing_context.resolve_function_type(
        operator.pow, (types.unliteral(base), types.unliteral(exponent)), {}
    )

    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        fitted = [context.cast(builder, *each) for each in zip(values, signature.args, usual.args, strict=True)]
        return context.get_function(context.typing_context.resolve_value_type(operator.pow), usual)(builder, fitted)

    return usual.return_type(base, exponent), generate


@native(_define_power)
def _power(base: float, exponent: float) -> Any:
    return base**exponent


def _within_domain(function: Callable[[float], float]) -> Callable[[float], float]:
    def checked(x: float) -> float:
        result = function(x)
        if not math.isfinite(result):
            if math.isinf(result) and 1 < abs(x) < math.inf:
                raise OverflowError("math range error")
            if math.isfinite(x) or (math.isnan(result) and not math.isnan(x)):
                raise ValueError("math domain error")
        return result

    return checked


def _within_64_bits(function: Callable[[Any], int]) -> Callable[[Any], int]:
    """Make a conversion to int refuse NaN and huge numbers, of which LLVM may assume anything, even a valid index."""

    def checked(x: Any) -> int:
        if isinstance(x, float) and not -(2.0**63) <= x < 2.0**63:
            if math.isnan(x):
                raise ValueError("cannot convert float NaN to integer")
            raise OverflowError("that number is too large to be made a whole number")
        return function(x)

    return checked


_log = _within_domain(math.log)


def _log_to_base(x: float, base: float) -> float:
    if base == 1:
        raise ZeroDivisionError("float division by zero")
    return _log(x) / _log(base)


def _square(x: float) -> tuple[float, float]:
    """The rounded square, and exactly what the rounding lost. This is Dekker's method."""
    high = x * _SPLIT_FACTOR - (x * _SPLIT_FACTOR - x)
    low, square = x - high, x * x
    return square, ((high * high - square) + 2 * high * low) + low * low


def _hypot(x: float, y: float) -> float:
    """`math.hypot`, correctly rounded as Python's is. C's need not be, so a Newton step corrects the root."""
    large, small = max(abs(float(x)), abs(float(y))), min(abs(float(x)), abs(float(y)))
    if not (math.isfinite(x) and math.isfinite(y) and large):
        return math.hypot(float(x), float(y))
    # A power of two scales exactly, and keeps the squares within range.
    scale = 2.0**-600 if large > 1e100 else 2.0**600 if large < 1e-100 else 1.0
    (first, first_lost), (second, second_lost) = _square(large * scale), _square(small * scale)
    total = first + second
    lost = (first - total) + second + first_lost + second_lost
    square, square_lost = _square(root := math.sqrt(total))
    return (root + ((total - square) + (lost - square_lost)) / (2 * root)) / scale


def distance(first: tuple[float, float], second: tuple[float, float]) -> float:
    (x, y), (other_x, other_y) = first, second
    return _hypot(x - other_x, y - other_y)


_PARTIAL_FUNCTIONS = "sqrt exp expm1 log2 log10 log1p sin cos tan asin acos sinh cosh acosh atanh"

# What compiled code calls in place of a function, by that function and the number of its arguments.
REPLACEMENTS: dict[tuple[Any, int], Any] = {
    **{(each, 2): _power for each in (pow, operator.pow, operator.ipow)},
    **{(each, 1): _within_64_bits(each) for each in (int, round, math.floor, math.ceil, math.trunc)},
    **{(getattr(math, name), 1): _within_domain(getattr(math, name)) for name in _PARTIAL_FUNCTIONS.split()},
    (math.pow, 2): _float_power,
    (math.log, 1): _log,
    (math.log, 2): _log_to_base,
    (math.hypot, 2): _hypot,
}
