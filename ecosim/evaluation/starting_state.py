"""A copy of a world as it stood before its systems started, to which it is put back before each batch of genomes.

A replay's snapshot holds the same, but restoring one takes longer than a generation of birds.
"""

from ecosim.app.app import App
from ecosim.common.errors import InputError
from ecosim.replay import plugin_state
from ecosim.replay.serialisation import pack, unpack


class StartingState:
    """The starting state holds the entities, the layers, and what users' plugins remember.

    What the built-in plugins remember is left out, since a task's `begin` replaces all of it that decides a score.
    """

    def __init__(self, app: App) -> None:
        self._app, entities = app, app.world.entities
        self._tables = [
            (table, table.count, {name: table.columns[name].copy() for name in table.full_columns if table.count})
            for table in entities.table_list
        ]
        self._index = entities.index.last, entities.index.count, entities.index.slots.copy()
        self._layers = {name: layer.copy() for name, layer in app.world.layers.arrays.items()}
        self._users_plugins = {name for name, plugin in app.plugins.items() if not plugin.is_built_in}
        self._alarms = [(alarm := step.driver_entry.next_run, alarm.tick) for step in app.schedule.steps]
        self._remembered = self._users_state()

    def _users_state(self) -> bytes | None:
        """What users' plugins remember, or None if they hold something that a replay could not save either."""
        try:
            return pack(plugin_state.capture(self._app, self._users_plugins))
        except InputError:
            return None

    def restore(self) -> bool:
        """Put the world back. Return False if that cannot be done, so that it must be loaded again."""
        world, index = self._app.world, self._app.world.entities.index
        world.clock.tick, world.ending, world.requests = 0, None, []
        world.streams.rewind_all()
        for counter in world.counters.values():
            counter.value = 0
        for table, count, columns in self._tables:
            table.count = count
            for name, cells in columns.items():
                (table.words if name == "ids" else table.full_columns[name])[:count] = cells
        index.last, index.count, slots = self._index
        if len(slots) != len(index.slots):
            index.resize(len(slots))
        index.slots[:] = slots
        for name, layer in self._layers.items():
            world.layers.arrays[name][...] = layer
        return not self._users_plugins or self._restore_for_users()

    def _restore_for_users(self) -> bool:
        app, entities = self._app, self._app.world.entities
        if self._remembered is None or entities.on_birth:  # esper's own view of the entities would be out of date
            return False
        for alarm, tick in self._alarms:
            alarm.tick = tick
        for table in entities.table_list:
            for totals in (table.deaths, table.ledger):
                totals.totals.fill(0)
                totals.recent.fill(0)
        if self._users_state() == self._remembered:
            return True
        plugin_state.restore(app, unpack(self._remembered), plugins=self._users_plugins)
        return self._users_state() == self._remembered  # it is not, if the trial made a new variable
