"""Who exists: the tables, the queries on them, and the births and deaths that wait for a system to finish."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import xxhash

from ecosim.core.component import fields_of
from ecosim.core.prefab import Prefab
from ecosim.core.table import Directory, Table
from ecosim.core.views import columns_of, row_type
from ecosim.errors import InputError, suggest
from ecosim.kernels import Array


class Entities:
    def __init__(self) -> None:
        self.directory = Directory()
        self.tables: dict[str, Table] = {}
        self.newborn: list[tuple[Table, Array, dict[str, Array]]] = []
        self.dying: list[tuple[Array, str]] = []
        # Told of each change once it is made: the table, and the ids that were born or those that may have died.
        self.on_birth: list[Callable[[Table, Array], None]] = []
        self.on_death: list[Callable[[Table, Array], None]] = []
        self.refused = 0  # births that the entity limit prevented
        self.row_type = functools.cache(row_type)
        self._queries: dict[tuple[type, ...], list[Any]] = {}

    def define(self, prefabs: Iterable[Prefab]) -> None:
        self.tables = {prefab.name: Table(prefab, self.directory) for prefab in prefabs}
        self._queries.clear()

    def table(self, prefab: str) -> Table:
        if prefab not in self.tables:
            raise InputError(f"unknown prefab '{prefab}'; {suggest(prefab, self.tables)}")
        return self.tables[prefab]

    def table_of(self, entity: int) -> Table:
        for table in self.tables.values():
            if table.holds(entity):
                return table
        raise self.directory.missing(entity)

    def columns(self, components: tuple[type, ...]) -> list[Any]:
        if components not in self._queries:
            for component in components:
                fields_of(component)
            matching = [table for table in self.tables.values() if table.prefab.components.keys() >= {*components}]
            found = [tuple(columns_of(table, component) for component in components) for table in matching]
            self._queries[components] = [views[0] for views in found] if len(components) == 1 else found
        return self._queries[components]

    def apply_changes(self) -> None:
        """Carry out the waiting births, then the waiting deaths."""
        for table, ids, values in self.newborn:
            rows = table.append(ids)
            table.births += len(ids)
            for name, value in values.items():
                table.whole[name][rows] = value
            for listener in self.on_birth:
                listener(table, ids)
        self.newborn.clear()
        for ids, cause in self.dying:
            left = len(ids)
            for table in self.tables.values():
                if left and (removed := table.remove(ids)):
                    left -= removed
                    table.deaths[cause] = table.deaths.get(cause, 0) + removed
                    for listener in self.on_death:
                        listener(table, ids)
        self.dying.clear()

    def digest(self, tick: int) -> bytes:
        """A hash of every field of every entity, and of what decides the ids to come."""
        hasher = xxhash.xxh3_128(np.array([tick, self.directory.last, self.directory.mask], np.int64).data)
        for table in self.tables.values():
            if table.count:
                for name in table.whole:
                    hasher.update(table.columns[name].data)
        return hasher.digest()
