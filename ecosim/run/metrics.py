"""What is measured about a run. Metrics write no files and know no window."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ecosim.app.contents import GroupColumn
from ecosim.ecs.table import Table
from ecosim.kernels import Array, kernel
from ecosim.protocols.scene import GroupCounts

Sample = dict[str, float]

LARGEST_GROUPS = 10
# Births have stopped once there has been none for this many ticks, and for this many generation times.
BARREN_TICKS, BARREN_GENERATIONS = 500, 2


@kernel
def mean_and_spread(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation, summed in row order so that every machine gives the same bits."""
    total = squares = 0.0
    for value in values:
        total += value - values[0]
        squares += (value - values[0]) * (value - values[0])
    if len(values) == 0:
        return math.nan, math.nan
    shift = total / len(values)
    return values[0] + shift, math.sqrt(max(squares / len(values) - shift * shift, 0.0))


def measure_organisms(table: Table) -> Sample:
    """Births and deaths are counted from the start, so that a row does not depend on how often rows are taken."""
    name = table.prefab.name
    sample: Sample = {
        f"{name}.population": table.count,
        f"{name}.births": table.births,
        f"{name}.deaths": sum(table.deaths.values()),
    }
    for gene in table.prefab.traits:
        sample[f"{name}.{gene}.mean"], sample[f"{name}.{gene}.sd"] = mean_and_spread(table.columns[f"genome.{gene}"])
    for cause, count in table.deaths.items():
        sample[f"{name}.deaths.{cause}"] = count
    return sample


@functools.cache
def census_of(grouping: GroupColumn, prefab: str) -> GroupCounts:
    title = f"{prefab}.{grouping.name}"
    largest = tuple((f"{title}.{rank}.id", f"{title}.{rank}.share") for rank in range(1, LARGEST_GROUPS + 1))
    return GroupCounts(prefab, grouping.name, grouping.description, f"{title}.count", largest)


def measure_groups(grouping: GroupColumn, table: Table) -> Sample:
    """Of two that are equally large, the one with the lower id comes first. A place that nobody has holds zeros."""
    census, noted = census_of(grouping, table.prefab.name), table.columns[grouping.column]
    groups, sizes = np.unique(np.where(noted, noted, table.columns["ids"]), return_counts=True)
    # One number ranks by size and then by id, so that only the largest need sorting.
    ranks = np.arange(len(groups)) - sizes * len(groups)
    order = np.sort(np.partition(ranks, min(LARGEST_GROUPS, len(ranks)) - 1)[:LARGEST_GROUPS]) % max(len(groups), 1)
    found = zip(groups[order].tolist(), (sizes[order] / max(table.count, 1)).tolist(), strict=True)
    sample: Sample = {census.count: len(groups)}
    for group, share in census.largest:
        sample[group], sample[share] = next(found, (0, 0.0))
    return sample


def summarise_organisms(tables: Sequence[Table], first: Sample | None) -> dict[str, Any]:
    """Their part of a run's summary. `first` is the sample at its start, if it has begun."""
    summary: dict[str, Any] = {"births": {}, "deaths": {}, "traits": {}}
    for table in tables:
        name, now = table.prefab.name, measure_organisms(table)
        summary["births"][name], summary["deaths"][name], summary["traits"][name] = table.births, dict(table.deaths), {}
        for gene in table.prefab.traits:
            mean, spread = f"{name}.{gene}.mean", f"{name}.{gene}.sd"
            values = {"first": (first or now).get(mean, math.nan), "mean": now[mean], "sd": now[spread]}
            summary["traits"][name][gene] = {key: each if math.isfinite(each) else None for key, each in values.items()}
    return summary


def summarise_generations(tables: Sequence[Table], tick: int) -> dict[str, Any]:
    """Their part of a run's summary. No generations elapse after the last birth."""
    summary: dict[str, Any] = {"generation_time": {}, "generations_elapsed": {}, "last_birth": {}, "births_stopped": {}}
    for table in tables:
        name, time = table.prefab.name, table.breeding.generation_time
        last = table.breeding.last_birth if table.births else 0
        summary["generation_time"][name] = time
        summary["generations_elapsed"][name] = last / time if time else None if table.births else 0.0
        summary["last_birth"][name] = last if table.births else None
        summary["births_stopped"][name] = bool(table.count) and births_have_stopped(tick - last, time or 0)
    return summary


def births_have_stopped(ticks_without: float, generation_time: float = 0) -> bool:
    return ticks_without >= max(BARREN_TICKS, BARREN_GENERATIONS * generation_time)


def list_living(table: Table) -> dict[str, Array]:
    """Every field of its entities, in order of id."""
    order = np.argsort(table.columns["ids"])
    columns = {"id": table.columns["ids"][order]}
    for name, field in table.prefab.fields.items():
        cells = table.columns[name][order]
        if field.length:
            columns |= {f"{name}.{index}": cells[:, index].copy() for index in range(field.length)}
        elif field.shape:
            columns |= {f"{name}.x": cells[:, 0].copy(), f"{name}.y": cells[:, 1].copy()}
        else:
            columns[name] = cells
    return columns
