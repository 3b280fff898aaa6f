"""The neutral ("twin") genes and the control gene that a sweep adds to measure drift: their names, and how many at
most.

They have no effect, so the rest of each run stays as it would be.

Mutation alone carries a bounded gene towards the middle of its range, so a single control gene is no fair comparison
for all the others. Each gene therefore gets a neutral gene of its own, with the same range, mutation and founding
values. In gene names and table columns, a neutral gene is marked by the word "twin".

The control gene, `CONTROL`, has no effect either. It is judged like a real gene, so it shows the test at work.
"""

from typing import Any

import numpy as np

from ecosim.common.settings import Document, plain
from ecosim.ecs.genes.base import dna_column
from ecosim.run.simulation import Simulation

CONTROL = "control"
# A prefab with more genes than this gets no neutral genes.
MAX_NEUTRAL_GENES = 200

# For each prefab, the name of each gene's neutral gene.
NeutralNames = dict[str, dict[str, str]]


def scalar_genes(simulation: Simulation) -> dict[str, list[str]]:
    """For each prefab of organisms, its genes that are single numbers. Managed prefabs are left out."""
    return {table.prefab.name: list(table.prefab.traits) for table in simulation.populations}


def plan_neutral_genes(simulation: Simulation) -> tuple[NeutralNames, Document]:
    """The names of the neutral genes for a world's genes, and the overrides that add them to the world."""
    neutral_names: NeutralNames = {}
    prefabs: Document = {}
    for prefab, names in scalar_genes(simulation).items():
        genes = simulation.world.genes(prefab)
        if len(names) <= MAX_NEUTRAL_GENES:
            # A gene gets none if the name is taken, or would be too long for a gene's name.
            neutral_names[prefab] = {
                name: f"{name}_twin" for name in names if f"{name}_twin" not in genes and len(name) < 60
            }
            prefabs[prefab] = {
                "genome": {neutral: plain(genes[name]) for name, neutral in neutral_names[prefab].items()}
            }
    return neutral_names, {"prefabs": prefabs}


def copy_starting_values(simulation: Simulation, neutral_names: NeutralNames, shuffled: bool) -> None:
    """Give each neutral gene the present values of its gene.

    Among founders the values are `shuffled`, or selection on the gene would drag its neutral gene along. In a fork they
    are not: every seed inherits the same accidental correlations between a gene and the others, and only an exact copy
    shares those.
    """
    rng = np.random.default_rng(simulation.seed)
    for prefab, names in neutral_names.items():
        table = simulation.world.entities.table(prefab)
        columns = table.columns
        for gene, neutral in names.items():
            count = len(columns["ids"])
            order = rng.random(count).argsort() if shuffled else np.arange(count)
            for source, target in zip(_columns_of(gene), _columns_of(neutral), strict=True):
                if source in table.full_columns:
                    columns[target][:] = columns[source][order]


def _columns_of(gene: str) -> tuple[str, str]:
    return f"genome.{gene}", dna_column(gene)


def rename_neutral_metrics(sample: dict[str, Any], neutral_names: NeutralNames) -> None:
    """Rename each neutral gene's mean and sd to `prefab.gene.twin` and `.twin_sd`, and drop its other metrics."""
    for prefab, names in neutral_names.items():
        for gene, neutral in names.items():
            sample[f"{prefab}.{gene}.twin"] = sample.pop(f"{prefab}.{neutral}.mean")
            sample[f"{prefab}.{gene}.twin_sd"] = sample.pop(f"{prefab}.{neutral}.sd")
    added_genes = {neutral for names in neutral_names.values() for neutral in names.values()}
    for name in [name for name in sample if not added_genes.isdisjoint(name.split("."))]:
        del sample[name]


def state_hash_without(simulation: Simulation, added_genes: dict[str, list[str]]) -> str:
    """The state hash that the run would have had without these genes."""
    left_out = {
        prefab: {column for gene in genes for column in _columns_of(gene)} for prefab, genes in added_genes.items()
    }
    return simulation.world.entities.digest(simulation.tick, left_out).hex()
