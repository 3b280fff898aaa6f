"""Whether each varied key changed the end of a run, and by how much."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ecosim.experiments.analysis import grouping
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.measures import Measure
from ecosim.experiments.analysis.permutation import compare_samples, compare_within_seeds
from ecosim.experiments.analysis.sensitivity import Samples
from ecosim.experiments.analysis.statistics import (
    ERROR_RATE,
    Estimate,
    average,
    estimate,
    holm,
    least_paired_p,
    paired_p,
)
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import identity
from ecosim.kernels import Array

# So many of the highest levels, and of the lowest, are compared to put a size on an effect.
MOST_EXTREMES = 8
STEADY_SEEDS = 6


@dataclass(frozen=True)
class Effect:
    """The verdict on one key and one measure. `p` is corrected for all the others, and is NaN with too few runs."""

    key: str
    measure: Measure
    p: float

    @property
    def found(self) -> bool:
        return self.p <= ERROR_RATE

    @property
    def tested(self) -> bool:
        return not np.isnan(self.p)


@dataclass(frozen=True)
class LevelRow:
    """A measure at one level of a listed key, which `runs` of `out_of` had a value for. `total` is their sum.

    The baseline, which has no difference, is the first of the levels that lack the fewest values.
    """

    level: CombinationGroup
    value: Estimate
    total: float
    runs: int
    out_of: int
    difference: Estimate | None
    p: float
    differs: bool = False


def find_effects(manifest: SweepManifest, measures: Sequence[Measure]) -> dict[str, list[Effect]]:
    """By key. Each gets an equal share of the error rate, so the chance of any false alarm at all keeps to that."""
    keys, samples = grouping.varied_keys(manifest), Samples(manifest)
    effects = {}
    for key in keys:
        test = _test_drawn if key in manifest.sampled else _test_listed
        p_values = np.minimum(test(manifest, samples, key, measures, ERROR_RATE / len(keys)) * len(keys), 1)
        effects[key] = [Effect(key, *each) for each in zip(measures, p_values.tolist(), strict=True)]
    return effects


def _scales(values: Array) -> list[Array]:
    """Ranks find an effect that a few huge values would hide."""
    return [values, scipy.stats.rankdata(values, nan_policy="omit").reshape(values.shape)]


def _test_listed(
    manifest: SweepManifest, samples: Samples, key: str, measures: Sequence[Measure], level: float
) -> Array:
    """The seed is the unit. Runs are compared only with those that have the same values of the other keys."""
    levels = grouping.distinct(manifest, key)
    cells = _matched(manifest, samples, key, levels)

    def by_seed(values: Array) -> Array:
        runs = values[cells]
        compared = np.isfinite(runs).sum(axis=0) > 1
        return average(np.where(compared, runs - average(runs), np.nan), axis=1).T

    tables = [np.array([by_seed(scale) for scale in _scales(each.values)]) for each in measures]
    p_values = compare_within_seeds(tables, levels[0].numeric, level)
    if len(levels) == 2 and np.isnan(p_values).all():
        # Two values in a handful of seeds have too few shuffles. A t test can still show a large and steady effect.
        for number, (measure, table) in enumerate(zip(measures, tables, strict=True)):
            gaps = table[0, :, 1] - table[0, :, 0]
            if not measure.yes_or_no and least_paired_p(int(np.isfinite(gaps).sum())) * len(measures) <= level:
                p_values[number] = paired_p(gaps, False) * len(measures)
    positions = np.linspace(-1, 1, len(levels)) if levels[0].numeric else None
    return np.maximum(p_values, [_steadiness(*each, positions) for each in zip(measures, tables, strict=True)])


def _test_drawn(
    manifest: SweepManifest, samples: Samples, key: str, measures: Sequence[Measure], level: float
) -> Array:
    """The sample is the unit, since all the runs of one share its values of the other drawn keys."""
    means = [np.array([samples.means(scale) for scale in _scales(each.values)]) for each in measures]
    runs = [samples.runs(each.values) for each in measures]
    p_values = compare_samples(means, runs, samples.positions[key], samples.terms(len(samples), but=key), level)
    positions, places, counts = np.unique(samples.positions[key], return_inverse=True, return_counts=True)
    groups = np.split(places.argsort(kind="stable"), counts.cumsum()[:-1])

    def by_seed(scale: Array) -> Array:
        adjusted = samples.by_seed(scale) - samples.explained_by_others(key, samples.means(scale))[:, None]
        return np.array([average(adjusted[group]) for group in groups]).T

    tables = [np.array([by_seed(scale) for scale in _scales(each.values)]) for each in measures]
    if counts.max() > 1:
        # Samples that drew the same value may repeat the same luck, so the values are shuffled within seeds as well.
        p_values = np.maximum(p_values, compare_within_seeds(tables, True, level))
    return np.maximum(p_values, [_steadiness(*each, positions) for each in zip(measures, tables, strict=True)])


def _steadiness(measure: Measure, table: Array, positions: Array | None) -> float:
    """A p-value for the seeds agreeing on how the values of a key differ. `table` is indexed by scale, seed and value.

    Shuffling alone can take a key that only makes the results vary more for one that raises or lowers them. It is 0,
    which objects to nothing, where that cannot happen or the seeds are too few.
    """
    present = np.isfinite(table[0])
    table, count = table[:, present.sum(axis=1) > 1], present.shape[1]
    if measure.yes_or_no or count < 3 or table.shape[1] < STEADY_SEEDS:
        return 0.0
    # Each value against the others if they are few or have no order, and a line, a parabola and a cubic if they have.
    gaps = np.nan_to_num(table - average(table, axis=2)[..., None])
    contrasts = [gaps] if positions is None or count <= grouping.MOST_LINES else []
    if positions is not None:
        contrasts.append(gaps @ np.linalg.qr(np.vander(positions, min(count, 4), increasing=True))[0][:, 1:])
    by_seed = np.concatenate(contrasts, axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.nan_to_num(abs(by_seed.mean(axis=1)) / by_seed.std(axis=1, ddof=1) * np.sqrt(table.shape[1])).max()
    return float(2 * scipy.stats.t.sf(t, table.shape[1] - 1) * by_seed.shape[2])


def _matched(manifest: SweepManifest, samples: Samples, key: str, levels: Sequence[CombinationGroup]) -> Array:
    """A row of combinations for each single value of a listed key. Those in a column differ only in that key."""
    others = [name for name in manifest.keys if name != key and name not in manifest.sampled]

    def place(number: int) -> tuple[object, ...]:
        return samples.numbers[number], *(identity(manifest.combinations[number][name]) for name in others)

    return np.array([sorted(level.combinations, key=place) for level in levels])


class Comparison:
    """The levels of a listed key, for tables. A difference is taken only between runs with the same seed and the same
    values of the other keys, so a setting that is missing at one level is not mistaken for an effect of the key.
    """

    def __init__(self, manifest: SweepManifest, key: str) -> None:
        self.levels = grouping.levels(manifest, key)
        self._cells = _matched(manifest, Samples(manifest), key, grouping.distinct(manifest, key))
        self._members = [np.isin(self._cells[:, 0], level.combinations) for level in self.levels]

    def differences(self, values: Array, level: int, baseline: int) -> Array:
        """One for each seed."""
        own, other = (average(values[self._cells[self._members[each]]]) for each in (level, baseline))
        return average(own - other)

    def rows(self, effect: Effect) -> list[LevelRow]:
        """A row differs only if the key has an effect, and its own test passes Holm's correction for the table."""
        measure, rows = effect.measure, []
        baseline = int(np.argmax([np.isfinite(measure.values[each.combinations]).mean() for each in self.levels]))
        for number, level in enumerate(self.levels):
            own, gaps = measure.values[level.combinations], self.differences(measure.values, number, baseline)
            compared = (None, np.nan) if number == baseline else (estimate(gaps), paired_p(gaps, measure.yes_or_no))
            counts = float(np.nansum(own)), int(np.isfinite(own).sum()), own.size
            rows.append(LevelRow(level, measure.estimate(average(own)), *counts, *compared))
        tested = [number for number, row in enumerate(rows) if effect.found and not np.isnan(row.p)]
        for number, p in zip(tested, holm(np.array([rows[number].p for number in tested])), strict=True):
            rows[number] = replace(rows[number], differs=bool(p <= ERROR_RATE))
        return rows

    def widest(self, values: Array) -> tuple[CombinationGroup, CombinationGroup, float]:
        """The two levels whose difference has its interval furthest from 0, the higher first, and that difference."""
        means = [average(values[level.combinations], axis=None) for level in self.levels]
        ranked = [number for number in np.argsort(means).tolist() if np.isfinite(means[number])]
        pairs = list(itertools.permutations(dict.fromkeys(ranked[:MOST_EXTREMES] + ranked[-MOST_EXTREMES:]), 2))
        gaps = estimate(np.array([self.differences(values, *pair) for pair in pairs]).T)
        assured = gaps.low if np.isfinite(gaps.low).any() else gaps.mean
        widest = int(np.where((gaps.mean >= 0) & np.isfinite(assured), assured, -np.inf).argmax())
        return self.levels[pairs[widest][0]], self.levels[pairs[widest][1]], float(gaps.mean[widest])


def surface(across: Sequence[CombinationGroup], down: Sequence[CombinationGroup], values: Array) -> Array:
    """The mean over seeds for each pair of levels, with a row for each of `down`."""
    shared = [[np.intersect1d(row.combinations, column.combinations) for column in across] for row in down]
    return np.array([[average(average(values[numbers])) for numbers in row] for row in shared])
