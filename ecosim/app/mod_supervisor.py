"""What happens around a plugin's code: it is named, its random numbers are seeded, and what it writes is checked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from ecosim.app.plugin import Plugin
from ecosim.app.unused_parts import refuse_unknown_component, report_unmatched_query
from ecosim.ecs.column_queries import ColumnQueries
from ecosim.ecs.random_streams import isolated_global_random
from ecosim.ecs.validation import Validator
from ecosim.ecs.world import World


class ModSupervisor:
    """Built-in plugins are tested instead of checked, so a run with no mod pays for none of this."""

    def __init__(self, world: World, mods_may_use_random: bool) -> None:
        """Unless `mods_may_use_random` from `random` or `numpy.random`, those are left alone."""
        self._world, self._mods_may_use_random = world, mods_may_use_random
        self.validator = Validator(world)
        # By plugin, and by whether its code may write.
        self.queries: dict[tuple[str, bool], ColumnQueries] = {}
        self.script_queries = world.entities.new_queries(partial(refuse_unknown_component, world), for_users=True)
        self._has_globals = False
        # What a mod has offered, if that has spawned within the running system. It answers for the newborn.
        self.spawner = ""

    @contextmanager
    def session(self, *, seeded: bool) -> Iterator[None]:
        """A block in which plugins' code is entered. If any is `seeded`, the caller gets its `random` back after."""
        entities = self._world.entities
        queries, had_globals = entities.queries, self._has_globals
        try:
            if seeded and self._mods_may_use_random and not had_globals:
                self._has_globals = True
                with isolated_global_random():
                    yield
            else:
                yield
        finally:
            entities.queries, self._has_globals = queries, had_globals

    def enter(self, plugin: Plugin, name: str, *, seeded: bool, writes: bool = True, occasion: str = "") -> None:
        """Make ready for some code of a plugin. `name` is what an error calls it, and decides its random numbers.

        Code of one name that runs twice in a tick gets other numbers for each `occasion`.
        """
        world = self._world
        world.running = name
        world.entities.queries = self.queries_of(plugin, writes)
        if seeded and self._mods_may_use_random:
            world.streams.seed_globals(name + occasion, world.tick)

    def enter_looking(self, plugin: Plugin, role: str) -> None:
        """For a metric, painter or the like. It gets the same random numbers each time that it is called in a tick."""
        self.enter(plugin, name := f"{plugin.name}.{role}", seeded=not plugin.is_built_in, writes=False)
        self._world.streams.rewind(name)

    def queries_of(self, plugin: Plugin, writes: bool = True) -> ColumnQueries:
        if (queries := self.queries.get((plugin.name, writes))) is None:
            queries = self.queries[plugin.name, writes] = self._new_queries(plugin, writes)
        return queries

    def _new_queries(self, plugin: Plugin, writes: bool) -> ColumnQueries:
        entities = self._world.entities
        if plugin.is_built_in:
            return entities.new_queries(for_users=False)
        return entities.new_queries(partial(report_unmatched_query, self._world, plugin), for_users=writes)

    def check_written_values(self) -> None:
        world = self._world
        self.validator.check_fields()
        if world.layers.arrays:
            self.validator.check_layers()

    @contextmanager
    def offer(self, plugin: Plugin, role: str, writes: bool) -> Iterator[None]:
        """A block in which a system calls a function of this plugin. It shares that system's `random`."""
        world = self._world
        running, queries = world.running, world.entities.queries
        self.enter(plugin, f"{plugin.name}.{role}", seeded=False)
        births = len(world.entities.newborn)
        with nullcontext() if writes else world.read_only():
            yield
        if len(world.entities.newborn) > births:
            self.spawner = world.running
        self.check_written_values()
        world.running, world.entities.queries = running, queries

    def listener(self, plugin: Plugin, listen: Callable[..., None]) -> Callable[..., None]:
        """If it fails, its own plugin is named, and not the system that caused the birth or death."""
        world, name = self._world, f"{plugin.name}.listener"

        def tell_built_in(*news: Any) -> None:
            running, world.running = world.running, name
            queries, world.entities.queries = world.entities.queries, world.entities.engine_queries
            listen(*news)
            world.running, world.entities.queries = running, queries

        def tell_mod(prefab: str, rows: Any, *cause: str) -> None:
            running, first = world.running, world.entities.tables[prefab].full_columns["ids"][rows[0]]
            with self.session(seeded=True), world.read_only():
                self.enter(plugin, name, seeded=True, writes=False, occasion=f" {first} {len(cause)}")
                try:
                    listen(prefab, rows.copy(), *cause)
                except Exception:
                    # It may have tripped over a bad value from the system, which has not been checked yet.
                    world.running = running
                    self.validator.check_fields()
                    world.running = name
                    raise
            world.running = running

        return tell_built_in if plugin.is_built_in else tell_mod
