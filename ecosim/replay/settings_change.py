"""Applies new settings to a running world: in place where that is possible, and otherwise by loading the world again.

In place, only the plugins whose settings change are loaded again, into the world as it stands. Their new systems,
painters and so on replace the old ones, and are given the plugin state just as in a fork. Both ways must give the
same run, so whatever could make them differ raises `NeedsReloadError`, and the world is loaded again instead.
"""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ecosim.app.app import App
from ecosim.app.plugin_record import NeedsReloadError
from ecosim.app.variable_digests import digests, is_as_imported
from ecosim.files.world_file import nest_dotted_keys, stored_world_file
from ecosim.replay import plugin_state
from ecosim.replay.header import settable_values
from ecosim.replay.state_transfer import changed_keys, deferred_copy, fork_simulation, obstacle_ids, retune
from ecosim.run.simulation import Simulation

Undo = Callable[[], None]


def change_settings(simulation: Simulation, changes: Mapping[str, Any], stored_world: dict[str, Any] | None) -> Undo:
    """Change the settings, and return a function that undoes the change if it is called before the next tick.

    After an `InputError` the run is as it was. `stored_world` is as for `fork_simulation`.
    """
    with suppress(NeedsReloadError):
        return _change_in_place(simulation, changes, stored_world)
    undo = partial(simulation.continue_as, copy.copy(simulation))
    simulation.continue_as(fork_simulation(simulation, changes, stored_world))
    return undo


def _change_in_place(simulation: Simulation, changes: Mapping[str, Any], stored_world: dict[str, Any] | None) -> Undo:
    app, world, settings, tables = simulation.app, simulation.world, simulation.settings, nest_dotted_keys(changes)
    only_plugins_change = all(name in app.settings and isinstance(table, dict) for name, table in tables.items())
    # If one plugin has set the world's size or its limit of entities, another may have read that as it loaded.
    has_plugin_set_world = (world.size, world.max_entities) != (settings.size, settings.max_entities)
    if not (only_plugins_change and app.changes_in_place) or has_plugin_set_world:
        raise NeedsReloadError
    # An output that is running keeps the functions that it began with, so the app needs fresh ones.
    with_outputs = [output.plugin for output in app.outputs if simulation.on_change]
    names, before = app.with_dependants({*tables, *with_outputs}), dict(app.settings)
    # `retuned` may change any entity, which only a copy of the whole state can take back.
    may_change_world = app.schedule.may_retune(names)
    with _reloading_on_error():
        make_copy = deferred_copy(simulation) if may_change_world else None
        roll_back = _reload_plugins(simulation, names, changes, stored_world)
    simulation.note_change()

    def undo() -> None:
        if make_copy:
            simulation.continue_as(make_copy())
        else:
            roll_back()
            simulation.note_change()

    try:
        if may_change_world:
            retune(simulation, changed_keys(before, app.settings), obstacle_ids(world))
    except BaseException:
        undo()
        raise
    return undo


@contextmanager
def _reloading_on_error() -> Iterator[None]:
    """Fall back on loading the world again. If the new settings are at fault, that gives the proper message."""
    try:
        yield
    except Exception as error:
        raise NeedsReloadError from error


def _reload_plugins(
    simulation: Simulation, names: Collection[str], changes: Mapping[str, Any], stored_world: dict[str, Any] | None
) -> Undo:
    """Load these plugins again in place, and return a function that rolls that back.

    They are loaded with the old settings and then with the new. The values that differ between the two depend on the
    change, and keep what the new settings gave. All others get the run's state back.
    """
    app = simulation.app
    tables = {name: settable_values(app.settings[name]) for name in names}
    file = stored_world_file(simulation.name, simulation.name, tables)
    _check_mods_can_reload(app, names)
    # A mod may hold a system of another plugin, and so needs the one that takes its place.
    affected = {*names, *(name for name, plugin in app.plugins.items() if plugin.is_mod)}
    saved, restore_app, digests_at_load = plugin_state.capture(app, affected), app.restorer(names), app.values_at_load

    def restore_state(skip: Collection[str] = ()) -> None:
        app.schedule.rebind()
        plugin_state.restore(app, saved, skip, affected)
        app.schedule.call_hook("resumed", {step.name for step in app.schedule.steps if step.plugin not in affected})

    def roll_back() -> None:
        with app.schedule.active():
            restore_app()
            app.values_at_load = digests_at_load
            restore_state()

    try:
        with app.schedule.active():
            app.reload_plugins(file.document, file)
            old, old_digests = plugin_state.packed_values(app, names), digests(app, names)
            # A mod that now loads other values from the same settings has seen that it is loaded during a run.
            if not old_digests.items() <= digests_at_load.items():
                raise NeedsReloadError
            file.override(changes, stored_world)
            app.reload_plugins(file.document, file)
            _check_mods_can_reload(app, names)
            of_others = {key: digest for key, digest in digests_at_load.items() if key not in old_digests}
            app.values_at_load = of_others | digests(app, names)
            restore_state(skip=plugin_state.differing_keys(old, plugin_state.packed_values(app, names)))
    except BaseException:
        roll_back()
        raise
    return roll_back


def _check_mods_can_reload(app: App, names: Collection[str]) -> None:
    """A full reload runs a mod's file afresh and drops esper's handlers, so in place there must be nothing to reset."""
    for mod in (app.plugins[name] for name in names if not app.plugins[name].is_built_in):
        if app.schedule.bridge.has_handlers or not is_as_imported(app, mod):
            raise NeedsReloadError
