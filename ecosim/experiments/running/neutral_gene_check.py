"""Whether a run's mods treat each gene and its twin alike.

A mod may change a gene, or pass it on, by rules of its own. The twin then no longer shows what the gene would have done
without selection, and comparing the two would call a neutral gene selected.
"""

import numpy as np

from ecosim.ecs.table import Table
from ecosim.experiments.planning.neutral_genes import Twins
from ecosim.kernels import Array
from ecosim.run.simulation import Simulation

# One tick in so many is examined. It is a prime, so that a mod which acts every so often is met sooner or later.
STRIDE = 7
# Counts for a gene and its twin are unlike if they differ by this many standard deviations, and by a factor of three.
DEVIATIONS = 4


class NeutralGeneCheck:
    """Counts, for genes and for twins, changes during life, children unlike both parents, and those far from both."""

    def __init__(self, simulation: Simulation, twins: Twins) -> None:
        self.simulation, self.twins = simulation, {prefab: names for prefab, names in twins.items() if names}
        self._counts = {prefab: np.zeros((3, 2 * len(names))) for prefab, names in self.twins.items()}
        self._before: dict[str, tuple[Array, Array]] = {}
        self.look()
        simulation.on_tick.append(self.look)

    def look(self) -> None:
        if not self._before and self.simulation.tick % STRIDE:
            return
        before, self._before = self._before, {}
        for prefab, names in self.twins.items():
            table = self.simulation.world.entities.table(prefab)
            values = np.column_stack([table.columns[f"genome.{name}"] for name in (*names, *names.values())])
            if not before:
                order = table.columns["ids"].argsort()
                self._before[prefab] = table.columns["ids"][order], values[order]
            elif len(before[prefab][0]):
                self._counts[prefab] += _count(table, [*names] * 2, values, *before[prefab])

    def columns(self) -> dict[str, bool]:
        """For the run's row."""
        found: dict[str, bool] = {}
        for prefab, names in self.twins.items():
            own, twin = np.hsplit(self._counts[prefab], 2)
            unlike = abs(own - twin) > np.maximum(DEVIATIONS * np.sqrt(own + twin), 2 * np.minimum(own, twin))
            # Mutation and chance never give the first or the last kind, so one of those on one side alone is enough.
            unlike[[0, 2]] |= ((own > 0) != (twin > 0))[[0, 2]]
            found |= {f"{prefab}.{gene}.twin_differs": bool(unlike[:, n].any()) for n, gene in enumerate(names)}
        return found


def _count(table: Table, names: list[str], values: Array, earlier_ids: Array, earlier: Array) -> Array:
    def earlier_values(ids: Array) -> Array:
        places = np.minimum(earlier_ids.searchsorted(ids), len(earlier_ids) - 1)
        return np.where((earlier_ids[places] == ids)[:, None], earlier[places], np.nan)

    ids, genes = table.columns["ids"], [table.prefab.genes[name] for name in names]
    changed, born = abs(values - earlier_values(ids)) > 0, ids > earlier_ids[-1]
    children = values[born]
    distance = np.full(children.shape, np.nan)
    for column in {"life.first_parent", "life.second_parent"} & table.full_columns.keys():
        distance = np.fmin(distance, abs(children - earlier_values(table.columns[column][born])))
    far = distance > np.array([gene.mutation for gene in genes]) * (1 + 1e-9) + 1e-12
    # A child with no known parent is a copy of some organism, or else is drawn as a founder.
    low, high = np.array([gene.founder_range for gene in genes]).T
    is_new = np.column_stack([~np.isin(own, others) for own, others in zip(children.T, earlier.T, strict=True)])
    unknown = np.isnan(distance) & is_new
    far |= unknown & ((children < low) | (children > high)) & ~_has_parents(table, born)[:, None]
    return np.array([changed.sum(axis=0), ((distance > 0) | unknown).sum(axis=0), far.sum(axis=0)])


def _has_parents(table: Table, rows: Array) -> Array:
    return table.columns["life.first_parent"][rows] != 0 if "life.first_parent" in table.full_columns else ~rows[rows]
