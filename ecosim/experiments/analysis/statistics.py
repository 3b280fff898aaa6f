"""Means, intervals and paired tests. Their unit is a seed: runs that share one are averaged first."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import scipy  # it loads scipy.stats on first use, which takes half a second

from ecosim.kernels import Array

CONFIDENCE = 0.95
# The chance of any false alarm in one family of verdicts.
ERROR_RATE = 0.05


@dataclass(frozen=True)
class Estimate:
    """The interval is NaN where there are too few seeds for one."""

    mean: Array
    low: Array
    high: Array
    seeds: Array

    def within(self, least: float, most: float) -> "Estimate":
        """Without the part of the interval that the metric cannot reach, such as a negative population."""
        return Estimate(self.mean, np.maximum(self.low, least), np.minimum(self.high, most), self.seeds)


def average(values: Array, axis: int | None = 0) -> Array:
    """Of the values that are there; NaN if none is."""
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
    """The share of ones among ones and zeros over the first axis, and Clopper and Pearson's exact interval.

    A seed with several runs gives the share of those. Shares vary less than ones and zeros, so it is then cautious.
    """
    seeds, ones, tail = np.isfinite(by_seed).sum(axis=0), np.nansum(by_seed, axis=0), (1 - CONFIDENCE) / 2
    low = np.where(ones > 0, scipy.stats.beta.ppf(tail, ones, seeds - ones + 1), 0)
    high = np.where(ones < seeds, scipy.stats.beta.ppf(1 - tail, ones + 1, seeds - ones), 1)
    return Estimate(average(by_seed), np.where(seeds, low, np.nan), np.where(seeds, high, np.nan), seeds)


def paired_p(differences: Array, yes_or_no: bool) -> float:
    """For one difference in each seed. For ones and zeros it is the exact sign test, which is then McNemar's.

    Otherwise it is a t test. That can be far too small for an outcome with few values, so it has a lower limit.
    One seed alone gives no test.
    """
    known = differences[np.isfinite(differences)]
    if len(known) < 2:
        return math.nan
    if not (differing := int(np.count_nonzero(known))):
        return 1.0
    if yes_or_no:
        return float(scipy.stats.binomtest(int((known > 0).sum()), differing).pvalue)
    if differing == 1:
        return 1.0
    with np.errstate(divide="ignore"):
        t = abs(known.mean()) / known.std(ddof=1) * math.sqrt(len(known))
    least = least_paired_p(differing) if differing == len(known) else 0.5 ** (differing - 1)
    return max(float(2 * scipy.stats.t.sf(t, len(known) - 1)), least)


def least_paired_p(seeds: int) -> float:
    """The chance that two fair coins differ the same way in every seed: the likeliest way to a perfect t by luck."""
    return 2 * 0.25**seeds


def holm(p_values: Array) -> Array:
    """Raised so that the chance of any false alarm among them all keeps to the level that each is tested at."""
    order, raised = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    raised[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)


def figure(value: float | Array, signed: bool = False, like: float | Array | None = None) -> str:
    """With the decimals that give three significant digits to it, or to the largest in its table, `like`."""
    if not np.isfinite(value := float(value)):
        return "\N{EN DASH}"
    size = abs(value if like is None or not np.isfinite(like) else float(like))
    decimals = max(2 - math.floor(math.log10(size)), 0) if size else 0
    form = f",.{decimals}f" if decimals <= 6 and abs(value) < 1e12 else ".3g"
    return f"{value:{'+' if signed else ''}z{form}}".replace("-", "\N{MINUS SIGN}")


def rounded(value: float) -> str:
    """A value of a key: like `figure`, but a whole number has no decimals."""
    return figure(value, like=100 if float(value).is_integer() else None)
