"""Checking during a run whether its mods treat each gene and its neutral gene alike: how often, and how strictly.

A mod may change a gene, or pass it on, by rules of its own. The neutral gene then no longer shows what the gene would
have done without selection, and comparing the two could find selection where there is none.
"""

import numpy as np

from ecosim.ecs.genes.numbers import NumberGene
from ecosim.ecs.table import Table
from ecosim.experiments.planning.neutral_genes import NeutralNames
from ecosim.kernels import Array
from ecosim.run.simulation import Simulation

# This is a prime, so that a mod which acts at a regular interval is caught in the act sooner or later.
TICKS_BETWEEN_CHECKS = 7
# The counts for a gene and its neutral gene differ if they are this many standard deviations apart, and threefold.
DEVIATIONS = 4


class NeutralGeneCheck:
    """Watches a run, and counts three kinds of event for each gene and each neutral gene.

    They are: (0) a value changes during life, (1) a child differs from both parents, and (2) a child is further from
    both parents than one mutation can take it.
    """

    def __init__(self, simulation: Simulation, neutral_names: NeutralNames) -> None:
        self.simulation = simulation
        self.neutral_names = {prefab: names for prefab, names in neutral_names.items() if names}
        self._counts = {prefab: np.zeros((3, 2 * len(names))) for prefab, names in self.neutral_names.items()}
        self._before: dict[str, tuple[Array, Array]] = {}
        self.observe()
        simulation.on_tick.append(self.observe)

    def observe(self) -> None:
        """Called after every tick. It saves the genes now and then, and compares with them one tick later."""
        if not self._before and self.simulation.tick % TICKS_BETWEEN_CHECKS:
            return
        before, self._before = self._before, {}
        for prefab, names in self.neutral_names.items():
            table = self.simulation.world.entities.table(prefab)
            values = np.column_stack([table.columns[f"genome.{name}"] for name in (*names, *names.values())])
            if not before:
                order = table.columns["ids"].argsort()
                self._before[prefab] = table.columns["ids"][order], values[order]
            elif len(before[prefab][0]):
                self._counts[prefab] += _count_events(table, [*names] * 2, values, *before[prefab])

    def columns(self) -> dict[str, bool]:
        """The `twin_differs` columns of the run's row."""
        found: dict[str, bool] = {}
        for prefab, names in self.neutral_names.items():
            gene_counts, neutral_counts = np.hsplit(self._counts[prefab], 2)
            noise, smaller = np.sqrt(gene_counts + neutral_counts), np.minimum(gene_counts, neutral_counts)
            differs = abs(gene_counts - neutral_counts) > np.maximum(DEVIATIONS * noise, 2 * smaller)
            # Ordinary inheritance never gives events of kinds 0 and 2, so a single one on one side alone is enough.
            differs[[0, 2]] |= ((gene_counts > 0) != (neutral_counts > 0))[[0, 2]]
            found |= {f"{prefab}.{gene}.twin_differs": bool(differs[:, n].any()) for n, gene in enumerate(names)}
        return found


def _count_events(table: Table, names: list[str], values: Array, earlier_ids: Array, earlier: Array) -> Array:
    """The events since the `earlier` values: a row for each kind of event, and a column for each column of `values`."""

    def earlier_values(ids: Array) -> Array:
        rows = np.minimum(earlier_ids.searchsorted(ids), len(earlier_ids) - 1)
        return np.where((earlier_ids[rows] == ids)[:, None], earlier[rows], np.nan)

    ids, genes = table.columns["ids"], [table.prefab.genes[name] for name in names]
    changed, born = abs(values - earlier_values(ids)) > 0, ids > earlier_ids[-1]
    children = values[born]
    distance = np.full(children.shape, np.nan)
    for column in {"life.first_parent", "life.second_parent"} & table.full_columns.keys():
        distance = np.fmin(distance, abs(children - earlier_values(table.columns[column][born])))
    # Only a haploid's number comes whole from a parent. Any other trait may differ from both by any amount.
    numbers = [gene if isinstance(gene, NumberGene) and table.prefab.ploidy == 1 else None for gene in genes]
    reach = [gene.mutation if gene and gene.distribution == "uniform" else np.inf for gene in numbers]
    far = distance > np.array(reach) * (1 + 1e-9) + 1e-12
    # A child with no known parent is a copy of some organism, or else is drawn as a founder.
    low, high = np.array([gene.founder_range if gene else (-np.inf, np.inf) for gene in numbers]).T
    is_new = np.column_stack([~np.isin(column, others) for column, others in zip(children.T, earlier.T, strict=True)])
    unknown = np.isnan(distance) & is_new
    far |= unknown & ((children < low) | (children > high)) & ~_has_parents(table, born)[:, None]
    differs = ((distance > 0) | unknown) & np.array([gene is not None for gene in numbers])
    return np.array([changed.sum(axis=0), differs.sum(axis=0), far.sum(axis=0)])


def _has_parents(table: Table, rows: Array) -> Array:
    return table.columns["life.first_parent"][rows] != 0 if "life.first_parent" in table.full_columns else ~rows[rows]
