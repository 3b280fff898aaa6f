"""A gene with named alleles: their starting frequencies, dominance and mutation, and the trait of each genotype.

Each copy is stored as the allele's index among the sorted names.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import pydantic

from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.common.settings import Settings, check_name, setting, shown
from ecosim.compiler.structs import shared
from ecosim.ecs.component import FieldSpec
from ecosim.ecs.genes.base import UNIT, CompiledGene, Conception, GenePlace, Strand
from ecosim.kernels import Array, toss, uniform

if TYPE_CHECKING:
    from ecosim.ecs.table import Table

MAX_ALLELES = 255
# Frequencies may miss 1 by this much, as three of 0.333333 do.
TOLERANCE = 1e-5


def _numbered(alleles: Any) -> Any:
    """A list of names stands for a table that gives them the traits 0, 1, 2 and so on."""
    if not (isinstance(alleles, list) and all(isinstance(name, str) for name in alleles)):
        return alleles
    if len(set(alleles)) < len(alleles):
        raise ValueError(f"found {shown(alleles)}, which names an allele twice")
    return {name: float(number) for number, name in enumerate(alleles)}


class AlleleGene(Settings):
    """One locus with named alleles."""

    alleles: Annotated[
        dict[str, float],
        setting("Each allele, with the trait of an organism that has no other; a list of names gives 0, 1, 2..."),
        pydantic.BeforeValidator(_numbered),
    ]
    start: Annotated[
        dict[str, Annotated[float, setting("Frequency", min=0, max=1)]],
        setting("The frequency of each allele among the founders; those left out share the rest equally"),
    ] = {}  # noqa: RUF012
    dominant: Annotated[
        tuple[str, ...], setting("Alleles that hide the others, the strongest first; unset, a trait is the mean of two")
    ] = ()
    heterozygotes: Annotated[
        dict[str, float], setting('The trait of a genotype such as "dark/light", in place of what dominance gives')
    ] = {}  # noqa: RUF012
    rate: Annotated[
        float, setting("Probability that each copy mutates into another of the alleles in a child", min=0, max=1)
    ] = 0.0
    unit: Annotated[str | None, setting(UNIT)] = None

    @pydantic.model_validator(mode="after")
    def _has_alleles(self) -> Self:
        if not 2 <= len(self.alleles) <= MAX_ALLELES:
            raise ValueError(f"a gene has from 2 to {MAX_ALLELES} alleles, but this one has {len(self.alleles):,}")
        return self

    @property
    def allele_names(self) -> tuple[str, ...]:
        """The names of its alleles, sorted. An allele's index is its place here."""
        return tuple(sorted(self.alleles))

    @property
    def loci(self) -> int:
        """It is one locus."""
        return 1

    @property
    def length(self) -> None:
        """Its trait is one number, and no array."""
        return None

    @property
    def min(self) -> float:
        """The lowest trait of any genotype."""
        return min([*self.alleles.values(), *self.heterozygotes.values()])

    @property
    def max(self) -> float:
        """The highest trait of any genotype."""
        return max([*self.alleles.values(), *self.heterozygotes.values()])

    @property
    def mutation(self) -> float:
        """The largest change that one mutation can make to the trait."""
        return self.max - self.min if self.rate else 0.0

    @property
    def frequencies(self) -> Array:
        """The frequency of each allele among the founders, in the order of `allele_names`."""
        rest = max(1 - sum(self.start.values()), 0) / max(len(self.alleles) - len(self.start), 1)
        given = np.array([self.start.get(name, rest) for name in self.allele_names])
        return given / math.fsum(given)

    @property
    def traits(self) -> Array:
        """The trait of each genotype, indexed by its two alleles."""
        values = np.array([self.alleles[name] for name in self.allele_names])
        traits = (values[:, None] + values) / 2
        for index in map(self.allele_names.index, reversed(self.dominant)):
            traits[index, :] = traits[:, index] = values[index]
        for text, trait in self.heterozygotes.items():
            first, second = self.genotype(text, 2, "heterozygotes")
            traits[first, second] = traits[second, first] = trait
        return traits

    def genotype(self, text: str, ploidy: int, key: str) -> list[int]:
        """The index of each copy's allele in a genotype such as "dark/light". "dark" alone stands for "dark/dark".

        A mistake raises a `SettingError` for the setting `key`.
        """
        names = [name.strip() for name in text.split("/")]
        self._check_names(names, key)
        if len(names) > ploidy:
            copies = "one copy of each gene; set inheritance.ploidy = 2" if ploidy == 1 else "two copies of each gene"
            raise SettingError(key, f"found {shown(text)}, but these organisms have only {copies}")
        return [self.allele_names.index(name) for name in names * (ploidy // len(names))]

    def _check_names(self, names: Iterable[str], key: str) -> None:
        for name in names:
            if name not in self.alleles:
                raise UnknownNameError(key, f"unknown allele {shown(name)}; {suggest(name, self.alleles)}", name)

    def _check(self, ploidy: int, key: str) -> None:
        """Make the checks whose errors name a key within the gene's table."""
        for name in self.alleles:
            check_name(name, f"{key}.alleles")
        self._check_names(self.start, f"{key}.start")
        self._check_names(self.dominant, f"{key}.dominant")
        total = sum(self.start.values())
        if total > 1 + TOLERANCE or (total < 1 - TOLERANCE and len(self.start) == len(self.alleles)):
            raise SettingError(f"{key}.start", f"the frequencies add up to {total:g}, but should add up to 1")
        if self.dominant and ploidy == 1:
            raise SettingError(f"{key}.dominant", "dominance needs two copies of each gene; set inheritance.ploidy = 2")
        pairs = [set(self.genotype(text, ploidy, f"{key}.heterozygotes")) for text in self.heterozygotes]
        for number, (text, pair) in enumerate(zip(self.heterozygotes, pairs, strict=True)):
            if len(pair) == 1:
                problem = f'{shown(text)} should be two different alleles, as in "{"/".join(self.allele_names[:2])}"'
                raise SettingError(f"{key}.heterozygotes", problem)
            if pairs.index(pair) < number:
                raise SettingError(f"{key}.heterozygotes", f"{shown(text)} is given twice, once the other way round")

    def _dna_field(self, ploidy: int) -> FieldSpec:
        return FieldSpec(0, min=0, max=len(self.alleles) - 1, kind=int, length=ploidy)


class CompiledAlleles(CompiledGene):
    traits: Array = shared(np.empty((0, 0)))
    # For each allele but the last, the share of the founders' copies that are it or an earlier one.
    thresholds: Array = shared(np.empty(0))

    def __init__(self, gene: AlleleGene, place: GenePlace) -> None:
        super().__init__(place, 1, gene.rate)
        self.traits, self.thresholds = gene.traits, gene.frequencies.cumsum()[:-1]

    def found(self, table: "Table", row: int, entity: int) -> None:
        for copy in range(self.ploidy):
            draw, allele = uniform(self.key, entity, copy), 0
            for threshold in self.thresholds:
                allele += draw >= threshold
            self.set_allele(table, (row, copy), allele)
        self.develop(table, row)

    def inherit(self, table: "Table", conception: Conception) -> None:
        """Each copy comes from one strand, and may then mutate into any of the other alleles."""
        key, child, count = self.key ^ conception.stream, conception.child, len(self.traits)
        for copy in range(self.ploidy):
            if len(self.sites):
                is_second = self.stretch_with(0, child, copy, (0, 0, 0))[0] == 1
            else:
                is_second = toss(key, child, 3 * copy)
            strands = self.strands(conception, copy)
            allele = self.allele(table, strands[1] if is_second else strands[0])
            if self.rate and uniform(key, child, 3 * copy + 1) < self.rate * conception.mutation_chance:
                allele = (allele + 1 + int(uniform(key, child, 3 * copy + 2) * (count - 1))) % count
            self.set_allele(table, (conception.row, copy), allele)
        self.develop(table, conception.row)

    def develop(self, table: "Table", row: int) -> None:
        """Work out the trait from the alleles."""
        first, last = self.allele(table, (row, 0)), self.allele(table, (row, self.ploidy - 1))
        table.floats[table.cell(self.column, row)] = self.traits[first, last]

    def allele(self, table: "Table", strand: Strand) -> int:
        return int(table.words[table.cell(self.dna_column, strand[0]) + strand[1]])

    def set_allele(self, table: "Table", strand: Strand, allele: int) -> None:
        table.words[table.cell(self.dna_column, strand[0]) + strand[1]] = allele
