"""Curves fitted to the samples of a sweep's random keys, and each key's share of the variance (Sobol's indices)."""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.polynomial import legendre

from ecosim.experiments.analysis.statistics import average
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import value_key
from ecosim.kernels import Array

# A fit gets one term of its polynomial for every so many samples.
SAMPLES_PER_TERM = 3
SOBOL_POINTS = 4096


@dataclass(frozen=True)
class FittedCurve:
    """A measure against one random key, with what the other random keys explain subtracted.

    For each sample, in rising order of the key, it has the key's value, the measured point and the fitted one.
    """

    values: Array
    points: Array
    fitted: Array
    logarithmic: bool


@dataclass(frozen=True)
class Sensitivity:
    """Sobol's indices of a measure, as shares of its variance between samples.

    `first_order` is what each key explains alone, and `total` includes its interactions with the others.
    """

    first_order: dict[str, float]
    total: dict[str, float]
    unexplained: float


class RandomSamples:
    """The samples of a sweep. A sample is one draw of all the random keys.

    Every sample is run with every combination of the listed keys. A sweep with no random keys has one sample.
    """

    def __init__(self, manifest: SweepManifest) -> None:
        self.keys = manifest.sampled
        seen: Counter[tuple[str, ...]] = Counter()
        sample_of = []
        for values in manifest.combinations:
            listed = tuple(value_key(value) for key, value in values.items() if key not in self.keys)
            sample_of.append(seen[listed])
            seen[listed] += 1
        # The sample of each combination, and the combinations of each sample.
        self.sample_of = np.array(sample_of)
        self._combinations = self.sample_of.argsort(kind="stable").reshape(-1, len(seen))
        firsts = [manifest.combinations[index] for index in self._combinations[:, 0]]
        self.values = {key: np.array([each[key] for each in firsts], float) for key in self.keys}
        self.logarithmic = {key: _is_log_uniform(values) for key, values in self.values.items()}
        # Each key's value in each sample, scaled to lie from -1 to 1.
        self.positions = {
            key: _scaled(np.log(values) if self.logarithmic[key] else values) for key, values in self.values.items()
        }

    def __len__(self) -> int:
        return len(self._combinations)

    def by_seed(self, values: Array) -> Array:
        """The values with a row for each sample and a column for each seed, averaged over the listed keys.

        Each run counts as its deviation from the other samples with its seed and listed keys. So a sample does not
        stand out merely because some of its runs have no value.
        """
        runs = values[self._combinations]
        return average(runs - average(runs), axis=1) + average(values, axis=None)

    def means(self, values: Array) -> Array:
        return average(self.by_seed(values), axis=1)

    def runs(self, values: Array) -> Array:
        """How many of each sample's runs have a value."""
        return np.isfinite(values[self._combinations]).sum(axis=(1, 2))

    def terms(self, count: int, excluding: str | None = None) -> Array:
        """The columns of a polynomial in each key, of as high a degree as `count` samples allow. Linear terms first."""
        keys = [key for key in self.keys if key != excluding]
        degree = min(max(count // (SAMPLES_PER_TERM * len(self.keys)), 1), 3)
        columns = [self.positions[key] ** power for power in range(1, degree + 1) for key in keys]
        return np.reshape(columns, (-1, len(self))).T

    def contributions(self, means: Array) -> dict[str, Array]:
        """What each key adds to each sample's mean, from one fit to them all. With too few samples it is 0."""
        known = np.isfinite(means)
        terms = self.terms(int(known.sum()))
        if known.sum() < terms.shape[1] + 2:
            return {key: np.zeros(len(self)) for key in self.keys}
        terms = terms - terms[known].mean(axis=0)
        parts = terms * np.linalg.lstsq(terms[known], means[known] - means[known].mean())[0]
        return {key: parts[:, index :: len(self.keys)].sum(axis=1) for index, key in enumerate(self.keys)}

    def explained_by_others(self, key: str, means: Array) -> Array:
        return sum((part for other, part in self.contributions(means).items() if other != key), np.zeros(len(self)))

    def curve(self, key: str, values: Array) -> FittedCurve:
        means = self.means(values)
        order = [index for index in self.values[key].argsort() if np.isfinite(means[index])]
        points, positions = (means - self.explained_by_others(key, means))[order], self.positions[key][order]
        degree = min(max(len(order) // SAMPLES_PER_TERM, 1), 3)
        terms = legendre.legvander(positions, degree)
        return FittedCurve(
            self.values[key][order], points, terms @ np.linalg.lstsq(terms, points)[0], self.logarithmic[key]
        )

    def sensitivity(self, values: Array) -> Sensitivity | None:
        """Sobol's indices of the polynomial that best predicts each sample from the others, or None if none does.

        They are scaled by the share of the variance that it predicts, so that noise is not credited to any key.
        """
        means = self.means(values)
        known = np.isfinite(means)
        if known.sum() < 2 or not np.ptp(means[known]):
            return None
        positions = np.array([self.positions[key][known] for key in self.keys])
        standardised = (means[known] - means[known].mean()) / means[known].std()
        best = None
        for degree, pairs in itertools.product((1, 2, 3), (False, True)):
            if (
                2 * (degree * len(self.keys) + pairs * len(self.keys) * (len(self.keys) - 1) // 2)
                > len(standardised) - 2
            ):
                continue
            inverse = np.linalg.pinv(terms := _polynomial_terms(positions, degree, pairs))
            weights, leverage = inverse @ standardised, (terms * inverse.T).sum(axis=1)
            predicted = 1 - np.mean(((standardised - terms @ weights) / np.maximum(1 - leverage, 1e-9)) ** 2)
            if predicted > (best[0] if best else 0):
                best = predicted, degree, pairs, weights
        if best is None:
            return None
        predicted, degree, pairs, weights = best
        # SciPy needs two inputs or more, so one that does nothing is added.
        indices = scipy.stats.sobol_indices(
            func=lambda points: _polynomial_terms(points[:-1], degree, pairs) @ weights,
            n=SOBOL_POINTS,
            dists=[scipy.stats.uniform(-1, 2)] * (len(self.keys) + 1),
            rng=0,
        )
        first_order, total = (
            dict(zip(self.keys, (predicted * np.clip(shares[:-1], 0, 1)).tolist(), strict=True))
            for shares in (indices.first_order, indices.total_order)
        )
        return Sensitivity(first_order, total, float(1 - predicted))


def _polynomial_terms(positions: Array, degree: int, pairs: bool) -> Array:
    """The terms of a polynomial, with a product for each pair of keys if asked. `positions` has a row for each key."""
    powers = [row**power for power in range(1, degree + 1) for row in positions]
    products = [one * other for one, other in itertools.combinations(positions, 2)] if pairs else []
    return np.column_stack([np.ones(positions.shape[1]), *powers, *products])


def _scaled(values: Array) -> Array:
    return 2 * (values - values.min()) / (np.ptp(values) or 1) - 1


def _is_log_uniform(values: Array) -> bool:
    """Whether the logarithms are more evenly spread than the values. Within a factor of 10 the scales are alike."""
    if values.min() <= 0 or values.max() < 10 * values.min():
        return False
    even = np.linspace(-1, 1, len(values))
    return bool(abs(np.sort(_scaled(np.log(values))) - even).sum() < abs(np.sort(_scaled(values)) - even).sum())
