"""The world as systems see it: its entities, its field, its clock and its chance."""

import operator
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from types import MappingProxyType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError
from ecosim.common.wording import counted
from ecosim.compiler.dependencies import Dependencies, is_built_in
from ecosim.compiler.vector import Pair
from ecosim.ecs.births import copy_fields, parent_rows
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.clock import Clock
from ecosim.ecs.component import AnyComponent, fields_of
from ecosim.ecs.entities import Entities, PendingSpawn
from ecosim.ecs.genome import Gene
from ecosim.ecs.neighbour_pairs import find_neighbours
from ecosim.ecs.obstacles import WallIndex
from ecosim.ecs.random_streams import RandomStreams
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.thread_pool import ThreadPool
from ecosim.kernels import Array, Walls
from ecosim.kernels.walls import slide_all

# Handing work to a thread takes about as long as a kernel needs for a few thousand rows.
ROWS_PER_THREAD = 12_000
NO_COMPILE = "ECOSIM_NO_COMPILE"
HOW_TO_CHANGE = 'To change a setting during a run, call ecosim.change(self.world, {"food.count": 10}) in a system.'


def _draws_in_sequence(kernel: Callable[..., object], arguments: tuple[Any, ...]) -> bool:
    """Threads would race for a generator's numbers, and each has a `numpy.random` of its own."""
    return any(isinstance(each, np.random.Generator) for each in arguments) or Dependencies(kernel).draws_random_numbers


