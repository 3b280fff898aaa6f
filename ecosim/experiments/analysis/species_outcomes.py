"""What became of each species in each run: whether it died out, and whether it went on breeding."""

from dataclasses import dataclass

import numpy as np

from ecosim.experiments.analysis.results import SweepResults
from ecosim.kernels import Array
from ecosim.run.metrics import births_have_stopped


@dataclass(frozen=True)
class SpeciesOutcome:
    """Arrays are shaped as in `SweepResults`, and are NaN where the run failed or the species never lived."""

    prefab: str
    founders: Array
    population: Array
    generations: Array
    # Ones and zeros. Births have stopped only where some are still alive.
    extinct: Array
    births_stopped: Array
    # 0 if none was born.
    last_birth: Array


def follow_species(results: SweepResults) -> list[SpeciesOutcome]:
    prefabs = list(results.manifest.genes)
    if not prefabs or not results.finished.any():
        return []
    founders, lived, last_birth = np.full((3, len(prefabs), results.manifest.runs), np.nan)
    names = [f"{prefab}.{column}" for prefab in prefabs for column in ("population", "births")]
    for run, series in results.series(["tick", *(name for name in names if name in results.series_names)]):
        for number, prefab in enumerate(prefabs):
            if f"{prefab}.births" in series:
                population, births = series[f"{prefab}.population"], series[f"{prefab}.births"]
                founders[number, run], lived[number, run] = population[0], population[0] > 0 or births[-1] > births[0]
                last_birth[number, run] = series["tick"][np.argmax(births == births[-1])] if births[-1] else 0
    shape = len(prefabs), *results.finished.shape
    by_prefab = zip(prefabs, *(each.reshape(shape) for each in (founders, lived == 1, last_birth)), strict=True)
    return [_species(results, *each) for each in by_prefab if each[2].any()]


def _species(results: SweepResults, prefab: str, founders: Array, lived: Array, last_birth: Array) -> SpeciesOutcome:
    """The summary knows the last birth to the tick. Where there is none, the time series knows it to a row."""
    population = results.metric(f"{prefab}.population")
    exact, time = results.metric(f"last_birth.{prefab}"), np.nan_to_num(results.metric(f"generation_time.{prefab}"))
    last_birth = np.where(np.isfinite(exact), exact, last_birth)
    idle = np.nan_to_num(results.metric("ticks") - last_birth)
    stopped = np.vectorize(births_have_stopped)(idle, time) & (population > 0)
    arrays = founders, population, results.metric(f"generations_elapsed.{prefab}"), population == 0, stopped, last_birth
    return SpeciesOutcome(prefab, *(np.where(lived, each, np.nan) for each in arrays))
