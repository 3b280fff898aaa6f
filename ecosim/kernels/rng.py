"""Random numbers for kernels. A number depends only on the arguments, so row order and threads cannot change it."""

import numpy as np

from ecosim.compiler.kernel import Array, kernel, signed, span, subroutine, unsigned


@subroutine
def _scramble(bits: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def uniform(key: int, entity: int, draw: int) -> float:
    """A random number from 0 up to 1. The same three arguments always give the same number.

    `key` names the random stream, and is usually `world.key`. `entity` is an id, and `draw` counts that entity's
    numbers.
    """
    step = np.uint64(0x9E3779B97F4A7C15)
    bits = _scramble(_scramble(np.uint64(key) + np.uint64(entity) * step) + np.uint64(draw) * step)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@subroutine
def roll(key: int, row: int) -> float:
    """A random number from 0 up to 1 for a row. It is twice as fast as `uniform`, but depends on the row order."""
    return uniform(key, 0, row)


@kernel
def uniforms(key: int, ids: Array, draw: int) -> Array:
    """An array with `uniform` for each of `ids`."""
    drawn = np.empty(len(ids))
    for index in range(len(ids)):
        drawn[index] = uniform(key, ids[index], draw)
    return drawn


@kernel
def shuffled(key: int, count: int) -> Array:
    """The numbers from 0 up to `count` in a random order. It uses none of the random numbers of any entity."""
    order = np.empty(count, np.uint32)
    for row in span(0, count):
        other = unsigned(int(uniform(key, -1, row) * (signed(row) + 1)))
        order[row] = order[other]
        order[other] = row
    return order
