"""A long series, thinned to what a chart can show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Series
from ecosim.view.charts.scales import LARGEST, ends_of, time_axis, usable, widened

_INTERVALS = 10  # to which the ends of a scale are rounded


@dataclass(frozen=True)
class Trace:
    """A series in buckets of ticks. `least` and `most` keep the spikes that a mean would lose."""

    ticks: Array
    mean: Array
    least: Array
    most: Array
    spread: Array
    latest: float


class Buckets:
    """The rows of the metrics, in at most `count` + 1 groups along an axis of ticks that ends roundly."""

    def __init__(self, metrics: Mapping[str, Array], count: int, across: str = "tick") -> None:
        self._metrics = metrics
        ticks = usable(metrics.get(across, np.empty(0)))
        self.first, self.last = time_axis(ticks, across)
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
    """The ends of the scale. One that is None follows the data, and with both it follows the data between them."""
    low, high = (end if end is not None and abs(end) < LARGEST else None for end in (low, high))
    parts = [part for t in traces for part in (t.least, t.most, t.mean - t.spread, t.mean + t.spread)]
    if low is not None and high is not None and low < high and any(np.isfinite(part).any() for part in parts):
        bottom, top = _fitted(parts, None, None)
        # A narrower scale would make noise look like evolution.
        spare = max((high - low) / 4 - (min(top, high) - max(bottom, low)), 0) / 2
        bottom, top = ends_of(bottom - spare, top + spare, _INTERVALS)
        return (max(bottom, low), min(top, high)) if bottom < high and top > low else (low, high)
    bottom, top = _fitted(parts, low, high)
    return ends_of(*widened(bottom, top), _INTERVALS) if low is None and high is None else (bottom, top)


def _fitted(parts: list[Array], low: float | None, high: float | None) -> tuple[float, float]:
    """Round ends that hold all these values, but for an end that is given."""
    values = np.concatenate([*parts, [end for end in (low, high) if end is not None]])
    values = values[~np.isnan(values)]
    least = low if low is not None else float(values.min()) if len(values) else 0.0
    most = high if high is not None else values.max(initial=least)
    if low is None and 0 <= least <= most / 3:
        least, most = 0.0, most or 1.0
    bottom, top = ends_of(least, most, _INTERVALS * (None in (low, high)))
    return ends_of(bottom if low is None else low, high if high is not None and high > least else top)
