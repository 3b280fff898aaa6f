"""`ecosim.change`, and making any intervention: changing settings, or adding or removing entities, between two ticks.
It limits how many changes mods may ask for in one tick.

The window, `ecosim.change`, `resume` and `verify` all make theirs here.
"""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.common.errors import InputError, RunError
from ecosim.common.settings import check, check_toml_value, describe_changes, dotted_items, merged, plain
from ecosim.common.wording import counted
from ecosim.compiler.vector import Pair
from ecosim.ecs.births import check_newborn_values
from ecosim.ecs.builtin_components import Energy
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.depenetration import nearest_free_positions
from ecosim.ecs.table import Table
from ecosim.ecs.world import World
from ecosim.files.organism_file import read_organism
from ecosim.files.world_file import nest_dotted_keys
from ecosim.kernels import Array
from ecosim.protocols.saved_organism import SavedOrganism
from ecosim.replay.settings_change import Undo, change_settings
from ecosim.run.intervention import Intervention
from ecosim.run.saved_organisms import algorithm_of, check_fits, prefab_for
from ecosim.run.simulation import Simulation

MAX_REQUESTS_PER_TICK = 100


def change(run: Simulation | World, settings: Mapping[str, Any]) -> None:
    """Change the settings of a run from now on, such as `ecosim.change(simulation, {"food.count": 10})`.

    `settings` has dotted keys, as `--set` does. A script passes its simulation as `run`, and the change is made at
    once. If it is refused, an `InputError` says why and nothing changes.

    A system passes its `self.world`, and the change is then made before the next tick. If that one is refused, the run
    fails. Either way the change is an intervention, which a replay and the summary list with its tick.
    """
    if not isinstance(settings, Mapping):
        raise InputError('ecosim.change takes the settings as a dict, such as {"food.count": 10}')
    if isinstance(run, Simulation):
        intervene(run, settings_intervention(settings))
    elif isinstance(run, World) and "." in run.running:  # while a plugin loads, its bare name is running
        run.request_change(ChangeRequest(run.running, check_toml_value(settings, "")))
    else:
        raise InputError("ecosim.change takes a simulation, or self.world within a system's start or process")


def introduce(simulation: Simulation, path: str | Path, *, at: Pair | None = None, prefab: str | None = None) -> None:
    """Add a copy of a saved organism to a run, such as `ecosim.introduce(simulation, "fast.toml", at=(10, 20))`.

    In an ecosystem it is put `at` a position, by default the middle of the arena. It is of the `prefab` that you name,
    or else of its own, or else of the first that it fits. In a genetic algorithm it joins the next generation.

    If it does not fit, an `InputError` says why and nothing changes. Otherwise this is an intervention, and a replay
    holds the organism itself.
    """
    intervene(simulation, saved_intervention(simulation, read_organism(path), at, prefab))


def saved_intervention(
    simulation: Simulation, organism: SavedOrganism, at: Pair | None, prefab: str | None = None
) -> Intervention:
    """The intervention that `introduce` makes."""
    if (prefab := prefab_for(simulation, organism, prefab)) is None:
        return Intervention(f"added {organism.label} to the next generation", saved=plain(organism))
    width, height = size = simulation.world.size
    check_newborn_values(simulation.world.entities.table(prefab).prefab, size, at, {}, {})
    x, y = map(float, (width / 2, height / 2) if at is None else at)
    what = f"added {prefab} from {organism.label} at {x:.1f}, {y:.1f}"
    return Intervention(what, added=((prefab, x, y),), saved=plain(organism))


def grant_requests(simulation: Simulation) -> None:
    """Make the changes that mods have asked for. Each of them can lead a mod to ask for another."""
    for granted in itertools.count():
        if not simulation.world.requests:
            return
        request = simulation.world.requests[0]
        try:
            if granted == MAX_REQUESTS_PER_TICK:
                raise InputError(f"the settings have been changed {MAX_REQUESTS_PER_TICK} times since the last tick")
            _grant(simulation, request)
        except InputError as error:
            simulation.world.running = request.system_name
            refusal = InputError(f"ecosim.change was refused: {error.reason}")
            raise simulation.blame_running_plugin(refusal, RunError) from error


def _grant(simulation: Simulation, request: ChangeRequest) -> None:
    """Make one requested change. A mod may ask in every tick, so a request that changes nothing is dropped."""
    world = simulation.resolved()
    if merged(world, nest_dotted_keys(request.settings)) == world:
        simulation.world.requests.remove(request)
    else:
        intervene(simulation, settings_intervention(request.settings))


def settings_intervention(settings: Mapping[str, Any], what: str | None = None) -> Intervention:
    """An intervention that changes these settings. Its description is `what`, or else a list of the new values."""
    values = check_toml_value(settings, "")
    return Intervention(what or describe_changes(values), values)


