"""How large a listed key's effect is: the rows of the report's tables of differences, and the means in
its heat maps.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ecosim.experiments.analysis import grouping
from ecosim.experiments.analysis.effect_tests import Effect, matched_combinations
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.sensitivity import RandomSamples
from ecosim.experiments.analysis.statistics import ERROR_RATE, Estimate, average, estimate, holm, paired_p
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.kernels import Array

# The size of an effect is looked for among this many of the highest levels, and as many of the lowest.
MAX_EXTREMES = 8


@dataclass(frozen=True)
class LevelRow:
    """One row of a table: a measure at one level of a listed key.

    Of the level's `out_of` runs, `runs` had a value, and `total` is the sum of those values. `difference` and `p`
    compare the level with the baseline, which is the first of the levels with the fewest missing values. The baseline's
    own difference is None.
    """

    level: CombinationGroup
    value: Estimate
    total: float
    runs: int
    out_of: int
    difference: Estimate | None
    p: float
    differs: bool = False


class LevelComparison:
    """Compares the levels of one listed key.

    A difference is taken only between runs with the same seed and the same values of the other keys. So a combination
    that has no value at one level is not mistaken for an effect of the key.
    """

    def __init__(self, manifest: SweepManifest, key: str) -> None:
        self.levels = grouping.levels(manifest, key)
        self._cells = matched_combinations(
            manifest, RandomSamples(manifest), key, grouping.single_values(manifest, key)
        )
        self._members = [np.isin(self._cells[:, 0], level.combinations) for level in self.levels]

    def differences(self, values: Array, level: int, baseline: int) -> Array:
        """For each seed, the mean at one level less the mean at the baseline. Both are indices into `levels`."""
        at_level, at_baseline = (average(values[self._cells[self._members[each]]]) for each in (level, baseline))
        return average(at_level - at_baseline)

    def rows(self, effect: Effect) -> list[LevelRow]:
        """A row `differs` only if the key has an effect, and the row's own test passes Holm's correction."""
        measure, rows = effect.measure, []
        baseline = int(np.argmax([np.isfinite(measure.values[each.combinations]).mean() for each in self.levels]))
        for index, level in enumerate(self.levels):
            at_level = measure.values[level.combinations]
            differences = self.differences(measure.values, index, baseline)
            compared = (
                (None, np.nan)
                if index == baseline
                else (estimate(differences), paired_p(differences, measure.is_binary))
            )
            counts = float(np.nansum(at_level)), int(np.isfinite(at_level).sum()), at_level.size
            rows.append(LevelRow(level, measure.estimate(average(at_level)), *counts, *compared))
        tested = [index for index, row in enumerate(rows) if effect.found and not np.isnan(row.p)]
        for index, p in zip(tested, holm(np.array([rows[index].p for index in tested])), strict=True):
            rows[index] = replace(rows[index], differs=bool(p <= ERROR_RATE))
        return rows

    def clearest_difference(self, values: Array) -> tuple[CombinationGroup, CombinationGroup, float]:
        """The two levels whose difference has its interval furthest from 0, the higher first, and that difference."""
        means = [average(values[level.combinations], axis=None) for level in self.levels]
        ranked = [index for index in np.argsort(means).tolist() if np.isfinite(means[index])]
        pairs = list(itertools.permutations(dict.fromkeys(ranked[:MAX_EXTREMES] + ranked[-MAX_EXTREMES:]), 2))
        differences = estimate(np.array([self.differences(values, *pair) for pair in pairs]).T)
        lower_bounds = differences.low if np.isfinite(differences.low).any() else differences.mean
        best = int(np.where((differences.mean >= 0) & np.isfinite(lower_bounds), lower_bounds, -np.inf).argmax())
        return self.levels[pairs[best][0]], self.levels[pairs[best][1]], float(differences.mean[best])


def heat_map_means(across: Sequence[CombinationGroup], down: Sequence[CombinationGroup], values: Array) -> Array:
    """The mean over seeds for each pair of levels of two keys, with a row for each level in `down`."""
    shared = [[np.intersect1d(row.combinations, column.combinations) for column in across] for row in down]
    return np.array([[average(average(values[indices])) for indices in row] for row in shared])
