"""Metrics over time, as a mean and an interval across seeds."""

from collections.abc import Sequence

import numpy as np

from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.statistics import Estimate, estimate, rate
from ecosim.kernels import Array

MOST_POINTS = 200
MOST_CELLS = 20_000_000


def courses(
    results: SweepResults, groups: Sequence[CombinationGroup], names: Sequence[str]
) -> tuple[Array, dict[str, list[Estimate]]]:
    """The times, and for each metric an estimate for each group.

    A run that came to an end of its own keeps its last values, so an extinct one counts as a population of 0 with
    no traits. A run with a shorter limit counts only as far as it went.
    """
    clock, seeds = results.clock, len(results.manifest.seeds)
    longest = max((series[clock] for _, series in results.series([clock])), key=lambda times: times[-1])
    points = min(MOST_POINTS, len(longest), max(MOST_CELLS // (len(groups) * seeds * max(len(names), 1)), 10))
    times = longest[np.linspace(0, len(longest) - 1, points).round().astype(int)]
    group_of = {combination: number for number, group in enumerate(groups) for combination in group.combinations}
    ended = results.where(lambda row: row["ending"] or row["extinct"]).ravel()
    totals = np.zeros((len(names), len(groups), seeds, points))
    counts = np.zeros(totals.shape, np.int32)
    yes_or_no = np.ones(len(names), bool)
    for run, series in results.series([clock, *names]):
        rows = np.searchsorted(series[clock], times, "right") - 1
        values = np.array([series[name][rows] for name in names]).reshape(len(names), points)
        known = np.isfinite(values) & (rows >= 0) & (ended[run] | (times <= series[clock][-1]))
        yes_or_no &= (np.isin(values, (0, 1)) | ~known).all(axis=1)
        totals[:, group_of[run // seeds], run % seeds] += np.where(known, values, 0)
        counts[:, group_of[run // seeds], run % seeds] += known
    with np.errstate(invalid="ignore"):
        totals /= counts
    methods = [rate if yes and np.nansum(totals[number]) else estimate for number, yes in enumerate(yes_or_no)]
    return times, {name: list(map(method, own)) for name, method, own in zip(names, methods, totals, strict=True)}
