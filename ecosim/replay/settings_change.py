"""Changing the settings of a run: in place where that is possible, and otherwise by loading the world again.

In place, only the plugins whose settings change are loaded again, into the world as it stands. Their new systems,
painters and so on take the places of the old, and are given the run's memory just as in a fork. Both ways must give
the same run, so whatever could make them differ raises `NeedsReloadError`.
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
from ecosim.replay.header import settable
from ecosim.replay.state_transfer import changed_keys, copier, fork_simulation, obstacles_of, retune
from ecosim.run.simulation import Simulation

Undo = Callable[[], None]


def change_settings(simulation: Simulation, changes: Mapping[str, Any], stored: dict[str, Any] | None) -> Undo:
    """After an `InputError` the run is as it was. What it returns takes the change back, until the next tick."""
    with suppress(NeedsReloadError):
        return _change_in_place(simulation, changes, stored)
    undo = partial(simulation.continue_as, copy.copy(simulation))
    simulation.continue_as(fork_simulation(simulation, changes, stored))
    return undo


def _change_in_place(simulation: Simulation, changes: Mapping[str, Any], stored: dict[str, Any] | None) -> Undo:
    app, world, own, tables = simulation.app, simulation.world, simulation.settings, nest_dotted_keys(changes)
    of_plugins = all(name in app.settings and isinstance(table, dict) for name, table in tables.items())
    # A strategy and its task hold each other, and what a plugin has set on the world may have misled another.
    if not of_plugins or world.generation_size or (world.size, world.max_entities) != (own.size, own.max_entities):
        raise NeedsReloadError
    # An output that is running keeps the functions that it began with, so the app needs fresh ones.
    with_outputs = [output.plugin for output in app.outputs if simulation.on_change]
    names, before = app.with_dependants({*tables, *with_outputs}), dict(app.settings)
    # `retuned` may change any entity, which only a copy of the whole state can take back.
    may_change_world = app.schedule.may_retune(names)
    with _or_reload():
        make_copy = copier(simulation) if may_change_world else None
        put_back = _load_again(simulation, names, changes, stored)
    simulation.note_change()

    def undo() -> None:
        if make_copy:
            simulation.continue_as(make_copy())
        else:
            put_back()
            simulation.note_change()

    try:
        if may_change_world:
            retune(simulation, changed_keys(before, app.settings), obstacles_of(world))
    except BaseException:
        undo()
        raise
    return undo


@contextmanager
def _or_reload() -> Iterator[None]:
    """If the new settings are at fault, loading the world again tells how."""
    try:
        yield
    except Exception as error:
        raise NeedsReloadError from error


def _load_again(
    simulation: Simulation, names: Collection[str], changes: Mapping[str, Any], stored: dict[str, Any] | None
) -> Undo:
    """With the old settings and then with the new, to learn which of the values that they hold depend on the change."""
    app = simulation.app
    file = stored_world_file(simulation.name, simulation.name, {name: settable(app.settings[name]) for name in names})
    _check_mods(app, names)
    # A mod may hold a system of another plugin, and so needs the one that takes its place.
    holding = {*names, *(name for name, plugin in app.plugins.items() if plugin.is_mod)}
    saved, restore_app, at_load = plugin_state.capture(app, holding), app.restorer(names), app.values_at_load

    def remember(but: Collection[str] = ()) -> None:
        app.schedule.rebind()
        plugin_state.restore(app, saved, but, holding)
        app.schedule.call_hook("resumed", {step.name for step in app.schedule.steps if step.plugin not in holding})

    def put_back() -> None:
        with app.schedule.active():
            restore_app()
            app.values_at_load = at_load
            remember()

    try:
        with app.schedule.active():
            app.reload_plugins(file.document, file)
            old = plugin_state.packed(app, names)
            file.override(changes, stored)
            app.reload_plugins(file.document, file)
            _check_mods(app, names)
            app.values_at_load = at_load | digests(app, names)
            remember(but=plugin_state.differences(old, plugin_state.packed(app, names)))
    except BaseException:
        put_back()
        raise
    return put_back


def _check_mods(app: App, names: Collection[str]) -> None:
    """A reload runs a mod's file afresh, in a new world of esper's."""
    for mod in (app.plugins[name] for name in names if not app.plugins[name].is_built_in):
        if app.schedule.bridge.has_handlers or not is_as_imported(app, mod):
            raise NeedsReloadError
