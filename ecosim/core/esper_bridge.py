"""All contact with esper, which runs the systems and shows the world to ordinary esper code.

esper has no public way to give an entity a chosen id, so this module fills esper's own tables.
tests/test_esper.py holds what it assumes about them.
"""

import itertools
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from typing import Any

import esper
import numpy as np
from esper import Processor

from ecosim.core.entities import Entities
from ecosim.core.table import Table
from ecosim.core.views import Row
from ecosim.errors import InputError
from ecosim.kernels import Array

__all__ = ["EsperBridge", "Processor"]

_esper: Any = esper
_names = (f"ecosim {number}" for number in itertools.count())
# Entities made by esper.create_entity count from here, clear of the tables' ids.
FIRST_FOREIGN_ID = 1 << 62


class _Members(dict[int, None]):
    """Stands in for one of esper's sets. It keeps ids in order, where a set's order depends on its past."""

    def add(self, entity: int) -> None:
        self[entity] = None

    def discard(self, entity: int) -> None:
        self.pop(entity, None)


class _Holders(dict[type, _Members]):
    """esper's table of who has each component."""

    def clear(self) -> None:
        raise InputError("esper.clear_database cannot empty a simulation: delete its entities, or load it again")


class _Parts(dict[type, Any]):
    """The components of a mirrored entity."""

    __slots__ = ("members",)
    members: _Holders

    def pop(self, kind: type, *default: Any) -> Any:
        if isinstance(row := self.get(kind), Row):
            self.members.setdefault(kind, _Members()).add(row.id)  # esper has struck it off already
            raise InputError(f"{kind.__name__} cannot be removed: a prefab's components are fixed, so use a field")
        return super().pop(kind, *default)


class _Mirror(dict[int, dict[type, Any]]):
    """esper's table of entities. It keeps the answers to queries up to date, where esper would start over."""

    def __init__(self, source: Entities) -> None:
        self.source = source
        self.members = _Holders()
        self.answers: dict[Any, dict[int, tuple[int, Any]]] = {}
        self.lists: dict[Any, list[tuple[int, Any]]] = {}
        self.filled = False

    def fill(self) -> None:
        if self.filled:
            return
        self.filled = True
        _esper._entities, _esper._components = self, self.members
        tables = self.source.tables.values()
        living = [(entity, table) for table in tables for entity in table.columns["ids"].tolist()]
        for entity, table in sorted(living):
            self._add(table, entity)
        self.source.on_birth.append(self._born)
        self.source.on_death.append(self._died)

    def answer(self, query: Any) -> list[tuple[int, Any]]:
        if query not in self.lists:
            if query not in self.answers:
                self.fill()
                self.answers[query] = {}
                for entity in self:
                    self._enter(entity, query)
            self.lists[query] = list(self.answers[query].values())
        return self.lists[query]

    def _enter(self, entity: int, query: Any) -> None:
        parts = self[entity]
        if isinstance(query, tuple) and all(kind in parts for kind in query):
            self.answers[query][entity] = entity, tuple(parts[kind] for kind in query)
        elif query in parts:
            self.answers[query][entity] = entity, parts[query]
        else:
            return
        self.lists.pop(query, None)

    def _add(self, table: Table, entity: int) -> None:
        parts = _Parts({kind: self.source.row_type(table, kind)(entity) for kind in table.prefab.components})
        self[entity], parts.members = parts, self.members
        for kind in table.prefab.components:
            self.members.setdefault(kind, _Members()).add(entity)
        for query in self.answers:
            self._enter(entity, query)

    def _forget(self, entity: int) -> None:
        for kind in self.pop(entity):
            self.members.get(kind, _Members()).discard(entity)
        for query, answer in self.answers.items():
            if answer.pop(entity, None):
                self.lists.pop(query, None)

    def _born(self, table: Table, ids: Array) -> None:
        for entity in ids.tolist():
            self._add(table, entity)
        esper.clear_cache()

    def _died(self, _: Table, ids: Array) -> None:
        for entity in ids.tolist():
            if entity in self and not self.source.directory.holds(entity):
                self._forget(entity)
        esper.clear_cache()

    def __delitem__(self, entity: int) -> None:
        """esper deletes an entity."""
        self._forget(entity)
        if entity < FIRST_FOREIGN_ID:
            self.source.dying.append((np.array([entity]), "removed"))


