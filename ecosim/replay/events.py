"""Makes a world's `[[events]]` happen, as interventions: changes of settings, culls and introductions."""

from typing import Any

import numpy as np

from ecosim.common.errors import InputError, RunError, SettingError
from ecosim.common.settings import Document, describe_changes, value_at
from ecosim.files.events import Cull, Event, Introduction
from ecosim.replay.interventions import intervene, post_to_ledger, remove_entities
from ecosim.run.event_schedule import GradualChange, can_glide, times_of
from ecosim.run.intervention import Intervention
from ecosim.run.simulation import Simulation

CAUSE_OF_DEATH = "culled"


def make_due_events(simulation: Simulation) -> None:
    """Make all that is due at this tick and has not been made: the steps of gradual changes, and then the events."""
    progress, world = simulation.event_progress, simulation.world
    stepping = {key: change for key, change in progress.gradual.items() if progress.is_due(world, change)}
    due = [(number, event) for number, event in enumerate(simulation.events) if progress.is_due(world, event)]
    if not (stepping or due):
        return
    # A recorder may save the state as an intervention begins, and that must still have these events ahead of it.
    simulation.check_written_by_script()
    for observer in simulation.on_run:
        observer()
    progress.done = times_of(world)
    key = "events"
    try:
        _step(simulation, stepping)
        for place, (number, event) in enumerate(due):
            key = f"events[{number}]"
            _make(simulation, event, place)
    except InputError as error:
        simulation.failed = True
        raise RunError(f"{key} was refused at tick {simulation.tick:,}: {error.reason}") from error


def repeat(simulation: Simulation, intervention: Intervention, stored_world: Document | None = None) -> None:
    """Make an intervention that was made in an earlier run of this world. The world itself knows its events."""
    if intervention.by_event:
        make_due_events(simulation)
    else:
        intervene(simulation, intervention, stored_world=stored_world)


def _step(simulation: Simulation, stepping: dict[str, GradualChange]) -> None:
    """A gradual change ends at its target, or if a fork has given its setting another value."""
    changes, settings = {}, simulation.resolved()
    for key, change in stepping.items():
        time, is_overruled = times_of(simulation.world)[change.unit], value_at(settings, key) != change.value
        if not is_overruled and (value := change.value_at(time)) != change.value:
            changes[key] = change.value = value
        if is_overruled or time >= change.began + change.over:
            del simulation.event_progress.gradual[key]
    if changes:
        intervene(simulation, Intervention(describe_changes(changes), changes, by_event=True, is_step=True))


def _make(simulation: Simulation, event: Event, place: int) -> None:
    """Make one event. `place` is the number of events before it at this tick."""
    gradual, time = simulation.event_progress.gradual, times_of(simulation.world)[event.unit]
    for key, target in event.changes.items():
        gradual.pop(key, None)
        if event.over:
            start = start_of_gradual_change(simulation, key, target)
            gradual[key] = GradualChange(start, target, start, event.unit, time, event.over, event.steps)

    def change_entities() -> None:
        if event.cull:
            _cull(simulation, event.cull, simulation.world.streams.generator(f"events.cull {place}", simulation.tick))
        if event.introduce:
            _introduce(simulation, event.introduce)

    intervention = Intervention(str(event), {} if event.over else event.changes, by_event=True)
    # The event may come from a stranger's replay, so no path in it is opened.
    intervene(simulation, intervention, stored_world={}, then=change_entities)


def start_of_gradual_change(simulation: Simulation, key: str, target: object) -> Any:
    """The setting's present value. It is an int only if the setting takes whole numbers."""
    if not can_glide(start := value_at(simulation.resolved(), key), target):
        raise SettingError(key, "with over, it should have a number already, and be set to a number")
    # A prefab's numbers stay as they were written, whereas a plugin's have their setting's type.
    if key.startswith("prefabs."):
        _, prefab, column = key.split(".", 2)
        if getattr(simulation.world.entities.table(prefab).prefab.fields.get(column), "kind", float) is float:
            return np.array(start, float).tolist()
    return start


def _cull(simulation: Simulation, cull: Cull, random: np.random.Generator) -> None:
    table = simulation.world.entities.table(cull.prefab)
    ids = table.columns["ids"]
    if cull.rect and table.position:
        place, corner, size = table.columns[table.position], np.array(cull.rect[:2]), cull.rect[2:]
        ids = ids[((place >= corner) & (place <= corner + size)).all(axis=1)]
    remove_entities(simulation, random.permutation(np.sort(ids))[: cull.victims_among(len(ids))], CAUSE_OF_DEATH)


def _introduce(simulation: Simulation, group: Introduction) -> None:
    """The newcomers are made as founders are: they have no parents, and do not count as births."""
    world = simulation.world
    table, last_id = world.entities.table(group.prefab), world.entities.index.last
    births = table.births
    with simulation.modifying(RunError):
        group.spawn(world, group.prefab)
    table.births = births
    post_to_ledger(simulation, np.arange(last_id, world.entities.index.last) + 1, "added", 1)
