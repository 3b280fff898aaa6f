"""Which of a sweep's metrics a report shows or hides, in what order, and under what titles."""

import enum
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.statistics import Estimate, estimate, rate
from ecosim.experiments.planning.neutral_genes import CONTROL
from ecosim.files.results.tables import is_cause_of_death
from ecosim.kernels import Array

_CLOCKS = ("tick", "ticks", "organism_ticks", "extinct")
_GENERATIONAL_CLOCKS = ("generation", "generations", "evaluations")
_GENERATIONAL_TITLES = {
    "best.reached": "Share of runs whose champion arrived",
    "best.steps": "The champion's steps to the goal",
    "best.fitness": "The champion's fitness",
    "first_arrival": "Evaluations until the first arrival",
    "champion_steps": "Steps of the shortest way found",
    "explored": "Cells explored",
    "best": "Best fitness in a generation",
    "median": "Median fitness in a generation",
    "champion": "Best fitness so far",
    "steps": "Fewest steps to the goal in a generation",
    "reached": "Arrivals in a generation",
}
_ANY, _NOT_NEGATIVE, _SHARE = (-math.inf, math.inf), (0.0, math.inf), (0.0, 1.0)
_GENERATIONAL_COUNTS = ("generations", "best.steps", "first_arrival", "champion_steps", "explored", "steps", "reached")
_GENERATIONAL_SHARES = ("frequency", "heterozygosity", "alleles.frequency", "alleles.heterozygosity")
# The columns that a gene has besides its mean.
_GENE_COLUMNS = ("sd", "first", "change", "twin", "twin_sd", "twin_change", "twin_differs")
# The id and the share of each of the largest lines of descent. A mean of ids would mean nothing.
_RANKED_GROUP = re.compile(r"\.\d+\.(id|share)$")


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric's value at the end of every run, by combination and seed, and what is known about its kind."""

    name: str
    title: str
    values: Array
    # A count is never treated as binary, even if it happens to be 0 or 1 in every run.
    is_count: bool = False
    # A total, such as an account of the ledger, is listed but not tested, unless a claim names it.
    is_total: bool = False
    bounds: tuple[float, float] = _ANY

    @cached_property
    def is_binary(self) -> bool:
        """Whether it is an outcome of yes or no, given as 1 or 0."""
        return not self.is_count and set(np.unique(self.values[np.isfinite(self.values)])) == {0, 1}

    @property
    def runs(self) -> int:
        """How many runs have a value."""
        return int(np.isfinite(self.values).sum())

    @property
    def varies(self) -> bool:
        return len(np.unique(self.values[np.isfinite(self.values)])) > 1

    def estimate(self, by_seed: Array) -> Estimate:
        """The mean of one value for each seed, with the kind of confidence interval that suits this measure."""
        return rate(by_seed) if self.is_binary else estimate(by_seed).clipped(*self.bounds)


class MetricRank(enum.IntEnum):
    """The kinds of metric, in the order in which a report shows them."""

    SPECIES = enum.auto()
    USERS_OWN = enum.auto()
    BUILT_IN = enum.auto()
    BREAKDOWN = enum.auto()
    DURATION = enum.auto()
    TOTAL = enum.auto()
    HIDDEN = enum.auto()


