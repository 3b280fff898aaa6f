"""Replacements for esper's tables that read from ecosim's, so that plain esper code sees ecosim's entities.

A row becomes a Python object only when somebody asks for it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ecosim.common.errors import InputError
from ecosim.ecs.component_views import Row
from ecosim.ecs.entities import Entities
from ecosim.ecs.table import Table
from ecosim.kernels import Array

# Entities made by esper.create_entity count from here, clear of the tables' ids.
FIRST_FOREIGN_ID = 1 << 62

# A component, or a tuple of them.
EsperQuery = Any


def _is_ecosim_component(kind: object) -> bool:
    return hasattr(kind, "__fields__")


class OrderedSet(dict[Any, None]):
    """A set that keeps the order in which members were added. A plain set's order depends on memory addresses."""

    def add(self, member: Any) -> None:
        self[member] = None

    def discard(self, member: Any) -> None:
        self.pop(member, None)

    remove = discard


class EventHandlers(dict[str, OrderedSet]):
    """esper's table of the handlers of each event."""

    def __setitem__(self, event: str, handlers: Any) -> None:
        super().__setitem__(event, OrderedSet(dict.fromkeys(handlers)))


class PendingDeletions(set[int]):
    """esper's set of the entities that are to be deleted."""

    def __init__(self, check_writeable: Callable[[], None]) -> None:
        self._check_writeable = check_writeable

    def add(self, entity: int) -> None:
        if entity < FIRST_FOREIGN_ID:
            self._check_writeable()
        super().add(entity)


class _IdsWithComponent:
    """The ids of the entities that have one of ecosim's components, as the set that esper expects."""

    def __init__(self, mirror: "EntityMirror", kind: type) -> None:
        self._mirror, self._kind = mirror, kind

    def __iter__(self) -> Iterator[int]:
        return iter(self._mirror.living(self._kind))

    def __len__(self) -> int:
        return sum(len(columns.ids) for columns in self._mirror.source.engine_queries[self._kind,])

    def add(self, entity: int) -> None:
        raise InputError(
            f"esper cannot add {self._kind.__name__}: use app.add_component, or spawn a prefab that has it"
        )

    def discard(self, entity: int) -> None:
        """Either the entity is being deleted, or `_ComponentsOfEntity.pop` is about to refuse."""


class _EntitiesByComponent(dict[type, Any]):
    """esper's table of the entities that have each component."""

    def __init__(self, mirror: "EntityMirror") -> None:
        self._mirror = mirror

    def __missing__(self, kind: type) -> _IdsWithComponent | OrderedSet:
        return (
            _IdsWithComponent(self._mirror, kind) if _is_ecosim_component(kind) else self.setdefault(kind, OrderedSet())
        )

    def __contains__(self, kind: object) -> bool:
        return True

    def get(self, kind: type, default: Any = None) -> Any:
        return self[kind]

    def clear(self) -> None:
        raise InputError("esper.clear_database cannot empty a simulation: delete its entities, or load it again")


class _ComponentsOfEntity(dict[type, Any]):
    """The components of one of ecosim's entities."""

    def pop(self, kind: type, *default: Any) -> Any:
        if isinstance(self.get(kind), Row):
            raise InputError(f"{kind.__name__} cannot be removed: a prefab's components are fixed, so use a field")
        return super().pop(kind, *default)


