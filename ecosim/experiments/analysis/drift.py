"""Whether selection acted on each trait, or mutation and drift alone would explain it.

If a gene has no effect, it and its twin are interchangeable: they share a pedigree, a range and a way of mutating.
The results would then be as likely with the two swapped in any seed, whatever else happens in the run, extinction
included. So a permutation test compares them: their means at the end and on the way, and how much they vary.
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

# Five seeds that all agree do so by chance once in 16 times, which is more often than the error rate.
FEWEST_SEEDS = 6
# A trait has settled if the last quarter of the run moved it by less than this share of what selection did.
SETTLED = 0.1
# The way is compared in the second half of the run, the quarter before that, the eighth before that, and so on.
STAGES = 5
# A gene and its twin that hold the same values may sum them in a different order.
_DECIMALS = 12


@dataclass(frozen=True)
class Verdict:
    """On one gene in one group of settings. A p-value is NaN if there was no test."""

    prefab: str
    gene: str
    group: str
    first: float
    change: Estimate
    twin_change: float
    gap: Estimate
    # Standard deviations among the living, over the second half of the run.
    spread: float
    twin_spread: float
    # Whether its mean, or its twin's, moved in any run.
    moved: bool
    settled: bool
    # Whether it stayed nearer to its final level than its twin did, over the second half of the run.
    steadier: bool
    # Whether a mod treated it and its twin differently in any run.
    twin_differs: bool
    # False if its gene has `step = 0` in every setting of the group.
    mutates: bool
    # False if no mutation can have happened: it has no step, the chance of one is 0, or none was born.
    mutated: bool
    # Of the runs that it rests on, those in which this prefab died out.
    extinct: int
    p: float = np.nan
    spread_p: float = np.nan
    trajectory_p: float = np.nan

    @property
    def last(self) -> float:
        return self.first + float(self.change.mean)

    @property
    def direction(self) -> int:
        """1 if it rose and -1 if it fell, or 0 if the seeds leave that open."""
        return int(self.change.low > 0) - int(self.change.high < 0)

    @property
    def selected(self) -> bool:
        return any(p <= ERROR_RATE for p in (self.p, self.spread_p, self.trajectory_p))

    @property
    def word(self) -> str:
        """A trait that went the other way than selection pulled it, or nowhere, was held by it and not moved."""
        # Once any test has shown selection, the gap's own interval is enough to say on which side it ended.
        if self.p <= ERROR_RATE or (self.selected and self.gap.low * self.gap.high > 0):
            if self.direction * self.gap.mean > 0:
                return "selected upwards" if self.direction > 0 else "selected downwards"
            return "held by selection"
        if self.spread_p <= ERROR_RATE:
            return "kept narrow" if self.spread < self.twin_spread else "kept varied"
        if self.selected:
            return "held by selection" if self.settled and self.steadier else "selected on the way"
        return "no verdict" if np.isnan(self.p) else "within drift"


class _TraitSeries(NamedTuple):
    """Of one trait, by combination and seed, over the second half of each run."""

    # From the third quarter to the fourth.
    late_move: Array
    spread: Array
    twin_spread: Array
    level: Array
    twin_level: Array
    # The variance of the mean over time.
    wandering: Array
    twin_wandering: Array


def verdicts(results: SweepResults, groups: Sequence[CombinationGroup]) -> list[Verdict]:
    """They are one family: the chance of any false alarm among them all keeps to the error rate."""
    traits = [
        (prefab, gene)
        for prefab, genes in results.manifest.genes.items()
        for gene in sorted(genes, key=lambda gene: gene == CONTROL)
    ]
    found, gaps = [], []
    for (prefab, gene), from_series in zip(traits, _read_courses(results, traits), strict=True):
        names = f"{gene}.first", f"{gene}.change", f"{gene}.twin_change", "population"
        barren = results.metric(f"{prefab}.births") == 0
        barren[list(results.without_mutation)] = True
        births_stopped = results.metric(f"births_stopped.{prefab}") == 1
        arrays = np.array([*(results.metric(f"{prefab}.{name}") for name in names), *from_series])
        twin_differs = bool((results.metric(f"{prefab}.{gene}.twin_differs") == 1).any())
        for group in groups:
            first, change, twin, alive, *rest = arrays[:, group.combinations]
            if not np.isfinite(change).any():
                continue
            course, stages = _TraitSeries(*rest[:-STAGES]), np.array(rest[-STAGES:])
            total, gap = estimate(average(change)), average(change - twin)
            extinct = int((np.isfinite(change) & (alive == 0)).sum())
            late_move = estimate(average(course.late_move))
            mutates = not results.unmutated.get(f"{prefab}.{gene}", set()).issuperset(group.combinations)
            # A mean also stands still among survivors that no longer breed, and then nothing holds it.
            lasted = not extinct and not births_stopped[group.combinations].any()
            verdict = Verdict(
                prefab=prefab,
                gene=gene,
                group=group.label,
                first=_overall(first),
                change=total,
                twin_change=_overall(twin),
                gap=estimate(gap.round(_DECIMALS)),
                spread=_overall(course.spread),
                twin_spread=_overall(course.twin_spread),
                moved=bool(np.nan_to_num([change, twin]).round(_DECIMALS).any()),
                settled=lasted and _has_settled(late_move, float(total.mean), float(average(gap))),
                steadier=_is_steadier(course),
                twin_differs=twin_differs,
                mutates=mutates,
                mutated=mutates and not barren[group.combinations][np.isfinite(change)].all(),
                extinct=extinct,
            )
            found.append(verdict)
            compared = gap, average(course.spread - course.twin_spread), average(stages, axis=1)
            is_tested = verdict.moved and verdict.mutates and not twin_differs
            gaps += [each.round(_DECIMALS) if is_tested else each * np.nan for each in compared]
    p_values = p_of(gaps).reshape(-1, 3).tolist()
    return [replace(each, p=p[0], spread_p=p[1], trajectory_p=p[2]) for each, p in zip(found, p_values, strict=True)]


def p_of(gaps: Sequence[Array]) -> Array:
    """For each array of gaps between a gene and its twin, by seed. One with several rows is judged by its strongest."""
    tables = [np.stack([rows, 0 * rows], axis=2) for rows in map(np.atleast_2d, gaps)]
    return compare_within_seeds(tables, False, ERROR_RATE)


def _overall(values: Array) -> float:
    return float(average(average(values)))


def _is_steadier(course: _TraitSeries) -> bool:
    """Each run is measured against the level of the other seeds. It only words a verdict, so it needs no correction."""
    known = np.isfinite(course.level)
    with np.errstate(divide="ignore", invalid="ignore"):
        level = (np.nansum(course.level, axis=1, keepdims=True) - course.level) / (known.sum(axis=1, keepdims=True) - 1)
        own = course.wandering + (course.level - level) ** 2
        ratios = average(np.log(own / (course.twin_wandering + (course.twin_level - level) ** 2)))
    return bool(average(ratios) < 0 and paired_p(ratios, False) <= ERROR_RATE)


def _has_settled(late: Estimate, change: float, gap: float) -> bool:
    """Its late movement is slight beside its own change, or else is slight beside the gap and may be chance."""
    may_be_chance = bool(late.low <= 0 <= late.high)
    return bool(abs(late.mean) <= SETTLED * max(abs(change), abs(gap) * may_be_chance))


def _read_courses(results: SweepResults, traits: Sequence[tuple[str, str]]) -> Array:
    """By trait: the fields of a `_TraitSeries` and then the gap at each stage, each like an array of `SweepResults`."""
    found = np.full((len(traits), len(_TraitSeries._fields) + STAGES, results.manifest.runs), np.nan)
    names = [f"{prefab}.{gene}.{column}" for prefab, gene in traits for column in ("mean", "twin", "sd", "twin_sd")]
    known = [name for name in names if name in results.series_names]
    for run, series in results.series(known) if known else ():
        for number, (prefab, gene) in enumerate(traits):
            found[number, :, run] = _summarise(series, f"{prefab}.{gene}")
    return found.reshape(*found.shape[:2], *results.finished.shape)


def _summarise(series: Mapping[str, Array], trait: str) -> Array | float:
    """Of the rows in which any were alive."""
    alive = np.isfinite(series.get(f"{trait}.mean", []))
    if not (rows := int(alive.sum())):
        return np.nan
    missing = np.full(len(alive), np.nan)
    columns = np.array([series.get(f"{trait}.{name}", missing)[alive] for name in ("sd", "twin_sd", "mean", "twin")])
    late, (mean, twin), quarter = columns[:, rows // 2 :], columns[2:], 3 * rows // 4
    late_move = mean[quarter:].mean() - mean[rows // 2 : quarter].mean() if quarter > rows // 2 else np.nan
    starts = [rows // 2**stage for stage in range(STAGES + 1)]
    gaps = [(mean - twin)[start : max(end, start + 1)].mean() for end, start in itertools.pairwise(starts)]
    return np.array([late_move, *late.mean(axis=1), *late[2:].var(axis=1), *gaps])
