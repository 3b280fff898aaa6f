"""Choosing round ends for an axis, and where to rule it."""

import math

import numpy as np

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array

LARGEST = 1e100  # sums of such values stay finite
_LEAST_SPAN = 0.1  # of the values' size
_FINE_STEPS = (1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10)


def usable(values: Array) -> Array:
    values = np.asarray(values, np.float64)
    return np.where(abs(values) < LARGEST, values, np.nan)


def time_axis(times: Array, across: str) -> tuple[float, float]:
    """An axis that grows in steps stands still in between, which is easier to read."""
    known = times[~np.isnan(times)]
    first = float(known.min()) if len(known) else 0.0
    length = max(known.max(initial=first) - first, 100 if across == "tick" else 10, 1e-6 * abs(first))
    return first, first + round_up(length, _FINE_STEPS)


def widened(least: float, most: float) -> tuple[float, float]:
    """A range around the data that is wide enough for a tiny difference, such as 4.65 against 4.66, to look tiny."""
    spare = max(_LEAST_SPAN * max(abs(least), abs(most)) - (most - least), 0) / 2
    return least - spare, most + spare


def ends_of(low: float, high: float, intervals: int = 0) -> tuple[float, float]:
    """Ends that a scale can have: apart, finite, and with so many `intervals` also round."""
    low, high = (float(end) if abs(end) < LARGEST else 0.0 for end in (low, high))
    if high - low <= max(1e-9 * abs(high), 1 / LARGEST):
        room = abs(low) / 10 if abs(low) > 1 / LARGEST else 1.0
        low, high = low - room, low + room
    if intervals:
        step = round_up((high - low) / intervals)
        return math.floor(low / step) * step, math.ceil(high / step) * step
    return low, high


def rules_between(low: float, high: float, intervals: int) -> list[float]:
    """Round values to rule lines at."""
    step = round_up((high - low) / intervals)
    rules = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    return [rule * step for rule in rules] if len(rules) > 1 else [low, high]
