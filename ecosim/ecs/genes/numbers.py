"""A gene that is a number or an array of numbers: its keys, its default mutation step and starting range, and how a
child gets it.

A diploid's trait is the mean of its two copies. The second column holds half their difference, so whatever a mod adds
to the trait is added to both copies, and is inherited as it is in a haploid.
"""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import pydantic

from ecosim.common.settings import Settings, setting
from ecosim.compiler.structs import shared
from ecosim.ecs.component import FieldSpec
from ecosim.ecs.genes.base import UNIT, CompiledGene, Conception, GenePlace, Strand, check_limits
from ecosim.kernels import CrossoverKind, MutationKind, cut_place, mutated, toss, uniform

if TYPE_CHECKING:
    from ecosim.ecs.table import Table

MAX_GENE_LENGTH = 10_000


class NumberGene(Settings):
    """A heritable number, or an array of numbers that are each inherited and mutated on their own."""

    min: Annotated[float, setting("The lowest value that it can have")]
    max: Annotated[float, setting("The highest value that it can have")]
    start: Annotated[tuple[float, float] | None, setting("The range of the founders' values; unset, min to max")] = None
    step: Annotated[
        float | None,
        setting(
            "The largest change that one mutation makes, or the standard deviation of a normal one; unset, a tenth "
            "of its range",
            min=0,
        ),
    ] = None
    rate: Annotated[float, setting("Probability that each copy of each number mutates in a child", min=0, max=1)] = 1.0
    distribution: Annotated[Literal["uniform", "normal"], setting("The distribution of a mutation's step")] = "uniform"
    redraw: Annotated[
        bool, setting("Whether a mutation draws a new number from min to max, in place of adding a step")
    ] = False
    crossover: Annotated[
        Literal["uniform", "one_point", "midpoint", "none"],
        setting("How an array is mixed: number by number, joined at a random place or in the middle, or not at all"),
    ] = "uniform"
    length: Annotated[
        int | None, setting("How many numbers it holds, if it is an array", min=1, max=MAX_GENE_LENGTH)
    ] = None
    unit: Annotated[str | None, setting(UNIT)] = None

    @pydantic.model_validator(mode="after")
    def _in_order(self) -> Self:
        check_limits(self.min, self.max)
        if self.crossover != "uniform" and not self.length:
            raise ValueError(f"crossover '{self.crossover}' needs an array, but this gene has no length")
        if self.redraw and self.distribution != "uniform":
            raise ValueError(f"a mutation cannot both redraw the number and add a {self.distribution} step to it")
        low, high = self.founder_range
        if not self.min <= low <= high <= self.max:
            raise ValueError(
                f"start [{low:g}, {high:g}] must be [low, high], within min {self.min:g} and max {self.max:g}"
            )
        return self

    @property
    def loci(self) -> int:
        """How many numbers it holds."""
        return self.length or 1

    @property
    def founder_range(self) -> tuple[float, float]:
        """The range from which the founders' values are drawn at random."""
        return self.start or (self.min, self.max)

    @property
    def mutation(self) -> float:
        """Its `step`, with the default filled in."""
        return (self.max - self.min) / 10 if self.step is None else self.step

    def _dna_field(self, ploidy: int) -> FieldSpec | None:
        return FieldSpec(0.0, length=self.length) if ploidy == 2 else None


class CompiledNumbers(CompiledGene):
    low: float = shared(0.0)
    high: float = shared(0.0)
    step: float = shared(0.0)
    crossover_kind: int = shared(0)
    mutation_kind: int = shared(0)
    founders_low: float = shared(0.0)
    founders_high: float = shared(0.0)

    def __init__(self, gene: NumberGene, place: GenePlace) -> None:
        super().__init__(place, gene.loci, gene.rate)
        self.low, self.high, self.step = gene.min, gene.max, gene.mutation
        self.crossover_kind = CrossoverKind[gene.crossover.upper()]
        self.mutation_kind = MutationKind.REDRAW if gene.redraw else MutationKind[gene.distribution.upper()]
        self.founders_low, self.founders_high = gene.founder_range

    def found(self, table: "Table", row: int, entity: int) -> None:
        for copy in range(self.ploidy):
            for locus in range(self.loci):
                fraction = uniform(self.key, entity, copy * self.loci + locus)
                value = self.founders_low + (self.founders_high - self.founders_low) * fraction
                self._add_copy(table, (row, copy), locus, value)

    def inherit(self, table: "Table", conception: Conception) -> None:
        """Each number comes whole from one strand. It may then mutate, but stays within the gene's range."""
        key, child, chance = self.key ^ conception.stream, conception.child, self.rate * conception.mutation_chance
        for copy in range(self.ploidy):
            strands, stretch = self.strands(conception, copy), (0, 0, 0)
            is_cut, cut, starts_on_second = self.crossover_kind != CrossoverKind.UNIFORM.value, 0, False
            if is_cut:
                cut = cut_place(self.crossover_kind, self.loci, uniform(key, child, -1 - 2 * copy))
                starts_on_second = toss(key, child, -2 - 2 * copy)
            for locus in range(self.loci):
                draw = 3 * (copy * self.loci + locus)
                if len(self.sites):
                    stretch = self.stretch_with(locus, child, copy, stretch)
                    is_second = stretch[0] == 1
                else:
                    is_second = starts_on_second != (locus >= cut) if is_cut else toss(key, child, draw)
                value = self._copy_at(table, strands[1] if is_second else strands[0], locus)
                if uniform(key, child, draw + 1) < chance:
                    value = mutated(value, key, child, draw + 2, self.mutation_kind, self.step, self.low, self.high)
                self._add_copy(table, (conception.row, copy), locus, min(max(value, self.low), self.high))

    def _copy_at(self, table: "Table", strand: Strand, locus: int) -> float:
        row, copy = strand
        trait = float(table.floats[table.cell(self.column, row) + locus])
        if self.ploidy == 1:
            return trait
        return trait + (1 - 2 * copy) * float(table.floats[table.cell(self.dna_column, row) + locus])

    def _add_copy(self, table: "Table", strand: Strand, locus: int, value: float) -> None:
        """Give a newborn one copy of a number. Copy 0 must come before copy 1."""
        row, copy = strand
        cell = table.cell(self.column, row) + locus
        if copy:
            table.floats[table.cell(self.dna_column, row) + locus] = (table.floats[cell] - value) / 2
        table.floats[cell] = (table.floats[cell] + value) / 2 if copy else value
