"""Alleles as Python code sees them: as arrays, as text such as "dark/light", and as the `genes` given to `spawn`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecosim.common.errors import InputError, SettingError
from ecosim.common.wording import shortened
from ecosim.ecs.genes.base import dna_column
from ecosim.ecs.genes.inheritance import express
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.ecs.genes.numbers import NumberGene
from ecosim.ecs.genes.polygenic import CompiledPolygenic, PolygenicGene, words_for
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.kernels import Array, no_allocation


def alleles_of(table: Table, name: str, rows: Any = slice(None)) -> Array:
    """The index of each allele of a gene, by row, copy and locus."""
    if not isinstance(gene := table.prefab.genes.get(name), AlleleGene | PolygenicGene):
        table.refuse_gene(name)
    words, ploidy = table.columns[dna_column(name)][rows], table.prefab.ploidy
    if isinstance(gene, AlleleGene):
        return words.astype(np.uint8).reshape(-1, ploidy, 1)
    octets = words.view(np.uint8).reshape(-1, ploidy, 8 * words_for(gene.loci))
    return np.unpackbits(octets, axis=2, count=gene.loci, bitorder="little")


def genotypes_of(table: Table, name: str, rows: Any = slice(None)) -> Array:
    """The genotype of each row as text, with the alleles in order of name."""
    if not isinstance(gene := table.prefab.genes.get(name), AlleleGene):
        raise InputError(f"'{table.prefab.name}' has no gene '{name}' with named alleles")
    names = np.array(gene.allele_names)[np.sort(alleles_of(table, name, rows)[:, :, 0], axis=1)]
    return names[:, 0] if table.prefab.ploidy == 1 else names[:, 0] + "/" + names[:, 1]


def describe_copies(table: Table, name: str, row: int) -> str:
    """What one organism has inherited of a gene, in words, or "" if its trait says it all."""
    gene, ploidy = table.prefab.genes[name], table.prefab.ploidy
    if isinstance(gene, AlleleGene):
        return str(genotypes_of(table, name, [row])[0])
    if isinstance(gene, PolygenicGene):
        return f"{alleles_of(table, name, [row]).sum():,} of {ploidy * gene.loci:,} are 1"
    if ploidy == 1 or gene.length:
        return ""
    mean, half = table.columns[f"genome.{name}"][row], table.columns[dna_column(name)][row]
    return f"{mean + half:.3g} and {mean - half:.3g}"


def columns_for_genes(prefab: Prefab, genes: Mapping[str, Any]) -> dict[str, Any]:
    """The values, by column, that stand for the `genes` given to `spawn`. `complete_genes` works out the rest."""
    columns: dict[str, Any] = {}
    for name, value in genes.items():
        if isinstance(gene := prefab.genes.get(name), AlleleGene):
            columns[dna_column(name)] = _indices(gene, np.asarray(value), prefab.ploidy, name)
        elif np.asarray(value).dtype.kind == "U" and gene:
            raise InputError(f"gene '{name}': found {shortened(str(value))}, but it should be a number")
        else:
            columns[f"genome.{name}"] = value
    return columns


def _indices(gene: AlleleGene, given: Array, ploidy: int, name: str) -> Array:
    """The alleles of each genotype. A number stands for the homozygote whose trait is nearest to it."""
    if given.dtype.kind != "U":
        nearest = abs(given[..., None] - gene.traits.diagonal()).argmin(axis=-1)
        return nearest[..., None].repeat(ploidy, axis=-1)
    texts, places = np.unique(given, return_inverse=True)
    try:
        return np.array([gene.genotype(text, ploidy, f"gene '{name}'") for text in texts.tolist()])[places]
    except SettingError as error:
        raise InputError(str(error)) from None


def complete_genes(table: Table, rows: slice, given: Mapping[str, Array]) -> None:
    """Make founders' alleles and traits agree, after the `given` columns have replaced only one of the two."""
    for name, gene in table.prefab.genes.items():
        has_trait, dna = f"genome.{name}" in given, dna_column(name)
        if dna not in table.full_columns or has_trait == (dna in given):
            continue
        if isinstance(gene, NumberGene):
            table.full_columns[dna][rows] = 0
        elif isinstance(compiled := table.loci.compiled[name], CompiledPolygenic) and has_trait:
            _draw_around_traits(table, compiled, rows.start, rows.stop)
        else:
            develop_rows(table, compiled, rows.start, rows.stop)


@no_allocation
def _draw_around_traits(table: Table, gene: CompiledPolygenic, start: int, stop: int) -> None:
    """Give each row random alleles whose expected trait is the one that it has now."""
    for row in range(start, stop):
        trait = table.floats[table.cell(gene.column, row)]
        gene.draw(table, row, table.words[row], (trait - gene.low) / (gene.high - gene.low))


@no_allocation
def develop_rows(table: Table, gene: Any, start: int, stop: int) -> None:
    """Work out the trait of a compiled gene with alleles afresh, in these rows."""
    for row in range(start, stop):
        gene.develop(table, row)


@no_allocation
def express_rows(table: Table, start: int, stop: int) -> None:
    for row in range(start, stop):
        express(table, row, -1)
