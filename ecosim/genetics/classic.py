"""The textbook genetic algorithm: selection, crossover and mutation, with elites."""

from collections.abc import Callable, Sequence

import numpy as np

from ecosim.genetics import crossover, selection
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec
from ecosim.genetics.task_and_strategy import Results, Strategy
from ecosim.kernels import Array

Selection = Callable[[Array, int, np.random.Generator], Array]
Crossover = Callable[[GenomeBatch, GenomeBatch, GenomeSpec, np.random.Generator], GenomeBatch]
Mutation = Callable[[GenomeBatch, GenomeSpec, np.random.Generator], GenomeBatch]


class Classic(Strategy):
    transient = ("select", "cross", "mutations")

    def __init__(
        self, select: Selection, cross: Crossover, mutations: Sequence[Mutation], elites: int, immigrants: int = 0
    ) -> None:
        self.select, self.cross, self.mutations = select, cross, mutations
        self.elites, self.immigrants = elites, immigrants
        self.parents: tuple[Array, Array, int] | None = None
        self.grown = self.fitness = np.empty(0)

    def resumed(self) -> None:
        if self.parents is not None:
            GenomeBatch(*self.parents).check(self.task.kind, len(self.fitness))
            if (
                self.grown.shape != self.fitness.shape
                or not 0 <= self.grown.min() <= self.grown.max() <= self.task.kind.longest
            ):
                raise ValueError("the parents' lengths do not add up")

    def tell(self, results: Results) -> None:
        brood = results.brood
        self.parents, self.fitness = (brood.genes, brood.lengths, brood.key), results.fitness
        self.grown = results.lengths(self.task.kind)

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        kind = self.task.kind
        if self.parents is None:
            return kind.founders(count, random)
        parents = GenomeBatch(*self.parents)

        def copies(rows: Array) -> GenomeBatch:
            return parents.take(rows, kind, self.grown[rows])

        # Children are bred for the elites' places too, which spares copying all the others to make room.
        chosen = np.asarray(self.select(self.fitness, count + count % 2, random))
        first = copies(chosen[:count])
        second = first if self.cross is crossover.none else copies(chosen.reshape(-1, 2)[:, ::-1].ravel()[:count])
        children = self.cross(first, second, kind, random)
        for mutate in self.mutations:
            children = mutate(children, kind, random)
        self.parents, self.carried = None, min(self.elites, count, len(self.fitness))
        if newcomers := min(self.immigrants, count - self.carried):
            children = children.headed_by(kind.founders(self.carried + newcomers, random))
        if self.carried:
            children = children.headed_by(copies(selection.ranked(self.fitness, random)[: self.carried]))
        return children
