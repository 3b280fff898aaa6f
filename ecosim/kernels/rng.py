"""Random numbers for kernels. A number depends only on the arguments, so row order and threads cannot change it."""

import math

import numpy as np

from ecosim.compiler.kernel import Array, kernel, signed, span, subroutine, unsigned
from ecosim.kernels.elementary import log

# The gap to an event that never happens. Adding a few of these does not overflow.
_ENDLESS_GAP = 2.0**56


@subroutine
def _scramble(bits: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def random_bits(key: int, entity: int, draw: int) -> int:
    """64 random bits. `uniform` explains the arguments."""
    step = np.uint64(0x9E3779B97F4A7C15)
    return signed(_scramble(_scramble(np.uint64(key) + np.uint64(entity) * step) + np.uint64(draw) * step))


@subroutine
def uniform(key: int, entity: int, draw: int) -> float:
    """A random number from 0 up to 1. The same three arguments always give the same number.

    `key` names the random stream, and is usually `world.key`. `entity` is an id, and `draw` counts that entity's
    numbers.
    """
    return float(signed(unsigned(random_bits(key, entity, draw)) >> unsigned(11))) * 2.0**-53


@subroutine
def normal(key: int, entity: int, draw: int) -> float:
    """Like `uniform`, but from the normal distribution with mean 0 and standard deviation 1."""
    # Marsaglia's polar method. Each try takes both axes from one set of bits, which is the key of the next try.
    bits = random_bits(key, entity, draw)
    while True:
        x, y = ((bits >> 32) + 0.5) * 2.0**-31, ((bits << 32 >> 32) + 0.5) * 2.0**-31
        squared = x * x + y * y
        if squared < 1:
            return x * math.sqrt(-2 * log(squared) / squared)
        bits = random_bits(bits, 1, 1)


@subroutine
def spacing_of(probability: float) -> float:
    """Convert the probability of an event in each of a row of trials to the form that `gap` takes."""
    return -1 / log(1 - probability) if 1 - probability < 1 else math.inf


@subroutine
def gap(key: int, entity: int, draw: int, spacing: float) -> int:
    """Like `uniform`, but the number of trials that pass before the next rare event. `spacing_of` gives `spacing`."""
    trials = -log(1 - uniform(key, entity, draw)) * spacing
    return int(trials if trials < _ENDLESS_GAP else _ENDLESS_GAP)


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
