"""The `World` that plugins' Python code uses: `columns`, `spawn`, `despawn`, `move`, `stop`, the arena's size, the
clock and random numbers.
"""

import operator
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from itertools import groupby, pairwise
from types import MappingProxyType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError
from ecosim.compiler.dependencies import Dependencies, is_built_in
from ecosim.compiler.vector import Pair
from ecosim.ecs.allele_counts import count_alleles
from ecosim.ecs.births import SavedRuns, copy_fields, parent_rows
from ecosim.ecs.component import AnyComponent, fields_of
from ecosim.ecs.entities import PendingSpawn
from ecosim.ecs.gene_bank import GeneBank, Parents, gene_bank_of
from ecosim.ecs.genes.base import is_dna_column
from ecosim.ecs.genes.chromosomes import Chromosome
from ecosim.ecs.genes.genotypes import alleles_of, columns_for_genes, genotypes_of
from ecosim.ecs.genes.kinds import Gene
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.ecs.genes.saved_genes import saved_columns, saved_row
from ecosim.ecs.layers import Layers
from ecosim.ecs.neighbour_pairs import find_neighbours
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.totals import Ledger
from ecosim.ecs.world_state import WorldState
from ecosim.kernels import Array, Walls
from ecosim.kernels.walls import slide_all
from ecosim.protocols.saved_organism import SavedOrganism

# Handing work to a thread takes about as long as a kernel needs for a few thousand rows.
ROWS_PER_THREAD = 12_000
HOW_TO_CHANGE = 'To change a setting during a run, call ecosim.change(self.world, {"food.count": 10}) in a system.'


def _uses_a_generator(kernel: Callable[..., object], arguments: tuple[Any, ...]) -> bool:
    """Whether a kernel draws from a generator or from `numpy.random`, and so must run on one thread.

    Threads would race for a generator's numbers, and each thread has a `numpy.random` of its own.
    """
    return any(isinstance(each, np.random.Generator) for each in arguments) or Dependencies(kernel).draws_random_numbers


