"""Kinds of genome, and a generation's worth of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ecosim import counted
from ecosim.kernels import Array, no_allocation, span, subroutine, uniform


def _cosine_and_sine(angle: float) -> tuple[float, float]:
    """From their series, in integers. The system's own differ in the last bit between Windows and Linux."""
    one = 2**80
    scaled, term, sums, power = int(angle * one), one, [0, 0], 0
    while term:
        sums[power % 2] += term if power % 4 < 2 else -term
        power += 1
        term = term * scaled // (one * power)
    return sums[0] / one, sums[1] / one


# Rounded, so that a quarter turn leads exactly along an axis.
HEADINGS = np.array([_cosine_and_sine(angle) for angle in np.radians(np.arange(360)).tolist()]).round(13)
# Up, down, left and right, with y downwards.
MOVES = np.array([(0.0, -1.0), (0.0, 1.0), (-1.0, 0.0), (1.0, 0.0)])
MAX_SYMBOLS = 2**15  # they are held in 16 bits


def read_only(values: Array) -> Array:
    """A copy that a mod's operator, which is handed the kind of genome, cannot change."""
    copy = np.array(values, float, order="C")
    copy.flags.writeable = False
    return copy


@dataclass(frozen=True, eq=False)
class GenomeSpec:
    """What a genome's genes are: whole numbers below `symbols`, or if that is 0, reals from `low` to `high`.

    A founder has `length` genes, and a genome has from `shortest` to `longest`. One that `grows` goes on with random
    genes when it runs out. Where a gene stands for a direction, `steps` has each symbol's displacement. Where it
    stands for a pair of whole numbers, each below `side`, its symbol is `first * side + second`.
    """

    length: int
    longest: int
    symbols: int = 0
    low: float = 0.0
    high: float = 1.0
    grows: bool = False
    steps: Array | None = None
    shortest: int = 0
    side: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.shortest <= self.length <= self.longest:
            raise ValueError("a kind of genome needs 0 <= shortest <= length <= longest")
        if not (0 <= self.symbols <= MAX_SYMBOLS and -math.inf < self.low <= self.high < math.inf):
            raise ValueError(f"a kind of genome needs 0 to {MAX_SYMBOLS:,} symbols, and a finite low <= high")
        if self.steps is not None:
            object.__setattr__(self, "steps", read_only(self.steps))

    @cached_property
    def limits(self) -> Array:
        """A row of each gene's least value, and a row of its greatest. The last column holds for all later genes."""
        return read_only(np.array(self.bounds[1:])[:, None])

    @property
    def dtype(self) -> type:
        return np.int16 if self.symbols else np.float64

    @property
    def bounds(self) -> tuple[int, float, float]:
        """As `random_gene` takes them."""
        return (self.symbols, 0.0, self.symbols - 1.0) if self.symbols else (0, self.low, self.high)

    def founders(self, count: int, random: np.random.Generator) -> "GenomeBatch":
        brood = GenomeBatch(np.empty((count, 0), self.dtype), np.zeros(count, np.int64), new_key(random))
        return brood.take(np.arange(count), self, np.full(count, self.length))

    def problem(self, genes: Array) -> str | None:
        """Why these numbers are not a genome of this kind, if they are not."""
        symbols, low, high = self.bounds
        if not (0 if self.grows else 1) <= len(genes) <= self.longest:
            return f"it has {counted(len(genes), 'gene')}, but it should have from 1 to {self.longest:,}"
        if ((genes < low) | (genes > high)).any() or (symbols and (genes % 1).any()):
            return f"each gene should be a {'whole ' if symbols else ''}number from {low:g} to {high:g}"
        return None


class GenomeBatch(NamedTuple):
    """Genome `i` is `genes[i, :lengths[i]]`. If it grows, the genes that follow are drawn from the stream `key`."""

    genes: Array
    lengths: Array
    key: int = 0

    def take(self, rows: Array, kind: GenomeSpec, lengths: Array | None = None) -> "GenomeBatch":
        """Copies of some genomes, grown or cut to `lengths` if those are given."""
        lengths = self.lengths[rows] if lengths is None else lengths.astype(np.int64)
        genes = np.zeros((len(rows), lengths.max(initial=0)), self.genes.dtype)
        _copy_rows(self.genes, self.lengths, self.key, *kind.bounds, rows.astype(np.int64), lengths, genes)
        return GenomeBatch(genes, lengths)

    def check(self, kind: GenomeSpec, count: int) -> None:
        """Raise ValueError unless it is `count` genomes of that kind. Kernels take genes and lengths as indices."""
        genes, lengths = self.genes, self.lengths
        if genes.ndim != 2 or genes.dtype != kind.dtype or (len(genes),) != lengths.shape or len(genes) != count:
            raise ValueError(f"{count} genomes were wanted, but there is an array of shape {genes.shape}")
        if lengths.dtype != np.int64 or _greatest(lengths.view(np.uint64)) > min(genes.shape[1], kind.longest):
            raise ValueError(f"a genome is longer than its row, or than {kind.longest}")
        if kind.symbols and _greatest(genes.view(np.uint16).ravel()) >= kind.symbols:
            raise ValueError(f"a gene is outside 0 to {kind.symbols - 1}")

    def widened(self, width: int) -> "GenomeBatch":
        """With room for genomes this long."""
        if width <= self.genes.shape[1]:
            return self
        genes = np.zeros((len(self.genes), width), self.genes.dtype)
        genes[:, : self.genes.shape[1]] = self.genes
        return GenomeBatch(genes, self.lengths, self.key)

    def headed_by(self, others: "GenomeBatch") -> "GenomeBatch":
        """With `others` in place of its first genomes. It may be changed in place."""
        brood, (count, width) = self.widened(others.genes.shape[1]), others.genes.shape
        brood.genes[:count, :width], brood.lengths[:count] = others.genes, others.lengths
        return brood


def new_key(random: np.random.Generator) -> int:
    """A key for kernels, from a generator."""
    return int(random.bit_generator.random_raw() >> 1)


@subroutine
def random_gene(key: int, who: int, place: int, symbols: int, low: float, high: float) -> float:
    draw = uniform(key, who, place)
    return float(int(draw * symbols)) if symbols else low + (high - low) * draw


@no_allocation
def _greatest(values: Array) -> Any:
    """Of unsigned numbers, or 0. NumPy's own takes several times as long to call."""
    most = values.dtype.type(0)
    for index in span(0, len(values)):
        most = max(most, values[index])
    return most


@no_allocation
def _copy_rows(
    genes: Array, had: Array, key: int, symbols: int, low: float, high: float, rows: Array, lengths: Array, out: Array
) -> None:
    for index, row in enumerate(rows):
        source, copy = genes[row], out[index]
        for place in range(min(had[row], lengths[index])):
            copy[place] = source[place]
        for place in range(had[row], lengths[index]):
            copy[place] = random_gene(key, row, place, symbols, low, high)
