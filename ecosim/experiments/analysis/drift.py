"""Testing each trait for selection against mutation and drift: the verdicts ("selected upwards", "within drift"), the
fewest seeds that get one, and when a trait counts as settled.

If a gene has no effect, it and its neutral gene are interchangeable: they share a pedigree, a range and a way of
mutating. The results would then be just as likely with the two swapped in any seed, whatever else happens in the run,
extinction included. So a permutation test compares their means at the end and during the run, and how much they vary.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.permutation import compare_within_seeds
from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.statistics import ERROR_RATE, Estimate, average, estimate, paired_p
from ecosim.experiments.planning.neutral_genes import CONTROL
from ecosim.kernels import Array

# With no selection, five seeds still all agree once in 16 times, which is more often than the error rate allows.
MIN_SEEDS = 6
# A trait has settled if the last quarter of the run moved it by less than this share of what selection did.
SETTLED_FRACTION = 0.1
# The trajectories are compared in the run's second half, the quarter before that, the eighth before that, and so on.
STAGES = 5
# Differences are rounded, since a gene and its neutral gene may hold the same values but sum them in another order.
_DECIMALS = 12


@dataclass(frozen=True)
class SelectionVerdict:
    """The verdict on one gene in one group of combinations. A p-value is NaN if there was no test."""

    prefab: str
    gene: str
    group: str
    # The trait's mean at the start, and the change in that mean and in its neutral gene's.
    first: float
    change: Estimate
    neutral_change: float
    # `change` less `neutral_change`, seed by seed.
    gap: Estimate
    # Standard deviations among the living, over the second half of the run.
    spread: float
    neutral_spread: float
    # Whether its mean, or its neutral gene's, moved in any run.
    moved: bool
    # Whether its mean had stopped moving by the last quarter of the run.
    settled: bool
    # Whether it stayed nearer to its final level than its neutral gene did, over the second half of the run.
    steadier: bool
    # Whether a mod treated it and its neutral gene differently in any run.
    treated_differently: bool
    # False if its gene has `step = 0` in every combination of the group.
    mutates: bool
    # False if no mutation can have happened: it has no step, the probability of one is 0, or none was born.
    mutated: bool
    # How many of the runs behind this verdict ended after this prefab died out.
    extinct: int
    # The tests of the final mean, of the spread, and of the mean during the run.
    p: float = np.nan
    spread_p: float = np.nan
    trajectory_p: float = np.nan

    @property
    def last(self) -> float:
        return self.first + float(self.change.mean)

    @property
    def direction(self) -> int:
        """1 if the trait rose and -1 if it fell, or 0 if the confidence interval allows both."""
        return int(self.change.low > 0) - int(self.change.high < 0)

    @property
    def selected(self) -> bool:
        return any(p <= ERROR_RATE for p in (self.p, self.spread_p, self.trajectory_p))

    @property
    def label(self) -> str:
        """The verdict in a few words.

        A trait that did not move in the direction in which selection pulled it is called held, and not selected.
        """
        # Once any test has shown selection, the gap's own interval is enough to say on which side it ended.
        if self.p <= ERROR_RATE or (self.selected and self.gap.low * self.gap.high > 0):
            if self.direction * self.gap.mean > 0:
                return "selected upwards" if self.direction > 0 else "selected downwards"
            return "held by selection"
        if self.spread_p <= ERROR_RATE:
            return "kept narrow" if self.spread < self.neutral_spread else "kept varied"
        if self.selected:
            return "held by selection" if self.settled and self.steadier else "selected on the way"
        return "no verdict" if np.isnan(self.p) else "within drift"


class _TraitSeries(NamedTuple):
    """A summary of one trait over the second half of each run. The arrays are indexed by combination and seed."""

    # The change in the mean from the third quarter to the fourth.
    late_move: Array
    # The standard deviation among the living, and the mean, each averaged over time.
    spread: Array
    neutral_spread: Array
    level: Array
    neutral_level: Array
    # The variance of the mean over time.
    variance: Array
    neutral_variance: Array


def verdicts(results: SweepResults, groups: Sequence[CombinationGroup]) -> list[SelectionVerdict]:
    """A verdict for each gene in each group. `ERROR_RATE` bounds the probability of any false alarm among them all."""
    traits = [
        (prefab, gene)
        for prefab, genes in results.manifest.genes.items()
        for gene in sorted(genes, key=lambda gene: gene == CONTROL)
    ]
    found, gaps = [], []
    for (prefab, gene), from_series in zip(traits, _summarise_series(results, traits), strict=True):
        names = f"{gene}.first", f"{gene}.change", f"{gene}.twin_change", "population"
        no_mutation = results.metric(f"{prefab}.births") == 0
        no_mutation[list(results.zero_mutation_rate.get(f"{prefab}.{gene}", ()))] = True
        births_stopped = results.metric(f"births_stopped.{prefab}") == 1
        arrays = np.array([*(results.metric(f"{prefab}.{name}") for name in names), *from_series])
        treated_differently = bool((results.metric(f"{prefab}.{gene}.twin_differs") == 1).any())
        for group in groups:
            first, change, neutral, alive, *rest = arrays[:, group.combinations]
            if not np.isfinite(change).any():
                continue
            over_time, stages = _TraitSeries(*rest[:-STAGES]), np.array(rest[-STAGES:])
            total, gap = estimate(average(change)), average(change - neutral)
            extinct = int((np.isfinite(change) & (alive == 0)).sum())
            late_move = estimate(average(over_time.late_move))
            mutates = not results.zero_step.get(f"{prefab}.{gene}", set()).issuperset(group.combinations)
            # A mean also stands still among survivors that no longer breed, and then nothing holds it.
            kept_breeding = not extinct and not births_stopped[group.combinations].any()
            verdict = SelectionVerdict(
                prefab=prefab,
                gene=gene,
                group=group.label,
                first=_overall_mean(first),
                change=total,
                neutral_change=_overall_mean(neutral),
                gap=estimate(gap.round(_DECIMALS)),
                spread=_overall_mean(over_time.spread),
                neutral_spread=_overall_mean(over_time.neutral_spread),
                moved=bool(np.nan_to_num([change, neutral]).round(_DECIMALS).any()),
                settled=kept_breeding and _has_settled(late_move, float(total.mean), float(average(gap))),
                steadier=_is_steadier(over_time),
                treated_differently=treated_differently,
                mutates=mutates,
                mutated=mutates and not no_mutation[group.combinations][np.isfinite(change)].all(),
                extinct=extinct,
            )
            found.append(verdict)
            compared = gap, average(over_time.spread - over_time.neutral_spread), average(stages, axis=1)
            is_tested = verdict.moved and verdict.mutates and not treated_differently
            gaps += [each.round(_DECIMALS) if is_tested else each * np.nan for each in compared]
    p_values = gap_p_values(gaps).reshape(-1, 3).tolist()
    return [replace(each, p=p[0], spread_p=p[1], trajectory_p=p[2]) for each, p in zip(found, p_values, strict=True)]


def gap_p_values(gaps: Sequence[Array]) -> Array:
    """A p-value for each array of differences between a gene and its neutral gene, whose last axis is the seed.

    An array with several rows is judged by its strongest row.
    """
    tables = [np.stack([rows, 0 * rows], axis=2) for rows in map(np.atleast_2d, gaps)]
    return compare_within_seeds(tables, False, ERROR_RATE)


def _overall_mean(values: Array) -> float:
    return float(average(average(values)))


def _is_steadier(over_time: _TraitSeries) -> bool:
    """Whether the trait stayed nearer than its neutral gene to the trait's level in the other seeds.

    This only chooses the wording of a verdict, so it needs no correction for multiple tests.
    """
    known = np.isfinite(over_time.level)
    with np.errstate(divide="ignore", invalid="ignore"):
        level = (np.nansum(over_time.level, axis=1, keepdims=True) - over_time.level) / (
            known.sum(axis=1, keepdims=True) - 1
        )
        own = over_time.variance + (over_time.level - level) ** 2
        ratios = average(np.log(own / (over_time.neutral_variance + (over_time.neutral_level - level) ** 2)))
    return bool(average(ratios) < 0 and paired_p(ratios, False) <= ERROR_RATE)


def _has_settled(late: Estimate, change: float, gap: float) -> bool:
    """Whether the late movement is slight beside the whole change, or is slight beside the gap and may be random."""
    may_be_random = bool(late.low <= 0 <= late.high)
    return bool(abs(late.mean) <= SETTLED_FRACTION * max(abs(change), abs(gap) * may_be_random))


def _summarise_series(results: SweepResults, traits: Sequence[tuple[str, str]]) -> Array:
    """An array indexed by trait, statistic, combination and seed.

    The statistics are the fields of `_TraitSeries`, followed by the gap at each of the `STAGES`.
    """
    found = np.full((len(traits), len(_TraitSeries._fields) + STAGES, results.manifest.runs), np.nan)
    names = [f"{prefab}.{gene}.{column}" for prefab, gene in traits for column in ("mean", "twin", "sd", "twin_sd")]
    known = [name for name in names if name in results.series_names]
    for run, series in results.series(known) if known else ():
        for index, (prefab, gene) in enumerate(traits):
            found[index, :, run] = _summarise_run(series, f"{prefab}.{gene}")
    return found.reshape(*found.shape[:2], *results.finished.shape)


def _summarise_run(series: Mapping[str, Array], trait: str) -> Array | float:
    """Those statistics for one run, from the rows of its time series in which any organisms were alive."""
    alive = np.isfinite(series.get(f"{trait}.mean", []))
    if not (rows := int(alive.sum())):
        return np.nan
    missing = np.full(len(alive), np.nan)
    columns = np.array([series.get(f"{trait}.{name}", missing)[alive] for name in ("sd", "twin_sd", "mean", "twin")])
    late, (mean, neutral), quarter = columns[:, rows // 2 :], columns[2:], 3 * rows // 4
    late_move = mean[quarter:].mean() - mean[rows // 2 : quarter].mean() if quarter > rows // 2 else np.nan
    starts = [rows // 2**stage for stage in range(STAGES + 1)]
    gaps = [(mean - neutral)[start : max(end, start + 1)].mean() for end, start in itertools.pairwise(starts)]
    return np.array([late_move, *late.mean(axis=1), *late[2:].var(axis=1), *gaps])
