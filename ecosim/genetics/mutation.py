"""Ways to change single genes at random. An operator takes a brood, which it may change, and gives one back."""

import functools
import math

import numpy as np

from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key, random_gene
from ecosim.kernels import Array, no_allocation, subroutine, uniform

LONGEST_GAP = 256


@subroutine
def nudge_genes(genes: Array, key: int, who: int, chance: float, step: float, low: float, high: float) -> None:
    """Each gene of one genome, with the given chance, gains from -step to step, and is held from low to high."""
    for gene in range(len(genes)):
        if uniform(key, who, 2 * gene) < chance:
            genes[gene] += step * (2 * uniform(key, who, 2 * gene + 1) - 1)
        genes[gene] = min(max(genes[gene], low), high)


@no_allocation
def _nudge_all(genes: Array, lengths: Array, key: int, chance: float, step: float, low: float, high: float) -> None:
    for who in range(len(lengths)):
        nudge_genes(genes[who, : lengths[who]], key, who, chance, step, low, high)


@functools.lru_cache(maxsize=16)
def _gaps(chance: float) -> tuple[Array, Array]:
    """The chance that n + 1 genes in a row are left alone; and for each slice of 0 to 1, how many of those top it."""
    spared = np.append(np.cumprod(np.full(LONGEST_GAP, 1 - chance)), 0.0)
    return spared, np.searchsorted(-spared, -np.arange(1, 1025) / 1024, "right")


@no_allocation
def _redraw_all(
    genes: Array, lengths: Array, key: int, spared: Array, guide: Array, symbols: int, limits: Array
) -> None:
    """One draw skips to the next gene that changes."""
    for who in range(len(lengths)):
        place = draws = 0
        while True:
            draws += 1
            draw = uniform(key, who, -draws)
            gap = guide[int(draw * len(guide))]
            while draw < spared[gap]:
                gap += 1
            place += gap
            if place >= lengths[who]:
                break
            if gap < LONGEST_GAP:
                own = min(place, limits.shape[1] - 1)
                genes[who, place] = random_gene(key, who, place, symbols, limits[0, own], limits[1, own])
                place += 1


def redraw(brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Each gene, with the given chance, is drawn afresh from its own range."""
    spared, guide = _gaps(chance)
    _redraw_all(brood.genes, brood.lengths, new_key(random), spared, guide, kind.symbols, kind.limits)
    return brood


def add(brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator, chance: float, step: float) -> GenomeBatch:
    """Each gene, with the given chance, gains from -step to step. Directions go round; all else stops at its limits.

    Symbols gain whole amounts. For a direction, 1 is a turn to the next, and both numbers of a pair gain their own.
    """
    if not kind.symbols:
        _nudge_all(brood.genes, brood.lengths, new_key(random), chance, step, kind.low, kind.high)
        return brood

    def gains(chance: float) -> Array:
        """Before rounding, so that only a gene that is left alone has 0."""
        drawn = np.zeros(brood.genes.shape)
        _nudge_all(drawn, brood.lengths, new_key(random), chance, math.floor(step) + 0.5, -np.inf, np.inf)
        return drawn

    gain = gains(chance)
    if kind.steps is not None:
        by_angle = np.argsort(np.arctan2(kind.steps[:, 1], kind.steps[:, 0]), kind="stable")
        genes = by_angle[(np.argsort(by_angle)[brood.genes] + np.rint(gain).astype(np.int64)) % kind.symbols]
    elif kind.side:
        pair = np.array(np.divmod(brood.genes, kind.side)) + np.rint([gain, gains(1.0) * (gain != 0)])
        first, second = pair.clip(0, kind.side - 1)
        genes = first * kind.side + second
    else:
        genes = (brood.genes + np.rint(gain)).clip(0, kind.symbols - 1)
    return GenomeBatch(genes.astype(kind.dtype), brood.lengths)
