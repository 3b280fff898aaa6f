"""The exponential, logarithm, sine and cosine from arithmetic alone, so that they give the same bits on every machine.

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

# Twelve coefficients each of the Taylor series of (exp(x) - 1 - x) / x^2, and of atanh(x) / x in x squared.
_EXP_SERIES = tuple(1 / math.factorial(power + 2) for power in range(12))
_ATANH_SERIES = tuple(1 / (2 * power + 1) for power in range(12))
# The Taylor series of sin(x) / x and of cos(x) in x squared, from the highest power down.
_SINE_SERIES = tuple((-1) ** power / math.factorial(2 * power + 1) for power in range(8, -1, -1))
_COSINE_SERIES = tuple((-1) ** power / math.factorial(2 * power) for power in range(8, -1, -1))


@subroutine
def _four_terms(series: tuple[float, ...], first: int, x: float) -> float:
    return (series[first] + series[first + 1] * x) + (series[first + 2] + series[first + 3] * x) * (x * x)


@subroutine
def _sum_of(series: tuple[float, ...], x: float) -> float:
    """Estrin's scheme, whose parts the processor works out side by side. Horner's takes twice as long."""
    fourth = (x * x) * (x * x)
    return _four_terms(series, 0, x) + (_four_terms(series, 4, x) + _four_terms(series, 8, x) * fourth) * fourth


@subroutine
def _power_of_two(exponent: int) -> float:
    return float(np.int64((exponent + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64))


@subroutine
def exp(x: float) -> float:
    """e to the power `x`. Unlike `math.exp`, it gives the same bits on every machine."""
    if not -746.0 < x < 710.0:
        return 0.0 if x < 0 else x * math.inf
    twos = math.floor(x / (_LN2_HEAD + _LN2_TAIL) + 0.5)
    rest = x - twos * _LN2_HEAD - twos * _LN2_TAIL
    total = 1 + (rest + rest * rest * _sum_of(_EXP_SERIES, rest))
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
    ratio = (factor - 1) / (factor + 1)
    total = _sum_of(_ATANH_SERIES, ratio * ratio)
    return (twos - lift) * _LN2_HEAD + ((twos - lift) * _LN2_TAIL + 2 * ratio * total)


@subroutine
def sine_and_cosine(degrees: float) -> tuple[float, float]:
    """Both for an angle from 0 to 180 degrees, right to 12 places, and with the same bits on every machine."""
    off = (90 - degrees) * (math.pi / 180)
    square, odd, even = off * off, 0.0, 0.0
    for term in range(len(_SINE_SERIES)):
        odd, even = odd * square + _SINE_SERIES[term], even * square + _COSINE_SERIES[term]
    return even, odd * off


@subroutine
def unit_vector(degrees: float) -> tuple[float, float]:
    """The x and y of any heading, from `sine_and_cosine`. 0 degrees points right, and 90 down."""
    within_half_turn = degrees - 360 * np.rint(degrees * (1 / 360))
    sine, cosine = sine_and_cosine(abs(within_half_turn))
    return cosine, math.copysign(sine, within_half_turn)
