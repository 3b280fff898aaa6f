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
    """Surrounds each call into a plugin.

    Built-in plugins are tested instead of checked, so a run with no mod pays for none of this.
    """

    def __init__(self, world: World, mods_may_use_random: bool) -> None:
        """Unless `mods_may_use_random`, the generators of `random` and `numpy.random` are left alone."""
        self._world, self._mods_may_use_random = world, mods_may_use_random
        self.validator = Validator(world)
        # By plugin, and by whether its code may write.
        self.queries: dict[tuple[str, bool], ColumnQueries] = {}
        self.script_queries = world.entities.new_queries(partial(refuse_unknown_component, world), for_users=True)
        self._has_globals = False
        # The name of an offer that has spawned entities within the running system. It is blamed for their bad values.
        self.spawner = ""

    @contextmanager
    def session(self, *, seeded: bool) -> Iterator[None]:
        """A block in which to `enter` plugins' code. If that is `seeded`, the caller's `random` is restored after."""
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
        """Prepare to call some code of a plugin. `name` is what an error calls it, and chooses its random stream.

        Code of one name that runs twice in a tick gets different numbers for each `occasion`.
        """
        world = self._world
        world.running = name
        world.entities.queries = self.queries_of(plugin, writes)
        if seeded and self._mods_may_use_random:
            world.streams.seed_globals(name + occasion, world.tick)

    def enter_read_only(self, plugin: Plugin, role: str) -> None:
        """Prepare to call a metric, painter or the like. Within a tick, each call gets the same random numbers."""
        self.enter(plugin, name := f"{plugin.name}.{role}", seeded=not plugin.is_built_in, writes=False)
        self._world.streams.rewind(name)

    def queries_of(self, plugin: Plugin, writes: bool = True) -> ColumnQueries:
        """The plugin's own cache of queries, through which ecosim learns what it asks for."""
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
        """A block in which a system calls a function that this plugin has offered. The two share `random`."""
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
        """Wrap a listener, so that an error names its plugin and not the system that caused the birth or death."""
        world, name = self._world, f"{plugin.name}.listener"

        def call_built_in(*arguments: Any) -> None:
            running, world.running = world.running, name
            queries, world.entities.queries = world.entities.queries, world.entities.engine_queries
            listen(*arguments)
            world.running, world.entities.queries = running, queries

        def call_mod(prefab: str, rows: Any, *cause: str) -> None:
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

        return call_built_in if plugin.is_built_in else call_mod
