"""Neutral genes that a sweep adds to measure drift, and that leave the rest of each run as it would have been.

Mutation alone carries a bounded gene towards the middle of its range, so one control gene is no fair null for
all the others. Each gene gets a twin instead: the same range, mutation and founding values, and no effect.
"""

from typing import Any

import numpy as np

from ecosim.common.settings import Document, plain
from ecosim.run.simulation import Simulation

CONTROL = "control"
MOST_TWINS = 200

# For each prefab, the name of each gene's twin.
Twins = dict[str, dict[str, str]]


def genes_of(simulation: Simulation) -> dict[str, list[str]]:
    """Those that are single numbers. A generational world has none."""
    lasting = not simulation.world.generation_size
    return {table.prefab.name: list(table.prefab.traits) for table in simulation.organisms if lasting}


def twins_for(simulation: Simulation) -> tuple[Twins, Document]:
    """The twins of a world's genes, and the keys that add them to it."""
    twins: Twins = {}
    prefabs: Document = {}
    for prefab, names in genes_of(simulation).items():
        genes = simulation.world.genes(prefab)
        if len(names) <= MOST_TWINS:
            twins[prefab] = {name: f"{name}_twin" for name in names if f"{name}_twin" not in genes and len(name) < 60}
            prefabs[prefab] = {"genome": {twin: plain(genes[name]) for name, twin in twins[prefab].items()}}
    return twins, {"prefabs": prefabs}


def deal(simulation: Simulation, twins: Twins, shuffled: bool) -> None:
    """Give each twin its gene's present values.

    Among founders they are shuffled, or selection on the gene would drag its twin along. In a fork they are not:
    every seed inherits the same chance links between a gene and the rest, and only a copy shares those.
    """
    chance = np.random.default_rng(simulation.seed)
    for prefab, names in twins.items():
        columns = simulation.world.entities.table(prefab).columns
        for gene, twin in names.items():
            values = columns[f"genome.{gene}"]
            columns[f"genome.{twin}"][:] = values[chance.random(len(values)).argsort()] if shuffled else values


def name_twins(sample: dict[str, Any], twins: Twins) -> None:
    """Turn the twins' own metrics into two beside each gene's, `prefab.gene.twin` and `.twin_sd`, and drop the rest."""
    for prefab, names in twins.items():
        for gene, twin in names.items():
            sample[f"{prefab}.{gene}.twin"] = sample.pop(f"{prefab}.{twin}.mean")
            sample[f"{prefab}.{gene}.twin_sd"] = sample.pop(f"{prefab}.{twin}.sd")
    added = {twin for names in twins.values() for twin in names.values()}
    for name in [name for name in sample if not added.isdisjoint(name.split("."))]:
        del sample[name]


def hash_without(simulation: Simulation, added: dict[str, list[str]]) -> str:
    """The state hash that the run would have had without these genes."""
    left_out = {prefab: {f"genome.{gene}" for gene in genes} for prefab, genes in added.items()}
    return simulation.world.entities.digest(simulation.tick, left_out).hex()
