"""Counting the alleles and the heterozygotes of a gene, straight from its stored bits where it has many loci."""

from typing import Any

import numpy as np

from ecosim.ecs.genes.base import dna_column
from ecosim.ecs.genes.genotypes import alleles_of
from ecosim.ecs.genes.polygenic import PolygenicGene
from ecosim.ecs.table import Table
from ecosim.kernels import Array, kernel, span
from ecosim.kernels.bits import count_ones

LOWEST_BIT_OF_EACH_BYTE = 0x0101010101010101
# A byte can count the two copies of this many organisms.
ROWS_PER_BATCH = 127


def count_alleles(table: Table, name: str, rows: Any) -> tuple[Array, int]:
    """See `World.count_alleles`."""
    if isinstance(gene := table.prefab.genes.get(name), PolygenicGene):
        picked, ploidy = np.arange(table.count)[rows], table.prefab.ploidy
        ones, heterozygous = _count_bits(table.columns[dna_column(name)], picked, ploidy)
        return np.column_stack((ploidy * len(picked) - ones, ones))[: gene.loci], heterozygous
    alleles = alleles_of(table, name, rows)[:, :, 0]
    counts = np.bincount(alleles.ravel(), minlength=len(gene.allele_names))  # type: ignore[union-attr]
    return counts[None], int(np.count_nonzero(alleles[:, 0] != alleles[:, -1]))


@kernel
def _count_bits(dna: Array, rows: Array, ploidy: int) -> tuple[Array, int]:
    """How many copies have a 1 at each locus, and at how many loci in all an organism's two copies differ.

    Each of a word's eight bytes is a counter of its own, so that one addition counts eight loci.
    """
    words, heterozygous = dna.shape[1] // ploidy, 0
    ones, counters = np.zeros(64 * words, np.int64), np.zeros((8, words), np.int64)
    for start in range(0, len(rows), ROWS_PER_BATCH):
        for row in rows[start : start + ROWS_PER_BATCH]:
            first, second = dna[row, :words], dna[row, (ploidy - 1) * words :]
            for word in span(0, words):
                heterozygous += count_ones(first[word] ^ second[word])
                for bit in range(8):
                    counters[bit, word] += (first[word] >> bit & LOWEST_BIT_OF_EACH_BYTE) + (
                        second[word] >> bit & LOWEST_BIT_OF_EACH_BYTE
                    )
        for word in range(words):
            for bit in range(8):
                for byte in range(8):
                    ones[64 * word + 8 * byte + bit] += counters[bit, word] >> 8 * byte & 255
        counters[:] = 0
    # A haploid's one copy has been counted as both.
    return ones * ploidy // 2, heterozygous
