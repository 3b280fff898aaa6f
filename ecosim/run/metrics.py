"""What is measured: the built-in columns of metrics.csv and the summary's statistics, how many of the largest groups
are logged, and when births count as stopped.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ecosim.app.contents import GroupColumn
from ecosim.ecs.table import Table
from ecosim.kernels import Array, kernel
from ecosim.protocols.scene import GroupCounts

# One row of the metrics: the value of each, by its name.
Sample = dict[str, float]

# How many of the largest groups are logged.
LARGEST_GROUPS = 10
# Births have stopped once there has been none for this many ticks, and for this many generation times.
BIRTHLESS_TICKS, BIRTHLESS_GENERATIONS = 500, 2


@kernel
def mean_and_sd(values: Array) -> tuple[float, float]:
    """The mean and the standard deviation, summed in row order so that every machine gives the same bits."""
    total = squares = 0.0
    for value in values:
        total += value - values[0]
        squares += (value - values[0]) * (value - values[0])
    if len(values) == 0:
        return math.nan, math.nan
    shift = total / len(values)
    return values[0] + shift, math.sqrt(max(squares / len(values) - shift * shift, 0.0))


def measure_traits(table: Table) -> Sample:
    """The mean and sd of each of a species' genes."""
    name, sample = table.prefab.name, {}
    for gene in table.prefab.traits:
        sample[f"{name}.{gene}.mean"], sample[f"{name}.{gene}.sd"] = mean_and_sd(table.columns[f"genome.{gene}"])
    return sample


def measure_organisms(table: Table) -> Sample:
    """The metrics of one species: its population, births, deaths, and the mean and sd of each gene.

    Births and deaths are counted from the start, so that a row does not depend on how often rows are taken.
    """
    name = table.prefab.name
    sample: Sample = {
        f"{name}.population": table.count,
        f"{name}.births": table.births,
        f"{name}.deaths": sum(table.deaths.values()),
        **measure_traits(table),
    }
    for cause, count in table.deaths.items():
        sample[f"{name}.deaths.{cause}"] = count
    return sample


@functools.cache
def group_metric_names(grouping: GroupColumn, prefab: str) -> GroupCounts:
    """The names of the metrics that `measure_groups` gives for one prefab."""
    title = f"{prefab}.{grouping.name}"
    largest = tuple((f"{title}.{rank}.id", f"{title}.{rank}.share") for rank in range(1, LARGEST_GROUPS + 1))
    return GroupCounts(prefab, grouping.name, grouping.description, f"{title}.count", largest)


def measure_groups(grouping: GroupColumn, table: Table) -> Sample:
    """The number of groups, and the id and the share of the population of each of the largest.

    Of two groups that are equally large, the one with the lower id ranks first. A rank with no group holds zeros.
    """
    names, group_ids = group_metric_names(grouping, table.prefab.name), table.columns[grouping.column]
    groups, sizes = np.unique(np.where(group_ids, group_ids, table.columns["ids"]), return_counts=True)
    # One number ranks by size and then by id, so that only the largest need sorting.
    ranks = np.arange(len(groups)) - sizes * len(groups)
    order = np.sort(np.partition(ranks, min(LARGEST_GROUPS, len(ranks)) - 1)[:LARGEST_GROUPS]) % max(len(groups), 1)
    found = zip(groups[order].tolist(), (sizes[order] / max(table.count, 1)).tolist(), strict=True)
    sample: Sample = {names.count: len(groups)}
    for group, share in names.largest:
        sample[group], sample[share] = next(found, (0, 0.0))
    return sample


def summarise_traits(tables: Sequence[Table], first: Sample | None) -> dict[str, Any]:
    """The summary's field `traits`. `first` is the run's first sample, if it has begun."""
    traits: dict[str, Any] = {}
    for table in tables:
        name, now = table.prefab.name, measure_traits(table)
        traits[name] = {}
        for gene in table.prefab.traits:
            mean, sd = f"{name}.{gene}.mean", f"{name}.{gene}.sd"
            values = {"first": (first or now).get(mean, math.nan), "mean": now[mean], "sd": now[sd]}
            traits[name][gene] = {key: each if math.isfinite(each) else None for key, each in values.items()}
    return {"traits": traits}


def summarise_populations(tables: Sequence[Table], tick: int) -> dict[str, Any]:
    """The summary's fields about births, deaths and generation time. No generations elapse after the last birth."""
    fields = "births", "deaths", "generation_time", "generations_elapsed", "last_birth", "births_stopped"
    summary: dict[str, Any] = {field: {} for field in fields}
    for table in tables:
        name, time = table.prefab.name, table.breeding.generation_time
        last = table.breeding.last_birth if table.births else 0
        summary["births"][name], summary["deaths"][name] = table.births, dict(table.deaths)
        summary["generation_time"][name] = time
        summary["generations_elapsed"][name] = last / time if time else None if table.births else 0.0
        summary["last_birth"][name] = last if table.births else None
        summary["births_stopped"][name] = bool(table.count) and births_have_stopped(tick - last, time or 0)
    return summary


def births_have_stopped(ticks_without: float, generation_time: float = 0) -> bool:
    return ticks_without >= max(BIRTHLESS_TICKS, BIRTHLESS_GENERATIONS * generation_time)
