"""Ways to choose parents. Each takes the fitnesses and a count, and gives that many indices, with repeats.

Fitness may be negative, equal or infinite, but never NaN. Equals have equal chances, wherever they stand.
"""

import numpy as np

from ecosim import RunError
from ecosim.kernels import Array


def _checked(fitness: Array) -> Array:
    if np.isnan(fitness).any():
        raise RunError("a fitness is NaN, so the genomes cannot be ranked")
    return np.asarray(fitness, float)


def ranked(fitness: Array, random: np.random.Generator) -> Array:
    """All the indices, from the fittest down."""
    return np.lexsort((random.random(len(fitness)), -_checked(fitness)))


def truncation(fitness: Array, count: int, random: np.random.Generator, pool: int) -> Array:
    """Any of the `pool` fittest."""
    fittest = ranked(fitness, random)[:pool]
    return fittest[random.integers(len(fittest), size=count)]


def roulette(fitness: Array, count: int, random: np.random.Generator) -> Array:
    """In proportion to fitness. If some is negative, it is counted from the lowest."""
    fitness = _checked(fitness)
    finite = fitness > -np.inf
    if fitness.max() == np.inf:
        weights = (fitness == np.inf).astype(float)
    else:
        # Halved, so that the difference of two huge ones stays finite.
        weights = np.where(finite, fitness / 2 - fitness[finite].min(initial=0.0) / 2, 0.0)
    if not weights.any():
        weights = (finite | ~finite.any()).astype(float)
    wheel = np.cumsum(weights / weights.max())
    return np.searchsorted(wheel, random.random(count) * wheel[-1], "right")


def tournament(fitness: Array, count: int, random: np.random.Generator, size: int) -> Array:
    """The fittest of `size` that are drawn at random."""
    entrants = random.integers(len(fitness), size=(count, size))
    return entrants[np.arange(count), _checked(fitness)[entrants].argmax(axis=1)]
