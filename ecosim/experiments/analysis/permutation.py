"""The permutation tests that give a report its p-values, and how many shuffles they make.

If a key has no effect, the results would be just as likely with its values shuffled among the runs. A test compares the
pattern in the real results with the patterns in many such shuffles. So it assumes no distribution, and holds for skewed
and binary outcomes. All measures get the same shuffles, and each is compared with the strongest pattern of any of them
(Westfall and Young's step-down method). That keeps the probability of any false alarm among them to `alpha`, the
significance level.

Here a measure is an array whose first axis holds the same results on different scales, such as the values and their
ranks. Its p-value is NaN if it has too few results for any pattern to be significant. `freedom` is always a number of
degrees of freedom.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy

from ecosim.kernels import Array

# There are enough shuffles that about this many beat the real results when the p-value equals alpha.
SHUFFLES_AT_ALPHA = 50
# The most numbers in one batch of shuffles.
MAX_CELLS = 2_000_000
_NEARLY_ZERO = 1e-9


def compare_within_seeds(measures: Sequence[Array], ordered: bool, alpha: float) -> Array:
    """P-values for a key that has the same values with every seed. A measure is indexed by scale, seed and value.

    The values are shuffled within each seed. If they are `ordered`, a trend or a single peak is looked for as well.
    """

    def scores(index: int, shuffles: _Shuffles) -> Array:
        present = np.isfinite(measures[index][0])
        present &= present.sum(axis=1, keepdims=True) > 1
        counts, seeds = present.sum(axis=0), np.arange(len(present))[:, None]
        values, freedom = int(np.count_nonzero(counts)), int(present.sum() - present.any(axis=1).sum())
        # Totals divided by the roots of their counts have equal variances, and so do these combinations of them.
        weights = np.sqrt(counts)
        curves = weights[:, None] * np.vander(np.linspace(-1, 1, len(counts)), min(values, 3), increasing=True)
        trends = np.linalg.qr(curves)[0][:, 1:] if ordered and values > 2 else np.empty((len(counts), 0))
        order, found = shuffles.among(present), []
        for table in measures[index]:
            known = np.where(present, table, 0)
            deviations = (
                known - present * known.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1), 1)[:, None]
            )
            totals = _normalised(deviations, known)[seeds, order].sum(axis=1) / np.maximum(weights, 1)
            if freedom >= values:
                found.append(_score((totals**2).sum(axis=1), values - 1, freedom))
            found += _nested_scores((totals @ trends).T, freedom)
        return np.max(found, axis=0)

    def is_testable(measure: Array) -> bool:
        sizes = np.isfinite(measure[0]).sum(axis=1)
        arrangements = scipy.special.gammaln((sizes := sizes[sizes > 1]) + 1)
        # Relabelling the values in every seed alike gives the same pattern, and so does reversing a trend.
        equivalent = math.log(2) if ordered and len(sizes) == 1 else arrangements.max(initial=0)
        return bool(equivalent - arrangements.sum() <= math.log(alpha))

    shape = measures[0].shape[1:] if measures else ()
    return _p_values(scores, [is_testable(each) for each in measures], shape, alpha)


def compare_samples(
    measures: Sequence[Array], runs: Sequence[Array], drawn: Array, covariates: Array, alpha: float
) -> Array:
    """P-values for a key that was drawn at random. A measure is indexed by scale and sample.

    A sample is weighted by how many of its `runs` had a value, since a few survivors give a noisier mean. `drawn` is
    the key's value in each sample, scaled to lie from -1 to 1, and is shuffled among the samples. The columns of
    `covariates` stand for the other random keys, with the least important last, and what they explain is subtracted.
    The test is valid even if they fit badly, because the keys were drawn independently of each other.
    """

    def scores(index: int, shuffles: _Shuffles) -> Array:
        present = np.isfinite(measures[index][0])
        count, weights = int(present.sum()), np.sqrt(runs[index][present])
        terms = np.column_stack([np.ones(count), covariates[present, : max(count - 4, 0)]])
        fitted = np.linalg.qr(weights[:, None] * terms)[0]
        freedom, shuffled = count - fitted.shape[1], drawn[shuffles.among(present[None])[:, 0, present]]
        # A line, a parabola and a cubic in the key, each less what the earlier ones and the other keys explain.
        curves: list[Array] = []
        power = weights
        for _ in range(min(3, freedom - 2, len(np.unique(drawn[present])) - 1)):
            power = power * shuffled
            curve = power - power @ fitted @ fitted.T
            for earlier in curves:
                curve -= earlier * np.vecdot(curve, earlier)[:, None]
            curves.append(curve / np.maximum(np.sqrt(np.vecdot(curve, curve)), _NEARLY_ZERO)[:, None])
        found = []
        for values in weights * measures[index][:, present]:
            residuals = _normalised(values - fitted @ (fitted.T @ values), values)
            found += _nested_scores(np.array([curve @ residuals for curve in curves]), freedom)
        return np.max(found, axis=0)

    def is_testable(measure: Array) -> bool:
        known = drawn[np.isfinite(measure[0])]
        return len(np.unique(known)) > 1 and 2 / math.factorial(min(len(known), 20)) <= alpha

    return _p_values(scores, [is_testable(each) for each in measures], (1, len(drawn)), alpha)


class _Shuffles:
    """A batch of random orders of the cells in each row of a table."""

    def __init__(self, priorities: Array) -> None:
        self._priorities = priorities
        self._cached: tuple[bytes, Array] | None = None

    def among(self, present: Array) -> Array:
        """For each shuffle, row and cell, the cell that takes its place. Those with no value stay where they are."""
        if self._cached is None or self._cached[0] != present.tobytes():
            order = np.where(present, self._priorities, 1 + np.arange(present.shape[1])).argsort(axis=2)
            places = (~present).argsort(axis=1, kind="stable").argsort(axis=1)
            self._cached = present.tobytes(), order[:, np.arange(len(present))[:, None], places]
        return self._cached[1]


def _batches(shape: tuple[int, ...], alpha: float) -> Iterator[_Shuffles]:
    """The very first shuffle changes nothing, so it gives the real results.

    The others have a fixed seed, so that the same results always get the same verdicts.
    """
    rng, count = np.random.default_rng(0), round(SHUFFLES_AT_ALPHA / alpha)
    size = max(MAX_CELLS // math.prod(shape), 1)
    for start in range(0, count, size):
        priorities = rng.random((min(size, count - start), *shape))
        if not start:
            priorities[0] = np.arange(shape[1]) / shape[1]
        yield _Shuffles(priorities)


def _p_values(
    score: Callable[[int, _Shuffles], Array], is_testable: list[bool], shape: tuple[int, ...], alpha: float
) -> Array:
    """Westfall and Young's step-down p-values. `score` gives one measure's score in each shuffle of a batch."""
    p_values, tested = (
        np.full(len(is_testable), np.nan),
        [index for index, testable in enumerate(is_testable) if testable],
    )
    if tested:
        scores = np.hstack([[score(index, batch) for index in tested] for batch in _batches(shape, alpha)])
        weakest_first = scores[:, 0].argsort(kind="stable")
        strongest = np.maximum.accumulate(scores[weakest_first], axis=0)
        as_strong = (strongest >= scores[weakest_first, :1] - 1e-6).mean(axis=1)
        p_values[np.take(tested, weakest_first)] = np.maximum.accumulate(as_strong[::-1])[::-1]
    return p_values


def _normalised(residuals: Array, values: Array) -> Array:
    """The residuals, scaled so that their squares sum to 1. All zeros if they are only rounding errors of `values`."""
    size = np.linalg.norm(residuals)
    return residuals / size if size > 1e-12 * np.linalg.norm(values) else np.zeros(residuals.shape)


def _nested_scores(parts: Array, freedom: int) -> list[Array]:
    """The scores of the first term alone, of the first two, and so on."""
    shares = (parts**2).cumsum(axis=0)[: freedom - 1]
    return [_score(share, terms, freedom) for terms, share in enumerate(shares, start=1)]


def _score(explained: Array, terms: int, freedom: int) -> Array:
    """The share of the variance that some terms explain, as an approximate z-score, so that patterns can be compared.

    It is Bartlett's chi-square with Wilson and Hilferty's cube root. Only the test's power depends on its accuracy.
    """
    chi_square = -(freedom - terms / 2 - 0.5) * np.log(np.clip(1 - explained, 1e-6, 1))
    spread = 2 / (9 * terms)
    return (np.cbrt(chi_square / terms + _NEARLY_ZERO) - 1 + spread) / np.sqrt(spread)
