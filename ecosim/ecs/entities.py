"""Who exists: the tables, the queries on them, and the births and deaths that wait for a system to finish."""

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
from ecosim.ecs.layers import Layers
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.ecs.totals import Ledger
from ecosim.kernels import Array, Walls, kernel, no_allocation
from ecosim.kernels.column_hash import fold_columns


class PendingSpawn(NamedTuple):
    """Entities that Python code has spawned. Giving them rows at once could move the columns that it is using."""

    table: Table
    ids: Array
    values: dict[str, Array]
    # The rows that they are copies of; or where they are to be scattered, and among what.
    parents: Array | None = None
    area: tuple[births.Rect, Walls] | None = None


class Entities(Struct):
    index: EntityIndex = shared(EntityIndex)
    clock: Clock = shared(Clock)
    table_list: tuple[Table, ...] = shared([Table])
    table_numbers: NameCache = shared(NameCache)
    max_count: int = shared(0)
    # The key of the random places of the newborn.
    scatter_key: int = shared(0)
    # Whether any table has rows that are newborn or dying.
    has_changes: bool = shared(False)

    def __init__(self, clock: Clock, max_count: int, birth_key: Callable[[str], int]) -> None:
        self.index, self.clock, self.max_count = EntityIndex(), clock, max_count
        self._birth_key, self.scatter_key = birth_key, birth_key("position")
        self.tables: dict[str, Table] = {}
        self.table_numbers = NameCache(lambda prefab: self.table(prefab).number)
        self.layers, self.ledger = Layers(), Ledger()
        # What Python code has asked for. The dying are ids, with their cause.
        self.newborn: list[PendingSpawn] = []
        self.dying: list[tuple[Array, str]] = []
        # Told of each change once it is made: the table, and the ids that were born or have died.
        self.on_birth: list[Callable[[Table, Array], None]] = []
        self.on_death: list[Callable[[Table, Array], None]] = []
        # Told of organisms while they have rows: the prefab's name, those rows, and the cause of a death.
        self.birth_listeners: list[Callable[[str, Array], None]] = []
        self.death_listeners: list[Callable[[str, Array, str], None]] = []
        # Told of the ids and the cause while they still have rows, whatever their prefab.
        self.before_deaths: Callable[[Array, str], None] | None = None
        self.after_listeners: Callable[[], None] = lambda: None
        self.hatched_from: Array | None = None  # see `World.hatched_from`
        self.refused = 0  # births that the entity limit prevented
        self.row_type: Callable[[Table, type], type] = functools.cache(
            functools.partial(row_type, is_only_looking=self._is_only_looking)
        )
        self._views = {
            for_users: functools.cache(functools.partial(columns_of, for_users=for_users))
            for for_users in (False, True)
        }
        self.engine_queries = self.new_queries(for_users=False)
        # Those of whoever is running.
        self.queries = self.engine_queries
        self.is_defined = False
        self.obstacle_tables: list[Table] = []
        self._watchers: tuple[bool, bool] | None = None
        self._make_room(1024)

    def _is_only_looking(self, table: Table) -> bool:
        """Whether the running code is a metric, painter or the like, which has no effect on the run."""
        return table.is_locked and not self.queries.for_users

    def _make_room(self, words: int) -> None:
        self._folded = np.empty(words, np.uint64)
        self._words = self._folded.data

    def define(self, prefabs: Iterable[Prefab]) -> None:
        for prefab in prefabs:
            table = Table(prefab, self.index, self.ledger[prefab.name], self._birth_key)
            table.number, self.tables[prefab.name] = len(self.tables), table
        self.table_list = tuple(self.tables.values())
        self.is_defined = True
        self.obstacle_tables = [table for table in self.table_list if table.is_obstacle]

    def new_queries(
        self, unmatched: Callable[[ColumnQuery], None] = lambda query: None, *, for_users: bool
    ) -> ColumnQueries:
        return ColumnQueries(self.tables, self._views[for_users], unmatched, for_users=for_users)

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
        """The number of its table, or -1 if it does not exist."""
        row = self.index.row_of(entity)
        for table in self.table_list:
            if table.row_holds(row, entity):
                return table.number
        return -1

    def despawn(self, entity: int, cause: str) -> None:
        """It does nothing to one that does not exist."""
        if (number := self.find(entity)) >= 0:
            self.table_list[number].mark_dying(self.index.row_of(entity), cause)
            self.has_changes = True

    @kernel  # text from Python is freed only by code that counts references
    def _despawn_all(self, ids: Array, cause: str) -> None:
        for entity in ids:
            self.despawn(entity, cause)

    def apply_changes(self) -> None:
        """Carry out the births and deaths that are waiting, those that Python code has asked for among them."""
        litters, dying = self.newborn.copy(), self.dying.copy()
        self.newborn.clear()
        self.dying.clear()
        for table, ids, values, parents, area in litters:
            rows = births.add_newborn(table, ids, values, parents)
            if area and not births.scatter(table, rows.start, rows.stop, *area, self.scatter_key):
                raise SettingError(f"spawn.{table.prefab.name}", "the obstacles leave no room to stand")
        for ids, cause in dying:
            self._despawn_all(ids, cause)
        self.update_listener_flags()
        self.commit_rows()

    def update_listener_flags(self) -> None:
        """Call it before `commit_rows`, if listeners may have been added."""
        watchers = bool(self.on_birth or self.before_deaths), bool(self.birth_listeners or self.death_listeners)
        if watchers != self._watchers and self.is_defined:
            self._watchers = of_all, of_organisms = watchers
            for table in self.table_list:
                table.has_listeners = of_all or (of_organisms and table.is_organism)

    @no_allocation
    def commit_rows(self) -> None:
        """Admit the newborn rows, and then remove the dying."""
        self.has_changes = any_watched = False
        for table in self.table_list:
            any_watched |= table.has_listeners and table.newborn + table.dying > 0
        if any_watched:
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
        self._announce_births(born)
        dying = [table for table in self.table_list if table.dying]
        for table in dying:
            self._announce_deaths(table)
        for table in dying:
            ids = table.words[table.dying_rows[: table.dying]]
            table.remove_dying()
            for listener in self.on_death:
                listener(table, ids)
        self.after_listeners()

    def _announce_births(self, born: list[tuple[Table, int]]) -> None:
        """Listeners hear of the newborn in order of id, a run of one kind at a time."""
        runs = []
        for table, first in born:
            ids, originals = table.words[first : table.count], table.copied_from[first : table.count]
            for listener in self.on_birth:
                listener(table, ids)
            if self.birth_listeners and table.is_organism:
                is_cut = (originals[1:] < 0) != (originals[:-1] < 0)
                cuts = [0, *(np.flatnonzero(is_cut | ((np.diff(ids) > 1) & (len(born) > 1))) + 1), len(ids)]
                runs += [(ids[a], table, first + a, first + b) for a, b in itertools.pairwise(cuts)]
        for _, table, start, stop in sorted(runs, key=lambda run: run[0]):
            self.hatched_from = (
                table.copied_from[start:stop].astype(np.int64) if table.copied_from[start] >= 0 else None
            )
            for tell in self.birth_listeners:
                tell(table.prefab.name, np.arange(start, stop))

    def _announce_deaths(self, table: Table) -> None:
        if not (self.before_deaths or (self.death_listeners and table.is_organism)):
            return
        rows = np.sort(table.dying_rows[: table.dying])
        causes = table.death_causes[rows]
        for number, cause in enumerate(table.deaths, 1):
            if len(theirs := rows[causes == number]):
                if self.before_deaths:
                    self.before_deaths(table.words[theirs], cause)
                for tell in self.death_listeners if table.is_organism else ():
                    tell(table.prefab.name, theirs, cause)

    def digest(self, tick: int, excluding: Mapping[str, Container[str]] | None = None) -> bytes:
        """A hash of what decides the ids to come, of the layers, and of the columns that are not left out."""
        words, end = self._words, 3
        words[0], words[1], words[2] = tick, self.index.last, self.index.mask
        for name, table in self.tables.items():
            layout = table.state_layout
            if excluding:
                layout = layout[[column not in excluding.get(name, ()) for column in table.state_columns]]
            end = fold_columns(table.buffer, layout, table.count, self._folded, end)
        if end > len(words):
            self._make_room(2 * end)
            return self.digest(tick, excluding)
        digest = xxhash.xxh3_128_digest(words[:end])
        for layer in self.layers.arrays.values():
            digest = xxhash.xxh3_128_digest(digest + xxhash.xxh3_128_digest(layer.data))
        return digest
