"""Thins a long series to the points that a line chart can show, and fits its y axis to them, within a gene's range."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Series
from ecosim.view.charts.scales import MAX_VALUE, axis_range, time_axis, usable, widened

_INTERVALS = 10  # the ends of an axis are rounded to about a tenth of its length


@dataclass(frozen=True)
class Trace:
    """A trace is a series with one point for each bucket of ticks. `minimum` and `maximum` keep the spikes."""

    ticks: Array
    mean: Array
    minimum: Array
    maximum: Array
    spread: Array
    latest: float


class Buckets:
    """Buckets divide the rows of the metrics into at most `count` + 1 groups, along a time axis with a round end."""

    def __init__(self, metrics: Mapping[str, Array], count: int, x_metric: str = "tick") -> None:
        self._metrics = metrics
        ticks = usable(metrics.get(x_metric, np.empty(0)))
        self.first, self.last = time_axis(ticks, x_metric)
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


def value_axis(traces: list[Trace], low: float | None, high: float | None) -> tuple[float, float]:
    """Return the y axis's ends. An end that is None follows the data. Given both, the axis zooms in within them."""
    low, high = (end if end is not None and abs(end) < MAX_VALUE else None for end in (low, high))
    parts = [part for t in traces for part in (t.minimum, t.maximum, t.mean - t.spread, t.mean + t.spread)]
    if low is not None and high is not None and low < high and any(np.isfinite(part).any() for part in parts):
        bottom, top = _fitted_range(parts, None, None)
        # A narrower axis would make noise look like evolution.
        spare = max((high - low) / 4 - (min(top, high) - max(bottom, low)), 0) / 2
        bottom, top = axis_range(bottom - spare, top + spare, _INTERVALS)
        return (max(bottom, low), min(top, high)) if bottom < high and top > low else (low, high)
    bottom, top = _fitted_range(parts, low, high)
    return axis_range(*widened(bottom, top), _INTERVALS) if low is None and high is None else (bottom, top)


def _fitted_range(parts: list[Array], low: float | None, high: float | None) -> tuple[float, float]:
    """Return round ends that hold all these values, but keep an end that is given."""
    values = np.concatenate([*parts, [end for end in (low, high) if end is not None]])
    values = values[~np.isnan(values)]
    minimum = low if low is not None else float(values.min()) if len(values) else 0.0
    maximum = high if high is not None else values.max(initial=minimum)
    if low is None and 0 <= minimum <= maximum / 3:
        minimum, maximum = 0.0, maximum or 1.0
    bottom, top = axis_range(minimum, maximum, _INTERVALS * (None in (low, high)))
    return axis_range(bottom if low is None else low, high if high is not None and high > minimum else top)
