"""Copies an organism's genes out of its row and into newborn rows, with the errors for genes that do not fit."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ecosim.common.errors import SettingError, suggest
from ecosim.common.settings import shown
from ecosim.common.wording import counted
from ecosim.ecs.genes.base import dna_column
from ecosim.ecs.genes.genotypes import alleles_of
from ecosim.ecs.genes.kinds import Gene
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.ecs.genes.polygenic import PolygenicGene, words_for
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.kernels import Array
from ecosim.protocols.saved_organism import SavedBrain, SavedOrganism


class BrainSpec(Protocol):
    """What a plugin knows of a brain, and the engine does not. `genetics.NetworkGenome` is one."""

    def saved(self, copies: Sequence[Array]) -> SavedBrain: ...

    def fitted(self, brain: SavedBrain) -> list[Array]: ...


class BrainGene(NamedTuple):
    """The gene of a prefab that holds its brain."""

    name: str
    spec: BrainSpec
    # What `ecosim.gym` needs to take the brain's place, or None.
    access: Any = None


def saved_row(table: Table, row: int, brain: BrainGene | None) -> SavedOrganism:
    """What the organism in this row has inherited. It has no genes at all if its prefab has none."""
    genes = table.prefab.genes
    named = {name: _saved_gene(table, name, row) for name in genes if not (brain and name == brain.name)}
    saved_brain = brain.spec.saved(_copies_of_numbers(table, brain.name, row)) if brain else None
    return SavedOrganism.model_construct(prefab=table.prefab.name, genes=named, brain=saved_brain)


def _saved_gene(table: Table, name: str, row: int) -> Any:
    gene = table.prefab.genes[name]
    if isinstance(gene, AlleleGene):
        # The copies stay in their order, which says what is linked to what on a chromosome.
        return "/".join(gene.allele_names[index] for index in alleles_of(table, name, [row]).ravel())
    if isinstance(gene, PolygenicGene):
        return {"copies": [(bits + ord("0")).tobytes().decode() for bits in alleles_of(table, name, [row])[0]]}
    copies = [copy.tolist() for copy in _copies_of_numbers(table, name, row)]
    return {"copies": copies} if len(copies) == 2 else copies[0]


def _copies_of_numbers(table: Table, name: str, row: int) -> list[Array]:
    gene, trait = table.prefab.genes[name], table.columns[f"genome.{name}"][row]
    if table.prefab.ploidy == 1:
        return [np.array(trait)]
    # Rounding, or a mod that has shifted the trait, can leave one copy outside the range. A child's is clipped too.
    half = table.columns[dna_column(name)][row]
    return [np.clip(copy, gene.min, gene.max) for copy in (trait + half, trait - half)]


def saved_columns(
    prefab: Prefab, organism: SavedOrganism, brain: BrainGene | None, skip: Container[str] = ()
) -> dict[str, Array]:
    """The cells, by column, of a newborn with this organism's genes, except for those that are named in `skip`.

    What does not fit the prefab raises a `SettingError` with a key of the organism's.
    """
    if organism.sequence:
        problem = f"it was bred for the task {shown(organism.sequence.task)}, but '{prefab.name}' has no sequence"
        raise SettingError("sequence", problem)
    if organism.brain and not brain:
        raise SettingError("brain", f"'{prefab.name}' has no brain in this world")
    columns: dict[str, Array] = {}
    if organism.brain and brain:
        copies = _for_ploidy(brain.spec.fitted(organism.brain), prefab, "brain.second_copy")
        columns |= dict(_number_cells(brain.name, copies))
    named = {name: gene for name, gene in prefab.genes.items() if not (brain and name == brain.name)}
    if lacking := [name for name in organism.genes if name not in named]:
        others = f", nor {shown(lacking[1:])}" if lacking[1:] else ""
        problem = f"'{prefab.name}' has no such gene{others}; {suggest(lacking[0], named)}"
        raise SettingError(f"genes.{lacking[0]}", problem)
    for name, value in organism.genes.items():
        if name not in skip:
            columns |= dict(_gene_cells(prefab, name, value))
    return columns


def _gene_cells(prefab: Prefab, name: str, value: Any) -> Iterator[tuple[str, Array]]:
    gene, key = prefab.genes[name], f"genes.{name}"
    if isinstance(gene, AlleleGene):
        if not isinstance(value, str):
            raise SettingError(key, f'found {shown(value)}, but it should be alleles such as "{gene.allele_names[0]}"')
        yield dna_column(name), np.array(gene.genotype(value, prefab.ploidy, key))
    elif isinstance(gene, PolygenicGene) and isinstance(value, int | float):
        yield f"genome.{name}", _numbers(gene, value, key)
    else:
        copies = _for_ploidy(value["copies"] if isinstance(value, dict) else [value], prefab, key)
        if isinstance(gene, PolygenicGene):
            yield dna_column(name), np.concatenate([_words(gene, copy, key) for copy in copies])
        else:
            yield from _number_cells(name, [_numbers(gene, copy, key) for copy in copies])


def _for_ploidy(copies: list[Any], prefab: Prefab, key: str) -> list[Any]:
    """A single copy makes a homozygote."""
    if len(copies) > prefab.ploidy:
        raise SettingError(key, f"it has two copies, but '{prefab.name}' has only one; set inheritance.ploidy = 2")
    return copies * (prefab.ploidy // len(copies))


def _number_cells(name: str, copies: list[Array]) -> Iterator[tuple[str, Array]]:
    yield f"genome.{name}", (copies[0] + copies[-1]) / 2
    if len(copies) == 2:
        yield dna_column(name), (copies[0] - copies[1]) / 2


def _numbers(gene: Gene, value: Any, key: str) -> Array:
    if isinstance(value, str) or np.shape(value) != ((gene.length,) if gene.length else ()):
        found = f"a list of {counted(len(value), 'number')}" if isinstance(value, list) else shown(value)
        wanted = f"a list of {counted(gene.length, 'number')}" if gene.length else "a number"
        raise SettingError(key, f"found {found}, but it should be {wanted}")
    numbers = np.array(value, float)
    if len(outside := numbers[~((gene.min <= numbers) & (numbers <= gene.max))]):
        raise SettingError(key, f"found {outside[0]}, but it should be from {gene.min:g} to {gene.max:g}")
    return numbers


def _words(gene: PolygenicGene, alleles: object, key: str) -> Array:
    if not isinstance(alleles, str) or alleles.strip("01"):
        raise SettingError(key, f'found {shown(alleles)}, but it should be a 0 or 1 for each locus, as in "0110"')
    if len(alleles) != gene.loci:
        raise SettingError(key, f"it has {counted(len(alleles), 'locus', 'loci')}, but it should have {gene.loci:,}")
    bits = np.frombuffer(alleles.ljust(64 * words_for(gene.loci), "0").encode(), np.uint8) - ord("0")
    return np.packbits(bits, bitorder="little").view(np.int64)
