"""The genomes of a generational world: a genome spec says what the genes are, and a genome batch holds a generation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ecosim import counted
from ecosim.kernels import Array, no_allocation, span, subroutine, uniform


def _cosine_and_sine(angle: float) -> tuple[float, float]:
    """Sum the Taylor series in integers, because the C library's last bit differs between Windows and Linux."""
    one = 2**80
    scaled, term, sums, power = int(angle * one), one, [0, 0], 0
    while term:
        sums[power % 2] += term if power % 4 < 2 else -term
        power += 1
        term = term * scaled // (one * power)
    return sums[0] / one, sums[1] / one


# Rounded, so that a quarter turn leads exactly along an axis.
HEADINGS = np.array([_cosine_and_sine(angle) for angle in np.radians(np.arange(360)).tolist()]).round(13)
"""The unit vector of each whole degree, as 360 rows of x and y. Row 0 points right, and row 90 down."""
MOVES = np.array([(0.0, -1.0), (0.0, 1.0), (-1.0, 0.0), (1.0, 0.0)])
"""The four moves on a grid, as rows of x and y: up, down, left and right. y increases downwards."""
MAX_SYMBOLS = 2**15  # symbols are stored in 16 bits


def read_only(values: Array) -> Array:
    """A read-only copy, so that a mod's operator cannot change the genome spec that it is given."""
    copy = np.array(values, float, order="C")
    copy.flags.writeable = False
    return copy


@dataclass(frozen=True, eq=False)
class GenomeSpec:
    """A genome spec says how many genes a task's genomes have, and which values they can take.

    A task has its spec as `task.kind`, and each crossover and mutation is given it. `GenomeSpec(10, 10, symbols=2)`
    describes ten bits, and `GenomeSpec(5, 5, low=-1, high=1)` five real numbers.
    """

    length: int
    """The number of genes in a founder."""
    longest: int
    """The maximum number of genes in a genome."""
    symbols: int = 0
    """If above 0, each gene is a *symbol*: a whole number from 0 to `symbols - 1`. If 0, genes are real numbers."""
    low: float = 0.0
    """The minimum of a real gene."""
    high: float = 1.0
    """The maximum of a real gene."""
    grows: bool = False
    """Whether a genome that runs out of genes during its trial gains random ones, up to `longest`.

    The task must then measure `steps`, the number of genes that each genome used.
    """
    steps: Array | None = None
    """If each symbol stands for a direction: a row for each symbol, with the x and y of its step."""
    shortest: int = 0
    """The minimum number of genes in a genome."""
    side: int = 0
    """If above 0, each symbol stands for a pair of whole numbers below `side`, as `first * side + second`."""

    def __post_init__(self) -> None:
        if not 0 <= self.shortest <= self.length <= self.longest:
            raise ValueError("a GenomeSpec needs 0 <= shortest <= length <= longest")
        if not (0 <= self.symbols <= MAX_SYMBOLS and -math.inf < self.low <= self.high < math.inf):
            raise ValueError(f"a GenomeSpec needs 0 to {MAX_SYMBOLS:,} symbols, and a finite low <= high")
        if self.steps is not None:
            object.__setattr__(self, "steps", read_only(self.steps))

    @cached_property
    def limits(self) -> Array:
        """Two rows: each gene's minimum, and each gene's maximum. The last column also applies to all later genes."""
        return read_only(np.array(self.bounds[1:])[:, None])

    @property
    def fewest(self) -> int:
        """The minimum number of genes in a genome that is to be tried: `shortest`, but 0 only if it grows."""
        return max(self.shortest, int(not self.grows))

    @property
    def dtype(self) -> type:
        """The NumPy type of the genes: `int16` for symbols, and `float64` for real numbers."""
        return np.int16 if self.symbols else np.float64

    @property
    def bounds(self) -> tuple[int, float, float]:
        """The number of symbols, the minimum of a gene and its maximum."""
        return (self.symbols, 0.0, self.symbols - 1.0) if self.symbols else (0, self.low, self.high)

    def founders(self, count: int, random: np.random.Generator) -> "GenomeBatch":
        """Make `count` genomes of `length` random genes each."""
        genomes = GenomeBatch(np.empty((count, 0), self.dtype), np.zeros(count, np.int64), new_key(random))
        return genomes.take(np.arange(count), self, np.full(count, self.length))

    def problem(self, genes: Array) -> str | None:
        """Say why these numbers are not a valid genome, or return None if they are one."""
        symbols, low, high = self.bounds
        if not (0 if self.grows else 1) <= len(genes) <= self.longest:
            return f"it has {counted(len(genes), 'gene')}, but it should have from 1 to {self.longest:,}"
        if ((genes < low) | (genes > high)).any() or (symbols and (genes % 1).any()):
            return f"each gene should be a {'whole ' if symbols else ''}number from {low:g} to {high:g}"
        return None


