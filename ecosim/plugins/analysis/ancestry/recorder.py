"""Logging each birth during a run, and simplifying the log whenever it has grown long."""

from typing import Any

import numpy as np

import ecosim
from ecosim import Body, Context, Genome, Life, shared
from ecosim.kernels import Array
from ecosim.plugins.analysis.ancestry.genealogy import ID, SPECIES, TICK, Genealogy, Species
from ecosim.plugins.analysis.ancestry.intervals import IdIndex
from ecosim.plugins.analysis.ancestry.simplifier import simplify

# A simplification goes over all the edges again, and is slowest for the last few generations. So the next is due once
# there have been as many births as there are edges, and this many for each living organism, and at least the minimum.
BIRTHS_PER_ORGANISM, MIN_BIRTHS = 8, 4_096
# The name of the one site that stands for the genome of a species with no chromosome.
MARKER = "marker"


def prefabs_followed(world: ecosim.World) -> list[str]:
    """A genetic algorithm breeds from the dead, whom simplifying has dropped, so its prefabs are left out."""
    return [genome.prefab for genome, _ in world.columns(Genome, Life) if not world.is_managed(genome.prefab)]


def living_ids(world: ecosim.World) -> Array:
    ids = (world.columns_of(prefab, Genome).ids for prefab in prefabs_followed(world))
    return np.concatenate([np.empty(0, np.int64), *ids])


class AncestryRecorder(ecosim.System, ecosim.Struct):
    """It holds the genealogy in its attributes, so a replay saves it and a change of settings keeps it."""

    transient = ("species_numbers",)
    leaps = True

    # The first `count` rows are in use. `Genealogy` describes them.
    births: Array = shared(np.empty((0, 5), np.int64))
    places: Array = shared(np.empty((0, 2)))
    count: int = shared(0)
    # The count at which the alarm calls `process`.
    due: int = shared(0)
    next_run: ecosim.Alarm = shared(ecosim.Alarm)
    # For each of `prefabs_followed`, its place in `species`. That list keeps prefabs that have left the world.
    species_numbers: Array = shared(np.empty(0, np.int64))

    def __init__(self) -> None:
        self.next_run = ecosim.Alarm()
        self.species: list[Any] = []
        self.simplified, self.edges = 0, np.empty((0, 4), np.int64)

    def add(self, prefab: int, life: Life, tick: int, x: float, y: float) -> None:
        row = self.count
        if row == len(self.births):
            self.reserve(row + 1)
        for column, value in enumerate((life.id, life.first_parent, life.second_parent, tick)):
            self.births[row, column] = value
        self.births[row, SPECIES], self.places[row, 0], self.places[row, 1] = self.species_numbers[prefab], x, y
        self.count += 1
        if self.count >= self.due:
            self.next_run.tick = 0

    @ecosim.in_python
    def reserve(self, count: int) -> None:
        if count > len(self.births):
            old = self.genealogy()
            capacity = max(count, self.due) * 9 // 8
            self.births, self.places = np.zeros((capacity, 5), np.int64), np.zeros((capacity, 2))
            self.births[: self.count], self.places[: self.count] = old.births, old.places

    def genealogy(self) -> Genealogy:
        species = [Species(*each) for each in self.species]
        return Genealogy(species, self.births[: self.count], self.places[: self.count], self.simplified, self.edges)

    def simplified_genealogy(self) -> Genealogy:
        return simplify(self.genealogy(), living_ids(self.world))

    def process(self, dt: float) -> None:
        if self.count >= self.due:
            self._simplify()
        self.next_run.tick = ecosim.NEVER

    def _simplify(self) -> None:
        _, births, places, self.simplified, self.edges = self.simplified_genealogy()
        self.count = len(births)
        self.births[: self.count], self.places[: self.count] = births, places
        living = len(living_ids(self.world))
        self.due = self.count + max(len(self.edges) + BIRTHS_PER_ORGANISM * living, MIN_BIRTHS)

    def build(self) -> None:
        self._follow_world()

    def resumed(self) -> None:
        if not 0 <= self.count <= min(len(self.births), len(self.places)) == len(self.births):
            raise ValueError("its ancestry is damaged")
        self.genealogy().check()
        self._follow_world()

    def _follow_world(self) -> None:
        """Take note of the world's species, which other settings or another seed may have changed."""
        known = {each.prefab: each for each in self.genealogy().species}
        present = {prefab: self._describe(prefab, known.get(prefab)) for prefab in prefabs_followed(self.world)}
        species = known | present
        self.species_numbers = np.array([[*species].index(prefab) for prefab in present], np.int64)
        if species != known:
            if self.count:
                self._simplify()  # the births so far had their crossovers by the old rules
            self.species = [tuple(each) for each in species.values()]
            self._add_unknown_as_founders()

    def _describe(self, prefab: str, known: Species | None) -> Species:
        chromosomes = tuple(
            (each.name, each.sites, each.recombination, each.key) for each in self.world.chromosomes(prefab)
        )
        marker = known.chromosomes if known else ((MARKER, 1, 0.0, self.world.key_for(prefab)),)
        return Species(prefab, self.world.ploidy(prefab), chromosomes or marker)

    def _add_unknown_as_founders(self) -> None:
        """Begin with those that are alive already, if ancestry has been switched on during a run."""
        index = IdIndex(self.births[: self.count, ID])
        for number, prefab in zip(self.species_numbers, prefabs_followed(self.world), strict=True):
            ids = np.sort(self.world.columns_of(prefab, Genome).ids)
            ids = ids[index.rows_of(ids) < 0]
            self.reserve(self.count + len(ids))
            rows, self.count = slice(self.count, self.count + len(ids)), self.count + len(ids)
            self.births[rows], self.places[rows] = 0, np.nan
            self.births[rows, ID], self.births[rows, TICK], self.births[rows, SPECIES] = ids, self.world.tick, number


@ecosim.system
def log_birth(
    _genome: Genome, life: Life, body: Body | None, ctx: Context, recorder: AncestryRecorder, prefab: int
) -> None:
    if body is None:
        recorder.add(prefab, life, ctx.tick, np.nan, np.nan)
    else:
        recorder.add(prefab, life, ctx.tick, body.position.x, body.position.y)
