"""The "neat" strategy, after Stanley and Miikkulainen (2002): species, fitness sharing and stagnation.

`ecosim/kernels/network_growth.py` has the other half of NEAT, the operators that grow a network.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

import ecosim
from ecosim import setting
from ecosim.genetics import crossover, selection
from ecosim.genetics.classic import Classic, Crossover, Mutation
from ecosim.genetics.genomes import GenomeBatch
from ecosim.genetics.networks import is_growing_network
from ecosim.genetics.task_and_strategy import Results
from ecosim.kernels import Array, compare_networks, kernel, subroutine

# The factor by which the threshold of distance changes in a generation that has too many species, or too few.
THRESHOLD_FACTOR = 1.1
SMALLEST_THRESHOLD = 1e-4
# There are never more species than this many times the wanted number, which bounds the cost of sorting genomes.
MAX_EXCESS = 4
# A species with at least this many members carries its fittest over unchanged.
MEMBERS_FOR_AN_ELITE = 5
# This many of the fittest species breed even if they are stagnant.
PROTECTED_SPECIES = 2


class NeatSettings(ecosim.Settings):
    """These are the settings of `[evolve.neat]`."""

    species: Annotated[int, setting("Number of species to aim for", min=1, max=200)] = 10
    survival: Annotated[
        float, setting("Share of each species, from its fittest down, that can be parents", min=0, max=1)
    ] = 0.2
    crossover_chance: Annotated[float, setting("Probability that a child has two parents", min=0, max=1)] = 0.75
    stagnation: Annotated[
        int, setting("Generations without a better genome after which a species dies out, or 0 for never", min=0)
    ] = 15
    weight_factor: Annotated[
        float,
        setting(
            "In the distance between two networks that grow, how many unshared links count as much as a mean "
            "difference of 1 between their weights",
            min=0,
            max=1000,
        ),
    ] = 3.0


@subroutine
def _sequence_distance(one: Array, other: Array, has_symbols: bool, limits: Array) -> float:
    """The mean difference between genes, as a share of their range. Unequal symbols and unmatched genes count as 1."""
    total = float(abs(len(one) - len(other)))
    for gene in range(min(len(one), len(other))):
        if has_symbols:
            total += one[gene] != other[gene]
        elif one[gene] != other[gene]:
            column = min(gene, limits.shape[1] - 1)
            total += min(abs(one[gene] - other[gene]) / (limits[1, column] - limits[0, column]), 1.0)
    return total / max(len(one), len(other), 1)


@kernel
def speciate(
    genes: Array,
    lengths: Array,
    known: int,
    most: int,
    threshold: float,
    is_network: bool,
    weight_factor: float,
    has_symbols: bool,
    limits: Array,
) -> tuple[Array, Array]:
    """Return each genome's species, and its distance from the genome that represents that species.

    The first `known` rows represent the species so far, and are left out of the result. A genome joins the nearest
    species within the threshold. Otherwise it founds one, unless there are `most` already.
    """
    representatives, count = np.arange(max(most, known)), known
    species, distances = np.zeros(len(genes), np.int64), np.full(len(genes), np.inf)
    for row in range(known, len(genes)):
        for each in range(count):
            one, other = genes[row, : lengths[row]], genes[representatives[each], : lengths[representatives[each]]]
            if is_network:
                unshared, difference = compare_networks(one, other)
                distance = unshared + weight_factor * difference
            else:
                distance = _sequence_distance(one, other, has_symbols, limits)
            if distance < distances[row]:
                species[row], distances[row] = each, distance
        if not count or (distances[row] > threshold and count < most):
            species[row], distances[row], representatives[count] = count, 0.0, row
            count += 1
    return species[known:], distances[known:]


class Neat(Classic):
    """This strategy breeds within species of similar genomes. A world chooses it with `evolve.strategy = "neat"`.

    A species gets children in proportion to its *mean* fitness, which is called fitness sharing. A new kind of genome
    therefore competes only with its like while it is being refined, and no species takes over by numbers alone.
    The first parent that `cross` is given is always the fitter.
    """

    transient = (*Classic.transient, "settings")

    def __init__(
        self, settings: NeatSettings, cross: Crossover, mutations: Sequence[Mutation], immigrants: int = 0
    ) -> None:
        super().__init__(selection.roulette, cross, mutations, 0, immigrants)
        self.settings = settings
        # The latest generation's rows, by species and then from the fittest down, and the size of each species.
        self.members, self.sizes = np.empty(0, np.int64), np.empty(0, np.int64)
        # Each species' claim to children.
        self.shares = np.empty(0)
        self.forget()

    def forget(self) -> None:
        """Drop the species, so that the next generation is sorted into new ones."""
        # For each species: the genes and length of its fittest member, its best fitness ever, and the age of that.
        self.representatives: tuple[Array, Array] | None = None
        self.records, self.ages, self.threshold = np.empty(0), np.empty(0, np.int64), 0.0

    @property
    def species_count(self) -> int:
        """How many species the latest generation had."""
        return len(self.sizes)

    def resumed(self) -> None:
        """Check the species that a replay has restored."""
        super().resumed()
        if self.representatives is not None:
            GenomeBatch(*self.representatives).check_rows(self.task.kind, len(self.records))
        fits = self.ages.shape == self.records.shape and self.shares.shape == self.sizes.shape
        is_whole = np.array_equal(np.sort(self.members), np.arange(len(self.fitness)))
        if not (fits and is_whole and self.sizes.sum() == len(self.members) and (self.sizes > 0).all()):
            raise ValueError("the species do not fit the parents")

    def tell(self, results: Results) -> None:
        """Sort the generation into species, and work out each one's share of the children."""
        super().tell(results)
        genomes, fitness = results.brood, results.fitness
        numbers, species, self.sizes = np.unique(self._species_of(genomes), return_inverse=True, return_counts=True)
        self.members = np.lexsort((-fitness, species))
        leaders = self.members[self._starts()]
        self.representatives = genomes.genes[leaders], genomes.lengths[leaders]
        self._note_records(numbers, fitness[leaders])
        if excess := len(numbers) - self.settings.species:
            factor = THRESHOLD_FACTOR if excess > 0 else 1 / THRESHOLD_FACTOR
            self.threshold = max(self.threshold * factor, SMALLEST_THRESHOLD)
        # Fitness is counted from the lowest, and halved so that the difference of two huge ones stays finite.
        lowest = min(fitness[np.isfinite(fitness)].tolist(), default=0.0)
        self.shares = np.bincount(species, np.maximum(fitness / 2 - lowest / 2, 0)) / self.sizes
        if self.settings.stagnation and not self.task.is_noisy:
            is_stagnant = self.ages >= self.settings.stagnation
            is_stagnant[np.argsort(-self.records, kind="stable")[:PROTECTED_SPECIES]] = False
            self.shares[is_stagnant] = -np.inf
        self.elites = len(self._elite_rows())

    def _starts(self) -> Array:
        return self.sizes.cumsum() - self.sizes

    def _elite_rows(self) -> Array:
        return self.members[self._starts()[(self.sizes >= MEMBERS_FOR_AN_ELITE) & (self.shares > -np.inf)]]

    def _species_of(self, genomes: GenomeBatch) -> Array:
        """The species that there are so far keep their numbers, and new ones follow."""
        spec, most = self.task.kind, MAX_EXCESS * self.settings.species
        measure = is_growing_network(spec), self.settings.weight_factor, bool(spec.symbols), spec.limits
        if self.representatives is None:
            # Genomes have no natural scale of distance, so the first threshold is the founders' usual distance.
            _, distances = speciate(genomes.genes, genomes.lengths, 0, 1, 0.0, *measure)
            self.threshold = max(float(np.median(distances)), SMALLEST_THRESHOLD)
            genes, lengths = genomes.genes, genomes.lengths
        else:
            known = GenomeBatch(*self.representatives).widened(genomes.genes.shape[1])
            genes = np.concatenate([known.genes, genomes.widened(known.genes.shape[1]).genes])
            lengths = np.concatenate([known.lengths, genomes.lengths])
        return speciate(genes, lengths, len(self.records), most, self.threshold, *measure)[0]

    def _note_records(self, numbers: Array, best: Array) -> None:
        """`numbers` are those of the species that have members, and `best` is the highest fitness in each."""
        old = numbers[numbers < len(self.records)]
        records, ages = np.full(len(numbers), -np.inf), np.zeros(len(numbers), np.int64)
        records[: len(old)], ages[: len(old)] = self.records[old], self.ages[old] + 1
        self.records, self.ages = np.maximum(records, best), np.where(best > records, 0, ages)

    def choose_parents(self, count: int, random: np.random.Generator) -> tuple[Array, Array | None]:
        """Draw a species for each child, and then its parents from the fittest of that species."""
        species = self.select(self.shares, count, random)
        pools = np.maximum(np.ceil(self.settings.survival * self.sizes), 1)[species]
        places = self._starts()[species] + (random.random((2, count)) * pools).astype(np.int64)
        if self.cross is crossover.none:
            return self.members[places[0]], None
        places[1] = np.where(random.random(count) < self.settings.crossover_chance, places[1], places[0])
        return self.members[places.min(axis=0)], self.members[places.max(axis=0)]

    def choose_elites(self, count: int, random: np.random.Generator) -> Array:
        """The fittest genome of each species that is large enough, and not stagnant."""
        return self._elite_rows()[:count]

    def _name_parents(self, first: Array, second: Array | None, elites: Array, newcomers: int) -> None:
        super()._name_parents(first, second, elites, newcomers)
        assert self.parent_ids is not None
        self.parent_ids[self.parent_ids[:, 0] == self.parent_ids[:, 1], 1] = 0
