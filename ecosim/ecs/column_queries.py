"""Finding the tables that have some components, and remembering the answer."""

from collections.abc import Callable, Mapping
from typing import Any

from ecosim.common.errors import InputError
from ecosim.ecs.component import fields_of
from ecosim.ecs.component_views import Columns
from ecosim.ecs.table import Table

ColumnQuery = tuple[type, ...]


class ColumnQueries(dict[ColumnQuery, list[Any]]):
    """A cache from a tuple of components to the columns of each prefab that has them all.

    `tables` is empty until the prefabs are fixed. `on_unmatched` is called with a query that no prefab matches. If the
    queries are `for_users`, the columns that are read through them are checked for bad values afterwards.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        view: Callable[[Table, type], Columns],
        on_unmatched: Callable[[ColumnQuery], None] = lambda query: None,
        *,
        for_users: bool = False,
    ) -> None:
        self._tables, self._view, self._on_unmatched, self.for_users = tables, view, on_unmatched, for_users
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
            self._on_unmatched(components)
        return matching
