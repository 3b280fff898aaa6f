"""Round numbers for any axis: its ends, its smallest span, its grid values, and the steps in which a
time axis grows.
"""

import math

import numpy as np

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array

MAX_VALUE = 1e100  # sums of such values stay finite
_MIN_SPAN = 0.1  # of the values' size
_FINE_STEPS = (1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10)


def usable(values: Array) -> Array:
    """Return the values as floats, with NaN for any that is too large to chart."""
    values = np.asarray(values, np.float64)
    return np.where(abs(values) < MAX_VALUE, values, np.nan)


def time_axis(times: Array, x_metric: str) -> tuple[float, float]:
    """Return the ends of a time axis. It grows in steps and stands still in between, which is easier to read."""
    known = times[~np.isnan(times)]
    first = float(known.min()) if len(known) else 0.0
    length = max(known.max(initial=first) - first, 100 if x_metric == "tick" else 10, 1e-6 * abs(first))
    return first, first + round_up(length, _FINE_STEPS)


def widened(low: float, high: float) -> tuple[float, float]:
    """Widen a range so that a tiny difference, such as 4.65 against 4.66, looks tiny."""
    spare = max(_MIN_SPAN * max(abs(low), abs(high)) - (high - low), 0) / 2
    return low - spare, high + spare


def axis_range(low: float, high: float, intervals: int = 0) -> tuple[float, float]:
    """Return finite, distinct ends for an axis. Given `intervals`, round them to about 1/`intervals` of its length."""
    low, high = (float(end) if abs(end) < MAX_VALUE else 0.0 for end in (low, high))
    if high - low <= max(1e-9 * abs(high), 1 / MAX_VALUE):
        margin = abs(low) / 10 if abs(low) > 1 / MAX_VALUE else 1.0
        low, high = low - margin, low + margin
    if intervals:
        step = round_up((high - low) / intervals)
        return math.floor(low / step) * step, math.ceil(high / step) * step
    return low, high


def grid_values_between(low: float, high: float, intervals: int) -> list[float]:
    """Return round values for grid lines, which divide the axis into at most `intervals` parts."""
    step = round_up((high - low) / intervals)
    multiples = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    return [multiple * step for multiple in multiples] if len(multiples) > 1 else [low, high]
