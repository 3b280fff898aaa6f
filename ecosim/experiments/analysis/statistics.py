"""The report's confidence level and significance level, and its means, intervals and paired tests.

Their unit of observation is a seed, so callers first average the runs that share one. NaN is a missing value.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import scipy  # it loads scipy.stats on first use, which takes half a second

from ecosim.kernels import Array

CONFIDENCE = 0.95
# The probability of one or more false alarms in a family of verdicts, such as all those on selection.
ERROR_RATE = 0.05


@dataclass(frozen=True)
class Estimate:
    """A mean, its confidence interval, and the number of seeds behind it. With too few seeds the interval is NaN."""

    mean: Array
    low: Array
    high: Array
    seeds: Array

    def clipped(self, minimum: float, maximum: float) -> "Estimate":
        """The estimate without the part of its interval that the metric cannot reach, such as a negative population."""
        return Estimate(self.mean, np.maximum(self.low, minimum), np.minimum(self.high, maximum), self.seeds)


def average(values: Array, axis: int | None = 0) -> Array:
    """The mean of the values that are not missing, or NaN if all are."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0).sum(axis=axis) / known.sum(axis=axis)


def estimate(by_seed: Array) -> Estimate:
    """The mean over the first axis, and its Student's t interval."""
    seeds, mean = np.isfinite(by_seed).sum(axis=0), average(by_seed)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        half = scipy.stats.t.ppf((1 + CONFIDENCE) / 2, seeds - 1) * np.nanstd(by_seed, axis=0, ddof=1) / np.sqrt(seeds)
    return Estimate(mean, mean - half, mean + half, seeds)


def rate(by_seed: Array) -> Estimate:
    """The proportion of ones among ones and zeros over the first axis, and Clopper and Pearson's exact interval.

    A seed with several runs gives their proportion. Proportions vary less than ones and zeros, so the interval is then
    conservative.
    """
    seeds, ones, tail = np.isfinite(by_seed).sum(axis=0), np.nansum(by_seed, axis=0), (1 - CONFIDENCE) / 2
    low = np.where(ones > 0, scipy.stats.beta.ppf(tail, ones, seeds - ones + 1), 0)
    high = np.where(ones < seeds, scipy.stats.beta.ppf(1 - tail, ones + 1, seeds - ones), 1)
    return Estimate(average(by_seed), np.where(seeds, low, np.nan), np.where(seeds, high, np.nan), seeds)


def paired_p(differences: Array, is_binary: bool) -> float:
    """The two-sided p-value of paired differences, one for each seed. It is NaN for fewer than two seeds.

    A binary outcome gets the exact sign test, which is then McNemar's test. Any other gets a t test. Its p-value can be
    far too small for an outcome with few distinct values, so it has a lower limit.
    """
    known = differences[np.isfinite(differences)]
    if len(known) < 2:
        return math.nan
    if not (differing := int(np.count_nonzero(known))):
        return 1.0
    if is_binary:
        return float(scipy.stats.binomtest(int((known > 0).sum()), differing).pvalue)
    if differing == 1:
        return 1.0
    with np.errstate(divide="ignore"):
        t = abs(known.mean()) / known.std(ddof=1) * math.sqrt(len(known))
    minimum = smallest_paired_p(differing) if differing == len(known) else 0.5 ** (differing - 1)
    return max(float(2 * scipy.stats.t.sf(t, len(known) - 1)), minimum)


def smallest_paired_p(seeds: int) -> float:
    """The probability that two fair coins differ in the same way in every seed.

    That is the likeliest way to get a perfect t statistic with no real effect.
    """
    return 2 * 0.25**seeds


def holm(p_values: Array) -> Array:
    """The p-values with Holm's correction, which bounds the probability of any false alarm among them all."""
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
