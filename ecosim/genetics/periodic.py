"""A genome of curves that repeat. Each has a period, and some points that are evenly spaced over it.

Its written form, the DNA, has a list for each curve: `[count, period, point..., first point again]`. If there are
traits, such as the lengths of limbs, a last list holds them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ecosim import counted, shown
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, read_only
from ecosim.kernels import Array, no_allocation, span, subroutine

Range = tuple[float, float]
# Where a curve's genes are. Each curve has room for the most points, and those past its count mean nothing.
COUNT, PERIOD, POINTS = range(3)


@subroutine
def curve_at(genes: Array, first: int, time: float) -> float:
    """The value of the curve whose genes begin at `first`: its points are joined by straight lines."""
    count, period = int(genes[first + COUNT]), genes[first + PERIOD]
    # In this order, whole times that are a whole period apart give the very same value.
    along = (time - math.floor(time / period) * period) * (count / period)
    point = min(max(int(along), 0), count - 1)
    before = genes[np.uint64(first + POINTS + point)]
    after = genes[np.uint64(first + POINTS + (point + 1 if point + 1 < count else 0))]
    return before + (after - before) * (along - point)


@no_allocation
def _hold(genes: Array, limits: Array, curves: int, stride: int, held: Array) -> None:
    for who in range(len(held)):
        for gene in span(0, held.shape[1]):
            value = genes[who, gene]
            held[who, gene] = min(value, limits[1, gene]) if value > limits[0, gene] else limits[0, gene]
        # Cutting off a count's fraction would let a mutation take a point away more often than it adds one.
        for gene in range(COUNT, curves * stride, stride):
            held[who, gene] = np.rint(held[who, gene])


@dataclass(frozen=True, eq=False, kw_only=True)
class PeriodicGenome(GenomeSpec):
    """`curves` and `traits` give each one's range by name. Bred genes are whole multiples of 1 / `grain`."""

    length: int = field(init=False)
    longest: int = field(init=False)
    curves: Mapping[str, Range]
    traits: Mapping[str, Range]
    periods: Range
    most_points: int
    grain: float
    start_periods: Range
    start_points: tuple[int, int]
    # Whether a founder's curves all have the same period.
    start_in_step: bool

    def __post_init__(self) -> None:
        lows, highs = self.limits
        lengths = dict.fromkeys(("shortest", "length", "longest"), len(lows))
        for name, value in (lengths | {"low": lows.min(), "high": highs.max()}).items():
            object.__setattr__(self, name, value)

    @property
    def stride(self) -> int:
        """Genes from one curve to the next."""
        return POINTS + self.most_points

    def _ranges(self, counts: Range, periods: Range) -> Array:
        curves = [each for points in self.curves.values() for each in (counts, periods, *[points] * self.most_points)]
        return read_only(np.array([*curves, *self.traits.values()]).T)

    @cached_property
    def limits(self) -> Array:
        """A row of each gene's least value, and a row of its greatest."""
        return self._ranges((1, self.most_points), self.periods)

    @cached_property
    def start_limits(self) -> Array:
        # Rounding would halve the chance of the counts at the ends.
        return self._ranges((self.start_points[0], self.start_points[1] + 1), self.start_periods)

    def founders(self, count: int, random: np.random.Generator) -> GenomeBatch:
        lows, highs = self.start_limits
        drawn = lows + (highs - lows) * random.random((count, self.length))
        genes, end = np.rint(drawn * self.grain) / self.grain, len(self.curves) * self.stride
        genes[:, COUNT : end : self.stride] = np.floor(drawn[:, COUNT : end : self.stride])
        if self.start_in_step:
            genes[:, PERIOD : end : self.stride] = genes[:, PERIOD, None]
        return self.held(genes)

    def held(self, genes: Array) -> GenomeBatch:
        """Copies that a kernel can trust, whichever operator made them: each gene is there, and within its limits."""
        brood = GenomeBatch(np.empty((len(genes), self.length)), np.full(len(genes), self.length))
        whole = GenomeBatch(genes, brood.lengths).widened(self.length).genes
        _hold(whole, self.limits, len(self.curves), self.stride, brood.genes)
        return brood

    def held_alone(self, genes: Array) -> Array:
        """`held`, for one genome."""
        genome: Array = self.held(genes[None]).genes[0]
        return genome

    def written(self, genes: Array) -> list[Any]:
        def plain(numbers: Array) -> list[Any]:
            return [int(number) if number % 1 == 0 else number for number in numbers.tolist()]

        dna = []
        for first in range(0, end := len(self.curves) * self.stride, self.stride):
            curve = plain(genes[first : first + POINTS + int(genes[first + COUNT])])
            dna.append([*curve, curve[POINTS]])
        return [*dna, plain(genes[end:])] if self.traits else dna

    def read(self, dna: list[Any]) -> Array:
        """The genome that a DNA stands for. It raises ValueError, saying why, if that is none."""
        parts = [*self.curves, *["the traits"] * bool(self.traits)]
        if not all(isinstance(part, list) for part in dna):
            raise ValueError(f"found {shown(dna)}, but a DNA is a list of lists, and founders is a list of DNAs")
        if len(dna) != len(parts):
            raise ValueError(f"it has {counted(len(dna), 'list')}, but it should have {len(parts)}: {', '.join(parts)}")
        for name, part in zip(parts, dna, strict=True):
            if not all(type(number) in (int, float) for number in part):
                raise ValueError(f"{name}: found {shown(part)}, but it should hold only numbers")
        genes = [gene for name, part in zip(self.curves, dna, strict=False) for gene in self._read_curve(name, part)]
        if self.traits:
            if len(dna[-1]) != len(self.traits):
                raise ValueError(
                    f"it has {counted(len(dna[-1]), 'trait')}, but it should have: {', '.join(self.traits)}"
                )
            genes += [_within(value, *trait) for value, trait in zip(dna[-1], self.traits.items(), strict=True)]
        return np.array(genes, float)

    def _read_curve(self, name: str, curve: list[float]) -> list[float]:
        if len(curve) < 4:
            wanted = "[count, period, point..., first point again]"
            raise ValueError(f"{name}: found {shown(curve)}, but it should be {wanted}")
        count, period, *points, again = curve
        if count != len(points):
            raise ValueError(
                f"{name}: its count is {count}, but it has {counted(len(points), 'point')} before the last"
            )
        if again != points[0]:
            raise ValueError(f"{name}: its last point is {again}, but it should repeat the first, {points[0]}")
        if count > self.most_points:
            raise ValueError(f"{name}: it has {counted(count, 'point')}, but most_points is {self.most_points}")
        points = [_within(point, f"{name}: a point", self.curves[name]) for point in points]
        spare = [points[0]] * (self.most_points - len(points))
        return [count, _within(period, f"{name}: the period", self.periods), *points, *spare]


def _within(value: float, what: str, limits: Range) -> float:
    if not limits[0] <= value <= limits[1]:
        raise ValueError(f"{what} is {value}, but it should be from {limits[0]:g} to {limits[1]:g}")
    return value
