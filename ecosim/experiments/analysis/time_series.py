"""Averaging the runs' time series across seeds, and the most points that a report's chart over time has."""

from collections.abc import Sequence

import numpy as np

from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.statistics import Estimate, estimate, rate
from ecosim.kernels import Array

MAX_POINTS = 200
# A large sweep gets fewer points in each line, to keep the arrays to this many numbers.
MAX_CELLS = 20_000_000


def mean_time_series(
    results: SweepResults, groups: Sequence[CombinationGroup], names: Sequence[str]
) -> tuple[Array, dict[str, list[Estimate]]]:
    """The times, and for each metric a list with each group's mean and confidence interval at those times.

    A run that ended before its limit keeps its last values, so an extinct one counts as a population of 0 with no
    traits. A run with a shorter limit counts only as far as it went.
    """
    clock, seeds = results.clock, len(results.manifest.seeds)
    longest = max((series[clock] for _, series in results.series([clock])), key=lambda times: times[-1])
    points = min(MAX_POINTS, len(longest), max(MAX_CELLS // (len(groups) * seeds * max(len(names), 1)), 10))
    times = longest[np.linspace(0, len(longest) - 1, points).round().astype(int)]
    group_of = {combination: index for index, group in enumerate(groups) for combination in group.combinations}
    ended = results.runs_where(lambda row: row["ending"] or row["extinct"]).ravel()
    totals = np.zeros((len(names), len(groups), seeds, points))
    counts = np.zeros(totals.shape, np.int32)
    is_binary = np.ones(len(names), bool)
    for run, series in results.series([clock, *names]):
        rows = np.searchsorted(series[clock], times, "right") - 1
        values = np.array([series[name][rows] for name in names]).reshape(len(names), points)
        known = np.isfinite(values) & (rows >= 0) & (ended[run] | (times <= series[clock][-1]))
        is_binary &= (np.isin(values, (0, 1)) | ~known).all(axis=1)
        totals[:, group_of[run // seeds], run % seeds] += np.where(known, values, 0)
        counts[:, group_of[run // seeds], run % seeds] += known
    with np.errstate(invalid="ignore"):
        totals /= counts
    methods = [rate if binary and np.nansum(totals[index]) else estimate for index, binary in enumerate(is_binary)]
    return times, {
        name: list(map(method, by_group)) for name, method, by_group in zip(names, methods, totals, strict=True)
    }
