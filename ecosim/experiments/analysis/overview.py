"""Gathering all the statistics of a sweep for the report and the terminal, and the limit on how many measures are
tested for effects.

Nothing is worded or drawn here.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ecosim.experiments.analysis import drift, grouping
from ecosim.experiments.analysis.claim_results import ClaimResult, judge_claim
from ecosim.experiments.analysis.effect_tests import Effect, find_effects
from ecosim.experiments.analysis.measures import Measure, MeasureCatalogue
from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.sensitivity import RandomSamples
from ecosim.experiments.analysis.species_outcomes import SpeciesOutcome, species_outcomes
from ecosim.experiments.planning.claims import Claim, suggest_metric
from ecosim.files.results.tables import is_cause_of_death

# The most measures that are tested for effects. Each further one makes every effect harder to detect.
MAX_TESTED = 16


class Analysis:
    """The statistics of one sweep. The costly parts are worked out when they are first asked for."""

    def __init__(self, results: SweepResults) -> None:
        self.manifest = results.manifest
        self.species = species_outcomes(results)
        self.results = _with_derived_metrics(results, self.species)
        self.catalogue = MeasureCatalogue(self.results)
        self.samples = RandomSamples(self.manifest)
        self.keys = grouping.varied_keys(self.manifest)
        # Each group gets a line in the charts and a verdict on selection. They are the levels of `grouped_by`, if set.
        self.grouped_by, self.groups = grouping.line_groups(self.manifest)

    @cached_property
    def claim_results(self) -> list[ClaimResult]:
        return [self._judge(claim) for claim in self.manifest.claims]

    def _judge(self, claim: Claim) -> ClaimResult:
        values, finished = self.results.metric(claim.metric), self.results.finished
        result = judge_claim(claim, self.manifest.combinations, values, finished)
        if is_cause_of_death(claim.metric) and finished.any() and np.isnan(values).all():
            advice = suggest_metric(claim.metric, [*self.results.metrics, *(self.manifest.causes or ())])
            return replace(
                result, undecided_because=f"no run had such a death, and no plugin is known to cause it; {advice}"
            )
        return result

    @cached_property
    def verdicts(self) -> list[drift.SelectionVerdict]:
        return drift.verdicts(self.results, self.groups)

    @cached_property
    def measures(self) -> list[Measure]:
        return self.catalogue.measures()

    @cached_property
    def tested(self) -> list[Measure]:
        """The measures that are tested for effects. Totals, constants and copies of an earlier measure are left out."""
        distinct: dict[bytes, Measure] = {}
        for measure in self.measures if self.keys else ():
            if measure.varies and not measure.is_total:
                distinct.setdefault(measure.values.tobytes(), measure)
        return list(distinct.values())[:MAX_TESTED]

    @cached_property
    def effects(self) -> dict[str, list[Effect]]:
        return find_effects(self.manifest, self.tested)


def _with_derived_metrics(results: SweepResults, species: Sequence[SpeciesOutcome]) -> SweepResults:
    """Add `PREFAB.extinct`, blank the steps of a champion that never arrived, and set unused ledger accounts to 0."""
    metrics = results.metrics | {f"{each.prefab}.extinct": each.extinct for each in species}
    if results.clock == "generation" and {"best.reached", "best.steps"} <= metrics.keys():
        metrics["best.steps"] = np.where(metrics["best.reached"] == 1, metrics["best.steps"], np.nan)
    for name, values in results.metrics.items():
        if name.startswith("ledger."):
            has_ledger = np.isfinite(results.metric(f"{name.rpartition('.')[0]}.held"))
            metrics[name] = np.where(has_ledger, np.nan_to_num(values), values)
    return replace(results, metrics=metrics)
