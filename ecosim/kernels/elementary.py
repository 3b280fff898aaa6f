"""The exponential and the logarithm from arithmetic alone, so that they give the same bits on every machine.

The C library's differ in the last digit between Windows, macOS and Linux, and a run would amplify that.
"""

import math

import numpy as np

from ecosim.compiler.kernel import subroutine

# The natural logarithm of 2 in two parts. The first has so few digits that its multiples are exact.
_LN2_HEAD, _LN2_TAIL = 0.693359375, -2.1219444005469058e-4
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_SMALLEST_NORMAL = 2.0**-1022
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))

# The coefficients of two Taylor series, from the highest power down: those of exp(x), and of atanh(x) / x in x squared.
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / (2 * power + 1) for power in range(10, -1, -1))


@subroutine
def _power_of_two(exponent: int) -> float:
    return float(np.int64((exponent + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64))


@subroutine
def exp(x: float) -> float:
    """e to the power `x`. Unlike `math.exp`, it gives the same bits on every machine."""
    if not -746.0 < x < 710.0:
        return 0.0 if x < 0 else x * math.inf
    twos = math.floor(x / (_LN2_HEAD + _LN2_TAIL) + 0.5)
    rest, total = x - twos * _LN2_HEAD - twos * _LN2_TAIL, 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * _power_of_two(twos >> 1) * _power_of_two(twos - (twos >> 1))


@subroutine
def log(x: float) -> float:
    """The natural logarithm. Unlike `math.log`, it gives the same bits on every machine, and minus infinity for 0."""
    if not 0 < x < math.inf:
        return -math.inf if x == 0 else math.inf if x > 0 else math.nan
    lift = 64 * (x < _SMALLEST_NORMAL)
    bits = int(np.float64(x * _power_of_two(lift)).view(np.int64))
    # This splits x into a power of two and a factor from the root of a half up to the root of two.
    twos = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    factor = float(np.int64(bits - (twos << _FRACTION_BITS)).view(np.float64))
    ratio, total = (factor - 1) / (factor + 1), 0.0
    for coefficient in _ATANH_SERIES:
        total = total * (ratio * ratio) + coefficient
    return (twos - lift) * _LN2_HEAD + ((twos - lift) * _LN2_TAIL + 2 * ratio * total)