class _OnDemand(MutableMapping[Any, Any]):
    """Stands in for one of esper's tables until somebody asks, so that nobody else pays for the mirror."""

    def __init__(self, table: dict[Any, Any], fill: Callable[[], None]) -> None:
        self._table, self._fill = table, fill

    def _filled(self) -> dict[Any, Any]:
        self._fill()
        return self._table

    def __getitem__(self, key: Any) -> Any:
        return self._filled()[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._filled()[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._filled()[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._filled())

    def __len__(self) -> int:
        return len(self._filled())

    def clear(self) -> None:
        self._filled().clear()


class _QueryCache(dict[Any, Any]):
    """One of esper's caches. The mirror answers for ecosim's components, and esper for any others."""

    def __init__(self, mirror: _Mirror) -> None:
        self._mirror = mirror

    def get(self, query: Any, default: Any = None) -> Any:
        kinds = query if isinstance(query, tuple) else (query,)
        if query in self._mirror.answers or (kinds and all(hasattr(kind, "__fields__") for kind in kinds)):
            return self._mirror.answer(query)
        return super().get(query, default)


class EsperBridge:
    """One simulation's own esper world. esper knows of it only while it is `active`."""

    def __init__(self, entities: Entities) -> None:
        self._source = entities
        self._name = next(_names)
        self._mirror = _Mirror(entities)
        self.dead: set[int] = set()
        self._context: Any = None
        self._scheduled = 0

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this esper's current world, and afterwards give back the one that was."""
        theirs = esper.current_world
        if theirs == self._name:
            yield
            return
        nested = self._name in _esper._context_map
        if self._context and not nested:
            _esper._context_map[self._name] = self._context
        esper.switch_world(self._name)
        if not self._context and not nested:
            _esper._entity_count = itertools.count(FIRST_FOREIGN_ID)
            _esper._entities = _OnDemand(self._mirror, self._mirror.fill)
            _esper._components = _OnDemand(self._mirror.members, self._mirror.fill)
            _esper._get_component_cache = _esper._get_components_cache = _QueryCache(self._mirror)
            _esper._dead_entities = self.dead
        try:
            yield
        finally:
            esper.switch_world(theirs)
            if not nested:
                # Left in esper's registry, it would keep a finished simulation in memory for ever.
                self._context = _esper._context_map.pop(self._name)

    def schedule(self, step: Processor, system: Processor) -> None:
        """Have esper run `step` after those scheduled so far, and find `system` by its type."""
        if strays := _esper._processors[self._scheduled :]:
            # It would have no phase and no seeded chance, so the run could not be repeated.
            raise InputError(f"{type(strays[0]).__name__} was given to esper.add_processor; use app.add_system instead")
        self._scheduled += 1
        esper.add_processor(step)
        _esper._processors_dict[type(system)] = system

    process = staticmethod(esper.process)

    def settle(self) -> None:
        """Apply the births and deaths that are waiting, those asked of esper among them."""
        source = self._source
        if self.dead:
            own = sorted(entity for entity in self.dead if 0 < entity < FIRST_FOREIGN_ID)
            source.dying.append((np.array(own, np.int64), "removed"))
            self.dead.difference_update(own)
            esper.clear_dead_entities()
        if source.newborn or source.dying:
            source.apply_changes()

    def foreign_components(self) -> list[str]:
        """The components that plain esper code has added, which live outside the tables."""
        return [
            kind.__name__ for kind, held in self._mirror.members.items() if held and not hasattr(kind, "__fields__")
        ]
