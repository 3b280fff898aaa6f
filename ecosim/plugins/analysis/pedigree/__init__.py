"""With `--out`, the pedigree records every organism's parents, tick and place of birth and of death, cause of death and
genes, and saves them at intervals.

A row is written when the organism dies, or when the run ends. Nothing here is part of the world's state.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np

import ecosim
from ecosim import AlleleGene, Body, Genome, Life, setting
from ecosim.kernels import Array
from ecosim.plugins.analysis.pedigree.births import BirthRecords, Litter

if TYPE_CHECKING:
    from ecosim.plugins.analysis.pedigree.parquet import PedigreeFile

UNKNOWN = -1
# If the process is killed, the deaths of at most this many ticks are lost.
MAX_TICKS_WAITING = 1_000
ANCESTRY_FIELDS = ("first_parent", "second_parent", "generation")
# Each prefab's genes, and whether each is a "number", an "array" or has named "alleles".
Genes = dict[str, dict[str, str]]


class Pedigree:
    """The pedigree listens to births and deaths, and passes each organism's row to the file."""

    def __init__(self, world: ecosim.World, file: "PedigreeFile") -> None:
        self.file = file
        self.use_world(world)
        self.births = BirthRecords([self.already_alive(prefab) for prefab in self.genomes])
        self.newest = int(self.living().max(initial=0))
        self.last_dead = np.empty(0, np.int64)
        self.written_at = world.tick

    def use_world(self, world: ecosim.World) -> None:
        self.world = world
        self.genomes = {genome.prefab: genome for genome in world.columns(Genome)}
        self.lives = {life.prefab: life for life in world.columns(Life)}
        self.bodies = {body.prefab: body for body in world.columns(Body)}

    def follow(self, world: ecosim.World, genes: Genes) -> None:
        """A change of settings gives the run another world, which may have other prefabs and genes."""
        if genes != self.file.genes:
            for prefab in sorted(self.genomes.keys() - genes.keys()):
                self.add(prefab, np.arange(len(self.genomes[prefab].ids)), world.tick, "removed")
            self.file.flush(self.births)
            self.file.change_genes(genes)
        known, newest = set(self.genomes), self.newest
        self.use_world(world)
        # No listener hears of those that are spawned during the change, or of a prefab that it gives a genome.
        for prefab, genome in self.genomes.items():
            if len(rows := np.flatnonzero(genome.ids > (newest if prefab in known else 0))):
                self.add_litter(prefab, rows, 0)

    def living(self) -> Array:
        return np.concatenate([np.empty(0, np.int64), *(genome.ids for genome in self.genomes.values())])

    def already_alive(self, prefab: str) -> Litter:
        """Those alive when the pedigree begins. Only at tick 0 are they still where they were born."""
        ids = self.genomes[prefab].ids.copy()
        place = np.nan if self.world.tick else self.places(prefab, np.arange(len(ids)))
        return Litter(ids, self.birth_ticks(prefab), place)

    def places(self, prefab: str, rows: Array) -> Array:
        return self.bodies[prefab].position[rows] if prefab in self.bodies else np.full((len(rows), 2), np.nan)

    def birth_ticks(self, prefab: str) -> Array:
        """The ticks of birth of those alive when the pedigree begins. In a resumed run these come from their ages."""
        tick = self.world.tick
        # In a world where nothing advances it, every age stays 0.
        if prefab in self.lives and self.lives[prefab].age.any():
            return np.maximum(tick - np.rint(self.lives[prefab].age / self.world.dt), 0).astype(np.int64)
        return np.full(len(self.genomes[prefab].ids), UNKNOWN if tick else 0)

    def note_births(self, prefab: str, rows: Array) -> None:
        ids = self.genomes[prefab].ids
        originals = None if prefab in self.lives else self.world.hatched_from
        self.add_litter(prefab, rows, 0 if originals is None else ids[originals])

    def add_litter(self, prefab: str, rows: Array, parents: Array | int) -> None:
        ids = self.genomes[prefab].ids[rows]
        self.births.litters.append(Litter(ids, self.world.tick, self.places(prefab, rows), parents))
        self.newest = max(self.newest, int(ids.max()))

    def note_deaths(self, prefab: str, rows: Array, cause: str) -> None:
        self.flush_if_due()
        self.last_dead = self.genomes[prefab].ids[rows]
        self.add(prefab, rows, self.world.tick, cause)

    def add(self, prefab: str, rows: Array, died: int | None, cause: str | None) -> None:
        genome = self.genomes[prefab]
        columns = {"id": genome.ids[rows]}
        places = np.full((len(rows), 2), np.nan) if died is None else self.places(prefab, rows)
        columns["died.x"], columns["died.y"] = places[:, 0], places[:, 1]
        for name in ANCESTRY_FIELDS if prefab in self.lives else ():
            columns[name] = getattr(self.lives[prefab], name)[rows]
        for name, kind in self.file.genes[prefab].items():
            columns[f"genome.{name}"] = genome[name][rows]
            if kind == "alleles":
                columns[f"genotype.{name}"] = self.world.genotypes(prefab, name, rows)
        self.file.add(prefab, died, cause, columns)

    def flush_if_due(self) -> None:
        if self.file.is_full or self.world.tick - self.written_at >= MAX_TICKS_WAITING:
            self.written_at = self.world.tick
            self.file.flush(self.births)
            self.births = BirthRecords([self.births.of(self.living())])

    def close(self) -> None:
        with closing(self.file):
            for prefab, genome in self.genomes.items():
                # A run that is broken off may have announced a death without carrying it out.
                rows = np.flatnonzero(~np.isin(genome.ids, self.last_dead))
                self.add(prefab, rows, None, None)
            self.file.flush(self.births)


def plugin(
    app: ecosim.App,
    arrays: Annotated[
        bool, setting("Whether the pedigree includes genes that are arrays, such as a brain's weights")
    ] = True,
) -> None:
    writing: list[Pedigree] = []

    def note_births(prefab: str, rows: Array) -> None:
        for pedigree in writing:
            pedigree.note_births(prefab, rows)

    def note_deaths(prefab: str, rows: Array, cause: str) -> None:
        for pedigree in writing:
            pedigree.note_deaths(prefab, rows, cause)

    def genes_of(world: ecosim.World) -> Genes:
        return {
            prefab: {
                name: "alleles" if isinstance(gene, AlleleGene) else "array" if gene.length else "number"
                for name, gene in world.genes(prefab).items()
                if arrays or not gene.length
            }
            for prefab in (genome.prefab for genome in world.columns(Genome))
        }

    def listen(app: ecosim.App) -> None:
        app.on_birth(note_births)
        app.on_death(note_deaths)
        for pedigree in writing:
            pedigree.follow(app.world, genes_of(app.world))

    @contextmanager
    def write(world: ecosim.World, folder: Path) -> Iterator[Callable[[ecosim.App], None]]:
        if not world.columns(Genome):
            yield lambda app: None
            return
        from ecosim.plugins.analysis.pedigree.parquet import PedigreeFile

        with closing(Pedigree(world, PedigreeFile(folder / "pedigree.parquet", genes_of(world)))) as pedigree:
            writing.append(pedigree)
            try:
                yield listen
            finally:
                writing.remove(pedigree)

    listen(app)
    app.add_output(write, files=["pedigree.parquet", "pedigree.arrows"])
    app.without_dials("*")
