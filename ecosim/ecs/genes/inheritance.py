"""A whole genome in compiled code: drawing a founder's, passing it on, and setting the fields that depend on it."""

import numpy as np

from ecosim.common.errors import InputError
from ecosim.ecs.genes.base import Conception
from ecosim.ecs.table import Table
from ecosim.kernels import not_inlined, subroutine


@subroutine
def gene_cell(table: Table, row: int, locus: int) -> int:
    """Where the value of a locus is in `table.floats`, for one row."""
    return table.cell(table.loci.column[locus], row) + int(table.loci.index[locus])


@subroutine
def express(table: Table, row: int, locus: int) -> None:
    """Set the fields that depend on the gene at `locus`, or with a locus of -1, on any gene."""
    references, factors = table.loci.expressed, table.loci.scale_and_offset
    for reference in range(len(references)):
        if locus < 0 or references[reference, 0] == locus:
            value = (
                table.floats[gene_cell(table, row, references[reference, 0])] * factors[reference, 0]
                + factors[reference, 1]
            )
            if references[reference, 3]:
                table.words[table.cell(references[reference, 1], row)] = int(np.rint(value))
            else:
                table.floats[table.cell(references[reference, 1], row) + references[reference, 2]] = value


def write_gene(table: Table, row: int, locus: int, value: float) -> None:
    table.floats[gene_cell(table, row, locus)] = value
    if row >= table.count:
        express(table, row, locus)


@not_inlined
def found_genome(table: Table, row: int) -> None:
    """Give a founder random genes."""
    loci, entity = table.loci, table.words[row]
    for numbers in loci.numbers:
        numbers.found(table, row, entity)
    for named in loci.named_alleles:
        named.found(table, row, entity)
    for polygenic in loci.polygenic:
        polygenic.found(table, row, entity)
    for network in loci.networks:
        network.found(table, row, entity)
    express(table, row, -1)


@not_inlined
def inherit_genome(table: Table, conception: Conception) -> None:
    """Give a child the genes of its parents, recombined and mutated."""
    for numbers in table.loci.numbers:
        numbers.inherit(table, conception)
    for named in table.loci.named_alleles:
        named.inherit(table, conception)
    for polygenic in table.loci.polygenic:
        polygenic.inherit(table, conception)
    for network in table.loci.networks:
        network.inherit(table, conception)
    express(table, conception.row, -1)


@not_inlined
def redraw_noise(table: Table, row: int) -> None:
    """Give a copy of an organism its own effects of the environment, since those are not inherited."""
    for polygenic in table.loci.polygenic:
        if polygenic.noise:
            polygenic.develop(table, row)
            express(table, row, polygenic.locus)


def read_allele(table: Table, row: int, gene: str, copy: int, locus: int) -> int:
    number, named = _gene_with_alleles(table, gene, copy, locus), table.loci.named_alleles
    if number < len(named):
        return named[number].allele(table, (row, copy))
    return table.loci.polygenic[number - len(named)].allele(table, (row, copy), locus)


def write_allele(table: Table, row: int, gene: str, copy: int, locus: int, allele: int) -> None:
    """Change one allele. A newborn's trait follows, and so do the fields that it sets."""
    number, named = _gene_with_alleles(table, gene, copy, locus), table.loci.named_alleles
    if not 0 <= allele < (len(named[number].traits) if number < len(named) else 2):
        raise InputError("that gene has no allele with that index")
    if number < len(named):
        named[number].set_allele(table, (row, copy), allele)
        if row >= table.count:
            named[number].develop(table, row)
    else:
        polygenic = table.loci.polygenic[number - len(named)]
        polygenic.set_allele(table, (row, copy), locus, allele)
        if row >= table.count:
            polygenic.develop(table, row)
    if row >= table.count:
        express(table, row, table.loci.named[gene])


def _gene_with_alleles(table: Table, gene: str, copy: int, locus: int) -> int:
    """The gene's number in `Loci.with_alleles`, once it is sure that it has that copy and that locus."""
    loci = table.loci
    if (number := loci.with_alleles[gene]) < 0:
        table.refuse_gene(gene)
    is_named = number < len(loci.named_alleles)
    count = 1 if is_named else loci.polygenic[number - len(loci.named_alleles)].loci
    if not (0 <= copy < loci.ploidy and 0 <= locus < count):
        raise IndexError("that gene has no such copy or locus")
    return number
