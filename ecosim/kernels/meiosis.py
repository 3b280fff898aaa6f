"""Where the crossovers of a gamete fall.

A gamete is made from two strands, 0 and 1. It begins on either, and changes over at each crossover. Its crossovers
depend only on the chromosome's key and the gamete's number, so each gene of a chromosome finds the same ones, and
ancestry can work them out long after the birth.
"""

from ecosim.compiler.kernel import subroutine
from ecosim.kernels.rng import gap, uniform

Stretch = tuple[int, int, int]
"""A part of a gamete with no crossover in it: its strand, the site just after its end, and its number."""


@subroutine
def gamete_number(child: int, copy: int) -> int:
    """The number of the gamete that became this copy, 0 or 1, of a child's genome. A haploid has only copy 0."""
    return 2 * child + copy


@subroutine
def first_stretch(key: int, spacing: float, gamete: int) -> Stretch:
    """The stretch of a gamete that begins at site 0. `key` and `spacing` are those of the `ecosim.Chromosome`."""
    return int(uniform(key, gamete, 0) >= 0.5), 1 + gap(key, gamete, 1, spacing), 1


@subroutine
def stretch_at(key: int, spacing: float, gamete: int, earlier: Stretch, site: int) -> Stretch:
    """The stretch of a gamete that holds `site`, given any stretch that does not begin after that site."""
    strand, end, number = earlier
    while end <= site:
        strand, end, number = 1 - strand, end + 1 + gap(key, gamete, number + 1, spacing), number + 1
    return strand, end, number
