"""The genomes that are given to a genetic algorithm, as founders or as saved organisms, and the saving of its own."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic

import ecosim
from ecosim import SavedOrganism, SavedSequence, SettingError, shown
from ecosim.genetics import GenomeBatch, NetworkGenome, Population, Results, Task
from ecosim.kernels import Array


def _check_as_written(value: object, _: object) -> Any:
    """Check a founder as only the form that it was written in. An error would otherwise list what both want."""
    if isinstance(value, dict):
        return SavedOrganism.model_validate_json(json.dumps(value), strict=True)
    if not isinstance(value, list):
        raise ValueError(f"found {shown(value)}, but it should be a list, or the path of a saved organism")
    return value


Founder = Annotated[list[Any] | SavedOrganism, pydantic.WrapValidator(_check_as_written)]


class GivenGenome(NamedTuple):
    """A genome that the strategy has not bred. `named` has its named genes, if it comes with any."""

    genes: Array
    named: SavedOrganism | None = None


class GenomeConverter:
    """A converter turns the genomes of one task into saved organisms, and back."""

    def __init__(self, world: ecosim.World, task_name: str, task: Task, population: Population | None) -> None:
        self.world, self.task_name, self.task, self.population = world, task_name, task, population
        self.prefab = population.prefab if population else task_name

    def saved(self, genes: Array, named_genes: dict[str, Any]) -> SavedOrganism:
        if isinstance(spec := self.task.kind, NetworkGenome):
            return SavedOrganism(prefab=self.prefab, genes=named_genes, brain=spec.saved([genes]))
        sequence = SavedSequence(task=self.task_name, symbols=spec.symbols, genes=self.task.written(genes))
        return SavedOrganism(prefab=self.prefab, genes=named_genes, sequence=sequence)

    def sequence_at(self, index: int) -> Array:
        """The genes of a genome of the present generation, with those that it has grown so far."""
        spec, genomes = self.task.kind, self.task.latest()
        lengths = Results(genomes, np.empty(0), self.task.outcome()[1] if spec.grows else {}).lengths(spec)
        genes: Array = genomes.take(np.array([index]), spec, lengths[[index]]).genes[0]
        return genes

    def genome(self, organism: SavedOrganism) -> GivenGenome:
        """What does not fit raises a `SettingError` with a key of the organism's."""
        spec = self.task.kind
        genes = self._brain(spec, organism) if isinstance(spec, NetworkGenome) else self._sequence(organism)
        if not organism.genes:
            return GivenGenome(genes)
        if not self.population:
            raise SettingError("genes", "this task's genomes are not organisms, and have no named genes")
        self.world.check_saved(self.prefab, named := SavedOrganism(genes=organism.genes))
        return GivenGenome(genes, named)

    def _brain(self, spec: NetworkGenome, organism: SavedOrganism) -> Array:
        if not organism.brain or organism.sequence:
            raise SettingError("brain", f"the task '{self.task_name}' needs a brain, and no sequence")
        first, *second = spec.fitted(organism.brain)
        if second:
            raise SettingError("brain.second_copy", "a genetic algorithm's brains have only one copy")
        return first

    def _sequence(self, organism: SavedOrganism) -> Array:
        sequence, symbols = organism.sequence, self.task.kind.symbols
        if not sequence or organism.brain:
            raise SettingError("sequence", f"the task '{self.task_name}' needs a sequence, and no brain")
        for key, own, wanted in (("task", sequence.task, self.task_name), ("symbols", sequence.symbols, symbols)):
            if own != wanted:
                raise SettingError(f"sequence.{key}", f"found {shown(own)}, but this world has {shown(wanted)}")
        try:
            return self.task.read(sequence.genes)
        except ValueError as error:
            raise SettingError("sequence.genes", str(error)) from None

    def founders(self, founders: Sequence[Founder], copies: Sequence[int], population: int) -> list[GivenGenome]:
        """The genomes that `evolve.founders` and `evolve.copies` stand for."""
        if copies and len(copies) != len(founders):
            found = f"{ecosim.counted(len(copies), 'number')} for {ecosim.counted(len(founders), 'founder')}"
            raise SettingError("evolve.copies", f"found {found}")
        if (count := sum(copies) if copies else len(founders)) > population:
            key = "evolve.copies" if copies else "evolve.founders"
            raise SettingError(key, f"found {count:,}, but the population is {population:,}")
        genomes = []
        for index, founder in enumerate(founders):
            genomes += [self._founder(founder, f"evolve.founders[{index}]")] * (copies[index] if copies else 1)
        return genomes

    def _founder(self, founder: Founder, key: str) -> GivenGenome:
        if isinstance(founder, SavedOrganism):
            try:
                return self.genome(founder)
            except SettingError as error:
                raise founder.blame(key, error) from None
        try:
            return GivenGenome(self.task.read(founder))
        except ValueError as error:
            raise SettingError(key, str(error)) from None


def with_given(genomes: GenomeBatch, given: dict[int, GivenGenome]) -> GenomeBatch:
    """The batch with these genomes in these rows. Its arrays may be overwritten."""
    for row, (genes, _) in given.items():
        genomes = genomes.widened(len(genes))
        genomes.genes[row, : len(genes)], genomes.lengths[row] = genes, len(genes)
    return genomes
