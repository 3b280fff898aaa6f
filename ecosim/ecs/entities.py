"""The store of all entities: a table for each prefab, the births and deaths that wait for a system to return, and the
hash of them all.
"""

import functools
import itertools
from collections.abc import Callable, Container, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import xxhash

from ecosim.common.errors import InputError, SettingError, suggest
from ecosim.compiler.name_cache import NameCache
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs import births
from ecosim.ecs.births import admit_newborn
from ecosim.ecs.clock import Clock
from ecosim.ecs.column_queries import ColumnQueries, ColumnQuery
from ecosim.ecs.component_views import columns_of, row_type
from ecosim.ecs.entity_index import EntityIndex
from ecosim.ecs.gene_bank import Parents, add_children
from ecosim.ecs.layers import Layers
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.ecs.totals import Ledger
from ecosim.kernels import Array, Walls, kernel, no_allocation
from ecosim.kernels.column_hash import fold_columns


class PendingSpawn(NamedTuple):
    """Entities that Python code has spawned, and that have no rows yet.

    Giving them rows at once could move the columns that the running system is using.
    """

    table: Table
    ids: Array
    values: dict[str, Array]
    # If they are hatched: the rows that they are copies of.
    parents: Array | None = None
    # If they are to be placed at random: the rectangle, and the obstacles to avoid.
    area: tuple[births.Rect, Walls] | None = None
    # If they are bred: their parents, and the key of the random stream by which they inherit.
    bred: tuple[Parents, int] | None = None
    saved: births.SavedRuns = ()


