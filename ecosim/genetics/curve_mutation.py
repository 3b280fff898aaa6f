"""The mutation operators `drift` and `reshape`, which change the curves of a `PeriodicGenome`, as of birds and
creatures.

They leave the batch that they are given alone.
"""

import enum

import numpy as np

from ecosim.genetics.genomes import GenomeBatch, new_key
from ecosim.genetics.periodic import COUNT, PERIOD, POINTS, PeriodicGenome, curve_at
from ecosim.kernels import Array, no_allocation, not_inlined, subroutine, uniform

__all__ = ["drift", "reshape"]

MIN_POINTS = 2
# Each change to a genome has this many numbers of the random stream to itself.
_DRAWS_PER_CHANGE = 1 << 20


@subroutine
def _signed_uniform(key: int, genome: int, draw: int) -> float:
    """A random number from -1 to 1."""
    return 2 * uniform(key, genome, draw) - 1


@not_inlined
def _round_and_clamp(genes: Array, limits: Array, steps_per_unit: float) -> None:
    for gene in range(len(genes)):
        genes[gene] = min(max(np.rint(genes[gene] * steps_per_unit) / steps_per_unit, limits[0, gene]), limits[1, gene])


@not_inlined
def _insert_or_remove(genes: Array, first: int, max_points: int, insert: bool, where: float) -> None:
    """Insert or remove a point of a curve, at `where` from 0 to 1. A new one lies halfway between its neighbours."""
    count, points = int(genes[first + COUNT]), first + POINTS
    place = int(where * count)
    if insert and count < max_points:
        between = (genes[points + place] + genes[points + (place + 1) % count]) / 2
        for point in range(count, place + 1, -1):
            genes[points + point] = genes[points + point - 1]
        genes[points + place + 1], genes[first + COUNT] = between, count + 1
    elif not insert and count > MIN_POINTS:
        for point in range(place, count - 1):
            genes[points + point] = genes[points + point + 1]
        genes[first + COUNT] = count - 1


@no_allocation
def _drift_all(
    genomes: Array, key: int, curves: int, stride: int, limits: Array, steps_per_unit: float, steps: tuple[float, ...]
) -> None:
    point_step, shared_step, own_step, resize_chance = steps
    for genome in range(len(genomes)):
        genes, shared = genomes[genome], shared_step * _signed_uniform(key, genome, -1)
        for first in range(0, curves * stride, stride):
            if uniform(key, genome, first + COUNT) < resize_chance:
                insert, where = uniform(key, genome, -2 - first) < 0.5, uniform(key, genome, -3 - first)
                _insert_or_remove(genes, first, stride - POINTS, insert, where)
            genes[first + PERIOD] += shared + own_step * _signed_uniform(key, genome, first + PERIOD)
            for gene in range(first + POINTS, first + POINTS + int(genes[first + COUNT])):
                genes[gene] += point_step * _signed_uniform(key, genome, gene)
        _round_and_clamp(genes, limits, steps_per_unit)


def drift(
    genomes: GenomeBatch,
    spec: PeriodicGenome,
    random: np.random.Generator,
    point_step: float,
    shared_step: float,
    own_step: float,
    resize_chance: float,
) -> GenomeBatch:
    """Change every part of each curve a little.

    Each point moves by up to `point_step`. All periods change by one amount of up to `shared_step`, and each by up to
    `own_step` more. With the probability `resize_chance`, a curve gains or loses a point.
    """
    genomes, steps = spec.clamped(genomes.genes), (point_step, shared_step, own_step, resize_chance)
    _drift_all(genomes.genes, new_key(random), len(spec.curves), spec.stride, spec.limits, spec.steps_per_unit, steps)
    return genomes


class CurveChange(enum.IntEnum):
    """A curve change is one of the things that `reshape` can do to a genome."""

    EVERY_POINT = 0
    ONE_CURVE = 1
    ONE_POINT = 2
    SWING = 3  # scale a curve about the middle of its range
    TEMPO = 4  # scale all periods
    TIE = 5  # give all curves the period of one
    SHIFT = 6  # shift a curve's phase
    RESIZE = 7  # insert or remove a point
    MATCH = 8  # give a curve as many points as another
    REPEAT = 9  # make all curves run twice in their periods
    TRAIT = 10


# Each is drawn with equal probability, so those that are listed twice happen twice as often.
_CHANGES = np.array([*CurveChange, CurveChange.ONE_POINT, CurveChange.ONE_POINT, CurveChange.SWING, CurveChange.TEMPO])


