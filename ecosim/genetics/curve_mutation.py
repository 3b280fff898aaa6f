"""Mutations of a periodic genome."""

import enum

import numpy as np

from ecosim.genetics.genomes import GenomeBatch, new_key
from ecosim.genetics.periodic import COUNT, PERIOD, POINTS, PeriodicGenome, curve_at
from ecosim.kernels import Array, no_allocation, not_inlined, subroutine, uniform

FEWEST_POINTS = 2
# Each change to a genome has this many draws of the stream to itself.
_DRAWS = 1 << 20


@subroutine
def _either_way(key: int, who: int, draw: int) -> float:
    return 2 * uniform(key, who, draw) - 1


@not_inlined
def _settle(genes: Array, limits: Array, grain: float) -> None:
    for gene in range(len(genes)):
        genes[gene] = min(max(np.rint(genes[gene] * grain) / grain, limits[0, gene]), limits[1, gene])


@not_inlined
def _insert_or_remove(genes: Array, first: int, most: int, insert: bool, where: float) -> None:
    """A new point lies halfway between its neighbours."""
    count, points = int(genes[first + COUNT]), first + POINTS
    place = int(where * count)
    if insert and count < most:
        between = (genes[points + place] + genes[points + (place + 1) % count]) / 2
        for point in range(count, place + 1, -1):
            genes[points + point] = genes[points + point - 1]
        genes[points + place + 1], genes[first + COUNT] = between, count + 1
    elif not insert and count > FEWEST_POINTS:
        for point in range(place, count - 1):
            genes[points + point] = genes[points + point + 1]
        genes[first + COUNT] = count - 1


@no_allocation
def _drift_all(
    brood: Array, key: int, curves: int, stride: int, limits: Array, grain: float, steps: tuple[float, ...]
) -> None:
    point_step, shared_step, own_step, resize_chance = steps
    for who in range(len(brood)):
        genes, shared = brood[who], shared_step * _either_way(key, who, -1)
        for first in range(0, curves * stride, stride):
            if uniform(key, who, first + COUNT) < resize_chance:
                insert, where = uniform(key, who, -2 - first) < 0.5, uniform(key, who, -3 - first)
                _insert_or_remove(genes, first, stride - POINTS, insert, where)
            genes[first + PERIOD] += shared + own_step * _either_way(key, who, first + PERIOD)
            for gene in range(first + POINTS, first + POINTS + int(genes[first + COUNT])):
                genes[gene] += point_step * _either_way(key, who, gene)
        _settle(genes, limits, grain)


def drift(
    brood: GenomeBatch,
    kind: PeriodicGenome,
    random: np.random.Generator,
    point_step: float,
    shared_step: float,
    own_step: float,
    resize_chance: float,
) -> GenomeBatch:
    """Every point moves a little, the periods move together and a little apart, and a point may come or go."""
    brood, steps = kind.held(brood.genes), (point_step, shared_step, own_step, resize_chance)
    _drift_all(brood.genes, new_key(random), len(kind.curves), kind.stride, kind.limits, kind.grain, steps)
    return brood


class Change(enum.IntEnum):
    EVERY_POINT = 0
    ONE_CURVE = 1
    ONE_POINT = 2
    SWING = 3
    TEMPO = 4
    TIE = 5
    SHIFT = 6
    RESIZE = 7
    MATCH = 8
    REPEAT = 9
    TRAIT = 10


# Each is drawn with equal chance, so those that are listed twice happen twice as often.
_CHANGES = np.array([*Change, Change.ONE_POINT, Change.ONE_POINT, Change.SWING, Change.TEMPO])


@not_inlined
def _resample(genes: Array, spare: Array, first: int, count: int, turns: int, shift: float) -> None:
    """Give a curve `count` points, which run `turns` times through its present shape from `shift` of a turn on."""
    for point in range(count):
        spare[point] = curve_at(genes, first, (shift + turns * point / count) * genes[first + PERIOD])
    for point in range(count):
        genes[first + POINTS + point] = spare[point]
    genes[first + COUNT] = count


@not_inlined
def _change(genes: Array, spare: Array, key: int, who: int, draw: int, curves: int, most: int, limits: Array) -> None:
    stride = len(spare) + POINTS
    change, end = _CHANGES[int(uniform(key, who, draw) * len(_CHANGES))], curves * stride
    first, where = int(uniform(key, who, draw + 1) * curves) * stride, uniform(key, who, draw + 2)
    # From a whole range down to a 32nd of it, so that one mutation serves both searching and polishing.
    size = 1 / (1 << int(uniform(key, who, draw + 3) * 6))
    step, count, points = size * _either_way(key, who, draw + 4), int(genes[first + COUNT]), first + POINTS
    start = stop = 0
    if change == Change.EVERY_POINT.value:
        start, stop, size = 0, end, size / 2
    elif change == Change.ONE_CURVE.value:
        start, stop = points, points + count
    elif change == Change.TRAIT.value and end < len(genes):
        start = end + int(where * (len(genes) - end))
        stop = start + 1
    elif change == Change.SWING.value:
        middle = (limits[0, points] + limits[1, points]) / 2
        for gene in range(points, points + count):
            genes[gene] += (genes[gene] - middle) * 2 * step
    elif change == Change.TEMPO.value:
        for gene in range(PERIOD, end, stride):
            genes[gene] *= 1 + step if step > 0 else 1 / (1 - 3 * step)
    elif change == Change.TIE.value:
        for gene in range(PERIOD, end, stride):
            genes[gene] = genes[first + PERIOD]
    elif change == Change.SHIFT.value:
        _resample(genes, spare, first, count, 1, int(where * count) / count)
    elif change == Change.RESIZE.value:
        _insert_or_remove(genes, first, most, step > 0, where)
    elif change == Change.MATCH.value:
        _resample(genes, spare, first, int(genes[int(where * curves) * stride + COUNT]), 1, 0.0)
    elif change == Change.REPEAT.value:
        for each in range(0, end, stride):
            _resample(genes, spare, each, min(2 * int(genes[each + COUNT]), most), 2, 0.0)
    else:
        start, size = points + int(where * count), 2 * size
        stop = start + 1
    for gene in range(start, stop):
        if gene >= end or POINTS <= gene % stride < POINTS + genes[gene - gene % stride + COUNT]:
            genes[gene] += size * (limits[1, gene] - limits[0, gene]) * _either_way(key, who, draw + 5 + gene)


@no_allocation
def _reshape_all(
    brood: Array, spare: Array, key: int, curves: int, most: int, limits: Array, grain: float, again: float
) -> None:
    for who in range(len(brood)):
        draw = 0
        while not draw or uniform(key, who, draw - 1) < again:
            _change(brood[who], spare, key, who, draw, curves, most, limits)
            _settle(brood[who], limits, grain)
            draw += _DRAWS


def reshape(brood: GenomeBatch, kind: PeriodicGenome, random: np.random.Generator, changes: float) -> GenomeBatch:
    """At least one `Change` of any size to each genome, and `changes` on average.

    It adds no points beyond the most that a founder may have: with more, a limb learns to flicker in every tick.
    """
    brood, spare = kind.held(brood.genes), np.empty(kind.most_points)
    curves, most = len(kind.curves), kind.start_points[1]
    _reshape_all(brood.genes, spare, new_key(random), curves, most, kind.limits, kind.grain, 1 - 1 / changes)
    return brood