class MeasureCatalogue:
    """Knows the title, rank and bounds of each metric. An unknown metric is taken to be the user's own."""

    def __init__(self, results: SweepResults) -> None:
        self.results, self.manifest = results, results.manifest
        self._titles = {"extinct": "Share of runs in which every species died out"}
        self._ranks = dict.fromkeys(_CLOCKS, MetricRank.HIDDEN)
        self._counts: set[str] = {"ticks"}
        if results.clock == "generation":
            self._titles |= _GENERATIONAL_TITLES
            self._ranks |= dict.fromkeys(_GENERATIONAL_TITLES, MetricRank.BUILT_IN)
            self._ranks |= dict.fromkeys(_GENERATIONAL_CLOCKS, MetricRank.HIDDEN)
            self._counts |= {*_GENERATIONAL_COUNTS}
        # A run that the limit stopped would have lasted longer, so durations are compared only if it stopped none.
        if np.array_equal(results.runs_where(lambda row: row["ending"]), results.finished):
            self._add(f"{results.clock}s", MetricRank.DURATION, f"{results.clock.capitalize()}s until the run ended")
        for prefab, genes in self.manifest.genes.items():
            extinction_rank = MetricRank.SPECIES if self.manifest.runs > 1 else MetricRank.HIDDEN
            self._add(f"{prefab}.extinct", extinction_rank, f"Share of runs in which {prefab} died out")
            self._add(f"{prefab}.population", MetricRank.SPECIES, f"Population{self.species_suffix(prefab)}")
            self._add(
                f"generation_time.{prefab}", MetricRank.TOTAL, f"Generation time{self.species_suffix(prefab)}, in ticks"
            )
            self._add(
                f"generations_elapsed.{prefab}", MetricRank.TOTAL, f"Generations elapsed{self.species_suffix(prefab)}"
            )
            hidden = [f"{prefab}.births", f"{prefab}.deaths", f"last_birth.{prefab}", f"births_stopped.{prefab}"]
            hidden += [f"{prefab}.{gene}.{column}" for gene in genes for column in _GENE_COLUMNS]
            self._ranks |= dict.fromkeys(hidden, MetricRank.HIDDEN)
            self._counts |= {f"{prefab}.population", f"{prefab}.births", f"{prefab}.deaths"}
            self._counts |= {f"generation_time.{prefab}", f"generations_elapsed.{prefab}"}
            for gene in genes:
                rank = MetricRank.TOTAL if gene == CONTROL else MetricRank.BUILT_IN
                self._add(f"{prefab}.{gene}.mean", rank, f"Mean {gene}{self.species_suffix(prefab)}")
                self._titles[f"{prefab}.{gene}.change"] = f"Change in mean {gene}{self.species_suffix(prefab)}"

    def _add(self, name: str, rank: MetricRank, title: str) -> None:
        self._ranks[name], self._titles[name] = rank, title

    def species_suffix(self, prefab: str) -> str:
        """The " of prey" in a title. It is empty if the world has only one species."""
        return f" of {prefab}" if len(self.manifest.genes) > 1 else ""

    def title(self, name: str) -> str:
        return self._titles.get(name, name)

    def is_count(self, name: str) -> bool:
        """A region's metric, such as north.prey.population, is a count if that of the whole species is."""
        whole = name.partition(".")[2] if self.rank(name) == MetricRank.BREAKDOWN else name
        return whole in self._counts or is_cause_of_death(name)

    def bounds(self, name: str) -> tuple[float, float]:
        """The minimum and the maximum that a metric can reach, as far as they are known."""
        if self.results.clock == "generation" and name in _GENERATIONAL_SHARES:
            values = self.results.metric(name)
            # A mod's own metric may have the same name.
            return _ANY if ((values < 0) | (values > 1)).any() else _SHARE
        return _NOT_NEGATIVE if self.is_count(name) else _ANY

    def rank(self, name: str) -> MetricRank:
        head, _, rest = name.partition(".")
        if name in self._ranks:
            return self._ranks[name]
        if is_cause_of_death(name) or _RANKED_GROUP.search(name):
            return MetricRank.HIDDEN
        if head in ("ledger", "heredity", "regions") and "." in rest:
            return MetricRank.TOTAL
        # Such as north.prey.population, of a region, and selection.prey.speed, of the heredity plugin.
        whole = self._ranks.get(rest) or self._ranks.get(f"{rest}.mean")
        return max(whole, MetricRank.BREAKDOWN) if whole and "." in rest else MetricRank.USERS_OWN

    def ordered(self, names: Iterable[str]) -> list[str]:
        """The names that are not hidden, in the report's order."""
        order = {name: index for index, name in enumerate(self._ranks)}
        shown = [name for name in names if self.rank(name) != MetricRank.HIDDEN]
        return sorted(shown, key=lambda name: (self.rank(name), order.get(name, len(order))))

    def measures(self) -> list[Measure]:
        """The measures that any run has a value for. Those that the claims name come first."""
        claimed, measures = [claim.metric for claim in self.manifest.claims], []
        for name in dict.fromkeys([*claimed, *self.ordered(self.results.metrics)]):
            if np.isfinite(values := self.results.metric(name)).any():
                is_total = name not in claimed and self.rank(name) == MetricRank.TOTAL
                measures.append(
                    Measure(name, self.title(name), values, self.is_count(name), is_total, self.bounds(name))
                )
        return measures
