"""Which of a sweep's metrics a report shows, in what order, and under what titles."""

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
_OF_GENES = ("sd", "first", "change", "twin", "twin_sd", "twin_change", "twin_differs")
# The label and the size of each of the largest lines of descent. The mean of some labels means nothing.
_RANKED_GROUP = re.compile(r"\.\d+\.(id|share)$")


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric at the end of every run."""

    name: str
    title: str
    values: Array
    # A count that happens to be 0 or 1 in every run is no answer of yes or no.
    is_count: bool = False
    # Such as an account of the ledger. It is listed, but not tested unless a claim names it.
    is_total: bool = False
    bounds: tuple[float, float] = _ANY

    @cached_property
    def yes_or_no(self) -> bool:
        return not self.is_count and set(np.unique(self.values[np.isfinite(self.values)])) == {0, 1}

    @property
    def runs(self) -> int:
        """How many have a value."""
        return int(np.isfinite(self.values).sum())

    @property
    def varies(self) -> bool:
        return len(np.unique(self.values[np.isfinite(self.values)])) > 1

    def estimate(self, by_seed: Array) -> Estimate:
        return rate(by_seed) if self.yes_or_no else estimate(by_seed).within(*self.bounds)


class Rank(enum.IntEnum):
    """The order of a reader's interest."""

    SPECIES = enum.auto()
    USERS_OWN = enum.auto()
    BUILT_IN = enum.auto()
    BREAKDOWN = enum.auto()
    DURATION = enum.auto()
    TOTAL = enum.auto()
    HIDDEN = enum.auto()


class MeasureCatalogue:
    """A metric that it does not know is taken to be the user's own."""

    def __init__(self, results: SweepResults) -> None:
        self.results, self.manifest = results, results.manifest
        self._titles = {"extinct": "Share of runs in which every species died out"}
        self._ranks = dict.fromkeys(_CLOCKS, Rank.HIDDEN)
        self._counts: set[str] = {"ticks"}
        if results.clock == "generation":
            self._titles |= _GENERATIONAL_TITLES
            self._ranks |= dict.fromkeys(_GENERATIONAL_TITLES, Rank.BUILT_IN)
            self._ranks |= dict.fromkeys(_GENERATIONAL_CLOCKS, Rank.HIDDEN)
            self._counts |= {*_GENERATIONAL_COUNTS}
        # A run that the limit stopped would have lasted longer, so durations compare only if no run was.
        if np.array_equal(results.where(lambda row: row["ending"]), results.finished):
            self._add(f"{results.clock}s", Rank.DURATION, f"{results.clock.capitalize()}s until the run ended")
        for prefab, genes in self.manifest.genes.items():
            fate = Rank.SPECIES if self.manifest.runs > 1 else Rank.HIDDEN
            self._add(f"{prefab}.extinct", fate, f"Share of runs in which {prefab} died out")
            self._add(f"{prefab}.population", Rank.SPECIES, f"Population{self.of(prefab)}")
            self._add(f"generation_time.{prefab}", Rank.TOTAL, f"Generation time{self.of(prefab)}, in ticks")
            self._add(f"generations_elapsed.{prefab}", Rank.TOTAL, f"Generations elapsed{self.of(prefab)}")
            hidden = [f"{prefab}.births", f"{prefab}.deaths", f"last_birth.{prefab}", f"births_stopped.{prefab}"]
            hidden += [f"{prefab}.{gene}.{column}" for gene in genes for column in _OF_GENES]
            self._ranks |= dict.fromkeys(hidden, Rank.HIDDEN)
            self._counts |= {f"{prefab}.population", f"{prefab}.births", f"{prefab}.deaths"}
            self._counts |= {f"generation_time.{prefab}", f"generations_elapsed.{prefab}"}
            for gene in genes:
                rank = Rank.TOTAL if gene == CONTROL else Rank.BUILT_IN
                self._add(f"{prefab}.{gene}.mean", rank, f"Mean {gene}{self.of(prefab)}")
                self._titles[f"{prefab}.{gene}.change"] = f"Change in mean {gene}{self.of(prefab)}"

    def _add(self, name: str, rank: Rank, title: str) -> None:
        self._ranks[name], self._titles[name] = rank, title

    def of(self, prefab: str) -> str:
        return f" of {prefab}" if len(self.manifest.genes) > 1 else ""

    def title(self, name: str) -> str:
        return self._titles.get(name, name)

    def is_count(self, name: str) -> bool:
        """A region's count, such as north.prey.population, is one if the whole species' is."""
        whole = name.partition(".")[2] if self.rank(name) == Rank.BREAKDOWN else name
        return whole in self._counts or is_cause_of_death(name)

    def bounds(self, name: str) -> tuple[float, float]:
        """The least and the most that a metric can be, as far as that is known."""
        if self.results.clock == "generation" and name in _GENERATIONAL_SHARES:
            values = self.results.metric(name)
            # A mod's own metric may have the same name.
            return _ANY if ((values < 0) | (values > 1)).any() else _SHARE
        return _NOT_NEGATIVE if self.is_count(name) else _ANY

    def rank(self, name: str) -> Rank:
        head, _, rest = name.partition(".")
        if name in self._ranks:
            return self._ranks[name]
        if is_cause_of_death(name) or _RANKED_GROUP.search(name):
            return Rank.HIDDEN
        if head in ("ledger", "heredity", "regions") and "." in rest:
            return Rank.TOTAL
        # Such as north.prey.population, of a region, and selection.prey.speed, of the heredity plugin.
        whole = self._ranks.get(rest) or self._ranks.get(f"{rest}.mean")
        return max(whole, Rank.BREAKDOWN) if whole and "." in rest else Rank.USERS_OWN

    def ordered(self, names: Iterable[str]) -> list[str]:
        places = {name: place for place, name in enumerate(self._ranks)}
        shown = [name for name in names if self.rank(name) != Rank.HIDDEN]
        return sorted(shown, key=lambda name: (self.rank(name), places.get(name, len(places))))

    def measures(self) -> list[Measure]:
        """Those that any run has a value for. What the claims are about comes first."""
        claimed, measures = [claim.metric for claim in self.manifest.claims], []
        for name in dict.fromkeys([*claimed, *self.ordered(self.results.metrics)]):
            if np.isfinite(values := self.results.metric(name)).any():
                is_total = name not in claimed and self.rank(name) == Rank.TOTAL
                measures.append(
                    Measure(name, self.title(name), values, self.is_count(name), is_total, self.bounds(name))
                )
        return measures
