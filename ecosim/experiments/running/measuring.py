"""What a sweep measures in one run: the values in its row of runs.parquet, and its time series for series.parquet."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ecosim.experiments.planning import neutral_genes
from ecosim.experiments.planning.resolved_world import ResolvedWorld
from ecosim.experiments.running.neutral_gene_check import NeutralGeneCheck
from ecosim.kernels import Array
from ecosim.run.limits import Limit
from ecosim.run.metrics_history import MetricsHistory
from ecosim.run.simulation import Simulation

# The keys of a summary that a row already has in another form, or that differ from one machine to the next.
_NOT_IN_ROWS = {
    "world",
    "seed",
    "seconds",
    "state_hash",
    "ending",
    "population",
    "births",
    "deaths",
    "traits",
    "parent",
}


def measure(
    simulation: Simulation, resolved: ResolvedWorld, limit: Limit | None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Run to the limit, and return the run's row and time series. With no limit, measure it as it is now."""
    simulation.history = MetricsHistory()  # a fork's series begins at the fork
    if not simulation.world.counters.time_axis and simulation.first_sample is not None:
        simulation.history.add(simulation.sample())
    needs_check = resolved.neutral_names and simulation.app.has_mods
    check = NeutralGeneCheck(simulation, resolved.neutral_names) if needs_check else None
    if limit:
        simulation.run_to(limit)
    series = simulation.metrics()
    last = summary_columns(simulation.summary()) | simulation.sample()
    neutral_genes.rename_neutral_metrics(last, resolved.neutral_names)
    neutral_genes.rename_neutral_metrics(series, resolved.neutral_names)
    ever_lived = [table for table in simulation.populations if table.count or table.deaths]
    row = {
        "state_hash": neutral_genes.state_hash_without(simulation, resolved.added_genes),
        "ending": simulation.ending,
        "extinct": bool(ever_lived) and not any(table.count for table in ever_lived),
        **{name: value for name, value in last.items() if name not in ("tick", "generation")},
    }
    for prefab, genes in neutral_genes.scalar_genes(simulation).items():
        for gene in genes:
            row |= trait_columns(series, f"{prefab}.{gene}")
    return row | (check.columns() if check else {}), series


def summary_columns(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers in a run's summary, by dotted name. A champion that never arrived has None as its `best.steps`."""
    values = _flattened({key: value for key, value in summary.items() if key not in _NOT_IN_ROWS}, "")
    columns = {name: value for name, value in values if _is_number(value)}
    return columns | ({"best.steps": None} if columns.get("best.reached") is False else {})


def trait_columns(series: Mapping[str, Array], trait: str) -> dict[str, float]:
    """A trait's first mean, and the change in it and in its neutral gene up to the last row with survivors."""
    columns: dict[str, float] = {}
    for name, column in (("twin_change", "twin"), ("change", "mean")):
        if (values := series.get(f"{trait}.{column}")) is not None:
            alive = values[np.isfinite(values)]
            first, last = (float(alive[0]), float(alive[-1])) if len(alive) else (math.nan, math.nan)
            columns |= {f"{trait}.first": first, f"{trait}.{name}": last - first}
    return columns


def reports_fit_in_a_row(simulation: Simulation) -> bool:
    """Whether everything that mods add to the run's summary is a number."""
    from_mods = [report for name, report in simulation.app.reports if not simulation.app.plugins[name].is_built_in]
    with simulation.observing():
        return all(_is_number(value) for report in from_mods for _, value in _flattened(report(simulation.world), ""))


def _is_number(value: object) -> bool:
    return value is None or isinstance(value, int | float)


def _flattened(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value.item() if isinstance(value, np.generic) else value