class World:
    """`tick` is 0 at the start and 1 during the first tick. `size` is in tiles, and `dt` in seconds."""

    def __init__(self, size: Pair, dt: float, seed: int, max_entities: int, threads: int | None) -> None:
        self._size = size
        self.clock = Clock(dt)
        self.threads = threads or min(os.cpu_count() or 1, 8)
        # Unless it is set, mods' system functions run as plain Python.
        self.compiles = not os.environ.get(NO_COMPILE)
        self.streams = RandomStreams(seed)
        self.entities = Entities(self.clock, max_entities, self.birth_key)
        self.layers = self.entities.layers
        self.ending: str | None = None
        # In a system's `build`: how many founders are about to be placed.
        self.founder_count = 0
        # Energy gained (+) or lost (-) so far, by prefab and account. Whatever changes a level posts the amount here.
        self.ledger = self.entities.ledger
        # In a world that runs in generations: those that have ended, the genomes tried in them, and how many each has.
        self.generations = self.evaluations = self.generation_size = 0
        # Whether every system `leaps`.
        self.all_leap = False
        # Whose code is running, which decides its chance and who is named if it fails.
        self.running = ""
        self._walls = WallIndex()
        self._read_only = False
        # The changes of settings that mods have asked for, which are made before the next tick.
        self.requests: list[ChangeRequest] = []
        self.function_runner: Callable[[Any], None] | None = None  # the schedule supplies it
        self.thread_pool = ThreadPool(self.threads)

    @property
    def tick(self) -> int:
        return self.clock.tick

    @tick.setter
    def tick(self, _: int) -> None:
        raise InputError("it assigned to world.tick, which ecosim counts itself")

    @property
    def leap(self) -> int:
        """How many ticks the running systems may cover at once. It is 1 unless every system `leaps`."""
        return self.clock.leap

    @property
    def max_entities(self) -> int:
        return self.entities.max_count

    @max_entities.setter
    def max_entities(self, most: int) -> None:
        self.entities.max_count = most

    @property
    def size(self) -> Pair:
        """A plugin may set it while it loads."""
        return self._size

    @size.setter
    def size(self, size: Pair) -> None:
        if self.entities.is_defined:
            raise InputError(f"world.size can be assigned only while a plugin loads. {HOW_TO_CHANGE}")
        self._size = size

    @property
    def dt(self) -> float:
        return self.clock.dt

    @dt.setter
    def dt(self, _: float) -> None:
        raise InputError(f"world.dt can only be read. {HOW_TO_CHANGE}")

    def columns(self, *components: type) -> list[Any]:
        """For each prefab that has all of these components, their columns: a tuple, unless there is only one."""
        return self.entities.queries[components]

    def columns_of(self, prefab: str, *components: type) -> Any:
        """The one of `columns` that is this prefab's."""
        if (found := self.entities.queries.by_prefab.get(query := (prefab, components))) is None:
            if lacking := [each for each in components if each not in self.entities.table(prefab).prefab.components]:
                raise InputError(f"the prefab '{prefab}' has no {lacking[0].__name__}")
            found = next(each for each in self.columns(*components) if next(iter(each)).prefab == prefab)
            self.entities.queries.by_prefab[query] = found
        return found

    def get(self, entity: int, component: type[AnyComponent]) -> AnyComponent:
        """One entity's component, to read or write."""
        table = self.entities.table_of(entity := operator.index(entity))
        if component not in table.prefab.components:
            fields_of(component)
            raise InputError(f"entity {entity}, of the prefab '{table.prefab.name}', has no {component.__name__}")
        return cast(AnyComponent, self.entities.row_type(table, component)(entity))

    def exists(self, entity: int) -> bool:
        return any(table.holds(int(entity)) for table in self.entities.tables.values())

    def genes(self, prefab: str) -> Mapping[str, Gene]:
        return MappingProxyType(self.entities.table(prefab).prefab.genes)

    def traits(self, prefab: str) -> Mapping[str, Gene]:
        """The genes that are single numbers."""
        return MappingProxyType(self.entities.table(prefab).prefab.traits)

    def unit(self, prefab: str, column: str) -> str:
        """That of a field or gene, which is named like "genome.speed"."""
        return self.entities.table(prefab).prefab.fields[column].unit

    def usual(self, prefab: str, column: str) -> Any:
        """What the prefab gives a field, such as "food.energy", unless a gene or `spawn` sets it."""
        return self.entities.table(prefab).prefab.constants[column]

    def births(self, prefab: str) -> int:
        """How many have been born since the founders."""
        return self.entities.table(prefab).births if self.tick else 0

    def deaths(self, prefab: str) -> dict[str, int]:
        """How many have died, by cause."""
        return dict(self.entities.table(prefab).deaths)

    @property
    def hatched_from(self) -> Array | None:
        """Within a listener to births: the row of each one's parent, or None if they were spawned."""
        return self.entities.hatched_from

    @property
    def refused_births(self) -> int:
        """How many did not happen because of `max_entities`."""
        return self.entities.refused

    @property
    def directory(self) -> Array:
        """What `kernels.row_of` looks ids up in."""
        return self.entities.index.slots

    @property
    def walls(self) -> Walls:
        """The obstacles, as the kernels take them."""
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
    ) -> Array:
        """The ids of entities that will be born when the running system returns.

        `at`, each gene, and each field (named like "energy.level") is one value for all, or one for each.
        With no `at` they stand anywhere free, on the field or `within` an x, y, width and height.
        Births that would pass the world's `max_entities` do not happen, and the run ends after this tick.
        """
        table = self.entities.table(prefab)
        if not self._admits(count):
            return np.empty(0, np.int64)
        given = dict(fields) if fields else {}
        if genes:
            for name, value in genes.items():
                given[f"genome.{name}"] = value
        if at is not None:
            given[table.position or "position"] = at
        values = copy_fields(table, given, count)
        area = None
        if table.position and (table.prefab.scattered or within) and table.position not in values:
            x, y, width, height = map(float, within or (0, 0, *self.size))
            area = (x, y, width, height), self.walls
        return self._queue_births(PendingSpawn(table, np.empty(count, np.int64), values, area=area))

    def hatch(self, parents: Any, rows: ArrayLike, *, fields: Mapping[str, ArrayLike] | None = None) -> Array:
        """Like `spawn`, but each is a copy of a parent, as that is when the system returns, with a `Life` of its own.

        `parents` is any columns of their prefab, and `rows` picks from them by number or with a mask.
        """
        table = self.entities.table(parents.prefab)
        count = len(originals := parent_rows(rows, table))
        if not self._admits(count):
            return np.empty(0, np.int64)
        values = copy_fields(table, fields, count) if fields else {}
        return self._queue_births(PendingSpawn(table, np.empty(count, np.int64), values, originals))

    def _queue_births(self, litter: PendingSpawn) -> Array:
        self.entities.index.claim_all(litter.ids)
        self.entities.newborn.append(litter)
        for column in litter.values if self.entities.queries.for_users else ():
            litter.table.exposed[litter.table.column_numbers[column]] = True
        return litter.ids.copy()

    def _admits(self, births: int) -> bool:
        self.check_writeable()
        if operator.index(births) < 0:
            raise InputError(f"cannot spawn {births} entities")
        if self.entities.index.count + births > self.max_entities:
            self.refuse_births(births)
            return False
        return births > 0

    def refuse_births(self, count: int) -> None:
        self.stop(f"it reached its limit of {counted(self.max_entities, 'entity', 'entities')}")
        self.entities.refused += count

    def birth_key(self, name: str) -> int:
        return self.streams.key(f"birth {name}", 0)

    def despawn(self, ids: ArrayLike, cause: str = "removed") -> None:
        """Let entities die when the running system returns. An entity that dies twice keeps its first cause."""
        dying = np.asarray(ids)
        if dying.size:
            self.check_writeable()
            if dying.dtype.kind not in "iu":
                raise TypeError(f"despawn takes ids, such as body.ids[mask], but got {dying.dtype} values")
            self.entities.dying.append((dying.astype(np.int64).ravel(), str(cause)))

    def reached(self, body: Any, steps: ArrayLike, rows: ArrayLike | slice = slice(None)) -> Array:
        """Where the bodies in `rows` would be after one step, or a step each, that walls and edges hold back."""
        position = np.array(body.position[rows], ndmin=2)
        each = np.empty_like(position)
        each[:] = steps
        if not np.isfinite(each).all():  # an edge would hold it back, and so hide it
            row = np.flatnonzero(~np.isfinite(each).all(axis=1))[0]
            raise InputError(f"the step of entity {np.ravel(body.ids[rows])[row]} is {each[row]}, but should be finite")
        slide_all(self.walls, *self.size, position, np.array(body.radius[rows], ndmin=1), each)
        return position

    def move(self, body: Any, steps: ArrayLike, rows: ArrayLike | slice = slice(None)) -> None:
        """Move bodies as far as they would have `reached`."""
        body.position[rows] = self.reached(body, steps, rows)

    def neighbours(
        self, points: ArrayLike, radius: float, *, among: ArrayLike | None = None, wrap: bool = False
    ) -> tuple[Array, Array, Array]:
        """For each pair at most `radius` apart: a row of `points`, a row of `among`, and the way from one to the other.

        With no `among`, points find each other but not themselves. With `wrap`, the field's opposite edges meet.
        """
        return find_neighbours(points, radius, among, self.size if wrap else None)

    def run_system(self, system: SystemFunction) -> None:
        """Run a system function once, now, from a system's `build`, `start` or `retuned`.

        Births and deaths are carried out before and after it, so ask for columns again afterwards.
        """
        self.check_writeable()
        assert self.function_runner
        self.function_runner(system)

    def stop(self, reason: str) -> None:
        """End the run after this tick."""
        self.check_writeable()
        self.ending = self.ending or str(reason) or "a mod stopped it"
        self.clock.is_pausing = True

    def request_change(self, request: ChangeRequest) -> None:
        """Every entity of a system may ask for the same change, which is then made once."""
        self.check_writeable()
        self.requests = [*(each for each in self.requests if each != request), request]
        self.clock.is_pausing = True

    def leapt(self, ticks: int, steps: int) -> None:
        """Say that this tick stood for `ticks`, at most `leap`, in which the organisms took `steps` between them."""
        self.clock.leapt(ticks, steps)

    def end_generation(self, evaluations: int) -> None:
        self.generations += 1
        self.evaluations += evaluations
        self.clock.is_pausing = True

    @property
    def random(self) -> np.random.Generator:
        """The running system's own chance for this tick."""
        return self.streams.generator(self.running, self.tick)

    @property
    def key(self) -> int:
        """The running system's own chance for this tick, for `kernels.uniform`."""
        return self.streams.key(self.running, self.tick)

    def key_for(self, purpose: str) -> int:
        """A further `key`, independent of the running system's others."""
        return self.streams.key(f"{self.running} {purpose}", self.tick)

    def parallel(
        self, kernel: Callable[..., object], count: int, *arguments: Any, least: int = ROWS_PER_THREAD
    ) -> None:
        """Call `kernel(start, stop, *arguments)` over `count` rows, on threads that each get `least` rows.

        The kernel must write only to the rows that it is given.
        """
        if count < 2 * least or (not is_built_in(kernel) and _draws_in_sequence(kernel, arguments)):
            kernel(0, count, *arguments)
            return
        if getattr(kernel, "signatures", None) == []:
            kernel(0, 0, *arguments)  # compiles it in this thread, which can keep a window alive meanwhile
        parts = min(self.threads, count // least)
        bounds = [count * part // parts for part in range(parts + 1)]
        self.thread_pool.run([partial(kernel, start, stop, *arguments) for start, stop in pairwise(bounds)])

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Lock the world while code that runs only when somebody looks, such as drawing, has it."""
        was_locked = self._read_only
        self._lock(True)
        try:
            yield
        finally:
            self._lock(was_locked)

    @contextmanager
    def as_when_loading(self) -> Iterator[None]:
        """For a plugin that is loaded again during a run. It finds tick 0 and no layers, and can change nothing."""
        tick, layers = self.tick, self.layers.arrays
        self.clock.tick, self.layers.arrays = 0, {}
        self.streams.rewind_all()
        try:
            with self.read_only():
                yield
        finally:
            self.clock.tick, self.layers.arrays = tick, layers

    def _lock(self, locked: bool) -> None:
        self._read_only = locked
        for table in self.entities.tables.values():
            table.is_locked = locked
        for layer in self.layers.arrays.values():
            layer.flags.writeable = not locked

    def check_writeable(self) -> None:
        if self._read_only:
            raise InputError("drawing, metrics, outputs and listeners may not change the world; do that in a system")
