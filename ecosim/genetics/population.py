"""The organisms of a generational world: one entity for each genome, with its parents, its named genes and the
sequence of genes that the strategy has bred.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import ecosim
from ecosim import App, Card, Context, Genome, Life, Struct, System, World, component, field, shared
from ecosim.genetics.genomes import GenomeBatch
from ecosim.genetics.task_and_strategy import Task
from ecosim.kernels import Array


@component
class GeneSequence:
    """The genes that the strategy has bred for an organism, such as a dot's steps."""

    index: int = field(-1, "The index of its genome in the generation")
    length: int = field(0, "How many genes it was born with", min=0)


class Descent(NamedTuple):
    """A descent says where the genomes of a generation come from. `[evolve]` gives it to the task's `Population`."""

    parent_ids: Array | None = None
    """A row for each genome with the ids of its first and its second parent, or None if all are founders."""
    unchanged: int = 0
    """How many of the first genomes are unchanged copies."""
    kept_ids: Array | None = None
    """The organisms of earlier generations that may be parents, now or later."""
    genes: Mapping[str, Any] | None = None
    """Named genes that all the founders have."""
    saved: Mapping[int, ecosim.SavedOrganism] | None = None
    """The named genes of the genomes that come from saved organisms, by their index."""


class Population(System, Struct):
    """A task's population has an organism for each genome of the present generation.

    Each organism has a `GeneSequence`, a `Life` that names its parents, and a `Genome` with the prefab's named genes,
    which it inherits from those parents just as in an ecosystem. Bind the population to a system function to call
    `gene` there. A task makes one as its plugin loads, and a mod finds it as `app.offers.of("population")[prefab]`.
    """

    leaps = True
    transient = ("task", "descent", "symbols", "numbers")

    prefab: str
    """The name of the organisms' prefab."""
    ids: Array
    """The id of each genome's organism."""

    born: int = shared(0)  # the tick
    # The generation's genes are in one of these, according to their type.
    symbols: Array = shared(np.empty((0, 0), np.int16))
    numbers: Array = shared(np.empty((0, 0)))

    def __init__(self, app: App, task: Task, prefab: str) -> None:
        self.task, self.prefab = task, prefab
        self.ids, self.descent = np.empty(0, np.int64), Descent()
        # What the dead that may yet be parents pass on.
        self.bank: dict[str, Array] | None = None
        for part in (Genome, Life, GeneSequence):
            app.add_component(part, to=prefab)
        app.manage(prefab)
        app.offer("population", prefab, self)
        app.add_system(self, phase="live", reseed=False)
        app.add_system(grow_older.only(prefab).bind(population=self), phase="live")
        app.add_inspector(self.describe, GeneSequence)
        # They only tell what the strategy has done, and its state is not hashed either.
        app.after_prefabs(lambda: app.exclude_from_hash(prefab, Life, GeneSequence))

    def gene(self, sequence: GeneSequence, place: int) -> float:
        """The gene at a place in an organism's sequence, counted from 0. A system function can call this."""
        index = sequence.index
        count, width = self.symbols.shape if len(self.symbols) else self.numbers.shape
        if not (0 <= index < count and 0 <= place < min(sequence.length, width)):
            raise IndexError("its sequence has no gene at that place")
        return float(self.symbols[index, place]) if len(self.symbols) else float(self.numbers[index, place])

    def sequence_of(self, entity: int) -> Array:
        """A copy of the whole sequence of the organism with this id."""
        sequence, genes = self.world.get(entity, GeneSequence), self.symbols if len(self.symbols) else self.numbers
        return genes[sequence.index : sequence.index + 1, : sequence.length].ravel().copy()

    def trait(self, gene: str) -> Array:
        """The value of a named gene for each genome, in the order of a task's measures. It is 0 for a lost one."""
        genome = self.world.columns_of(self.prefab, Genome)
        rows, values = genome.rows_of(self.ids), genome[gene]
        traits = np.zeros((len(rows), *values.shape[1:]))
        traits[rows >= 0] = values[rows[rows >= 0]]
        return traits

    def named_genes(self, index: int) -> dict[str, Any]:
        """The named genes of the genome at `index`, as `evolve.genes` takes them. One that is lost has none."""
        genome, genes = self.world.columns_of(self.prefab, Genome), self.world.genes(self.prefab)
        if not genes or (rows := genome.rows_of(self.ids[index : index + 1]))[0] < 0:
            return {}
        return {
            name: self.world.genotypes(self.prefab, name, rows)[0].item()
            if isinstance(gene, ecosim.AlleleGene)
            else genome[name][rows[0]].tolist()
            for name, gene in genes.items()
        }

    def replace(
        self, genomes: GenomeBatch, at: ArrayLike | None = None, fields: Mapping[str, ArrayLike] | None = None
    ) -> None:
        """Replace the organisms with one for each of these genomes. Call it from the task's `begin`.

        `at` and `fields` are as for `World.spawn`.
        """
        world, count = self.world, len(genomes.lengths)
        parent_ids, unchanged, kept_ids, genes, saved = self.descent
        own, parents = {"life.generation": world.generations, **(fields or {})}, None
        own["gene_sequence.index"], own["gene_sequence.length"] = np.arange(count), genomes.lengths
        if parent_ids is not None:
            own["life.first_parent"], own["life.second_parent"] = parent_ids[:, 0], parent_ids[:, 1]
        if (bank := world.gene_bank(self.prefab, self.bank, kept_ids)) and parent_ids is not None:
            parents = ecosim.Parents(bank, parent_ids, np.arange(count) >= unchanged)
        world.despawn(world.columns_of(self.prefab, Life).ids, "replaced")
        each = [saved.get(index) for index in range(count)] if saved else None
        ids = world.spawn(self.prefab, count, at=at, genes=genes, fields=own, parents=parents, saved=each)
        self.ids, self.bank, self.born = ids_or_zeros(ids, count), None if kept_ids is None else bank, world.tick
        self._hold(genomes)

    def resumed(self) -> None:
        """Take the genes from the task. Version 0.1.0 saved no ids, so the next generation then names no parents."""
        self._hold(genomes := self.task.latest())
        self.ids = ids_or_zeros(self.ids, len(genomes.lengths))

    def _hold(self, genomes: GenomeBatch) -> None:
        if self.task.kind.symbols:
            self.symbols = np.ascontiguousarray(genomes.genes, np.int16)
        else:
            self.numbers = np.ascontiguousarray(genomes.genes, float)

    def describe(self, world: World, entity: int, card: Card) -> None:
        if len(genes := self.sequence_of(entity)):
            card.section("genome", "The genes that it inherited")
            card.value("sequence", genes, description="The genes that the strategy bred for it, in order")


def ids_or_zeros(ids: Array, count: int) -> Array:
    """These ids if there are `count` of them, and otherwise 0, which stands for nobody, for each."""
    return ids if ids.shape == (count,) and ids.dtype == np.int64 else np.zeros(count, np.int64)


@ecosim.system(leaps=True, on_demand=True)
def grow_older(life: Life, ctx: Context, population: Population) -> None:
    life.age = (ctx.tick - population.born) * ctx.dt
