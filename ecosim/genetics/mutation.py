"""The mutation operators `redraw` and `add`, which change single genes at random in a generational world.

An operator takes a batch of genomes, which it may change, and returns the mutants. `chance` is a probability from 0 to
1, as in the setting `evolve.mutation_chance`.
"""

import functools
import math
from typing import Literal

import numpy as np

from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key, random_gene
from ecosim.kernels import Array, MutationKind, mutated, no_allocation, uniform

MAX_GAP = 256


@no_allocation
def _nudge_all(
    genes: Array, lengths: Array, key: int, chance: float, kind: int, step: float, low: float, high: float
) -> None:
    """Genes that are left alone are clamped too, since the range may have changed."""
    for genome in range(len(lengths)):
        row = genes[genome]
        for gene in range(lengths[genome]):
            if uniform(key, genome, 2 * gene) < chance:
                row[gene] = mutated(row[gene], key, genome, 2 * gene + 1, kind, step, low, high)
            else:
                row[gene] = min(max(row[gene], low), high)


@functools.lru_cache(maxsize=16)
def _gaps(chance: float) -> tuple[Array, Array]:
    """Return two tables for drawing the gap to the next mutated gene.

    The first has the probability that n + 1 genes in a row are unchanged. The second divides 0 to 1 into equal slices,
    and counts how many of those probabilities lie above each.
    """
    unchanged = np.append(np.cumprod(np.full(MAX_GAP, 1 - chance)), 0.0)
    return unchanged, np.searchsorted(-unchanged, -np.arange(1, 1025) / 1024, "right")


@no_allocation
def _redraw_all(
    genes: Array, lengths: Array, key: int, unchanged: Array, guide: Array, symbols: int, limits: Array
) -> None:
    """Each random number skips to the next gene that changes, so unchanged genes cost nothing."""
    for genome in range(len(lengths)):
        place = draws = 0
        while True:
            draws += 1
            draw = uniform(key, genome, -draws)
            gap = guide[int(draw * len(guide))]
            while draw < unchanged[gap]:
                gap += 1
            place += gap
            if place >= lengths[genome]:
                break
            if gap < MAX_GAP:
                column = min(place, limits.shape[1] - 1)
                genes[genome, place] = random_gene(key, genome, place, symbols, limits[0, column], limits[1, column])
                place += 1


def redraw(genomes: GenomeBatch, spec: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """With the probability `chance`, replace each gene with a random value from its range."""
    unchanged, guide = _gaps(chance)
    _redraw_all(genomes.genes, genomes.lengths, new_key(random), unchanged, guide, spec.symbols, spec.limits)
    return genomes


def add(
    genomes: GenomeBatch,
    spec: GenomeSpec,
    random: np.random.Generator,
    chance: float,
    step: float,
    distribution: Literal["uniform", "normal"] = "uniform",
) -> GenomeBatch:
    """With the probability `chance`, add a random amount from -step to step to each gene.

    With the `distribution` "normal", `step` is the standard deviation of the amount instead.

    Directions wrap around, and all other genes stop at their limits. Symbols change by whole amounts. For a direction,
    1 is a turn to the next direction. If a symbol stands for a pair, each of its numbers changes by its own amount.
    """
    kind = int(MutationKind[distribution.upper()])
    if not spec.symbols:
        _nudge_all(genomes.genes, genomes.lengths, new_key(random), chance, kind, step, spec.low, spec.high)
        return genomes

    def gains(chance: float) -> Array:
        """The amounts are not rounded yet, so only a gene that is left alone has 0."""
        drawn = np.zeros(genomes.genes.shape)
        size = float(step) if distribution == "normal" else math.floor(step) + 0.5
        _nudge_all(drawn, genomes.lengths, new_key(random), chance, kind, size, -np.inf, np.inf)
        return drawn

    gain = gains(chance)
    if spec.steps is not None:
        by_angle = np.argsort(np.arctan2(spec.steps[:, 1], spec.steps[:, 0]), kind="stable")
        genes = by_angle[(np.argsort(by_angle)[genomes.genes] + np.rint(gain).astype(np.int64)) % spec.symbols]
    elif spec.side:
        pair = np.array(np.divmod(genomes.genes, spec.side)) + np.rint([gain, gains(1.0) * (gain != 0)])
        first, second = pair.clip(0, spec.side - 1)
        genes = first * spec.side + second
    else:
        genes = (genomes.genes + np.rint(gain)).clip(0, spec.symbols - 1)
    return GenomeBatch(genes.astype(spec.dtype), genomes.lengths)