class GenomeBatch(NamedTuple):
    """A genome batch holds several genomes, usually a whole generation, in two arrays.

    Genome `i` is `genes[i, :lengths[i]]`. Whatever follows in its row means nothing.
    """

    genes: Array
    """A two-dimensional array with a row for each genome."""
    lengths: Array
    """The number of genes in each genome."""
    key: int = 0
    """The key of the random stream from which a genome that grows draws its further genes."""

    def take(self, rows: Array, spec: GenomeSpec, lengths: Array | None = None) -> "GenomeBatch":
        """Copy the genomes in these rows, which may repeat, into a new batch.

        If `lengths` is given, each copy is cut to its length or extended with random genes.
        """
        lengths = self.lengths[rows] if lengths is None else lengths.astype(np.int64)
        genes = np.zeros((len(rows), lengths.max(initial=0)), self.genes.dtype)
        _copy_rows(self.genes, self.lengths, self.key, *spec.bounds, rows.astype(np.int64), lengths, genes)
        return GenomeBatch(genes, lengths)

    def check(self, spec: GenomeSpec, count: int) -> None:
        """Raise ValueError unless the batch has `count` genomes whose types, lengths and symbols fit the spec.

        Kernels use genes and lengths as indices without checking them.
        """
        genes, lengths = self.genes, self.lengths
        if genes.ndim != 2 or genes.dtype != spec.dtype or (len(genes),) != lengths.shape or len(genes) != count:
            raise ValueError(f"{count} genomes were wanted, but there is an array of shape {genes.shape}")
        if lengths.dtype != np.int64 or _greatest(lengths.view(np.uint64)) > min(genes.shape[1], spec.longest):
            raise ValueError(f"a genome is longer than the maximum of {spec.longest:,} genes, or than its row")
        if spec.symbols and _greatest(genes.view(np.uint16).ravel()) >= spec.symbols:
            raise ValueError(f"a gene is outside 0 to {spec.symbols - 1}")

    def check_rows(self, spec: GenomeSpec, count: int) -> None:
        """As `check`, but let a genome be longer than the spec allows, as one from before a change of settings may."""
        self.check(GenomeSpec(0, self.genes.shape[-1], spec.symbols), count)

    def widened(self, width: int) -> "GenomeBatch":
        """The same genomes, in rows with room for at least `width` genes. It is this batch if that has room already."""
        if width <= self.genes.shape[1]:
            return self
        genes = np.zeros((len(self.genes), width), self.genes.dtype)
        genes[:, : self.genes.shape[1]] = self.genes
        return GenomeBatch(genes, self.lengths, self.key)

    def headed_by(self, others: "GenomeBatch") -> "GenomeBatch":
        """A batch with `others` in place of the first genomes. This batch's arrays may be overwritten."""
        genomes, (count, width) = self.widened(others.genes.shape[1]), others.genes.shape
        genomes.genes[:count, :width], genomes.lengths[:count] = others.genes, others.lengths
        return genomes


def new_key(random: np.random.Generator) -> int:
    """Draw a key for a random stream, as `ecosim.kernels.uniform` takes it, from a NumPy generator."""
    return int(random.bit_generator.random_raw() >> 1)


@subroutine
def random_gene(key: int, genome: int, place: int, symbols: int, low: float, high: float) -> float:
    draw = uniform(key, genome, place)
    return float(int(draw * symbols)) if symbols else low + (high - low) * draw


@no_allocation
def _greatest(values: Array) -> Any:
    """The maximum of some unsigned numbers, or 0 if there are none.

    NumPy's `max` takes several times as long to call.
    """
    greatest = values.dtype.type(0)
    for index in span(0, len(values)):
        greatest = max(greatest, values[index])
    return greatest


@no_allocation
def _copy_rows(
    genes: Array,
    old_lengths: Array,
    key: int,
    symbols: int,
    low: float,
    high: float,
    rows: Array,
    lengths: Array,
    out: Array,
) -> None:
    for index, row in enumerate(rows):
        source, copy = genes[row], out[index]
        for place in range(min(old_lengths[row], lengths[index])):
            copy[place] = source[place]
        for place in range(old_lengths[row], lengths[index]):
            copy[place] = random_gene(key, row, place, symbols, low, high)
