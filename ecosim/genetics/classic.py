"""The "classic" strategy, which is the textbook genetic algorithm: how elites, immigrants, selection, crossover and
mutation make up a generation.
"""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from ecosim.genetics import crossover, selection
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec
from ecosim.genetics.population import ids_or_zeros
from ecosim.genetics.task_and_strategy import Results, Strategy
from ecosim.kernels import Array

Selection = Callable[[Array, int, np.random.Generator], Array]
"""A selection takes the fitnesses, a count and a generator, and returns that many indices of parents."""
Crossover = Callable[[GenomeBatch, GenomeBatch, GenomeSpec, np.random.Generator], GenomeBatch]
"""A crossover takes each child's first and second parent, the genome spec and a generator, and returns the children."""
Mutation = Callable[[GenomeBatch, GenomeSpec, np.random.Generator], GenomeBatch]
"""A mutation takes a batch of genomes, which it may change, the genome spec and a generator, and returns the mutants.
"""


class Classic(Strategy):
    """This strategy is the textbook genetic algorithm, which a world chooses with `evolve.strategy = "classic"`.

    `select` chooses parents, `cross` makes children of them, and each of the `mutations` is applied in turn. The
    `elites` fittest genomes carry over unchanged, and `immigrants` more are new random genomes.
    """

    transient: ClassVar[tuple[str, ...]] = ("select", "cross", "mutations", "parent_ids")

    def __init__(
        self, select: Selection, cross: Crossover, mutations: Sequence[Mutation], elites: int, immigrants: int = 0
    ) -> None:
        self.select, self.cross, self.mutations = select, cross, mutations
        self.elites, self.immigrants = elites, immigrants
        self.parents: tuple[Array, Array, int] | None = None
        # `grown` is each parent's length, including any genes that it grew.
        self.grown = self.fitness = self.ids = np.empty(0)

    def resumed(self) -> None:
        """Check the parents that a replay has restored."""
        if self.parents is not None:
            GenomeBatch(*self.parents).check(self.task.kind, len(self.fitness))
            self.ids = ids_or_zeros(self.ids, len(self.fitness))
            if (
                self.grown.shape != self.fitness.shape
                or not 0 <= self.grown.min() <= self.grown.max() <= self.task.kind.longest
            ):
                raise ValueError("the parents' lengths do not fit their fitnesses or the genome spec")

    def tell(self, results: Results) -> None:
        """Keep this generation as the parents of the next."""
        genomes = results.brood
        self.parents, self.fitness = (genomes.genes, genomes.lengths, genomes.key), results.fitness
        self.grown, self.ids = results.lengths(self.task.kind), ids_or_zeros(results.ids, len(self.fitness))

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Breed `count` genomes, with the elites first and then the immigrants. The first generation is random."""
        spec = self.task.kind
        if self.parents is None:
            self.parent_ids = None
            return spec.founders(count, random)
        parents = GenomeBatch(*self.parents)

        def copies(rows: Array) -> GenomeBatch:
            return parents.take(rows, spec, self.grown[rows])

        # Children are bred for the elites' places too, which spares copying all the others to make room.
        chosen, mates = self.choose_parents(count, random)
        first = copies(chosen)
        second = first if mates is None else copies(mates)
        children = self.cross(first, second, spec, random)
        for mutate in self.mutations:
            children = mutate(children, spec, random)
        self.parents, self.carried = None, min(self.elites, count, len(self.fitness))
        if newcomers := min(self.immigrants, count - self.carried):
            children = children.headed_by(spec.founders(self.carried + newcomers, random))
        elites = self.choose_elites(self.carried, random) if self.carried else chosen[:0]
        self.parent_ids = None
        if self.ids[chosen[0]]:
            self._name_parents(chosen, mates, elites, newcomers)
        return children.headed_by(copies(elites)) if self.carried else children

    def choose_parents(self, count: int, random: np.random.Generator) -> tuple[Array, Array | None]:
        """The rows of each child's first and second parent. Without crossover there are no second ones."""
        chosen = np.asarray(self.select(self.fitness, count + count % 2, random))
        return chosen[:count], None if self.cross is crossover.none else chosen.reshape(-1, 2)[:, ::-1].ravel()[:count]

    def choose_elites(self, count: int, random: np.random.Generator) -> Array:
        """The rows of the `count` parents that carry over unchanged."""
        return selection.ranked(self.fitness, random)[:count]

    def _name_parents(self, first: Array, second: Array | None, elites: Array, newcomers: int) -> None:
        self.parent_ids = ids = np.zeros((len(first), 2), np.int64)
        ids[:, 0] = self.ids[first]
        if second is not None:
            ids[:, 1] = self.ids[second]
        if unbred := len(elites) + newcomers:
            ids[:unbred] = 0
            ids[: len(elites), 0] = self.ids[elites]
