"""Means and intervals. The unit is always a seed: runs that share one are averaged first, never counted twice."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ecosim.kernels import Array

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """The interval is NaN with fewer than two seeds."""

    mean: Array
    low: Array
    high: Array
    seeds: Array


def average(values: Array) -> Array:
    """Over the first axis, of the values that are there; NaN if none is."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(values, axis=0)


def estimate(by_seed: Array) -> Estimate:
    """The mean over the first axis, and its Student's t interval."""
    seeds, mean = np.isfinite(by_seed).sum(axis=0), average(by_seed)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        half = stats.t.ppf((1 + CONFIDENCE) / 2, seeds - 1) * np.nanstd(by_seed, axis=0, ddof=1) / np.sqrt(seeds)
    return Estimate(mean, mean - half, mean + half, seeds)


def rate(by_seed: Array) -> Estimate:
    """The share of ones among ones and zeros, and Clopper and Pearson's exact interval."""
    count, seeds = int((by_seed == 1).sum()), int(np.isfinite(by_seed).sum())
    low, high = stats.binomtest(count, seeds).proportion_ci(CONFIDENCE)
    return Estimate(np.array(count / seeds), np.array(low), np.array(high), np.array(seeds))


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