class EntityMirror(dict[int, dict[type, Any]]):
    """esper's table of entities. It keeps the answers to queries up to date, where esper would start over."""

    def __init__(self, source: Entities, on_change: Callable[[], None], check_writeable: Callable[[], None]) -> None:
        self.source = source
        self.by_component = _EntitiesByComponent(self)
        self.answers: dict[EsperQuery, dict[int, tuple[int, Any]]] = {}
        self._lists: dict[EsperQuery, list[tuple[int, Any]]] = {}
        # Deleted at once, as esper sees it. Their rows stay until the running system returns.
        self._deleted: set[int] = set()
        self._on_change, self._check_writeable = on_change, check_writeable

    def _start_listening(self) -> None:
        if self._on_birth not in self.source.on_birth:
            self.source.on_birth.append(self._on_birth)
            self.source.on_death.append(self._on_death)

    def _table_of(self, entity: Any) -> Table | None:
        if not isinstance(entity, int | np.integer) or entity in self._deleted:
            return None
        return next((table for table in self.source.tables.values() if table.holds(int(entity))), None)

    def __missing__(self, entity: int) -> dict[type, Any]:
        if (table := self._table_of(entity)) is None:
            raise KeyError(entity)
        self._start_listening()
        views = {kind: self.source.row_type(table, kind)(int(entity)) for kind in table.prefab.components}
        return self.setdefault(int(entity), _ComponentsOfEntity(views))

    def __contains__(self, entity: object) -> bool:
        return super().__contains__(entity) or self._table_of(entity) is not None

    def get(self, entity: int, default: Any = None) -> Any:
        return self[entity] if entity in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[int]:
        return iter([*self.living(), *(entity for entity in self.keys() if entity >= FIRST_FOREIGN_ID)])

    def __delitem__(self, entity: int) -> None:
        if entity < FIRST_FOREIGN_ID:
            self._check_writeable()
            self._deleted.add(entity)
            self.source.dying.append((np.array([entity]), "removed"))
        self._forget([entity])

    def living(self, *kinds: type) -> list[int]:
        """The sorted ids of the entities that have all of these components."""
        self._start_listening()
        tables = self.source.engine_queries.tables(kinds)
        ids = (entity for table in tables for entity in table.columns["ids"].tolist())
        return sorted(entity for entity in ids if entity not in self._deleted)

    def _entries(self, query: EsperQuery, table: Table, ids: list[int]) -> Iterable[tuple[int, tuple[int, Any]]]:
        """For these entities of a table: each id, with the item that esper's answer to the query has for it."""
        kinds = query if isinstance(query, tuple) else (query,)
        if not table.prefab.components.keys() >= {*kinds}:
            return ()
        views = [map(self.source.row_type(table, kind), ids) for kind in kinds]
        found = zip(*views, strict=True) if kinds is query else views[0]
        return zip(ids, zip(ids, found, strict=True), strict=True)

    def answer(self, query: EsperQuery) -> list[tuple[int, Any]]:
        """The list that `esper.get_component` or `esper.get_components` returns for a query."""
        if query not in self.answers:
            entries: dict[int, tuple[int, Any]] = {}
            for table in self.source.queries.tables(query if isinstance(query, tuple) else (query,)):
                entries.update(self._entries(query, table, table.columns["ids"].tolist()))
            self.answers[query] = {entity: entries[entity] for entity in self.living() if entity in entries}
        if query not in self._lists:
            self._lists[query] = list(self.answers[query].values())
        return self._lists[query]

    def _on_birth(self, table: Table, ids: Array) -> None:
        for query, answer in self.answers.items():
            if entries := self._entries(query, table, ids.tolist()):
                answer.update(entries)
                self._lists.pop(query, None)
        self._on_change()

    def _on_death(self, _: Table, ids: Array) -> None:
        directory = self.source.index
        dead = ids[directory.slots[ids & directory.mask, 0] != ids].tolist()
        self._deleted.difference_update(dead)
        self._forget(dead)
        self._on_change()

    def _forget(self, entities: list[int]) -> None:
        for entity in self.keys() & entities:
            for kind in self.pop(entity).keys() & self.by_component.keys():
                self.by_component[kind].discard(entity)
        for query, answer in self.answers.items():
            for entity in (gone := answer.keys() & entities):
                del answer[entity]
            if gone:
                self._lists.pop(query, None)


class QueryCache(dict[EsperQuery, Any]):
    """One of esper's caches. The mirror answers for ecosim's components, and esper for any others."""

    def __init__(self, mirror: EntityMirror) -> None:
        self._mirror = mirror

    def get(self, query: EsperQuery, default: Any = None) -> Any:
        kinds = query if isinstance(query, tuple) else (query,)
        if query in self._mirror.answers or (kinds and all(map(_is_ecosim_component, kinds))):
            return self._mirror.answer(query)
        return super().get(query, default)
