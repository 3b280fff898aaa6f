"""A trait that many loci add up to, each with the alleles 0 and 1, plus noise from the environment.

Each copy is a string of bits. So a gamete is made with masks, and the trait is a count of the bits that are 1.
"""

from typing import TYPE_CHECKING, Annotated, Self

import pydantic

from ecosim.common.settings import Settings, setting
from ecosim.compiler.structs import shared
from ecosim.ecs.component import FieldSpec
from ecosim.ecs.genes.base import UNIT, CompiledGene, Conception, GenePlace, Strand, check_limits
from ecosim.kernels import gap, normal, spacing_of, uniform
from ecosim.kernels.bits import bit_at, copy_bits, copy_masked, count_ones, flip_bit
from ecosim.kernels.rng import random_bits

if TYPE_CHECKING:
    from ecosim.ecs.table import Table

MAX_LOCI = 100_000


class PolygenicGene(Settings):
    """A trait from many loci with equal effects. Each locus has the alleles 0 and 1."""

    loci: Annotated[int, setting("How many loci add up to the trait", min=1, max=MAX_LOCI)]
    min: Annotated[float, setting("The trait if every allele is 0. Noise never takes it lower")]
    max: Annotated[float, setting("The trait if every allele is 1. Noise never takes it higher")]
    start: Annotated[float, setting("The frequency of allele 1 among the founders, at each locus", min=0, max=1)] = 0.5
    noise: Annotated[
        float, setting("Standard deviation of the environment's effect on the trait, which is not inherited", min=0)
    ] = 0.0
    rate: Annotated[
        float, setting("Probability that each copy of each locus flips to the other allele in a child", min=0, max=1)
    ] = 0.0
    shown: Annotated[
        tuple[float, float] | None, setting("The range that its colours and charts cover; unset, min to max")
    ] = None
    unit: Annotated[str | None, setting(UNIT)] = None

    @pydantic.model_validator(mode="after")
    def _in_order(self) -> Self:
        check_limits(self.min, self.max)
        if self.shown and self.shown[0] >= self.shown[1]:
            raise ValueError(f"shown [{self.shown[0]:g}, {self.shown[1]:g}] must be [low, high]")
        return self

    @property
    def allele_names(self) -> tuple[str, ...]:
        """The names of the two alleles at each locus."""
        return "0", "1"

    @property
    def length(self) -> None:
        """Its trait is one number, and no array."""
        return None

    @property
    def mutation(self) -> float:
        """The largest change that one mutation can make to the trait."""
        return (self.max - self.min) / self.loci if self.rate else 0.0

    def _dna_field(self, ploidy: int) -> FieldSpec:
        return FieldSpec(0, min=-(2.0**63), kind=int, length=ploidy * words_for(self.loci))


def words_for(loci: int) -> int:
    return (loci + 63) // 64


class CompiledPolygenic(CompiledGene):
    low: float = shared(0.0)
    high: float = shared(0.0)
    noise: float = shared(0.0)
    frequency: float = shared(0.0)
    # How many words one copy takes. The bits beyond the last locus are always 0.
    words: int = shared(0)

    def __init__(self, gene: PolygenicGene, place: GenePlace) -> None:
        super().__init__(place, gene.loci, gene.rate)
        self.low, self.high, self.noise, self.frequency = gene.min, gene.max, gene.noise, gene.start
        self.words = words_for(gene.loci)

    def found(self, table: "Table", row: int, entity: int) -> None:
        self.draw(table, row, entity, self.frequency)

    def draw(self, table: "Table", row: int, entity: int, frequency: float) -> None:
        """Give an organism random alleles, each of which is 1 with the probability `frequency`."""
        for copy in range(self.ploidy):
            for word in range(self.words):
                bits = 0
                for bit in range(min(self.loci - 64 * word, 64)):
                    bits |= int(uniform(self.key, entity, copy * self.loci + 64 * word + bit) < frequency) << bit
                table.words[self._start(table, (row, copy)) + word] = bits
        self.develop(table, row)

    def inherit(self, table: "Table", conception: Conception) -> None:
        key, child, words = self.key ^ conception.stream, conception.child, table.words
        for copy in range(self.ploidy):
            one, other = self.strands(conception, copy)
            first, second = self._start(table, one), self._start(table, other)
            target = self._start(table, (conception.row, copy))
            if len(self.sites):
                locus, stretch = 0, (0, 0, 0)
                while locus < self.loci:
                    stretch = self.stretch_with(locus, child, copy, stretch)
                    end = self._first_locus_from(stretch[1])
                    copy_bits(words, second if stretch[0] else first, target, locus, end)
                    locus = end
            else:
                for word in range(self.words):
                    words[target + word] = words[first + word]
                    coins = random_bits(key, child, -1 - copy * self.words - word)
                    copy_masked(words, second + word, target + word, coins)
        if self.rate * conception.mutation_chance:
            self._mutate(table, conception)
        self.develop(table, conception.row)

    def _first_locus_from(self, site: int) -> int:
        """The first locus that is at this site or after it, or the number of loci if there is none."""
        low, count = 0, self.loci
        if self.sites[count - 1] - self.sites[0] == count - 1:  # they lie side by side, as they do by default
            return min(site - int(self.sites[0]), count)
        while count > 1:
            half = count >> 1
            low, count = low + half * (self.sites[low + half - 1] < site), count - half
        return low + int(self.sites[low] < site)

    def _mutate(self, table: "Table", conception: Conception) -> None:
        """Each random number skips to the next locus that mutates, so the others cost nothing."""
        key, spacing = self.key ^ conception.stream, spacing_of(self.rate * conception.mutation_chance)
        place, draw = gap(key, conception.child, 0, spacing), 1
        while place < self.ploidy * self.loci:
            flip_bit(table.words, self._start(table, (conception.row, place // self.loci)), place % self.loci)
            place, draw = place + 1 + gap(key, conception.child, draw, spacing), draw + 1

    def develop(self, table: "Table", row: int) -> None:
        """Work out the trait from the alleles. The noise depends only on the organism's id."""
        start, ones = self._start(table, (row, 0)), 0
        for word in table.words[start : start + self.ploidy * self.words]:
            ones += count_ones(word)
        trait = self.low + (self.high - self.low) * ones / (self.ploidy * self.loci)
        if self.noise:
            trait += self.noise * normal(self.key, table.words[row], -1)
        table.floats[table.cell(self.column, row)] = min(max(trait, self.low), self.high)

    def allele(self, table: "Table", strand: Strand, locus: int) -> int:
        return bit_at(table.words, self._start(table, strand), locus)

    def set_allele(self, table: "Table", strand: Strand, locus: int, allele: int) -> None:
        if self.allele(table, strand, locus) != allele:
            flip_bit(table.words, self._start(table, strand), locus)

    def _start(self, table: "Table", strand: Strand) -> int:
        return table.cell(self.dna_column, strand[0]) + strand[1] * self.words