class Entities(Struct):
    """All the entities of a world, with its layers and its ledger. Python and compiled code share it."""

    index: EntityIndex = shared(EntityIndex)
    clock: Clock = shared(Clock)
    # The tables in order of their numbers, for compiled code.
    table_list: tuple[Table, ...] = shared([Table])
    table_numbers: NameCache = shared(NameCache)
    max_count: int = shared(0)
    # The key of the random stream that places newborns.
    scatter_key: int = shared(0)
    # Whether any table has rows that are newborn or dying.
    has_changes: bool = shared(False)

    def __init__(self, clock: Clock, max_count: int, birth_key: Callable[[str], int]) -> None:
        self.index, self.clock, self.max_count = EntityIndex(), clock, max_count
        self._birth_key, self.scatter_key = birth_key, birth_key("position")
        self.tables: dict[str, Table] = {}
        self.table_numbers = NameCache(lambda prefab: self.table(prefab).number)
        self.layers, self.ledger = Layers(), Ledger()
        # The births and deaths that Python code has asked for. The dying are ids, with their cause.
        self.newborn: list[PendingSpawn] = []
        self.dying: list[tuple[Array, str]] = []
        # The esper mirror's listeners. They get a table and the ids that have been born in it, or have died.
        self.on_birth: list[Callable[[Table, Array], None]] = []
        self.on_death: list[Callable[[Table, Array], None]] = []
        # Plugins' listeners. They get the name of an organism's prefab, rows of its table, and the cause of a death.
        self.birth_listeners: list[Callable[[str, Array], None]] = []
        self.death_listeners: list[Callable[[str, Array, str], None]] = []
        # It gets the ids of the dying, of any prefab, and their cause, while they still have rows.
        self.before_deaths: Callable[[Array, str], None] | None = None
        self.run_birth_systems: Callable[[], None] = lambda: None
        self.after_listeners: Callable[[], None] = lambda: None
        self.hatched_from: Array | None = None  # see `World.hatched_from`
        self.refused = 0  # births that the entity limit prevented
        self.row_type: Callable[[Table, type], type] = functools.cache(
            functools.partial(row_type, is_observing=self._is_observing)
        )
        self._views = {
            for_users: functools.cache(functools.partial(columns_of, for_users=for_users))
            for for_users in (False, True)
        }
        self.engine_queries = self.new_queries(for_users=False)
        # The queries of the plugin whose code is running.
        self.queries = self.engine_queries
        self.is_defined = False
        self.obstacle_tables: list[Table] = []
        self._has_listeners: tuple[bool, bool] | None = None
        self._allocate_hash_buffer(1024)

    def _is_observing(self, table: Table) -> bool:
        """Whether the running code is a metric, painter or the like, which has no effect on the run."""
        return table.is_locked and not self.queries.for_users

    def _allocate_hash_buffer(self, words: int) -> None:
        self._folded = np.empty(words, np.uint64)
        self._words = self._folded.data

    def define(self, prefabs: Iterable[Prefab]) -> None:
        """Create a table for each prefab. No prefab can be added afterwards."""
        for prefab in prefabs:
            table = Table(prefab, self.index, self.ledger[prefab.name], self._birth_key)
            table.number, self.tables[prefab.name] = len(self.tables), table
        self.table_list = tuple(self.tables.values())
        self.is_defined = True
        self.obstacle_tables = [table for table in self.table_list if table.is_obstacle]

    def new_queries(
        self, on_unmatched: Callable[[ColumnQuery], None] = lambda query: None, *, for_users: bool
    ) -> ColumnQueries:
        return ColumnQueries(self.tables, self._views[for_users], on_unmatched, for_users=for_users)

    def table(self, prefab: str) -> Table:
        if prefab not in self.tables:
            raise InputError(f"unknown prefab '{prefab}'; {suggest(prefab, self.tables)}")
        return self.tables[prefab]

    def table_of(self, entity: int) -> Table:
        for table in self.tables.values():
            if table.holds(entity):
                return table
        raise self.index.missing(entity)

    def find(self, entity: int) -> int:
        """The number of an entity's table, or -1 if the entity does not exist."""
        row = self.index.row_of(entity)
        for table in self.table_list:
            if table.row_holds(row, entity):
                return table.number
        return -1

    def despawn(self, entity: int, cause: str) -> None:
        """Mark an entity as dying, if it exists."""
        if (number := self.find(entity)) >= 0:
            self.table_list[number].mark_dying(self.index.row_of(entity), cause)
            self.has_changes = True

    @kernel  # text from Python is freed only by code that counts references
    def _despawn_all(self, ids: Array, cause: str) -> None:
        for entity in ids:
            self.despawn(entity, cause)

    def apply_changes(self) -> None:
        """Carry out all the births and deaths that are waiting, including those that Python code has asked for."""
        spawns, dying = self.newborn.copy(), self.dying.copy()
        self.newborn.clear()
        self.dying.clear()
        for table, ids, values, parents, area, bred, saved in spawns:
            rows = add_children(table, ids, values, *bred) if bred else births.add_newborn(table, ids, values, parents)
            if saved:
                births.set_saved_genes(table, rows, saved, values)
            if area and not births.scatter(table, rows.start, rows.stop, *area, self.scatter_key):
                raise SettingError(f"spawn.{table.prefab.name}", "the obstacles leave no room to stand")
        for ids, cause in dying:
            self._despawn_all(ids, cause)
        self.run_birth_systems()
        self.update_listener_flags()
        self.commit_rows()

    def update_listener_flags(self) -> None:
        """Set each table's `has_listeners`. Call it before `commit_rows` if listeners may have been added."""
        has_listeners = bool(self.on_birth or self.before_deaths), bool(self.birth_listeners or self.death_listeners)
        if has_listeners != self._has_listeners and self.is_defined:
            self._has_listeners = for_all, for_organisms = has_listeners
            for table in self.table_list:
                table.has_listeners = for_all or (for_organisms and table.is_organism)

    @no_allocation
    def commit_rows(self) -> None:
        """Admit the newborn rows, and then remove the dying."""
        self.has_changes = must_notify = False
        for table in self.table_list:
            must_notify |= table.has_listeners and table.newborn + table.dying > 0
        if must_notify:
            self._commit_rows_with_listeners()
            return
        for table in self.table_list:
            if table.newborn:
                admit_newborn(table, self.clock.tick, self.clock.dt)
            if table.dying:
                table.remove_dying()

    @in_python
    def _commit_rows_with_listeners(self) -> None:
        born = [(table, table.count) for table in self.table_list if table.newborn]
        for table, _ in born:
            admit_newborn(table, self.clock.tick, self.clock.dt)
        self._notify_births(born)
        dying = [table for table in self.table_list if table.dying]
        for table in dying:
            self._notify_deaths(table)
        for table in dying:
            ids = table.words[table.dying_rows[: table.dying]]
            table.remove_dying()
            for listener in self.on_death:
                listener(table, ids)
        self.after_listeners()

    def _notify_births(self, born: list[tuple[Table, int]]) -> None:
        """Tell the listeners of the newborn. `born` holds each table with its first new row.

        They hear of them in order of id, in runs that are of one prefab and are either all spawned or all hatched.
        """
        runs = []
        for table, first in born:
            ids, copied_from = table.words[first : table.count], table.copied_from[first : table.count]
            for listener in self.on_birth:
                listener(table, ids)
            if self.birth_listeners and table.is_organism:
                is_cut = (copied_from[1:] < 0) != (copied_from[:-1] < 0)
                cuts = [0, *(np.flatnonzero(is_cut | ((np.diff(ids) > 1) & (len(born) > 1))) + 1), len(ids)]
                runs += [(ids[a], table, first + a, first + b) for a, b in itertools.pairwise(cuts)]
        for _, table, start, stop in sorted(runs, key=lambda run: run[0]):
            self.hatched_from = (
                table.copied_from[start:stop].astype(np.int64) if table.copied_from[start] >= 0 else None
            )
            for notify in self.birth_listeners:
                notify(table.prefab.name, np.arange(start, stop))

    def _notify_deaths(self, table: Table) -> None:
        if not (self.before_deaths or (self.death_listeners and table.is_organism)):
            return
        rows = np.sort(table.dying_rows[: table.dying])
        causes = table.death_causes[rows]
        for number, cause in enumerate(table.deaths, 1):
            if len(of_cause := rows[causes == number]):
                if self.before_deaths:
                    self.before_deaths(table.words[of_cause], cause)
                for notify in self.death_listeners if table.is_organism else ():
                    notify(table.prefab.name, of_cause, cause)

    def digest(self, tick: int, excluding: Mapping[str, Container[str]] | None = None) -> bytes:
        """The state hash: of the tick, of what decides future ids, of the layers, and of the columns.

        `excluding` names, by prefab, the columns to leave out.
        """
        words, end = self._words, 3
        words[0], words[1], words[2] = tick, self.index.last, self.index.mask
        for name, table in self.tables.items():
            layout = table.hashed_layout
            if excluding:
                layout = layout[[column not in excluding.get(name, ()) for column in table.hashed_columns]]
            end = fold_columns(table.buffer, layout, table.count, self._folded, end)
        if end > len(words):
            self._allocate_hash_buffer(2 * end)
            return self.digest(tick, excluding)
        digest = xxhash.xxh3_128_digest(words[:end])
        for layer in self.layers.arrays.values():
            digest = xxhash.xxh3_128_digest(digest + xxhash.xxh3_128_digest(layer.data))
        return digest