def intervene(
    simulation: Simulation,
    intervention: Intervention,
    undo_last: Undo | None = None,
    stored_world: dict[str, Any] | None = None,
    then: Callable[[], None] | None = None,
) -> Undo | None:
    """Make an intervention, and add it to the simulation's list. After an `InputError`, nothing has changed.

    If it changes settings, a function is returned that undoes that. Pass the function as `undo_last` before the next
    tick, and the new intervention replaces the last one, as when a slider is dragged.

    For an intervention that comes from a replay, `stored_world` is the world that the replay holds after it, so that
    no file is opened. `then` is called once the settings have changed, and may add or remove entities.
    """
    if simulation.failed:
        raise InputError("the run was broken off, so it cannot be changed")
    simulation.check_written_by_script()
    for observer in () if undo_last else simulation.on_run:
        observer()
    revision = simulation.app.revision
    try:
        undo = (
            _replace_last(simulation, intervention, undo_last)
            if undo_last
            else _change_settings(simulation, intervention, stored_world)
        )
    finally:
        for observer in simulation.on_change if simulation.app.revision is not revision else ():
            observer()
    try:
        remove_entities(simulation, np.array(intervention.removed, np.int64), "removed")
        organism = _saved_in(intervention)
        for prefab, x, y in intervention.added:
            _add_entity(simulation, simulation.world.entities.tables[prefab], x, y, organism)
        if organism and not intervention.added and (algorithm := algorithm_of(simulation)):
            algorithm.admit(organism)
        if then:
            then()
    except RunError:
        simulation.failed = True
        raise
    request = None
    if not intervention.by_event:
        for key, _ in dotted_items(intervention.settings):
            simulation.event_progress.gradual.pop(key, None)
        # A replay holds the changes that mods asked for, so whoever makes one has granted the request.
        granted = (request for request in simulation.world.requests if request.settings == intervention.settings)
        if request := next(granted, None):
            simulation.world.requests.remove(request)
        # The change may let a run go on that had ended. If the cause is still there, it ends the run again.
        simulation.world.ending = None
    # Hashing takes longer the more entities there are, and only a replay that is being written or checked needs it.
    needs_hash = simulation.on_run or intervention.state_hash or intervention.by_event
    state_hash = simulation.state_hash() if needs_hash else ""
    recorded = replace(intervention, tick=simulation.tick, state_hash=state_hash, by_mod=request is not None)
    simulation.interventions.append(recorded)
    for observer in simulation.on_pause:
        observer()
    return undo


def _change_settings(
    simulation: Simulation, intervention: Intervention, stored_world: dict[str, Any] | None
) -> Undo | None:
    undo = change_settings(simulation, intervention.settings, stored_world) if intervention.settings else None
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
    if organism := _saved_in(intervention):
        for home in {prefab for prefab, _, _ in intervention.added} or [None]:
            check_fits(simulation, organism, home)
    if not all(0 < entity < 2**62 and world.exists(entity) for entity in intervention.removed):
        raise InputError("what was to be removed is not there any more")


def _saved_in(intervention: Intervention) -> SavedOrganism | None:
    """It is checked again, since it may come from a stranger's replay."""
    saved = intervention.saved
    return None if saved is None else check(SavedOrganism, check_toml_value(saved, "saved"), "saved")


def remove_entities(simulation: Simulation, entities: Array, cause: str) -> None:
    """Let entities die. The ledger enters their energy in an account that is named after the cause."""
    with simulation.modifying(RunError):
        post_to_ledger(simulation, entities, cause, -1)
        simulation.world.despawn(entities, cause)


def _add_entity(simulation: Simulation, table: Table, x: float, y: float, saved: SavedOrganism | None) -> None:
    """Add an entity as a founder is added: it has no parents, and does not count as a birth."""
    with simulation.modifying(RunError):
        simulation.world.spawn(table.prefab.name, at=(x, y), saved=saved)
        table.births -= 1
    post_to_ledger(simulation, table.columns["ids"][-1:], "added", 1)
    position = table.columns[table.position or ""][-1:]
    radius = table.columns[table.radius][-1:] if table.radius else np.zeros(1)
    position[:] = nearest_free_positions(simulation.world, position, radius)


def post_to_ledger(simulation: Simulation, entities: Array, account: str, sign: int) -> None:
    """Enter the energy of those entities that are organisms as a gain or, with a sign of -1, as a loss."""
    for table in simulation.organisms if len(entities) else ():
        if Energy in table.prefab.components and (rows := np.isin(table.columns["ids"], entities)).any():
            simulation.world.ledger[table.prefab.name][account] += sign * table.columns["energy.level"][rows].sum()
