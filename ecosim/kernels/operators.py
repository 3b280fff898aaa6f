"""The rules of crossover and mutation for a single number: the coin toss, the place of a cut, and the mutation.

Both a prefab's named genes and the operators of `[evolve]` are built on them.
"""

import enum

from ecosim.compiler.kernel import subroutine
from ecosim.kernels.rng import normal, uniform


class CrossoverKind(enum.IntEnum):
    """How two rows of genes are mixed: gene by gene, not at all, or by joining them at their middle or anywhere."""

    UNIFORM = 0
    NONE = 1
    MIDPOINT = 2
    ONE_POINT = 3


class MutationKind(enum.IntEnum):
    """How a number mutates: by a step from a uniform or a normal distribution, or by being drawn afresh."""

    UNIFORM = 0
    NORMAL = 1
    REDRAW = 2


@subroutine
def toss(key: int, entity: int, draw: int) -> bool:
    """Like `uniform`, but the toss of a coin. True stands for the second of two parents or strands."""
    return uniform(key, entity, draw) >= 0.5


@subroutine
def cut_place(kind: int, length: int, fraction: float) -> int:
    """How many genes come before the cut, for a `CrossoverKind`. `fraction` is a random number from 0 up to 1."""
    if kind == CrossoverKind.ONE_POINT.value:
        return min(1 + int(fraction * (length - 1)), length)
    return length // 2 if kind == CrossoverKind.MIDPOINT.value else length


@subroutine
def mutated(value: float, key: int, entity: int, draw: int, kind: int, step: float, low: float, high: float) -> float:
    """A number after one mutation of a `MutationKind`, held from `low` to `high`.

    A uniform step is from -`step` to `step`, and a normal one has the standard deviation `step`.
    """
    if kind == MutationKind.REDRAW.value:
        return low + (high - low) * uniform(key, entity, draw)
    change = normal(key, entity, draw) if kind == MutationKind.NORMAL.value else 2 * uniform(key, entity, draw) - 1
    return min(max(value + step * change, low), high)
