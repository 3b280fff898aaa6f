"""The crossover operators `none`, `midpoint`, `one_point` and `uniform`. Genes are passed on whole, never averaged.

An operator takes two batches, with the first and the second parent of each child, and returns the children. It may
change `first`. Children 0 and 1 have the same two parents the other way round, and so do 2 and 3, and so on.
"""

from collections.abc import Callable

import numpy as np

from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key
from ecosim.kernels import Array, CrossoverKind, cut_place, no_allocation, toss


@no_allocation
def _toss_all(first: Array, second: Array, shared: Array, key: int) -> None:
    for child in range(len(shared)):
        genes, others = first[child], second[child]
        for gene in range(shared[child]):
            genes[gene] = others[gene] if toss(key, child, gene) else genes[gene]


@no_allocation
def _join_all(first: Array, second: Array, shared: Array, lengths: Array, kind: int, fractions: Array) -> None:
    for child in range(len(shared)):
        for gene in range(cut_place(kind, shared[child], fractions[child // 2]), lengths[child]):
            first[child, gene] = second[child, gene]


def _joined(first: GenomeBatch, second: GenomeBatch, kind: CrossoverKind, draw: Callable[[int], Array]) -> GenomeBatch:
    """`draw(count)` gives a fraction for each pair of siblings."""
    genes, shared = first.widened(second.genes.shape[1]).genes, np.minimum(first.lengths, second.lengths)
    _join_all(genes, second.genes, shared, second.lengths, int(kind), draw(len(shared) // 2 + 1))
    return GenomeBatch(genes, second.lengths)


def none(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Make each child a copy of its first parent."""
    return first


def midpoint(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Take the first parent's genes up to half the shorter parent's length, and then the second parent's."""
    return _joined(first, second, CrossoverKind.MIDPOINT, np.zeros)


def one_point(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Take the first parent's genes up to a random cut, and then the second parent's. Siblings share the cut."""
    return _joined(first, second, CrossoverKind.ONE_POINT, random.random)


def uniform(first: GenomeBatch, second: GenomeBatch, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Take each gene from either parent at random. Genes beyond the second parent's length come from the first."""
    _toss_all(first.genes, second.genes, np.minimum(first.lengths, second.lengths), new_key(random))
    return first
