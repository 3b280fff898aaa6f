"""All that a report or the terminal says about some results, before it is put into words or drawn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ecosim.experiments.analysis import drift, grouping
from ecosim.experiments.analysis.claim_results import ClaimResult, judge
from ecosim.experiments.analysis.effects import Effect, find_effects
from ecosim.experiments.analysis.measures import Measure, MeasureCatalogue
from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.sensitivity import Samples
from ecosim.experiments.analysis.species_outcomes import SpeciesOutcome, follow_species
from ecosim.experiments.planning.claims import Claim, suggest_metric
from ecosim.files.results.tables import is_cause_of_death

# Each one more makes every effect harder to find.
MOST_TESTED = 16


class Analysis:
    def __init__(self, results: SweepResults) -> None:
        self.manifest = results.manifest
        self.species = follow_species(results)
        self.results = _completed(results, self.species)
        self.catalogue = MeasureCatalogue(self.results)
        self.samples = Samples(self.manifest)
        self.keys = grouping.varied_keys(self.manifest)
        # The settings that have a line and a verdict each, and the key whose values their labels are, if there is one.
        self.grouped_by, self.groups = grouping.lines(self.manifest)

    @cached_property
    def claim_results(self) -> list[ClaimResult]:
        return [self._judge(claim) for claim in self.manifest.claims]

    def _judge(self, claim: Claim) -> ClaimResult:
        values, finished = self.results.metric(claim.metric), self.results.finished
        finding = judge(claim, self.manifest.combinations, values, finished)
        if is_cause_of_death(claim.metric) and finished.any() and np.isnan(values).all():
            advice = suggest_metric(claim.metric, [*self.results.metrics, *(self.manifest.causes or ())])
            return replace(finding, doubt=f"no run had such a death, and no plugin is known to cause it; {advice}")
        return finding

    @cached_property
    def verdicts(self) -> list[drift.Verdict]:
        return drift.verdicts(self.results, self.groups)

    @cached_property
    def measures(self) -> list[Measure]:
        return self.catalogue.measures()

    @cached_property
    def tested(self) -> list[Measure]:
        """Leaves out what is the same in every run, or the same as an earlier measure."""
        distinct: dict[bytes, Measure] = {}
        for measure in self.measures if self.keys else ():
            if measure.varies and not measure.is_total:
                distinct.setdefault(measure.values.tobytes(), measure)
        return list(distinct.values())[:MOST_TESTED]

    @cached_property
    def effects(self) -> dict[str, list[Effect]]:
        return find_effects(self.manifest, self.tested)


def _completed(results: SweepResults, species: Sequence[SpeciesOutcome]) -> SweepResults:
    """With each species' extinction, no steps for a champion that never arrived, and 0 for an unused account."""
    metrics = results.metrics | {f"{each.prefab}.extinct": each.extinct for each in species}
    if results.clock == "generation" and {"best.reached", "best.steps"} <= metrics.keys():
        metrics["best.steps"] = np.where(metrics["best.reached"] == 1, metrics["best.steps"], np.nan)
    for name, values in results.metrics.items():
        if name.startswith("ledger."):
            has_books = np.isfinite(results.metric(f"{name.rpartition('.')[0]}.held"))
            metrics[name] = np.where(has_books, np.nan_to_num(values), values)
    return replace(results, metrics=metrics)
