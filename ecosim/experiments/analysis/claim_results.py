"""Whether the results bear a claim out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ecosim.common.settings import Document
from ecosim.common.wording import counted
from ecosim.experiments.analysis.statistics import ERROR_RATE
from ecosim.experiments.planning.claims import Claim, in_full, label, pairs_of
from ecosim.kernels import Array


@dataclass(frozen=True)
class ClaimResult:
    """`seeds` bore the claim out in its weakest setting, where `missing` others had no value."""

    says: str
    test: str
    holds: bool
    seeds: int
    missing: int
    out_of: int
    # Why the results cannot settle it, if they cannot.
    doubt: str = ""
    # For a comparison: how often as many seeds would agree if the two settings were alike.
    chance: float = 0.0
    # The weakest setting, if the claim is about several and they differ.
    weakest: str = ""

    @property
    def verdict(self) -> str:
        return "Holds" if self.holds else "Undecided" if self.doubt else "Does not hold"

    @property
    def evidence(self) -> str:
        parts = [f"true in {self.seeds} of {counted(self.out_of, 'seed')}"]
        if self.weakest:
            parts[0] += f" with {self.weakest}, its weakest setting"
        if self.missing:
            parts.append(f"{self.missing} had no value to compare")
        if self.doubt:
            parts.append(self.doubt)
        if self.holds and self.chance > ERROR_RATE:
            parts.append(f"that is weak evidence, since chance alone does as much in {self.chance:.0%} of experiments")
        return "; ".join(parts)


def judge(claim: Claim, combinations: Sequence[Document], values: Array, finished: Array) -> ClaimResult:
    """The arrays have a row for each combination and a column for each seed.

    A finished run with no value counts against the claim. One that failed, or is still to do, may leave it undecided.
    """
    claim, seeds, tallies, at_best, chance = in_full(claim, combinations[0]), values.shape[1], [], [], 0.0
    for own, other in (pairs := pairs_of(claim, combinations)):
        gaps = values[own] - (claim.bound if other is None else values[other])
        agreeing = int((gaps < 0 if claim.above is None else gaps > 0).sum())
        tallies.append((agreeing, int(np.isnan(gaps).sum())))
        at_best.append(agreeing + int((~finished[own] | ~finished[own if other is None else other]).sum()))
        if other is not None:
            chance = max(chance, float(scipy.stats.binom.sf(agreeing - 1, np.count_nonzero(np.nan_to_num(gaps)), 0.5)))
    wanted, (agreeing, missing) = claim.at_least or seeds, min(tallies)
    bound = f"its value with {label(claim.bound)}" if isinstance(claim.bound, dict) else f"{claim.bound:g}"
    test = f"{claim.metric} is {'below' if claim.above is None else 'above'} {bound}"
    test = f"With {label(claim.where)}, {test}" if claim.where else test
    test += f" in at least {wanted} of {counted(seeds, 'seed')}"
    test += f", in each of {len(tallies)} settings" * (len(tallies) > 1)
    doubt = "it depends on runs that failed or are still to do" if agreeing < wanted <= min(at_best) else ""
    weakest = label(combinations[pairs[tallies.index(min(tallies))][0]]) if len(set(tallies)) > 1 else ""
    return ClaimResult(claim.says or test, test, agreeing >= wanted, agreeing, missing, seeds, doubt, chance, weakest)
