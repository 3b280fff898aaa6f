"""Chance for kernels. A draw depends only on its arguments, so row order and threads cannot change it."""

import numpy as np

from ecosim.compiler.kernel import Array, kernel, signed, span, subroutine, unsigned


@subroutine
def _scramble(bits: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def uniform(key: int, who: int, draw: int) -> float:
    """A number in [0, 1): draw number `draw` of the entity `who`, in the stream `key`."""
    step = np.uint64(0x9E3779B97F4A7C15)
    bits = _scramble(_scramble(np.uint64(key) + np.uint64(who) * step) + np.uint64(draw) * step)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@subroutine
def roll(key: int, row: int) -> float:
    """Like `uniform` and twice as fast, but a row's one draw, so it does change with the order of rows."""
    return uniform(key, 0, row)


@kernel
def uniforms(key: int, ids: Array, draw: int) -> Array:
    """`uniform` for each of `ids`."""
    drawn = np.empty(len(ids))
    for index in range(len(ids)):
        drawn[index] = uniform(key, ids[index], draw)
    return drawn


@kernel
def shuffled(key: int, count: int) -> Array:
    """The rows from 0 to `count` in a random order. Its draws are those of no entity."""
    order = np.empty(count, np.uint32)
    for row in span(0, count):
        place = unsigned(int(uniform(key, -1, row) * (signed(row) + 1)))
        order[row] = order[place]
        order[place] = row
    return order
