"""What became of each species in each run of a report: whether it died out, and whether it kept breeding."""

from dataclasses import dataclass

import numpy as np

from ecosim.experiments.analysis.results import SweepResults
from ecosim.kernels import Array
from ecosim.run.metrics import births_have_stopped


@dataclass(frozen=True)
class SpeciesOutcome:
    """What became of one prefab's organisms.

    The arrays are indexed by combination and seed, and are NaN where the run failed or the species never lived.
    """

    prefab: str
    founders: Array
    population: Array
    generations: Array
    # These two are 1 or 0. Births count as stopped only where some organisms are still alive.
    extinct: Array
    births_stopped: Array
    # The tick of the last birth, or 0 if there was none.
    last_birth: Array


def species_outcomes(results: SweepResults) -> list[SpeciesOutcome]:
    """An outcome for each species that lived in any run."""
    prefabs = list(results.manifest.genes)
    if not prefabs or not results.finished.any():
        return []
    founders, lived, last_birth = np.full((3, len(prefabs), results.manifest.runs), np.nan)
    names = [f"{prefab}.{column}" for prefab in prefabs for column in ("population", "births")]
    for run, series in results.series(["tick", *(name for name in names if name in results.series_names)]):
        for index, prefab in enumerate(prefabs):
            if f"{prefab}.births" in series:
                population, births = series[f"{prefab}.population"], series[f"{prefab}.births"]
                founders[index, run], lived[index, run] = population[0], population[0] > 0 or births[-1] > births[0]
                last_birth[index, run] = series["tick"][np.argmax(births == births[-1])] if births[-1] else 0
    shape = len(prefabs), *results.finished.shape
    by_prefab = zip(prefabs, *(each.reshape(shape) for each in (founders, lived == 1, last_birth)), strict=True)
    return [_outcome(results, *each) for each in by_prefab if each[2].any()]


def _outcome(results: SweepResults, prefab: str, founders: Array, lived: Array, last_birth: Array) -> SpeciesOutcome:
    """A run's summary gives the exact tick of the last birth. Without one, the nearest row of the series is used."""
    population = results.metric(f"{prefab}.population")
    exact, generation_time = (
        results.metric(f"last_birth.{prefab}"),
        np.nan_to_num(results.metric(f"generation_time.{prefab}")),
    )
    last_birth = np.where(np.isfinite(exact), exact, last_birth)
    ticks_without_birth = np.nan_to_num(results.metric("ticks") - last_birth)
    stopped = np.vectorize(births_have_stopped)(ticks_without_birth, generation_time) & (population > 0)
    arrays = founders, population, results.metric(f"generations_elapsed.{prefab}"), population == 0, stopped, last_birth
    return SpeciesOutcome(prefab, *(np.where(lived, each, np.nan) for each in arrays))
