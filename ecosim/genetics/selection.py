"""The selection operators `tournament`, `roulette` and `truncation`, which choose the parents of the next generation.

Each takes the fitnesses and a count, and returns that many indices, which may repeat. A fitness may be negative or
infinite, but not NaN. Equally fit genomes are equally likely to be chosen, whatever their order.

A world can choose an operator once `plugins/generational/evolve/__init__.py` offers it.
"""

import numpy as np

from ecosim import RunError
from ecosim.kernels import Array


def _without_nan(fitness: Array) -> Array:
    if np.count_nonzero(np.isnan(fitness)):  # quicker to call than `any`
        raise RunError("a fitness is NaN, so the genomes cannot be ranked")
    return np.asarray(fitness, float)


def ranked(fitness: Array, random: np.random.Generator) -> Array:
    """All the indices, from the fittest down. Ties are broken at random."""
    return np.lexsort((random.random(len(fitness)), -_without_nan(fitness)))


def truncation(fitness: Array, count: int, random: np.random.Generator, pool: int) -> Array:
    """Choose each parent at random from the `pool` fittest."""
    fittest = ranked(fitness, random)[:pool]
    return fittest[random.integers(len(fittest), size=count)]


def roulette(fitness: Array, count: int, random: np.random.Generator) -> Array:
    """Choose parents in proportion to their fitness. If any is negative, fitness is counted from the lowest."""
    fitness = _without_nan(fitness)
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
    """Choose each parent as the fittest of `size` genomes that are drawn at random."""
    entrants = random.integers(len(fitness), size=(count, size))
    return entrants[np.arange(count), _without_nan(fitness)[entrants].argmax(axis=1)]
