"""Whether each varied key changed each measure at the end of the runs: which runs are compared, and by which test.

A *listed* key has a list or a stepped range of values. A *random* key has values that were drawn at random.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ecosim.experiments.analysis import grouping
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.measures import Measure
from ecosim.experiments.analysis.permutation import compare_samples, compare_within_seeds
from ecosim.experiments.analysis.sensitivity import RandomSamples
from ecosim.experiments.analysis.statistics import (
    ERROR_RATE,
    average,
    paired_p,
    smallest_paired_p,
)
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import value_key
from ecosim.kernels import Array

# From this many seeds on, an effect also needs the seeds to agree on its pattern.
MIN_SEEDS_FOR_AGREEMENT = 6


@dataclass(frozen=True)
class Effect:
    """The test of one key against one measure.

    `p` is corrected for the tests of all the other keys and measures. It is NaN if there were too few runs.
    """

    key: str
    measure: Measure
    p: float

    @property
    def found(self) -> bool:
        return self.p <= ERROR_RATE

    @property
    def tested(self) -> bool:
        return not np.isnan(self.p)


def find_effects(manifest: SweepManifest, measures: Sequence[Measure]) -> dict[str, list[Effect]]:
    """For each varied key, its effect on each measure.

    Each key gets an equal share of the error rate, so that rate bounds the probability of any false alarm at all.
    """
    keys, samples = grouping.varied_keys(manifest), RandomSamples(manifest)
    effects = {}
    for key in keys:
        test = _test_random_key if key in manifest.sampled else _test_listed_key
        p_values = np.minimum(test(manifest, samples, key, measures, ERROR_RATE / len(keys)) * len(keys), 1)
        effects[key] = [Effect(key, *each) for each in zip(measures, p_values.tolist(), strict=True)]
    return effects


def _values_and_ranks(values: Array) -> list[Array]:
    """Both scales are tested, since ranks reveal an effect that a few huge values would hide."""
    return [values, scipy.stats.rankdata(values, nan_policy="omit").reshape(values.shape)]


def _test_listed_key(
    manifest: SweepManifest, samples: RandomSamples, key: str, measures: Sequence[Measure], alpha: float
) -> Array:
    """A p-value for each measure. Runs are compared only if they have the same seed and the same other keys."""
    levels = grouping.single_values(manifest, key)
    cells = matched_combinations(manifest, samples, key, levels)

    def by_seed(values: Array) -> Array:
        runs = values[cells]
        compared = np.isfinite(runs).sum(axis=0) > 1
        return average(np.where(compared, runs - average(runs), np.nan), axis=1).T

    tables = [np.array([by_seed(scale) for scale in _values_and_ranks(each.values)]) for each in measures]
    p_values = compare_within_seeds(tables, levels[0].numeric, alpha)
    if len(levels) == 2 and np.isnan(p_values).all():
        # Two values in a handful of seeds have too few shuffles. A t test can still show a large and steady effect.
        for index, (measure, table) in enumerate(zip(measures, tables, strict=True)):
            differences = table[0, :, 1] - table[0, :, 0]
            if (
                not measure.is_binary
                and smallest_paired_p(int(np.isfinite(differences).sum())) * len(measures) <= alpha
            ):
                p_values[index] = paired_p(differences, False) * len(measures)
    positions = np.linspace(-1, 1, len(levels)) if levels[0].numeric else None
    return np.maximum(p_values, [_seed_agreement_p(*each, positions) for each in zip(measures, tables, strict=True)])


def _test_random_key(
    manifest: SweepManifest, samples: RandomSamples, key: str, measures: Sequence[Measure], alpha: float
) -> Array:
    """A p-value for each measure. The unit is the sample, since all its runs share the other random keys' values."""
    means = [np.array([samples.means(scale) for scale in _values_and_ranks(each.values)]) for each in measures]
    runs = [samples.runs(each.values) for each in measures]
    p_values = compare_samples(means, runs, samples.positions[key], samples.terms(len(samples), excluding=key), alpha)
    positions, value_indices, counts = np.unique(samples.positions[key], return_inverse=True, return_counts=True)
    groups = np.split(value_indices.argsort(kind="stable"), counts.cumsum()[:-1])

    def by_seed(scale: Array) -> Array:
        adjusted = samples.by_seed(scale) - samples.explained_by_others(key, samples.means(scale))[:, None]
        return np.array([average(adjusted[group]) for group in groups]).T

    tables = [np.array([by_seed(scale) for scale in _values_and_ranks(each.values)]) for each in measures]
    if counts.max() > 1:
        # Samples that drew the same value may share their random noise, so values are shuffled within seeds as well.
        p_values = np.maximum(p_values, compare_within_seeds(tables, True, alpha))
    return np.maximum(p_values, [_seed_agreement_p(*each, positions) for each in zip(measures, tables, strict=True)])


def _seed_agreement_p(measure: Measure, table: Array, positions: Array | None) -> float:
    """A p-value for the seeds agreeing on how a key's values differ. `table` is indexed by scale, seed and value.

    A permutation test alone can mistake a key that only makes the results noisier for one that raises or lowers them.
    Where that cannot happen, or the seeds are too few, this p-value is 0, so it vetoes nothing.
    """
    present = np.isfinite(table[0])
    table, count = table[:, present.sum(axis=1) > 1], present.shape[1]
    if measure.is_binary or count < 3 or table.shape[1] < MIN_SEEDS_FOR_AGREEMENT:
        return 0.0
    # Each value against the others if they are few or have no order, and a line, a parabola and a cubic if they have.
    differences = np.nan_to_num(table - average(table, axis=2)[..., None])
    contrasts = [differences] if positions is None or count <= grouping.MAX_LINES else []
    if positions is not None:
        contrasts.append(differences @ np.linalg.qr(np.vander(positions, min(count, 4), increasing=True))[0][:, 1:])
    by_seed = np.concatenate(contrasts, axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.nan_to_num(abs(by_seed.mean(axis=1)) / by_seed.std(axis=1, ddof=1) * np.sqrt(table.shape[1])).max()
    return float(2 * scipy.stats.t.sf(t, table.shape[1] - 1) * by_seed.shape[2])


def matched_combinations(
    manifest: SweepManifest, samples: RandomSamples, key: str, levels: Sequence[CombinationGroup]
) -> Array:
    """A table of combinations, with a row for each value of a listed key. Those in a column differ only in that key."""
    others = [name for name in manifest.keys if name != key and name not in manifest.sampled]

    def other_values(index: int) -> tuple[object, ...]:
        return samples.sample_of[index], *(value_key(manifest.combinations[index][name]) for name in others)

    return np.array([sorted(level.combinations, key=other_values) for level in levels])
