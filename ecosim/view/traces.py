"""The arithmetic of a chart: thinning a long series, and choosing round ends for the axes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ecosim.kernels.compiler import Array
from ecosim.scene import Series

_LARGEST = 1e100  # sums of such values stay finite


@dataclass(frozen=True)
class Trace:
    """A series in buckets of ticks. `least` and `most` keep the spikes that a mean would lose."""

    ticks: Array
    mean: Array
    least: Array
    most: Array
    spread: Array
    latest: float


def usable(values: Array) -> Array:
    values = np.asarray(values, np.float64)
    return np.where(abs(values) < _LARGEST, values, np.nan)


class Buckets:
    """The rows of the metrics, in at most `count` + 1 groups along an axis of ticks that ends roundly."""

    def __init__(self, metrics: Mapping[str, Array], count: int, across: str = "tick") -> None:
        self._metrics = metrics
        ticks = usable(metrics.get(across, np.empty(0)))
        known = ticks[~np.isnan(ticks)]
        self.first = float(known.min()) if len(known) else 0.0
        # An axis that grows in steps stands still in between, which is easier to read.
        self.last = self.first + round_up(
            max(known.max(initial=self.first) - self.first, 100 if across == "tick" else 10), _FINE_STEPS
        )
        self._rows = len(ticks)
        bucket = np.fmax.accumulate(np.fmax(np.floor((ticks - self.first) / (self.last - self.first) * count), 0))
        self._starts = np.flatnonzero(np.diff(bucket, prepend=-1))
        self._ticks = self._mean(ticks)

    def trace(self, series: Series) -> Trace:
        values = self._column(series.metric)
        return Trace(
            self._ticks,
            self._mean(values),
            np.fmin.reduceat(values, self._starts),
            np.fmax.reduceat(values, self._starts),
            abs(self._mean(self._column(series.spread))),
            float(values[-1]) if len(values) else math.nan,
        )

    def _column(self, name: str | None) -> Array:
        found = self._metrics.get(name) if name else None
        return usable(found) if found is not None and found.shape == (self._rows,) else np.full(self._rows, np.nan)

    def _mean(self, values: Array) -> Array:
        known = ~np.isnan(values)
        totals = np.add.reduceat(np.where(known, values, 0), self._starts)
        return np.asarray(totals / np.add.reduceat(known, self._starts, dtype=np.int64))


_FINE_STEPS = (1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10)


def round_up(value: float, steps: tuple[float, ...] = (1, 2, 5, 10)) -> float:
    """The least of the steps, times a power of ten, that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in steps if step * power >= value * (1 - 1e-9))


def value_axis(
    traces: list[Trace], low: float | None, high: float | None, intervals: int
) -> tuple[float, float, list[float]]:
    """The ends of the scale, and round values on it to rule lines at."""
    low, high = (end if end is not None and abs(end) < _LARGEST else None for end in (low, high))
    parts = [part for t in traces for part in (t.least, t.most, t.mean - t.spread, t.mean + t.spread)]
    values = np.concatenate([*parts, [end for end in (low, high) if end is not None]])
    values = values[~np.isnan(values)]
    bottom = low if low is not None else float(values.min()) if len(values) else 0.0
    top = high if high is not None else float(values.max(initial=bottom))
    if top - bottom <= max(1e-9 * abs(top), 1 / _LARGEST):
        room = abs(bottom) / 10 if abs(bottom) > 1 / _LARGEST else 1.0
        bottom, top = (bottom - room, bottom + room) if low is None else (bottom, bottom + room)
    step = round_up((top - bottom) / intervals)
    if low is None:
        bottom = math.floor(bottom / step) * step
    if high is None:
        top = math.ceil(top / step) * step
    rules = range(math.ceil(bottom / step - 1e-6), math.floor(top / step + 1e-6) + 1)
    return bottom, top, [rule * step for rule in rules] if len(rules) > 1 else [bottom, top]