@not_inlined
def _resample(genes: Array, scratch: Array, first: int, count: int, turns: int, shift: float) -> None:
    """Give a curve `count` points, which run `turns` times through its present shape from `shift` of a turn on."""
    for point in range(count):
        scratch[point] = curve_at(genes, first, (shift + turns * point / count) * genes[first + PERIOD])
    for point in range(count):
        genes[first + POINTS + point] = scratch[point]
    genes[first + COUNT] = count


@not_inlined
def _change(
    genes: Array, scratch: Array, key: int, genome: int, draw: int, curves: int, max_points: int, limits: Array
) -> None:
    stride = len(scratch) + POINTS
    change, end = _CHANGES[int(uniform(key, genome, draw) * len(_CHANGES))], curves * stride
    first, where = int(uniform(key, genome, draw + 1) * curves) * stride, uniform(key, genome, draw + 2)
    # From a whole range down to a 32nd of it, so that one mutation serves both searching and polishing.
    size = 1 / (1 << int(uniform(key, genome, draw + 3) * 6))
    step, count, points = size * _signed_uniform(key, genome, draw + 4), int(genes[first + COUNT]), first + POINTS
    start = stop = 0
    if change == CurveChange.EVERY_POINT.value:
        start, stop, size = 0, end, size / 2
    elif change == CurveChange.ONE_CURVE.value:
        start, stop = points, points + count
    elif change == CurveChange.TRAIT.value and end < len(genes):
        start = end + int(where * (len(genes) - end))
        stop = start + 1
    elif change == CurveChange.SWING.value:
        middle = (limits[0, points] + limits[1, points]) / 2
        for gene in range(points, points + count):
            genes[gene] += (genes[gene] - middle) * 2 * step
    elif change == CurveChange.TEMPO.value:
        for gene in range(PERIOD, end, stride):
            genes[gene] *= 1 + step if step > 0 else 1 / (1 - 3 * step)
    elif change == CurveChange.TIE.value:
        for gene in range(PERIOD, end, stride):
            genes[gene] = genes[first + PERIOD]
    elif change == CurveChange.SHIFT.value:
        _resample(genes, scratch, first, count, 1, int(where * count) / count)
    elif change == CurveChange.RESIZE.value:
        _insert_or_remove(genes, first, max_points, step > 0, where)
    elif change == CurveChange.MATCH.value:
        _resample(genes, scratch, first, int(genes[int(where * curves) * stride + COUNT]), 1, 0.0)
    elif change == CurveChange.REPEAT.value:
        for each in range(0, end, stride):
            _resample(genes, scratch, each, min(2 * int(genes[each + COUNT]), max_points), 2, 0.0)
    else:
        start, size = points + int(where * count), 2 * size
        stop = start + 1
    for gene in range(start, stop):
        if gene >= end or POINTS <= gene % stride < POINTS + genes[gene - gene % stride + COUNT]:
            genes[gene] += size * (limits[1, gene] - limits[0, gene]) * _signed_uniform(key, genome, draw + 5 + gene)


@no_allocation
def _reshape_all(
    genomes: Array,
    scratch: Array,
    key: int,
    curves: int,
    max_points: int,
    limits: Array,
    steps_per_unit: float,
    repeat_probability: float,
) -> None:
    for genome in range(len(genomes)):
        draw = 0
        while not draw or uniform(key, genome, draw - 1) < repeat_probability:
            _change(genomes[genome], scratch, key, genome, draw, curves, max_points, limits)
            _round_and_clamp(genomes[genome], limits, steps_per_unit)
            draw += _DRAWS_PER_CHANGE


def reshape(genomes: GenomeBatch, spec: PeriodicGenome, random: np.random.Generator, changes: float) -> GenomeBatch:
    """Make at least one change of a random size to each genome, and `changes` on average.

    A change moves points or a trait, scales a curve or the tempo, shifts a curve's phase, brings curves into step, or
    alters the number of points. It adds no points beyond the maximum for a founder, because with more a limb evolves to
    flicker in every tick.
    """
    genomes, scratch = spec.clamped(genomes.genes), np.empty(spec.most_points)
    curves, max_points = len(spec.curves), spec.start_points[1]
    _reshape_all(
        genomes.genes, scratch, new_key(random), curves, max_points, spec.limits, spec.steps_per_unit, 1 - 1 / changes
    )
    return genomes
