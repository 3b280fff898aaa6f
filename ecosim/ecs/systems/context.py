"""The `ctx` of a system function: time, random numbers, `spawn`, `despawn`, the ledger and walls, and their errors.

Each method works compiled and as Python.
"""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ecosim.common.errors import InputError
from ecosim.common.settings import check_toml_value
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.compiler.vector import Pair, Vector
from ecosim.ecs.births import add_child, add_copy, add_founder, scatter
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.entities import Entities
from ecosim.ecs.genes.inheritance import read_allele, write_allele
from ecosim.ecs.systems.matches import MatchedEntities
from ecosim.ecs.table import Table
from ecosim.ecs.validation import NAN_ADVICE
from ecosim.ecs.world import World
from ecosim.kernels import Array, Walls, first_hit, normal, slide, touches_wall, uniform, wrapped


class SystemCall(Struct):
    """The engine's side of a `Context`: a system's compiled loop, and the rows of one table that it is to run over."""

    # The address of the loop, and the words that its arguments are read from.
    loop_address: int = shared(0)
    arguments: Array = shared(np.empty(0, np.int64))
    entities: Entities = shared(Entities)
    table: Table = shared(Table)
    # A range of rows, or of the handles that `listed` holds.
    begin: int = shared(0)
    end: int = shared(0)
    listed: MatchedEntities = shared(MatchedEntities)
    is_parallel: bool = shared(False)
    # The running entity's row, and how many random numbers it has drawn.
    row: int = shared(0)
    draws: int = shared(0)

    # `Context` documents these.
    tick: int = shared(0)
    key: int = shared(0)
    entity: int = shared(0)

    # What stands in for the loop when the system is not compiled.
    run_in_python: Callable[[], None]


