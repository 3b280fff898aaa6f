"""The "map_elites" strategy, after Mouret and Clune (2015): which genome each cell of the map keeps, and which cells
give parents.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

import ecosim
from ecosim import SettingError, setting
from ecosim.genetics import selection
from ecosim.genetics.classic import Classic, Crossover, Mutation
from ecosim.genetics.genomes import GenomeBatch
from ecosim.genetics.population import ids_or_zeros
from ecosim.genetics.task_and_strategy import BehaviourSpace, Results, Task, behaviour_space_of
from ecosim.kernels import Array, kernel

MAX_MAP_CELLS = 65_536
MAX_MAP_BYTES = 2**31


class MapElitesSettings(ecosim.Settings):
    """These are the settings of `[evolve.map_elites]`."""

    cells: Annotated[int, setting("Number of cells along each axis of the map", min=1, max=MAX_MAP_CELLS)] = 16
    parents: Annotated[
        Literal["rare", "any"],
        setting("Which cells give parents: mostly those that have seldom been reached or chosen, or any alike"),
    ] = "rare"
    keeps: Annotated[
        Literal["fittest", "newest"],
        setting("Which genome a cell keeps. With 'newest', only the fittest of the whole map is safe from a worse one"),
    ] = "fittest"


@kernel
def _compete(cells: Array, fitness: Array, best: Array, visits: Array, keeps_newest: bool) -> Array:
    """Let genomes into their cells, and return the rows of those that now hold one. Of equals, the later wins."""
    holders, top = np.full(len(best), -1), best.argmax()
    for row, cell in enumerate(cells):
        if fitness[row] > -np.inf:
            visits[cell] += 1
            if fitness[row] >= best[cell] or (keeps_newest and cell != top):
                top = cell if fitness[row] > best[top] else top
                best[cell], holders[cell] = fitness[row], row
    return holders[holders >= 0]


class MapElites(Classic):
    """This strategy keeps the fittest genome for each kind of behaviour. It is `evolve.strategy = "map_elites"`.

    The *map* divides the task's behaviour space into cells, and the fittest genome that a cell has had is its *elite*.
    Children are bred from the elites just as the classic strategy breeds them from the last generation.
    """

    transient = (*Classic.transient, "settings", "space", "kept_ids")

    space: BehaviourSpace
    """The task's behaviour space."""

    def __init__(
        self, settings: MapElitesSettings, cross: Crossover, mutations: Sequence[Mutation], immigrants: int = 0
    ) -> None:
        super().__init__(self._choose_cells, cross, mutations, 0, immigrants)
        self.settings = settings
        self.forget()

    def join(self, task: Task) -> None:
        """Accept a task that measures behaviour, unless the map would be too large."""
        self.task, self.space = task, behaviour_space_of(task, "map_elites")
        genome_bytes = np.dtype(task.kind.dtype).itemsize * task.kind.longest
        if self.cell_count > (limit := min(MAX_MAP_CELLS, MAX_MAP_BYTES // max(genome_bytes, 1))):
            found = f"found {self.settings.cells:,}, which makes a map of {self.cell_count:,} cells"
            raise SettingError("evolve.map_elites.cells", f"{found}, but the limit for these genomes is {limit:,}")

    def forget(self) -> None:
        """Empty the map."""
        # Each of these has a row for each cell, once `_allocate` has made it. An empty cell's fitness is -inf.
        self.genes = self.behaviours = np.empty((0, 0))
        self.lengths = self.fitness = self.ids = np.empty(0)
        # How often a genome has ended in the cell, or its elite has been a parent.
        self.visits = np.empty(0)

    @property
    def cell_count(self) -> int:
        """How many cells the map has, filled or not."""
        return self.settings.cells ** len(self.space.names)

    @property
    def filled(self) -> Array:
        """The index of each cell that has an elite. The last axis of behaviour changes fastest."""
        return np.flatnonzero(self.fitness > -np.inf)

    def places(self, cells: Array) -> Array:
        """For each of these cells, a row with its place along each axis, counted from 0."""
        return np.column_stack(np.unravel_index(cells, (self.settings.cells,) * len(self.space.names)))

    def resumed(self) -> None:
        """Check the map that a replay has restored. If the number of cells has changed, sort the elites into those."""
        if not (count := len(self.fitness)):
            return
        GenomeBatch(self.genes, self.lengths).check_rows(self.task.kind, count)
        if not self.fitness.shape == self.ids.shape == self.visits.shape == (count,) or len(self.behaviours) != count:
            raise ValueError("the parts of the map differ in size")
        if self.behaviours.shape[1:] != (len(self.space.names),):
            self.forget()
        elif count != self.cell_count:
            elites = GenomeBatch(self.genes, self.lengths), self.lengths, self.fitness, self.behaviours, self.ids
            self._allocate()
            self._admit(*elites)

    def _allocate(self) -> None:
        count = self.cell_count
        self.genes, self.behaviours = np.zeros((count, 0), self.task.kind.dtype), np.zeros((count, len(self.space.low)))
        self.lengths, self.ids = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self.fitness, self.visits = np.full(count, -np.inf), np.zeros(count)

    def tell(self, results: Results) -> None:
        """Let each genome compete for its cell. The setting `keeps` says which one stays."""
        if not len(self.fitness):
            self._allocate()
        ids, behaviours = ids_or_zeros(results.ids, len(results.fitness)), results.measures["behaviour"]
        self._admit(results.brood, results.lengths(self.task.kind), results.fitness, behaviours, ids)

    def _admit(self, genomes: GenomeBatch, lengths: Array, fitness: Array, behaviours: Array, ids: Array) -> None:
        side = self.settings.cells
        places = np.minimum((self.space.shares(behaviours) * side).astype(np.int64), side - 1)
        cells = np.ravel_multi_index(tuple(places.T), (side,) * places.shape[1])
        rows = _compete(cells, fitness, self.fitness, self.visits, self.settings.keeps == "newest")
        elites, won = genomes.take(rows, self.task.kind, lengths[rows]), cells[rows]
        self.genes = GenomeBatch(self.genes, self.lengths).widened(width := elites.genes.shape[1]).genes
        self.genes[won, :width], self.lengths[won] = elites.genes, elites.lengths
        self.behaviours[won], self.ids[won] = behaviours[rows], ids[rows]

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Breed `count` genomes from the elites, with the immigrants first. While the map is empty, all are random."""
        self.parents, self.kept_ids = None, None
        if len(filled := self.filled):
            self.parents, self.grown, self.kept_ids = (self.genes, self.lengths, 0), self.lengths, self.ids[filled]
        return super().ask(count, random)

    def _choose_cells(self, fitness: Array, count: int, random: np.random.Generator) -> Array:
        """Rare cells lie at the edge of what has been explored, so their elites' children find the most new ones."""
        visits = np.maximum(self.visits[filled := self.filled], 1)
        weights = 1 / (visits * visits) if self.settings.parents == "rare" else np.ones(len(filled))
        chosen = filled[selection.roulette(weights, count, random)]
        self.visits += np.bincount(chosen, minlength=len(fitness))
        return chosen
