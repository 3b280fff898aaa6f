"""The ancestry as plain arrays: who was born to whom, and which parts of their genomes the living have inherited."""

from typing import NamedTuple

import numpy as np

from ecosim.kernels import Array

# The columns of `Genealogy.births`.
ID, FIRST_PARENT, SECOND_PARENT, TICK, SPECIES = range(5)
# The columns of `Genealogy.edges`.
LEFT, RIGHT, CHILD, PARENT = range(4)
# No world file can give a chromosome as many. Beyond them, a number could overflow or a simplification never end.
MAX_SITES, MAX_CROSSOVERS = 10**13, 10**5


class Species(NamedTuple):
    """How the organisms of one prefab inherit. Each chromosome is its name, sites, recombination and key."""

    prefab: str
    ploidy: int
    chromosomes: tuple[tuple[str, int, float, int], ...]

    @property
    def length(self) -> int:
        """The number of sites, with the chromosomes end to end."""
        return sum(sites for _, sites, _, _ in self.chromosomes)


class Genealogy(NamedTuple):
    """A row for each organism, with parents before their children, and edges between their genomes.

    A node is one copy of a genome, and has the number `2 * row + copy`. An edge says that the node `CHILD` has the
    sites from `LEFT` up to `RIGHT` from its ancestor `PARENT`. The edges are in the order that tskit asks for.

    Only the first `simplified` rows have edges. The crossovers of the others have not been worked out yet.
    """

    species: list[Species]
    births: Array
    places: Array
    simplified: int
    edges: Array

    def check(self) -> None:
        """Raise `ValueError` unless compiled code can safely follow it. It may have come from a damaged replay."""
        rows, edges = len(self.births), self.edges
        is_valid = (
            all(map(_is_possible, self.species))
            and (self.births.shape, self.places.shape) == ((rows, 5), (rows, 2))
            and edges.dtype == np.int64
            and edges.shape == (len(edges), 4)
            and 0 <= self.simplified <= rows
            and ((self.births[:, SPECIES] >= 0) & (self.births[:, SPECIES] < len(self.species))).all()
            and ((edges[:, PARENT] >= 0) & (edges[:, PARENT] < edges[:, CHILD])).all()
            and (edges[:, CHILD] < 2 * self.simplified).all()
        )
        if not is_valid:
            raise ValueError("its ancestry is damaged")


def _is_possible(species: Species) -> bool:
    return species.ploidy in (1, 2) and all(
        0 < sites <= MAX_SITES and 0 <= recombination <= 0.5 and (sites - 1) * recombination <= MAX_CROSSOVERS
        for _, sites, recombination, _ in species.chromosomes
    )