class World(WorldState):
    """The running world: its entities, its arena, its clock and its random numbers.

    A system class has it as `self.world`, a plugin as `app.world` and a script as `simulation.world`. Metrics, painters
    and the other hooks are given it too, but may only read it. Lengths are in tiles, and times in seconds.
    """

    layers: Layers
    """The layers by name; see `App.add_layer`. Each is a NumPy array with a value for each tile, indexed [x, y]."""
    ledger: Ledger
    """The energy that has been gained (+) or lost (-) so far, as `ledger[prefab][account]`.

    A system that changes `Energy.level` should add the amount to an account here, so that the ledger can explain it.
    """
    threads: int
    """How many threads the systems may use."""
    ending: str | None
    """The reason that was given to `stop`, or None."""
    founder_count: int
    """Within a system's `build`: how many founders, the entities that the world starts with, are about to be placed."""
    all_leap: bool
    """Whether every system has `leaps = True`; see `leap`."""

    @property
    def tick(self) -> int:
        """The number of the current tick: 0 before the run begins, and 1 during the first tick."""
        return self.clock.tick

    @tick.setter
    def tick(self, _: int) -> None:
        raise InputError("it assigned to world.tick, which only ecosim may change")

    @property
    def seed(self) -> int:
        """The seed of the run."""
        return self.streams.seed

    @property
    def leap(self) -> int:
        """How many ticks the running systems may cover in this one call.

        In a world whose time axis is a counter, a system can save time by simulating many ticks at once and then
        calling `leapt`. This is 1 unless every system has `leaps = True` and nothing records or watches each tick.
        """
        return self.clock.leap

    @property
    def generations(self) -> int:
        """How many generations have ended. It is the counter "generations", or 0 if no plugin has added that."""
        return self.counters.value("generations")

    @property
    def evaluations(self) -> int:
        """How many genomes have been tried in the generations that have ended. It is the counter "evaluations"."""
        return self.counters.value("evaluations")

    @property
    def generation_size(self) -> int:
        """How many genomes each generation tries, which is the step of the counter "evaluations", or else 0."""
        return self.counters["evaluations"].step if "evaluations" in self.counters else 0

    @property
    def max_entities(self) -> int:
        """The limit on how many entities exist at once. A plugin may lower it while it loads."""
        return self.entities.max_count

    @max_entities.setter
    def max_entities(self, limit: int) -> None:
        self.entities.max_count = limit

    @property
    def size(self) -> Pair:
        """The width and height of the arena, in tiles. A plugin may set it, but only while it loads."""
        return self._size

    @size.setter
    def size(self, size: Pair) -> None:
        if self.entities.is_defined:
            raise InputError(f"world.size can be assigned only while a plugin loads. {HOW_TO_CHANGE}")
        self._size = size

    @property
    def dt(self) -> float:
        """How many seconds of simulated time one tick lasts."""
        return self.clock.dt

    @dt.setter
    def dt(self, _: float) -> None:
        raise InputError(f"world.dt can only be read. {HOW_TO_CHANGE}")

    def columns(self, *components: type) -> list[Any]:
        """The fields of all entities that have these components, as NumPy arrays.

        ```python
        for body, energy in world.columns(Body, Energy):
            energy.level -= 0.1 * body.radius
        ```

        The list has an item for each prefab that has all the components: a tuple with a view of each component, or the
        view alone if you ask for only one. Each field of a view is an array with a row for each entity. A view also has
        `ids`, the name of its `prefab`, and `rows_of(ids)`, which gives the row of each id, or -1.

        Rows move between systems, so remember ids, and never rows or the arrays.
        """
        return self.entities.queries[components]

    def columns_of(self, prefab: str, *components: type) -> Any:
        """Like `columns`, but it gives only the item of this prefab, and not a list."""
        if (found := self.entities.queries.by_prefab.get(query := (prefab, components))) is None:
            if missing := [each for each in components if each not in self.entities.table(prefab).prefab.components]:
                raise InputError(f"the prefab '{prefab}' has no {missing[0].__name__}")
            found = next(each for each in self.columns(*components) if next(iter(each)).prefab == prefab)
            self.entities.queries.by_prefab[query] = found
        return found

    def population(self, prefab: str) -> dict[str, Array]:
        """A copy of every field of a prefab's entities, in order of id. See `Simulation.population`."""
        table = self.entities.table(prefab)
        order = np.argsort(table.columns["ids"])
        columns = {"id": table.columns["ids"][order]}
        for name, field in table.prefab.fields.items():
            if is_dna_column(name):
                continue
            cells = table.columns[name][order]
            if field.length:
                columns |= {f"{name}.{index}": cells[:, index].copy() for index in range(field.length)}
            elif field.shape:
                columns |= {f"{name}.x": cells[:, 0].copy(), f"{name}.y": cells[:, 1].copy()}
            else:
                columns[name] = cells
        for name, gene in table.prefab.genes.items():
            if isinstance(gene, AlleleGene):
                columns[f"genotype.{name}"] = genotypes_of(table, name, order)
        return columns

    def get(self, entity: int, component: type[AnyComponent]) -> AnyComponent:
        """One component of the entity with this id, to read or write. It raises `NoSuchEntityError` for the dead."""
        table = self.entities.table_of(entity := operator.index(entity))
        if component not in table.prefab.components:
            fields_of(component)
            raise InputError(f"entity {entity}, of the prefab '{table.prefab.name}', has no {component.__name__}")
        return cast(AnyComponent, self.entities.row_type(table, component)(entity))

    def exists(self, entity: int) -> bool:
        """Whether the entity with this id is alive. One that is despawned exists until the running system returns."""
        return any(table.holds(int(entity)) for table in self.entities.tables.values())

    def genes(self, prefab: str) -> Mapping[str, Gene]:
        """The genes of a prefab, by name.

        Each is a `NumberGene`, an `AlleleGene`, a `PolygenicGene` or a `NetworkGene`. All have `min`, `max`, `mutation`
        (the size of one mutation) and `length` (how many numbers the gene holds if it is an array, or else None).
        """
        return MappingProxyType(self.entities.table(prefab).prefab.genes)

    def traits(self, prefab: str) -> Mapping[str, Gene]:
        """Like `genes`, but only the genes that are single numbers."""
        return MappingProxyType(self.entities.table(prefab).prefab.traits)

    def is_managed(self, prefab: str) -> bool:
        """Whether a plugin makes and removes all the organisms of a prefab itself, as a genetic algorithm does."""
        return prefab in self.managed

    def ploidy(self, prefab: str) -> int:
        """How many copies of each gene the organisms of a prefab have: 1 or 2."""
        return self.entities.table(prefab).prefab.ploidy

    def chromosomes(self, prefab: str) -> tuple[Chromosome, ...]:
        """The chromosomes of a prefab, in order of name."""
        return self.entities.table(prefab).loci.chromosomes

    def alleles(self, prefab: str, gene: str, rows: ArrayLike | slice = slice(None)) -> Array:
        """A copy of the alleles of a gene that has `alleles` or `loci`, indexed [row, copy, locus].

        Each is an index into the gene's `allele_names`. Copy 0 came from the first parent. `rows` picks some rows.
        """
        return alleles_of(self.entities.table(prefab), gene, rows)

    def genotypes(self, prefab: str, gene: str, rows: ArrayLike | slice = slice(None)) -> Array:
        """Like `alleles`, but a text for each row, such as "dark/light", for a gene with named alleles."""
        return genotypes_of(self.entities.table(prefab), gene, rows)

    def count_alleles(self, prefab: str, gene: str, rows: ArrayLike | slice = slice(None)) -> tuple[Array, int]:
        """How many copies there are of each allele, indexed [locus, allele], and how many loci are heterozygous.

        The second is a sum over the organisms. With many loci, this is far quicker than counting in `alleles`.
        """
        return count_alleles(self.entities.table(prefab), gene, rows)

    def unit(self, prefab: str, column: str) -> str:
        """The unit of one of a prefab's fields or genes. `column` is a name such as "body.radius" or "genome.speed"."""
        return self.entities.table(prefab).prefab.fields[column].unit

    def usual(self, prefab: str, column: str) -> Any:
        """The value that a prefab gives a field, such as "food.energy", when no gene or call of `spawn` sets it."""
        return self.entities.table(prefab).prefab.constants[column]

    def births(self, prefab: str) -> int:
        """How many entities of a prefab have been born so far, not counting the founders."""
        return self.entities.table(prefab).births if self.tick else 0

    def deaths(self, prefab: str) -> dict[str, int]:
        """How many entities of a prefab have died so far, by cause."""
        return dict(self.entities.table(prefab).deaths)

    @property
    def hatched_from(self) -> Array | None:
        """Within an `App.on_birth` listener: the row of each newborn's parent, or None if they were spawned."""
        return self.entities.hatched_from

    @property
    def refused_births(self) -> int:
        """How many births have not happened because of `max_entities`."""
        return self.entities.refused

    @property
    def directory(self) -> Array:
        """The array in which `ecosim.kernels.row_of` looks up ids."""
        return self.entities.index.slots

    @property
    def walls(self) -> Walls:
        """The obstacles, in the form that kernels such as `ecosim.kernels.slide` take."""
        return self._walls.of(self.entities.obstacle_tables, self._size)

    def spawn(
        self,
        prefab: str,
        count: int = 1,
        *,
        at: ArrayLike | None = None,
        within: tuple[float, float, float, float] | None = None,
        genes: Mapping[str, ArrayLike] | None = None,
        fields: Mapping[str, ArrayLike] | None = None,
        parents: Parents | None = None,
        saved: SavedOrganism | Sequence[SavedOrganism | None] | None = None,
    ) -> Array:
        """Create `count` entities of a prefab, and return their ids. They are born when the running system returns.

        ```python
        world.spawn("organism", 3, at=(25, 25), genes={"size": [1, 2, 3]}, fields={"energy.level": 50})
        ```

        `at`, each gene and each field is either one value for all, or one for each. Genes that you leave out are
        random, as for founders. With no `at`, each entity gets a random place that is clear of obstacles: anywhere in
        the arena, or `within` a rectangle of x, y, width and height.

        A gene with named alleles takes a genotype, such as "dark/light". One with many loci gets random alleles whose
        expected trait is the given number.

        With `parents` in place of `genes`, they are children, who inherit as those of `ctx.spawn_child` do.

        `saved` is a saved organism whose genes they all get, or a list with one or None for each. `genes` overrule it.

        If the births would exceed `max_entities`, none of them happens, and the run ends after this tick.
        """
        table = self.entities.table(prefab)
        if not self._has_room_for(count):
            return np.empty(0, np.int64)
        given = dict(fields) if fields else {}
        if genes:
            given |= columns_for_genes(table.prefab, genes)
        if at is not None:
            given[table.position or "position"] = at
        values = copy_fields(table, given, count)
        area = None
        if table.position and (table.prefab.scattered or within) and table.position not in values:
            x, y, width, height = map(float, within or (0, 0, *self.size))
            area = (x, y, width, height), self.walls
        if parents and (genes or np.shape(parents.ids) != (count, 2)):
            raise InputError(f"spawn takes parents only without genes, and their ids need the shape ({count}, 2)")
        bred = (parents._replace(ids=np.array(parents.ids)), self.key) if parents else None
        runs = self._saved_runs(prefab, count, saved, genes or ()) if saved else ()
        return self._queue_births(PendingSpawn(table, np.empty(count, np.int64), values, None, area, bred, runs))

    def _saved_runs(
        self, prefab: str, count: int, saved: SavedOrganism | Sequence[SavedOrganism | None], skip: Container[str]
    ) -> SavedRuns:
        each = [saved] * count if isinstance(saved, SavedOrganism) else saved
        if len(each) != count:
            raise InputError(f"saved needs one organism or {count}, but got {len(each)}")
        runs, stop, own = [], 0, self.entities.table(prefab).prefab
        for _, run in groupby(each, id):
            start, stop = stop, stop + len(list(run))
            if organism := each[start]:
                runs.append((start, stop, saved_columns(own, organism, self.brain_genes.get(prefab), skip)))
        return tuple(runs)

    def saved(self, entity: int) -> SavedOrganism:
        """A copy of the named genes and the brain of a living organism, as `spawn` takes it."""
        table = self.entities.table_of(entity)
        return saved_row(table, int(self.entities.index.row_of(entity)), self.brain_genes.get(table.prefab.name))

    def check_saved(self, prefab: str, organism: SavedOrganism, skip: Container[str] = ()) -> None:
        """Raise a `SettingError`, whose key is one of the organism's, unless `spawn` can make copies of it.

        The values of the genes that are named in `skip` are not checked.
        """
        saved_columns(self.entities.table(prefab).prefab, organism, self.brain_genes.get(prefab), skip)

    def gene_bank(self, prefab: str, earlier: GeneBank | None = None, keep: ArrayLike | None = None) -> GeneBank:
        """A copy of what the living of a prefab pass on, for `Parents`: their genes and their inherited groups.

        It also takes over from an `earlier` bank those whose ids are in `keep`. A bank is a dict of arrays, so a system
        can keep it as an attribute. It is empty if the prefab has nothing to pass on.
        """
        return gene_bank_of(self.entities.table(prefab), earlier, keep, self.birth_key)

    def hatch(self, parents: Any, rows: ArrayLike, *, fields: Mapping[str, ArrayLike] | None = None) -> Array:
        """Like `spawn`, but each newborn is a copy of a parent, genes included.

        `parents` is any view of their prefab from `columns`, and `rows` picks the parents from it, by row numbers or
        with a boolean mask. Each is copied as it is when the running system returns. Only the newborn's `Life` is new:
        it has age 0, the next generation, and that parent.
        """
        table = self.entities.table(parents.prefab)
        count = len(copied_rows := parent_rows(rows, table))
        if not self._has_room_for(count):
            return np.empty(0, np.int64)
        values = copy_fields(table, fields, count) if fields else {}
        return self._queue_births(PendingSpawn(table, np.empty(count, np.int64), values, copied_rows))

    def _queue_births(self, pending: PendingSpawn) -> Array:
        self.entities.index.claim_all(pending.ids)
        self.entities.newborn.append(pending)
        for column in pending.values if self.entities.queries.for_users else ():
            pending.table.exposed[pending.table.column_numbers[column]] = True
        return pending.ids.copy()

    def _has_room_for(self, births: int) -> bool:
        self.check_writeable()
        if operator.index(births) < 0:
            raise InputError(f"cannot spawn {births} entities")
        if self.entities.index.count + births > self.max_entities:
            self.refuse_births(births)
            return False
        return births > 0

    def despawn(self, ids: ArrayLike, cause: str = "removed") -> None:
        """Let the entities with these ids die when the running system returns.

        Deaths are counted by their `cause`. An entity that is despawned twice keeps its first cause.
        """
        dying = np.asarray(ids)
        if dying.size:
            self.check_writeable()
            if dying.dtype.kind not in "iu":
                raise TypeError(f"despawn takes ids, such as body.ids[mask], but got {dying.dtype} values")
            self.entities.dying.append((dying.astype(np.int64).ravel(), str(cause)))

    def reached(self, body: Any, steps: ArrayLike, rows: ArrayLike | slice = slice(None)) -> Array:
        """The positions to which `move` would take bodies, without moving them."""
        position = np.array(body.position[rows], ndmin=2)
        each = np.empty_like(position)
        each[:] = steps
        if not np.isfinite(each).all():  # an edge would hold it back, and so hide it
            row = np.flatnonzero(~np.isfinite(each).all(axis=1))[0]
            raise InputError(f"the step of entity {np.ravel(body.ids[rows])[row]} is {each[row]}, but should be finite")
        slide_all(self.walls, *self.size, position, np.array(body.radius[rows], ndmin=1), each)
        return position

    def move(self, body: Any, steps: ArrayLike, rows: ArrayLike | slice = slice(None)) -> None:
        """Move bodies by `steps`, as far as obstacles and the edges of the arena allow.

        `body` is a view of `Body` from `columns`, and `rows` picks some of its rows. `steps` is one (dx, dy) for all,
        or one for each. Writing to `body.position` instead would ignore the obstacles.
        """
        body.position[rows] = self.reached(body, steps, rows)

    def neighbours(
        self, points: ArrayLike, radius: float, *, among: ArrayLike | None = None, wrap: bool = False
    ) -> tuple[Array, Array, Array]:
        """Find every pair of points that are at most `radius` apart.

        It returns three arrays with an entry for each pair: the row in `points`, the row in `among`, and the vector
        from the first point to the second. With no `among`, the points find each other, but not themselves. With
        `wrap`, the opposite edges of the arena meet. More than 50 million pairs is an error.
        """
        return find_neighbours(points, radius, among, self.size if wrap else None)

    def run_system(self, system: SystemFunction) -> None:
        """Run a system function once, now. Call it only from a system's `build`, `start` or `retuned`.

        Births and deaths are carried out before and after it, so ask for columns again afterwards.
        """
        self.check_writeable()
        if not isinstance(system, SystemFunction):
            found = getattr(system, "__name__", type(system).__name__)
            raise InputError(f"run_system takes a function that is marked with @ecosim.system, not {found}")
        assert self.function_runner
        self.function_runner(system)

    def stop(self, reason: str) -> None:
        """End the run after this tick. The summary gives the `reason`."""
        self.request_stop(str(reason) or "a mod stopped it")

    def leapt(self, ticks: int, steps: int) -> None:
        """Report that this call covered `ticks` ticks, at most `leap`, in which all organisms took `steps` steps."""
        self.clock.leapt(ticks, steps)

    def end_generation(self, evaluations: int) -> None:
        """Count a generation as finished, in which `evaluations` genomes were tried."""
        if generations := self.counters.get("generations"):
            generations.add(1)
        if tried := self.counters.get("evaluations"):
            tried.add(evaluations)

    @property
    def random(self) -> np.random.Generator:
        """A NumPy generator for the running system. It depends only on the seed, the system's name and the tick."""
        return self.streams.generator(self.running, self.tick)

    @property
    def key(self) -> int:
        """The key of the running system's random stream in this tick, to give to `ecosim.kernels.uniform`."""
        return self.streams.key(self.running, self.tick)

    def key_for(self, purpose: str) -> int:
        """Like `key`, but for a further stream that is independent of the system's others. `purpose` names it."""
        return self.streams.key(f"{self.running} {purpose}", self.tick)

    def lasting_key(self, purpose: str) -> int:
        """A key for `ecosim.kernels.uniform` that depends only on the seed and `purpose`, and so never changes."""
        return self.streams.key(f"lasting {purpose}", 0)

    def parallel(
        self, kernel: Callable[..., object], count: int, *arguments: Any, least: int = ROWS_PER_THREAD
    ) -> None:
        """Share `count` rows between threads, each of which calls `kernel(start, stop, *arguments)` for its part.

        The kernel must write only to the rows from `start` up to `stop`. Each thread gets at least `least` rows, so a
        small table runs on one. So does a kernel that draws from `numpy.random` or is given a generator.
        """
        if count < 2 * least or (not is_built_in(kernel) and _uses_a_generator(kernel, arguments)):
            kernel(0, count, *arguments)
            return
        if getattr(kernel, "signatures", None) == []:
            kernel(0, 0, *arguments)  # compiles it in this thread, which can keep a window alive meanwhile
        parts = min(self.threads, count // least)
        bounds = [count * part // parts for part in range(parts + 1)]
        self.thread_pool.run([partial(kernel, start, stop, *arguments) for start, stop in pairwise(bounds)])
