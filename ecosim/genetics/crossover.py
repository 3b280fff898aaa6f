"""The crossover operators `none`, `midpoint`, `one_point` and `uniform`. Genes are passed on whole, never averaged.

An operator takes two batches, with the first and the second parent of each child, and returns the children. It may
change `first`. Children 0 and 1 have the same two parents the other way round, and so do 2 and 3, and so on.
"""

import numpy as np

from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key
from ecosim.kernels import Array, no_allocation, subroutine
from ecosim.kernels import uniform as draw


@subroutine
def _toss_genes(first: Array, second: Array, child: Array, key: int, genome: int) -> None:
    """Each gene of one child comes from one parent by the toss of a coin."""
    for gene in range(len(child)):
        child[gene] = first[gene] if draw(key, genome, gene) < 0.5 else second[gene]


@no_allocation
def _toss_all(first: Array, second: Array, shared: Array, key: int) -> None:
    for child in range(len(shared)):
        genes = first[child, : shared[child]]
        _toss_genes(genes, second[child], genes, key, child)


@no_allocation
def _join_all(first: Array, second: Array, cuts: Array, lengths: Array) -> None:
    for child in range(len(cuts)):
        for gene in range(cuts[child], lengths[child]):
            first[child, gene] = second[child, gene]


def _joined(first: GenomeBatch, second: GenomeBatch, cuts: Array) -> GenomeBatch:
    genes = first.widened(second.genes.shape[1]).genes
    _join_all(genes, second.genes, cuts, second.lengths)
    return GenomeBatch(genes, second.lengths)


def none(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Make each child a copy of its first parent."""
    return first


def midpoint(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Take the first parent's genes up to half the shorter parent's length, and then the second parent's."""
    return _joined(first, second, np.minimum(first.lengths, second.lengths) // 2)


def one_point(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Take the first parent's genes up to a random cut, and then the second parent's. Siblings share the cut."""
    shared = np.minimum(first.lengths, second.lengths)
    draws = random.random(len(shared) // 2 + 1).repeat(2)[: len(shared)]
    return _joined(first, second, np.minimum(1 + (draws * (shared - 1)).astype(np.int64), shared))


def uniform(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Take each gene from either parent at random. Genes beyond the second parent's length come from the first."""
    _toss_all(first.genes, second.genes, np.minimum(first.lengths, second.lengths), new_key(random))
    return first