class Context(SystemCall):
    """The world as a system function sees it: time, random numbers, births and deaths, the ledger, and walls.

    Ask for it with a parameter such as `ctx: ecosim.Context`. Methods name entities by their ids, as in
    `ctx.despawn(body.id)`.
    """

    tick: int
    """The number of the current tick, which is 1 during the first."""
    entity: int
    """The id of the entity that the function is running for, or 0 in a system that runs once a tick."""
    row: int
    """That entity's row in the columns of its prefab. Rows move between systems."""
    key: int
    """The key of the system's random stream in this tick, as kernels take it."""
    dt: float = shared(0.0)
    """The length of a tick, in seconds."""
    size: Vector = shared(Vector(0.0, 0.0))
    """The arena's width and height, in tiles."""
    walls: Walls = shared(None)
    """The obstacles, as kernels take them."""
    walls_version: int = shared(0)
    """A number that changes whenever the obstacles do, for a system that caches something about them."""

    def __init__(self, world: World, system_name: str, is_parallel: bool) -> None:
        self._system_name = system_name
        self._world, self.entities, self.is_parallel = world, world.entities, is_parallel
        self.dt, self.size = world.dt, Vector(*map(float, world.size))

    @property
    def leap(self) -> int:
        """How many ticks this call may cover. See `World.leap`."""
        return self.entities.clock.leap

    def leapt(self, ticks: int, steps: int) -> None:
        """Report how many ticks this call did cover. See `World.leapt`."""
        self.entities.clock.leapt(ticks, steps)

    def random(self) -> float:
        """A random number from 0 up to 1. Each entity has a stream of its own, so the order of rows does not matter."""
        self.draws += 1
        return uniform(self.key, self.entity, self.draws - 1)

    def uniform(self, low: float, high: float) -> float:
        """A random number from `low` up to `high`."""
        return low + (high - low) * self.random()

    def integer(self, count: int) -> int:
        """A random whole number from 0 to `count` - 1."""
        if count < 1:
            raise ValueError("ctx.integer needs a count of at least 1")
        return int(self.random() * count)

    def normal(self, mean: float, sd: float) -> float:
        """A random number from a normal distribution."""
        self.draws += 1
        return mean + sd * normal(self.key, self.entity, self.draws - 1)

    def exists(self, entity: int) -> bool:
        """Whether an entity is alive. One that this system has despawned is not."""
        number = self.entities.find(entity)
        return number >= 0 and not self.entities.table_list[number].death_causes[self.entities.index.row_of(entity)]

    def row_of(self, entity: int) -> int:
        """An entity's row in the columns of its prefab. Rows move between systems, whenever one of that prefab dies."""
        if entity == self.entity != 0:
            return self.row
        self._table_of(entity)
        return self.entities.index.row_of(entity)

    def is_a(self, entity: int, prefab: str) -> bool:
        """Whether an entity was made from the prefab of this name."""
        return self._table_of(entity).number == self.entities.table_numbers[prefab]

    def despawn(self, entity: int, cause: str = "removed") -> None:
        """Remove an entity, and count its death under `cause`.

        Its fields can be read until the system returns, but it gets no turn, and searches no longer find it.
        """
        self._check_serial()
        if entity == self.entity != 0:
            self.table.mark_dying(self.row, cause)
            self.entities.has_changes = True
        else:
            self.entities.despawn(entity, cause)

    def spawn(self, prefab: str, at: Pair | None = None) -> int:
        """Make an entity of a prefab, as a founder is made, and return its id. With no `at`, it stands anywhere free.

        A `Query` can set its fields at once, but its first turn is in the next system. If the world is at its limit of
        entities, this returns 0 and the run ends after this tick.
        """
        table = self.entities.table_list[self.entities.table_numbers[prefab]]
        if not self._admits_birth():
            return 0
        row = add_founder(table, entity := self.entities.index.claim())
        if at is not None:
            self._place(table, row, at)
        elif table.is_scattered:
            arena = 0.0, 0.0, self.size.x, self.size.y
            if not scatter(table, row, row + 1, arena, self.walls, self.entities.scatter_key):
                raise InputError("the obstacles leave no room to stand")
        return entity

    def spawn_child(self, first: int, second: int, at: Pair, mutation_chance: float = 1.0) -> int:
        """Like `spawn`, but make the child of two organisms of one prefab. It inherits their genes, which may mutate.

        With a `second` of 0 it is a clone of the first. `mutation_chance` multiplies each gene's own `rate`.
        """
        table = self._table_of(first)
        if second and self._table_of(second).number != table.number:
            raise InputError("the two parents of a child must be of the same prefab")
        if not 0 <= mutation_chance <= 1:
            self._refuse_value("mutation_chance", mutation_chance, "from 0 to 1")
        if not self._admits_birth():
            return 0
        index = self.entities.index
        first_row, second_row = index.row_of(first), index.row_of(second) if second else -1
        row = add_child(table, entity := index.claim(), first_row, second_row, self.key, float(mutation_chance))
        self._place(table, row, at)
        return entity

    def hatch(self, parent: int) -> int:
        """Like `spawn`, but make a copy of the parent as it is now, genes included. Only its `Life` is new."""
        table = self._table_of(parent)
        if not self._admits_birth():
            return 0
        add_copy(table, entity := self.entities.index.claim(), self.row_of(parent))
        return entity

    def allele(self, entity: int, gene: str, copy: int, locus: int = 0) -> int:
        """One allele of a gene that has `alleles` or `loci`, as its index among the gene's sorted names.

        `copy` is 0 for the copy that came from the first parent, and in a diploid 1 for the other.
        """
        return read_allele(self._table_of(entity), self.row_of(entity), gene, copy, locus)

    def set_allele(self, entity: int, gene: str, copy: int, allele: int, locus: int = 0) -> None:
        """Change one allele, which its children can then inherit. A newborn's trait and fields change with it."""
        write_allele(self._table_of(entity), self.row_of(entity), gene, copy, locus, allele)

    def post(self, account: str, energy: float, entity: int = 0) -> None:
        """Enter energy gained (+) or lost (-) in the ledger, for the prefab of the running entity or of `entity`."""
        self._check_serial()
        if not math.isfinite(energy):
            self._refuse_value("the energy posted to the ledger", energy, "finite")
        ledger = (self.table if entity == 0 and self.entity != 0 else self._table_of(entity)).ledger
        ledger.add(account, float(energy))

    def slide(self, start: Pair, step: Pair, radius: float) -> Vector:
        """Where a circle would end a step. It slides along walls, and its centre stays inside the arena."""
        if not math.isfinite(step[0] + step[1]):  # an edge would hold it back, and so hide it
            self._refuse_value("the step", step[0] + step[1], "finite")
        (width, height), x, y = self.size, float(start[0]), float(start[1])
        x, y = slide(self.walls, width, height, x, y, float(step[0]), float(step[1]), float(radius))
        return Vector(x, y)

    def wrapped(self, position: Pair) -> Vector:
        """A position brought back into the arena, as if its opposite edges met."""
        return Vector(wrapped(float(position[0]), self.size.x), wrapped(float(position[1]), self.size.y))

    def is_in_sight(self, start: Pair, end: Pair) -> bool:
        """Whether no wall stands between two positions."""
        x, y = float(start[0]), float(start[1])
        return first_hit(self.walls, x, y, end[0] - x, end[1] - y, 0.0)[0] > 1.0

    def touches_wall(self, centre: Pair, radius: float) -> bool:
        """Whether a circle overlaps an obstacle, or lies inside one."""
        return touches_wall(self.walls, float(centre[0]), float(centre[1]), float(radius))

    @in_python
    def stop(self, reason: str) -> None:
        """End the run after this tick."""
        self._world.stop(reason)

    @in_python
    def change(self, key: str, value: float | str) -> None:
        """Change a setting after this tick, as in `ctx.change("food.count", 10)`. See `ecosim.change`."""
        if self.is_parallel:
            raise InputError("a system with parallel=True may not change a setting")
        self._world.request_change(ChangeRequest(self._system_name, check_toml_value({key: value}, "")))

    def _table_of(self, entity: int) -> Table:
        if entity == self.entity != 0:
            return self.table
        if (number := self.entities.find(entity)) < 0:
            self._refuse_entity(entity)
        return self.entities.table_list[number]

    def _place(self, table: Table, row: int, at: Pair) -> None:
        if table.position_column < 0:
            raise InputError("that prefab has no position, so it cannot be spawned at one")
        cell = table.cell(table.position_column, row)
        for axis, value in enumerate((float(at[0]), float(at[1]))):
            if not table.bounds[table.position_column, 1] <= value <= table.bounds[table.position_column, 2]:
                self._refuse_value("the newborn's position", value, "in or near the arena")
            table.floats[cell + axis] = value

    def _admits_birth(self) -> bool:
        self._check_serial()
        if self.entities.index.count >= self.entities.max_count:
            self._refuse_birth()
            return False
        self.entities.has_changes = True
        return True

    def _check_serial(self) -> None:
        if self.is_parallel:
            raise InputError("a system with parallel=True may not spawn, despawn or post to the ledger")

    @in_python
    def _refuse_birth(self) -> None:
        self._world.refuse_births(1)

    @in_python
    def _refuse_entity(self, entity: int) -> NoReturn:
        raise self.entities.index.missing(entity)

    @in_python
    def _refuse_value(self, what: str, value: float, wanted: str) -> NoReturn:
        raise InputError(f"{what} is {value}{NAN_ADVICE if math.isnan(value) else f', but it should be {wanted}'}")


_NO_WALLS: Any = np.empty((0, 6)), np.zeros(3, np.int64), np.empty(0, np.int32), 1.0, 1, 1


class ContextWithWalls(Context):
    """The context in a world that can have obstacles. In any other, compiled code leaves out the tests for them."""

    walls: Walls = shared(_NO_WALLS)

    def follow_walls(self, walls: Walls) -> None:
        self.walls = walls or _NO_WALLS
        self.walls_version += 1
