"""Ways to change genomes at random."""

import numpy as np

from ecosim.kernels import Array


def add(genes: Array, random: np.random.Generator, chance: float, step: float, low: float, high: float) -> Array:
    """Each gene, with the given chance, gains an amount from -step to step, and is held between low and high."""
    change, toss = random.random((2, *genes.shape))
    changed: Array = np.minimum(np.maximum(genes + (2 * change - 1) * step * (toss < chance), low), high)
    return changed
