"""How a gene colours organisms: on a scale, or by genotype where its traits number the genotypes 0, 1, 2 and so on."""

import itertools

from ecosim.common.colours import PALETTE
from ecosim.ecs.genes.kinds import Gene, shown_range
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.protocols.scene import Colouring


def colouring_of(name: str, gene: Gene, ploidy: int) -> Colouring:
    """Genotypes that have the same trait, as under dominance, share a colour and a label."""
    if isinstance(gene, AlleleGene) and len(names := gene.allele_names) <= len(PALETTE):
        traits, genotypes = gene.traits, dict[float, list[str]]()
        for copies in itertools.combinations_with_replacement(range(len(names)), ploidy):
            genotypes.setdefault(traits[copies[0], copies[-1]], []).append("/".join(names[each] for each in copies))
        if sorted(genotypes) == list(range(len(genotypes))) and len(genotypes) <= len(PALETTE):
            labels = tuple(", ".join(genotypes[trait]) for trait in sorted(genotypes))
            return Colouring(name, 0, len(labels) - 1, labels)
    return Colouring(name, *shown_range(gene))
