"""All contact with esper, which runs the systems and shows the world to ordinary esper code.

esper has no public way to give an entity a chosen id, so this module swaps esper's own tables for a mirror.
tests/ecs/test_esper.py holds what it assumes about them.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import esper
import numpy as np
from esper import Processor

from ecosim.common.errors import InputError
from ecosim.ecs.entities import Entities
from ecosim.ecs.esper_mirror import FIRST_FOREIGN_ID, EntityMirror, EventHandlers, PendingDeletions, QueryCache

__all__ = ["EsperBridge", "Processor"]

_esper: Any = esper
_names = (f"ecosim {number}" for number in itertools.count())


class EsperBridge:
    """One simulation's own esper world. esper knows of it only while it is `active`."""

    def __init__(self, entities: Entities, check_writeable: Callable[[], None]) -> None:
        self._store = entities
        self._name = next(_names)
        self._mirror = EntityMirror(entities, esper.clear_cache, check_writeable)
        self.dead = PendingDeletions(check_writeable)
        self._context: Any = None

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this block, it is esper's current world. Afterwards the previous one is current again."""
        previous = esper.current_world
        if previous == self._name:
            yield
            return
        nested = self._name in _esper._context_map
        if self._context and not nested:
            _esper._context_map[self._name] = self._context
        esper.switch_world(self._name)
        if not self._context and not nested:
            _esper._entity_count = itertools.count(FIRST_FOREIGN_ID)
            _esper._entities, _esper._components = self._mirror, self._mirror.by_component
            _esper._get_component_cache = _esper._get_components_cache = QueryCache(self._mirror)
            _esper._dead_entities, _esper.event_registry = self.dead, EventHandlers()
        try:
            yield
        finally:
            esper.switch_world(previous)
            if not nested:
                # Left in esper's registry, it would keep a finished simulation in memory for ever.
                self._context = _esper._context_map.pop(self._name)

    def install(self, schedule: Processor) -> None:
        """Have esper run the schedule."""
        if added_directly := _esper._processors:
            # It would have no phase and no random stream, so the run could not be repeated.
            raise InputError(
                f"{type(added_directly[0]).__name__} was given to esper.add_processor; use app.add_system instead"
            )
        esper.add_processor(schedule)

    def list_systems(self, systems: Iterable[Processor]) -> None:
        """Let `esper.get_processor` find each of these systems by its type."""
        _esper._processors_dict.update({type(system): system for system in systems})

    @property
    def has_handlers(self) -> bool:
        """Whether any handler of esper's events is set."""
        with self.active():
            return bool(_esper.event_registry)

    process = staticmethod(esper.process)

    def apply_changes(self) -> None:
        """Apply the births and deaths that are waiting, including the deletions asked of esper."""
        entities = self._store
        if self.dead:
            own = sorted(entity for entity in self.dead if 0 < entity < FIRST_FOREIGN_ID)
            entities.dying.append((np.array(own, np.int64), "removed"))
            self.dead.difference_update(own)
            esper.clear_dead_entities()
        if entities.newborn or entities.dying or entities.has_changes:
            entities.apply_changes()

    def foreign_components(self) -> list[str]:
        """The names of the components that plain esper code has added, which live outside the tables."""
        return [kind.__name__ for kind, held in self._mirror.by_component.items() if held]
