"""Finding the tables that have some components, and remembering the answer."""

from collections.abc import Callable, Mapping
from typing import Any

from ecosim.common.errors import InputError
from ecosim.ecs.component import fields_of
from ecosim.ecs.component_views import Columns
from ecosim.ecs.table import Table

ColumnQuery = tuple[type, ...]


class ColumnQueries(dict[ColumnQuery, list[Any]]):
    """The columns that answer each query. `tables` is empty until the prefabs are fixed.

    `unmatched` is told of a query that no prefab matches. The columns of queries `for_users` are checked.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        view: Callable[[Table, type], Columns],
        unmatched: Callable[[ColumnQuery], None] = lambda query: None,
        *,
        for_users: bool = False,
    ) -> None:
        self._tables, self._view, self._unmatched, self.for_users = tables, view, unmatched, for_users
        self.by_prefab: dict[tuple[str, ColumnQuery], Any] = {}

    def __missing__(self, components: ColumnQuery) -> list[Any]:
        for component in components:
            fields_of(component)
        if not components:
            raise InputError("columns needs at least one component, as in columns(ecosim.Body)")
        found = [tuple(self._view(table, component) for component in components) for table in self.tables(components)]
        self[components] = [views[0] for views in found] if len(components) == 1 else found
        return self[components]

    def tables(self, components: ColumnQuery) -> list[Table]:
        matching = [table for table in self._tables.values() if table.prefab.components.keys() >= {*components}]
        if not matching:
            self._unmatched(components)
        return matching
