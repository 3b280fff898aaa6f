"""A periodic genome is a set of curves that repeat in time, such as the angles of an animal's joints. It is written and
read as a DNA, with errors for a bad one.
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
# The offsets of a curve's genes. Each curve has room for `most_points`, and those past its count mean nothing.
COUNT = 0
PERIOD = 1
"""The offset of a curve's period from the curve's first gene, in a periodic genome."""
POINTS = 2


@subroutine
def curve_at(genes: Array, first: int, time: float) -> float:
    """The value at `time` of the curve whose genes begin at the index `first`. Straight lines join its points.

    Curve number `n` of a genome begins at `n * spec.stride`. Kernels and system functions can call this.
    """
    count, period = int(genes[first + COUNT]), genes[first + PERIOD]
    # In this order, whole times that are a whole period apart give the very same value.
    along = (time - math.floor(time / period) * period) * (count / period)
    point = min(max(int(along), 0), count - 1)
    before = genes[np.uint64(first + POINTS + point)]
    after = genes[np.uint64(first + POINTS + (point + 1 if point + 1 < count else 0))]
    return before + (after - before) * (along - point)


@no_allocation
def _clamp(genes: Array, limits: Array, curves: int, stride: int, clamped: Array) -> None:
    for genome in range(len(clamped)):
        for gene in span(0, clamped.shape[1]):
            value = genes[genome, gene]
            clamped[genome, gene] = min(value, limits[1, gene]) if value > limits[0, gene] else limits[0, gene]
        # Cutting off a count's fraction would let a mutation take a point away more often than it adds one.
        for gene in range(COUNT, curves * stride, stride):
            clamped[genome, gene] = np.rint(clamped[genome, gene])


@no_allocation
def _unpack(numbers: Array, sizes: Array, curves: int, stride: int, genes: Array) -> bool:
    """Fill in `genes` from the numbers of DNAs, whose lists have these sizes. Return False at one of the wrong form."""
    traits, first = genes.shape[1] - curves * stride, 0
    for genome in range(len(genes)):
        for part in range(sizes.shape[1]):
            size, row = sizes[genome, part], genes[genome, part * stride :]
            if part == curves:
                if size != traits:
                    return False
                for gene in range(size):
                    row[gene] = numbers[first + gene]
            else:
                if not POINTS + 1 < size <= stride + 1 or numbers[first + COUNT] != size - POINTS - 1:
                    return False
                if numbers[first + size - 1] != numbers[first + POINTS]:
                    return False
                for gene in range(stride):
                    row[gene] = numbers[first + min(gene, size - 1)]
            first += size
    return True


@dataclass(frozen=True, eq=False, kw_only=True)
class PeriodicGenome(GenomeSpec):
    """This genome spec describes curves that repeat, such as the joint angles of birds and creatures.

    Each curve has a period, and some points that are evenly spaced over it. Its genes are the number of points, the
    period, and room for `most_points` points. After the curves come the *traits*: single numbers, such as the length of
    a limb.

    The written form of a genome, its *DNA*, has a list for each curve: `[count, period, point..., first point again]`.
    If there are traits, a last list holds them. `CurveSettings.genome_spec` makes a spec from a world's settings.
    """

    length: int = field(init=False)
    longest: int = field(init=False)
    curves: Mapping[str, Range]
    """The minimum and maximum of each curve's points, by the curve's name."""
    traits: Mapping[str, Range]
    """The minimum and maximum of each trait, by its name."""
    periods: Range
    """The shortest and the longest period."""
    most_points: int
    """The maximum number of points in a curve."""
    steps_per_unit: float
    """Founders and curve mutations round genes to whole multiples of `1 / steps_per_unit`."""
    start_periods: Range
    """The shortest and the longest period in a founder."""
    start_points: tuple[int, int]
    """The minimum and maximum number of points in a founder's curve."""
    start_in_step: bool
    """Whether all of a founder's curves have the same period."""

    def __post_init__(self) -> None:
        lows, highs = self.limits
        lengths = dict.fromkeys(("shortest", "length", "longest"), len(lows))
        for name, value in (lengths | {"low": lows.min(), "high": highs.max()}).items():
            object.__setattr__(self, name, value)

    @property
    def stride(self) -> int:
        """The number of genes from the start of one curve to the start of the next."""
        return POINTS + self.most_points

    def _ranges(self, counts: Range, periods: Range) -> Array:
        curves = [each for points in self.curves.values() for each in (counts, periods, *[points] * self.most_points)]
        return read_only(np.array([*curves, *self.traits.values()]).T)

    @cached_property
    def limits(self) -> Array:
        """Two rows: each gene's minimum, and each gene's maximum."""
        return self._ranges((1, self.most_points), self.periods)

    @cached_property
    def start_limits(self) -> Array:
        """As `limits`, for the genes of founders."""
        # A count is drawn up to one more and rounded down. Plain rounding would halve the probability of both ends.
        return self._ranges((self.start_points[0], self.start_points[1] + 1), self.start_periods)

    def founders(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Make `count` genomes with random curves and traits."""
        lows, highs = self.start_limits
        drawn = lows + (highs - lows) * random.random((count, self.length))
        genes, end = np.rint(drawn * self.steps_per_unit) / self.steps_per_unit, len(self.curves) * self.stride
        genes[:, COUNT : end : self.stride] = np.floor(drawn[:, COUNT : end : self.stride])
        if self.start_in_step:
            genes[:, PERIOD : end : self.stride] = genes[:, PERIOD, None]
        return self.clamped(genes)

    def clamped(self, genes: Array) -> GenomeBatch:
        """Copy rows of genes into valid genomes, in which each gene is present and within its limits."""
        genomes = GenomeBatch(np.empty((len(genes), self.length)), np.full(len(genes), self.length))
        whole = GenomeBatch(genes, genomes.lengths).widened(self.length).genes
        _clamp(whole, self.limits, len(self.curves), self.stride, genomes.genes)
        return genomes

    def clamped_one(self, genes: Array) -> Array:
        """As `clamped`, for a single genome."""
        genome: Array = self.clamped(genes[None]).genes[0]
        return genome

    def written(self, genes: Array) -> list[Any]:
        """Convert a genome to its DNA."""

        def plain(numbers: Array) -> list[Any]:
            return [int(number) if number % 1 == 0 else number for number in numbers.tolist()]

        dna = []
        for first in range(0, end := len(self.curves) * self.stride, self.stride):
            curve = plain(genes[first : first + POINTS + int(genes[first + COUNT])])
            dna.append([*curve, curve[POINTS]])
        return [*dna, plain(genes[end:])] if self.traits else dna

    def read(self, dna: list[Any]) -> Array:
        """Convert a DNA to a genome. If it is not a valid one, raise ValueError with the reason."""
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

    def unpacked(self, numbers: Array, sizes: Array, lists: Array) -> GenomeBatch | None:
        """Convert many DNAs at once, without checking their ranges. If one has the wrong form, return None.

        `numbers` are all their numbers in order, `sizes` the lengths of their lists, and `lists` how many each has.
        """
        genes, parts = np.empty((len(lists), self.length)), len(self.curves) + bool(self.traits)
        if (lists != parts).any() or not _unpack(
            numbers, sizes.reshape(-1, parts), len(self.curves), self.stride, genes
        ):
            return None
        return GenomeBatch(genes, np.full(len(genes), self.length))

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
        padding = [points[0]] * (self.most_points - len(points))
        return [count, _within(period, f"{name}: the period", self.periods), *points, *padding]


def _within(value: float, what: str, limits: Range) -> float:
    if not limits[0] <= value <= limits[1]:
        raise ValueError(f"{what} is {value}, but it should be from {limits[0]:g} to {limits[1]:g}")
    return value
