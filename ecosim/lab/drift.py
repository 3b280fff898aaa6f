"""Whether each trait changed more than drift would explain.

If a gene has no effect, it and its twin are interchangeable: they share a pedigree, a range and a way of
mutating. The gap between their changes is then symmetric about 0 in each seed, whatever else happens in the run,
extinction included. A verdict of selection needs two tests of those gaps. The signed-rank test holds its error
rate under that symmetry alone. The t test is corrected for all the verdicts of a report, which the coarse ranks
of a few seeds could not be.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from ecosim.kernels import Array
from ecosim.lab.controls import CONTROL
from ecosim.lab.grouping import Group
from ecosim.lab.results import Results
from ecosim.lab.statistics import Estimate, average, estimate, figure, holm

ERROR_RATE = 0.05
# Five seeds that all agree do so by chance once in 16 times, which is more often than the error rate.
FEWEST_SEEDS = 6


@dataclass(frozen=True)
class Verdict:
    prefab: str
    gene: str
    group: str
    first: float
    change: float
    twin_change: float
    gap: Estimate
    # Of the runs that it rests on, those in which this prefab died out.
    extinct: int
    # NaN if there are too few seeds to test.
    p: float = np.nan
    selected: bool = False

    @property
    def word(self) -> str:
        if self.selected:
            return "selected upwards" if self.gap.mean > 0 else "selected downwards"
        return "cannot tell" if np.isnan(self.p) else "within drift"


def verdicts(results: Results, groups: Sequence[Group]) -> list[Verdict]:
    found, gaps = [], []
    for prefab, genes in results.design.genes.items():
        for gene in sorted(genes, key=lambda gene: gene == CONTROL):
            for group in groups:
                first, change, twin, alive = (
                    results.metric(f"{prefab}.{name}")[group.combinations]
                    for name in (f"{gene}.first", f"{gene}.change", f"{gene}.twin_change", "population")
                )
                start, moved, drifted = (float(average(average(values))) for values in (first, change, twin))
                gaps.append(gap := average(change - twin))
                extinct = int((np.isfinite(change) & (alive == 0)).sum())
                found.append(Verdict(prefab, gene, group.label, start, moved, drifted, estimate(gap), extinct))
    p_values = p_of(gaps)
    return [replace(each, p=p, selected=p <= ERROR_RATE) for each, p in zip(found, p_values.tolist(), strict=True)]


def p_of(gaps: Sequence[Array]) -> Array:
    """For each array of gaps by seed, the larger of the two tests' p-values."""
    # Rounding, since a gene and its twin that hold the same values may sum them in a different order.
    present = [np.round(each[np.isfinite(each)], 12) for each in gaps]
    tested = [number for number, each in enumerate(present) if len(each) >= FEWEST_SEEDS]
    p_values = np.full(len(gaps), np.nan)
    corrected = holm(np.array([_t_test(present[number]) for number in tested]))
    p_values[tested] = np.maximum(corrected, [_rank_test(present[number]) for number in tested])
    return p_values


def _t_test(gaps: Array) -> float:
    if not (spread := gaps.std(ddof=1)):
        return 0.0 if gaps.any() else 1.0
    return float(2 * stats.t.sf(abs(gaps.mean()) / spread * np.sqrt(len(gaps)), len(gaps) - 1))


def _rank_test(gaps: Array) -> float:
    moved = gaps[gaps != 0]
    return float(stats.wilcoxon(moved).pvalue) if len(moved) > 1 else 1.0


def sentences(of_trait: Sequence[Verdict], name: str, key: str) -> list[str]:
    """What became of one trait. Groups with the same verdict share their sentences."""
    alike: dict[tuple[str, str], list[Verdict]] = {}
    for each in of_trait:
        alike.setdefault((_conclusion(each), each.word), []).append(each)
    parts = []
    for (conclusion, _), members in alike.items():
        *others, last = (each.group for each in members)
        where = (
            f" with {key} = {', '.join(others)}{' or ' * bool(others)}{last}"
            if key
            else f" with {'; or '.join([*others, last])}"
        )
        if len(alike) == 1:
            where = (f", depending on {key or 'the setting'}") * bool(others)
        parts.append(f"{name} {_movement(members)}{where}. {conclusion}")
    return parts


def _movement(alike: Sequence[Verdict]) -> str:
    first, change = np.array([(each.first, each.change) for each in alike]).T
    if np.isnan(change).any():
        return "was not measured"

    def span(values: Array) -> str:
        low, high = figure(values.min()), figure(values.max())
        return low if low == high else f"between {low} and {high}"

    if (start := span(first)) == (end := span(first + change)):
        return f"stayed at {start}"
    return f"{'rose' if change.min() > 0 else 'fell' if change.max() < 0 else 'went'} from {start} to {end}"


def _conclusion(verdict: Verdict) -> str:
    if verdict.selected:
        side = "higher" if verdict.gap.mean > 0 else "lower"
        if verdict.change * verdict.gap.mean > 0:
            return f"That is more than drift would explain: it was {verdict.word}."
        return f"That is {side} than drift and mutation alone would have taken it: it was {verdict.word}."
    if not np.isnan(verdict.p):
        return "Drift and mutation alone could explain that."
    if verdict.gap.seeds:
        return f"It takes at least {FEWEST_SEEDS} seeds to tell selection from drift."
    return "Only a sweep of several seeds, with its neutral genes, can tell selection from drift."
