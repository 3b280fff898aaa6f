"""Statistics of genetic variety: expected heterozygosity, linkage disequilibrium and Hudson's Fst.

Most take *allele counts*: an array that says how many copies of each allele there are, indexed [locus, allele].
"""

import math
from collections.abc import Sequence

import numpy as np

import ecosim
from ecosim.kernels import Array


def genes_with_alleles(world: ecosim.World) -> list[tuple[str, str]]:
    """The prefab and the name of each gene that has named alleles or many loci."""
    return [
        (genome.prefab, name)
        for genome in world.columns(ecosim.Genome)
        for name, gene in world.genes(genome.prefab).items()
        if isinstance(gene, ecosim.AlleleGene | ecosim.PolygenicGene)
    ]


def expected_heterozygosity(counts: Array) -> float:
    """The probability that two copies of a locus, drawn with replacement, differ, as a mean over the loci.

    With two alleles that is 2pq. It is NaN if there are no copies.
    """
    pairs = len(counts) * int(counts[0].sum()) ** 2
    return (pairs - int(np.vdot(counts, counts))) / pairs if pairs else math.nan


def linkage_disequilibrium(has_one: Array, has_other: Array) -> tuple[float, float]:
    """D and r squared between two alleles, given whether each copy of the genome has the one, and the other.

    D is the share of copies with both, less the product of the two alleles' frequencies. r squared is NaN if either
    allele is lost or fixed.
    """
    copies = has_one.size
    one, other, both = (int(np.count_nonzero(each)) for each in (has_one, has_other, has_one & has_other))
    excess, variances = copies * both - one * other, one * (copies - one) * other * (copies - other)
    return excess / copies**2 if copies else math.nan, excess**2 / variances if variances else math.nan


def hudson_fst(counts_by_group: Sequence[Array]) -> float:
    """Hudson's Fst, 1 - Hw / Hb, between groups with these allele counts.

    Hw is the number of loci at which two different copies from one group differ, and Hb that for copies from two
    groups. Each group, or pair of groups, has the same weight. A group with fewer than two copies is left out. The
    result is NaN unless two groups remain and some locus varies.
    """
    groups = [(counts, copies) for counts in counts_by_group if (copies := int(counts[0].sum())) > 1]
    if len(groups) < 2:
        return math.nan
    within = [len(counts) * expected_heterozygosity(counts) * copies / (copies - 1) for counts, copies in groups]
    frequencies = [counts / copies for counts, copies in groups]
    total = sum(frequencies)
    # Within the brackets is the sum, over the other groups, of the share of their copies that are another allele.
    between = sum(float((own * (len(groups) - 1 - (total - own))).sum()) for own in frequencies) / (len(groups) - 1)
    return 1 - sum(within) / between if between else math.nan
