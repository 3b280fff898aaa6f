"""Judging a claim after the runs: whether it holds, fails or is undecided, and whether its evidence is weak."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ecosim.common.settings import Document
from ecosim.common.wording import counted
from ecosim.experiments.analysis.statistics import ERROR_RATE
from ecosim.experiments.planning.claims import Claim, compared_pairs, with_dotted_keys
from ecosim.experiments.planning.variation import describe_values
from ecosim.kernels import Array


@dataclass(frozen=True)
class ClaimResult:
    """The result of checking one claim.

    The counts are those of its weakest combination, in which it was true least often. Of `out_of` seeds, it was true in
    `seeds`, and `missing` had no value.
    """

    # The claim in its author's words, and what was checked, in ecosim's.
    says: str
    test: str
    holds: bool
    seeds: int
    missing: int
    out_of: int
    # Why the results cannot decide the claim, or "" if they can.
    undecided_because: str = ""
    # For a comparison: the probability that as many seeds would agree if the two combinations were alike.
    p: float = 0.0
    # The weakest combination, if the claim is about several and their counts differ.
    weakest: str = ""

    @property
    def verdict(self) -> str:
        return "Holds" if self.holds else "Undecided" if self.undecided_because else "Does not hold"

    @property
    def evidence(self) -> str:
        parts = [f"true in {self.seeds} of {counted(self.out_of, 'seed')}"]
        if self.weakest:
            parts[0] += f" with {self.weakest}, its weakest combination"
        if self.missing:
            parts.append(f"{self.missing} had no value to compare")
        if self.undecided_because:
            parts.append(self.undecided_because)
        if self.holds and self.p > ERROR_RATE:
            parts.append(f"that is weak evidence: {self.p:.0%} of experiments would do as well with no real difference")
        return "; ".join(parts)


def judge_claim(claim: Claim, combinations: Sequence[Document], values: Array, finished: Array) -> ClaimResult:
    """Check a claim against its metric's `values`. Both arrays are indexed by combination and seed.

    A finished run with no value counts against the claim. One that failed, or is still to do, may leave it undecided.
    """
    claim, seeds, tallies, at_best, p = with_dotted_keys(claim, combinations[0]), values.shape[1], [], [], 0.0
    for index, other in (pairs := compared_pairs(claim, combinations)):
        differences = values[index] - (claim.threshold if other is None else values[other])
        agreeing = int((differences < 0 if claim.above is None else differences > 0).sum())
        tallies.append((agreeing, int(np.isnan(differences).sum())))
        at_best.append(agreeing + int((~finished[index] | ~finished[index if other is None else other]).sum()))
        if other is not None:
            p = max(p, float(scipy.stats.binom.sf(agreeing - 1, np.count_nonzero(np.nan_to_num(differences)), 0.5)))
    wanted, (agreeing, missing) = claim.at_least or seeds, min(tallies)
    threshold = (
        f"its value with {describe_values(claim.threshold)}"
        if isinstance(claim.threshold, dict)
        else f"{claim.threshold:g}"
    )
    test = f"{claim.metric} is {'below' if claim.above is None else 'above'} {threshold}"
    test = f"With {describe_values(claim.where)}, {test}" if claim.where else test
    test += f" in at least {wanted} of {counted(seeds, 'seed')}"
    test += f", in each of {len(tallies)} combinations" * (len(tallies) > 1)
    undecided_because = "it depends on runs that failed or are still to do" if agreeing < wanted <= min(at_best) else ""
    weakest = describe_values(combinations[pairs[tallies.index(min(tallies))][0]]) if len(set(tallies)) > 1 else ""
    return ClaimResult(
        claim.says or test, test, agreeing >= wanted, agreeing, missing, seeds, undecided_because, p, weakest
    )
