"""Carrying a run's state over into a world with other settings."""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ecosim.common.errors import InputError, SettingError
from ecosim.ecs.builtin_components import Body, Food
from ecosim.ecs.depenetration import nearest_free_positions
from ecosim.ecs.obstacles import Obstacle
from ecosim.ecs.world import World
from ecosim.files.mods.discovery import Mods
from ecosim.files.world_file import WorldFile, stored_world_file
from ecosim.kernels.walls import touching_walls
from ecosim.replay import plugin_state, snapshot
from ecosim.replay.header import world_of
from ecosim.run.loading import build_simulation
from ecosim.run.simulation import Simulation


def mods_of(simulation: Simulation) -> Mods:
    """As they were read, whatever has happened to their variables or their files since."""
    return {name: plugin.source or plugin for name, plugin in simulation.app.plugins.items() if plugin.is_mod}


def empty_fork(
    old: Simulation,
    file: WorldFile,
    changes: Mapping[str, Any],
    mods: Mods,
    stored: dict[str, Any] | None = None,
) -> Simulation:
    """The world of `file` with these changes, unless no run that has begun can take them."""
    file.override(changes, stored)
    fork = _empty(old, file, mods)
    if fork.settings.spawn != old.settings.spawn:
        raise file.with_origin(
            SettingError("spawn", "only sets the founders, so it cannot change a run that has begun")
        )
    if any(new < side for new, side in zip(fork.settings.size, old.settings.size, strict=True)):
        raise file.with_origin(SettingError("size", "a fork's field can grow, but cannot shrink"))
    return fork


def fork_simulation(old: Simulation, changes: Mapping[str, Any], stored: dict[str, Any] | None = None) -> Simulation:
    """A second simulation in the same state, but with these settings. The first stays as it is.

    For changes that come from a replay, `stored` is as `WorldFile.override` takes it.
    """
    file = stored_world_file(old.name, old.name, world_of(old))
    if not changes:
        return _restored(old, file, snapshot.take(old))
    at_load = _empty(old, file, mods_of(old))
    carry_over(old, fork := empty_fork(old, file, changes, mods_of(old), stored), at_load)
    return fork


def copier(old: Simulation) -> Callable[[], Simulation]:
    """A function that makes a simulation as this one is now, whatever happens to it meanwhile."""
    file = stored_world_file(old.name, old.name, world_of(old))
    return partial(_restored, old, file, copy.deepcopy(snapshot.take(old)))


def _empty(old: Simulation, file: WorldFile, mods: Mods) -> Simulation:
    return build_simulation(file, mods, old.world.threads, old.world.compiles)


def _restored(old: Simulation, file: WorldFile, state: snapshot.Snapshot) -> Simulation:
    snapshot.restore(simulation := _empty(old, file, mods_of(old)), state)
    return simulation


def carry_over(old: Simulation, fork: Simulation, old_at_load: Simulation) -> None:
    """Give the fork the old run's state, but for the values that the changed settings make different at load."""
    try:
        differing = plugin_state.differences(plugin_state.packed(old_at_load.app), plugin_state.packed(fork.app))
        snapshot.restore(fork, snapshot.take(old), but=differing)
    except ValueError as error:
        raise InputError(f"the run so far does not fit the changed settings: {error}") from None
    if fork.world.max_entities > old.world.max_entities:
        fork.world.ending = None
    for name, table in fork.world.entities.tables.items():
        if (before := old.world.entities.tables.get(name)) and before.prefab.resolved != table.prefab.resolved:
            snapshot.follow_prefab(table, before.prefab)
    fork.start_systems(skip={step.name for step in old.app.schedule.steps})
    retune(fork, changed_keys(old_at_load.app.settings, fork.app.settings), obstacles_of(old.world))


def retune(simulation: Simulation, changed: frozenset[str], old_obstacles: set[int]) -> None:
    """Let the systems act on the settings that have changed."""
    with simulation.modifying(InputError):
        simulation.app.schedule.call_hook("retuned", (), changed)
    # A generation is begun again instead.
    if not simulation.world.generation_size and obstacles_of(simulation.world) - old_obstacles:
        with simulation.esper():
            _clear_obstacles(simulation.world)


def changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> frozenset[str]:
    """A plugin that only one of them has counts by its name alone."""
    settings = (key for plugin in old.keys() & new.keys() for key in _differing(plugin, old[plugin], new[plugin]))
    return frozenset({*settings, *(old.keys() ^ new.keys())})


def _differing(table: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for key in old.keys() | new.keys():
        if (one := old.get(key)) != (other := new.get(key)):
            yield f"{table}.{key}"
            if isinstance(one, dict) and isinstance(other, dict):
                yield from _differing(f"{table}.{key}", one, other)


def obstacles_of(world: World) -> set[int]:
    return {entity for obstacle in world.columns(Obstacle) for entity in obstacle.ids.tolist()}


def _clear_obstacles(world: World) -> None:
    """Bodies step aside, and food that is covered goes."""
    for body in world.columns(Body):
        body.position = nearest_free_positions(world, body.position, body.radius)
    for food in world.columns(Food):
        world.despawn(food.ids[touching_walls(world.walls, food.position, np.zeros(len(food.ids)))])
