"""What every kind of gene has in compiled code: its columns, its random stream and its place on a chromosome."""

from typing import NamedTuple

import numpy as np

from ecosim.compiler.structs import Struct, shared
from ecosim.ecs.genes.chromosomes import Chromosome
from ecosim.kernels import Array, Stretch, first_stretch, gamete_number, stretch_at

UNIT = "The unit shown on charts; unset, that of a field that it sets unscaled"

# One copy of a genome: a row of the table, and 0 or 1.
Strand = tuple[int, int]


def dna_column(gene: str) -> str:
    """The column with what is inherited of a gene, where its trait does not show all of that."""
    return f"_dna.{gene}"


def is_dna_column(column: str) -> bool:
    return column.startswith(dna_column(""))


class Conception(NamedTuple):
    """A child that is about to get its genes. Its parents are given by their rows, and a clone's second is -1."""

    child: int
    row: int
    first: int
    second: int
    # The key of the running system's random stream, and the factor on each gene's rate of mutation.
    stream: int
    mutation_chance: float


class GenePlace(NamedTuple):
    """Where a gene is in its table and on its chromosome. A column is given by its number, or -1 if there is none."""

    name: str
    key: int
    locus: int
    column: int
    dna_column: int
    ploidy: int
    chromosome: Chromosome | None


class CompiledGene(Struct):
    """The base of the kinds of gene. Each has `found`, which draws a founder's gene, and `inherit`."""

    # The key depends on the seed and the gene's name, so adding a gene to a world changes no other.
    key: int = shared(0)
    # Its first number among all those of the genome; see `Loci`.
    locus: int = shared(0)
    column: int = shared(0)
    dna_column: int = shared(0)
    ploidy: int = shared(1)
    loci: int = shared(1)
    rate: float = shared(0.0)
    # The site of each locus. It is empty if the gene assorts freely.
    sites: Array = shared(np.empty(0, np.int64))
    _chromosome_key: int = shared(0)
    _spacing: float = shared(0.0)

    def __init__(self, place: GenePlace, loci: int, rate: float) -> None:
        self.key, self.locus, self.ploidy, self.loci, self.rate = place.key, place.locus, place.ploidy, loci, rate
        self.column, self.dna_column = place.column, place.dna_column
        if chromosome := place.chromosome:
            self.sites = chromosome.loci[place.name]
            self._chromosome_key, self._spacing = chromosome.key, chromosome.spacing

    def strands(self, conception: Conception, copy: int) -> tuple[Strand, Strand]:
        """The two strands from which this copy of a child's genome is made."""
        if conception.second < 0:
            return (conception.first, copy), (conception.first, copy)
        if self.ploidy == 1:
            return (conception.first, 0), (conception.second, 0)
        parent = conception.second if copy else conception.first
        return (parent, 0), (parent, 1)

    def stretch_with(self, locus: int, child: int, copy: int, earlier: Stretch) -> Stretch:
        """The stretch of a gamete that holds a locus of a linked gene. Ask in order, and give locus 0 any `earlier`."""
        key, spacing, gamete = self._chromosome_key, self._spacing, gamete_number(child, copy)
        start = earlier if locus else first_stretch(key, spacing, gamete)
        return stretch_at(key, spacing, gamete, start, self.sites[locus])


def check_limits(low: float, high: float) -> None:
    if low > high:
        raise ValueError(f"min {low:g} is above max {high:g}")
