"""Making an intervention. The window, Python, `resume` and `verify` all make theirs here."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ecosim.common.errors import InputError, RunError
from ecosim.common.settings import check_toml_value, merged, shown
from ecosim.common.wording import counted
from ecosim.ecs.births import check_newborn_values
from ecosim.ecs.builtin_components import Energy
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.depenetration import nearest_free_positions
from ecosim.ecs.table import Table
from ecosim.ecs.world import World
from ecosim.files.world_file import nest_dotted_keys
from ecosim.replay.settings_change import Undo, change_settings
from ecosim.run.intervention import Intervention
from ecosim.run.simulation import Simulation

MOST_REQUESTS = 100


def change(run: Simulation | World, settings: Mapping[str, Any]) -> None:
    """Give a run other settings from now on, by the dotted keys of `--set`. If they are refused, nothing changes.

    A system gives its `self.world`, and the change is then made before the next tick.
    """
    if not isinstance(settings, Mapping):
        raise InputError('ecosim.change takes the settings as a dict, such as {"food.count": 10}')
    if isinstance(run, Simulation):
        intervene(run, setting_of(settings))
    elif isinstance(run, World) and "." in run.running:  # while a plugin loads, its bare name is running
        run.request_change(ChangeRequest(run.running, check_toml_value(settings, "")))
    else:
        raise InputError("ecosim.change takes a simulation, or self.world within a system's start or process")


def grant_requests(simulation: Simulation) -> None:
    """Make the changes that mods have asked for. Each can make a mod ask for another."""
    for granted in itertools.count():
        if not simulation.world.requests:
            return
        request = simulation.world.requests[0]
        try:
            if granted == MOST_REQUESTS:
                raise InputError(f"the settings have been changed {MOST_REQUESTS} times since the last tick")
            _grant(simulation, request)
        except InputError as error:
            simulation.world.running = request.system_name
            refusal = InputError(f"ecosim.change was refused: {error.reason}")
            raise simulation.blame_running_plugin(refusal, RunError) from error


def _grant(simulation: Simulation, request: ChangeRequest) -> None:
    """A mod may ask in every tick, so a request that changes nothing is dropped."""
    world = simulation.resolved()
    if merged(world, nest_dotted_keys(request.settings)) == world:
        simulation.world.requests.remove(request)
    else:
        intervene(simulation, setting_of(request.settings))


def setting_of(settings: Mapping[str, Any], what: str | None = None) -> Intervention:
    plain = check_toml_value(settings, "")
    words = (f"{key} = {f'{value:.4g}' if type(value) is float else shown(value)}" for key, value in plain.items())
    return Intervention(what or ", ".join(words), plain)


def intervene(
    simulation: Simulation,
    intervention: Intervention,
    undoing: Undo | None = None,
    stored: dict[str, Any] | None = None,
) -> Undo | None:
    """An `InputError` means that nothing has changed.

    For an intervention of settings alone it returns a function. Give that as `undoing` before the next tick, and the
    new intervention takes the place of the last. For one that comes from a replay, `stored` is the world that the
    replay holds after it, and no file is opened.
    """
    if simulation.failed:
        raise InputError("the run was broken off, so it cannot be changed")
    simulation.check_written_by_script()
    for observer in () if undoing else simulation.on_run:
        observer()
    revision = simulation.app.revision
    try:
        undo = (
            _replace_last(simulation, intervention, undoing)
            if undoing
            else _change_settings(simulation, intervention, stored)
        )
    finally:
        for observer in simulation.on_change if simulation.app.revision is not revision else ():
            observer()
    try:
        _remove(simulation, intervention.removed)
        for prefab, x, y in intervention.added:
            _add(simulation, simulation.world.entities.tables[prefab], x, y)
    except RunError:
        simulation.failed = True
        raise
    # A replay holds the changes that mods asked for, so whoever makes one has granted the request.
    granted = (request for request in simulation.world.requests if request.settings == intervention.settings)
    if request := next(granted, None):
        simulation.world.requests.remove(request)
    # If its cause is still there, it stops the run again.
    simulation.world.ending = None
    # Hashing takes longer the more entities there are, and only a replay that is being written or checked needs it.
    state_hash = simulation.state_hash() if simulation.on_run or intervention.state_hash else ""
    made = replace(intervention, tick=simulation.tick, state_hash=state_hash, by_mod=request is not None)
    simulation.interventions.append(made)
    for observer in simulation.on_pause:
        observer()
    return undo


def _change_settings(simulation: Simulation, intervention: Intervention, stored: dict[str, Any] | None) -> Undo | None:
    undo = change_settings(simulation, intervention.settings, stored) if intervention.settings else None
    try:
        _check_entities(simulation, intervention)
    except InputError:
        if undo:
            undo()
        raise
    return undo


def _replace_last(simulation: Simulation, intervention: Intervention, undo_last: Undo) -> Undo:
    undo_last()
    try:
        undo = change_settings(simulation, intervention.settings, None)
    except InputError:
        change_settings(simulation, simulation.interventions[-1].settings, None)
        raise
    simulation.interventions.pop()
    return undo


def _check_entities(simulation: Simulation, intervention: Intervention) -> None:
    world = simulation.world
    if world.entities.index.count + len(intervention.added) > world.max_entities:
        raise InputError(f"the world is at its limit of {counted(world.max_entities, 'entity', 'entities')}")
    for prefab, x, y in intervention.added:
        check_newborn_values(world.entities.table(prefab).prefab, world.size, (x, y), {}, {})
    if not all(0 < entity < 2**62 and world.exists(entity) for entity in intervention.removed):
        raise InputError("it is not there any more")


def _remove(simulation: Simulation, entities: tuple[int, ...]) -> None:
    with simulation.modifying(RunError):
        for entity in entities:
            _post(simulation, entity, "removed", -1)
        simulation.world.despawn(entities, "removed")


def _add(simulation: Simulation, table: Table, x: float, y: float) -> None:
    """It is like a founder: it has no parents, and is no birth."""
    with simulation.modifying(RunError):
        simulation.world.spawn(table.prefab.name, at=(x, y))
        table.births -= 1
    _post(simulation, int(table.columns["ids"][-1]), "added", 1)
    place = table.columns[table.position or ""][-1:]
    place[:] = nearest_free_positions(
        simulation.world, place, table.columns[table.radius][-1:] if table.radius else np.zeros(1)
    )


def _post(simulation: Simulation, entity: int, account: str, sign: int) -> None:
    prefab = simulation.world.entities.table_of(entity).prefab
    if prefab.is_organism and Energy in prefab.components:
        simulation.world.ledger[prefab.name][account] += sign * simulation.get(entity, Energy).level
