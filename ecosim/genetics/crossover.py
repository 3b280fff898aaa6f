"""Ways to make a child's genome from two parents'. Genes are passed on whole, never averaged."""

import numpy as np

from ecosim.kernels import Array


def uniform(first: Array, second: Array, random: np.random.Generator) -> Array:
    """Each gene comes from one parent by the toss of a coin."""
    return np.where(random.random(first.shape) < 0.5, first, second)
